// What works on the vocabulary: embeddings, the output layer with its loss, and the two ends of a
// multi-token prediction module. Tensor ranks divide the vocabulary.
#include <algorithm>
#include <cmath>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// The loss works in fp32.
constexpr double kLossValueBytes = 4;
// A fused loss reads the logits once each way, and writes their gradient.
constexpr double kFusedLossPasses = 3;

// From a table of `rows` on this rank.
void WriteLookup(double rows, double width, LayerWriter& layer) {
  using enum sim::Collective;
  const double table = rows * width;
  const double bytes = layer.tokens() * width * layer.value_bytes;
  layer.Hold(table);
  const Work lookup = layer.Elementwise(2 * bytes);
  // The gradient is as large as the table: it is cleared, filled, and added to the running one.
  const double gradient_bytes = layer.value_bytes + layer.job.framework.weight_traffic_bytes;
  const bool trained = !layer.job.lora.in_use();
  Operator& op = layer.Add({.forward = lookup});
  if (trained) op.weight_gradient = lookup + layer.MemoryBound(table * gradient_bytes);
  if (layer.layout.tensor == 1) return;
  const Bytes size = Bytes::Round(bytes);
  const bool scattered = layer.job.sequence_parallel;
  op.forward_traffic = {{Channel::kTensor, {scattered ? kReduceScatter : kAllReduce, size}}};
  if (scattered && trained) op.backward_traffic = {{Channel::kTensor, {kAllGather, size}}};
}

}  // namespace

void WriteEmbedding(LayerWriter& layer) {
  WriteLookup(layer.vocab() + layer.model.learned_positions, layer.model.hidden, layer);
}

// The layer's row and a projection of the token's embedding gate a narrow MLP.
void WriteLayerEmbedding(LayerWriter& layer) {
  const double hidden = layer.model.hidden;
  const double width = layer.model.layer_embedding.width;
  WriteLookup(1.0 * layer.model.layer_embedding.vocab / layer.layout.tensor, width, layer);
  layer.Linear({layer.own_tokens(), hidden, 2 * width}, layer.job.precision);
  layer.Activation(layer.own_tokens(), width, RecomputePart::kActivations);
  layer.Linear({layer.own_tokens(), width, hidden}, layer.job.precision);
  layer.Norm();
  layer.Residual();
}

void WriteOutput(LayerWriter& layer) {
  layer.Norm();
  layer.ColumnLinear(layer.model.hidden, layer.vocab(),
                     layer.job.accelerator.Wide(layer.job.precision),
                     {{Projection::kScores, layer.vocab()}});
  const double logits = layer.tokens() * layer.vocab();
  const Framework& framework = layer.job.framework;
  const double traffic_bytes =
      framework.fused_loss ? kFusedLossPasses * layer.value_bytes : framework.loss_traffic_bytes;
  const Work each_way = layer.MemoryBound(logits * traffic_bytes / 2);
  Operator& loss = layer.Add({.forward = each_way, .input_gradient = each_way});
  if (layer.layout.tensor > 1) {
    // Each token's largest logit, and its sum of exponentials.
    const Bytes size = Bytes::Round(layer.tokens() * kLossValueBytes);
    loss.forward_traffic = {{Channel::kTensor, {sim::Collective::kAllReduce, size}, 2}};
  }
  // All logits are kept, and what the loss makes of them lasts only for a chunk.
  const double whole_bytes =
      framework.fused_loss ? 2 * layer.value_bytes : framework.loss_memory_bytes;
  layer.working_bytes = logits * std::lerp(std::min(layer.value_bytes, whole_bytes), whole_bytes,
                                           1.0 / framework.loss_chunks);
}

// Joins the next token's embedding to the stream.
void WritePredictionInput(LayerWriter& layer) {
  const double hidden = layer.model.hidden;
  WriteLookup(layer.vocab(), hidden, layer);
  layer.Norm();
  layer.Norm();
  Operator& join =
      layer.ColumnLinear(2 * hidden, hidden / layer.layout.tensor, layer.job.precision);
  if (layer.layout.tensor == 1) return;
  const Bytes size = Bytes::Round(layer.whole_stream_bytes());
  join.forward_traffic.push_back({Channel::kTensor, {sim::Collective::kAllGather, size}});
}

// Its probabilities wait for the backward pass while the other losses are worked out.
void WritePredictionOutput(LayerWriter& layer) {
  WriteOutput(layer);
  layer.operators.back().saved_bytes =
      layer.tokens() * layer.vocab() *
      (layer.job.framework.fused_loss ? layer.value_bytes : kLossValueBytes);
}

}  // namespace goodputsim::workloads
