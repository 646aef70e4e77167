// What failed, and how many spares that took.
#include <algorithm>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/fleet/describe.h"
#include "scenarios/simulate/run/fault_process.h"
#include "scenarios/simulate/run/incidents.h"
#include "sim/base/format.h"
#include "sim/closed_forms/shared_cluster.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kCover = 0.99;

// The mean share of the nodes that is in repair, if they fail one by one and never wait for a crew.
std::optional<double> ShareInRepair(ResolvedFleet& fleet) {
  const schema::Failures& failures = fleet.common.failures();
  const schema::Recovery& recovery = fleet.common.recovery();
  if (fleet.failure_trace || failures.has_lemons() || failures.has_idle_rate() ||
      !failures.incidents().empty() || recovery.has_repair_crews() || recovery.has_quarantine()) {
    return std::nullopt;
  }
  double share = 0;
  for (const schema::FailureSource& source : failures.sources()) {
    const auto component = ChoiceOf<Component>(source.component());
    const auto effect = ChoiceOf<sim::Effect>(source.effect());
    if (source.repair() == 0 || component == Component::kJob ||
        (sim::Degrades(effect) && !source.has_evict_after()))
      continue;
    if (!IsInNode(component) || !sim::StopsAtOnce(effect) || source.has_schedule() ||
        source.has_fleet_shape() || source.bursts_case() != schema::FailureSource::BURSTS_NOT_SET) {
      return std::nullopt;
    }
    const double units = source.has_per_node()
                             ? static_cast<double>(source.per_node())
                             : fleet.hardware.group(fleet.hardware.GroupsOf(component)[0]).per_node;
    share += units / MttfSeconds(source, units, 1) * source.repair();
  }
  return share;
}

void AddCauses(const ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  const auto replications = static_cast<double>(sums.replications);
  for (size_t cause = 0; cause < sums.causes.size(); ++cause) {
    schema::FleetResult::Cause& line = *result.add_causes();
    line.set_name(fleet.faults.causes[cause].name);
    line.set_faults(static_cast<double>(sums.causes[cause].faults) / replications);
    line.set_jobs_stopped(static_cast<double>(sums.causes[cause].jobs_stopped) / replications);
    line.set_most_jobs_stopped(sums.causes[cause].most_jobs_stopped);
  }
  std::stable_sort(
      result.mutable_causes()->begin(), result.mutable_causes()->end(),
      [](const auto& a, const auto& b) { return a.jobs_stopped() > b.jobs_stopped(); });
}

void WarnOfFailureTrace(ResolvedFleet& fleet, const schema::FleetResult& result) {
  const double span_s = result.failure_trace().span_s();
  if (std::ranges::all_of(result.causes(), [](const auto& cause) { return cause.faults() == 0; })) {
    fleet.warnings.emplace_back(
        "No failure of the trace falls within the run. Check the times of both.");
  } else if (!fleet.common.failures().repeat() && span_s < result.makespan_s()) {
    fleet.warnings.push_back(absl::StrCat(
        "The failure trace ends after ", FormatSeconds(span_s),
        ", and nothing fails in the rest of the run. To start it again, set failures.repeat."));
  }
}

}  // namespace

void DescribeSpares(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result) {
  if (!fleet.model.failures) return;
  AddCauses(fleet, sums, result);
  if (sums.replications == 1)
    WarnOfLateIncidents(fleet.common.failures(), sums.makespan_s, fleet.warnings);
  if (fleet.faults.trace) {
    *result.mutable_failure_trace() = *fleet.faults.trace;
    absl::StrReplaceAll({{"job's", "cluster's"}, {"The job", "The cluster"}},
                        result.mutable_failure_trace()->mutable_mapping());
    WarnOfFailureTrace(fleet, result);
  }
  if (fleet.model.jobs.size() > 1 &&
      std::ranges::any_of(fleet.faults.causes, [](const FaultCause& cause) {
        return cause.of_job_with_repair || cause.of_job_without_repair;
      })) {
    fleet.warnings.emplace_back(
        fleet.failure_trace
            ? "A record of the component job names none, so it strikes the largest that is running."
            : "A source of the component job strikes each job at its full rate, whatever the job's "
              "size.");
  }
  schema::FleetResult::Spares& spares = *result.mutable_spares();
  if (fleet.model.failures->spares) spares.set_pool(*fleet.model.failures->spares);
  spares.set_mean_in_use(ShareOf(sums.pool.spares_in_use, sums.makespan_s));
  spares.set_mean_nodes_down(ShareOf(sums.pool.nodes_down, sums.makespan_s));
  spares.set_peak_nodes_down(sums.peak_nodes_down / static_cast<double>(sums.replications));
  spares.set_covered(1 - ShareOf(sums.uncovered_s, sums.makespan_s));
  double covered_s = 0;
  for (const double seconds : sums.seconds_by_nodes_down) {
    covered_s += seconds;
    if (covered_s >= kCover * sums.makespan_s) break;
    spares.set_needed(spares.needed() + 1);
  }
  const std::optional<double> share = ShareInRepair(fleet);
  if (!share || *share >= 1) return;
  spares.set_needed_pooled(sim::SparesToCover(*share * fleet.model.nodes, kCover));
  std::map<int32_t, int64_t> jobs_by_size;
  for (const int32_t nodes : sums.first.busiest_jobs) ++jobs_by_size[nodes];
  for (const auto& [nodes, jobs] : jobs_by_size)
    spares.set_needed_apart(spares.needed_apart() +
                            jobs * sim::SparesToCover(*share * nodes, kCover));
}

}  // namespace goodputsim::scenarios
