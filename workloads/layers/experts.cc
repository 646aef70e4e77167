// The mixture-of-experts half of a layer: route, sort the tokens by expert, exchange them, run the
// rank's experts as one grouped matmul, and undo it all.
#include <algorithm>
#include <cmath>

#include "workloads/layers/layer_writer.h"
#include "workloads/models/token_spread.h"

namespace goodputsim::workloads {
namespace {

// Scoring, top-k, counting and the auxiliary loss.
constexpr double kRouterKernels = 6;

// The share of a token's top_k copies that is sent if each of `places` gets at most one.
double DistinctShare(const Transformer& model, double places) {
  return MeanPlacesOfToken(model, places) / model.top_k;
}

// Padded buffers are sent whole.
bool Deduplicates(const TransformerJob& job) {
  return job.routing.deduplicate && !job.routing.is_padded();
}

// What a rank sends to the experts, if its copies of tokens come to `bytes`.
Bytes ExchangedBytes(double bytes, const LayerWriter& layer) {
  const Layout& layout = layer.layout;
  if (layout.expert == 1 || !Deduplicates(layer.job)) return Bytes::Round(bytes);
  const double ranks = layout.expert * layout.expert_tensor;
  const double domains =
      std::min<double>(layout.expert, std::ceil(ranks / layer.job.scale_up_domain));
  // The copies that cross between domains, if any do, decide the time.
  return Bytes::Round(bytes * DistinctShare(layer.model, domains > 1 ? domains : layout.expert));
}

// Sends the tokens to their experts, or with `back` returns them. Gradients go the other way.
void WriteAllToAll(Bytes size, bool back, LayerWriter& layer) {
  using Skew = sim::Transfer::Skew;
  const TransformerJob& job = layer.job;
  if (layer.layout.expert == 1) return;
  const bool even = job.routing.imbalance == 0 || job.routing.is_padded();
  const auto exchange = [&](bool to_experts) {
    const Skew skew = even ? Skew::kEven : to_experts ? Skew::kByReceiverLoad : Skew::kBySenderLoad;
    return Exchange{Channel::kExpert, {sim::Collective::kAllToAll, size, skew}};
  };
  layer.Add({.forward_traffic = {exchange(!back)}, .backward_traffic = {exchange(back)}});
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
  const double dense_parameters = layer.parameters;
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
  layer.Linear({rows / groups, hidden, (model.gated_mlp ? 2 : 1) * width, groups}, precision);
  layer.NeedMlpGradients(rows, width);
  layer.Activation(rows, width, RecomputePart::kExpertActivations);
  Operator& down = layer.Linear({rows / groups, width, hidden, groups}, precision);
  if (layer.layout.expert_tensor > 1)
    AddExpertTensorTraffic(rows, layer, layer.operators[up], down);
  for (size_t i = first; i < layer.operators.size(); ++i) layer.operators[i].routed = true;
  layer.expert_parameters += layer.parameters - dense_parameters;
  layer.parameters = dense_parameters;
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
  layer.Linear({tokens, hidden, static_cast<double>(model.experts)},
               job.accelerator.Wide(job.precision));
  // The router has saved its input.
  if (model.expert_latent > 0) layer.Linear({tokens, hidden, width}, job.precision).saved_bytes = 0;
  const Work scoring =
      layer.MemoryBound(kRouterKernels * 8 * tokens * model.experts, kRouterKernels);
  const Work permute = layer.MemoryBound(job.framework.routing_traffic *
                                         (copy_bytes + tokens * width * layer.value_bytes));
  layer.Add({.forward = scoring + permute, .input_gradient = scoring + permute});
  layer.host_s +=
      job.framework.routing_s + job.framework.expert_launch_s * model.experts / layer.layout.expert;

  const Bytes exchanged = ExchangedBytes(copy_bytes, layer);
  WriteAllToAll(exchanged, /*back=*/false, layer);
  WriteRoutedMlp(copies * layer.layout.expert_tensor, layer);
  WriteAllToAll(exchanged, /*back=*/true, layer);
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
