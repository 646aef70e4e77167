#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/percentiles.h"
#include "scenarios/simulate/serving/describe.h"
#include "workloads/models/transformer.h"

namespace goodputsim::scenarios {
namespace {

using Serving = schema::ServingResult;

double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double Ratio(int64_t part, int64_t whole) {
  return Ratio(static_cast<double>(part), static_cast<double>(whole));
}

double TpotOf(const sim::CompletedRequest& request) {
  return request.output_tokens > 1
             ? (request.latency_s - request.ttft_s) / (request.output_tokens - 1)
             : 0;
}

int64_t CapacityTokens(const sim::PoolModel& pool) {
  return pool.kv.capacity_tokens() * pool.ranks;
}

Serving::Pool DescribePool(const ResolvedPool& pool, const sim::PoolModel& model,
                           const sim::PoolTotals& totals, double duration_s) {
  Serving::Pool result;
  result.set_role(model.role == sim::PoolRole::kPrefill  ? "prefill"
                  : model.role == sim::PoolRole::kDecode ? "decode"
                                                         : "serve");
  result.set_replicas(model.replicas);
  result.set_accelerators_per_replica(pool.deployment.layout.size());
  result.set_weight_bytes(pool.memory.weight_bytes);
  result.set_activation_bytes(pool.memory.activation_bytes);
  result.set_kv_bytes(std::max(0.0, pool.memory.kv_bytes));
  result.set_kv_capacity_tokens(CapacityTokens(model));
  result.set_steps(totals.steps);
  result.set_mean_batch(Ratio(totals.requests_in_steps, totals.steps));
  const double all_s = duration_s * model.replicas;
  const double up_s = all_s - totals.down_s - totals.starting_s - totals.off_s;
  result.set_utilisation(std::min(1.0, Ratio(totals.busy.Sum(), up_s)));
  result.set_mean_replicas(duration_s > 0 ? (all_s - totals.off_s) / duration_s : model.replicas);
  Serving::Breakdown& parts = *result.mutable_breakdown_s();
  for (size_t i = 0; i < sim::BatchParts::kCount; ++i) {
    Serving::Breakdown::GetReflection()->SetDouble(
        &parts, Serving::Breakdown::descriptor()->field(static_cast<int>(i)),
        totals.busy.seconds[i] / model.replicas);
  }
  // The host's part is a difference, and would otherwise show a rounding error.
  if (parts.host() < 1e-9 * duration_s) parts.set_host(0);
  parts.set_idle(std::max(0.0, up_s - totals.busy.Sum()) / model.replicas);
  parts.set_off(totals.off_s / model.replicas);
  parts.set_starting(totals.starting_s / model.replicas);
  parts.set_down(totals.down_s / model.replicas);
  return result;
}

void DescribeKv(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                Serving& result) {
  const sim::PoolModel& pool = service.model.pools[0];
  const sim::PoolTotals& totals = outcome.pools[0];
  Serving::Kv& kv = *result.mutable_kv();
  if (!service.serving().has_model()) return;
  const workloads::KvBytes bytes = workloads::KvBytesOf(service.pools[0].deployment, 1);
  kv.set_bytes_per_token(bytes.per_token > 0 ? bytes.per_token : bytes.per_window_token);
  kv.set_capacity_tokens(CapacityTokens(pool));
  kv.set_prefix_hit_fraction(
      Ratio(outcome.pools.back().hit_tokens, outcome.pools.back().prompt_tokens));
  const auto blocks = static_cast<double>(pool.kv.blocks * pool.ranks);
  const double up_s =
      outcome.duration_s * pool.replicas - totals.down_s - totals.starting_s - totals.off_s;
  kv.set_mean_used_fraction(Ratio(totals.kv_block_seconds, blocks * up_s));
  kv.set_peak_used_fraction(static_cast<double>(totals.peak_kv_blocks) / blocks);
  for (const sim::PoolTotals& each : outcome.pools) {
    kv.set_preemptions(kv.preemptions() + each.preemptions);
    kv.set_recomputed_tokens(kv.recomputed_tokens() + each.recomputed_tokens);
  }
  if (totals.verified_drafts > 0)
    result.set_tokens_per_step(Ratio(totals.drafted_yield, totals.verified_drafts));
}

void DescribeEvents(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                    Serving& result) {
  if (service.pools.size() > 1) {
    const sim::TransferTotals& totals = outcome.transfers;
    const auto count = static_cast<double>(totals.count);
    Serving::Transfers& transfers = *result.mutable_transfers();
    transfers.set_count(totals.count);
    transfers.set_bytes(totals.bytes);
    transfers.set_mean_s(Ratio(totals.seconds, count));
    transfers.set_mean_alone_s(Ratio(totals.alone_s, count));
    transfers.set_mean_wait_s(Ratio(totals.wait_s, count));
  }
  if (service.model.outages != nullptr) {
    Serving::Failures& failures = *result.mutable_failures();
    failures.set_outages(outcome.outage_count);
    failures.set_retries(outcome.retries);
    failures.set_recovery_s(service.scenario.recovery().detection() + service.pools[0].recovery_s);
    failures.set_reload_s(service.pools[0].reload_s);
  }
  if (service.model.autoscale) {
    result.mutable_autoscale()->set_peak_replicas(outcome.peak_replicas);
    result.mutable_autoscale()->set_starts(outcome.cold_starts);
    result.mutable_autoscale()->set_cold_start_s(service.model.autoscale->cold_start.seconds());
  }
}

// The replicas bear their share of the cluster's hosts and fabric, for as long as they run.
void AddCost(const ResolvedService& service, const sim::ServiceOutcome& outcome,
             schema::Result& result) {
  Serving& serving = *result.mutable_serving();
  const topology::Cluster& cluster = service.network.cluster;
  const auto ranks = static_cast<double>(serving.accelerators());
  Activity activity = {
      .whole_run = true, .ranks = serving.accelerators(), .wall_s = outcome.duration_s};
  double held = 0;
  for (int i = 0; i < serving.pools_size(); ++i) {
    const auto size = static_cast<double>(serving.pools(i).accelerators_per_replica());
    const sim::BatchParts& busy = outcome.pools[i].busy;
    held += size * serving.pools(i).mean_replicas();
    activity.stepping_s += size / ranks * busy.Sum();
    activity.computing_s += size / ranks * (busy.Sum() - busy[sim::BatchPart::kHost]);
  }
  // Requests that are all rejected start no replica.
  activity.held_share = std::max(held, 1e-9) / cluster.accelerators();
  schema::CostResult& cost = *result.mutable_cost() = CostOf(service.scenario, cluster, activity);
  // All replicas must be there to be started.
  activity.held_share = ranks / cluster.accelerators();
  const schema::CostResult whole = CostOf(service.scenario, cluster, activity);
  cost.set_capital_dollars(whole.capital_dollars());
  *cost.mutable_breakdown_capital_dollars() = whole.breakdown_capital_dollars();
  cost.set_peak_power_w(whole.peak_power_w());
  serving.set_dollars_per_hour(3600 * Ratio(cost.dollars(), outcome.duration_s));
  if (outcome.output_tokens == 0 ||
      (service.serving().has_synthetic() && !service.serving().load().has_output_tokens() &&
       service.trace == nullptr))
    return;
  const double millions = static_cast<double>(outcome.output_tokens) / 1e6;
  serving.set_dollars_per_million_tokens(cost.dollars() / millions);
  serving.set_joules_per_million_tokens(cost.energy_j() / millions);
}

}  // namespace

bool LimitsLatency(const schema::Slo& slo) {
  return slo.has_ttft() || slo.has_tpot() || slo.has_latency();
}

bool MeetsLimits(const schema::Slo& slo, const sim::CompletedRequest& request) {
  return (!slo.has_ttft() || request.ttft_s <= slo.ttft()) &&
         (!slo.has_tpot() || TpotOf(request) <= slo.tpot()) &&
         (!slo.has_latency() || request.latency_s <= slo.latency());
}

schema::ServingResult SummariseRequests(const schema::Slo& slo,
                                        const sim::ServiceOutcome& outcome) {
  Serving result;
  result.set_requests(outcome.requests);
  result.set_completed(outcome.count(sim::Fate::kCompleted));
  result.set_failed(outcome.count(sim::Fate::kFailed));
  result.set_rejected(outcome.requests - result.completed() - result.failed());
  std::vector<double> values;
  values.reserve(outcome.completed.size());
  const auto over_requests = [&](double sim::CompletedRequest::*figure) {
    values.clear();
    for (const sim::CompletedRequest& request : outcome.completed)
      values.push_back(request.*figure);
    return PercentilesOf(values);
  };
  *result.mutable_ttft_s() = over_requests(&sim::CompletedRequest::ttft_s);
  *result.mutable_latency_s() = over_requests(&sim::CompletedRequest::latency_s);
  *result.mutable_wait_s() = over_requests(&sim::CompletedRequest::wait_s);
  values.clear();
  int64_t good = 0;
  for (const sim::CompletedRequest& request : outcome.completed) {
    if (request.output_tokens > 1) values.push_back(TpotOf(request));
    good += MeetsLimits(slo, request) ? 1 : 0;
  }
  *result.mutable_tpot_s() = PercentilesOf(values);
  result.set_input_tokens(outcome.input_tokens);
  result.set_output_tokens(outcome.output_tokens);
  result.set_duration_s(outcome.duration_s);
  const auto per_s = [&](int64_t count) {
    return Ratio(static_cast<double>(count), outcome.duration_s);
  };
  result.set_output_tokens_per_s(per_s(outcome.output_tokens));
  result.set_requests_per_s(per_s(result.completed()));
  result.set_slo_attainment(Ratio(good, outcome.requests));
  result.set_goodput_requests_per_s(per_s(good));
  return result;
}

void DescribeOutcome(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                     schema::Result& result) {
  Serving& serving = *result.mutable_serving() =
      SummariseRequests(service.serving().slo(), outcome);
  for (size_t i = 0; i < service.pools.size(); ++i) {
    const Serving::Pool& pool = *serving.add_pools() = DescribePool(
        service.pools[i], service.model.pools[i], outcome.pools[i], outcome.duration_s);
    serving.set_accelerators(serving.accelerators() +
                             pool.replicas() * pool.accelerators_per_replica());
  }
  result.set_ranks(serving.accelerators());
  serving.set_before_queue_s(service.model.request_s +
                             service.model.prompt_token_s *
                                 Ratio(serving.input_tokens(), serving.completed()));
  if (service.serving().has_model()) {
    const workloads::Transformer& model = service.pools[0].deployment.model;
    result.mutable_model()->set_parameters(std::llround(workloads::Parameters(model)));
    result.mutable_model()->set_active_parameters(std::llround(workloads::ActiveParameters(model)));
  }
  DescribeKv(service, outcome, serving);
  DescribeEvents(service, outcome, serving);
  AddCost(service, outcome, result);
}

}  // namespace goodputsim::scenarios
