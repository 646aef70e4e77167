// Sites that train apart, and synchronise once in a round of steps.
//
// Each rank reduces its shard of the weights' change with the ranks at its place in the other
// sites. A round of H steps takes H x step + the exposed part of that, and the mean step a share of
// it.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "sim/program/outcome.h"
#include "workloads/step/job.h"

namespace goodputsim::workloads {

// What a site reduces with the others in a round. 0 if only the time is known.
double SyncBytes(const LocalSteps& local, const Job& job);

// The time of a round's synchronisation, all fragments together, with the network to itself. 0
// without local steps.
absl::StatusOr<double> SimulateSync(const Job& job, const Site& site,
                                    const ExecutionOptions& options);
// Its closed form, and the part of that which the links between sites alone need.
double EstimateSync(const Job& job, const Site& site);
double SyncOnLinks(const LocalSteps& local, const Job& job, const topology::SitesSpec& sites);

// Each fragment hides behind `staleness` steps, and a round cannot be shorter than its traffic.
double ExposedSync(const LocalSteps& local, double sync_s, double step_s);

using StepRunner = absl::FunctionRef<absl::StatusOr<sim::Outcome>(const sim::Workload&)>;

// The outcome for one global batch of work that counts. If the workload's ranks are a sample of
// jitter, `steady` has them without it.
absl::StatusOr<sim::Outcome> RunRound(const Strategy& strategy, const sim::Workload& workload,
                                      std::span<const sim::Rank> steady, double sync_s,
                                      StepRunner run);

}  // namespace goodputsim::workloads
