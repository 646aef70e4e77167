// A shared cluster that is ready to simulate, and the parts of ResolveFleet.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/formats/job_traces/job_trace.h"
#include "scenarios/schema/serving_result.pb.h"
#include "scenarios/simulate/fleet/fleet_steps.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "sim/fleet/fleet_outcome.h"
#include "topology/analysis/switch_levels.h"

namespace goodputsim::scenarios {

// An entry of `jobs`, or the trace. Its jobs are consecutive.
struct JobSource {
  bool is_stream() const { return entry != nullptr && entry->has_arrivals(); }

  std::string key;
  std::string name;
  const schema::FleetJob* entry = nullptr;  // Null for the trace.
  int32_t first = 0;
  int32_t end = 0;
};

// What is known of a sort of job beyond the model's.
struct SortFigures {
  std::shared_ptr<const SimulatedStep> step = nullptr;  // Null unless it has a `job`.
  std::optional<schema::Scenario> service = {};
  double length_s = 0;  // Its own, without faults or stalls. 0 if it has none.
};

// Its parts point to one another, so it stays where it is.
struct ResolvedFleet {
  ResolvedFleet(schema::Scenario given, workloads::Network built, const Options& how)
      : scenario(std::move(given)), network(std::move(built)), options(how) {}
  ResolvedFleet(const ResolvedFleet&) = delete;

  const topology::Cluster& cluster() const { return network.cluster; }
  const JobSource& SourceOf(int job) const;
  std::string NameOf(int job) const;
  // "node[0-3,8]"
  std::string NamesOf(std::span<const int32_t> nodes) const;
  // Adds each once, with the name of the first job that it is about.
  void WarnOfJob(const JobSource& source, const Warnings& own);

  schema::Scenario scenario;
  workloads::Network network;
  Options options;
  Warnings warnings = {};
  std::vector<schema::RecordCounts> inputs = {};
  topology::SwitchLevels levels{network.cluster};
  // The sections that all jobs share: the scenario without its jobs and scheduler.
  schema::Scenario common = {};

  topology::JobHardware hardware{network.cluster, {}};
  std::optional<FailureTrace> failure_trace = {};
  FaultSetup faults = {};
  std::optional<JobTraceFile> job_trace = {};

  sim::FleetModel model = {};
  FleetSteps steps{hardware, options};
  std::vector<JobSource> sources = {};
  std::vector<SortFigures> sorts = {};
  std::vector<std::string> groups = {""};  // The first is of the jobs without one.
  std::map<std::string, std::shared_ptr<const SimulatedStep>> steps_by_job = {};
  std::set<std::string> job_warnings = {};
};

// Without `simulates`, no step is, and the model has no training jobs.
absl::StatusOr<std::unique_ptr<ResolvedFleet>> ResolveFleet(schema::Scenario scenario,
                                                            const Options& options, bool simulates);

// idle_rules.cc, after the jobs.
void WarnOfIdleRules(ResolvedFleet& fleet);

// resolve_scheduler.cc
absl::Status ResolveScheduler(ResolvedFleet& fleet);
// Ascending, and each once.
absl::StatusOr<std::vector<int32_t>> NodesInList(const topology::Cluster& cluster,
                                                 const std::string& key, const std::string& list);

// resolve_failures.cc
absl::Status ResolveFleetFailures(ResolvedFleet& fleet);
// The cluster's faults, with the delays of this scenario's recovery.
absl::StatusOr<FaultSetup> FaultsUnder(const schema::Scenario& of_job, ResolvedFleet& fleet);

// resolve_jobs.cc
absl::Status ResolveJobs(ResolvedFleet& fleet, bool simulates);

// A sort in the making. Errors about it have keys as if its sections were the scenario's.
struct SortDraft {
  const JobSource& source;
  const schema::FleetJob& entry;
  schema::Scenario scenario;  // The common sections, with the job's own.
  int64_t accelerators = 0;   // 0 while nothing has given its size.
  sim::JobSort sort = {};
  SortFigures figures = {};
};

// training_sort.cc and service_sort.cc. They leave a job that is larger than the cluster a holder.
absl::Status ResolveTraining(ResolvedFleet& fleet, bool simulates, SortDraft& draft);
absl::Status ResolveServiceSort(ResolvedFleet& fleet, bool simulates, SortDraft& draft);
// Its requests, on the nodes that it got and with the outages that it met.
absl::StatusOr<schema::ServingResult> ServeRequests(ResolvedFleet& fleet, int job,
                                                    const sim::JobDetails& details);

}  // namespace goodputsim::scenarios
