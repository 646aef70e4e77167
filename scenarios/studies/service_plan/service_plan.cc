#include "scenarios/studies/service_plan/service_plan.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "scenarios/files/places.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/serving/describe.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/service_limits.h"
#include "scenarios/studies/service_plan/probe.h"
#include "scenarios/studies/service_plan/search.h"
#include "scenarios/studies/service_plan/shortfall.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using ServiceCandidate = schema::ServicePlanResult::Candidate;

constexpr int64_t kMostGrowthAtSlowEnd = 4;

// A search whose leaders' requests outlast a tenth of the load starts again with a longer one.
absl::StatusOr<ServiceSearchOutcome> SearchOnEnoughLoad(ServiceSpace& space,
                                                        const PlanRequest& request,
                                                        const Options& options,
                                                        Warnings& warnings) {
  const sim::Load cycle = WithShorterCycle({.load = space.outline().model.load}).load;
  if (!space.serving().has_autoscale() && cycle.period_s < space.outline().model.load.period_s) {
    warnings.push_back(absl::StrCat(
        "The plan passes the daily cycle in ", FormatSeconds(cycle.period_s),
        ", at the same rates. A peak above the capacity queues for longer in the real cycle."));
    space = space.WithCycleOf(cycle);
  }
  const int64_t given = RequestsOfLoad(space.outline().model.load);
  int64_t requests = EnoughRequests(space.outline());
  if (4 * given >= 3 * requests) requests = given;
  for (;;) {
    if (requests > given) space = space.WithRequests(requests);
    ASSIGN_OR_RETURN(ServiceSearchOutcome outcome, SearchService(space, request, options));
    double lifetime_s = 0;
    for (const schema::Result& leader : outcome.leaders)
      lifetime_s = std::max(lifetime_s, leader.serving().latency_s().mean());
    const int64_t enough = EnoughRequests(space.outline(), lifetime_s);
    if (2 * enough > 3 * requests && outcome.counts.stopped_by().empty()) {
      requests = enough;
      continue;
    }
    if (requests > given) {
      warnings.push_back(absl::StrCat(
          "The plan simulates ", FormatCount(requests), " requests in place of ",
          FormatCount(given), ", so that neither the load's start nor chance passes a layout."));
    }
    return outcome;
  }
}

ServiceCandidate ServiceCandidateOf(const schema::Result& result) {
  ServiceCandidate candidate;
  *candidate.mutable_scenario() = result.scenario();
  *candidate.mutable_result() = result;
  *candidate.mutable_layout() = LayoutOfService(result.scenario().serving());
  *candidate.mutable_summary() = Summarise(result);
  const schema::ServingResult& served = result.serving();
  if (served.capacity_requests_per_s() > 0) {
    candidate.set_capacity_margin_fraction(1 - served.offered_requests_per_s() /
                                                   served.capacity_requests_per_s());
  }
  if (served.has_error_band()) candidate.set_holds_at_slow_end(HoldsAtSlowEnd(result));
  return candidate;
}

void SetAgainstFirst(const ServiceCandidate& first, const PlanRequest& request,
                     ServiceCandidate& candidate) {
  const double score = HourlyScore(first.result(), request);
  const double behind = score > 0 ? HourlyScore(candidate.result(), request) / score - 1 : 0;
  candidate.set_behind_fraction(behind);
  const int64_t own = candidate.layout().accelerators();
  const int64_t firsts = first.layout().accelerators();
  const char* worse = Is(request.objective, PlanObjective::kEnergy) ? " more energy" : " dearer";
  if (std::string miss = HowItFallsShort(candidate.result()); !miss.empty()) {
    candidate.set_loses_because(std::move(miss));
  } else if (behind < -1e-6) {
    candidate.set_loses_because(absl::StrCat(
        "It is ", FormatPercent(-behind), " better, but the plan did not choose its spares or its ",
        "other keys. Pin them to keep it."));
  } else if (behind < 1e-6) {
    candidate.set_loses_because("It ties with the first.");
  } else {
    candidate.set_loses_because(absl::StrCat(
        behind < 0.0005 ? "Under 0.1%" : FormatPercent(behind), worse, ", with ",
        own == firsts
            ? "as many accelerators."
            : absl::StrCat(FormatCount(own), " accelerators against ", FormatCount(firsts), ".")));
  }
}

// On the plan's load. Nothing if it cannot run.
std::optional<schema::Result> SimulateGiven(schema::Scenario written, const ServiceSpace& space,
                                            const Options& options) {
  *written.mutable_serving()->mutable_load() = space.serving().load();
  const absl::StatusOr<ResolvedService> service = ResolveService(written, space.outline().trace);
  if (!service.ok()) return std::nullopt;
  absl::StatusOr<schema::Result> result = SimulateService(*service, options);
  if (!result.ok()) return std::nullopt;
  return *std::move(result);
}

// The scenario's own layout may lie outside the searched ones. Under failures it does not compete,
// since its spares are not counted from the replicas that the limits need.
void EnterGiven(const schema::Result& given, const PlanRequest& request,
                std::vector<schema::Result>& leaders) {
  const ServiceLayout layout = LayoutOfService(given.scenario().serving());
  const auto same = [&](const schema::Result& leader) {
    return LayoutOfService(leader.scenario().serving()).label() == layout.label();
  };
  if (given.scenario().has_failures() || !HowItFallsShort(given).empty() ||
      std::ranges::any_of(leaders, same)) {
    return;
  }
  const auto dearer = std::ranges::find_if(leaders, [&](const schema::Result& leader) {
    return HourlyScore(leader, request) > HourlyScore(given, request) * (1 + 1e-6);
  });
  if (dearer == leaders.end() && !leaders.empty()) return;
  leaders.insert(dearer, given);
  if (std::ssize(leaders) > request.leaders) leaders.pop_back();
}

// A prefill pool grows in proportion.
ServiceLayout GrownTo(ServiceLayout layout, int64_t replicas) {
  const int64_t before = layout.pool().replicas();
  layout.mutable_pool()->set_replicas(replicas);
  if (layout.has_prefill()) {
    layout.mutable_prefill()->set_replicas((layout.prefill().replicas() * replicas + before - 1) /
                                           before);
  }
  return layout;
}

// Without failures, and so with its spares at work.
absl::StatusOr<std::optional<ServiceLayout>> LayoutAtSlowEnd(const ServiceSpace& space,
                                                             const ServiceCandidate& winner,
                                                             const Options& options) {
  if (!winner.has_holds_at_slow_end()) return std::optional<ServiceLayout>();
  if (winner.holds_at_slow_end()) return std::optional(winner.layout());
  const int64_t own = winner.layout().pool().replicas();
  const int64_t most = std::min(kMostPlannedReplicas, kMostGrowthAtSlowEnd * own);
  const schema::ServingResult& served = winner.result().serving();
  const double slow_capacity = served.error_band().capacity_requests_per_s().low();
  int64_t fewest = own + 1;
  if (slow_capacity > 0 && !space.serving().has_queue_limit()) {
    const double stable =
        static_cast<double>(own) * served.offered_requests_per_s() / slow_capacity;
    fewest = std::max(fewest, static_cast<int64_t>(stable) + 1);
  }
  const auto resolve = [&](int64_t replicas) -> absl::StatusOr<ResolvedService> {
    const ServiceLayout layout = GrownTo(winner.layout(), replicas);
    auto service = space.Resolve(layout, ServiceSpace::Failures::kWithout);
    if (!LacksRoom(service.status())) return service;
    ASSIGN_OR_RETURN(const ServiceSpace larger, space.Enlarged(2 * AcceleratorsOf(layout)));
    return larger.Resolve(layout, ServiceSpace::Failures::kWithout);
  };
  const auto holds = [&](int64_t replicas) -> absl::StatusOr<bool> {
    const absl::StatusOr<ResolvedService> service = resolve(replicas);
    if (!service.ok() || replicas < fewest) return false;
    // From `fewest` up, they have the capacity.
    ASSIGN_OR_RETURN(const schema::Result result,
                     SimulateService(*service, options, {.capacity = false}));
    return HoldsAtSlowEnd(result);
  };
  ASSIGN_OR_RETURN(const bool some_hold, holds(most));
  if (!some_hold) return std::optional<ServiceLayout>();
  ASSIGN_OR_RETURN(const std::optional<int64_t> replicas, FewestThatHold(fewest, most - 1, holds));
  ASSIGN_OR_RETURN(const ResolvedService service, resolve(replicas.value_or(most)));
  return std::optional(LayoutOfService(service.serving()));
}

void WarnOfServicePlan(const ServiceSpace& space, const ServiceSearchOutcome& outcome,
                       Warnings& warnings) {
  const schema::Serving& serving = space.serving();
  if (!serving.has_slo()) {
    warnings.push_back(absl::StrCat(
        serving.load().has_concurrency()
            ? "Clients wait for any replica, however slow, so without serving.slo the smallest "
              "service wins"
            : "Without serving.slo the cheapest stable service wins, however long requests wait",
        space.outline().scenario.has_failures() ? ", and it gets no spares." : "."));
  }
  if (serving.has_autoscale()) {
    warnings.emplace_back(
        "Under serving.autoscale, a layout's replicas are the most that may run. Every layout has "
        "the same target_requests, which may suit some better than others.");
  }
  const double pairing_s = serving.engine().costs().two_pools_time();
  if (space.AllowsTwoPools() && serving.slo().has_ttft() && 2 * pairing_s > serving.slo().ttft()) {
    warnings.push_back(absl::StrCat("Two pools lose a fitted ", FormatSeconds(pairing_s),
                                    " of the first token's ", FormatSeconds(serving.slo().ttft()),
                                    ", which may rule them out. If yours pair more quickly, set "
                                    "serving.engine.costs.two_pools_time."));
  }
  const schema::ServicePlanResult::Search& counts = outcome.counts;
  if (!counts.stopped_by().empty()) {
    warnings.push_back(
        absl::StrCat("The search stopped with at least ", FormatCount(counts.left()),
                     " layouts left, which may be cheaper. Let it run longer, or pin some keys."));
  }
  if (counts.failed() > 0) {
    warnings.push_back(absl::StrCat(
        FormatCount(counts.failed()),
        " layouts could not run. The first: ", Places().Locate(outcome.first_failure).message()));
  }
}

absl::Status AddServiceCandidates(const ServiceSpace& space, const ServiceSearchOutcome& outcome,
                                  const PlanRequest& request, const Options& options,
                                  schema::ServicePlanResult& plan) {
  for (const schema::Result& leader : outcome.leaders) {
    ServiceCandidate& candidate = *plan.add_candidates() = ServiceCandidateOf(leader);
    if (plan.candidates_size() > 1) SetAgainstFirst(plan.candidates(0), request, candidate);
  }
  const ServiceCandidate& winner = plan.candidates(0);
  plan.mutable_warnings()->MergeFrom(winner.result().warnings());
  if (const std::string miss = HowItFallsShort(winner.result()); !miss.empty()) {
    plan.add_warnings(absl::StrCat(
        "A replica fails while the load runs, and the first layout then misses the limits. ", miss,
        " Spares do not help the requests that a crash catches; a longer load shows their share."));
  }
  if (ReasonToStop(request.stop)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto slow, LayoutAtSlowEnd(space, winner, options));
  if (slow) *plan.mutable_at_slow_end() = *slow;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<schema::ServicePlanResult> PlanService(const schema::Scenario& written,
                                                      const PlanRequest& request,
                                                      const Options& options) {
  if (request.objective != "cost" && request.objective != "energy") {
    return BadInput("--objective", "the plan of a service ranks by cost or energy. Its times are ",
                    "limits: give them in serving.slo.");
  }
  Warnings warnings;
  ASSIGN_OR_RETURN(ServiceSpace space, ServiceSpace::Of(written, request.pins, warnings));
  ASSIGN_OR_RETURN(ServiceSearchOutcome outcome,
                   SearchOnEnoughLoad(space, request, options, warnings));
  const std::optional<schema::Result> given =
      ReasonToStop(request.stop) ? std::nullopt : SimulateGiven(written, space, options);
  if (given && !space.PinnedSpares()) EnterGiven(*given, request, outcome.leaders);
  WarnOfServicePlan(space, outcome, warnings);

  schema::ServicePlanResult plan;
  plan.set_format(kFormatVersion);
  plan.set_version(kVersion);
  plan.mutable_warnings()->Add(warnings.begin(), warnings.end());
  plan.set_objective(request.objective);
  plan.mutable_pinned()->Add(space.pinned().begin(), space.pinned().end());
  *plan.mutable_search() = outcome.counts;
  if (outcome.leaders.empty()) {
    if (!outcome.counts.stopped_by().empty()) {
      return absl::CancelledError(
          "goodputsim plan: it stopped before it had found a layout. Give it longer.");
    }
    ASSIGN_OR_RETURN(*plan.add_warnings(), WhyNoLayoutServes(space, request, options));
    return plan;
  }
  RETURN_IF_ERROR(AddServiceCandidates(space, outcome, request, options, plan));
  if (given) {
    *plan.mutable_given() = ServiceCandidateOf(*given);
    SetAgainstFirst(plan.candidates(0), request, *plan.mutable_given());
  }
  return plan;
}

}  // namespace goodputsim::scenarios
