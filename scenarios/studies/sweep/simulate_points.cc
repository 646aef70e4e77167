#include "scenarios/studies/sweep/simulate_points.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

struct StepGroup {
  std::vector<int64_t> points;
  std::atomic<size_t> finished = 0;
  std::once_flag once;
  std::unique_ptr<absl::StatusOr<SimulatedStep>> step;
};

// Equal for two scenarios only if their steps are.
std::string StepKey(schema::Scenario scenario) {
  scenario.clear_name();
  scenario.clear_description();
  scenario.clear_replications();
  scenario.clear_failures();
  scenario.clear_checkpoint();
  scenario.clear_recovery();
  scenario.clear_policies();
  scenario.clear_cost();
  scenario.mutable_job()->clear_length();
  if (!scenario.job().has_input()) scenario.mutable_cluster()->clear_storage();
  return scenario.SerializeAsString();
}

std::deque<StepGroup> GroupByStep(const Points& points, std::span<const int64_t> which,
                                  int threads) {
  std::vector<std::string> keys(which.size());
  ParallelFor(which.size(), threads, [&](size_t i) {
    absl::StatusOr<schema::Scenario> scenario = points.Load(which[i]);
    if (scenario.ok()) keys[i] = StepKey(*std::move(scenario));
  });
  std::deque<StepGroup> groups;
  std::map<std::string, StepGroup*> by_key;
  for (size_t i = 0; i < which.size(); ++i) {
    StepGroup*& group = by_key[std::move(keys[i])];
    if (group == nullptr) group = &groups.emplace_back();
    group->points.push_back(which[i]);
  }
  return groups;
}

struct PointTask {
  StepGroup* group;
  int64_t point;
};

// A group's first point simulates its step, so it starts `ahead` groups before the group's other
// points. With groups a, b, c and `ahead` of 1, the order is a1 b1 a2 a3 c1 b2 b3 c2 c3.
std::vector<PointTask> FirstPointsAhead(std::deque<StepGroup>& groups, size_t ahead) {
  std::vector<PointTask> tasks;
  for (size_t i = 0; i < groups.size() + ahead; ++i) {
    if (i < groups.size()) tasks.push_back({&groups[i], groups[i].points.front()});
    if (i < ahead) continue;
    StepGroup& group = groups[i - ahead];
    for (size_t k = 1; k < group.points.size(); ++k) tasks.push_back({&group, group.points[k]});
  }
  return tasks;
}

absl::StatusOr<schema::Result> SimulatePoint(const Points& points, const PointTask& task,
                                             const Options& options, std::atomic<int64_t>& steps) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, points.Load(task.point));
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  StepGroup& group = *task.group;
  std::call_once(group.once, [&] {
    group.step =
        std::make_unique<absl::StatusOr<SimulatedStep>>(SimulateOneStep(resolved, options));
    ++steps;
  });
  RETURN_IF_ERROR(group.step->status());
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, **group.step, options));
  return std::move(simulation.result);
}

}  // namespace

absl::StatusOr<int64_t> SimulatePoints(const Points& points, std::span<const int64_t> which,
                                       const Options& options, const PointCallback& finished) {
  const size_t threads =
      options.threads > 0 ? options.threads : std::max(1U, std::thread::hardware_concurrency());
  std::deque<StepGroup> groups = GroupByStep(points, which, options.threads);
  const std::vector<PointTask> tasks = FirstPointsAhead(groups, threads - 1);
  OuterProgress progress(options,
                         absl::StrCat("Sweeping ", FormatCount(std::ssize(tasks)), " points"));
  Options alone = progress.ForTask();
  alone.fold = !points.study().no_fold();
  alone.per_message = points.study().per_message();
  std::atomic<int64_t> steps = 0;
  std::mutex mutex;
  absl::Status failure;
  std::atomic<bool> stopped = false;
  ParallelFor(tasks.size(), options.threads, [&](size_t i) {
    if (stopped) return;
    const absl::Status status =
        finished(tasks[i].point, SimulatePoint(points, tasks[i], alone, steps));
    StepGroup& group = *tasks[i].group;
    if (++group.finished == group.points.size()) group.step.reset();
    const std::lock_guard lock(mutex);
    failure.Update(status);
    stopped = !failure.ok();
    progress.FinishOneOf(tasks.size());
  });
  RETURN_IF_ERROR(failure);
  return steps.load();
}

}  // namespace goodputsim::scenarios
