#include "scenarios/studies/plan/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/studies/plan/branch_queue.h"
#include "scenarios/studies/plan/score_bound.h"
#include "scenarios/studies/plan/step_bounds.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kBoundsPerBatch = 32;
constexpr size_t kBranchesPerBatch = 256;
constexpr size_t kSimulationsPerBatch = 4;
// A few seconds' work.
constexpr int64_t kBatchesBeforeDive = 100;
constexpr int64_t kSimulationsToSpareOne = 100;

// Of a coarse sketch, with a margin.
constexpr double kCoarseError = 0.025;

// "Best so far 54.9 days, TP 8 PP 4 DP 512".
std::string BestSoFar(const Trial& trial, const Metric& objective) {
  const schema::PlanResult::Layout layout = LayoutOfResult(trial.result);
  std::string text = absl::StrCat("Best so far ", objective.Format(Summarise(trial.result)), ",");
  for (const auto& [name, degree] :
       {std::pair("TP", layout.tensor()), std::pair("CP", layout.context()),
        std::pair("PP", layout.pipeline()), std::pair("DP", layout.data()),
        std::pair("EP", layout.expert())}) {
    if (degree > 1) absl::StrAppend(&text, " ", name, " ", degree);
  }
  if (text.back() == ',') text.pop_back();
  return text;
}

class BranchAndBound {
 public:
  BranchAndBound(const LayoutSpace& space, const workloads::Network& network, StepBounds& bounds,
                 const SearchGoal& goal, const Options& options)
      : space_(space),
        goal_(goal),
        threads_(options.threads),
        progress_(options, "Searching layouts"),
        scores_(space.on_one_rank(), network.cluster, *goal.objective, options),
        queue_(bounds, scores_, network, options.threads),
        first_score_(queue_.empty() ? 0 : queue_.front().score) {
    NameBest();
  }

  SearchOutcome Run() && {
    schema::PlanResult::Search& counts = outcome_.counts;
    std::optional<StopReason> reason;
    for (int64_t batches = 0; !queue_.empty() && !(reason = ReasonToEnd());) {
      ReportProgress();
      if (queue_.front().ready()) {
        SimulateBatch(TakeReady());
        continue;
      }
      TightenBatch();
      if (++batches == kBatchesBeforeDive && SimulationsLeft() >= kSimulationsToSpareOne) Dive();
    }
    if (reason) Dive();
    CountWhatIsLeft();
    if (counts.left() > 0) outcome_.stopped_by = reason;
    counts.set_too_large(counts.too_large() + queue_.too_large());
    counts.set_layouts(counts.too_large() + counts.pruned() + counts.failed() + counts.simulated() +
                       counts.left());
    for (auto& [rank, trial] : leaders_) outcome_.leaders.push_back(std::move(trial));
    return std::move(outcome_);
  }

 private:
  int64_t SimulationsLeft() const {
    return goal_.most_simulations - outcome_.counts.simulated() - outcome_.counts.failed();
  }

  std::optional<StopReason> ReasonToEnd() const {
    return SimulationsLeft() > 0 ? ReasonToStop(goal_.stop) : StopReason::kMaxSimulations;
  }

  bool LeadersAreAllThatFit() const {
    return leaders_.size() == goal_.leaders && !std::get<bool>(leaders_.rbegin()->first);
  }

  double Threshold(bool tight = false) const {
    const bool full = tight ? leaders_.size() == goal_.leaders : LeadersAreAllThatFit();
    if (!full) return goal_.cutoff;
    // A last place that is only roughly known is not worth winning by less than its error.
    const Trial& last = leaders_.rbegin()->second;
    const double clearly_better =
        std::max(leaders_.begin()->second.score, (1 - kCoarseError) * last.score);
    return std::min(goal_.cutoff,
                    last.step.coarse ? std::min(clearly_better, last.score) : last.score);
  }

  // Counting failures may take a run's simulation.
  bool CannotLead(const ScoredBranch& branch, const StepBound& step) {
    const double threshold = Threshold(branch.tight);
    return scores_.WithoutFailures(step, branch.layout.ranks()) > threshold ||
           scores_.FailuresLiftAbove(step, branch.layout.ranks(), threshold);
  }

  bool DropIfHopeless(const ScoredBranch& branch, bool counts_failures = true) {
    if (branch.tight && (!goal_.allows_tight || LeadersAreAllThatFit())) {
      outcome_.counts.set_too_large(outcome_.counts.too_large() + branch.layouts);
      return true;
    }
    const bool hopeless = branch.score > Threshold(branch.tight) ||
                          (counts_failures && CannotLead(branch, branch.bound));
    if (hopeless) outcome_.counts.set_pruned(outcome_.counts.pruned() + branch.layouts);
    return hopeless;
  }

  // Tightens cheap branches as they come to the front, and then some costly ones together.
  void TightenBatch() {
    std::vector<ScoredBranch> costly;
    const auto tighten = [&](std::span<const ScoredBranch> batch) {
      for (const ScoredBranch& next : queue_.Tighten(batch)) {
        if (!DropIfHopeless(next, /*counts_failures=*/false)) queue_.Push(next);
      }
    };
    const bool tight = queue_.front().tight;
    for (size_t taken = 0;
         taken < kBranchesPerBatch && costly.size() < kBoundsPerBatch && !queue_.empty() &&
         !queue_.front().ready() && queue_.front().tight == tight;
         ++taken) {
      const ScoredBranch branch = queue_.Pop();
      if (DropIfHopeless(branch)) continue;
      branch.costly() ? costly.push_back(branch) : tighten({&branch, 1});
    }
    tighten(costly);
  }

  // Layouts from the front, or from nearly there.
  std::vector<ScoredBranch> TakeReady() {
    const size_t size = std::min<size_t>(kSimulationsPerBatch, SimulationsLeft());
    const bool tight = queue_.front().tight;
    std::vector<ScoredBranch> batch;
    std::vector<ScoredBranch> passed_over;
    while (!queue_.empty() && queue_.front().tight == tight && batch.size() < size &&
           passed_over.size() < kSimulationsPerBatch) {
      const ScoredBranch branch = queue_.Pop();
      if (!DropIfHopeless(branch)) (branch.ready() ? batch : passed_over).push_back(branch);
    }
    for (const ScoredBranch& branch : passed_over) queue_.Push(branch);
    return batch;
  }

  void Dive() {
    if (!leaders_.empty() || SimulationsLeft() <= 0) return;
    const std::optional<ScoredBranch> found = queue_.Dive(goal_.cutoff);
    if (found && !DropIfHopeless(*found)) SimulateBatch({*found});
  }

  // A search that has no leader yet sees its first simulation through, even if it is to stop.
  bool MustFinish(size_t place) const { return leaders_.empty() && place == 0; }
  StopCheck StopFor(size_t place) const { return MustFinish(place) ? nullptr : goal_.stop; }

  void SimulateBatch(const std::vector<ScoredBranch>& batch) {
    const Options alone = progress_.ForTask();
    std::vector<std::optional<absl::StatusOr<TriedStep>>> steps(batch.size());
    ParallelFor(batch.size(), threads_, [&](size_t i) {
      RunUnlessStopped(StopFor(i), alone, [&](Options options) {
        options.sketch = !batch[i].sketched && !MustFinish(i);
        steps[i] = TryStep(space_.ScenarioOf(batch[i].layout), options);
      });
    });
    std::vector<size_t> to_run;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!steps[i]) {
        queue_.Push(batch[i]);
      } else if (!steps[i]->ok()) {
        Record(batch[i], steps[i]->status());
      } else if (const SimulatedStep& step = (*steps[i])->step;
                 step.coarse && MayWin(batch[i], (1 - kCoarseError) * step.result.time_s())) {
        queue_.PushSketched(batch[i], (1 - kCoarseError) * step.result.time_s());
      } else if (step.optimistic) {
        // A coarse one cannot win, and is worth more work only if it leads by more than its error.
        queue_.PushSketched(batch[i], (step.coarse ? 1 + kCoarseError : 1) * step.result.time_s());
      } else if (CannotLead(batch[i], {step.result.time_s(), batch[i].bound.compute_s})) {
        outcome_.counts.set_simulated(outcome_.counts.simulated() + 1);
      } else {
        to_run.push_back(i);
      }
    }
    std::vector<std::optional<absl::StatusOr<Trial>>> trials(batch.size());
    ParallelFor(to_run.size(), threads_, [&](size_t task) {
      const size_t i = to_run[task];
      RunUnlessStopped(StopFor(i), alone, [&](const Options& options) {
        trials[i] = TryRun(**std::move(steps[i]), *goal_.objective, options);
      });
    });
    for (const size_t i : to_run)
      trials[i] ? Record(batch[i], *std::move(trials[i])) : queue_.Push(batch[i]);
    NameBest();
  }

  bool MayWin(const ScoredBranch& branch, double least_step_s) {
    if (leaders_.empty()) return true;
    const auto& [tight, score, layout] = leaders_.begin()->first;
    if (branch.tight != tight) return tight;
    return scores_.WithFailures({least_step_s, branch.bound.compute_s}, branch.layout.ranks()) <=
           score;
  }

  void Record(const ScoredBranch& branch, absl::StatusOr<Trial> trial) {
    schema::PlanResult::Search& counts = outcome_.counts;
    if (!trial.ok()) {
      counts.set_failed(counts.failed() + 1);
      outcome_.first_failure.Update(trial.status());
      return;
    }
    counts.set_simulated(counts.simulated() + 1);
    scores_.Learn(trial->result);
    const double score = trial->score;
    if (score > goal_.cutoff) return;
    leaders_.emplace(std::tuple(branch.tight, score, branch.layout), *std::move(trial));
    if (leaders_.size() > goal_.leaders) leaders_.erase(std::prev(leaders_.end()));
  }

  // Only the front of the queue decides the least score, so failures are counted only there.
  void CountWhatIsLeft() {
    double& least = outcome_.least_score_left = std::numeric_limits<double>::infinity();
    while (!queue_.empty()) {
      const ScoredBranch branch = queue_.Pop();
      if (DropIfHopeless(branch,
                         /*counts_failures=*/branch.score < least || SimulationsLeft() <= 0))
        continue;
      outcome_.counts.set_left(outcome_.counts.left() + branch.layouts);
      const bool may_lead =
          !branch.tight || leaders_.empty() || std::get<bool>(leaders_.begin()->first);
      if (may_lead && branch.score < least) {
        least = std::min(least, scores_.WithFailures(branch.bound, branch.layout.ranks()));
      }
    }
  }

  void NameBest() {
    const Trial* best = leaders_.empty() ? nullptr : &leaders_.begin()->second;
    const Trial* given = goal_.given;
    if (given != nullptr && given->result.memory().fits() &&
        (best == nullptr || given->standing() < best->standing())) {
      best = given;
    }
    if (best != nullptr) activity_ = BestSoFar(*best, *goal_.objective);
  }

  // The search ends when the bound in front has risen to the threshold.
  void ReportProgress() {
    const double front = queue_.front().score;
    const double end = std::isfinite(Threshold()) ? Threshold()
                       : leaders_.empty()         ? 2 * front
                                                  : leaders_.rbegin()->second.score;
    const double by_bound = end > first_score_ ? (front - first_score_) / (end - first_score_) : 0;
    const double by_count = static_cast<double>(outcome_.counts.simulated()) /
                            static_cast<double>(goal_.most_simulations);
    progress_.Report(activity_, std::clamp(std::max(by_bound, by_count), 0.0, 1.0));
  }

  const LayoutSpace& space_;
  const SearchGoal& goal_;
  int threads_;
  OuterProgress progress_;
  std::string activity_ = "Searching layouts";
  ScoreBound scores_;
  BranchQueue queue_;
  double first_score_;
  std::map<std::tuple<bool, double, LayoutChoice>, Trial> leaders_;  // By tightness first.
  SearchOutcome outcome_;
};

}  // namespace

absl::StatusOr<SearchOutcome> SearchLayouts(const LayoutSpace& space, const SearchGoal& goal,
                                            const Options& options) {
  ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(space.on_one_rank()));
  ASSIGN_OR_RETURN(const std::unique_ptr<StepBounds> bounds, StepBounds::Of(space, network));
  return BranchAndBound(space, network, *bounds, goal, options).Run();
}

}  // namespace goodputsim::scenarios
