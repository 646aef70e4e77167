// The memory of a replica: weights, a step's activations, and the KV cache in what is left.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/serving/kv_cache.h"
#include "workloads/serving/deployment.h"

namespace goodputsim::workloads {

// What a request's cache takes of one accelerator, or of a whole model.
struct KvBytes {
  double per_token = 0;
  double per_window_token = 0;
  double state = 0;
};

// With all layers, on one of `tensor` ranks.
KvBytes KvBytesOf(const Deployment& deployment, int tensor);

enum class MemoryRule : uint8_t { kTotal, kStatic, kFree };

struct MemoryPolicy {
  MemoryRule rule = MemoryRule::kTotal;
  std::optional<double> fraction = {};
  int block_tokens = 16;
  std::optional<int64_t> capacity_tokens = {};
};

// Of the accelerator that has room for the fewest tokens.
struct ReplicaMemory {
  double weight_bytes = 0;
  double activation_bytes = 0;  // With the runtime's own.
  double kv_bytes = 0;          // Below 0 if the others alone do not fit.
  sim::KvLayout kv = {};
  double all_weight_bytes = 0;  // Of one accelerator of each stage.
};

ReplicaMemory MemoryOfReplica(const Deployment& deployment, const MemoryPolicy& policy);

}  // namespace goodputsim::workloads
