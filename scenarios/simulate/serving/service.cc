#include "scenarios/simulate/serving/service.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/serving/describe.h"

namespace goodputsim::scenarios {
namespace {

absl::Status AddCapacity(const sim::ServiceModel& model, const sim::ServiceOutcome& outcome,
                         schema::ServingResult& result) {
  if (!result.has_offered_requests_per_s() || result.completed() + result.failed() == 0)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const double probed, CapacityOf(model));
  const double capacity = std::min(probed, RateIfItFellBehind(model, outcome).value_or(probed));
  result.set_capacity_requests_per_s(capacity);
  result.set_stable(result.offered_requests_per_s() < capacity || model.queue_limit.has_value());
  return absl::OkStatus();
}

void JudgeLimits(const schema::Serving& serving, schema::ServingResult& result) {
  if (!serving.has_slo()) return;
  const schema::Slo& slo = serving.slo();
  result.set_slo_met(
      result.stable() && SteadyAttainment(result) >= slo.attainment() &&
      (!result.has_availability() || result.availability().service() >= slo.availability()));
}

}  // namespace

double SteadyAttainment(const schema::ServingResult& result) {
  return result.capacity_requests_per_s() > 0
             ? std::min(result.slo_attainment(),
                        result.capacity_requests_per_s() / result.offered_requests_per_s())
             : result.slo_attainment();
}

absl::StatusOr<schema::Result> SimulateService(const ResolvedService& service,
                                               const Options& options,
                                               const ServiceExtras& extras) {
  sim::ServiceModel model = service.model;
  model.step_by_step = !options.fold;
  model.takes_samples = extras.report;
  model.progress = options.progress;
  ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(model));
  if (outcome.requests == 0) {
    return BadInput("serving.load.duration", "no request arrives in that time. Lengthen it.");
  }
  schema::Result result;
  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  result.set_seed(service.scenario.seed());
  *result.mutable_scenario() = service.scenario;
  result.mutable_inputs()->Add(service.inputs.begin(), service.inputs.end());
  result.mutable_warnings()->Add(service.warnings.begin(), service.warnings.end());
  DescribeOutcome(service, outcome, result);

  schema::ServingResult& serving = *result.mutable_serving();
  serving.set_stable(true);
  if (const auto rate = FiguresOf(model.load).rate_per_s) serving.set_offered_requests_per_s(*rate);
  if (extras.capacity) RETURN_IF_ERROR(AddCapacity(model, outcome, serving));
  if (extras.availability && service.scenario.has_failures())
    RETURN_IF_ERROR(AddAvailability(service, serving));
  JudgeLimits(service.serving(), serving);
  if (extras.capacity && serving.stable() && serving.completed() > 0) {
    if (auto form = ClosedFormOf(model)) *serving.mutable_closed_form() = *std::move(form);
  }
  if (extras.error_band && service.serving().has_model() && serving.completed() > 0) {
    RETURN_IF_ERROR(AddErrorBand(service, options, serving));
    if (const auto& features = serving.error_band().widened_by(); !features.empty()) {
      result.add_warnings(absl::StrCat("No measured run of serving confirms ",
                                       absl::StrJoin(features, ", or "),
                                       ". The error band is wider for that."));
    }
  }
  Explain(service, outcome, result);
  if (extras.report) RETURN_IF_ERROR(AddReportFigures(service, outcome, options, serving));
  return result;
}

}  // namespace goodputsim::scenarios
