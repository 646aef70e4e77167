#include "scenarios/studies/service_plan/shortfall.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "scenarios/studies/service_limits.h"
#include "scenarios/studies/service_plan/search.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kClusterGrowth = 8;
constexpr int64_t kLargestTriedCluster = 4096;

// The lesser is the nearer.
std::tuple<bool, double, double> DistanceFromLimits(const schema::Result& result) {
  const schema::ServingResult& served = result.serving();
  const schema::Slo& slo = result.scenario().serving().slo();
  if (served.completed() == 0) return {true, INFINITY, 0};
  if (!served.stable()) return {true, -served.capacity_requests_per_s(), 0};
  const auto over = [](const schema::Percentiles& times, double limit) {
    return limit > 0 ? times.p99() / limit : 0;
  };
  return {false, -served.slo_attainment(),
          std::max({over(served.ttft_s(), slo.ttft()), over(served.tpot_s(), slo.tpot()),
                    over(served.latency_s(), slo.latency())})};
}

// Each with all the replicas that it may have.
std::vector<ServiceLayout> FullestLayouts(const ServiceSpace& space) {
  std::vector<ServiceLayout> layouts;
  if (space.AllowsOnePool()) {
    for (PoolLayout& pool : space.PoolLayouts(false)) {
      pool.set_replicas(space.PinnedReplicas(false, pool).value_or(0));
      layouts.push_back(OnePool(pool));
    }
  }
  // The scenario's own has the best account of why it cannot run.
  if (layouts.empty()) {
    ServiceLayout& own = layouts.emplace_back(LayoutOfService(space.serving()));
    own.clear_spare_replicas();
    own.mutable_pool()->set_replicas(space.PinnedReplicas(false, own.pool()).value_or(0));
  }
  return layouts;
}

absl::StatusOr<schema::Result> NearestOf(const ServiceSpace& space, const Options& options) {
  absl::StatusOr<schema::Result> nearest = absl::UnknownError("");
  for (const ServiceLayout& layout : FullestLayouts(space)) {
    absl::StatusOr<ResolvedService> service =
        space.Resolve(layout, ServiceSpace::Failures::kWithout);
    if (!service.ok()) {
      // The first error stands, unless a larger layout gets past the lack of memory.
      if (absl::IsUnknown(nearest.status()) || LacksMemory(nearest.status()))
        nearest = service.status();
      continue;
    }
    ASSIGN_OR_RETURN(schema::Result result,
                     SimulateService(*service, options, {.error_band = false}));
    if (!nearest.ok() || DistanceFromLimits(result) < DistanceFromLimits(*nearest))
      nearest = std::move(result);
  }
  return nearest;
}

// Empty if there is none. `largest` becomes the size of the last cluster that was tried.
std::string ClusterThatWouldServe(const ServiceSpace& space, PlanRequest request,
                                  const Options& options, int64_t& largest) {
  request.leaders = 1;
  while (largest < std::max(kLargestTriedCluster, kClusterGrowth * space.accelerators())) {
    const absl::StatusOr<ServiceSpace> larger = space.Enlarged(kClusterGrowth * largest);
    if (!larger.ok() || larger->accelerators() <= largest) break;
    const absl::StatusOr<ServiceSearchOutcome> outcome =
        SearchService(*larger, request, options, {.error_band = false});
    if (!outcome.ok()) break;
    if (!outcome->leaders.empty()) {
      const ServiceLayout layout = LayoutOfService(outcome->leaders[0].scenario().serving());
      return absl::StrCat(" It would take ", FormatCount(layout.accelerators()),
                          " accelerators: ", layout.label(), ". Add to cluster.nodes.");
    }
    if (!outcome->counts.stopped_by().empty()) break;
    largest = larger->accelerators();
  }
  return "";
}

std::string OtherRemedies(const ServiceSpace& space, int64_t largest) {
  return absl::StrCat(
      largest > space.accelerators()
          ? absl::StrCat(" Nor does any layout of up to ", FormatCount(largest), " accelerators.")
          : "",
      " Relax serving.slo", space.pinned().empty() ? "" : ", pin fewer keys",
      space.serving().has_autoscale() ? ", raise serving.autoscale.min_replicas" : "",
      space.serving().has_model() ? ", or try a narrower precision or another accelerator."
                                  : ", or shorten the service time.");
}

}  // namespace

absl::StatusOr<std::string> WhyNoLayoutServes(const ServiceSpace& space, const PlanRequest& request,
                                              const Options& options) {
  const absl::StatusOr<schema::Result> nearest = NearestOf(space, options);
  if (!nearest.ok() && !LacksMemory(nearest.status())) return nearest.status();
  int64_t largest = space.accelerators();
  const std::string cluster = ClusterThatWouldServe(space, request, options, largest);
  const std::string opening = absl::StrCat("No layout of the cluster's ",
                                           FormatCount(space.accelerators()), " accelerators");
  if (!nearest.ok()) {
    if (cluster.empty()) return nearest.status();
    return absl::StrCat(opening, " fits in memory.", cluster);
  }
  std::string miss = HowItFallsShort(*nearest);
  if (miss.empty()) {
    miss = space.outline().scenario.has_failures()
               ? absl::StrCat("It meets them without failures, but has too few spares for an ",
                              "availability of ", FormatShare(space.serving().slo().availability()),
                              ".")
               : "It meets them, but not without its pinned spares.";
  }
  return absl::StrCat(opening, space.serving().has_slo() ? " meets the limits" : " holds the load",
                      ". The nearest is ", LayoutOfService(nearest->scenario().serving()).label(),
                      ". ", miss, cluster.empty() ? OtherRemedies(space, largest) : cluster);
}

}  // namespace goodputsim::scenarios
