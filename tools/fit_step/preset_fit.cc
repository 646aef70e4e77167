#include "tools/fit_step/preset_fit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "scenarios/calibrate/carried_constants.h"
#include "scenarios/calibrate/kernel_fit.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/text/number.h"
#include "scenarios/simulate/step/step_traits.h"
#include "sim/base/status.h"
#include "tools/fit_step/band_fit.h"
#include "tools/fit_step/left_out.h"

namespace goodputsim::tools {
namespace {

using scenarios::Constant;
using scenarios::MeasuredStep;

constexpr double kSourceSpread = 0.01;
// A source decides a constant if that changes by more than this factor without it.
constexpr double kDecisiveFactor = 1.25;

absl::StatusOr<std::vector<PresetValue>> FitKernelValues() {
  ASSIGN_OR_RETURN(const auto kernels, scenarios::TimedKernels());
  ASSIGN_OR_RETURN(const schema::Scenario timed, scenarios::TimedScenario());
  ASSIGN_OR_RETURN(const std::vector<Constant> carried,
                   scenarios::CarryKernelConstants(FitKernels(kernels, timed)));
  std::vector<PresetValue> values;
  values.reserve(carried.size());
  for (const Constant& constant : carried) {
    values.push_back({constant, constant.prior,
                      constant.presets[0] == scenarios::kTimedAccelerator
                          ? "Fitted to timed kernels."
                          : "Carried over from timed kernels."});
  }
  return values;
}

// Empty if there is none. The only source that uses a constant decides it, however little it moves.
std::string DecisiveSource(const std::vector<MeasuredStep>& steps,
                           const std::vector<LeftOutSource>& sources, const Constant& constant,
                           size_t index, double value) {
  std::set<std::string> users;
  for (const MeasuredStep& step : steps) {
    if (constant.AppliesTo(step.resolved)) users.insert(step.source);
  }
  if (users.size() == 1) return *users.begin();
  const auto change = [&](const LeftOutSource& source) {
    return std::abs(std::log(source.values[index] / value));
  };
  const auto most = std::ranges::max_element(sources, {}, change);
  return change(*most) > std::log(kDecisiveFactor) ? most->source : "";
}

}  // namespace

std::vector<MeasuredStep> PresetFit::Apply(std::vector<MeasuredStep> steps) const {
  for (MeasuredStep& step : steps) {
    for (const PresetValue& one : values) one.constant.SetIn(step.resolved, one.value);
  }
  return steps;
}

absl::StatusOr<PresetFit> FitPresets(const std::vector<MeasuredStep>& given,
                                     const scenarios::Options& options) {
  PresetFit fit;
  ASSIGN_OR_RETURN(fit.values, FitKernelValues());
  const std::vector<MeasuredStep> steps = fit.Apply(given);
  const std::vector<Constant> constants = scenarios::PresetConstants();
  scenarios::FitRequest request = {.constants = constants, .source_spread = kSourceSpread};
  for (const Constant& constant : constants) request.start.push_back(constant.prior);
  ASSIGN_OR_RETURN(auto anchored,
                   AnchorSteps(WithConstants(steps, constants, request.start), options));
  ASSIGN_OR_RETURN(const auto sources, LeaveEachSourceOut(anchored, request, options));

  request.start = FitConstants(anchored, request);
  ASSIGN_OR_RETURN(anchored, AnchorSteps(WithConstants(steps, constants, request.start), options));
  const std::vector<double> values = FitConstants(anchored, request);
  for (size_t j = 0; j < constants.size(); ++j) {
    const std::string source = DecisiveSource(steps, sources, constants[j], j, request.start[j]);
    fit.values.push_back({constants[j], scenarios::RoundToDigits(values[j], 3),
                          source.empty() ? "Fitted to measured steps."
                                         : "Fitted to measured steps, mostly of " + source + "."});
    if (source.empty()) continue;
    schema::StepFit::Dependence& dependence = *fit.record.add_dependences();
    dependence.set_key(constants[j].key());
    dependence.mutable_presets()->Add(constants[j].presets.begin(), constants[j].presets.end());
    dependence.set_source(source);
  }

  ASSIGN_OR_RETURN(const auto results, SimulateInFull(fit.Apply(steps), options));
  for (size_t i = 0; i < steps.size(); ++i) {
    schema::StepFit::Run& run = *fit.record.add_runs();
    run.set_id(steps[i].id);
    run.set_source(steps[i].source);
    run.set_measured_s(steps[i].seconds);
    run.set_fitted_s(scenarios::RoundToDigits(results[i].time_s(), 4));
    *run.mutable_traits() = scenarios::TraitsOf(steps[i].resolved, results[i]);
  }
  FitBands(sources, fit.record);
  return fit;
}

}  // namespace goodputsim::tools
