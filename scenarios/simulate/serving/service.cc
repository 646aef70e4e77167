#include "scenarios/simulate/serving/service.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/serving/describe.h"
#include "sim/closed_forms/queueing.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kOutagesForAvailability = 100'000;
constexpr double kLongestAvailabilitySeconds = 100 * 365 * 86400.0;

absl::Status AddCapacity(const sim::ServiceModel& model, schema::ServingResult& result) {
  if (!result.has_offered_requests_per_s() || result.completed() + result.failed() == 0)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const double capacity, CapacityOf(model));
  result.set_capacity_requests_per_s(capacity);
  result.set_stable(result.offered_requests_per_s() < capacity || model.queue_limit.has_value());
  return absl::OkStatus();
}

// The replicas of a pool without which the service counts as down.
int32_t NeededReplicas(const ResolvedService& service, const schema::ServingResult& result,
                       int32_t replicas) {
  const schema::Serving& serving = service.serving();
  double needed = replicas;
  if (serving.has_spare_replicas()) {
    needed = static_cast<double>(replicas - serving.spare_replicas());
  } else if (result.capacity_requests_per_s() > 0) {
    const double peak = result.offered_requests_per_s() * (1 + service.model.load.swing);
    needed = std::floor(replicas * peak / result.capacity_requests_per_s()) + 1;
  }
  return static_cast<int32_t>(std::clamp<double>(needed, 1, replicas));
}

void AddAvailability(const ResolvedService& service, schema::ServingResult& result) {
  std::vector<int32_t> replicas;
  std::vector<int32_t> needed;
  for (const sim::PoolModel& pool : service.model.pools) {
    replicas.push_back(pool.replicas);
    needed.push_back(NeededReplicas(service, result, pool.replicas));
  }
  const double horizon_s =
      service.failure_trace_s > 0 ? service.failure_trace_s : kLongestAvailabilitySeconds;
  const sim::AvailabilityFigures figures = sim::MeasureAvailability(
      *service.model.outages, replicas, needed, RunDuration::Seconds(horizon_s),
      kOutagesForAvailability, service.model.seed);
  schema::ServingResult::Availability& availability = *result.mutable_availability();
  availability.set_replica(std::min(1.0, figures.replica[0]));
  availability.set_needed_replicas(needed[0]);
  availability.set_service(std::min(1.0, figures.service));
  availability.set_simulated_s(figures.simulated_s);
  availability.set_outages(figures.outages);
  double independent = 1;
  for (size_t i = 0; i < replicas.size(); ++i)
    independent *= sim::AtLeastUp(needed[i], replicas[i], figures.replica[i]);
  availability.set_closed_form(independent);
}

void JudgeLimits(const schema::Serving& serving, schema::ServingResult& result) {
  if (!serving.has_slo()) return;
  const schema::Slo& slo = serving.slo();
  result.set_slo_met(
      result.stable() && result.slo_attainment() >= slo.attainment() &&
      (!result.has_availability() || result.availability().service() >= slo.availability()));
}

}  // namespace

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
  if (extras.capacity) RETURN_IF_ERROR(AddCapacity(model, serving));
  if (extras.availability && service.scenario.has_failures()) AddAvailability(service, serving);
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
