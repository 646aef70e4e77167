#include "scenarios/studies/plan/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <queue>
#include <tuple>
#include <utility>

#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/studies/plan/score_bound.h"
#include "scenarios/studies/plan/step_bounds.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kEntriesPerBatch = 64;
constexpr size_t kSimulationsPerBatch = 4;

struct Entry {
  bool operator>(const Entry& other) const {
    return std::tie(tight, score, layout) > std::tie(other.tight, other.score, other.layout);
  }

  double score = 0;  // Without failures.
  LayoutChoice layout;
  BoundLevel level = BoundLevel::kFamily;
  StepBound bound;
  size_t grid = 0;
  int64_t layouts = 1;  // That it stands for.
  bool tight = false;
};

// What tightening some entries gave.
struct Tightened {
  std::vector<Entry> entries;
  int64_t too_large = 0;
};

// Lends each thread a timer.
class TimerPool {
 public:
  explicit TimerPool(const workloads::Network& network) : network_(network) {}

  std::unique_ptr<workloads::GroupTimer> Take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<workloads::GroupTimer>(network_);
    std::unique_ptr<workloads::GroupTimer> timer = std::move(idle_.back());
    idle_.pop_back();
    return timer;
  }
  void Return(std::unique_ptr<workloads::GroupTimer> timer) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(timer));
  }

 private:
  const workloads::Network& network_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<workloads::GroupTimer>> idle_;
};

class BranchAndBound {
 public:
  BranchAndBound(const LayoutSpace& space, const workloads::Network& network,
                 const SearchGoal& goal, const Options& options)
      : space_(space),
        network_(network),
        goal_(goal),
        threads_(options.threads),
        progress_(options, "Bounding layouts"),
        grids_(space.Grids()),
        bounds_(grids_.size()),
        timers_(network),
        scores_(space.on_one_rank(), network.cluster, *goal.objective, options) {}

  absl::StatusOr<SearchOutcome> Run() && {
    RETURN_IF_ERROR(QueueFamilies());
    schema::PlanResult::Search& counts = outcome_.counts;
    while (!queue_.empty() && counts.simulated() + counts.failed() < goal_.most_simulations) {
      const std::vector<Entry> batch = TakeBatch();
      if (batch.empty()) continue;
      ReportProgress(batch.front());
      batch.front().level == BoundLevel::kLonePipeline ? SimulateBatch(batch) : TightenBatch(batch);
    }
    outcome_.least_score_left = Threshold();
    for (; !queue_.empty(); queue_.pop()) {
      const Entry& entry = queue_.top();
      if (DropIfHopeless(entry)) continue;
      counts.set_left(counts.left() + entry.layouts);
      if (entry.tight) continue;
      outcome_.least_score_left = std::min(outcome_.least_score_left,
                                           scores_.WithFailures(entry.bound, entry.layout.ranks()));
    }
    counts.set_layouts(counts.too_large() + counts.pruned() + counts.failed() + counts.simulated() +
                       counts.left());
    for (auto& [rank, trial] : leaders_) outcome_.leaders.push_back(std::move(trial));
    return std::move(outcome_);
  }

 private:
  bool LeadersAreAllThatFit() const {
    return leaders_.size() == goal_.leaders && !std::get<bool>(leaders_.rbegin()->first);
  }

  double Threshold(bool tight = false) const {
    const bool full = tight ? leaders_.size() == goal_.leaders : LeadersAreAllThatFit();
    return full ? std::min(goal_.cutoff, leaders_.rbegin()->second.score) : goal_.cutoff;
  }

  bool DropIfHopeless(const Entry& entry) {
    if (entry.tight && (!goal_.allows_tight || LeadersAreAllThatFit())) {
      outcome_.counts.set_too_large(outcome_.counts.too_large() + entry.layouts);
      return true;
    }
    const double threshold = Threshold(entry.tight);
    const bool hopeless = entry.score > threshold ||
                          (std::isfinite(threshold) &&
                           scores_.WithFailures(entry.bound, entry.layout.ranks()) > threshold);
    if (hopeless) outcome_.counts.set_pruned(outcome_.counts.pruned() + entry.layouts);
    return hopeless;
  }

  // Adds the layout to `out` with a bound of this level, unless it is impossible or too large.
  void Bound(Entry entry, BoundLevel level, workloads::GroupTimer& timer, Tightened& out) {
    const absl::StatusOr<schema::Scenario> scenario = space_.StepScenarioOf(entry.layout);
    if (!scenario.ok()) return;
    std::unique_ptr<GridBounds>& bounds = bounds_[entry.grid];
    if (bounds == nullptr) {
      bounds = std::make_unique<GridBounds>(
          *scenario, workloads::Site{network_, placements_.at(entry.layout.ranks())});
    }
    const absl::StatusOr<StepBound> bound = bounds->Of(*scenario, level, timer);
    if (!bound.ok()) return;
    if (!bound->may_fit) {
      ++out.too_large;
      return;
    }
    entry.level = level;
    entry.tight = entry.tight || bound->tight;
    entry.bound = *bound;
    entry.score = scores_.WithoutFailures(*bound, entry.layout.ranks());
    out.entries.push_back(entry);
  }

  // Each task has a grid to itself.
  void ForGrids(const std::vector<size_t>& grids,
                const std::function<void(size_t, workloads::GroupTimer&, Tightened&)>& task) {
    std::vector<Tightened> results(grids.size());
    ParallelFor(grids.size(), threads_, [&](size_t i) {
      std::unique_ptr<workloads::GroupTimer> timer = timers_.Take();
      task(grids[i], *timer, results[i]);
      timers_.Return(std::move(timer));
    });
    for (Tightened& result : results) {
      outcome_.counts.set_too_large(outcome_.counts.too_large() + result.too_large);
      for (const Entry& entry : std::exchange(result.entries, {})) queue_.push(entry);
    }
  }

  absl::Status QueueFamilies() {
    std::vector<size_t> all;
    for (const LayoutChoice& grid : grids_) {
      all.push_back(all.size());
      if (placements_.contains(grid.ranks())) continue;
      ASSIGN_OR_RETURN(placements_[grid.ranks()],
                       PlaceRanks(space_.on_one_rank(), network_.cluster, grid.ranks()));
    }
    ForGrids(all, [&](size_t grid, workloads::GroupTimer& timer, Tightened& out) {
      for (const LayoutChoice& family : space_.FamiliesOf(grids_[grid])) {
        Bound({.layout = family,
               .bound = {},
               .grid = grid,
               .layouts = std::ssize(space_.LayoutsOf(family))},
              BoundLevel::kFamily, timer, out);
      }
      // Most grids are never looked at again.
      bounds_[grid].reset();
      progress_.FinishOneOf(all.size());
    });
    if (!queue_.empty()) first_score_ = queue_.top().score;
    return absl::OkStatus();
  }

  // Entries from the front that are all ready to be simulated, or none of which is.
  std::vector<Entry> TakeBatch() {
    const auto ready = [](const Entry& entry) { return entry.level == BoundLevel::kLonePipeline; };
    const bool simulates = ready(queue_.top());
    const int64_t allowed =
        goal_.most_simulations - outcome_.counts.simulated() - outcome_.counts.failed();
    const size_t size =
        simulates ? std::min<size_t>(kSimulationsPerBatch, allowed) : kEntriesPerBatch;
    std::vector<Entry> batch;
    std::vector<Entry> passed_over;
    while (!queue_.empty() && batch.size() < size && passed_over.size() < kEntriesPerBatch) {
      const Entry entry = queue_.top();
      if (entry.tight && !batch.empty() && !batch.front().tight) break;
      if (simulates && !ready(entry) && passed_over.size() >= kSimulationsPerBatch) break;
      queue_.pop();
      if (!DropIfHopeless(entry))
        (ready(entry) == simulates ? batch : passed_over).push_back(entry);
    }
    for (const Entry& entry : passed_over) queue_.push(entry);
    return batch;
  }

  void TightenBatch(const std::vector<Entry>& batch) {
    std::vector<size_t> grids;
    for (const Entry& entry : batch) {
      if (std::ranges::count(grids, entry.grid) == 0) grids.push_back(entry.grid);
    }
    ForGrids(grids, [&](size_t grid, workloads::GroupTimer& timer, Tightened& out) {
      for (const Entry& entry : batch) {
        if (entry.grid != grid) continue;
        if (entry.level == BoundLevel::kStages) {
          Bound(entry, BoundLevel::kLonePipeline, timer, out);
          continue;
        }
        for (const LayoutChoice& layout : space_.LayoutsOf(entry.layout)) {
          Bound({.layout = layout, .bound = {}, .grid = grid}, BoundLevel::kStages, timer, out);
        }
      }
    });
  }

  void SimulateBatch(const std::vector<Entry>& batch) {
    std::vector<absl::StatusOr<Trial>> trials(batch.size());
    const Options alone = progress_.ForTask();
    ParallelFor(batch.size(), threads_, [&](size_t i) {
      trials[i] = TryScenario(space_.ScenarioOf(batch[i].layout), *goal_.objective, alone);
    });
    schema::PlanResult::Search& counts = outcome_.counts;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!trials[i].ok()) {
        counts.set_failed(counts.failed() + 1);
        outcome_.first_failure.Update(trials[i].status());
        continue;
      }
      counts.set_simulated(counts.simulated() + 1);
      scores_.Learn(trials[i]->result);
      if (trials[i]->score > goal_.cutoff) continue;
      const double score = trials[i]->score;
      leaders_.emplace(std::tuple(batch[i].tight, score, batch[i].layout), *std::move(trials[i]));
      if (leaders_.size() > goal_.leaders) leaders_.erase(std::prev(leaders_.end()));
    }
  }

  // The search ends when the bound in front has risen to the threshold.
  void ReportProgress(const Entry& front) {
    const double end = std::isfinite(Threshold()) ? Threshold() : 2 * front.score;
    const double by_bound =
        end > first_score_ ? (front.score - first_score_) / (end - first_score_) : 0;
    const double by_count = static_cast<double>(outcome_.counts.simulated()) /
                            static_cast<double>(goal_.most_simulations);
    progress_.Report("Searching layouts", std::clamp(std::max(by_bound, by_count), 0.0, 1.0));
  }

  const LayoutSpace& space_;
  const workloads::Network& network_;
  const SearchGoal& goal_;
  int threads_;
  OuterProgress progress_;
  const std::vector<LayoutChoice> grids_;
  std::map<int64_t, std::vector<AcceleratorId>> placements_;  // By the number of ranks.
  std::vector<std::unique_ptr<GridBounds>> bounds_;           // By grid.
  TimerPool timers_;
  ScoreBound scores_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  double first_score_ = 0;
  std::map<std::tuple<bool, double, LayoutChoice>, Trial> leaders_;  // By tightness first.
  SearchOutcome outcome_;
};

}  // namespace

absl::StatusOr<Trial> TryScenario(schema::Scenario scenario, const Metric& objective,
                                  const Options& options) {
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(SimulatedStep step, SimulateOneStep(resolved, options));
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, step, options));
  const double score = ScoreOf(simulation.result, objective);
  return Trial{std::move(step), std::move(simulation.result), score};
}

absl::StatusOr<SearchOutcome> SearchLayouts(const LayoutSpace& space, const SearchGoal& goal,
                                            const Options& options) {
  ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(space.on_one_rank()));
  return BranchAndBound(space, network, goal, options).Run();
}

}  // namespace goodputsim::scenarios
