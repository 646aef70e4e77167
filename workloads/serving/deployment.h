// A model as one replica serves it. scenarios/schema/serving_engine.proto explains each cost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sim/serving/pool_model.h"
#include "workloads/accelerator/accelerator.h"
#include "workloads/models/transformer.h"

namespace goodputsim::workloads {

// A stage's accelerators are numbered by rank of attention, and within it by tensor rank.
struct ServingLayout {
  int stage_size() const { return std::max(tensor, expert); }
  int size() const { return pipeline * stage_size(); }
  int attention_ranks() const { return stage_size() / tensor; }
  // The ranks that divide one expert.
  int expert_tensor() const { return stage_size() / expert; }

  int tensor = 1;
  int pipeline = 1;
  int expert = 1;
};

struct ServingKernels {
  double arithmetic = 1;
  double fp4_arithmetic = 1;
  double weights = 1;
  double expert_arithmetic = 1;
  double expert_weights = 1;
  double prefill_attention = 1;
  double decode_attention = 1;
  double latent_attention = 1;
  double latency = 1;
  double all_reduce_latency = 1;
  double all_reduce = 1;
  double dispatch_latency = 1;
  double dispatch = 1;
  double expert_spread = 1;
};

struct EngineCosts {
  double step_s = 0;
  double sequence_s = 0;
  double launch_s = 0;
  double expert_launch_s = 0;
  double layer_kernels = 0;
  double expert_kernels = 0;
  double latent_kernels = 0;
  double elementwise_traffic = 1;
};

struct Deployment {
  Transformer model;
  Accelerator accelerator;
  ServingLayout layout = {};
  Precision precision = Precision::kBf16;  // Of the matmuls, which may be wider than the weights.
  double weight_bytes = 2;                 // With its share of the scales.
  double kv_bytes = 2;
  sim::EngineRules rules = {};
  int largest_graph = 0;
  double all_reduce_bytes = 2;
  std::optional<double> draft_cost = {};
  EngineCosts costs = {};
  ServingKernels kernels = {};
};

}  // namespace goodputsim::workloads
