#include "tools/fit_step/left_out.h"

#include <algorithm>
#include <map>
#include <utility>

#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/document.h"
#include "scenarios/simulate/step/step_traits.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {

using scenarios::MeasuredStep;

constexpr size_t kLeastRowsToCalibrate = 6;

absl::StatusOr<std::vector<Predicted>> Predict(const std::vector<MeasuredStep>& steps,
                                               const scenarios::Options& options) {
  ASSIGN_OR_RETURN(const auto results, SimulateInFull(steps, options));
  std::vector<Predicted> predicted;
  predicted.reserve(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    predicted.push_back({results[i].time_s(), scenarios::TraitsOf(steps[i].resolved, results[i])});
  }
  return predicted;
}

// `calibrate` takes one framework at a time, and its changes hold for the presets that it saw.
absl::Status CalibrateOnThree(std::vector<MeasuredStep> steps, const scenarios::Options& options,
                              LeftOutSource& out) {
  const std::vector<size_t> chosen = {0, steps.size() / 2, steps.size() - 1};
  std::map<std::string, std::vector<MeasuredStep>> by_framework;
  for (const size_t i : chosen) {
    by_framework[steps[i].resolved.job().framework().name()].push_back(steps[i]);
  }
  for (const auto& [framework, own] : by_framework) {
    ASSIGN_OR_RETURN(const schema::Calibration fit, CalibrateMeasuredSteps(own, options));
    out.calibrated_on.insert(out.calibrated_on.end(), fit.steps().begin(), fit.steps().end());
    for (const schema::Calibration::Change& change : fit.changes()) {
      const scenarios::Constant changed = {.path = change.key()};
      for (MeasuredStep& step : steps) {
        if (step.resolved.job().framework().name() != framework ||
            changed.PresetIn(step.resolved) != changed.PresetIn(own[0].resolved)) {
          continue;
        }
        scenarios::Places unused;
        RETURN_IF_ERROR(
            scenarios::MergeSetting({change.key(), change.after()}, step.resolved, unused));
      }
    }
  }
  ASSIGN_OR_RETURN(out.calibrated, Predict(steps, options));
  for (const size_t i : chosen) out.calibrated[i] = {};
  return absl::OkStatus();
}

absl::Status LeaveOut(const std::vector<scenarios::AnchoredStep>& steps,
                      const scenarios::FitRequest& request, const scenarios::Options& options,
                      LeftOutSource& out) {
  std::vector<scenarios::AnchoredStep> kept;
  std::vector<MeasuredStep> own;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].measured.source == out.source) {
      own.push_back(steps[i].measured);
      out.rows.push_back(i);
    } else {
      kept.push_back(steps[i]);
    }
  }
  out.values = FitConstants(kept, request);
  own = WithConstants(own, request.constants, out.values);
  ASSIGN_OR_RETURN(out.predicted, Predict(own, options));
  out.calibrated.resize(own.size());
  if (own.size() < kLeastRowsToCalibrate) return absl::OkStatus();
  return CalibrateOnThree(std::move(own), options, out);
}

}  // namespace

absl::StatusOr<std::vector<LeftOutSource>> LeaveEachSourceOut(
    const std::vector<scenarios::AnchoredStep>& steps, const scenarios::FitRequest& request,
    const scenarios::Options& options) {
  std::vector<LeftOutSource> sources;
  for (const scenarios::AnchoredStep& step : steps) {
    if (std::ranges::count(sources, step.measured.source, &LeftOutSource::source) == 0) {
      sources.emplace_back().source = step.measured.source;
    }
  }
  scenarios::Options alone = options;
  alone.threads = 1;
  RETURN_IF_ERROR(TryParallelFor(sources.size(), options.threads, [&](size_t i) {
    return LeaveOut(steps, request, alone, sources[i]);
  }));
  return sources;
}

}  // namespace goodputsim::tools
