#include "workloads/serving/batch_timer.h"

#include <algorithm>
#include <bit>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "workloads/models/token_spread.h"
#include "workloads/serving/layer_shapes.h"

namespace goodputsim::workloads {
namespace {

using sim::BatchPart;
using sim::BatchParts;

// The rows of queries that one tile of decode attention takes.
constexpr double kDecodeTileRows = 64;
// Logits are written in 16 bits, and sampling reads them in fp32.
constexpr double kSamplingBytes = 6;

// The mean of the largest of so many unit normals (Blom).
double ExpectedLargest(int count) {
  return quantile(boost::math::normal(), (count - 0.375) / (count + 0.25));
}

class ModelTimer : public sim::BatchTimer {
 public:
  ModelTimer(const Deployment& deployment, ReplicaTraffic traffic)
      : deployment_(deployment),
        model_(deployment_.model),
        layout_(deployment_.layout),
        factors_(deployment_.kernels),
        traffic_(std::move(traffic)),
        device_(deployment.accelerator),
        wide_(device_.Wide(deployment.precision)),
        busiest_(ExpectedLargest(layout_.expert)) {
    device_.kernel_latency_s *= factors_.latency;
    std::map<LayerKind, double> kinds;
    for (int layer = 0; layer < model_.layers; ++layer) ++kinds[model_.KindOf(layer)];
    for (const auto& [kind, count] : kinds) AddLayers(ShapeOfLayer(model_, kind, layout_), count);
    if (layout_.attention_ranks() > 1) places_ = MeanPlacesOfToken(model_, layout_.expert);
  }

  sim::BatchCost CostOf(const sim::Batch& batch) override {
    const sim::RankBatch& rank = batch.busiest;
    const int drafts = deployment_.rules.draft_tokens;
    const int decoded = rank.decodes * (1 + drafts);
    const bool graph = batch.prompts == 0 && rank.decodes <= deployment_.largest_graph;
    const int rank_tokens =
        graph ? GraphSizeFor(rank.decodes) * (1 + drafts)
              : std::min(decoded + rank.prompt_tokens, deployment_.rules.max_batch_tokens);
    sim::BatchCost cost = {.parts = Remembered(dense_, rank_tokens, &ModelTimer::Dense),
                           .per_key_s = per_key_s_,
                           .per_window_key_s = per_window_key_s_};
    const int tokens = batch.decodes * (1 + drafts) + batch.prompt_tokens;
    if (expert_layers_ > 0) cost.parts.Add(Remembered(routed_, tokens, &ModelTimer::Routed));
    cost.parts.Add(Remembered(output_, decoded + rank.prompts, &ModelTimer::Output));
    if (batch.prompts > 0) cost.parts[BatchPart::kPrefillAttention] += PrefillAttention(rank);
    if (batch.decodes > 0) {
      cost.parts[BatchPart::kDecodeAttention] += decode_latency_s_ + rank.decodes * per_state_s_;
      if (drafts > 0) AddDrafting(batch, cost);
    }
    const EngineCosts& costs = deployment_.costs;
    const double host_s = costs.step_s + costs.sequence_s * (rank.decodes + rank.prompts);
    cost.least_s =
        graph ? 0 : model_.layers * costs.launch_s + expert_layers_ * costs.expert_launch_s;
    (deployment_.rules.overlap ? cost.least_s : cost.exposed_host_s) += host_s;
    return cost;
  }

 private:
  using Table = absl::flat_hash_map<int, BatchParts>;

  const BatchParts& Remembered(Table& table, int size,
                               BatchParts (ModelTimer::*work)(double) const) {
    const auto [entry, added] = table.try_emplace(size);
    if (added) entry->second = (this->*work)(size);
    return entry->second;
  }

  // With its arithmetic and its memory traffic taking so many times as long.
  Accelerator Stretched(double arithmetic, double memory) const {
    Accelerator device = device_;
    device.matmul_efficiency /= arithmetic;
    device.narrow_matmul_efficiency /= arithmetic;
    device.attention_efficiency /= arithmetic;
    device.memory_efficiency /= memory;
    return device;
  }

  double MemorySeconds(double bytes) const {
    return device_.MemoryBoundSeconds(bytes) - device_.kernel_latency_s;
  }

  // For each key of one request: `rows` queries on each of `kv_heads` read `values` in all.
  double SecondsPerKey(double rows, double kv_heads, double depth, double values) const {
    constexpr double kManyKeys = 1e9;
    const double tiles =
        kv_heads * std::ceil(rows * (1 + deployment_.rules.draft_tokens) / kDecodeTileRows);
    const double read_share = values * deployment_.kv_bytes / (tiles * depth * StoredBytes(wide_));
    const double narrow = std::max(0.5, deployment_.kv_bytes / 2);
    return Stretched(narrow, read_share)
               .AttentionDecodeSeconds({tiles, kManyKeys, depth / 2}, wide_,
                                       AttentionKernels::kNative) /
           kManyKeys * factors_.decode_attention;
  }

  void AddLayers(LayerShape shape, double count) {
    const AttentionCore& core = shape.core;
    if (core.heads > 0) {
      // The heads of latent attention work on the latent itself, as both key and value.
      const double seconds =
          model_.is_latent()
              ? factors_.latent_attention * SecondsPerKey(core.heads, 1,
                                                          core.read_values + model_.latent.kv_rank,
                                                          core.read_values)
              : SecondsPerKey(core.heads / core.kv_heads, core.kv_heads,
                              core.head_dim + core.value_dim, core.read_values);
      (core.sees_window ? per_window_key_s_ : per_key_s_) += count * seconds;
      decode_latency_s_ += count * device_.AttentionDecodeSeconds({0, 0, core.head_dim}, wide_,
                                                                  AttentionKernels::kNative);
    }
    if (shape.indexer_heads > 0)
      per_key_s_ +=
          count * SecondsPerKey(shape.indexer_heads, 1, shape.indexer_dim, shape.indexer_dim);
    per_state_s_ += count * MemorySeconds(2 * shape.state_bytes);
    if (!shape.expert.empty()) expert_layers_ += count;
    layers_.emplace_back(std::move(shape), count);
  }

  // `groups` matmuls of `rows` each.
  void AddMatmul(const WeightMatrix& matrix, double rows, double groups, bool routed,
                 BatchParts& parts) const {
    const Precision precision = matrix.quantised ? deployment_.precision : wide_;
    const double bytes = matrix.quantised ? deployment_.weight_bytes : kActivationBytes;
    const double memory = factors_.weights * (routed ? factors_.expert_weights : 1);
    const double arithmetic = factors_.arithmetic * (routed ? factors_.expert_arithmetic : 1) *
                              (precision == Precision::kFp4 ? factors_.fp4_arithmetic : 1);
    const double seconds = Stretched(arithmetic, memory * bytes / OperandBytes(precision))
                               .MatmulSeconds({rows, matrix.out, matrix.in, groups}, precision);
    const double reading_s =
        std::min(seconds, device_.kernel_latency_s +
                              memory * MemorySeconds(groups * matrix.values() * bytes));
    parts[BatchPart::kWeights] += reading_s;
    parts[BatchPart::kArithmetic] += seconds - reading_s;
  }

  double SmallKernels(double kernels, double values) const {
    return kernels * device_.kernel_latency_s +
           MemorySeconds(deployment_.costs.elementwise_traffic * values * kActivationBytes);
  }

  double AllReduce(double tokens) const {
    const TransferCurve& curve = traffic_.all_reduce;
    return curve.latency_s() * (curve.in_domain ? factors_.all_reduce_latency : 1) +
           factors_.all_reduce *
               curve.SecondsFor(tokens * model_.hidden * deployment_.all_reduce_bytes);
  }

  // Out in the matmuls' precision, and back in 16 bits.
  double DispatchAndCombine(double tokens) const {
    const TransferCurve& curve = traffic_.all_to_all;
    const double values = tokens / layout_.tensor * places_ * model_.expert_input();
    return 2 * curve.latency_s() * factors_.dispatch_latency +
           factors_.dispatch * (curve.SecondsFor(values * OperandBytes(deployment_.precision)) +
                                curve.SecondsFor(values * kActivationBytes));
  }

  // All that follows from the tokens of one rank of attention.
  BatchParts Dense(double tokens) const {
    const EngineCosts& costs = deployment_.costs;
    BatchParts all;
    for (const auto& [shape, count] : layers_) {
      BatchParts layer;
      for (const WeightMatrix& matrix : shape.matrices) AddMatmul(matrix, tokens, 1, false, layer);
      const bool routes = !shape.expert.empty();
      const int halves =
          (shape.kind.mixer != Mixer::kNone ? 1 : 0) + (shape.kind.mlp != MlpKind::kNone ? 1 : 0);
      const double kernels =
          costs.layer_kernels * halves / 2 + (routes ? costs.expert_kernels : 0) +
          (model_.is_latent() && shape.kind.attends() ? costs.latent_kernels : 0);
      layer[BatchPart::kSmallKernels] = SmallKernels(kernels, tokens * shape.elementwise_values);
      layer[BatchPart::kTraffic] =
          halves * AllReduce(tokens) + (routes ? DispatchAndCombine(tokens) : 0);
      all.Add(layer, count);
    }
    all[BatchPart::kTraffic] +=
        traffic_.handoffs.latency_s() +
        traffic_.handoffs.SecondsFor(tokens * model_.hidden * kActivationBytes / layout_.tensor);
    return all;
  }

  // The routed experts, for the tokens of all ranks.
  BatchParts Routed(double tokens) const {
    BatchParts all;
    for (const auto& [shape, count] : layers_) {
      if (shape.expert.empty()) continue;
      // The tokens of a batch are more alike than random ones.
      const double unlike = 1 + (tokens - 1) * factors_.expert_spread;
      const double chance = ExpertsTouched(model_.experts, model_.top_k, unlike) / model_.experts;
      const double mean_rows = tokens * model_.top_k / layout_.expert;
      const double rows = std::max(1.0, mean_rows + busiest_ * std::sqrt(mean_rows));
      const double mean = shape.experts * chance;
      const double touched =
          std::clamp(mean + busiest_ * std::sqrt(mean * (1 - chance)), 1.0, shape.experts);
      BatchParts layer;
      for (const WeightMatrix& matrix : shape.expert)
        AddMatmul(matrix, std::max(1.0, rows / touched), touched, true, layer);
      // Rows are sorted by expert and back again, and pass an activation function.
      layer[BatchPart::kSmallKernels] = SmallKernels(
          0, rows * (2 * shape.expert[0].in + shape.expert[0].out + shape.expert[1].in));
      all.Add(layer, count);
    }
    return all;
  }

  BatchParts Output(double sampled) const {
    BatchParts parts;
    AddMatmul({1.0 * model_.hidden, 1.0 * model_.vocab / layout_.tensor, /*quantised=*/false},
              sampled, 1, false, parts);
    parts[BatchPart::kSmallKernels] =
        device_.MemoryBoundSeconds(sampled * model_.vocab * kSamplingBytes);
    // The tensor ranks gather the logits, which moves half as much as an AllReduce.
    parts[BatchPart::kTraffic] = AllReduce(sampled * model_.vocab / model_.hidden / 2);
    return parts;
  }

  double PrefillAttention(const sim::RankBatch& rank) const {
    const double tokens = rank.prompt_tokens;
    const auto attend = [&](double heads, double pairs, double head_dim, double value_dim) {
      return device_.AttentionForwardSeconds({tokens * heads, pairs / tokens, head_dim, value_dim},
                                             wide_, AttentionKernels::kNative);
    };
    double seconds = 0;
    for (const auto& [shape, count] : layers_) {
      const AttentionCore& core = shape.core;
      double layer_s = tokens * shape.state_flops /
                       (device_.peak(wide_) * device_.portable_attention_efficiency);
      if (core.heads > 0) {
        layer_s += attend(core.heads, core.sees_window ? rank.window_pairs : rank.pairs,
                          core.head_dim, core.value_dim);
      }
      if (shape.indexer_heads > 0)
        layer_s += attend(shape.indexer_heads, rank.pairs, shape.indexer_dim, 0);
      seconds += count * layer_s;
    }
    return seconds * factors_.prefill_attention;
  }

  void AddDrafting(const sim::Batch& batch, sim::BatchCost& cost) {
    const int decodes = batch.busiest.decodes;
    const double guesses = deployment_.rules.draft_tokens;
    const double share = deployment_.draft_cost.value_or(1.0 / model_.layers);
    double layers_s = Remembered(dense_, decodes, &ModelTimer::Dense).Sum() + decode_latency_s_;
    if (expert_layers_ > 0)
      layers_s += Remembered(routed_, batch.decodes, &ModelTimer::Routed).Sum();
    const double output_s = Remembered(output_, decodes, &ModelTimer::Output).Sum();
    cost.parts[BatchPart::kDrafting] =
        guesses * (share * layers_s + deployment_.draft_cost.value_or(1) * output_s);
    cost.per_key_s *= 1 + guesses * share;
    cost.per_window_key_s *= 1 + guesses * share;
  }

  Deployment deployment_;
  const Transformer& model_;
  const ServingLayout& layout_;
  const ServingKernels& factors_;
  ReplicaTraffic traffic_;
  Accelerator device_;
  Precision wide_;
  double busiest_;  // How many standard deviations the busiest rank of experts is above the mean.
  double places_ = 0;                                  // The ranks that a token is sent to.
  std::vector<std::pair<LayerShape, double>> layers_;  // Each kind, and how many there are.
  double expert_layers_ = 0;
  double per_key_s_ = 0;
  double per_window_key_s_ = 0;
  double per_state_s_ = 0;
  double decode_latency_s_ = 0;
  Table dense_;
  Table routed_;
  Table output_;
};

class LinearTimer : public sim::BatchTimer {
 public:
  LinearTimer(double service_s, double per_request_s)
      : service_s_(service_s), per_request_s_(per_request_s) {}

  sim::BatchCost CostOf(const sim::Batch& batch) override {
    sim::BatchCost cost;
    cost.parts[BatchPart::kService] = service_s_ + per_request_s_ * batch.requests();
    return cost;
  }

 private:
  double service_s_;
  double per_request_s_;
};

}  // namespace

int GraphSizeFor(int batch) {
  if (batch <= 8) return static_cast<int>(std::bit_ceil(static_cast<unsigned>(batch)));
  const int step = batch <= 256 ? 8 : 16;
  return (batch + step - 1) / step * step;
}

std::unique_ptr<sim::BatchTimer> MakeBatchTimer(const Deployment& deployment,
                                                const ReplicaTraffic& traffic) {
  return std::make_unique<ModelTimer>(deployment, traffic);
}

std::unique_ptr<sim::BatchTimer> MakeLinearTimer(double service_s, double per_request_s) {
  return std::make_unique<LinearTimer>(service_s, per_request_s);
}

}  // namespace goodputsim::workloads
