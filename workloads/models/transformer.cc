#include "workloads/models/transformer.h"

#include <algorithm>

namespace goodputsim::workloads {
namespace {

// Weights that matmuls use, and the biases and norm gains beside them.
struct WeightCount {
  void Add(const WeightCount& other, double times = 1) {
    matrices += times * other.matrices;
    vectors += times * other.vectors;
  }
  double matrices = 0;
  double vectors = 0;
};

WeightCount LinearWeights(const Transformer& model, double in, double out) {
  return {in * out, model.bias ? out : 0};
}

WeightCount NormWeights(const Transformer& model, double width) {
  return {0, model.bias ? 2 * width : width};
}

WeightCount AttentionWeights(const Transformer& model) {
  const double heads = model.heads;
  WeightCount count = LinearWeights(model, heads * model.value_dim(), model.hidden);
  if (!model.is_latent()) {
    count.Add(LinearWeights(model, model.hidden, (heads + 2 * model.kv_heads) * model.head_dim));
    return count;
  }
  const LatentAttention& latent = model.latent;
  const int query_input = latent.q_rank > 0 ? latent.q_rank : model.hidden;
  count.Add(LinearWeights(model, model.hidden, latent.q_rank + latent.kv_rank + latent.rope_dim));
  count.Add(NormWeights(model, latent.q_rank + latent.kv_rank));
  count.Add(LinearWeights(model, query_input, heads * model.head_dim));
  count.Add(LinearWeights(model, latent.kv_rank,
                          heads * (model.head_dim - latent.rope_dim + latent.v_head_dim)));
  return count;
}

WeightCount MlpWeights(const Transformer& model, double width) {
  WeightCount count = LinearWeights(model, width, model.hidden);
  count.Add(LinearWeights(model, model.hidden, width), model.gated_mlp ? 2 : 1);
  return count;
}

// With `routed` of each layer's routed experts.
WeightCount LayerWeights(const Transformer& model, int routed) {
  WeightCount count;
  for (int layer = 0; layer < model.layers; ++layer) {
    count.Add(NormWeights(model, model.hidden), 2);
    count.Add(AttentionWeights(model));
    if (model.KindOf(layer).has_experts) {
      count.Add(LinearWeights(model, model.hidden, model.experts));
      count.Add(MlpWeights(model, model.expert_ffn), routed + model.shared_experts);
    } else {
      count.Add(MlpWeights(model, model.ffn));
    }
  }
  return count;
}

double ParametersWith(const Transformer& model, int routed) {
  WeightCount count = LayerWeights(model, routed);
  count.Add(NormWeights(model, model.hidden));
  const double rows = (model.tied_embeddings ? 1.0 : 2.0) * model.vocab + model.learned_positions;
  return count.matrices + count.vectors + rows * model.hidden;
}

}  // namespace

LayerKind Transformer::KindOf(int layer) const {
  const bool sees_all = full_attention_period > 0 && (layer + 1) % full_attention_period == 0;
  return {.has_experts = experts > 0 && layer >= dense_layers && (layer + 1) % expert_period == 0,
          .windowed = sliding_window > 0 && !sees_all};
}

double Parameters(const Transformer& model) { return ParametersWith(model, model.experts); }

double ActiveParameters(const Transformer& model) { return ParametersWith(model, model.top_k); }

double ModelFlopsPerToken(const Transformer& model, int64_t sequence_length) {
  const double output_weights = static_cast<double>(model.vocab) * model.hidden;
  double keys = 0;
  for (int layer = 0; layer < model.layers; ++layer) {
    const int64_t window = model.KindOf(layer).windowed ? model.sliding_window : sequence_length;
    keys += static_cast<double>(std::min(window, sequence_length));
  }
  return 6 * (LayerWeights(model, model.top_k).matrices + output_weights) +
         6 * keys * model.heads * (model.head_dim + model.value_dim());
}

}  // namespace goodputsim::workloads
