// What one accelerator of a replica holds of each layer. Its memory and its time both follow.
#pragma once

#include <vector>

#include "workloads/serving/deployment.h"

namespace goodputsim::workloads {

// Between kernels, and of the embedding, the output layer and routers in any precision.
inline constexpr double kActivationBytes = 2;

struct WeightMatrix {
  double values() const { return in * out; }

  double in;
  double out;
  bool quantised = true;
};

struct AttentionCore {
  double heads = 0;  // 0 in a layer without attention.
  double kv_heads = 0;
  double head_dim = 0;
  double value_dim = 0;
  double read_values = 0;  // Of each key that a query sees.
  bool sees_window = false;
  bool keeps_window = false;  // Sparse attention sees few keys, but keeps all.
  bool shares_kv = false;
};

struct LayerShape {
  // Of its KV cache.
  double values_per_token() const { return (core.shares_kv ? 0 : core.read_values) + indexer_dim; }

  LayerKind kind;
  std::vector<WeightMatrix> matrices = {};  // Those that every token meets.
  std::vector<WeightMatrix> expert = {};    // Of one routed expert.
  double experts = 0;
  AttentionCore core = {};
  double indexer_heads = 0;
  double indexer_dim = 0;
  double state_bytes = 0;  // Of a recurrent mixer, for each request.
  double state_flops = 0;  // For each token.
  double widest_output = 0;
  double elementwise_values = 0;  // Read or written for each token by small kernels.
};

LayerShape ShapeOfLayer(const Transformer& model, const LayerKind& kind,
                        const ServingLayout& layout);

// The most keys that a layer with a window sees, or 0.
int AttentionWindow(const Transformer& model);

// Of `experts`, when each token picks `top_k` evenly at random.
double ExpertsTouched(double experts, double top_k, double tokens);

}  // namespace goodputsim::workloads
