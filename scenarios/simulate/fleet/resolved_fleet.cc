#include "scenarios/simulate/fleet/resolved_fleet.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/document.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/fleet/node_runs.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/site_power.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckSectionsOfFleet(const schema::Scenario& scenario) {
  if (scenario.jobs().empty() && !scenario.has_job_trace()) {
    return BadInput("scheduler",
                    "it has nothing to schedule. Add `jobs` or `job_trace`, or remove it.");
  }
  RETURN_IF_ERROR(RefuseKeys(scenario, "", {"job", "serving"},
                             "it would have the cluster to itself, but `jobs` or `job_trace` share "
                             "it. Move it into an entry of `jobs`, or remove them."));
  RETURN_IF_ERROR(RefuseKeys(scenario, "", {"policies", "budget"},
                             "it applies to a single job. Remove it; `compare` and `sweep` set "
                             "shared clusters side by side."));
  RETURN_IF_ERROR(RefuseKeys(scenario.conditions(), "conditions", {"slow_ranks", "mixed_nodes"},
                             "it is not simulated in a shared cluster. Remove it; a source of "
                             "`failures` with the effect slow does slow nodes."));
  RETURN_IF_ERROR(
      RefuseKeys(scenario.cluster().storage(), "cluster.storage", {"nodes"},
                 "storage on the fabric is not simulated in a shared cluster. Remove it."));
  const schema::Placement& placement = scenario.cluster().placement();
  if (placement.nodes().empty() && !placement.has_group() &&
      (!placement.has_kind() || Is(placement.kind(), PlacementKind::kPacked))) {
    return absl::OkStatus();
  }
  return BadInput("cluster.placement", "in a shared cluster the scheduler places jobs. Use ",
                  "scheduler.placement, or a job's `segment` or `hosts`.");
}

}  // namespace

const JobSource& ResolvedFleet::SourceOf(int job) const {
  return *std::ranges::upper_bound(sources, job, {}, &JobSource::end);
}

std::string ResolvedFleet::NameOf(int job) const {
  const JobSource& source = SourceOf(job);
  if (source.entry == nullptr) return job_trace->jobs[job - source.first].name;
  return source.is_stream() ? absl::StrCat(source.name, "-", job - source.first + 1) : source.name;
}

std::string ResolvedFleet::NamesOf(std::span<const int32_t> nodes) const {
  if (!cluster().spec().host_names.empty()) {
    return absl::StrJoin(nodes, ",", [&](std::string* out, int32_t node) {
      out->append(cluster().NameOfNode(node));
    });
  }
  std::vector<std::string> runs;
  for (const auto& [first, last] : RunsOf(nodes))
    runs.push_back(first == last ? absl::StrCat(first) : absl::StrCat(first, "-", last));
  return nodes.size() == 1 ? "node" + runs[0] : "node[" + absl::StrJoin(runs, ",") + "]";
}

void ResolvedFleet::WarnOfJob(const JobSource& source, const Warnings& own) {
  constexpr size_t kMostWarnings = 40;
  for (const std::string& warning : own) {
    if (std::ranges::count(warnings, warning) > 0) continue;
    if (!job_warnings.insert(warning).second) continue;
    if (job_warnings.size() == kMostWarnings + 1)
      warnings.emplace_back("Further warnings about single jobs are left out.");
    if (job_warnings.size() > kMostWarnings) continue;
    warnings.push_back(IsUnvalidatedMark(warning)
                           ? warning
                           : absl::StrCat("Job ", Excerpt(source.name), ": ", warning));
  }
}

absl::StatusOr<std::unique_ptr<ResolvedFleet>> ResolveFleet(schema::Scenario scenario,
                                                            const Options& options,
                                                            bool simulates) {
  RETURN_IF_ERROR(CheckSectionsOfFleet(scenario));
  Warnings warnings;
  std::vector<schema::RecordCounts> inputs;
  RETURN_IF_ERROR(FitClusterToSite(scenario, warnings));
  ASSIGN_OR_RETURN(workloads::Network network, ResolveBareNetwork(scenario, warnings, &inputs));
  RETURN_IF_ERROR(network.cluster.CheckConnected());
  RETURN_IF_ERROR(Complete(*scenario.mutable_scheduler(), Places()));
  ResolveCost(scenario);
  auto fleet = std::make_unique<ResolvedFleet>(std::move(scenario), std::move(network), options);
  fleet->warnings = std::move(warnings);
  fleet->inputs = std::move(inputs);
  fleet->model = {.nodes = fleet->cluster().nodes(),
                  .accelerators_per_node = fleet->cluster().accelerators_per_node(),
                  .sorts = {},
                  .steps = &fleet->steps,
                  .seed = static_cast<uint64_t>(fleet->scenario.seed())};
  if (fleet->scenario.has_job_trace()) {
    ASSIGN_OR_RETURN(fleet->job_trace,
                     ReadJobTrace(fleet->scenario.job_trace(), fleet->model.accelerators_per_node));
    fleet->inputs.push_back(fleet->job_trace->counts);
    for (const std::string& warning : fleet->job_trace->warnings)
      fleet->warnings.push_back(warning);
  }
  RETURN_IF_ERROR(ResolveScheduler(*fleet));
  RETURN_IF_ERROR(ResolveFleetFailures(*fleet));
  RETURN_IF_ERROR(ResolveJobs(*fleet, simulates));
  WarnOfIdleRules(*fleet);
  const schema::Scheduler& scheduler = fleet->scenario.scheduler();
  fleet->model.contends =
      fleet->steps.has_traffic() && (!scheduler.has_contention() || scheduler.contention());
  return fleet;
}

}  // namespace goodputsim::scenarios
