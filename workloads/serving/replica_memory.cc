#include "workloads/serving/replica_memory.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "workloads/layout/layer_split.h"
#include "workloads/memory/footprint.h"
#include "workloads/serving/layer_shapes.h"

namespace goodputsim::workloads {
namespace {

constexpr double kMib = 1 << 20;
// Live at once in a step: copies of the residual stream, and of the logits in fp32.
constexpr double kLiveStreams = 4;
constexpr double kLogitBytes = 8;

struct StageBytes {
  double weights = 0;
  double values_per_token = 0;  // Of the activations.
  KvBytes kv;
};

StageBytes BytesOfLayer(const Deployment& deployment, const LayerShape& shape) {
  const Transformer& model = deployment.model;
  StageBytes bytes;
  for (const WeightMatrix& matrix : shape.matrices)
    bytes.weights +=
        matrix.values() * (matrix.quantised ? deployment.weight_bytes : kActivationBytes);
  for (const WeightMatrix& matrix : shape.expert)
    bytes.weights += shape.experts * matrix.values() * deployment.weight_bytes;
  bytes.weights += kActivationBytes * model.layer_embedding.width * model.layer_embedding.vocab;
  // An activation function's output is half as wide as its input.
  bytes.values_per_token = 1.5 * shape.widest_output;
  if (!shape.expert.empty()) {
    const ServingLayout& layout = deployment.layout;
    const double rows = 1.0 * model.top_k * layout.attention_ranks() / layout.expert;
    bytes.values_per_token =
        std::max(bytes.values_per_token, rows * (shape.expert[0].in + 1.5 * shape.expert[0].out));
  }
  (shape.core.keeps_window ? bytes.kv.per_window_token : bytes.kv.per_token) =
      shape.values_per_token() * deployment.kv_bytes;
  bytes.kv.state = shape.state_bytes;
  return bytes;
}

StageBytes BytesOfLayers(const Deployment& deployment, const ServingLayout& layout, int first,
                         int count) {
  std::map<LayerKind, double> kinds;
  for (int layer = first; layer < first + count; ++layer) ++kinds[deployment.model.KindOf(layer)];
  StageBytes sum;
  for (const auto& [kind, layers] : kinds) {
    const StageBytes one = BytesOfLayer(deployment, ShapeOfLayer(deployment.model, kind, layout));
    sum.weights += layers * one.weights;
    sum.values_per_token = std::max(sum.values_per_token, one.values_per_token);
    sum.kv = {sum.kv.per_token + layers * one.kv.per_token,
              sum.kv.per_window_token + layers * one.kv.per_window_token,
              sum.kv.state + layers * one.kv.state};
  }
  return sum;
}

double RoomForKv(const Deployment& deployment, const MemoryPolicy& policy, double weights,
                 double activations) {
  const double memory = deployment.accelerator.memory_bytes;
  const double left = memory - weights - activations;
  const double fraction = policy.fraction.value_or(1);
  if (policy.rule == MemoryRule::kFree) return std::min(left, fraction * left);
  if (policy.rule == MemoryRule::kTotal) return left - (1 - fraction) * memory;
  // SGLang's estimate of what a step needs.
  const double reserve = kMib * (512 + 1.5 * deployment.rules.max_batch_tokens +
                                 2.0 * deployment.largest_graph + 128.0 * deployment.layout.size());
  return std::min(left, (policy.fraction ? fraction * memory : memory - reserve) - weights);
}

// `cache` is of all layers, and the stage holds `share` of it.
sim::KvLayout LayOutKv(const KvBytes& cache, double share, double room, const Transformer& model,
                       const MemoryPolicy& policy) {
  constexpr double kMostBlocks = 1e15;
  // Where nothing grows, a block is a measure of size only.
  const double token_bytes = cache.per_token > 0          ? cache.per_token
                             : cache.per_window_token > 0 ? cache.per_window_token
                                                          : std::max(1.0, cache.state);
  const double block_bytes = token_bytes * policy.block_tokens;
  const double blocks = std::clamp(room / share / block_bytes, 0.0, kMostBlocks);
  return {.block_shift = std::countr_zero(static_cast<unsigned>(policy.block_tokens)),
          .blocks = policy.capacity_tokens ? *policy.capacity_tokens / policy.block_tokens
                                           : static_cast<int64_t>(blocks),
          .grows = cache.per_token > 0,
          .window = AttentionWindow(model),
          .window_blocks_per_token = cache.per_window_token / block_bytes,
          .state_blocks = cache.state / block_bytes};
}

}  // namespace

KvBytes KvBytesOf(const Deployment& deployment, int tensor) {
  return BytesOfLayers(deployment, {.tensor = tensor}, 0, deployment.model.layers).kv;
}

ReplicaMemory MemoryOfReplica(const Deployment& deployment, const MemoryPolicy& policy) {
  const Transformer& model = deployment.model;
  const ServingLayout& layout = deployment.layout;
  const sim::EngineRules& rules = deployment.rules;
  const KvBytes cache = KvBytesOf(deployment, layout.tensor);
  const double table = kActivationBytes * model.vocab * model.hidden / layout.tensor;
  const std::vector<int> layers = SplitLayers(model.layers, layout.pipeline);
  ReplicaMemory tightest;
  double least_room = __builtin_inf();
  double all_weights = 0;
  for (int stage = 0, first = 0; stage < layout.pipeline; first += layers[stage++]) {
    const StageBytes bytes = BytesOfLayers(deployment, layout, first, layers[stage]);
    const bool last = stage + 1 == layout.pipeline;
    const int tables =
        (stage == 0 ? 1 : 0) + (last && !(model.tied_embeddings && stage == 0) ? 1 : 0);
    double weights = bytes.weights + tables * table;
    if (last && rules.draft_tokens > 0)
      weights += bytes.weights / layers[stage] *
                 deployment.draft_cost.value_or(1.0 / model.layers) * model.layers;
    const double sampled =
        std::min(rules.max_batch * (1.0 + rules.draft_tokens), 1.0 * rules.max_batch_tokens);
    const double activations = kRuntimeBytes + (last ? kLogitBytes * sampled * model.vocab : 0) +
                               kActivationBytes * rules.max_batch_tokens *
                                   (kLiveStreams * model.hidden + bytes.values_per_token);
    const double room = RoomForKv(deployment, policy, weights, activations);
    const double share = static_cast<double>(layers[stage]) / model.layers;
    all_weights += weights;
    if (room / share >= least_room) continue;
    least_room = room / share;
    tightest = {weights, activations, room, LayOutKv(cache, share, room, model, policy)};
  }
  tightest.all_weight_bytes = all_weights;
  return tightest;
}

}  // namespace goodputsim::workloads
