// The shape of a decoder-only transformer, and what follows from the shape alone.
//
//   Transformer llama{.layers = 32, .hidden = 4096, .ffn = 14336, .heads = 32, .kv_heads = 8,
//                     .head_dim = 128, .vocab = 128256, .gated_mlp = true};
//   Parameters(llama);  // 8,030,261,248
#pragma once

#include <cstdint>

namespace goodputsim::workloads {

// Low-rank projections of queries, keys and values. In use when kv_rank > 0.
struct LatentAttention {
  int q_rank = 0;  // 0: a full projection.
  int kv_rank = 0;
  int rope_dim = 0;  // The part of a key that all heads share.
  int v_head_dim = 0;
};

struct LayerKind {
  static constexpr int kCount = 4;
  int index() const { return (has_experts ? 2 : 0) + (windowed ? 1 : 0); }

  bool has_experts = false;
  bool windowed = false;
};

struct Transformer {
  LayerKind KindOf(int layer) const;
  bool is_latent() const { return latent.kv_rank > 0; }
  int value_dim() const { return is_latent() ? latent.v_head_dim : head_dim; }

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
};

// Counts are doubles, which are exact up to 9e15 and cannot overflow.
double Parameters(const Transformer& model);
// Those that one token meets, with both embedding tables.
double ActiveParameters(const Transformer& model);

// Forward and backward, as in the MFU of Chowdhery et al. (PaLM): 6 for each matmul weight that
// the token meets, and 6 x heads x (head_dim + value_dim) x keys in each layer. Keys are the whole
// sequence or window: the causal mask is not deducted, and recomputation is not added.
double ModelFlopsPerToken(const Transformer& model, int64_t sequence_length);

}  // namespace goodputsim::workloads
