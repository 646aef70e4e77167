// From `failures` and the pooled keys of `recovery` to the faults of the whole cluster.
#include <algorithm>
#include <functional>

#include "scenarios/files/document.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "scenarios/simulate/run/incidents.h"
#include "scenarios/simulate/run/recovery_setup.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Stands in for the span of a failure trace that has none.
constexpr double kFleetSpanSeconds = 30 * 86'400;

// Spares and crews that single jobs bring go into the pool.
void PoolSpares(const schema::Scenario& scenario, schema::Recovery& pooled, Warnings& warnings) {
  int owners = pooled.has_spare_nodes() || pooled.has_repair_crews() ? 1 : 0;
  for (const schema::FleetJob& entry : scenario.jobs()) {
    const schema::Recovery& own = entry.recovery();
    owners += own.has_spare_nodes() || own.has_repair_crews() ? 1 : 0;
    if (own.has_spare_nodes()) pooled.set_spare_nodes(pooled.spare_nodes() + own.spare_nodes());
    if (own.has_repair_crews()) pooled.set_repair_crews(pooled.repair_crews() + own.repair_crews());
  }
  if (owners < 2) return;
  warnings.push_back(absl::StrCat(
      "Spares and repair crews serve all jobs, so those of each `recovery` were added up",
      pooled.has_spare_nodes() ? absl::StrCat(", to ", FormatCount(pooled.spare_nodes()), " spares")
                               : "",
      "."));
}

// Where both traces have dates, the failures are put on the jobs' clock.
void AlignWithJobs(ResolvedFleet& fleet) {
  FailureTrace& trace = *fleet.failure_trace;
  const schema::Failures& failures = fleet.scenario.failures();
  if (!fleet.job_trace || !fleet.job_trace->origin_us || !trace.origin_us) return;
  if (failures.has_from() || failures.repeat() || fleet.scenario.job_trace().has_speedup()) {
    fleet.warnings.emplace_back(
        "With failures.from, failures.repeat or job_trace.speedup, the dates of the two traces are "
        "not matched: each starts at time 0.");
    return;
  }
  const int64_t shift_us = *trace.origin_us - *fleet.job_trace->origin_us;
  for (TraceFault& fault : trace.faults) fault.time_us += shift_us;
  // A node that is still in repair when the first job comes is down from the start.
  for (TraceFault& fault : trace.faults) {
    if (fault.time_us >= 0 || fault.time_us + fault.repair_us.value_or(0) <= 0) continue;
    *fault.repair_us += std::exchange(fault.time_us, 0);
  }
  const auto early = static_cast<int64_t>(
      std::erase_if(trace.faults, [](const TraceFault& fault) { return fault.time_us < 0; }));
  trace.starts_at_first_fault = false;
  schema::TraceSummary& summary = trace.summary;
  summary.set_span_s(std::max(0.0, summary.span_s() + static_cast<double>(shift_us) / 1e6));
  if (early == 0) return;
  SkipUsedRecords("before the first job", early, summary);
  fleet.warnings.push_back(absl::StrCat(
      "By their dates, ", FormatCount(early),
      " of the failures come before the first job, and are left out. ",
      "To start both traces together, set failures.from to the first failure's date."));
}

// Each job meets the sources of the component job in a stream of its own.
absl::Status SplitOffOwnFaults(ResolvedFleet& fleet, sim::FleetFailures& failures) {
  schema::Scenario own = fleet.common;
  auto& sources = *own.mutable_failures()->mutable_sources();
  const auto of_hardware = [](const auto& source) {
    return !Is(source.component(), Component::kJob);
  };
  sources.erase(std::remove_if(sources.begin(), sources.end(), of_hardware), sources.end());
  if (sources.empty()) return absl::OkStatus();
  own.mutable_failures()->clear_lemons();
  ASSIGN_OR_RETURN(const FaultSetup setup, SetUpSources(own, fleet.hardware));
  failures.own_faults = {setup.model, setup.model->faults.get()};
  // Both number their kinds in the order of the sources.
  for (int32_t kind = 0; kind < std::ssize(failures.model->kinds); ++kind) {
    if (fleet.hardware.group(failures.model->kinds[kind].parts).component == Component::kJob)
      failures.own_kinds.push_back(kind);
  }
  GOODPUT_CHECK(failures.own_kinds.size() == setup.model->kinds.size());
  return absl::OkStatus();
}

bool Carries(const ResolvedFleet& fleet, int sort, int part, std::span<const int32_t> nodes) {
  const topology::PartGroup& group = fleet.hardware.group(sort);
  return group.component == Component::kSwitch
             ? fleet.levels.SwitchCarries(group.numbers[part], nodes)
             : fleet.levels.CableCarries(group.numbers[part], nodes);
}

void WarnOfUnlimitedSpares(ResolvedFleet& fleet) {
  const schema::Failures& failures = fleet.common.failures();
  const auto has_repair = [](const auto& one) { return one.repair() > 0; };
  const bool repairs =
      std::ranges::any_of(failures.incidents(), has_repair) ||
      (fleet.failure_trace
           ? std::ranges::any_of(fleet.failure_trace->faults,
                                 [](const TraceFault& fault) { return fault.repair_us > 0; })
           : std::ranges::any_of(failures.sources(), has_repair));
  if (!repairs || fleet.common.recovery().has_spare_nodes()) return;
  fleet.warnings.emplace_back(
      "Every failed node is swapped for a spare at once, and no spare is paid for. Set "
      "recovery.spare_nodes to the number that you have, such as 0.");
}

}  // namespace

absl::StatusOr<FaultSetup> FaultsUnder(const schema::Scenario& of_job, ResolvedFleet& fleet) {
  Warnings known;
  Warnings& warnings = fleet.faults.model ? known : fleet.warnings;
  ASSIGN_OR_RETURN(FaultSetup setup, fleet.failure_trace
                                         ? SetUpTrace(of_job, *fleet.failure_trace,
                                                      kFleetSpanSeconds, fleet.hardware, warnings)
                                         : SetUpSources(of_job, fleet.hardware));
  RETURN_IF_ERROR(AddIncidents(of_job, fleet.hardware, setup, warnings));
  return setup;
}

absl::Status ResolveFleetFailures(ResolvedFleet& fleet) {
  schema::Scenario& common = fleet.common;
  common = fleet.scenario;
  common.clear_jobs();
  common.clear_job_trace();
  common.clear_scheduler();
  RETURN_IF_ERROR(Complete(*common.mutable_recovery(), Places()));
  PoolSpares(fleet.scenario, *common.mutable_recovery(), fleet.warnings);
  Warnings of_recovery;
  RETURN_IF_ERROR(ResolveRun(common, of_recovery));
  // Those about recovery come with the jobs that it applies to.
  std::erase_if(of_recovery, [](const std::string& one) { return one.starts_with("recovery"); });
  fleet.warnings.insert(fleet.warnings.end(), of_recovery.begin(), of_recovery.end());
  const schema::Failures& given = common.failures();
  if (given.sources().empty() && given.incidents().empty() && !HasTrace(given))
    return absl::OkStatus();
  *fleet.scenario.mutable_failures() = given;
  if (HasTrace(given)) {
    ASSIGN_OR_RETURN(fleet.failure_trace, ReadFailureTrace(given, fleet.warnings));
    AlignWithJobs(fleet);
  }
  ASSIGN_OR_RETURN(fleet.faults, FaultsUnder(common, fleet));
  sim::FleetFailures& failures = fleet.model.failures.emplace();
  failures.model = fleet.faults.model;
  failures.carries = std::bind_front(Carries, std::cref(fleet));
  for (int sort = 0; sort < std::ssize(failures.model->parts); ++sort) {
    if (fleet.hardware.group(sort).component == Component::kAccelerator)
      failures.accelerator_parts = sort;
  }
  const sim::RecoveryPolicy pooled = RecoveryPolicyOf(common.recovery());
  failures.spares = pooled.spares;
  failures.repair_crews = pooled.repair_crews;
  failures.quarantine = pooled.quarantine;
  if (!fleet.failure_trace && given.has_idle_rate()) failures.idle_rate = given.idle_rate();
  WarnOfUnlimitedSpares(fleet);
  return fleet.failure_trace ? absl::OkStatus() : SplitOffOwnFaults(fleet, failures);
}

}  // namespace goodputsim::scenarios
