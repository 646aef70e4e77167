// The mixture-of-experts half of a layer: route, sort the tokens by expert, exchange them, run the
// rank's experts as one grouped matmul, and undo it all.
#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/layers/layer_writer.h"
#include "workloads/models/token_spread.h"

namespace goodputsim::workloads {
namespace {

// Scoring, top-k, counting and the auxiliary loss.
constexpr double kRouterKernels = 6;
// For each value, with an fp32 scale for every 128.
constexpr double kFp8DispatchBytes = 1 + 4.0 / 128;

// The share of a token's top_k copies that is sent if each of `places` gets at most one.
double DistinctShare(const Transformer& model, double places) {
  return MeanPlacesOfToken(model, places) / model.top_k;
}

// Padded buffers are sent whole.
bool Deduplicates(const TransformerJob& job) {
  return job.routing.deduplicate && !job.routing.is_padded();
}

// What a rank sends to the experts, or gets back from them, for `copies` of its tokens.
sim::Transfer TokenExchange(double copies, bool to_experts, const LayerWriter& layer) {
  using Skew = sim::Transfer::Skew;
  const TransformerJob& job = layer.job;
  const Layout& layout = layer.layout;
  const bool even = job.routing.imbalance == 0 || job.routing.is_padded();
  sim::Transfer transfer = {sim::Collective::kAllToAll, Bytes()};
  if (!even) transfer.skew = to_experts ? Skew::kByReceiverLoad : Skew::kBySenderLoad;
  double bytes = copies * layer.model.expert_input() *
                 (to_experts && job.routing.fp8_dispatch ? kFp8DispatchBytes : layer.value_bytes);
  if (Deduplicates(job)) {
    const double ranks = layout.expert * layout.expert_tensor;
    const double domains = std::ceil(ranks / job.scale_up_domain);
    const double to_ranks = DistinctShare(layer.model, layout.expert);
    const bool relayed = domains > 1 && domains < layout.expert;
    const double sent = relayed ? DistinctShare(layer.model, domains) : to_ranks;
    bytes *= sent;
    if (relayed) transfer.fan_out = to_ranks / sent;
  }
  transfer.size = Bytes::Round(bytes);
  return transfer;
}

// Sends the tokens to their experts, or with `back` returns them. Gradients go the other way.
void WriteAllToAll(double tokens, double copies, bool back, LayerWriter& layer) {
  if (layer.layout.expert == 1) return;
  Operator& op =
      layer.Add({.forward_traffic = {{Channel::kExpert, TokenExchange(copies, !back, layer)}},
                 .backward_traffic = {{Channel::kExpert, TokenExchange(copies, back, layer)}}});
  // Narrow matmuls have paid for their casts. Others need one before the wire and one after it.
  if (!layer.job.routing.fp8_dispatch || OperandBytes(layer.job.precision) < 2) return;
  const double cast_bytes = layer.model.expert_input() * (layer.value_bytes + kFp8DispatchBytes);
  (back ? op.input_gradient : op.forward) = layer.MemoryBound((tokens + copies) * cast_bytes, 2);
}

// The ranks that split an expert each need all of its tokens, and each has a part of the output.
void AddExpertTensorTraffic(double rows, const LayerWriter& layer, Operator& up, Operator& down) {
  const double distinct =
      Deduplicates(layer.job) ? DistinctShare(layer.model, layer.layout.expert) : 1;
  const Bytes size = Bytes::Round(rows * distinct * layer.model.expert_input() * layer.value_bytes);
  const double cover = layer.TensorCover(layer.layout.expert_tensor);
  up.forward_traffic = {{Channel::kExpertTensor, {sim::Collective::kAllGather, size}, 1, cover}};
  down.forward_traffic = {
      {Channel::kExpertTensor, {sim::Collective::kReduceScatter, size}, 1, cover}};
  up.backward_traffic = down.forward_traffic;
  down.backward_traffic = up.forward_traffic;
}

void WriteRoutedMlp(double rows, LayerWriter& layer) {
  const Transformer& model = layer.model;
  const double groups = static_cast<double>(model.experts) / layer.layout.expert;
  const double width = static_cast<double>(model.expert_ffn) / layer.layout.expert_tensor;
  const double hidden = model.expert_input();
  // What is written from here on counts for the experts.
  std::swap(layer.weights, layer.expert_weights);
  const size_t first = layer.operators.size();
  // Tokens arrive by sender, and are sorted by expert and back again. A deduplicating exchange
  // makes its copies on arrival, and so sorts only once.
  if (layer.layout.expert > 1 && groups > 1 && !Deduplicates(layer.job)) {
    const Work sort = layer.MemoryBound(layer.job.framework.routing_traffic * 2 * rows * hidden *
                                        layer.value_bytes);
    layer.Add({.forward = 2 * sort, .input_gradient = 2 * sort});
  }
  const Precision precision = layer.job.precision;
  const size_t up = layer.operators.size();
  const double gate = model.gated_mlp ? width : 0;
  layer.Linear({rows / groups, hidden, gate + width, groups, {.out = layer.layout.expert_tensor}},
               precision, {{Projection::kGate, gate}, {Projection::kUp, width}});
  layer.NeedMlpGradients(rows, width);
  layer.Activation(rows, width, RecomputePart::kExpertActivations);
  Operator& down =
      layer.Linear({rows / groups, width, hidden, groups, {.in = layer.layout.expert_tensor}},
                   precision, {{Projection::kDown, hidden}});
  if (layer.layout.expert_tensor > 1)
    AddExpertTensorTraffic(rows, layer, layer.operators[up], down);
  for (size_t i = first; i < layer.operators.size(); ++i) layer.operators[i].routed = true;
  std::swap(layer.weights, layer.expert_weights);
}

}  // namespace

void WriteExperts(LayerWriter& layer) {
  const Transformer& model = layer.model;
  const TransformerJob& job = layer.job;
  const double hidden = model.hidden;
  // Tensor ranks each route their own slice of the tokens.
  const double tokens = layer.tokens() / layer.layout.tensor;
  const double copies = tokens * model.top_k * PricedLoad(job.routing);
  const double width = model.expert_input();
  const double copy_bytes = copies * width * layer.value_bytes;
  layer.Norm();
  const size_t first = layer.operators.size();
  const double experts = model.experts;
  layer.Linear({tokens, hidden, experts}, job.accelerator.Wide(job.precision),
               {{Projection::kScores, experts}});
  // The router has saved its input.
  if (model.expert_latent > 0) layer.Linear({tokens, hidden, width}, job.precision).saved_bytes = 0;
  const Work scoring =
      layer.MemoryBound(kRouterKernels * 8 * tokens * model.experts, kRouterKernels);
  const Work permute = layer.MemoryBound(job.framework.routing_traffic *
                                         (copy_bytes + tokens * width * layer.value_bytes));
  layer.Add({.forward = scoring + permute, .input_gradient = scoring + permute});
  layer.host_s +=
      job.framework.routing_s + job.framework.expert_launch_s * model.experts / layer.layout.expert;

  WriteAllToAll(tokens, copies, /*back=*/false, layer);
  WriteRoutedMlp(copies * layer.layout.expert_tensor, layer);
  WriteAllToAll(tokens, copies, /*back=*/true, layer);
  layer.Add({.forward = permute, .input_gradient = permute});
  if (model.expert_latent > 0) layer.Linear({tokens, width, hidden}, job.precision);
  Operator& merge = layer.operators.back();
  if (layer.layout.tensor > 1 && !job.sequence_parallel) {
    const Bytes size = Bytes::Round(layer.whole_stream_bytes());
    merge.forward_traffic = {{Channel::kTensor, {sim::Collective::kAllGather, size}}};
    merge.backward_traffic = merge.forward_traffic;
  }
  if (model.shared_experts > 0) layer.Mlp(model.shared_ffn(), RecomputePart::kSharedExperts);
  layer.MarkRun(first, RecomputePart::kExperts);
  layer.Residual();
}

}  // namespace goodputsim::workloads
