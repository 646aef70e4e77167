// The share of the time for which enough replicas are up, and how many are enough.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "scenarios/simulate/serving/describe.h"
#include "sim/closed_forms/queueing.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kOutagesForAvailability = 100'000;
constexpr double kLongestAvailabilitySeconds = 100 * 365 * 86400.0;

// With only the first so many replicas of one pool.
sim::ServiceModel WithFewerReplicas(sim::ServiceModel model, size_t pool, int32_t replicas) {
  const int32_t gone = model.pools[pool].replicas - replicas;
  model.pools[pool].replicas = replicas;
  if (pool > 0 || model.fabric == nullptr) return model;
  // Prefill replicas are numbered after the others.
  auto fabric = std::make_shared<sim::KvFabric>(*model.fabric);
  fabric->find_path = [whole = model.fabric, gone](int32_t sender, int32_t sender_rank,
                                                   int32_t receiver, int32_t rank) {
    return whole->find_path(sender + gone, sender_rank, receiver, rank);
  };
  model.fabric = std::move(fabric);
  return model;
}

// The fewest that hold the rate and attain the limits, or all if none do.
absl::StatusOr<int32_t> FewestThatServe(const ResolvedService& service,
                                        const schema::ServingResult& result, size_t pool) {
  const schema::Slo& slo = service.serving().slo();
  const bool has_limits = LimitsLatency(slo);
  int32_t enough = service.model.pools[pool].replicas;
  if (!has_limits && result.capacity_requests_per_s() == 0) return enough;
  int32_t too_few = 0;
  if (result.capacity_requests_per_s() > 0) {
    const double peak = result.offered_requests_per_s() * (1 + service.model.load.swing);
    too_few = static_cast<int32_t>(
        std::min<double>(enough - 1, enough * peak / result.capacity_requests_per_s()));
  }
  if (!has_limits) return too_few + 1;
  sim::ServiceModel model = service.model;
  model.outages = nullptr;
  model = Shortened(std::move(model));
  while (enough - too_few > 1) {
    const int32_t count = (enough + too_few) / 2;
    ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome,
                     sim::SimulateService(WithFewerReplicas(model, pool, count)));
    (SummariseRequests(slo, outcome).slo_attainment() >= slo.attainment() ? enough : too_few) =
        count;
  }
  return enough;
}

}  // namespace

absl::Status AddAvailability(const ResolvedService& service, schema::ServingResult& result) {
  const schema::Serving& serving = service.serving();
  // A pool is those that run, and then any that autoscaling has switched off.
  std::vector<int32_t> replicas;
  std::vector<int32_t> needed;
  for (size_t i = 0; i < service.model.pools.size(); ++i) {
    const int32_t all = service.model.pools[i].replicas;
    const bool scales = i == 0 && service.model.autoscale;
    const int32_t running =
        scales ? std::max(1, static_cast<int32_t>(std::lround(result.pools(0).mean_replicas())))
               : all;
    int32_t enough = std::max(1, running - static_cast<int32_t>(serving.spare_replicas()));
    if (!serving.has_spare_replicas() && !service.model.autoscale) {
      ASSIGN_OR_RETURN(enough, FewestThatServe(service, result, i));
    }
    replicas.push_back(running);
    needed.push_back(enough);
    if (running == all) continue;
    replicas.push_back(all - running);
    needed.push_back(0);
  }
  const double horizon_s =
      service.failure_trace_s > 0 ? service.failure_trace_s : kLongestAvailabilitySeconds;
  const sim::AvailabilityFigures figures = sim::MeasureAvailability(
      *service.model.outages, replicas, needed, RunDuration::Seconds(horizon_s),
      kOutagesForAvailability, service.model.seed);
  schema::ServingResult::Availability& availability = *result.mutable_availability();
  availability.set_replica(std::min(1.0, figures.replica[0]));
  availability.set_needed_replicas(needed[0]);
  availability.set_running_replicas(replicas[0]);
  availability.set_service(std::min(1.0, figures.service));
  availability.set_simulated_s(figures.simulated_s);
  availability.set_outages(figures.outages);
  double independent = 1;
  for (size_t i = 0; i < replicas.size(); ++i)
    independent *= sim::AtLeastUp(needed[i], replicas[i], figures.replica[i]);
  availability.set_closed_form(independent);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
