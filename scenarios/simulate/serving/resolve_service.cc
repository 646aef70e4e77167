#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/site_power.h"
#include "sim/base/format.h"
#include "workloads/layout/layer_split.h"
#include "workloads/serving/batch_timer.h"
#include "workloads/serving/kv_fabric.h"
#include "workloads/serving/layer_shapes.h"

namespace goodputsim::scenarios {
namespace {

size_t DomainsOf(const topology::Cluster& cluster, const std::vector<AcceleratorId>& members) {
  std::set<int> domains;
  for (const AcceleratorId member : members) domains.insert(cluster.ScaleUpDomain(member));
  return domains.size();
}

// All replicas of a pool take the time of the one that is spread widest.
absl::Status TimeTraffic(ResolvedService& service, bool prefill) {
  ResolvedPool& pool = service.pools[prefill ? 1 : 0];
  const topology::Cluster& cluster = service.network.cluster;
  const auto& widest = *std::ranges::max_element(
      pool.members, {}, [&](const auto& members) { return DomainsOf(cluster, members); });
  ASSIGN_OR_RETURN(pool.traffic,
                   workloads::TimeReplicaTraffic(pool.deployment, service.network, widest));
  if (!pool.traffic.all_reduce.in_domain) {
    service.warnings.push_back(absl::StrCat(
        KeyOfPool(prefill), ".parallelism.tensor is larger than a scale-up domain, so every layer ",
        "waits for the fabric. A pipeline is usually quicker."));
  }
  return absl::OkStatus();
}

sim::PoolModel ModelOfPool(const schema::Serving& serving, const ResolvedPool& pool, bool prefill) {
  using enum sim::PoolRole;
  const workloads::Deployment& deployment = pool.deployment;
  sim::PoolModel model = {.replicas = static_cast<int32_t>(pool.members.size()),
                          .rules = deployment.rules};
  if (serving.has_synthetic()) {
    model.role = kWholeRequests;
    model.kv.grows = false;
    model.exponential_steps = Is(serving.synthetic().distribution(), Distribution::kExponential);
    model.make_timer =
        std::bind_front(workloads::MakeLinearTimer, serving.synthetic().service_time(),
                        serving.synthetic().per_request());
    return model;
  }
  model.role = prefill ? kPrefill : serving.has_prefill() ? kDecode : kServe;
  model.ranks = deployment.layout.attention_ranks();
  model.stages = deployment.layout.pipeline;
  model.slowest_stage_share =
      1.0 * std::ranges::max(workloads::SplitLayers(deployment.model.layers, model.stages)) /
      deployment.model.layers;
  model.kv = pool.memory.kv;
  model.attention_window = workloads::AttentionWindow(deployment.model);
  model.make_timer = std::bind_front(workloads::MakeBatchTimer, deployment, pool.traffic);
  return model;
}

absl::Status ResolvePools(ResolvedService& service) {
  const schema::Serving& serving = service.serving();
  for (const bool prefill : {false, true}) {
    if (prefill && !serving.has_prefill()) break;
    ResolvedPool& pool = service.pools.emplace_back();
    pool.deployment = DeploymentOf(service.scenario, prefill);
    RETURN_IF_ERROR(
        CheckLayout(serving, pool.deployment.layout, KeyOfPool(prefill) + ".parallelism"));
    if (serving.has_synthetic()) continue;
    ASSIGN_OR_RETURN(pool.memory, FitInMemory(service.scenario, prefill));
  }
  RETURN_IF_ERROR(PlaceReplicas(service));
  for (size_t i = 0; i < service.pools.size() && serving.has_model(); ++i)
    RETURN_IF_ERROR(TimeTraffic(service, i > 0));
  return absl::OkStatus();
}

absl::Status ConnectPools(ResolvedService& service) {
  std::vector<std::vector<AcceleratorId>> members = service.pools[0].members;
  members.insert(members.end(), service.pools[1].members.begin(), service.pools[1].members.end());
  ASSIGN_OR_RETURN(
      sim::KvFabric fabric,
      workloads::MakeKvFabric(service.pools[0].deployment, service.pools[1].deployment.layout,
                              service.network, std::move(members)));
  service.model.fabric = std::make_shared<const sim::KvFabric>(std::move(fabric));
  service.model.prefill_sends_first_token =
      Is(service.serving().prefill().first_token(), FirstTokenPool::kPrefill);
  return absl::OkStatus();
}

void WarnOfIdleKeys(ResolvedService& service) {
  const schema::Scenario& scenario = service.scenario;
  const schema::Serving& serving = scenario.serving();
  Warnings& warnings = service.warnings;
  if (ChoiceOf<sim::Congestion::Model>(scenario.cluster().fabric().congestion()) !=
      sim::Congestion::Model()) {
    warnings.emplace_back(
        "KV transfers share links by max-min fairness: cluster.fabric.congestion acts only within "
        "each of a service's collectives.");
  }
  if (!serving.has_prefill() && !service.network.background.empty()) {
    warnings.emplace_back(
        "conditions.traffic slows only KV transfers, and without serving.prefill there are none.");
  }
  if (SetsReplications(scenario)) {
    warnings.emplace_back(
        "replications has no effect on a service. Raise serving.load.requests for steadier "
        "figures.");
  }
  const sim::Load& load = service.model.load;
  if (Is(serving.router(), sim::RouterKind::kPrefixAware) && load.prefix_tokens == 0 &&
      (load.trace == nullptr || load.trace->pieces.empty())) {
    warnings.emplace_back(
        "No prompts share a prefix, so the router prefix_aware acts as least_loaded.");
  }
  const workloads::ReplicaMemory& memory = service.pools[0].memory;
  const double room = scenario.cluster().accelerator().memory() - memory.weight_bytes;
  const workloads::Deployment& deployment = service.pools[0].deployment;
  if (serving.has_kv_capacity_tokens() &&
      static_cast<double>(serving.kv_capacity_tokens()) *
              workloads::KvBytesOf(deployment, deployment.layout.tensor).per_token /
              deployment.layout.pipeline >
          room) {
    warnings.emplace_back(
        "serving.kv_capacity_tokens is more than the accelerators' memory could hold.");
  }
}

}  // namespace

void Reprice(ResolvedService& service) {
  const schema::Serving& serving = service.serving();
  sim::ServiceModel& model = service.model;
  model.pools.clear();
  for (size_t i = 0; i < service.pools.size(); ++i) {
    service.pools[i].deployment = DeploymentOf(service.scenario, i > 0);
    model.pools.push_back(ModelOfPool(serving, service.pools[i], i > 0));
    // A cache that nothing can hit need not be kept.
    if (model.load.trace != nullptr && model.load.trace->pieces.empty())
      model.pools.back().rules.prefix_cache = false;
  }
  if (serving.has_synthetic()) return;
  const schema::EngineCosts& costs = serving.engine().costs();
  model.request_s = costs.request_time() + (serving.has_prefill() ? costs.two_pools_time() : 0);
  model.prompt_token_s = costs.prompt_token_time();
}

absl::StatusOr<ResolvedService> ResolveService(schema::Scenario scenario,
                                               std::shared_ptr<const RequestTraceFile> trace) {
  RETURN_IF_ERROR(CheckSectionsOfService(scenario));
  Warnings warnings;
  std::vector<schema::RecordCounts> inputs;
  RETURN_IF_ERROR(FitClusterToSite(scenario, warnings));
  ASSIGN_OR_RETURN(workloads::Network network, ResolveNetwork(scenario, warnings, &inputs));
  ResolvedService service = {std::move(scenario), std::move(network), std::move(warnings),
                             std::move(inputs), std::move(trace)};
  RETURN_IF_ERROR(ResolveEngine(service.scenario, service.warnings));
  RETURN_IF_ERROR(ResolveLoad(service));
  RETURN_IF_ERROR(ResolvePools(service));
  if (service.pools.size() > 1) RETURN_IF_ERROR(ConnectPools(service));
  RETURN_IF_ERROR(ResolveOutages(service));
  ResolveCost(service.scenario);
  const schema::Serving& serving = service.serving();
  sim::ServiceModel& model = service.model;
  model.router = ChoiceOf<sim::RouterKind>(serving.router());
  if (serving.has_queue_limit()) model.queue_limit = serving.queue_limit();
  if (serving.has_max_request_tokens()) model.max_request_tokens = serving.max_request_tokens();
  model.retries = static_cast<int32_t>(serving.retries());
  model.seed = service.scenario.seed();
  Reprice(service);
  WarnOfIdleKeys(service);
  return service;
}

}  // namespace goodputsim::scenarios
