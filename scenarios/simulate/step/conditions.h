// The conditions that act on ranks: slow ranks, mixed nodes and jitter.
#pragma once

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "workloads/step/rank_conditions.h"

namespace goodputsim::scenarios {

absl::Status CheckRankConditions(const schema::Scenario& scenario, int64_t ranks);
workloads::RankConditions RankConditionsOf(const schema::Scenario& resolved);

workloads::Accelerator AcceleratorOf(const schema::Accelerator& accelerator);
// The same under the cluster's power limit.
workloads::Accelerator AcceleratorIn(const schema::Cluster& cluster,
                                     const schema::Accelerator& accelerator);

}  // namespace goodputsim::scenarios
