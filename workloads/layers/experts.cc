// The mixture-of-experts half of a layer: route, sort the tokens by expert, exchange them, run the
// rank's experts as one grouped matmul, and undo it all.
#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// Scoring, top-k, counting and the auxiliary loss.
constexpr double kRouterKernels = 6;

// Copies of a token that are sent if each of `places` gets at most one, over top_k.
double DistinctShare(const Transformer& model, double places) {
  const double elsewhere = model.experts * (1 - 1 / places);
  double missed = 1;
  for (int i = 0; i < model.top_k; ++i)
    missed *= std::max(0.0, elsewhere - i) / (model.experts - i);
  return places * (1 - missed) / model.top_k;
}

// What leaves the rank and what comes back, as an operator for each direction.
std::pair<Operator, Operator> DispatchAndCombine(double bytes, const LayerWriter& layer) {
  using enum sim::Collective;
  using Skew = sim::Transfer::Skew;
  const Layout& layout = layer.layout;
  const TransformerJob& job = layer.job;
  std::vector<Exchange> out;
  const bool deduplicate = job.routing.deduplicate && !job.routing.is_padded();
  const double per_rank = deduplicate ? DistinctShare(layer.model, layout.expert) : 1;
  if (layout.expert > 1) {
    const double ranks = layout.expert * layout.expert_tensor;
    const double domains = std::min<double>(layout.expert, std::ceil(ranks / job.scale_up_domain));
    const double share =
        deduplicate && domains > 1 ? DistinctShare(layer.model, domains) : per_rank;
    const Bytes size = Bytes::Round(bytes * share);
    const bool even = job.routing.imbalance == 0 || job.routing.is_padded();
    out.push_back(
        {Channel::kExpert, {kAllToAll, size, even ? Skew::kEven : Skew::kByReceiverLoad}});
  }
  if (layout.expert_tensor > 1) {
    const Bytes size = Bytes::Round(bytes * per_rank * layout.expert_tensor);
    out.push_back({Channel::kExpertTensor, {kAllGather, size}});
  }
  std::vector<Exchange> back(out.rbegin(), out.rend());
  for (Exchange& exchange : back) {
    sim::Transfer& transfer = exchange.transfer;
    if (transfer.collective == kAllGather) transfer.collective = kReduceScatter;
    if (transfer.skew == Skew::kByReceiverLoad) transfer.skew = Skew::kBySenderLoad;
  }
  return {{.forward_traffic = out, .backward_traffic = back},
          {.forward_traffic = back, .backward_traffic = out}};
}

void WriteRoutedMlp(double rows, LayerWriter& layer) {
  const Transformer& model = layer.model;
  const double groups = static_cast<double>(model.experts) / layer.layout.expert;
  const double width = static_cast<double>(model.expert_ffn) / layer.layout.expert_tensor;
  const double hidden = model.hidden;
  const double dense_parameters = layer.parameters;
  const size_t first = layer.operators.size();
  // Tokens arrive by sender, and are sorted by expert and back again.
  const Work sort = layer.Elementwise(2 * rows * hidden * layer.value_bytes);
  if (layer.layout.expert > 1 && groups > 1) {
    layer.Add({.forward = 2 * sort, .input_gradient = 2 * sort});
  }
  const Precision precision = layer.job.precision;
  layer.Linear({rows / groups, hidden, (model.gated_mlp ? 2 : 1) * width, groups}, precision);
  layer.Activation(rows, width);
  layer.Linear({rows / groups, width, hidden, groups}, precision);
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
  const double copy_bytes = copies * hidden * layer.value_bytes;
  layer.Norm();
  layer.Linear({tokens, hidden, static_cast<double>(model.experts)},
               job.accelerator.Wide(job.precision));
  const Work scoring =
      layer.MemoryBound(kRouterKernels * 8 * tokens * model.experts, kRouterKernels);
  const Work permute = layer.Elementwise(copy_bytes + tokens * hidden * layer.value_bytes);
  layer.Add({.forward = scoring + permute, .input_gradient = scoring + permute});
  layer.host_s += job.framework.routing_s;

  auto [dispatch, combine] = DispatchAndCombine(copy_bytes, layer);
  layer.Add(std::move(dispatch));
  WriteRoutedMlp(copies * layer.layout.expert_tensor, layer);
  layer.Add(std::move(combine));
  Operator& merge = layer.Add({.forward = permute, .input_gradient = permute});
  if (layer.layout.tensor > 1 && !job.sequence_parallel) {
    const Bytes size = Bytes::Round(layer.whole_stream_bytes());
    merge.forward_traffic = {{Channel::kTensor, {sim::Collective::kAllGather, size}}};
    merge.backward_traffic = merge.forward_traffic;
  }
  if (model.shared_experts > 0) {
    layer.Mlp(static_cast<double>(model.shared_experts) * model.expert_ffn);
  }
  layer.Residual();
}

}  // namespace goodputsim::workloads
