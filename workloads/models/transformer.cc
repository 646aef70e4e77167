#include "workloads/models/transformer.h"

#include <algorithm>
#include <cmath>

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

WeightCount IndexerWeights(const Transformer& model) {
  const SparseAttention& sparse = model.sparse;
  const double queries = static_cast<double>(sparse.heads) * sparse.head_dim;
  return {model.query_input() * queries + 1.0 * model.hidden * (sparse.head_dim + sparse.heads),
          2.0 * sparse.head_dim};
}

WeightCount AttentionWeights(const Transformer& model, const LayerKind& kind) {
  const double heads = model.heads;
  const AttentionHeads own = model.HeadsOf(kind);
  WeightCount count = LinearWeights(model, heads * own.value_dim, model.hidden);
  if (model.attention_gate) count.Add(LinearWeights(model, model.hidden, heads * own.value_dim));
  if (kind.has_indexer) count.Add(IndexerWeights(model));
  count.Add(LinearWeights(model, model.query_input(), heads * own.head_dim));
  if (!model.is_latent()) {
    const double projections = kind.shares_kv ? 0 : own.keys_are_values ? 1 : 2;
    count.Add(LinearWeights(model, model.hidden, projections * own.kv_heads * own.head_dim));
    return count;
  }
  const LatentAttention& latent = model.latent;
  count.Add(LinearWeights(model, model.hidden, latent.q_rank + latent.kv_rank + latent.rope_dim));
  count.Add(NormWeights(model, latent.q_rank + latent.kv_rank));
  count.Add(LinearWeights(model, latent.kv_rank,
                          heads * (own.head_dim - latent.rope_dim + own.value_dim)));
  return count;
}

WeightCount RecurrentWeights(const Transformer& model, const Recurrence& mixer) {
  const double filters = mixer.conv_width() * mixer.conv;
  // Decays, skip connections, the convolution's bias and the gated norm.
  const double others = mixer.delta_rule
                            ? 2 * mixer.heads + mixer.value_dim
                            : 3 * mixer.heads + mixer.conv_width() + mixer.value_width();
  return {model.hidden * (mixer.input_width() + mixer.value_width()), filters + others};
}

WeightCount MlpWeights(const Transformer& model, double in, double width) {
  WeightCount count = LinearWeights(model, width, in);
  count.Add(LinearWeights(model, in, width), model.gated_mlp ? 2 : 1);
  return count;
}

// With `routed` of the routed experts.
WeightCount LayerWeights(const Transformer& model, const LayerKind& kind, int routed) {
  WeightCount count;
  if (kind.mixer != Mixer::kNone) {
    count.Add(NormWeights(model, model.hidden));
    count.Add(kind.attends() ? AttentionWeights(model, kind)
                             : RecurrentWeights(model, model.RecurrenceOf(kind)));
  }
  if (kind.mlp != MlpKind::kNone) count.Add(NormWeights(model, model.hidden));
  if (kind.mlp == MlpKind::kDense) count.Add(MlpWeights(model, model.hidden, model.FfnOf(kind)));
  if (kind.mlp == MlpKind::kExperts) {
    count.Add(LinearWeights(model, model.hidden, model.experts));
    count.Add(MlpWeights(model, model.expert_input(), model.expert_ffn), routed);
    if (model.shared_experts > 0) count.Add(MlpWeights(model, model.hidden, model.shared_ffn()));
    count.matrices += 2.0 * model.hidden * model.expert_latent;
  }
  if (const double width = model.layer_embedding.width; width > 0) {
    count.Add({3 * width * model.hidden, width * model.layer_embedding.vocab + model.hidden});
  }
  return count;
}

WeightCount PredictionWeights(const Transformer& model, int routed) {
  WeightCount count = LayerWeights(model, model.PredictionKind(), routed);
  count.Add(LinearWeights(model, 2.0 * model.hidden, model.hidden));
  count.Add(NormWeights(model, model.hidden), 3);
  return count;
}

double ParametersWith(const Transformer& model, int routed) {
  WeightCount count = NormWeights(model, model.hidden);
  for (int layer = 0; layer < model.layers; ++layer) {
    count.Add(LayerWeights(model, model.KindOf(layer), routed));
  }
  const double rows = (model.tied_embeddings ? 1.0 : 2.0) * model.vocab + model.learned_positions;
  return count.matrices + count.vectors + rows * model.hidden;
}

// The most keys that a query sees.
double Reach(const Transformer& model, const LayerKind& kind, double length) {
  if (kind.mixer == Mixer::kSliding) return std::min<double>(model.sliding_window, length);
  if (kind.mixer == Mixer::kChunked) return std::min<double>(model.attention_chunk, length);
  return model.is_sparse(kind) ? std::min<double>(model.sparse.top_k, length) : length;
}

// Forward, beyond the matmuls with weights.
double MixerFlopsPerToken(const Transformer& model, const LayerKind& kind, double length) {
  if (kind.mixer == Mixer::kNone) return 0;
  if (!kind.attends()) return model.RecurrenceOf(kind).StateFlopsPerToken();
  const AttentionHeads own = model.HeadsOf(kind);
  const double indexer = kind.has_indexer ? length * model.sparse.heads * model.sparse.head_dim : 0;
  return 2 * (Reach(model, kind, length) * model.heads * (own.head_dim + own.value_dim) + indexer);
}

}  // namespace

LayerKind Transformer::KindOf(int layer) const {
  const bool sees_all = full_attention_period > 0 && (layer + 1) % full_attention_period == 0;
  const bool routes = experts > 0 && layer >= dense_layers && (layer + 1) % expert_period == 0;
  LayerKind kind = {sliding_window > 0 && !sees_all ? Mixer::kSliding : Mixer::kFull,
                    routes ? MlpKind::kExperts : MlpKind::kDense,
                    layer >= layers - shared_kv_layers};
  if (!mixers.empty()) kind.mixer = mixers[layer % mixers.size()];
  if (!mlps.empty()) kind.mlp = mlps[layer % mlps.size()];
  kind.has_indexer = is_sparse(kind) && !std::ranges::binary_search(sparse.shared_layers, layer);
  return kind;
}

LayerKind Transformer::PredictionKind() const {
  return {.mlp = experts > 0 ? MlpKind::kExperts : MlpKind::kDense,
          .has_indexer = sparse.top_k > 0};
}

AttentionHeads Transformer::HeadsOf(const LayerKind& kind) const {
  AttentionHeads own = kind.mixer == Mixer::kFull ? full : AttentionHeads();
  if (own.kv_heads == 0) own.kv_heads = kv_heads;
  if (own.head_dim == 0) own.head_dim = head_dim;
  own.value_dim = is_latent() ? latent.v_head_dim : own.head_dim;
  return own;
}

double Transformer::KeysPerQuery(const LayerKind& kind, double sequence_length) const {
  const double reach = Reach(*this, kind, sequence_length);
  if (kind.mixer != Mixer::kChunked) return reach * (1 - reach / sequence_length / 2);
  const double rest = std::fmod(sequence_length, reach);
  return ((sequence_length - rest) * reach + rest * rest) / 2 / sequence_length;
}

double Parameters(const Transformer& model) { return ParametersWith(model, model.experts); }

double ActiveParameters(const Transformer& model) { return ParametersWith(model, model.top_k); }

double PredictionParameters(const Transformer& model) {
  const WeightCount count = PredictionWeights(model, model.experts);
  return model.prediction_layers * (count.matrices + count.vectors);
}

double ModelFlopsPerToken(const Transformer& model, int64_t sequence_length) {
  const auto length = static_cast<double>(sequence_length);
  const double output_weights = static_cast<double>(model.vocab) * model.hidden;
  double forward = 2 * output_weights;
  for (int layer = 0; layer < model.layers; ++layer) {
    const LayerKind kind = model.KindOf(layer);
    forward += 2 * LayerWeights(model, kind, model.top_k).matrices +
               MixerFlopsPerToken(model, kind, length);
  }
  forward += model.prediction_layers *
             (2 * (PredictionWeights(model, model.top_k).matrices + output_weights) +
              MixerFlopsPerToken(model, model.PredictionKind(), length));
  return 3 * forward;
}

double ActiveMatmulWeights(const Transformer& model) {
  const double output_weights = static_cast<double>(model.vocab) * model.hidden;
  double weights = output_weights;
  for (int layer = 0; layer < model.layers; ++layer)
    weights += LayerWeights(model, model.KindOf(layer), model.top_k).matrices;
  return weights + model.prediction_layers *
                       (PredictionWeights(model, model.top_k).matrices + output_weights);
}

}  // namespace goodputsim::workloads
