#include "scenarios/simulate/step/imperfections.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <limits>
#include <set>
#include <string>

#include "sim/base/random.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Jitter leaves no two ranks alike, so each sampled step runs every rank's every operation.
constexpr double kOperationsForSampling = 2e7;
constexpr double kOperationsToStartRank = 100;
constexpr double kFewestSampledSteps = 2;
constexpr double kMostSampledSteps = 100;
// A normal draw could be negative.
constexpr double kLeastJitterFactor = 0.05;

absl::Status CheckMixedNodes(const schema::Scenario& scenario, int index) {
  const auto& all = scenario.conditions().mixed_nodes();
  const schema::MixedNodes& mixed = all[index];
  const std::string key = absl::StrCat("conditions.mixed_nodes[", index, "]");
  const int64_t end = mixed.first_node() + mixed.nodes();
  if (end > scenario.cluster().nodes()) {
    return BadInput(key, "it reaches node ", end - 1, ", but the cluster's last is ",
                    scenario.cluster().nodes() - 1, ". Lower nodes or first_node.");
  }
  for (int i = 0; i < index; ++i) {
    const int64_t other_end = all[i].first_node() + all[i].nodes();
    if (mixed.first_node() < other_end && all[i].first_node() < end) {
      return BadInput(key, "it shares nodes with entry ", i, ". Use first_node ", other_end, ".");
    }
  }
  for (const auto* accelerator : {&mixed.accelerator(), &scenario.cluster().accelerator()}) {
    const schema::PeakFlops& peak = accelerator->peak_flops();
    if (!scenario.job().has_model() && !peak.has_bf16() && !peak.has_fp16()) {
      return BadInput(key, "both accelerators need peak_flops.bf16, whose ratio is the slowdown.");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckImperfections(const schema::Scenario& scenario, int64_t ranks) {
  const schema::Conditions& conditions = scenario.conditions();
  std::set<int64_t> seen;
  for (int i = 0; i < conditions.slow_ranks_size(); ++i) {
    const int64_t rank = conditions.slow_ranks(i).rank();
    const std::string key = absl::StrCat("conditions.slow_ranks[", i, "].rank");
    if (rank >= ranks) {
      return BadInput(key, "there is no rank ", rank, ". Use 0 to ", ranks - 1, ".");
    }
    if (!seen.insert(rank).second) return BadInput(key, rank, " is listed twice. Remove one.");
  }
  for (int i = 0; i < conditions.mixed_nodes_size(); ++i) {
    RETURN_IF_ERROR(CheckMixedNodes(scenario, i));
  }
  return absl::OkStatus();
}

bool Holds(const schema::Cluster& cluster, const schema::MixedNodes& mixed,
           AcceleratorId accelerator) {
  const int64_t node = static_cast<int64_t>(accelerator) / cluster.accelerators_per_node();
  return node >= mixed.first_node() && node < mixed.first_node() + mixed.nodes();
}

void SlowDownRanks(const schema::Scenario& scenario, const PreparedJob& job,
                   std::span<const AcceleratorId> placement, std::vector<sim::Rank>& ranks) {
  const workloads::Layout layout = job.layout();
  for (const schema::MixedNodes& mixed : scenario.conditions().mixed_nodes()) {
    const std::vector<double> by_stage = job.SlowdownOn(mixed.accelerator());
    for (int rank = 0; rank < layout.ranks(); ++rank) {
      if (!Holds(scenario.cluster(), mixed, placement[rank])) continue;
      ranks[rank].slowdown *= by_stage[by_stage.size() > 1 ? layout.StageOf(rank) : 0];
    }
  }
  for (const schema::SlowRank& slow : scenario.conditions().slow_ranks()) {
    ranks[slow.rank()].slowdown *= slow.slowdown();
  }
}

void Jitter(const schema::Scenario& scenario, int step, std::vector<sim::Rank>& ranks) {
  RandomStream stream = MakeRandomStream(scenario.seed(), "jitter", step);
  boost::random::normal_distribution<double> factor(1, scenario.conditions().jitter());
  for (sim::Rank& rank : ranks) rank.slowdown *= std::max(kLeastJitterFactor, factor(stream));
}

int SampledSteps(const schema::Conditions& conditions, const sim::Workload& workload) {
  if (conditions.jitter() == 0) return 1;
  if (conditions.has_sampled_steps()) return static_cast<int>(conditions.sampled_steps());
  std::vector<double> by_program;
  for (const sim::Program& program : workload.programs) {
    double& operations = by_program.emplace_back(kOperationsToStartRank);
    for (const std::vector<sim::Call>& stream : program.streams) {
      for (const sim::Call& call : stream) {
        operations +=
            call.repeat * static_cast<double>(program.blocks[call.block].operations.size());
      }
    }
  }
  double operations = 0;
  for (const sim::Rank& rank : workload.ranks) operations += by_program[rank.program];
  return static_cast<int>(
      std::clamp(kOperationsForSampling / operations, kFewestSampledSteps, kMostSampledSteps));
}

std::vector<double> CapacityByStage(const schema::Scenario& scenario,
                                    const workloads::Layout& layout,
                                    std::span<const AcceleratorId> placement) {
  const auto& mixed_nodes = scenario.conditions().mixed_nodes();
  double usual = scenario.cluster().accelerator().memory();
  if (mixed_nodes.empty() || placement.empty()) {
    for (const auto& mixed : mixed_nodes) usual = std::min(usual, mixed.accelerator().memory());
    return std::vector<double>(layout.pipeline, usual);
  }
  std::vector<double> capacity(layout.pipeline, std::numeric_limits<double>::infinity());
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    double own = usual;
    for (const schema::MixedNodes& mixed : mixed_nodes) {
      if (Holds(scenario.cluster(), mixed, placement[rank])) own = mixed.accelerator().memory();
    }
    capacity[layout.StageOf(rank)] = std::min(capacity[layout.StageOf(rank)], own);
  }
  return capacity;
}

}  // namespace goodputsim::scenarios
