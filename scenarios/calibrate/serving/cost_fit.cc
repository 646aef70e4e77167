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

  const char* name;    // In EngineCosts if it is a time, and else in its kernels.
  double spread;       // Of its logarithm.
  double range;        // It moves by at most this factor.
  double least_s = 0;  // A shorter time, or 0, moves as this one would.
};

constexpr std::array<FreeCost, 9> kFreeCosts = {{{"request_time", 0.8, 30, 2e-3},
                                                 {"step_time", 0.5, 20, 5e-4},
                                                 {"sequence_time", 0.5, 20, 2e-6},
                                                 {"launch_time", 0.4, 10, 5e-5},
                                                 {"arithmetic", 0.2, 3},
                                                 {"weights", 0.15, 3},
                                                 {"decode_attention", 0.25, 4},
                                                 {"latency", 0.25, 4},
                                                 {"all_reduce", 0.25, 4}}};

constexpr double kSlopeStep = 0.04;
constexpr double kLongestMove = 0.7;
constexpr double kLeastChange = 0.01;
constexpr int kMostRounds = 8;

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

double SumOfSquares(const std::vector<double>& terms) {
  return std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
}

// A search on some of the runs.
class CostSearch {
 public:
  CostSearch(std::vector<ReplayedRun*> runs, const schema::EngineCosts& start, int threads)
      : runs_(std::move(runs)), start_(start), threads_(threads) {}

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
  absl::StatusOr<Slopes> SlopesAt(const CostPoint& point) const {
    Slopes slopes;
    for (size_t j = 0; j < point.size(); ++j) {
      CostPoint moved = point;
      moved[j] = point[j] - kSlopeStep;
      ASSIGN_OR_RETURN(const std::vector<double> below, Misses(moved));
      moved[j] = point[j] + kSlopeStep;
      ASSIGN_OR_RETURN(slopes.emplace_back(), Misses(moved));
      for (size_t m = 0; m < below.size(); ++m)
        slopes[j][m] = (slopes[j][m] - below[m]) / (2 * kSlopeStep);
    }
    return slopes;
  }

  // Moves `point`, and says whether another move is worth trying.
  absl::StatusOr<bool> Improve(const Slopes& slopes, CostPoint& point) const {
    ASSIGN_OR_RETURN(const std::vector<double> misses, Misses(point));
    const double width = UsualMiss(misses);
    const double loss = SumOfSquares(TermsOf(misses, point, width));
    const CostPoint aim = LeastSquares(point, [&](std::span<const double> trial) {
      std::vector<double> expected = misses;
      for (size_t j = 0; j < point.size(); ++j) {
        for (size_t m = 0; m < misses.size(); ++m)
          expected[m] += slopes[j][m] * (trial[j] - point[j]);
      }
      return TermsOf(expected, trial, width);
    });
    for (const double share : {1.0, 0.5, 0.2}) {
      CostPoint trial = point;
      for (size_t j = 0; j < point.size(); ++j) {
        const double edge = std::log(kFreeCosts[j].range);
        const double move = share * std::clamp(aim[j] - point[j], -kLongestMove, kLongestMove);
        trial[j] = std::clamp(point[j] + move, -edge, edge);
      }
      ASSIGN_OR_RETURN(const std::vector<double> found, Misses(trial));
      const double gain = loss - SumOfSquares(TermsOf(found, trial, width));
      if (gain <= 0) continue;
      point = std::move(trial);
      return gain > 0.1 + 0.01 * loss;
    }
    return false;
  }

 private:
  // While most figures are far off, none of them is an outlier.
  static double UsualMiss(std::vector<double> misses) {
    std::erase(misses, 0.0);
    for (double& miss : misses) miss = std::abs(miss);
    std::ranges::sort(misses);
    return misses.empty() ? 1 : std::max(1.0, misses[misses.size() / 2]);
  }

  static std::vector<double> TermsOf(std::vector<double> misses, std::span<const double> point,
                                     double width) {
    for (double& miss : misses) miss = width * RobustTerm(miss / width);
    for (size_t j = 0; j < point.size(); ++j) misses.push_back(point[j] / kFreeCosts[j].spread);
    return misses;
  }

  std::vector<ReplayedRun*> runs_;
  const schema::EngineCosts& start_;
  int threads_;
};

// Each fold's fit starts from the scenario's costs. To spare simulations, it keeps the slopes of
// its runs at the fit to all.
absl::StatusOr<std::vector<RunFigures>> PredictHeldOut(std::span<ReplayedRun> runs,
                                                       std::span<const int> folds,
                                                       const schema::EngineCosts& start,
                                                       const CostSearch::Slopes& slopes,
                                                       int threads) {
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
    CostPoint point(kFreeCosts.size());
    bool more = true;
    for (int round = 0; round < kMostRounds && more; ++round) {
      ASSIGN_OR_RETURN(more, search.Improve(their_slopes, point));
    }
    for (size_t i = 0; i < runs.size(); ++i) {
      if (folds[i] != fold) continue;
      ASSIGN_OR_RETURN(predicted[i], runs[i].Simulate(CostsAt(point, start)));
    }
  }
  return predicted;
}

void ListChanges(const CostPoint& point, const schema::EngineCosts& start, FittedCosts& fitted) {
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
    if (std::abs(point[j]) > std::log(cost.range) - kSlopeStep)
      fitted.keys_at_edge.push_back(change.key());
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
  CostSearch::Slopes slopes;
  bool more = true;
  for (int round = 0; round < kMostRounds && more; ++round) {
    ASSIGN_OR_RETURN(slopes, search.SlopesAt(point));
    ASSIGN_OR_RETURN(more, search.Improve(slopes, point));
  }
  for (double& x : point) x = std::abs(x) < kLeastChange ? 0 : x;
  fitted.costs = CostsAt(point, start);
  ListChanges(point, start, fitted);
  ASSIGN_OR_RETURN(fitted.after, search.Simulate(point));
  if (std::ranges::max(folds) > 0) {
    ASSIGN_OR_RETURN(fitted.held_out, PredictHeldOut(runs, folds, start, slopes, options.threads));
  }
  return fitted;
}

}  // namespace goodputsim::scenarios
