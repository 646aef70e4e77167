#include "scenarios/simulate/step/error_band.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/step_traits.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Nearer than this, the user hears of a large miss on a measured run.
constexpr double kCloseBy = 0.3;
constexpr double kLargeMiss = 0.13;
// A run's miss says nothing of a step that lies much farther from it than this.
constexpr double kReachOfMiss = 0.7;
// The median of a Student-t error with four degrees of freedom, over its 90th percentile.
constexpr double kMedianOverP90 = 0.7407 / 2.1318;

// A part of the step that no measurement covers may take half as long, or twice.
constexpr double kUnvalidatedFactor = 2;

LogBand WithUnvalidatedParts(LogBand band, const schema::Job& job, const schema::StepResult& step) {
  const bool unmeasured_optimizer =
      Is(job.optimizer(), OptimizerKind::kMuon) || Is(job.optimizer(), OptimizerKind::kSgd);
  const double part_s =
      step.breakdown_s().offload() + (unmeasured_optimizer ? step.breakdown_s().optimizer() : 0);
  if (part_s == 0) return band;
  const double share = part_s / step.time_s();
  return {std::hypot(band.below, std::log1p(share * (1 / kUnvalidatedFactor - 1))),
          std::hypot(band.above, std::log1p(share * (kUnvalidatedFactor - 1)))};
}

std::string OwnStepName(int index) { return absl::StrCat("your step ", index + 1); }

// Empty unless one of them ran on this accelerator.
Neighbourhood AmongOwnSteps(const schema::Framework& framework, const schema::StepTraits& traits) {
  Neighbourhood own(traits);
  bool any_here = false;
  for (int i = 0; i < framework.calibrated_on_size(); ++i) {
    any_here =
        any_here || framework.calibrated_on(i).traits().accelerator() == traits.accelerator();
    own.Add(OwnStepName(i), framework.calibrated_on(i));
  }
  return any_here ? own : Neighbourhood(traits);
}

}  // namespace

const schema::StepFit& RecordedStepFit() {
  static const schema::StepFit kFit = [] {
    schema::StepFit fit;
    GOODPUT_CHECK(google::protobuf::TextFormat::ParseFromString(
        std::string(BuiltinFiles().at("data/step_fit.textproto")), &fit));
    return fit;
  }();
  return kFit;
}

void Neighbourhood::Add(const schema::StepFit::Run& run) {
  Add(run.id(), run.traits(), std::log(run.measured_s() / run.fitted_s()));
}

void Neighbourhood::Add(const std::string& id, const schema::CalibratedStep& run) {
  Add(id, run.traits(), -std::log1p(run.error()));
}

void Neighbourhood::Add(const std::string& id, const schema::StepTraits& run, double miss) {
  const double distance = DistanceBetween(step_, run);
  if (distance < distance_) {
    distance_ = distance;
    nearest_ = id;
  }
  double& side = miss > 0 ? misses_.above : misses_.below;
  side = std::max(side, std::abs(miss) * std::exp(-std::pow(distance / kReachOfMiss, 2)));
}

double Neighbourhood::Scale(const schema::BandShape& shape) const {
  return std::hypot(shape.floor(), shape.per_distance() * distance_,
                    shape.per_overhead() * step_.overhead());
}

LogBand Neighbourhood::Band(const schema::BandShape& shape) const {
  return {std::hypot(shape.below() * Scale(shape), misses_.below),
          std::hypot(shape.above() * Scale(shape), misses_.above)};
}

LogBand CalibratedBand(const Neighbourhood& own, const schema::BandShape& calibrated,
                       const Neighbourhood& published, schema::BandShape usual) {
  usual.set_floor(std::min(usual.floor(), calibrated.floor()));
  const LogBand by_others = published.Band(usual);
  const LogBand with_misses = {std::hypot(by_others.below, own.misses().below),
                               std::hypot(by_others.above, own.misses().above)};
  return std::ranges::min(own.Band(calibrated), with_misses, {}, &LogBand::width);
}

schema::StepResult::ErrorBand ErrorBandOf(const schema::Scenario& resolved,
                                          const schema::StepResult& step) {
  const schema::StepFit& fit = RecordedStepFit();
  const schema::StepTraits traits = TraitsOf(resolved, step);
  Neighbourhood published(traits);
  for (const schema::StepFit::Run& run : fit.runs()) published.Add(run);
  const Neighbourhood own = AmongOwnSteps(resolved.job().framework(), traits);
  const bool calibrated = !own.nearest().empty();
  const Neighbourhood& near = own.distance() <= published.distance() ? own : published;
  const LogBand logs = WithUnvalidatedParts(
      calibrated ? CalibratedBand(own, fit.calibrated(), published, fit.usual())
                 : published.Band(fit.usual()),
      resolved.job(), step);

  schema::StepResult::ErrorBand band;
  band.set_low_s(step.time_s() * std::exp(-logs.below));
  band.set_high_s(step.time_s() * std::exp(logs.above));
  band.set_p90_error((band.high_s() - band.low_s()) / 2 / step.time_s());
  band.set_median_error(kMedianOverP90 * band.p90_error());
  band.set_nearest_run(near.nearest());
  band.set_distance(near.distance());
  band.set_calibrated(calibrated);
  for (const std::string& what : UncoveredTraits(traits, fit)) band.add_outside_validation(what);
  return band;
}

void WarnOfErrorBand(const schema::Framework& framework, const schema::StepResult::ErrorBand& band,
                     Warnings& warnings) {
  if (!band.outside_validation().empty() && !band.calibrated()) {
    warnings.push_back(absl::StrCat(
        "The step time lies outside what was validated, so its error may exceed the stated band. ",
        "No published run covers: ", absl::StrJoin(band.outside_validation(), "; "), "."));
  }
  const auto consider = [&](const std::string& id, double ratio) {
    if (id != band.nearest_run() || band.distance() > kCloseBy || std::abs(ratio - 1) < kLargeMiss)
      return;
    warnings.push_back(absl::StrCat("A measured run much like this one, ", id, ", took ",
                                    FormatPercent(std::abs(ratio - 1)),
                                    ratio > 1 ? " longer" : " less",
                                    " than it is simulated to. The error band allows for that."));
  };
  for (const schema::StepFit::Run& run : RecordedStepFit().runs()) {
    consider(run.id(), run.measured_s() / run.fitted_s());
  }
  for (int i = 0; i < framework.calibrated_on_size(); ++i) {
    consider(OwnStepName(i), 1 / (1 + framework.calibrated_on(i).error()));
  }
}

LogBand LogBandOf(const schema::StepResult& step) {
  if (!step.has_error_band()) return {};
  return {std::log(step.time_s() / step.error_band().low_s()),
          std::log(step.error_band().high_s() / step.time_s())};
}

double ErrorOfDifference(LogBand a, LogBand b, double distance, double correlation_length) {
  const double half_a = a.width() / 2;
  const double half_b = b.width() / 2;
  const double independence = -std::expm1(-distance / correlation_length);
  return std::sqrt(std::pow(half_a - half_b, 2) + 2 * half_a * half_b * independence);
}

double ErrorOfDifference(const schema::Result& a, const schema::Result& b) {
  const bool both = a.step().has_error_band() && b.step().has_error_band();
  const double distance =
      both ? DistanceBetween(TraitsOf(a.scenario(), a.step()), TraitsOf(b.scenario(), b.step()))
           : 0;
  return ErrorOfDifference(LogBandOf(a.step()), LogBandOf(b.step()), distance,
                           RecordedStepFit().correlation_length());
}

}  // namespace goodputsim::scenarios
