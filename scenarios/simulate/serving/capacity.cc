// The capacity of a service is the rate at which requests end while more come than it can hold.
//
// Clients that start together give a first estimate. But requests of equal length then stay in
// waves, which arrivals at a rate do not, so it is measured again at a rate above the estimate.
#include <algorithm>
#include <array>
#include <boost/math/statistics/linear_regression.hpp>
#include <cmath>
#include <vector>

#include "scenarios/simulate/serving/describe.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kOverload = 1.3;
constexpr double kLeastOverload = 1.12;
constexpr int kMostRaises = 8;
constexpr double kDrainingWaves = 2;
constexpr double kWaves = 10;
constexpr double kFewestRequests = 4000;
// Very long answers get fewer waves.
constexpr double kMostTokens = 5e7;
constexpr double kFewestWaves = 4;
// For an error of about 1% in the mean length.
constexpr double kRequestsPerVariation = 10'000;
constexpr double kMostSeats = 50'000;
constexpr double kMostOfATrace = 100'000;
constexpr double kShortLoad = 30'000;

// About as many requests as run at once.
double SeatsOf(const sim::PoolModel& pool, const LoadFigures& load) {
  const double prompt =
      load.input_tokens * (pool.rules.prefix_cache ? 1 - load.shared_fraction : 1);
  const auto keys = static_cast<int64_t>(
      prompt + (pool.role == sim::PoolRole::kPrefill ? 1 : load.output_tokens / 2));
  const int64_t blocks = pool.kv.AllBlocksFor(keys);
  double seats = std::min(pool.rules.max_batch, pool.rules.max_batch_tokens);
  if (blocks > 0)
    seats =
        std::min(seats, 1.0 + static_cast<double>(pool.kv.blocks) / static_cast<double>(blocks));
  if (pool.role == sim::PoolRole::kPrefill)
    seats =
        std::min(seats, 2 * pool.stages * (1 + pool.rules.max_batch_tokens / load.input_tokens));
  return seats * pool.ranks * pool.replicas;
}

// The slope of a line through the times at which requests end, without the first and the last.
absl::StatusOr<double> RateOfEnds(const sim::ServiceModel& probe, double skipped, double seats) {
  ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(probe));
  const auto completed = static_cast<double>(outcome.completed.size());
  if (completed == 0) return 0;
  std::vector<double> counts;
  std::vector<double> times_s;
  for (auto i = static_cast<size_t>(skipped);
       static_cast<double>(i) + kDrainingWaves * seats < completed; ++i) {
    counts.push_back(static_cast<double>(i));
    times_s.push_back(outcome.completed[i].sent_s + outcome.completed[i].latency_s);
  }
  const double gap_s =
      static_cast<double>(times_s.size()) < 2 * seats
          ? outcome.duration_s / completed
          : boost::math::statistics::simple_ordinary_least_squares(counts, times_s).second;
  // Requests that can never fit take no time, and are part of the rate that is held.
  return static_cast<double>(outcome.requests) / completed / gap_s;
}

}  // namespace

absl::StatusOr<double> CapacityOf(const sim::ServiceModel& model) {
  const sim::PoolModel& pool = model.pools[0];
  if (pool.role == sim::PoolRole::kWholeRequests) {
    const int32_t batch = pool.rules.max_batch;
    return pool.replicas * batch /
           pool.make_timer()->CostOf({.prompts = batch, .busiest = {}}).parts.Sum();
  }
  const LoadFigures load = FiguresOf(model.load);
  sim::ServiceModel probe = model;
  probe.queue_limit.reset();
  probe.outages = nullptr;
  probe.autoscale.reset();
  probe.step_by_step = probe.takes_samples = false;
  probe.progress = nullptr;
  const bool caches = load.has_prefixes && model.pools.back().rules.prefix_cache;
  if (!caches || probe.router != sim::RouterKind::kPrefixAware)
    probe.router = sim::RouterKind::kLeastLoaded;
  // Unless they share caches or a fabric, one replica stands for all.
  if (model.pools.size() == 1 && !caches) probe.pools[0].replicas = 1;
  double seats = 0;
  for (const sim::PoolModel& each : probe.pools) seats += SeatsOf(each, load);
  seats = std::min(seats, kMostSeats);
  probe.load.think_s = probe.load.swing = 0;
  probe.load.burstiness = 1;
  probe.load.duration_s = INFINITY;
  probe.load.clients = std::llround(kDrainingWaves * seats);
  probe.load.requests =
      std::llround(std::max(kFewestWaves * seats, kFewestRequests / 10)) + 2 * probe.load.clients;
  ASSIGN_OR_RETURN(const double estimate, RateOfEnds(probe, kDrainingWaves * seats, seats));
  if (estimate == 0) return 0;

  double measured =
      std::max({kFewestRequests, kWaves * seats,
                kRequestsPerVariation * (load.input_variation + load.output_variation)});
  if (model.load.trace != nullptr)
    measured =
        std::max(measured, std::min(kMostOfATrace, static_cast<double>(model.load.requests)));
  measured = std::min(measured, std::max(kFewestWaves * seats, kMostTokens / load.output_tokens));
  // By then the excess alone has filled every seat.
  const double filling = std::max(seats * kOverload / (kOverload - 1), measured / 10);
  probe.load.clients = 0;
  probe.load.rate_per_s = kOverload * estimate;
  probe.load.requests = std::llround(filling + measured + kDrainingWaves * seats);
  ASSIGN_OR_RETURN(double rate, RateOfEnds(probe, filling, seats));
  // The estimate may have been so low that this was no overload.
  for (int i = 0; i < kMostRaises && rate * kLeastOverload > probe.load.rate_per_s; ++i) {
    probe.load.rate_per_s = kOverload * kOverload * rate;
    ASSIGN_OR_RETURN(rate, RateOfEnds(probe, filling, seats));
  }
  return rate * pool.replicas / probe.pools[0].replicas;
}

std::optional<double> RateIfItFellBehind(const sim::ServiceModel& model,
                                         const sim::ServiceOutcome& outcome) {
  constexpr size_t kFewestToTell = 5000;
  constexpr double kNotableBacklog = 0.05;
  constexpr double kNotableGrowth = 1.5;
  if (!model.pools.back().rules.prefix_cache || model.load.rate_per_s == 0 ||
      model.load.swing > 0 || model.load.burstiness > 1 || model.autoscale ||
      outcome.outage_count > 0 || outcome.completed.size() < kFewestToTell) {
    return std::nullopt;
  }
  constexpr size_t kTenths = 10;
  std::array<double, kTenths> waited_s{};
  double ended_in_second_half = 0;
  for (const sim::CompletedRequest& request : outcome.completed) {
    waited_s[std::min(kTenths - 1, static_cast<size_t>(kTenths * request.sent_s /
                                                       outcome.last_sent_s))] += request.wait_s;
    const double end = (request.sent_s + request.latency_s) / outcome.last_sent_s;
    ended_in_second_half += end > 0.5 && end <= 1 ? 1 : 0;
  }
  const double last_wait_s =
      waited_s.back() * kTenths / static_cast<double>(outcome.completed.size());
  if (last_wait_s < kNotableBacklog * outcome.last_sent_s ||
      waited_s.back() < kNotableGrowth * waited_s[kTenths / 2 - 1]) {
    return std::nullopt;
  }
  return 2 * ended_in_second_half / outcome.last_sent_s * static_cast<double>(outcome.requests) /
         static_cast<double>(outcome.completed.size());
}

sim::ServiceModel WithShorterCycle(sim::ServiceModel model) {
  constexpr double kShortestCycleSeconds = 3600;
  sim::Load& load = model.load;
  if (load.swing == 0 || std::isinf(load.duration_s) || model.autoscale || model.outages != nullptr)
    return model;
  const double factor = std::max(kShortestCycleSeconds / load.period_s,
                                 kShortLoad / (load.rate_per_s * load.duration_s));
  load.period_s *= std::min(1.0, factor);
  load.duration_s *= std::min(1.0, factor);
  return model;
}

sim::ServiceModel Shortened(sim::ServiceModel model) {
  model.step_by_step = model.takes_samples = false;
  model.progress = nullptr;
  sim::Load& load = model.load;
  if (load.trace != nullptr || load.swing > 0 || model.autoscale || model.outages != nullptr)
    return WithShorterCycle(std::move(model));
  // Long enough for every replica to fill up several times.
  const LoadFigures figures = FiguresOf(load);
  const double enough =
      std::max({kShortLoad, RequestsToFill(load.rate_per_s, figures.output_tokens),
                3.0 * static_cast<double>(load.clients), 3 * SeatsOf(model.pools[0], figures)});
  load.requests = std::min<int64_t>(load.requests, std::llround(enough));
  return model;
}

}  // namespace goodputsim::scenarios
