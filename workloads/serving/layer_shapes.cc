#include "workloads/serving/layer_shapes.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::workloads {
namespace {

constexpr double kRecurrentStateBytes = 4;
// A fused residual and norm reads two streams and writes two.
constexpr double kNormPasses = 4;

void AddLatentProjections(const Transformer& model, LayerShape& shape) {
  const LatentAttention& latent = model.latent;
  AttentionCore& core = shape.core;
  shape.matrices.push_back(
      {1.0 * model.hidden, 1.0 * latent.q_rank + latent.kv_rank + latent.rope_dim});
  shape.matrices.push_back({1.0 * model.query_input(), core.heads * core.head_dim});
  shape.matrices.push_back(
      {1.0 * latent.kv_rank, core.heads * (core.head_dim - latent.rope_dim + core.value_dim)});
  // Every rank keeps the whole latent.
  core.kv_heads = 1;
  core.read_values = latent.kv_rank + latent.rope_dim;
}

void AddAttention(const Transformer& model, int tensor, LayerShape& shape) {
  const LayerKind& kind = shape.kind;
  const AttentionHeads own = model.HeadsOf(kind);
  AttentionCore& core = shape.core;
  // With more ranks than key heads, each rank keeps a copy of one.
  core = {.heads = static_cast<double>(model.heads) / tensor,
          .kv_heads = std::ceil(static_cast<double>(own.kv_heads) / tensor),
          .head_dim = static_cast<double>(own.head_dim),
          .value_dim = static_cast<double>(own.value_dim),
          .sees_window = kind.mixer != Mixer::kFull || model.is_sparse(kind),
          .keeps_window = kind.mixer != Mixer::kFull,
          .shares_kv = kind.shares_kv};
  core.read_values = core.kv_heads * (core.head_dim + core.value_dim);
  const double hidden = model.hidden;
  const double output = core.heads * core.value_dim;
  if (model.is_latent()) {
    AddLatentProjections(model, shape);
  } else {
    const double projections = kind.shares_kv ? 0 : own.keys_are_values ? 1 : 2;
    shape.matrices.push_back({hidden, (core.heads + projections * core.kv_heads) * core.head_dim});
  }
  if (model.attention_gate) shape.matrices.push_back({hidden, output});
  shape.matrices.push_back({output, hidden});
  shape.elementwise_values += 2 * (core.heads * core.head_dim + core.read_values);
  if (!kind.has_indexer) return;
  shape.indexer_heads = model.sparse.heads;
  shape.indexer_dim = model.sparse.head_dim;
  shape.matrices.push_back({1.0 * model.query_input(), shape.indexer_heads * shape.indexer_dim});
  shape.matrices.push_back({hidden, shape.indexer_heads + shape.indexer_dim});
}

void AddRecurrence(const Transformer& model, int tensor, LayerShape& shape) {
  Recurrence mixer = model.RecurrenceOf(shape.kind);
  mixer.heads /= tensor;
  mixer.key_heads = std::max(1, mixer.key_heads / tensor);
  shape.matrices.push_back({1.0 * model.hidden, mixer.input_width()});
  shape.matrices.push_back({mixer.value_width(), 1.0 * model.hidden});
  shape.state_bytes = mixer.state_values() * kRecurrentStateBytes +
                      mixer.conv_width() * (mixer.conv - 1) * kActivationBytes;
  shape.state_flops = mixer.StateFlopsPerToken();
  shape.elementwise_values += 4 * mixer.conv_width() + 3 * mixer.value_width();
}

std::vector<WeightMatrix> MlpMatrices(const Transformer& model, double in, double width) {
  return {{in, (model.gated_mlp ? 2 : 1) * width}, {width, in}};
}

void AddMlp(const Transformer& model, double width, LayerShape& shape) {
  for (const WeightMatrix& matrix : MlpMatrices(model, model.hidden, width))
    shape.matrices.push_back(matrix);
  shape.elementwise_values += (model.gated_mlp ? 3 : 2) * width;
}

void AddExperts(const Transformer& model, const ServingLayout& layout, LayerShape& shape) {
  const double hidden = model.hidden;
  shape.matrices.push_back({hidden, 1.0 * model.experts, /*quantised=*/false});
  if (model.expert_latent > 0) {
    shape.matrices.push_back({hidden, 1.0 * model.expert_latent});
    shape.matrices.push_back({1.0 * model.expert_latent, hidden});
  }
  if (model.shared_experts > 0) AddMlp(model, model.shared_ffn() / layout.tensor, shape);
  shape.experts = std::ceil(static_cast<double>(model.experts) / layout.expert);
  shape.expert = MlpMatrices(model, model.expert_input(),
                             static_cast<double>(model.expert_ffn) / layout.expert_tensor());
}

}  // namespace

LayerShape ShapeOfLayer(const Transformer& model, const LayerKind& kind,
                        const ServingLayout& layout) {
  LayerShape shape = {kind};
  const double hidden = model.hidden;
  if (kind.attends()) {
    AddAttention(model, layout.tensor, shape);
  } else if (kind.mixer != Mixer::kNone) {
    AddRecurrence(model, layout.tensor, shape);
  }
  if (kind.mlp == MlpKind::kDense) AddMlp(model, 1.0 * model.FfnOf(kind) / layout.tensor, shape);
  if (kind.mlp == MlpKind::kExperts) AddExperts(model, layout, shape);
  if (const double width = model.layer_embedding.width; width > 0) {
    shape.matrices.push_back({hidden, 2 * width});
    shape.matrices.push_back({width, hidden});
  }
  const int halves = (kind.mixer != Mixer::kNone ? 1 : 0) + (kind.mlp != MlpKind::kNone ? 1 : 0);
  shape.elementwise_values += halves * kNormPasses * hidden;
  for (const WeightMatrix& matrix : shape.matrices)
    shape.widest_output = std::max(shape.widest_output, matrix.out);
  return shape;
}

int AttentionWindow(const Transformer& model) {
  int window = 0;
  for (int layer = 0; layer < model.layers; ++layer) {
    const LayerKind kind = model.KindOf(layer);
    if (kind.mixer == Mixer::kSliding) window = std::max(window, model.sliding_window);
    if (kind.mixer == Mixer::kChunked) window = std::max(window, model.attention_chunk);
    if (model.is_sparse(kind)) window = std::max(window, model.sparse.top_k);
  }
  return window;
}

double ExpertsTouched(double experts, double top_k, double tokens) {
  return experts * (1 - std::pow(1 - top_k / experts, tokens));
}

}  // namespace goodputsim::workloads
