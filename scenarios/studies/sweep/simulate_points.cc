#include "scenarios/studies/sweep/simulate_points.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "scenarios/files/text/limits.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/budget/budget.h"
#include "scenarios/studies/fleet_point.h"
#include "scenarios/studies/sweep/text_hash.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Equal for two scenarios only if their steps are.
std::string StepKey(schema::Scenario scenario) {
  scenario.clear_name();
  scenario.clear_description();
  scenario.clear_question();
  scenario.clear_replications();
  scenario.clear_failures();
  scenario.clear_checkpoint();
  scenario.clear_policies();
  // Spares and the power draws decide how many nodes a site feeds.
  if (!scenario.cluster().has_site_power_limit()) {
    scenario.clear_recovery();
    scenario.clear_cost();
  }
  // The length decides which phase is the main one.
  if (scenario.job().phases().empty()) scenario.mutable_job()->clear_length();
  if (!scenario.job().has_input()) scenario.mutable_cluster()->clear_storage();
  return scenario.SerializeAsString();
}

// A point with its group, in one number that sorts by group and then by point.
constexpr int kPointBits = 20;
static_assert(kMaxSweepPoints <= int64_t{1} << kPointBits);
int64_t PointOfEntry(int64_t entry) { return entry & ((int64_t{1} << kPointBits) - 1); }
int64_t GroupOfEntry(int64_t entry) { return entry >> kPointBits; }

// Turns points into entries, whose group is the first point with the same hash of its StepKey.
void GroupByStep(const Points& points, std::vector<int64_t>& entries, int threads) {
  ParallelFor(entries.size(), threads, [&](size_t i) {
    absl::StatusOr<schema::Scenario> scenario = points.Load(entries[i]);
    if (!scenario.ok()) return;
    const uint64_t hash = HashOfText(StepKey(*std::move(scenario)));
    entries[i] |= static_cast<int64_t>(hash << kPointBits);
  });
  std::ranges::sort(entries);
  for (auto entry = entries.begin(); entry != entries.end();) {
    const int64_t first = *entry;
    for (; entry != entries.end() && GroupOfEntry(*entry) == GroupOfEntry(first); ++entry) {
      *entry = PointOfEntry(first) << kPointBits | PointOfEntry(*entry);
    }
  }
  std::ranges::sort(entries);
}

// It goes with its group's last task.
struct SharedStep {
  std::once_flag once;
  std::string key;
  std::unique_ptr<absl::StatusOr<SimulatedStep>> step;
};

struct PointTask {
  std::shared_ptr<SharedStep> shared;
  int64_t point = 0;
};

// A group's first point simulates its step, so it starts `ahead` groups before the group's other
// points. With groups a, b, c and `ahead` of 1, the order is a1 b1 a2 a3 c1 b2 b3 c2 c3.
class FirstPointsAhead {
 public:
  FirstPointsAhead(std::span<const int64_t> entries, size_t ahead)
      : unopened_(entries), ahead_(ahead) {}

  // Once for each entry, from any thread.
  PointTask Next() {
    const std::lock_guard lock(mutex_);
    while (open_.size() > ahead_ || unopened_.empty()) {
      Group& oldest = open_.front();
      if (!oldest.left.empty()) return oldest.Take();
      open_.pop_front();
    }
    const auto end =
        std::ranges::upper_bound(unopened_, GroupOfEntry(unopened_[0]), {}, GroupOfEntry);
    open_.push_back({std::make_shared<SharedStep>(), {unopened_.begin(), end}});
    unopened_ = {end, unopened_.end()};
    return open_.back().Take();
  }

 private:
  struct Group {
    PointTask Take() {
      const int64_t point = PointOfEntry(left.front());
      left = left.subspan(1);
      return {left.empty() ? std::move(shared) : shared, point};
    }

    std::shared_ptr<SharedStep> shared;
    std::span<const int64_t> left;
  };

  std::mutex mutex_;
  std::span<const int64_t> unopened_;
  size_t ahead_;
  std::deque<Group> open_;
};

absl::StatusOr<schema::Result> SimulatePoint(const Points& points, const PointTask& task,
                                             const Options& options, std::atomic<int64_t>& steps) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, points.Load(task.point));
  if (IsFleet(scenario)) return SimulateFleetPoint(scenario, options);
  if (scenario.has_serving()) return Simulate(scenario, options);
  ASSIGN_OR_RETURN(SpentBudget spent, SpendBudget(std::move(scenario), options));
  const std::string key = StepKey(spent.scenario);
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(spent.scenario)));
  const auto simulate_once = [&](SharedStep& shared) -> const SharedStep& {
    std::call_once(shared.once, [&] {
      shared.key = key;
      shared.step =
          std::make_unique<absl::StatusOr<SimulatedStep>>(SimulateOneStep(resolved, options));
      ++steps;
    });
    return shared;
  };
  // Different steps may have the same hash.
  SharedStep own;
  const absl::StatusOr<SimulatedStep>& step =
      simulate_once(*task.shared).key == key ? *task.shared->step : *simulate_once(own).step;
  RETURN_IF_ERROR(step.status());
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, *step, options));
  spent.AddTo(simulation.result);
  return std::move(simulation.result);
}

}  // namespace

absl::StatusOr<int64_t> SimulatePoints(const Points& points, std::vector<int64_t> which,
                                       const Options& options, const PointCallback& finished) {
  const size_t threads =
      options.threads > 0 ? options.threads : std::max(1U, std::thread::hardware_concurrency());
  GroupByStep(points, which, options.threads);
  FirstPointsAhead tasks(which, threads - 1);
  OuterProgress progress(options,
                         absl::StrCat("Sweeping ", FormatCount(std::ssize(which)), " points"));
  Options alone = progress.ForTask();
  alone.fold = !points.study().no_fold();
  alone.per_message = points.study().per_message();
  std::atomic<int64_t> steps = 0;
  std::mutex mutex;
  absl::Status failure;
  std::atomic<bool> stopped = false;
  ParallelFor(which.size(), options.threads, [&](size_t /*turn*/) {
    if (stopped) return;
    const PointTask task = tasks.Next();
    const absl::Status status = finished(task.point, SimulatePoint(points, task, alone, steps));
    const std::lock_guard lock(mutex);
    failure.Update(status);
    stopped = !failure.ok();
    progress.FinishOneOf(which.size());
  });
  RETURN_IF_ERROR(failure);
  return steps.load();
}

}  // namespace goodputsim::scenarios
