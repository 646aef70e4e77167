#include "scenarios/calibrate/serving/cost_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "scenarios/calibrate/least_squares.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/quantity.h"
#include "sim/base/parallel.h"

namespace goodputsim::scenarios {
namespace {

struct FreeCost {
  bool is_time() const { return least_s > 0; }

  const char* name;          // In EngineCosts if it is a time, and else in its kernels.
  double spread;             // Of its logarithm.
  double range;              // It moves by at most this factor.
  double least_s = 0;        // A shorter time, or 0, moves as this one would.
  double slope_step = 0.04;  // Of its logarithm, to either side.
};

// A client's next request waits for a step to start, so TTFT is a staircase in request_time. Its
// slope has to span a stair.
constexpr auto kFreeCosts = std::to_array<FreeCost>({{"step_time", 0.5, 50, 5e-4, 0.08},
                                                     {"sequence_time", 0.5, 20, 2e-6, 0.2},
                                                     {"request_time", 0.8, 30, 5e-3, 0.7},
                                                     {"launch_time", 0.4, 10, 5e-5, 0.1},
                                                     {"arithmetic", 0.2, 4},
                                                     {"weights", 0.15, 3},
                                                     {"expert_arithmetic", 0.3, 5},
                                                     {"expert_weights", 0.2, 3},
                                                     {"prefill_attention", 0.25, 5},
                                                     {"decode_attention", 0.25, 5},
                                                     {"latency", 0.25, 4},
                                                     {"all_reduce", 0.25, 4}});
constexpr size_t kStepTime = 0;

constexpr double kWallSlope = 100;  // Of the term that keeps a cost within its range.
constexpr double kLeastChange = 0.01;
constexpr int kMostRounds = 10;
// In the loss. Less would not tell a slow host from slow kernels.
constexpr double kEvidenceForHost = 2;

// For each of kFreeCosts, the log of its factor.
using CostPoint = std::vector<double>;

const google::protobuf::FieldDescriptor* FieldOfCost(const FreeCost& cost) {
  return (cost.is_time() ? schema::EngineCosts::descriptor() : schema::ServingKernels::descriptor())
      ->FindFieldByName(cost.name);
}

double ValueOfCost(const FreeCost& cost, const schema::EngineCosts& costs) {
  if (cost.is_time()) return costs.GetReflection()->GetDouble(costs, FieldOfCost(cost));
  const double factor =
      costs.kernels().GetReflection()->GetDouble(costs.kernels(), FieldOfCost(cost));
  return factor > 0 ? factor : 1;
}

schema::EngineCosts CostsAt(const CostPoint& point, schema::EngineCosts costs) {
  for (size_t j = 0; j < kFreeCosts.size(); ++j) {
    if (point[j] == 0) continue;
    const FreeCost& cost = kFreeCosts[j];
    const double start = ValueOfCost(cost, costs);
    const schema::Key& key = FieldOfCost(cost)->options().GetExtension(schema::key);
    const double value = std::clamp(start + std::max(start, cost.least_s) * std::expm1(point[j]),
                                    key.min(), key.max());
    google::protobuf::Message* section = &costs;
    if (!cost.is_time()) section = costs.mutable_kernels();
    section->GetReflection()->SetDouble(section, FieldOfCost(cost), RoundToDigits(value, 3));
  }
  return costs;
}

// The log of the least factor on a cost. With the accelerator's own factor, matmuls then come near
// its peak rate or its full bandwidth.
double LowestMove(const FreeCost& cost, const schema::EngineCosts& start,
                  const schema::ServingKernels& kernels) {
  const std::string name = cost.name;
  const double floor = name.ends_with("arithmetic") ? 0.7 : name.ends_with("weights") ? 0.8 : 0;
  if (floor == 0) return -std::log(cost.range);
  schema::EngineCosts accelerator;
  *accelerator.mutable_kernels() = kernels;
  const double factor = ValueOfCost(cost, start) * ValueOfCost(cost, accelerator);
  return std::clamp(std::log(floor / factor), -std::log(cost.range), -0.1);
}

double SumOfSquares(const std::vector<double>& terms) {
  return std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
}

// A search on some of the runs.
class CostSearch {
 public:
  CostSearch(std::vector<ReplayedRun*> runs, const schema::EngineCosts& start, int threads)
      : runs_(std::move(runs)), start_(start), threads_(threads) {
    for (const FreeCost& cost : kFreeCosts) {
      lowest_.push_back(LowestMove(cost, start, runs_[0]->service().serving().kernels()));
      highest_.push_back(std::log(cost.range));
    }
  }

  // How far a cost lies beyond its range. Below 0 within it.
  double Excess(size_t j, double x) const { return std::max(lowest_[j] - x, x - highest_[j]); }

  absl::StatusOr<std::vector<RunFigures>> Simulate(const CostPoint& point) const {
    const schema::EngineCosts costs = CostsAt(point, start_);
    std::vector<RunFigures> figures(runs_.size());
    RETURN_IF_ERROR(TryParallelFor(runs_.size(), threads_, [&](size_t i) -> absl::Status {
      ASSIGN_OR_RETURN(figures[i], runs_[i]->Simulate(costs));
      return absl::OkStatus();
    }));
    return figures;
  }

  // For each figure of each run, in units of its noise.
  absl::StatusOr<std::vector<double>> Misses(const CostPoint& point) const {
    ASSIGN_OR_RETURN(const std::vector<RunFigures> figures, Simulate(point));
    std::vector<double> misses;
    for (size_t i = 0; i < runs_.size(); ++i) {
      for (size_t k = 0; k < kRunFigureCount; ++k) {
        const double measured = runs_[i]->measured()[k];
        misses.push_back(measured > 0 && figures[i][k] > 0
                             ? std::log(figures[i][k] / measured) / runs_[i]->noise()[k]
                             : 0);
      }
    }
    return misses;
  }

  // By cost, and then as the misses.
  using Slopes = std::vector<std::vector<double>>;
  absl::StatusOr<Slopes> SlopesAt(const CostPoint& point, const std::vector<double>& here) const {
    Slopes slopes;
    for (size_t j = 0; j < point.size(); ++j) {
      const double step = kFreeCosts[j].slope_step;
      CostPoint moved = point;
      moved[j] = point[j] + step;
      ASSIGN_OR_RETURN(slopes.emplace_back(), Misses(moved));
      moved[j] = point[j] - step;
      std::vector<double> below = here;
      if (slopes[j] != here) {
        ASSIGN_OR_RETURN(below, Misses(moved));
      }
      for (size_t m = 0; m < below.size(); ++m)
        slopes[j][m] = (slopes[j][m] - below[m]) / (2 * step);
    }
    return slopes;
  }

  struct Found {
    CostPoint point;
    Slopes slopes = {};
    double loss = 0;
  };
  // With `slopes` it keeps those, and else it takes them anew in each round.
  absl::StatusOr<Found> Descend(CostPoint start, const Slopes* slopes = nullptr) const {
    Found found = {std::move(start)};
    // While most figures are far off none is an outlier, so the loss starts wide and narrows.
    double width = HUGE_VAL;
    for (int round = 0; round < kMostRounds; ++round) {
      ASSIGN_OR_RETURN(const std::vector<double> misses, Misses(found.point));
      width = std::min(width, UsualMiss(misses));
      if (slopes == nullptr) {
        ASSIGN_OR_RETURN(found.slopes, SlopesAt(found.point, misses));
      }
      ASSIGN_OR_RETURN(const bool more, Improve(slopes != nullptr ? *slopes : found.slopes, misses,
                                                width, found.point));
      if (!more && width < 1.5) break;
      if (!more) width = std::max(1.0, width / 3);
    }
    ASSIGN_OR_RETURN(const std::vector<double> misses, Misses(found.point));
    found.loss = SumOfSquares(TermsOf(misses, found.point, 1));
    return found;
  }

  // Where the host's work for a step is the shortest TPOT. While it hides behind the kernels it has
  // no slope, so no search would get there.
  CostPoint SlowHost() const {
    const FreeCost& cost = kFreeCosts[kStepTime];
    double tpot_s = HUGE_VAL;
    for (const ReplayedRun* run : runs_) {
      if (run->measured()[kMeanTpot] > 0) tpot_s = std::min(tpot_s, run->measured()[kMeanTpot]);
    }
    const double more = std::max(0.0, tpot_s - start_.step_time());
    CostPoint point(kFreeCosts.size());
    point[kStepTime] = std::min(std::log1p(more / std::max(start_.step_time(), cost.least_s)),
                                std::log(cost.range));
    return point;
  }

 private:
  // The least of the linear model, with each move held back by `damping`.
  CostPoint Aim(const Slopes& slopes, const std::vector<double>& misses, double width,
                const CostPoint& point, double damping) const {
    CostPoint aim = LeastSquares(point, [&](std::span<const double> trial) {
      std::vector<double> expected = misses;
      for (size_t j = 0; j < point.size(); ++j) {
        for (size_t m = 0; m < misses.size(); ++m)
          expected[m] += slopes[j][m] * (trial[j] - point[j]);
      }
      std::vector<double> terms = TermsOf(expected, trial, width);
      for (size_t j = 0; j < point.size(); ++j) {
        terms.push_back(damping * (trial[j] - point[j]));
        terms.push_back(kWallSlope * width * std::max(0.0, Excess(j, trial[j])));
      }
      return terms;
    });
    for (size_t j = 0; j < point.size(); ++j) aim[j] = std::clamp(aim[j], lowest_[j], highest_[j]);
    return aim;
  }

  // Moves `point`, and says whether another move is worth trying.
  absl::StatusOr<bool> Improve(const Slopes& slopes, const std::vector<double>& misses,
                               double width, CostPoint& point) const {
    const double loss = SumOfSquares(TermsOf(misses, point, width));
    CostPoint best = point;
    double least = loss;
    for (const double damping : {0.1, 0.3, 1.0, 3.0, 10.0}) {
      CostPoint trial = Aim(slopes, misses, width, point, damping * std::sqrt(loss));
      ASSIGN_OR_RETURN(const std::vector<double> found, Misses(trial));
      const double trial_loss = SumOfSquares(TermsOf(found, trial, width));
      if (trial_loss >= least && least < loss) break;
      if (trial_loss >= least) continue;
      least = trial_loss;
      best = std::move(trial);
    }
    point = std::move(best);
    return loss - least > 0.1 + 0.02 * loss;
  }

  static double UsualMiss(std::vector<double> misses) {
    std::erase(misses, 0.0);
    for (double& miss : misses) miss = std::abs(miss);
    std::ranges::sort(misses);
    return misses.empty() ? 1 : std::max(1.0, misses[misses.size() / 2]);
  }

  static std::vector<double> TermsOf(std::vector<double> misses, std::span<const double> point,
                                     double width) {
    for (double& miss : misses) miss = width * RobustTerm(miss / width);
    for (size_t j = 0; j < point.size(); ++j)
      misses.push_back(RobustTerm(point[j] / kFreeCosts[j].spread));
    return misses;
  }

  std::vector<ReplayedRun*> runs_;
  const schema::EngineCosts& start_;
  int threads_;
  CostPoint lowest_;
  CostPoint highest_;
};

// Each fold's fit starts afresh. To spare simulations, it takes only the kind of start that served
// for all runs, and keeps its runs' slopes at that fit.
absl::StatusOr<std::vector<RunFigures>> PredictHeldOut(std::span<ReplayedRun> runs,
                                                       std::span<const int> folds,
                                                       const schema::EngineCosts& start,
                                                       const CostSearch::Slopes& slopes,
                                                       bool slow_host, int threads) {
  std::vector<RunFigures> predicted(runs.size());
  for (int fold = 0; fold <= std::ranges::max(folds); ++fold) {
    std::vector<ReplayedRun*> others;
    CostSearch::Slopes their_slopes(slopes.size());
    for (size_t i = 0; i < runs.size(); ++i) {
      if (folds[i] == fold) continue;
      others.push_back(&runs[i]);
      for (size_t j = 0; j < slopes.size(); ++j) {
        const auto own = std::span(slopes[j]).subspan(i * kRunFigureCount, kRunFigureCount);
        their_slopes[j].insert(their_slopes[j].end(), own.begin(), own.end());
      }
    }
    const CostSearch search(std::move(others), start, threads);
    const CostPoint first = slow_host ? search.SlowHost() : CostPoint(kFreeCosts.size());
    ASSIGN_OR_RETURN(const CostSearch::Found found, search.Descend(first, &their_slopes));
    for (size_t i = 0; i < runs.size(); ++i) {
      if (folds[i] != fold) continue;
      ASSIGN_OR_RETURN(predicted[i], runs[i].Simulate(CostsAt(found.point, start)));
    }
  }
  return predicted;
}

bool AnyIsMuchSlower(std::span<const ReplayedRun> runs, std::span<const RunFigures> simulated) {
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].measured()[kMeanTpot] > 1.15 * simulated[i][kMeanTpot]) return true;
  }
  return false;
}

void ListChanges(const CostSearch& search, const CostPoint& point, const schema::EngineCosts& start,
                 FittedCosts& fitted) {
  for (size_t j = 0; j < kFreeCosts.size(); ++j) {
    const FreeCost& cost = kFreeCosts[j];
    if (ValueOfCost(cost, start) == ValueOfCost(cost, fitted.costs)) continue;
    const auto written = [&](const schema::EngineCosts& costs) {
      const double value = ValueOfCost(cost, costs);
      return cost.is_time() ? WriteQuantity(value, schema::TIME) : WriteNumber(value);
    };
    schema::Calibration::Change& change = fitted.changes.emplace_back();
    change.set_key(
        absl::StrCat("serving.engine.costs.", cost.is_time() ? "" : "kernels.", cost.name));
    change.set_before(written(start));
    change.set_after(written(fitted.costs));
    if (search.Excess(j, point[j]) > -kLeastChange) fitted.keys_at_edge.push_back(change.key());
  }
}

}  // namespace

absl::StatusOr<FittedCosts> FitEngineCosts(std::span<ReplayedRun> runs, std::span<const int> folds,
                                           const schema::EngineCosts& start,
                                           const Options& options) {
  std::vector<ReplayedRun*> all;
  for (ReplayedRun& run : runs) all.push_back(&run);
  const CostSearch search(std::move(all), start, options.threads);
  CostPoint point(kFreeCosts.size());
  FittedCosts fitted;
  ASSIGN_OR_RETURN(fitted.before, search.Simulate(point));
  ASSIGN_OR_RETURN(CostSearch::Found best, search.Descend(point));
  bool slow_host = false;
  if (AnyIsMuchSlower(runs, fitted.before)) {
    ASSIGN_OR_RETURN(CostSearch::Found other, search.Descend(search.SlowHost()));
    slow_host = other.loss < best.loss - kEvidenceForHost;
    if (slow_host) best = std::move(other);
  }
  point = best.point;
  for (double& x : point) x = std::abs(x) < kLeastChange ? 0 : x;
  fitted.costs = CostsAt(point, start);
  ListChanges(search, point, start, fitted);
  ASSIGN_OR_RETURN(fitted.after, search.Simulate(point));
  if (std::ranges::max(folds) > 0) {
    ASSIGN_OR_RETURN(fitted.held_out,
                     PredictHeldOut(runs, folds, start, best.slopes, slow_host, options.threads));
  }
  return fitted;
}

}  // namespace goodputsim::scenarios
