// What only a report shows: the service over time, its outages, and its latency at other loads.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <vector>

#include "scenarios/simulate/serving/describe.h"
#include "sim/base/parallel.h"

namespace goodputsim::scenarios {
namespace {

void AddTimeline(const schema::Slo& slo, const sim::ServiceOutcome& outcome,
                 schema::ServingResult& result) {
  struct Arrivals {
    double ttft_s = 0;
    double completed = 0;
    double good = 0;
  };
  const std::vector<sim::ServiceSample>& samples = outcome.samples;
  std::vector<Arrivals> stretches(samples.size());
  for (const sim::CompletedRequest& request : outcome.completed) {
    const auto after =
        std::ranges::upper_bound(samples, request.sent_s, {}, &sim::ServiceSample::time_s);
    Arrivals& stretch = stretches[std::min<size_t>(after - samples.begin(), samples.size() - 1)];
    stretch.ttft_s += request.ttft_s;
    ++stretch.completed;
    stretch.good += MeetsLimits(slo, request) ? 1 : 0;
  }
  sim::ServiceSample before;
  for (size_t i = 0; i < samples.size(); before = samples[i++]) {
    const sim::ServiceSample& now = samples[i];
    const double length_s = now.time_s - before.time_s;
    if (length_s <= 0) continue;
    const auto sent = static_cast<double>(now.sent - before.sent);
    schema::ServingResult::Sample& sample = *result.add_timeline();
    sample.set_time_s(now.time_s);
    sample.set_arrivals_per_s(sent / length_s);
    sample.set_output_tokens_per_s(static_cast<double>(now.output_tokens - before.output_tokens) /
                                   length_s);
    sample.set_waiting(now.waiting);
    sample.set_running(now.running);
    sample.set_kv_used_fraction(now.kv_used_fraction);
    sample.set_replicas_up(now.replicas_up);
    const Arrivals& stretch = stretches[i];
    if (stretch.completed > 0) sample.set_mean_ttft_s(stretch.ttft_s / stretch.completed);
    if (sent > 0) sample.set_slo_attainment(stretch.good / std::max(sent, stretch.completed));
  }
}

void AddOutageEvents(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                     schema::ServingResult& result) {
  for (const sim::Outage& outage : outcome.outages) {
    if (outage.stop.seconds() > outcome.duration_s) continue;
    schema::ServingResult::OutageEvent& event = *result.add_outage_events();
    event.set_replica(outage.replica);
    event.set_cause(outage.cause < 0 ? "given outage" : service.causes[outage.cause]);
    event.set_start_s(outage.stop.seconds());
    event.set_noticed_s(std::max(outage.stop, outage.unrouted).seconds());
    event.set_end_s(outage.back.seconds());
  }
}

// Steady loads with the same requests, on all replicas and without failures.
absl::StatusOr<std::vector<sim::ServiceModel>> OtherLoads(const ResolvedService& service,
                                                          const schema::ServingResult& result) {
  constexpr int64_t kRequests = 10'000;
  constexpr int64_t kRequestsPerClient = 10;
  constexpr double kRequestsPerReplica = 2000;
  sim::ServiceModel model = service.model;
  model.outages = nullptr;
  model.autoscale.reset();
  model.load.swing = 0;
  model.load.duration_s = INFINITY;
  std::vector<sim::ServiceModel> models;
  if (model.load.is_closed()) {
    std::set<int64_t> counts;
    for (const double factor : {1.0 / 32, 1.0 / 16, 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0})
      counts.insert(
          std::max<int64_t>(1, std::llround(factor * static_cast<double>(model.load.clients))));
    const int64_t each = std::min(kRequestsPerClient, model.load.requests / model.load.clients);
    for (const int64_t clients : counts) {
      model.load.clients = clients;
      model.load.requests = clients * each;
      models.push_back(Shortened(model));
    }
    return models;
  }
  double capacity = result.capacity_requests_per_s();
  if (!result.has_capacity_requests_per_s()) {
    ASSIGN_OR_RETURN(capacity, CapacityOf(model));
  }
  if (capacity <= 0) return models;
  model.load.requests = std::clamp<int64_t>(
      std::llround(kRequestsPerReplica * model.pools[0].replicas), kRequests, 10 * kRequests);
  for (const double share : {0.05, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97}) {
    model.load.rate_per_s = share * capacity;
    models.push_back(model);
  }
  return models;
}

absl::Status AddCurve(const ResolvedService& service, const Options& options,
                      schema::ServingResult& result) {
  ASSIGN_OR_RETURN(const std::vector<sim::ServiceModel> models, OtherLoads(service, result));
  std::vector<schema::ServingResult::CurvePoint> points(models.size());
  RETURN_IF_ERROR(TryParallelFor(models.size(), options.threads, [&](size_t i) -> absl::Status {
    const sim::Load& load = models[i].load;
    ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(models[i]));
    const schema::ServingResult run = SummariseRequests(service.serving().slo(), outcome);
    schema::ServingResult::CurvePoint& point = points[i];
    load.is_closed() ? point.set_concurrency(load.clients)
                     : point.set_requests_per_s(load.rate_per_s);
    point.set_output_tokens_per_s(run.output_tokens_per_s());
    *point.mutable_ttft_s() = run.ttft_s();
    *point.mutable_tpot_s() = run.tpot_s();
    *point.mutable_latency_s() = run.latency_s();
    point.set_slo_attainment(run.slo_attainment());
    if (const auto form = ClosedFormOf(models[i]))
      point.set_closed_form_latency_s(form->latency_s());
    return absl::OkStatus();
  }));
  result.mutable_curve()->Add(points.begin(), points.end());
  return absl::OkStatus();
}

}  // namespace

absl::Status AddReportFigures(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                              const Options& options, schema::ServingResult& result) {
  AddTimeline(service.serving().slo(), outcome, result);
  AddOutageEvents(service, outcome, result);
  return result.completed() > 0 ? AddCurve(service, options, result) : absl::OkStatus();
}

}  // namespace goodputsim::scenarios
