#include "workloads/step/prepared_step.h"

#include <atomic>
#include <cmath>
#include <memory>

#include "gmock/gmock.h"
#include "workloads/step/degraded_steps.h"
#include "workloads/step/step_samples.h"

namespace goodputsim::workloads {
namespace {

// Each rank computes for 1 s, then all-gathers 100 GB. It counts how often it is built.
class CountedJob final : public Job {
 public:
  explicit CountedJob(int ranks)
      : Job({{.layout = {.data = ranks}, .overlap = {}, .compression = {}}, {}, {}}) {}

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/, Warnings& /*warnings*/) const override {
    ++builds;
    sim::Workload workload =
        SingleTransfer({sim::Collective::kAllGather, Bytes(100'000'000'000)}, layout().ranks());
    auto& operations = workload.programs[0].blocks[0].operations;
    operations.insert(operations.begin(), sim::Operation::Compute(Duration::Seconds(1)));
    return workload;
  }

  mutable std::atomic<int> builds = 0;
};

// Two ranks send each other 50 GB over NICs of 50 GB/s, so a healthy step takes 1 + 1 s.
class TwoRanks : public testing::Test {
 protected:
  PreparedStep Prepare(const RankConditions& conditions = {},
                       std::vector<topology::NamedFault> faults = {}) {
    const topology::ClusterSpec spec = {
        .nodes = 2,
        .accelerators_per_node = 1,
        .host_names = {"alpha", "beta"},
        .nic = {.latency = {}},
        .fabric = {.kind = topology::FabricKind::kSingleSwitch, .hop_latency = {}},
        .link_faults = std::move(faults)};
    return PreparedStep::Of(job_, {topology::BuildCluster(spec).value(), {}},
                            {AcceleratorId{0}, AcceleratorId{1}}, conditions, {})
        .value();
  }

  std::shared_ptr<CountedJob> job_ = std::make_shared<CountedJob>(2);
};

TEST_F(TwoRanks, ConditionsJitterAndATimelineAllRunTheOneBuild) {
  RankConditions conditions;
  conditions.slow_ranks = {{1, 3}};
  conditions.jitter = 0.01;
  conditions.sampled_steps = 100;
  const PreparedStep step = Prepare(conditions, {{"beta/nic0", 0.5}});
  const StepSamples samples =
      SampleSteps(step, {.timeline = {.ranks = {RankId{0}}, .links = {}}}, 2).value();
  EXPECT_EQ(job_->builds, 1);
  EXPECT_NEAR(samples.healthy.time_s, 2, 1e-9);
  // The slow rank takes 3 s, give or take 0.03, and the halved NIC 2 s. Four standard errors.
  EXPECT_NEAR(samples.mean.time_s, 5, 4 * 0.03 / 10);
  EXPECT_NEAR(samples.time_stddev_s, 0.03, 4 * 0.03 / std::sqrt(200));
  EXPECT_FALSE(samples.first.timeline.spans.empty());
}

TEST_F(TwoRanks, ARankThatIsSlowTwiceTakesTheWorse) {
  RankConditions conditions;
  conditions.slow_ranks = {{1, 3}};
  const PreparedStep step = Prepare(conditions);
  EXPECT_NEAR(step.RunWith(step.RanksWith({{1, 2}}), {})->time.seconds(), 4, 1e-9);
  EXPECT_NEAR(step.RunWith(step.RanksWith({{1, 5}}), {})->time.seconds(), 6, 1e-9);
}

TEST_F(TwoRanks, AFaultFindsItsPartWhateverTheHostsAreCalled) {
  const PreparedStep step = Prepare();
  topology::JobHardware hardware(step.cluster(), step.site().placement);
  const int accelerators = hardware.GroupsOf(topology::Component::kAccelerator).front();
  const int nics = hardware.GroupsOf(topology::Component::kNic).front();
  SharedDegradedSteps shared;
  DegradedSteps degraded(step, 2, hardware, shared, {});
  EXPECT_NEAR(degraded.FactorWith({{.group = accelerators, .slowdown = 2}}, 2), (2 + 1) / 2.0,
              1e-9);
  EXPECT_EQ(job_->builds, 1);
  EXPECT_NEAR(degraded.FactorWith({{.group = nics, .slowdown = 4}}, 2), (1 + 4) / 2.0, 1e-9);
  EXPECT_EQ(degraded.FactorWith({{.group = nics, .slowdown = 0}}, 2), INFINITY);
}

TEST(JobSpec, KeepsTheGlobalBatchOnFewerReplicas) {
  const auto microbatches = [](const char* schedule, int replicas, int fewer) {
    JobSpec spec;
    spec.strategy.schedule = FindSchedule(schedule);
    spec.strategy.layout.data = replicas;
    spec.strategy.microbatches = 6;
    return spec.OnReplicas(fewer).strategy.microbatches;
  };
  EXPECT_EQ(microbatches("1f1b", 4, 3), 8);
  EXPECT_EQ(microbatches("1f1b", 7, 6), 7);
  EXPECT_EQ(microbatches("1f1b", 5, 4), 8);      // 30 / 4, rounded up.
  EXPECT_EQ(microbatches("dualpipe", 7, 6), 8);  // It needs an even number.
}

}  // namespace
}  // namespace goodputsim::workloads
