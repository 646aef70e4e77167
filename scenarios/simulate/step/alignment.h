// Fits a job to the room that it has: under an aligned placement only whole groups go in a
// scale-up domain, and under a site's power limit the user cannot know the number of nodes.
//
//   ChooseReplicas(scenario, cluster);
//   ASSIGN_OR_RETURN(JobMaker make, ResolveJob(scenario, warnings));
//   RETURN_IF_ERROR(CheckAlignment(scenario, cluster));
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "topology/cluster/cluster.h"
#include "workloads/layout/layout.h"

namespace goodputsim::scenarios {

// The ranks that an aligned placement keeps together.
int AlignedGroupOf(const schema::Placement& placement, const workloads::Layout& layout);

// In those two cases, sets an unset job.parallelism.data to the most replicas that work.
void ChooseReplicas(schema::Scenario& scenario, const topology::Cluster& cluster);

// Refuses an aligned placement that cannot hold the job.
absl::Status CheckAlignment(const schema::Scenario& resolved, const topology::Cluster& cluster);

// The accelerator of each rank.
absl::StatusOr<std::vector<AcceleratorId>> PlaceJob(const schema::Scenario& resolved,
                                                    const topology::Cluster& cluster,
                                                    const workloads::Layout& layout);

}  // namespace goodputsim::scenarios
