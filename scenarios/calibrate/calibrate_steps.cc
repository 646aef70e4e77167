#include "scenarios/calibrate/calibrate_steps.h"

#include <algorithm>
#include <cmath>

#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// One site's own runs agree with each other far better than published runs do.
constexpr double kOwnNoise = 0.01;
constexpr double kPoorFit = 0.05;
constexpr size_t kFewSteps = 4;

// Each starts from its present value, in place of a prior.
std::vector<Constant> CalibratedConstants(const schema::Scenario& scenario) {
  const std::string kernels = "cluster.accelerator.kernels.";
  const std::string framework = "job.framework.";
  std::vector<Constant> constants = {
      {kernels + "matmul_efficiency", {}, 0, 0.2, 0.1, 0.98},
      {kernels + "narrow_matmul_efficiency", {}, 0, 0.2, 0.1, 0.98},
      {kernels + "attention_efficiency", {}, 0, 0.3, 0.05, 0.9},
      {kernels + "portable_attention_efficiency", {}, 0, 0.3, 0.05, 0.9},
      {kernels + "memory_efficiency", {}, 0, 0.15, 0.3, 0.95},
      {framework + "elementwise_traffic", {}, 0, 0.3, 1, 6},
      {framework + "launch_time", {}, 0, 0.4, 1e-6, 300e-6},
      {framework + "routing_time", {}, 0, 0.6, 1e-5, 0.02},
      {framework + "overlap_slowdown", {}, 0, 0.5, 0.01, 1},
      {framework + "tensor_overlap_slowdown", {}, 0, 0.4, 0.01, 1},
      {framework + "step_overhead", {}, 0, 1, 1e-4, 10},
  };
  for (Constant& constant : constants) constant.prior = constant.ValueIn(scenario);
  // A value outside the usual range was set on purpose.
  std::erase_if(constants, [](const Constant& c) { return c.prior < c.min || c.prior > c.max; });
  return constants;
}

absl::Status CheckOneSetUp(const std::vector<MeasuredStep>& steps) {
  const auto name = [](const MeasuredStep& step) {
    return absl::StrCat(step.resolved.job().framework().name(), " on ",
                        step.resolved.cluster().accelerator().name());
  };
  for (const MeasuredStep& step : steps) {
    if (!KindOf(step.resolved.job()).derived) {
      return BadInput("", step.place, ": only a job with a model has constants to calibrate. ",
                      "Give job.model in the scenario, or a model column.");
    }
    if (name(step) != name(steps[0])) {
      return BadInput("", step.place, ": this row is ", name(step), ", and the first is ",
                      name(steps[0]), ". Calibrate one accelerator and framework at a time.");
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string WriteConstant(double value, schema::Unit unit) {
  return unit == schema::FRACTION ? WriteNumber(value) : WriteQuantity(value, unit);
}

absl::StatusOr<schema::Calibration> CalibrateMeasuredSteps(const std::vector<MeasuredStep>& steps,
                                                           const Options& options) {
  if (steps.empty()) return BadInput("", "there are no measured steps. Give a table of them.");
  RETURN_IF_ERROR(CheckOneSetUp(steps));
  const std::vector<Constant> constants = CalibratedConstants(steps[0].resolved);
  FitRequest request = {.constants = constants, .start = {}, .noise = kOwnNoise};
  for (const Constant& constant : constants) request.start.push_back(constant.prior);
  schema::Calibration calibration;
  schema::Calibration::Part& errors = *calibration.add_parts();
  errors.set_name("steps");
  ASSIGN_OR_RETURN(request.simulated_s, SimulateMeasuredSteps(steps, options));
  *errors.mutable_before() = CompareSteps("Steps before", steps, request.simulated_s);
  // With a tight likelihood, steps that start far off would all pass for outliers.
  FitRequest coarse = request;
  coarse.noise = std::max(kOwnNoise, errors.before().slices(0).median_error() / 4);
  coarse.rounds = 1;
  ASSIGN_OR_RETURN(request.start, FitConstants(steps, coarse, options));
  request.simulated_s.clear();
  ASSIGN_OR_RETURN(std::vector<double> values, FitConstants(steps, request, options));

  for (size_t j = 0; j < constants.size(); ++j) {
    const Constant& constant = constants[j];
    const bool moved = std::abs(values[j] / constant.prior - 1) > 0.002;
    values[j] = moved ? RoundToDigits(values[j], 3) : constant.prior;
    if (values[j] == constant.prior) continue;
    schema::Calibration::Change& change = *calibration.add_changes();
    change.set_key(constant.path);
    change.set_before(WriteConstant(constant.prior, constant.unit()));
    change.set_after(WriteConstant(values[j], constant.unit()));
    if (values[j] <= constant.min || values[j] >= constant.max) {
      calibration.add_warnings(absl::StrCat(
          constant.path, " stopped at the edge of its physical range. Check that the scenario ",
          "describes the runs: precision, recomputation and the network."));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<double> after_s,
                   SimulateMeasuredSteps(WithConstants(steps, constants, values), options));
  *errors.mutable_after() = CompareSteps("Steps after", steps, after_s);
  if (const double error = errors.after().slices(0).p90_error(); error > kPoorFit) {
    calibration.add_warnings(
        absl::StrCat("Some steps are still ", FormatPercent(error),
                     " off. They may differ in something that the table does not say."));
  }
  if (steps.size() < kFewSteps) {
    calibration.add_warnings(
        "So few steps cannot tell the constants apart. Trust the result near these layouts only.");
  }
  return calibration;
}

}  // namespace goodputsim::scenarios
