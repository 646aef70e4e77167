#include "scenarios/studies/plan/crossings.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/plan/layout_space.h"
#include "sim/base/status.h"
#include "workloads/step/local_steps.h"

namespace goodputsim::scenarios {
namespace {

schema::Scenario WithLastAxis(schema::Scenario scenario, workloads::Axis last) {
  schema::Parallelism& degrees = *scenario.mutable_job()->mutable_parallelism();
  degrees.clear_order();
  for (const std::string& axis : WordsOf<workloads::Axis>()) {
    if (!Is(axis, last)) degrees.add_order(axis);
  }
  degrees.add_order(WordFor(last));
  return scenario;
}

// The one that sends less goes first, so that its leaders rule out most layouts of the other.
std::pair<workloads::Axis, workloads::Axis> AxesByTraffic(const LayoutSpace& space) {
  using enum workloads::Axis;
  const schema::Job& job = space.step_scenario().job();
  const double activation_bytes = 2.0 *
                                  static_cast<double>(job.global_batch() * job.sequence_length()) *
                                  static_cast<double>(job.model().hidden());
  return activation_bytes < workloads::SyncBytes({}, *CreateJob(space.on_one_rank()).value())
             ? std::pair(kPipeline, kData)
             : std::pair(kData, kPipeline);
}

void AddCounts(const schema::PlanResult::Search& more, schema::PlanResult::Search& counts) {
  counts.set_layouts(counts.layouts() + more.layouts());
  counts.set_too_large(counts.too_large() + more.too_large());
  counts.set_pruned(counts.pruned() + more.pruned());
  counts.set_failed(counts.failed() + more.failed());
  counts.set_simulated(counts.simulated() + more.simulated());
  counts.set_left(counts.left() + more.left());
}

}  // namespace

bool ChoosesCrossing(const schema::Scenario& scenario, const Pins& pins) {
  return scenario.cluster().sites().count() > 1 && !scenario.job().has_local_steps() &&
         !pins.Holds(kOrderKey);
}

absl::StatusOr<SearchOutcome> SearchEachCrossing(
    const schema::Scenario& scenario, const Pins& pins, size_t leaders,
    absl::FunctionRef<absl::StatusOr<SearchOutcome>(const schema::Scenario&, double)> search) {
  ASSIGN_OR_RETURN(const LayoutSpace space, LayoutSpace::Of(scenario, pins));
  const auto [first, second] = AxesByTraffic(space);
  double cutoff = std::numeric_limits<double>::infinity();
  ASSIGN_OR_RETURN(SearchOutcome all, search(WithLastAxis(scenario, first), cutoff));
  if (all.leaders.size() == leaders && !all.leaders.back().tight())
    cutoff = all.leaders.back().score;
  ASSIGN_OR_RETURN(SearchOutcome other, search(WithLastAxis(scenario, second), cutoff));
  AddCounts(other.counts, all.counts);
  all.first_failure.Update(other.first_failure);
  if (other.stopped_by) {
    all.least_score_left = all.stopped_by ? std::min(all.least_score_left, other.least_score_left)
                                          : other.least_score_left;
    all.stopped_by = other.stopped_by;
  }
  // With one stage or one replica, both orders are the same layout.
  for (Trial& trial : other.leaders) {
    const std::string label = LayoutOfResult(trial.result).label();
    const auto same = [&](const Trial& leader) {
      return LayoutOfResult(leader.result).label() == label;
    };
    const auto twin = std::ranges::find_if(all.leaders, same);
    if (twin == all.leaders.end()) {
      all.leaders.push_back(std::move(trial));
    } else if (trial.standing() < twin->standing()) {
      *twin = std::move(trial);
    }
  }
  std::ranges::stable_sort(all.leaders, {}, &Trial::standing);
  while (all.leaders.size() > leaders) all.leaders.pop_back();
  return all;
}

}  // namespace goodputsim::scenarios
