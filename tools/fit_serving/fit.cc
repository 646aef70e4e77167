#include "tools/fit_serving/fit.h"

#include <algorithm>
#include <cmath>

#include "scenarios/calibrate/least_squares.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "tools/fit_serving/constants.h"

namespace goodputsim::tools {
namespace {

constexpr int kRounds = 6;
constexpr int kRoundsPerSlopes = 2;
constexpr double kSlopeStep = 0.15;
// A round moves a term by about this much at most, since the slopes hold only nearby.
constexpr double kTrustedMove = 0.5;
// Runs of one source share their errors, and so count for less than independent ones would.
constexpr double kRunWeight = 0.6;
constexpr int64_t kTokensForSlopes = 1'000'000;

std::array<double, 3> LogsOf(const schema::ServingFit::Figures& figures) {
  constexpr double kTiny = 1e-12;
  return {std::log(figures.ttft_s() + kTiny), std::log(figures.tpot_s() + kTiny),
          std::log(figures.output_tokens_per_s() + kTiny)};
}

// How far each figure of a run is expected to be off, or 0 if it was not measured. In a closed loop
// the throughput mostly repeats the time for a token.
std::array<double, 3> NoiseOf(const scenarios::PublishedService& run) {
  const schema::ServingFit::Figures& measured = run.measured;
  if (run.has_two_pools()) return {0.9, 0.1, 0};
  if (measured.tpot_s() == 0) return {0, 0, 0.07};
  return {0.2, 0.06, measured.output_tokens_per_s() > 0 ? 0.2 : 0};
}

}  // namespace

absl::StatusOr<schema::ServingFit::Figures> PredictAt(const std::vector<double>& point,
                                                      scenarios::ResolvedService service) {
  Apply(point, service);
  return PredictFigures(service);
}

ServingFitter::ServingFitter(const std::vector<scenarios::PublishedService>& runs)
    : runs_(runs), slopes_(runs.size(), std::vector<Logs>(ConstantCount())) {}

absl::Status ServingFitter::TakeSlopes(const std::vector<size_t>& rows,
                                       const std::vector<double>& point) {
  return TryParallelFor(rows.size(), 0, [&](size_t i) -> absl::Status {
    scenarios::ResolvedService service = runs_[rows[i]].service;
    sim::Load& load = service.model.load;
    const auto affordable = static_cast<int64_t>(kTokensForSlopes / load.output.mean);
    if (load.requests > load.clients)
      load.requests = std::clamp(affordable, load.clients * 3 / 2, load.requests);
    ASSIGN_OR_RETURN(const auto base, PredictAt(point, service));
    for (size_t constant = 0; constant < ConstantCount(); ++constant) {
      if (!Affects(constant, service)) continue;
      std::vector<double> moved = point;
      moved[constant] += kSlopeStep;
      ASSIGN_OR_RETURN(const auto figures, PredictAt(moved, service));
      for (size_t k = 0; k < 3; ++k)
        slopes_[rows[i]][constant][k] = (LogsOf(figures)[k] - LogsOf(base)[k]) / kSlopeStep;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<double>> ServingFitter::Improve(const std::vector<size_t>& rows,
                                                           const std::vector<double>& point) const {
  struct Row {
    Logs error;
    Logs noise;
    std::vector<std::vector<size_t>> terms;
  };
  std::vector<Row> known(rows.size());
  RETURN_IF_ERROR(TryParallelFor(rows.size(), 0, [&](size_t i) -> absl::Status {
    const scenarios::PublishedService& run = runs_[rows[i]];
    ASSIGN_OR_RETURN(const auto figures, PredictAt(point, run.service));
    known[i] = {{}, NoiseOf(run), TermsOf(run.service)};
    for (size_t k = 0; k < 3; ++k) known[i].error[k] = LogsOf(figures)[k] - LogsOf(run.measured)[k];
    return absl::OkStatus();
  }));
  const std::vector<double> spreads = TermSpreads();
  return scenarios::LeastSquares(point, [&](std::span<const double> next) {
    std::vector<double> terms;
    for (size_t i = 0; i < rows.size(); ++i) {
      Logs error = known[i].error;
      for (size_t constant = 0; constant < known[i].terms.size(); ++constant) {
        double move = 0;
        for (const size_t term : known[i].terms[constant]) move += next[term] - point[term];
        for (size_t k = 0; k < 3; ++k) error[k] += move * slopes_[rows[i]][constant][k];
      }
      for (size_t k = 0; k < 3; ++k) {
        if (known[i].noise[k] > 0)
          terms.push_back(kRunWeight * scenarios::RobustTerm(error[k] / known[i].noise[k]));
      }
    }
    for (size_t term = 0; term < next.size(); ++term) {
      terms.push_back(next[term] / spreads[term]);
      terms.push_back((next[term] - point[term]) / kTrustedMove);
    }
    return terms;
  });
}

absl::StatusOr<std::vector<double>> ServingFitter::Fit(const std::string& left_out) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < runs_.size(); ++row) {
    if (runs_[row].source != left_out) rows.push_back(row);
  }
  std::vector<double> point(TermSpreads().size());
  for (int round = 0; round < kRounds; ++round) {
    if (round % kRoundsPerSlopes == 0) RETURN_IF_ERROR(TakeSlopes(rows, point));
    ASSIGN_OR_RETURN(point, Improve(rows, point));
  }
  return point;
}

}  // namespace goodputsim::tools
