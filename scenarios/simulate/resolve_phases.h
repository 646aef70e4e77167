// From job.phases to one resolved job for each phase.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/step/job_kind.h"

namespace goodputsim::scenarios {

inline constexpr int kMostPhases = 64;

struct ResolvedPhase {
  std::string name;
  schema::Job job;  // With its length in steps, and no phases.
  JobMaker make_job;
  bool main = false;  // The first of those with the most tokens.
};

using JobResolver = std::function<absl::StatusOr<JobMaker>(schema::Scenario&, Warnings&)>;

// Refuses phases that no layout could make good.
absl::Status CheckPhases(const schema::Job& job);

// Gives each phase its steps, marks the main one, and gives the job a length if it has none.
absl::Status MeasurePhases(schema::Job& job, std::vector<ResolvedPhase>& phases);

// The job as the phase changes it, with no length and no phases.
schema::Job JobInPhase(const schema::Job& job, const schema::Phase& phase);

// Makes the phase's keys those in which `own` differs from `job`. Both are resolved.
void SetDifferences(const schema::Job& job, const schema::Job& own, schema::Phase& phase);

// Call after ResolveCluster. Leaves the job with the keys of its main phase and a length, and each
// phase with the keys in which it differs from that. Resolving twice changes nothing.
absl::StatusOr<std::vector<ResolvedPhase>> ResolvePhases(schema::Scenario& scenario,
                                                         const JobResolver& resolve,
                                                         Warnings& warnings);

// An error of one phase's job, under a key of that phase.
absl::Status InPhase(const absl::Status& status, size_t phase);

// Adds each warning once, with the phases that it is about unless it is about all.
void AddPhaseWarnings(const std::vector<Warnings>& by_phase, Warnings& warnings);

}  // namespace goodputsim::scenarios
