// From an entry with `serving` to the replicas that the cluster keeps up, and afterwards to what
// its requests met.
#include <algorithm>
#include <cmath>

#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

schema::Scenario OnNodes(schema::Scenario scenario, const std::string& hosts) {
  schema::Placement& placement = *scenario.mutable_cluster()->mutable_placement();
  placement.clear_kind();
  placement.add_nodes(hosts);
  return scenario;
}

int64_t AcceleratorsSpanned(const ResolvedService& service) {
  int64_t end = 0;
  for (const ResolvedPool& pool : service.pools)
    end = std::max<int64_t>(end, static_cast<int64_t>(pool.members.back().back()) + 1);
  return end;
}

// On the cluster's first nodes, with as many replicas as its size holds.
absl::StatusOr<ResolvedService> ResolveWithinSize(SortDraft& draft) {
  ASSIGN_OR_RETURN(ResolvedService service, ResolveService(draft.scenario));
  if (draft.accelerators == 0) draft.accelerators = AcceleratorsSpanned(service);
  if (AcceleratorsSpanned(service) <= draft.accelerators) return service;
  const int64_t fitting = std::ranges::count_if(service.pools[0].members, [&](const auto& members) {
    return static_cast<int64_t>(members.back()) < draft.accelerators;
  });
  if (fitting == 0 || draft.entry.serving().has_replicas()) {
    return BadInput(fitting == 0 ? "serving.parallelism" : "serving.replicas", "the job's ",
                    FormatCount(draft.accelerators), " accelerators hold ", fitting,
                    " replicas. Give it more nodes, or use fewer or smaller replicas.");
  }
  draft.scenario.mutable_serving()->set_replicas(fitting);
  return ResolveService(draft.scenario, service.trace);
}

sim::ServiceSort ReplicasOf(ResolvedService service, const schema::Recovery& recovery) {
  *service.scenario.mutable_recovery() = recovery;
  sim::ServiceSort sort;
  for (const ResolvedPool& pool : service.pools) {
    const double recovery_s = recovery.restart() + ReloadSeconds(service, pool) + recovery.warmup();
    for (const std::vector<AcceleratorId>& members : pool.members) {
      std::vector<int32_t>& positions = sort.positions.emplace_back();
      for (const AcceleratorId member : members) {
        const int32_t node =
            static_cast<int32_t>(member) / service.network.cluster.accelerators_per_node();
        if (positions.empty() || positions.back() != node) positions.push_back(node);
      }
      sort.accelerators.push_back(static_cast<int32_t>(members.size()));
      sort.recovery.push_back(RunDuration::Seconds(recovery_s));
    }
  }
  return sort;
}

}  // namespace

absl::Status ResolveServiceSort(ResolvedFleet& fleet, bool simulates, SortDraft& draft) {
  const schema::FleetJob& entry = draft.entry;
  RETURN_IF_ERROR(RefuseKeys(entry, "", {"arrivals", "checkpoint", "min_nodes"},
                             "it does not apply to a service. Remove it."));
  RETURN_IF_ERROR(
      RefuseKeys(entry.serving(), "serving", {"outages", "spare_replicas"},
                 "in a shared cluster a service meets the cluster's `failures`. Remove it."));
  if (draft.accelerators > fleet.cluster().accelerators()) return absl::OkStatus();
  schema::Scenario& scenario = draft.scenario;
  const schema::Recovery recovery = scenario.recovery();
  *scenario.mutable_serving() = entry.serving();
  scenario.clear_failures();
  scenario.clear_replications();
  scenario.mutable_cluster()->clear_site_power_limit();
  scenario.mutable_conditions()->clear_jitter();
  scenario.mutable_conditions()->clear_sampled_steps();
  if (entry.has_recovery()) RETURN_IF_ERROR(CheckSectionsOfService(scenario));
  scenario.clear_recovery();
  if (entry.serving().has_autoscale()) {
    scenario.mutable_recovery()->set_restart(recovery.restart());
    scenario.mutable_recovery()->set_warmup(recovery.warmup());
    if (recovery.has_load()) scenario.mutable_recovery()->set_load(recovery.load());
  }
  ASSIGN_OR_RETURN(const ResolvedService service, ResolveWithinSize(draft));
  scenario.mutable_serving()->set_replicas(service.serving().replicas());
  draft.sort.service = ReplicasOf(service, recovery);
  for (const int32_t accelerators : draft.sort.service->accelerators)
    draft.sort.used_accelerators += accelerators;
  draft.figures.service = scenario;
  draft.figures.length_s = entry.serving().load().duration();
  if (simulates && !entry.has_runtime() && draft.figures.length_s == 0) {
    ASSIGN_OR_RETURN(const schema::Result alone,
                     SimulateService(service, fleet.options, kNoExtras));
    draft.figures.length_s = alone.serving().duration_s();
  }
  fleet.WarnOfJob(draft.source, service.warnings);
  return absl::OkStatus();
}

absl::StatusOr<schema::ServingResult> ServeRequests(ResolvedFleet& fleet, int job,
                                                    const sim::JobDetails& details) {
  const sim::FleetJob& given = fleet.model.jobs[job];
  const sim::ServiceSort& sort = *fleet.model.sorts[given.sort].service;
  ASSIGN_OR_RETURN(ResolvedService service,
                   ResolveService(OnNodes(*fleet.sorts[given.sort].service,
                                          fleet.NamesOf(details.first_nodes))));
  if (!details.outages.empty()) {
    auto outages = std::make_shared<sim::OutageModel>();
    outages->recovery = sort.recovery;
    for (const sim::ReplicaOutage& one : details.outages) {
      // Requests that are left when the service ends are served late, and not never.
      const RunDuration back =
          one.back.never() ? given.runtime + sort.recovery[one.replica] : one.back;
      outages->given.push_back({.replica = one.replica,
                                .unrouted = one.noticed,
                                .stop = one.stop,
                                .back = std::max(back, one.noticed)});
    }
    service.model.outages = std::move(outages);
  }
  ASSIGN_OR_RETURN(schema::Result result,
                   SimulateService(service, fleet.options, {.availability = false}));
  Warnings warnings(result.warnings().begin(), result.warnings().end());
  const double load_s = result.serving().duration_s();
  if (std::abs(load_s - given.runtime.seconds()) > 0.1 * given.runtime.seconds()) {
    warnings.push_back(absl::StrCat("It holds its nodes for ",
                                    FormatSeconds(given.runtime.seconds()),
                                    ", but its latencies are those of a load that lasts ",
                                    FormatSeconds(load_s), " from its start."));
  }
  fleet.WarnOfJob(fleet.SourceOf(job), warnings);
  return std::move(*result.mutable_serving());
}

}  // namespace goodputsim::scenarios
