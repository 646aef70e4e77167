// The size of a checkpoint: trained weights and optimizer state. Each byte is written once, by the
// first of the ranks that hold it.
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

// Trained parameters of the whole model.
struct SavedParameters {
  double all = 0;
  double tables = 0;  // Those of them in the embedding and the output layer.
};

CheckpointBytes CheckpointBytesOf(const StagedModel& model, SavedParameters parameters,
                                  const Strategy& strategy, const topology::Cluster& cluster,
                                  std::span<const AcceleratorId> placement);

}  // namespace goodputsim::workloads
