#include "scenarios/studies/plan/score_bound.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "scenarios/files/document.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/simulate.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kFewestReplicationsForLosses = 30;
// Easier runs are simulated for step times on a grid of this ratio, and for eighths of the cluster.
constexpr double kStepGridRatio = 1.03;
constexpr int64_t kClusterShares = 8;
// Rounding the interval to whole steps may favour the real run a little.
constexpr double kShareOfLossesCounted = 0.98;
// An easier run seldom loses this many times more than the layouts that were simulated.
constexpr double kMarginOnLosses = 1.25;

double PickObjective(const Metric& objective, double time_s, const schema::CostResult& cost) {
  if (Is(objective.name, PlanObjective::kCost)) return cost.dollars();
  return Is(objective.name, PlanObjective::kEnergy) ? cost.energy_j() : time_s;
}

}  // namespace

double ScoreOf(const schema::Result& result, const Metric& objective) {
  const double steps = result.has_run() ? result.run().steps().mean() : 1;
  if (steps == 0) return std::numeric_limits<double>::max();
  return PickObjective(objective, Summarise(result).time_s(), result.cost()) / steps;
}

ScoreBound::ScoreBound(const schema::Scenario& resolved, const topology::Cluster& cluster,
                       const Metric& objective, const Options& options)
    : resolved_(resolved), cluster_(cluster), objective_(objective), options_(options) {}

double ScoreBound::Score(const StepBound& step, int64_t ranks, const Losses& losses) const {
  const double wall_s = step.time_s + losses.wall_s;
  if (Is(objective_.name, PlanObjective::kTime)) return wall_s;
  const double executions = 1 + losses.repeated_steps;
  const Activity activity = {.ranks = ranks,
                             .wall_s = wall_s,
                             .stepping_s = executions * step.time_s,
                             .computing_s = executions * step.compute_s};
  return PickObjective(objective_, wall_s, CostOf(resolved_, cluster_, activity));
}

double ScoreBound::WithoutFailures(const StepBound& step, int64_t ranks) const {
  return Score(step, ranks, {});
}

void ScoreBound::Learn(const schema::Result& result) {
  const schema::Scenario& scenario = result.scenario();
  if (const double useful_s = result.run().breakdown_s().useful(); useful_s > 0) {
    most_lost_share_ = std::max(most_lost_share_, result.run().wall_time_s().mean() / useful_s - 1);
  }
  if (easier_ || !result.has_run() || scenario.failures().sources().empty() ||
      scenario.replications() < kFewestReplicationsForLosses) {
    return;
  }
  // Such losses depend on the layout's replicas, which a measured step does not have.
  if (ReliesOnLiveReplicas(scenario.recovery())) return;
  schema::Scenario& easier = easier_.emplace(scenario);
  easier.clear_policies();
  easier.clear_conditions();
  // Its step has the power limit in it already, and its ranks need not be whole groups.
  easier.mutable_cluster()->clear_power_limit();
  easier.mutable_cluster()->clear_site_power_limit();
  if (Is(scenario.cluster().placement().kind(), PlacementKind::kAligned)) {
    easier.mutable_cluster()->clear_placement();
  }
  // Stranded nodes are spares of their own rack, which another layout may have.
  if (scenario.cluster().scale_up().domain() > scenario.cluster().accelerators_per_node())
    easier.mutable_recovery()->clear_spare_nodes();
  easier.clear_job();
  if (scenario.job().has_duration()) {
    easier.mutable_job()->set_duration(scenario.job().duration());
  } else {
    easier.mutable_job()->set_steps(std::llround(result.run().steps().mean()));
  }
  easier.mutable_checkpoint()->set_size(result.run().checkpoint_bytes());
  if (Is(scenario.recovery().when_empty(), WhenEmpty::kShrink))
    easier.mutable_recovery()->clear_spare_nodes();
  easier.mutable_failures()->clear_incidents();
  auto& sources = *easier.mutable_failures()->mutable_sources();
  const auto only_slows = [](const schema::FailureSource& source) {
    return sim::Degrades(ChoiceOf<sim::Effect>(source.effect()));
  };
  sources.erase(std::remove_if(sources.begin(), sources.end(), only_slows), sources.end());
}

ScoreBound::Losses ScoreBound::SimulateLosses(double step_s, int64_t ranks) const {
  if (!easier_) return {};
  schema::Scenario scenario = *easier_;
  scenario.mutable_job()->set_step_time(step_s);
  scenario.mutable_job()->mutable_parallelism()->set_data(ranks);
  if (!Complete(scenario, Places()).ok()) return {};
  Options quiet;
  quiet.threads = options_.threads;
  const absl::StatusOr<schema::Result> result = Simulate(scenario, quiet);
  if (!result.ok()) return {};
  const schema::RunResult& run = result->run();
  const double goodput = run.breakdown_s().useful() / run.wall_time_s().mean();
  const double best_goodput = std::min(1.0, goodput + 3 * run.goodput().ci95());
  if (goodput <= 0 || best_goodput == 1) return {};
  const double counted = kShareOfLossesCounted * (1 / best_goodput - 1) / (1 / goodput - 1);
  return {.wall_s = counted * (1 / goodput - 1) * step_s,
          .repeated_steps = counted * run.breakdown_s().lost_work() / run.breakdown_s().useful() /
                            kStepGridRatio};
}

double ScoreBound::WithFailures(const StepBound& step, int64_t ranks) {
  const int64_t accelerators = AcceleratorCount(resolved_.cluster());
  const int64_t fewer_ranks = ranks * kClusterShares / accelerators * accelerators / kClusterShares;
  if (!easier_ || step.time_s <= 0 || fewer_ranks == 0) return WithoutFailures(step, ranks);
  const auto notch = static_cast<int>(std::floor(std::log(step.time_s) / std::log(kStepGridRatio)));
  const auto [entry, added] = losses_.try_emplace({notch, fewer_ranks});
  if (added) entry->second = SimulateLosses(std::pow(kStepGridRatio, notch), fewer_ranks);
  return Score(step, ranks, entry->second);
}

bool ScoreBound::FailuresLiftAbove(const StepBound& step, int64_t ranks, double threshold) {
  return WithoutFailures(step, ranks) * (1 + kMarginOnLosses * most_lost_share_) > threshold &&
         WithFailures(step, ranks) > threshold;
}

}  // namespace goodputsim::scenarios
