// From a staged model to rank programs. The ranks of stage s share program s, and the cost is
// linear in the number of ranks.
#pragma once

#include "sim/program/program.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"
#include "workloads/training/tile.h"

namespace goodputsim::workloads {

sim::Workload BuildTrainingWorkload(const StagedModel& model, const Strategy& strategy,
                                    const TransferSeconds& seconds);

// The same job as a row of tiles of this many replicas, which hold whole expert and shard groups.
// Data must be a slower axis than tensor and context.
Tile BuildTrainingTile(const StagedModel& model, const Strategy& strategy,
                       const TransferSeconds& seconds, int replicas);

}  // namespace goodputsim::workloads
