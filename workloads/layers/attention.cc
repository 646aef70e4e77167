// The attention half of a layer: grouped-query or latent projections around a flash or a plain
// core, with sparse attention's indexer and the traffic of context parallelism.
//
// Flash attention computes the scores that the causal mask and the window leave, and 2.5 times as
// much backward. Under sparse attention, an indexer scores every pair of tokens a tile at a time.
// Attention then reads top_k keys in latent form, or masks all scores if that is quicker.
#include <algorithm>
#include <utility>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// Operators that only view or transpose the heads for plain attention's matmuls. They cost the
// host.
constexpr double kReshapes = 8;

constexpr double kScoreBytes = 4;
constexpr double kIndexBytes = 4;

// Widths of one token on this rank.
struct HeadWidths {
  double heads;
  double head_dim;
  double value_dim;
  double query;
  double key_value;
  double output;
};

HeadWidths WidthsOf(const LayerKind& kind, const LayerWriter& layer) {
  const AttentionHeads own = layer.model.HeadsOf(kind);
  const double heads = static_cast<double>(layer.model.heads) / layer.layout.tensor;
  // With more ranks than key heads, each rank keeps a copy of one.
  const double kv_heads =
      layer.model.is_latent() ? heads : std::max(1, own.kv_heads / layer.layout.tensor);
  return {.heads = heads,
          .head_dim = static_cast<double>(own.head_dim),
          .value_dim = static_cast<double>(own.value_dim),
          .query = heads * own.head_dim,
          .key_value = kv_heads * (own.head_dim + own.value_dim),
          .output = heads * own.value_dim};
}

void WriteProjections(const LayerKind& kind, const HeadWidths& widths, LayerWriter& layer) {
  using enum Projection;
  const Transformer& model = layer.model;
  const Precision precision = layer.job.precision;
  const double hidden = model.hidden;
  const double gate = model.attention_gate ? widths.output : 0;
  if (!model.is_latent()) {
    const double projections = kind.shares_kv ? 0 : model.HeadsOf(kind).keys_are_values ? 1 : 2;
    const double key_value = widths.key_value * projections / 2;
    const double width = widths.query + gate + key_value;
    const double keys = std::min(key_value, widths.key_value / 2);
    Operator& op = layer.ColumnLinear(hidden, width, precision,
                                      {{kQuery, widths.query + gate},
                                       {projections == 1 ? kKeyAndValue : kKey, keys},
                                       {kValue, key_value - keys}});
    // Autocast makes a copy of the input for each of queries, keys and values.
    if (layer.autocasts()) op.saved_bytes *= 1 + projections;
    layer.KeepOutput(1 - key_value / 2 / width, layer.tokens() * width, op);
    return;
  }
  if (gate > 0) layer.ColumnLinear(hidden, gate, precision).saved_bytes = 0;
  const LatentAttention& latent = model.latent;
  const double ranks = latent.q_rank + latent.kv_rank + latent.rope_dim;
  layer.Linear({layer.own_tokens(), hidden, ranks}, precision,
               {{kQuery, 1.0 * latent.q_rank}, {kKeyAndValue, ranks - latent.q_rank}});
  // The heads are far wider than their latents, so selective recomputation expands them again.
  const auto expand = [&](Projection role, double in, double out, double kept_width) {
    Operator& op = layer.ColumnLinear(in, out, precision, {{role, out}});
    op.part = {RecomputePart::kProjections};
    op.freed_bytes = layer.tokens() * kept_width * layer.value_bytes;
    op.saved_bytes += op.freed_bytes;
  };
  expand(kQuery, model.query_input(), widths.query, widths.query);
  expand(kKeyAndValue, latent.kv_rank, widths.key_value - widths.heads * latent.rope_dim,
         widths.key_value);
}

// Round a ring, there is a kernel for each rank's keys, and only the rank's own have a mask.
double KernelsOf(const LayerWriter& layer) {
  return layer.job.ring_attention ? layer.layout.context : 1;
}

Operator FlashKernels(AttentionShape shape, const LayerWriter& layer) {
  const TransformerJob& job = layer.job;
  const double kernels = KernelsOf(layer);
  shape.keys_per_query /= kernels;
  shape.equal_tiles = kernels > 2;
  const AttentionKernels kind = job.framework.attention_kernels;
  const double factor = job.framework.attention_time_factor;
  const double forward_s = job.accelerator.AttentionForwardSeconds(shape, job.precision, kind);
  const double backward_s = job.accelerator.AttentionBackwardSeconds(shape, job.precision, kind);
  return {.forward = kernels * layer.TensorKernels(factor * forward_s),
          .input_gradient = kernels * layer.TensorKernels(factor * backward_s, 2)};
}

// Scores every earlier token with a few narrow heads, and picks the best. Its weights are whole on
// each tensor rank, and the ranks divide the queries.
void WriteIndexer(LayerWriter& layer) {
  const Transformer& model = layer.model;
  const SparseAttention& sparse = model.sparse;
  const double tokens = layer.tokens() / layer.layout.tensor;
  const double head_dim = sparse.head_dim;
  const double width = sparse.heads * head_dim;
  // Attention's own projections have saved both inputs.
  const auto project = [&](double in, double out) {
    layer.Linear({tokens, in, out}, layer.job.precision).saved_bytes = 0;
  };
  project(model.query_input(), width);
  project(model.hidden, head_dim + sparse.heads);
  const double keys = layer.job.sequence_length / 2.0;
  Operator op = FlashKernels({tokens * sparse.heads, keys, head_dim, /*value_dim=*/0}, layer);
  // One score for each pair of tokens is written, and read again to pick from, a tile at a time.
  op.forward = op.forward + layer.MemoryBound(2 * tokens * keys * kScoreBytes);
  op.saved_bytes = tokens * (width + head_dim) * layer.value_bytes +
                   layer.tokens() * std::min(sparse.top_k, layer.job.sequence_length) * kIndexBytes;
  layer.Add(std::move(op));
}

// What the core works on.
struct CoreShape {
  AttentionShape shape;
  double key_value;  // The width of one token's keys and values, as they go round a ring.
};

// Under sparse attention each query reads other keys, so a tile holds the heads of one query, and
// works on the latents that they share. On short sequences it is quicker to mask every score.
CoreShape ShapeOfCore(const LayerKind& kind, const HeadWidths& widths, const LayerWriter& layer) {
  const CoreShape usual = {
      {layer.tokens() * widths.heads, layer.model.KeysPerQuery(kind, layer.job.sequence_length),
       widths.head_dim, widths.value_dim},
      widths.key_value};
  if (!layer.job.flash_attention || !layer.model.is_sparse(kind)) return usual;
  CoreShape masked = usual;
  masked.shape.keys_per_query = layer.job.sequence_length / 2.0;
  CoreShape gathered = usual;
  if (const LatentAttention& latent = layer.model.latent; layer.model.is_latent()) {
    gathered.key_value = gathered.shape.head_dim = latent.kv_rank + latent.rope_dim;
    gathered.shape.value_dim = latent.kv_rank;
  }
  return std::ranges::min(masked, gathered, {}, [&](const CoreShape& core) {
    return FlashKernels(core.shape, layer).forward.seconds;
  });
}

Operator FlashCore(const AttentionShape& shape, const HeadWidths& widths,
                   const LayerWriter& layer) {
  Operator op = FlashKernels(shape, layer);
  const double kernels = KernelsOf(layer);
  layer.KeepOutput(1, layer.tokens() * widths.output, op);
  if (kernels > 1) {
    // Each rank's partial outputs and gradients are merged into the running ones.
    const double bytes = 3 * layer.tokens() * layer.value_bytes;
    op.forward = op.forward + kernels * layer.Elementwise(bytes * widths.output);
    op.input_gradient =
        op.input_gradient + kernels * layer.Elementwise(bytes * (widths.query + widths.key_value));
  }
  return op;
}

// Computes and stores every score, masked or not.
Operator PlainCore(const HeadWidths& widths, LayerWriter& layer) {
  const TransformerJob& job = layer.job;
  const Precision precision = job.accelerator.Wide(job.precision);
  const double keys = job.sequence_length;
  const double queries = keys / layer.layout.context;
  const double batch = job.micro_batch * widths.heads;
  const double head_dim = widths.head_dim;
  const double value_dim = widths.value_dim;
  const double scores = batch * queries * keys;
  const double bytes = scores * layer.value_bytes;
  const auto to_scores = [&](double depth) {
    return layer.Matmul({queries, keys, depth, batch}, precision);
  };
  const auto from_scores = [&](double width) {
    return layer.Matmul({queries, width, keys, batch}, precision);
  };
  Operator op = {
      .forward = to_scores(head_dim) + layer.MemoryBound(2 * bytes) + from_scores(value_dim),
      .input_gradient = from_scores(value_dim) + to_scores(value_dim) +
                        layer.MemoryBound(3 * bytes) + 2 * from_scores(head_dim),
      .saved_bytes = bytes};
  if (job.dropout) {
    const Work dropout = layer.MemoryBound(2 * bytes + scores);
    op.forward = op.forward + dropout;
    op.input_gradient = op.input_gradient + dropout;
    op.saved_bytes += bytes + scores;
  }
  op.forward.kernels += kReshapes;
  op.input_gradient.kernels += kReshapes;
  op.freed_bytes = op.saved_bytes;
  layer.working_bytes = std::max(layer.working_bytes, bytes);
  return op;
}

void AddContextTraffic(const LayerKind& kind, const HeadWidths& widths, const LayerWriter& layer,
                       Operator& core) {
  const double keys = widths.key_value + (kind.has_indexer ? layer.model.sparse.head_dim : 0);
  if (!layer.job.ring_attention) {
    layer.AddContextAllToAlls(widths.query + keys, widths.output, core);
    return;
  }
  // The last block of keys has nowhere to go. On the way back, their gradients travel too.
  const int ranks = layer.layout.context;
  const double cover = layer.strategy.overlap.context ? 1 - 1.0 / ranks : 0;
  const auto ring = [&](double width) {
    const Bytes size = Bytes::Round(layer.tokens() * width * layer.value_bytes);
    return Exchange{Channel::kContext, {sim::Collective::kSendRecv, size}, ranks - 1, cover};
  };
  core.forward_traffic = {ring(keys)};
  core.backward_traffic = {ring(2 * keys)};
}

}  // namespace

void WriteAttention(const LayerKind& kind, LayerWriter& layer) {
  HeadWidths widths = WidthsOf(kind, layer);
  layer.Norm();
  WriteProjections(kind, widths, layer);
  if (kind.has_indexer) WriteIndexer(layer);
  // Position encoding, and laying the heads out for the core.
  const double own_width = widths.query + (kind.shares_kv ? 0 : widths.key_value);
  const double bytes = layer.tokens() * own_width * layer.value_bytes;
  layer.Add({.forward = layer.Elementwise(2 * bytes),
             .input_gradient = layer.Elementwise(2 * bytes),
             .saved_bytes = layer.model.is_latent() ? 0 : bytes});
  const CoreShape shape = ShapeOfCore(kind, widths, layer);
  if (layer.job.ring_attention) widths.key_value = shape.key_value;
  Operator& core = layer.Add(layer.job.flash_attention ? FlashCore(shape.shape, widths, layer)
                                                       : PlainCore(widths, layer));
  core.part = {RecomputePart::kAttention};
  if (layer.layout.context > 1) AddContextTraffic(kind, widths, layer, core);
  if (layer.model.attention_gate) {
    const double output_bytes = layer.tokens() * widths.output * layer.value_bytes;
    layer.Add({.forward = layer.Elementwise(3 * output_bytes),
               .input_gradient = layer.Elementwise(5 * output_bytes),
               .saved_bytes = 2 * output_bytes});
  }
  layer.RowLinear(widths.output, Projection::kOutput);
  layer.Residual();
}

}  // namespace goodputsim::workloads
