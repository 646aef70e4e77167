// The size of a checkpoint: weights and optimizer state. Each byte is written once, by the first of
// the ranks that hold it.
#pragma once

#include <span>

#include "topology/cluster/cluster.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct CheckpointBytes {
  double total = 0;
  double fullest_rank = 0;
  double fullest_node = 0;
};

CheckpointBytes CheckpointBytesOf(const StagedModel& model, double parameters,
                                  const Strategy& strategy, const topology::Cluster& cluster,
                                  std::span<const AcceleratorId> placement);

}  // namespace goodputsim::workloads
