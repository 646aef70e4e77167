// From `failures`, `recovery`, serving.outages and serving.autoscale to when replicas can serve.
#include <algorithm>
#include <memory>
#include <set>

#include "absl/strings/str_join.h"
#include "scenarios/files/document.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kUsualAvailability = 0.999;  // As the loader fills it in.
// Stands in for the span of a failure trace that has none.
constexpr double kUsualSpanSeconds = 86'400;

void MapPartsToReplicas(const ResolvedService& service, const topology::JobHardware& hardware,
                        sim::OutageModel& model) {
  const int per_node = service.network.cluster.accelerators_per_node();
  std::vector<int32_t> of_accelerator(static_cast<size_t>(hardware.nodes()) * per_node, -1);
  model.replicas_of_node.resize(hardware.nodes());
  int32_t replica = 0;
  for (const ResolvedPool& pool : service.pools) {
    for (const std::vector<AcceleratorId>& members : pool.members) {
      for (const AcceleratorId member : members) {
        const auto number = static_cast<int>(member);
        const int position = hardware.PositionOf(number / per_node);
        of_accelerator[position * per_node + number % per_node] = replica;
        std::vector<int32_t>& of_node = model.replicas_of_node[position];
        if (of_node.empty() || of_node.back() != replica) of_node.push_back(replica);
      }
      ++replica;
    }
  }
  for (int sort = 0; sort < std::ssize(model.parts); ++sort) {
    const topology::Component component = hardware.group(sort).component;
    model.replica_of_part.push_back(
        component == topology::Component::kAccelerator ? of_accelerator : std::vector<int32_t>());
    model.slows_replicas.push_back(!topology::CarriesTraffic(component));
  }
}

void WarnOfFaultsLeftOut(const sim::OutageModel& model, ResolvedService& service) {
  std::set<std::string> causes;
  for (const sim::FaultKind& kind : model.kinds) {
    if (sim::Degrades(kind.effect) &&
        (kind.effect != sim::Effect::kSlow || !model.slows_replicas[kind.parts])) {
      causes.insert(service.causes[kind.cause]);
    }
  }
  if (causes.empty()) return;
  service.warnings.push_back(
      absl::StrCat("Faults that only degrade the network are not simulated for a service: ",
                   absl::StrJoin(causes, ", "), ". conditions.links slows a link throughout."));
}

absl::Status AddFaults(ResolvedService& service, sim::OutageModel& model) {
  const schema::Scenario& scenario = service.scenario;
  std::vector<AcceleratorId> placement;
  for (const ResolvedPool& pool : service.pools) {
    for (const auto& members : pool.members)
      placement.insert(placement.end(), members.begin(), members.end());
  }
  topology::JobHardware hardware(service.network.cluster, placement);
  FaultSetup setup;
  if (HasTrace(scenario.failures())) {
    ASSIGN_OR_RETURN(const FailureTrace trace,
                     ReadFailureTrace(scenario.failures(), service.warnings));
    ASSIGN_OR_RETURN(setup,
                     SetUpTrace(scenario, trace, kUsualSpanSeconds, hardware, service.warnings));
    service.inputs.push_back(trace.summary.counts());
    if (!scenario.failures().repeat())
      service.failure_trace_s =
          trace.summary.span_s() > 0 ? trace.summary.span_s() : kUsualSpanSeconds;
  } else {
    ASSIGN_OR_RETURN(setup, SetUpSources(scenario, hardware));
  }
  model.faults = {setup.model, setup.model->faults.get()};
  model.kinds = setup.model->kinds;
  model.parts = setup.model->parts;
  if (scenario.recovery().has_spare_nodes()) model.spare_nodes = scenario.recovery().spare_nodes();
  for (const FaultCause& cause : setup.causes) service.causes.push_back(cause.name);
  MapPartsToReplicas(service, hardware, model);
  WarnOfFaultsLeftOut(model, service);
  const bool needs_repairs =
      HasTrace(scenario.failures()) ||
      std::ranges::any_of(scenario.failures().sources(),
                          [](const auto& source) { return source.repair() > 0; });
  if (needs_repairs && !model.spare_nodes) {
    service.warnings.emplace_back(
        "Every failed node is swapped for a spare at once, and no spare is paid for, so repair "
        "times have no effect. Set recovery.spare_nodes to the number that you have, such as 0.");
  }
  return absl::OkStatus();
}

absl::Status AddGivenOutages(const schema::Scenario& scenario, sim::OutageModel& model) {
  for (int i = 0; i < scenario.serving().outages_size(); ++i) {
    const schema::Outage& given = scenario.serving().outages(i);
    if (given.replica() >= std::ssize(model.recovery)) {
      return BadInput(absl::StrCat("serving.outages[", i, "].replica"), "there are only ",
                      model.recovery.size(), ", counted from 0. Use a lower number.");
    }
    const RunDuration stop = RunDuration::Seconds(given.at());
    const RunDuration noticed = stop + RunDuration::Seconds(scenario.recovery().detection());
    model.given.push_back(
        {.replica = static_cast<int32_t>(given.replica()),
         .unrouted = noticed,
         .stop = stop,
         .back = noticed + RunDuration::Seconds(given.repair()) + model.recovery[given.replica()]});
  }
  return absl::OkStatus();
}

absl::Status ResolveAutoscale(ResolvedService& service) {
  const schema::Autoscale& policy = service.serving().autoscale();
  if (policy.min_replicas() > service.serving().replicas()) {
    return BadInput("serving.autoscale.min_replicas", "serving.replicas allows only ",
                    service.serving().replicas(), ". Lower this, or raise that.");
  }
  service.model.autoscale = {
      .min_replicas = static_cast<int32_t>(policy.min_replicas()),
      .target_requests = policy.target_requests(),
      .interval = RunDuration::Seconds(policy.interval()),
      .down_delay = RunDuration::Seconds(policy.down_delay()),
      .cold_start = RunDuration::Seconds(policy.has_cold_start() ? policy.cold_start()
                                                                 : service.pools[0].recovery_s)};
  return absl::OkStatus();
}

}  // namespace

double ReloadSeconds(const ResolvedService& service, const ResolvedPool& pool) {
  if (service.scenario.recovery().has_load()) return service.scenario.recovery().load();
  const schema::Cluster& spec = service.scenario.cluster();
  const topology::Cluster& cluster = service.network.cluster;
  const workloads::ServingLayout& layout = pool.deployment.layout;
  const double nic_bytes_per_s = cluster.nic_bandwidth().bytes_per_s() * cluster.nics_per_node() /
                                 cluster.accelerators_per_node();
  return std::max(
      pool.memory.all_weight_bytes * layout.stage_size() / spec.storage().read_bandwidth(),
      pool.memory.weight_bytes / std::min(nic_bytes_per_s, spec.accelerator().host_bandwidth()));
}

absl::Status ResolveOutages(ResolvedService& service) {
  schema::Scenario& scenario = service.scenario;
  const schema::Serving& serving = scenario.serving();
  if (serving.spare_replicas() >= serving.replicas()) {
    return BadInput("serving.spare_replicas", "they are among the ", serving.replicas(),
                    " of serving.replicas. Use fewer.");
  }
  if (!scenario.has_failures() &&
      (serving.spare_replicas() > 0 ||
       (serving.has_slo() && serving.slo().availability() != kUsualAvailability))) {
    service.warnings.emplace_back(
        "Without `failures`, serving.slo.availability and serving.spare_replicas have no effect.");
  }
  const bool stops = scenario.has_failures() || !serving.outages().empty();
  if (!stops && !serving.has_autoscale()) {
    if (scenario.has_recovery()) {
      service.warnings.emplace_back(
          "The recovery times have no effect without failures, serving.outages or "
          "serving.autoscale.");
    }
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Complete(*scenario.mutable_recovery(), Places()));
  RETURN_IF_ERROR(ResolveRun(scenario, service.warnings));
  auto model = std::make_shared<sim::OutageModel>();
  for (ResolvedPool& pool : service.pools) {
    pool.reload_s = ReloadSeconds(service, pool);
    pool.recovery_s = scenario.recovery().restart() + pool.reload_s + scenario.recovery().warmup();
    model->recovery.insert(model->recovery.end(), pool.members.size(),
                           RunDuration::Seconds(pool.recovery_s));
  }
  if (scenario.has_failures()) RETURN_IF_ERROR(AddFaults(service, *model));
  RETURN_IF_ERROR(AddGivenOutages(scenario, *model));
  if (stops) service.model.outages = std::move(model);
  return serving.has_autoscale() ? ResolveAutoscale(service) : absl::OkStatus();
}

}  // namespace goodputsim::scenarios
