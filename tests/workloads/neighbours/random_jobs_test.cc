// Synthetic training jobs on seeded random nodes: the shortcuts against the plain path.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "gmock/gmock.h"
#include "tests/sim/base/dice.h"
#include "workloads/neighbours/neighbours.h"
#include "workloads/training/synthetic.h"
#include "workloads/training/workload_builder.h"

namespace goodputsim::workloads {
namespace {

constexpr int kPerNode = 2;
constexpr int kNodes = 16;

class TrainingJob final : public Job {
 public:
  TrainingJob(const JobSpec& spec, const SyntheticPasses& passes) : Job(spec), passes_(passes) {}

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/, Warnings& /*warnings*/) const override {
    return BuildTrainingWorkload(StageSynthetic(passes_, strategy()), strategy(), FreeTransfers);
  }
  std::unique_ptr<Job> OnReplicas(int replicas) const override {
    return std::make_unique<TrainingJob>(spec().OnReplicas(replicas), passes_);
  }

 private:
  SyntheticPasses passes_;
};

JobSpec SpecOf(const Layout& layout) {
  static const Schedule kSchedule = OneForwardOneBackward();
  JobSpec spec;
  spec.strategy.layout = layout;
  spec.strategy.schedule = &kSchedule;
  spec.strategy.microbatches = layout.pipeline;
  spec.strategy.bucket_parameters = 1e10;
  return spec;
}

std::vector<AcceleratorId> AcceleratorsOf(const std::vector<int32_t>& nodes) {
  std::vector<AcceleratorId> accelerators;
  for (const int32_t node : nodes) {
    for (int i = 0; i < kPerNode; ++i)
      accelerators.push_back(MakeId<AcceleratorId>(node * kPerNode + i));
  }
  return accelerators;
}

topology::ClusterSpec RandomCluster(int seed) {
  using enum topology::FabricKind;
  topology::ClusterSpec spec = {.nodes = kNodes, .accelerators_per_node = kPerNode};
  spec.fabric.kind = seed % 2 == 0 ? kFatTree : kRailOptimized;
  spec.fabric.oversubscription = {4};
  spec.fabric.down_ports = {seed % 2 == 0 ? 8 : 4};
  if (seed % 3 == 2) spec.fabric.routing = topology::Routing::kEcmp;
  if (seed % 5 == 4) spec.link_faults = {{"node3/nic1", 0.5}};
  return spec;
}

// Four jobs of two to four nodes.
class RandomJobs {
 public:
  explicit RandomJobs(int seed) {
    const Network network = {topology::BuildCluster(RandomCluster(seed)).value(), {}};
    sim::Dice dice(seed);
    std::vector<int32_t> free(kNodes);
    std::iota(free.begin(), free.end(), 0);
    for (int job = 0; job < 4; ++job) {
      const int stages = dice.Between(1, 2);
      const int tensor = dice.Between(1, kPerNode);
      const int count = stages == 1 ? dice.Between(2, 4) : 4;
      std::vector<int32_t>& own = nodes_.emplace_back();
      for (int i = 0; i < count; ++i) {
        std::swap(free[dice.Between(0, static_cast<int>(free.size()) - 1)], free.back());
        own.push_back(free.back());
        free.pop_back();
      }
      std::ranges::sort(own);
      const JobSpec spec = SpecOf(
          {.tensor = tensor, .data = count * kPerNode / tensor / stages, .pipeline = stages});
      const double forward_s = dice.Between(100, 300) * 1e-3 / stages;
      const auto made = std::make_shared<TrainingJob>(
          spec, SyntheticPasses{forward_s, 2 * forward_s, Bytes(dice.Between(1, 400) * 1'000'000LL),
                                Bytes(dice.Between(100, 600) * 10'000'000LL)});
      std::vector<int32_t> first(count);
      std::iota(first.begin(), first.end(), 0);
      references_.push_back(PreparedStep::Of(made, network, AcceleratorsOf(first), {}, {}).value());
      placed_.push_back(PreparedStep::Of(made, network, AcceleratorsOf(own), {}, {}).value());
    }
  }

  std::vector<int> PlaceIn(Neighbours& neighbours) const {
    std::vector<int> placed;
    for (size_t job = 0; job < nodes_.size(); ++job) {
      const int replicas = references_[job].job().layout().data;
      placed.push_back(
          neighbours.Place(neighbours.AddJob(references_[job]), replicas, nodes_[job]).value());
    }
    return placed;
  }
  std::vector<double> Slowdowns(const NeighbourOptions& options) const {
    Neighbours neighbours(options);
    return neighbours.Slowdowns(PlaceIn(neighbours)).value();
  }
  // As the step of a job that has the cluster to itself is simulated.
  double FactorAlone(size_t job) const {
    return placed_[job].Run({})->time.seconds() / references_[job].Run({})->time.seconds();
  }
  const PreparedStep& reference(size_t job) const { return references_[job]; }

 private:
  std::vector<std::vector<int32_t>> nodes_;
  std::vector<PreparedStep> references_;
  std::vector<PreparedStep> placed_;
};

TEST(RandomJobs, ShortcutsAreWithinOnePercentOfAllJobsTogether) {
  int slowed = 0;
  for (int seed = 0; seed < 15; ++seed) {
    const RandomJobs jobs(seed);
    const std::vector<double> plain = jobs.Slowdowns({.execution = {.fold = false}});
    const std::vector<double> quick = jobs.Slowdowns({});
    for (size_t job = 0; job < plain.size(); ++job) {
      EXPECT_NEAR(quick[job] / plain[job], 1, 0.01) << "seed " << seed << ", job " << job;
      slowed += plain[job] > 1.02 ? 1 : 0;
    }
  }
  EXPECT_GE(slowed, 12);
}

// As late in a long run. Jobs that lock into phase only after many steps are then missed.
TEST(RandomJobs, WithoutSpareWorkNineteenInTwentyAreWithinOnePercent) {
  int jobs_off = 0;
  for (int seed = 0; seed < 15; ++seed) {
    const RandomJobs jobs(seed);
    const std::vector<double> plain = jobs.Slowdowns({.execution = {.fold = false}});
    const std::vector<double> quick = jobs.Slowdowns({.spare_work = 0});
    for (size_t job = 0; job < plain.size(); ++job)
      jobs_off += std::abs(quick[job] / plain[job] - 1) > 0.01 ? 1 : 0;
  }
  EXPECT_LE(jobs_off, 15 * 4 / 20);
}

TEST(RandomJobs, AStepAloneIsThatOfALoneJobOnThoseNodes) {
  for (int seed = 0; seed < 15; ++seed) {
    const RandomJobs jobs(seed);
    for (const bool fold : {true, false}) {
      Neighbours neighbours({.execution = {.fold = fold}});
      const std::vector<int> placed = jobs.PlaceIn(neighbours);
      for (size_t job = 0; job < placed.size(); ++job) {
        EXPECT_NEAR(neighbours.FactorAlone(placed[job]) / jobs.FactorAlone(job), 1,
                    fold ? 0.005 : 1e-6)
            << "seed " << seed << ", job " << job;
      }
    }
  }
}

// Two pipelines of 32 ranks take turns at the nodes. Their pairs lie on many leaves, and send for
// under a hundredth of the step.
TEST(TwoPipelines, PairsInLockstepChangeLittle) {
  topology::ClusterSpec cluster = RandomCluster(0);
  cluster.nodes = 32;
  const Network network = {topology::BuildCluster(cluster).value(), {}};
  const JobSpec spec = SpecOf({.data = 16, .pipeline = 2});
  const auto slowdowns = [&](bool fold) {
    Neighbours neighbours({.execution = {.fold = fold}});
    std::vector<int> placed;
    for (const int first : {0, 1}) {
      std::vector<int32_t> nodes;
      for (int node = first; node < cluster.nodes; node += 2) nodes.push_back(node);
      const double forward_s = first == 0 ? 0.1 : 0.137;
      const auto job = std::make_shared<TrainingJob>(
          spec,
          SyntheticPasses{forward_s, 2 * forward_s, Bytes(40'000'000), Bytes(16'000'000'000)});
      const PreparedStep step =
          PreparedStep::Of(job, network, AcceleratorsOf(nodes), {}, {}).value();
      placed.push_back(neighbours.Place(neighbours.AddJob(step), 16, nodes).value());
    }
    return neighbours.Slowdowns(placed).value();
  };
  const std::vector<double> plain = slowdowns(false);
  EXPECT_THAT(plain, testing::Each(testing::Gt(1.02)));
  EXPECT_THAT(slowdowns(true), testing::Pointwise(testing::DoubleNear(0.01), plain));
}

TEST(RandomJobs, AStepOnFewerReplicasIsThatOfTheShrunkJob) {
  const RandomJobs jobs(1);
  const PreparedStep& reference = jobs.reference(0);
  const Layout& layout = reference.job().layout();
  const int replicas = layout.data / 2;
  const std::vector<int32_t> nodes = {0, 1, 2, 3};
  Neighbours neighbours({});
  const int placed = neighbours.Place(neighbours.AddJob(reference), replicas, nodes).value();
  const double shrunk_s = reference.Changed(replicas, {}, {})->Run({})->time.seconds();
  EXPECT_NEAR(neighbours.FactorAlone(placed) * reference.Run({})->time.seconds() / shrunk_s, 1,
              0.005);
}

TEST(RandomJobs, NeitherThreadsNorTheOrderOfTheJobsChangeAResult) {
  const RandomJobs jobs(2);
  const std::vector<double> slowdowns = jobs.Slowdowns({.threads = 1});
  EXPECT_EQ(jobs.Slowdowns({.threads = 3}), slowdowns);
  Neighbours neighbours({});
  std::vector<int> placed = jobs.PlaceIn(neighbours);
  std::ranges::reverse(placed);
  EXPECT_THAT(neighbours.Slowdowns(placed).value(),
              testing::ElementsAreArray(slowdowns.rbegin(), slowdowns.rend()));
}

}  // namespace
}  // namespace goodputsim::workloads
