#include "tools/fit_step/band_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "scenarios/calibrate/least_squares.h"
#include "scenarios/files/text/number.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/step_traits.h"
#include "sim/run/ensemble.h"

namespace goodputsim::tools {
namespace {

using scenarios::Neighbourhood;
using scenarios::RoundToDigits;

// Of floor, per_distance and per_overhead. Few sources lie close to another, and those that do
// share their software, so the floor is held near what two sites are likely to differ by.
struct ShapePrior {
  std::array<double, 3> values;
  std::array<double, 3> spreads;
};
constexpr ShapePrior kUsualPrior = {{0.035, 0.05, 0.15}, {0.1, 1, 1}};
constexpr ShapePrior kCalibratedPrior = {{0.01, 0.03, 0.05}, {0.3, 1, 1}};

struct Miss {
  std::string source;
  Neighbourhood neighbours;  // Those that the shape is fitted on.
  Neighbourhood published;
  double log_ratio;  // Of measured over predicted.
  schema::StepFit::Prediction* prediction;
};

schema::BandShape ShapeAt(std::span<const double> logs) {
  schema::BandShape shape;
  shape.set_floor(std::exp(logs[0]));
  shape.set_per_distance(std::exp(logs[1]));
  shape.set_per_overhead(std::exp(logs[2]));
  return shape;
}

schema::BandShape FitShape(const std::vector<Miss>& misses, const ShapePrior& prior,
                           const std::string& without) {
  // Twice the negative log likelihood, plus enough to keep it positive, is a sum of squares.
  constexpr double kTinyScale = 1e-6;
  constexpr double kTailWeight = 5.0 / 4;
  std::vector<double> start;
  start.reserve(prior.values.size());
  for (const double value : prior.values) start.push_back(std::log(value));
  std::vector<double> logs = scenarios::LeastSquares(start, [&](std::span<const double> at) {
    std::vector<double> terms;
    for (size_t j = 0; j < at.size(); ++j) terms.push_back((at[j] - start[j]) / prior.spreads[j]);
    const schema::BandShape shape = ShapeAt(at);
    for (const Miss& miss : misses) {
      if (miss.source == without) continue;
      const double scale = miss.neighbours.Scale(shape);
      terms.push_back(std::sqrt(kTailWeight) * scenarios::RobustTerm(miss.log_ratio / scale));
      terms.push_back(std::sqrt(2 * std::log1p(scale / kTinyScale)));
    }
    return terms;
  });
  for (double& log : logs) log = std::log(RoundToDigits(std::exp(log), 3));
  schema::BandShape shape = ShapeAt(logs);
  std::vector<double> scaled;
  for (const Miss& miss : misses) {
    if (miss.source != without) scaled.push_back(miss.log_ratio / miss.neighbours.Scale(shape));
  }
  std::ranges::sort(scaled);
  shape.set_floor(RoundToDigits(shape.floor(), 3));
  shape.set_per_distance(RoundToDigits(shape.per_distance(), 3));
  shape.set_per_overhead(RoundToDigits(shape.per_overhead(), 3));
  shape.set_below(RoundToDigits(-sim::Quantile(scaled, 0.05), 3));
  shape.set_above(RoundToDigits(sim::Quantile(scaled, 0.95), 3));
  return shape;
}

void SetBand(scenarios::LogBand band, schema::StepFit::Prediction& prediction) {
  prediction.set_low_s(RoundToDigits(prediction.time_s() * std::exp(-band.below), 4));
  prediction.set_high_s(RoundToDigits(prediction.time_s() * std::exp(band.above), 4));
}

// The longest at which nine in ten pairs of one source's runs differ as predicted, within the
// error.
double FitCorrelationLength(const schema::StepFit& fit) {
  const auto band_of = [](const schema::StepFit::Prediction& p) {
    return scenarios::LogBand{std::log(p.time_s() / p.low_s()), std::log(p.high_s() / p.time_s())};
  };
  const auto share_held = [&](double length) {
    double held = 0;
    double pairs = 0;
    for (const schema::StepFit::Run& a : fit.runs()) {
      for (const schema::StepFit::Run& b : fit.runs()) {
        if (&a >= &b || a.source() != b.source()) continue;
        const double off = std::log(a.measured_s() / a.left_out().time_s() /
                                    (b.measured_s() / b.left_out().time_s()));
        const double error =
            ErrorOfDifference(band_of(a.left_out()), band_of(b.left_out()),
                              scenarios::DistanceBetween(a.traits(), b.traits()), length);
        held += std::abs(off) <= error ? 1 : 0;
        ++pairs;
      }
    }
    return held / pairs;
  };
  constexpr std::array kLengths = {8.0, 6.0, 4.0, 3.0, 2.0, 1.5, 1.0, 0.7, 0.5, 0.3};
  const auto* found =
      std::ranges::find_if(kLengths, [&](double l) { return share_held(l) >= 0.9; });
  return found == kLengths.end() ? kLengths.back() : *found;
}

}  // namespace

void FitBands(const std::vector<LeftOutSource>& sources, schema::StepFit& fit) {
  std::vector<Miss> usual;
  std::vector<Miss> calibrated;
  const auto among_others = [&](const Predicted& predicted, const std::string& source) {
    Neighbourhood others(predicted.traits);
    for (const schema::StepFit::Run& other : fit.runs()) {
      if (other.source() != source) others.Add(other);
    }
    return others;
  };
  for (const LeftOutSource& source : sources) {
    for (size_t k = 0; k < source.rows.size(); ++k) {
      schema::StepFit::Run& run = *fit.mutable_runs(static_cast<int>(source.rows[k]));
      const auto miss_of = [&](const Predicted& predicted, schema::StepFit::Prediction* prediction,
                               const Neighbourhood* own = nullptr) {
        prediction->set_time_s(RoundToDigits(predicted.seconds, 4));
        const Neighbourhood published = among_others(predicted, source.source);
        return Miss{source.source, own != nullptr ? *own : published, published,
                    std::log(run.measured_s() / predicted.seconds), prediction};
      };
      usual.push_back(miss_of(source.predicted[k], run.mutable_left_out()));
      if (source.calibrated[k].seconds == 0) continue;
      Neighbourhood own(source.calibrated[k].traits);
      for (const schema::CalibratedStep& step : source.calibrated_on) own.Add("own", step);
      calibrated.push_back(miss_of(source.calibrated[k], run.mutable_calibrated(), &own));
    }
  }
  for (const LeftOutSource& source : sources) {
    const schema::BandShape usual_shape = FitShape(usual, kUsualPrior, source.source);
    const schema::BandShape own_shape = FitShape(calibrated, kCalibratedPrior, source.source);
    for (const Miss& miss : usual) {
      if (miss.source == source.source) SetBand(miss.published.Band(usual_shape), *miss.prediction);
    }
    for (const Miss& miss : calibrated) {
      if (miss.source != source.source) continue;
      SetBand(CalibratedBand(miss.neighbours, own_shape, miss.published, usual_shape),
              *miss.prediction);
    }
  }
  *fit.mutable_usual() = FitShape(usual, kUsualPrior, "");
  *fit.mutable_calibrated() = FitShape(calibrated, kCalibratedPrior, "");
  fit.set_correlation_length(FitCorrelationLength(fit));
}

}  // namespace goodputsim::tools
