// The shape of a decoder-only transformer or hybrid, and what follows from the shape alone.
//
//   Transformer llama{.layers = 32, .hidden = 4096, .ffn = 14336, .heads = 32, .kv_heads = 8,
//                     .head_dim = 128, .vocab = 128256, .gated_mlp = true};
//   Parameters(llama);  // 8,030,261,248
//
// A layer is a mixer, which carries information between tokens, and then an MLP. Either may be
// absent. scenarios/schema/model.proto explains each size.
#pragma once

#include <cstdint>
#include <vector>

namespace goodputsim::workloads {

enum class Mixer : uint8_t { kFull, kSliding, kChunked, kMamba, kLinear, kNone };
enum class MlpKind : uint8_t { kDense, kExperts, kNone };

struct LayerKind {
  friend auto operator<=>(const LayerKind&, const LayerKind&) = default;
  bool attends() const { return mixer <= Mixer::kChunked; }

  Mixer mixer = Mixer::kFull;
  MlpKind mlp = MlpKind::kDense;
  bool shares_kv = false;
  bool has_indexer = false;
};

// Low-rank projections of queries, keys and values. In use when kv_rank > 0.
struct LatentAttention {
  int q_rank = 0;  // 0: a full projection.
  int kv_rank = 0;
  int rope_dim = 0;  // The part of a key that all heads share.
  int v_head_dim = 0;
};

// In use when top_k > 0.
struct SparseAttention {
  int heads = 0;
  int head_dim = 0;
  int top_k = 0;
  std::vector<int> shared_layers = {};  // Sorted.
};

// Of one kind of layer. In Transformer::full, 0 stands for the model's own.
struct AttentionHeads {
  int kv_heads = 0;
  int head_dim = 0;
  int value_dim = 0;
  bool keys_are_values = false;
};

// Mamba-2 or Gated DeltaNet. Each head keeps a state of key_dim x value_dim. In Mamba-2's words,
// key heads are groups, key_dim is the state, and B and C are the keys and queries.
struct Recurrence {
  double key_width() const { return static_cast<double>(key_heads) * key_dim; }
  double value_width() const { return static_cast<double>(heads) * value_dim; }
  double conv_width() const { return 2 * key_width() + value_width(); }
  // Queries, keys, values, the output's gate, and each head's scalars.
  double input_width() const { return conv_width() + value_width() + heads * (delta_rule ? 2 : 1); }
  double state_values() const { return value_width() * key_dim; }
  // To write the state and to read it, and under the delta rule also to read it before writing.
  double StateFlopsPerToken() const { return (delta_rule ? 6 : 4) * state_values(); }

  int heads = 0;
  int value_dim = 0;
  int key_heads = 0;
  int key_dim = 0;
  int conv = 0;
  int chunk = 0;
  bool delta_rule = false;
};

struct LayerEmbedding {
  int width = 0;
  int vocab = 0;
};

struct Transformer {
  LayerKind KindOf(int layer) const;
  // The layer of a multi-token prediction module.
  LayerKind PredictionKind() const;
  AttentionHeads HeadsOf(const LayerKind& kind) const;
  const Recurrence& RecurrenceOf(const LayerKind& kind) const {
    return kind.mixer == Mixer::kMamba ? mamba : linear;
  }
  // The mean over a sequence's queries, after the causal mask.
  double KeysPerQuery(const LayerKind& kind, double sequence_length) const;

  bool is_latent() const { return latent.kv_rank > 0; }
  bool is_sparse(const LayerKind& kind) const {
    return sparse.top_k > 0 && kind.mixer == Mixer::kFull;
  }
  int query_input() const { return latent.q_rank > 0 ? latent.q_rank : hidden; }
  int expert_input() const { return expert_latent > 0 ? expert_latent : hidden; }
  int FfnOf(const LayerKind& kind) const {
    return kind.shares_kv && shared_kv_ffn > 0 ? shared_kv_ffn : ffn;
  }
  // Of all shared experts together.
  double shared_ffn() const {
    return static_cast<double>(shared_experts) *
           (shared_expert_ffn > 0 ? shared_expert_ffn : expert_ffn);
  }

  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int vocab = 0;
  bool gated_mlp = false;
  bool tied_embeddings = false;
  bool bias = false;
  int learned_positions = 0;
  int experts = 0;
  int top_k = 0;
  int expert_ffn = 0;
  int shared_experts = 0;
  int dense_layers = 0;
  int expert_period = 1;
  int sliding_window = 0;
  int full_attention_period = 0;
  LatentAttention latent = {};
  // Both repeat. Where one is empty, the periods above decide.
  std::vector<Mixer> mixers = {};
  std::vector<MlpKind> mlps = {};
  int attention_chunk = 0;
  bool attention_gate = false;
  AttentionHeads full = {};
  SparseAttention sparse = {};
  Recurrence mamba = {};
  Recurrence linear = {};
  int shared_expert_ffn = 0;
  int expert_latent = 0;
  int expert_groups = 1;
  int top_groups = 1;
  int prediction_layers = 0;
  int shared_kv_layers = 0;
  int shared_kv_ffn = 0;
  LayerEmbedding layer_embedding = {};
};

// Counts are doubles, which are exact up to 9e15 and cannot overflow. These two leave out
// multi-token prediction, as published counts do.
double Parameters(const Transformer& model);
// Those that one token meets, with both embedding tables.
double ActiveParameters(const Transformer& model);
// The modules share the model's embedding and output layer.
double PredictionParameters(const Transformer& model);

// Forward and backward, as in the MFU of Chowdhery et al. (PaLM): 6 for each matmul weight that
// the token meets, and 6 x heads x (head_dim + value_dim) x keys in each layer. Keys are the whole
// sequence, window, chunk or top_k: the causal mask is not deducted, and recomputation is not
// added. Recurrent states, indexers and multi-token prediction count too.
double ModelFlopsPerToken(const Transformer& model, int64_t sequence_length);
// The matmul weights of that count. Two of each one's six FLOPs are for its gradient.
double ActiveMatmulWeights(const Transformer& model);

}  // namespace goodputsim::workloads
