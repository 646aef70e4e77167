#include "scenarios/studies/compare_services.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "scenarios/files/places.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/paired.h"
#include "scenarios/studies/service_limits.h"
#include "scenarios/studies/service_plan/service_plan.h"
#include "scenarios/studies/service_plan/space.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Without the keys that decide only which steps are taken.
std::string WhatStepsCost(const schema::Scenario& scenario) {
  schema::Serving serving;
  const schema::Serving& own = scenario.serving();
  *serving.mutable_model() = own.model();
  *serving.mutable_engine() = own.engine();
  *serving.mutable_kernels() = own.kernels();
  *serving.mutable_parallelism() = own.parallelism();
  *serving.mutable_prefill()->mutable_parallelism() = own.prefill().parallelism();
  *serving.mutable_speculation() = own.speculation();
  return absl::StrCat(own.precision(), own.kv_precision(), serving.SerializeAsString(),
                      scenario.cluster().accelerator().SerializeAsString());
}

double WidthOfBand(const schema::ServingResult& served) {
  const schema::ServingResult::ErrorBand& band = served.error_band();
  const auto& interval =
      band.has_capacity_requests_per_s() ? band.capacity_requests_per_s() : band.tpot_s();
  return interval.low() > 0 ? std::log(interval.high() / interval.low()) / 2 : 0;
}

std::string HigherOrLower(double own, double base) {
  if (std::fabs(own - base) <= 1e-9 * base) return "the same";
  if (base == 0) return "higher";
  const double share = std::fabs(own / base - 1);
  return (share < 0.0005 ? "under 0.1%" : FormatPercent(share)) +
         (own > base ? " higher" : " lower");
}

std::string StandingOf(const schema::Result& result) {
  if (std::string miss = HowItFallsShort(result); !miss.empty()) return miss;
  const std::string holds = result.serving().has_slo_met() ? "It meets its limits" : "It is stable";
  const bool fragile = result.serving().has_error_band() && !HoldsAtSlowEnd(result);
  return holds + (fragile ? ", but not at the slow end of the error band." : ".");
}

}  // namespace

absl::Status SimulateServiceDesign(const schema::Scenario& scenario, const CompareRequest& request,
                                   const Options& options, schema::CompareResult::Design& design,
                                   Warnings& warnings) {
  if (request.plan) {
    PlanRequest cheapest = *request.plan;
    if (cheapest.objective != "energy") cheapest.objective = "cost";
    const auto plan = PlanService(scenario, cheapest, options);
    if (!LacksMemory(plan.status())) RETURN_IF_ERROR(plan.status());
    if (plan.ok()) warnings.assign(plan->warnings().begin(), plan->warnings().end());
    if (plan.ok() && !plan->candidates().empty()) {
      *design.mutable_result() = plan->candidates(0).result();
    } else {
      warnings.emplace_back("The plan found no layout, so it keeps its own.");
    }
  }
  if (!design.has_result()) {
    absl::StatusOr<schema::Result> result = Simulate(scenario, options);
    if (LacksMemory(result.status())) {
      *design.mutable_result()->mutable_scenario() = scenario;
      design.mutable_summary()->set_shortfall("does not fit");
      design.set_verdict(std::string(Places().Locate(result.status()).message()));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(*design.mutable_result(), std::move(result));
    warnings.insert(warnings.end(), design.result().warnings().begin(),
                    design.result().warnings().end());
  }
  *design.mutable_summary() = Summarise(design.result());
  *design.mutable_service_layout() = LayoutOfService(design.result().scenario().serving());
  design.set_verdict(StandingOf(design.result()));
  return absl::OkStatus();
}

double ErrorBetweenServices(const schema::Result& one, const schema::Result& other) {
  if (WhatStepsCost(one.scenario()) == WhatStepsCost(other.scenario())) return 0;
  return std::max(WidthOfBand(one.serving()), WidthOfBand(other.serving()));
}

void SetServiceAgainst(const schema::CompareResult::Design& first,
                       schema::CompareResult::Design& design) {
  const schema::Summary& own = design.summary();
  const schema::Summary& base = first.summary();
  // Only then are both scenarios resolved.
  if (!own.fits() || !base.fits()) return;
  for (std::string& line : ChangedKeys(first.result().scenario(), design.result().scenario()))
    design.add_changed_keys(std::move(line));
  for (const Metric& metric : Metrics()) {
    const bool per_work = absl::StrContains(metric.field, "work");
    if (!metric.Of(own) || !metric.Of(base) || (per_work && own.work_unit() != base.work_unit()))
      continue;
    *design.add_differences() = PairedDifference(metric, {own, {own}}, {base, {base}});
  }
  if (!own.has_latency_p99_s() || !base.has_latency_p99_s()) return;
  design.set_model_error_fraction(ErrorBetweenServices(design.result(), first.result()));
  design.set_within_model_error(std::fabs(std::log(own.latency_p99_s() / base.latency_p99_s())) <
                                design.model_error_fraction());
  absl::StrAppend(design.mutable_verdict(), " Against ", first.name(), ", its hourly cost is ",
                  HigherOrLower(own.dollars_per_hour(), base.dollars_per_hour()),
                  " and its p99 latency ", HigherOrLower(own.latency_p99_s(), base.latency_p99_s()),
                  ".");
  if (!design.within_model_error()) return;
  absl::StrAppend(design.mutable_verdict(), " That is less than the model's error, ",
                  FormatPercent(design.model_error_fraction()), ": measure before you decide.");
}

}  // namespace goodputsim::scenarios
