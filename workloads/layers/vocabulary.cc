// The two ends of the model: the embedding, and the output layer with its loss. Tensor ranks
// divide the vocabulary.
#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// The loss works in fp32.
constexpr double kLossValueBytes = 4;
// A fused loss reads the logits once each way, and writes their gradient.
constexpr double kFusedLossPasses = 3;

}  // namespace

void WriteEmbedding(LayerWriter& layer) {
  using enum sim::Collective;
  const double table = (layer.vocab() + layer.model.learned_positions) * layer.model.hidden;
  layer.parameters += table;
  const Work lookup = layer.Elementwise(2 * layer.whole_stream_bytes());
  // The gradient is as large as the table: it is cleared, filled, and added to the running one.
  const double gradient_bytes = layer.value_bytes + layer.job.framework.weight_traffic_bytes;
  Operator& op = layer.Add(
      {.forward = lookup, .weight_gradient = lookup + layer.MemoryBound(table * gradient_bytes)});
  if (layer.layout.tensor == 1) return;
  const Bytes size = Bytes::Round(layer.whole_stream_bytes());
  const bool scattered = layer.job.sequence_parallel;
  op.forward_traffic = {{Channel::kTensor, {scattered ? kReduceScatter : kAllReduce, size}}};
  if (scattered) op.backward_traffic = {{Channel::kTensor, {kAllGather, size}}};
}

void WriteOutput(LayerWriter& layer) {
  layer.Norm();
  layer.ColumnLinear(layer.model.hidden, layer.vocab(),
                     layer.job.accelerator.Wide(layer.job.precision));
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
  layer.working_bytes =
      logits * (framework.fused_loss ? 2 * layer.value_bytes : framework.loss_memory_bytes);
}

}  // namespace goodputsim::workloads
