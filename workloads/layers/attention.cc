// The attention half of a layer: grouped-query or latent projections around a flash or a plain
// core, with the traffic of context parallelism.
#include <algorithm>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// Operators that only view or transpose the heads for plain attention's matmuls. They cost the
// host.
constexpr double kReshapes = 8;

// Widths of one token on this rank.
struct HeadWidths {
  double heads;
  double query;
  double key_value;
  double output;
};

HeadWidths WidthsOf(const LayerWriter& layer) {
  const Transformer& model = layer.model;
  const double heads = static_cast<double>(model.heads) / layer.layout.tensor;
  // With more ranks than key heads, each rank keeps a copy of one.
  const double kv_heads =
      model.is_latent() ? heads : std::max(1, model.kv_heads / layer.layout.tensor);
  return {heads, heads * model.head_dim, kv_heads * (model.head_dim + model.value_dim()),
          heads * model.value_dim()};
}

void WriteProjections(const HeadWidths& widths, LayerWriter& layer) {
  const Transformer& model = layer.model;
  const Precision precision = layer.job.precision;
  const double hidden = model.hidden;
  if (!model.is_latent()) {
    const double width = widths.query + widths.key_value;
    Operator& op = layer.ColumnLinear(hidden, width, precision);
    // Autocast makes a copy of the input for each of queries, keys and values.
    if (layer.autocasts()) op.saved_bytes *= 3;
    layer.KeepOutput(1 - widths.key_value / 2 / width, layer.tokens() * width, op);
    return;
  }
  const LatentAttention& latent = model.latent;
  const double ranks = latent.q_rank + latent.kv_rank + latent.rope_dim;
  layer.Linear({layer.own_tokens(), hidden, ranks}, precision);
  // The heads are far wider than their latents, so selective recomputation expands them again.
  const auto expand = [&](double in, double out, double kept_width) {
    Operator& op = layer.ColumnLinear(in, out, precision);
    op.freed_bytes = layer.tokens() * kept_width * layer.value_bytes;
    op.saved_bytes += op.freed_bytes;
  };
  expand(latent.q_rank > 0 ? latent.q_rank : hidden, widths.query, widths.query);
  expand(latent.kv_rank, widths.key_value - widths.heads * latent.rope_dim, widths.key_value);
}

Operator FlashCore(const HeadWidths& widths, bool windowed, const LayerWriter& layer) {
  const TransformerJob& job = layer.job;
  const double length = job.sequence_length;
  const double window = windowed ? std::min<double>(layer.model.sliding_window, length) : length;
  // Round a ring, there is a kernel for each rank's keys, and only the rank's own have a mask.
  const double kernels = job.ring_attention ? layer.layout.context : 1;
  const AttentionShape shape = {.queries = layer.tokens() * widths.heads,
                                .keys_per_query = window * (1 - window / length / 2) / kernels,
                                .head_dim = static_cast<double>(layer.model.head_dim),
                                .value_dim = static_cast<double>(layer.model.value_dim()),
                                .equal_tiles = kernels > 2};
  const AttentionKernels kind = job.framework.attention_kernels;
  const double factor = job.framework.attention_time_factor;
  const double forward_s = job.accelerator.AttentionForwardSeconds(shape, job.precision, kind);
  const double backward_s = job.accelerator.AttentionBackwardSeconds(shape, job.precision, kind);
  Operator op = {.forward = kernels * layer.TensorKernels(factor * forward_s),
                 .input_gradient = kernels * layer.TensorKernels(factor * backward_s, 2)};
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
  const double head_dim = layer.model.head_dim;
  const double value_dim = layer.model.value_dim();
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

void AddContextTraffic(const HeadWidths& widths, const LayerWriter& layer, Operator& core) {
  const int ranks = layer.layout.context;
  const auto transfer = [&](sim::Collective collective, double width) {
    return sim::Transfer{collective, Bytes::Round(layer.tokens() * width * layer.value_bytes)};
  };
  if (layer.job.ring_attention) {
    // The last block of keys has nowhere to go. On the way back, their gradients travel too.
    const double cover = layer.strategy.overlap.context ? 1 - 1.0 / ranks : 0;
    const auto ring = [&](double width) {
      return Exchange{Channel::kContext, transfer(sim::Collective::kSendRecv, width), ranks - 1,
                      cover};
    };
    core.forward_traffic = {ring(widths.key_value)};
    core.backward_traffic = {ring(2 * widths.key_value)};
    return;
  }
  for (const double width : {widths.query + widths.key_value, widths.output}) {
    core.forward_traffic.push_back(
        {Channel::kContext, transfer(sim::Collective::kAllToAll, width)});
  }
  core.backward_traffic = core.forward_traffic;
}

}  // namespace

void WriteAttention(bool windowed, LayerWriter& layer) {
  const HeadWidths widths = WidthsOf(layer);
  layer.Norm();
  WriteProjections(widths, layer);
  // Position encoding, and laying the heads out for the core.
  const double bytes = layer.tokens() * (widths.query + widths.key_value) * layer.value_bytes;
  layer.Add({.forward = layer.Elementwise(2 * bytes),
             .input_gradient = layer.Elementwise(2 * bytes),
             .saved_bytes = layer.model.is_latent() ? 0 : bytes});
  Operator& core = layer.Add(layer.job.flash_attention ? FlashCore(widths, windowed, layer)
                                                       : PlainCore(widths, layer));
  if (layer.layout.context > 1) AddContextTraffic(widths, layer, core);
  layer.RowLinear(widths.output);
  layer.Residual();
}

}  // namespace goodputsim::workloads
