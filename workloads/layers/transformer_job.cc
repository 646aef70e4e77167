#include "workloads/layers/transformer_job.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "workloads/layers/layer_writer.h"
#include "workloads/layers/optimizer_state.h"

namespace goodputsim::workloads {
namespace {

// A layer's gradients come matrix by matrix.
constexpr int kMatricesInHalfLayer = 2;

// Prices each distinct unit once, and gives its number.
class UnitMaker {
 public:
  UnitMaker(const TransformerJob& job, const Strategy& strategy, const TransferSeconds& seconds,
            std::vector<Unit>& units)
      : job_(job), strategy_(strategy), seconds_(seconds), units_(units) {}

  int Layer(const LayerKind& kind, Recompute recompute) {
    const auto [entry, added] = layers_.try_emplace({kind, recompute}, 0);
    if (!added) return entry->second;
    LayerWriter layer(job_, strategy_);
    if (kind.attends()) {
      WriteAttention(kind, layer);
    } else if (kind.mixer != Mixer::kNone) {
      WriteRecurrence(job_.model.RecurrenceOf(kind), layer);
    }
    if (kind.mlp == MlpKind::kDense) WriteMlp(job_.model.FfnOf(kind), layer);
    if (kind.mlp == MlpKind::kExperts) WriteExperts(layer);
    if (job_.model.layer_embedding.width > 0) WriteLayerEmbedding(layer);
    entry->second = Add(layer, recompute);
    const bool whole = kind.mixer != Mixer::kNone && kind.mlp != MlpKind::kNone;
    units_.back().pieces = (whole ? 2 : 1) * kMatricesInHalfLayer;
    units_.back().is_layer = true;
    return entry->second;
  }

  // `shared_parameters` of those that it uses are held by another unit.
  int End(void (*write)(LayerWriter&), double shared_parameters) {
    LayerWriter layer(job_, strategy_);
    write(layer);
    layer.Hold(-shared_parameters);
    return Add(layer, Recompute::kNone);
  }

 private:
  int Add(const LayerWriter& layer, Recompute recompute) {
    units_.push_back(LowerLayer(layer, recompute, seconds_));
    return static_cast<int>(units_.size() - 1);
  }

  const TransformerJob& job_;
  const Strategy& strategy_;
  const TransferSeconds& seconds_;
  std::vector<Unit>& units_;
  std::map<std::pair<LayerKind, Recompute>, int> layers_;
};

// Of the layer that stands `index`-th in its position.
Recompute RecomputeOf(const TransformerJob& job, int index) {
  const bool spared = job.recompute_layers && index >= *job.recompute_layers;
  return job.recompute == Recompute::kFull && spared ? Recompute::kNone : job.recompute;
}

// The embedding, multi-token prediction and the output layer. `table` is one rank's part of either
// end.
void AddEnds(const TransformerJob& job, const Strategy& strategy, double table, UnitMaker& maker,
             StagedModel& staged) {
  const Transformer& model = job.model;
  const bool one_stage = strategy.layout.pipeline == 1;
  staged.positions.front().insert(staged.positions.front().begin(), maker.End(WriteEmbedding, 0));
  // Prediction modules look tokens up too, so the last stage needs the embedding.
  const bool copies_embedding = model.prediction_layers > 0 && !model.tied_embeddings &&
                                !one_stage && !strategy.schedule->bidirectional;
  std::vector<int>& last = staged.positions.back();
  for (int i = 0; i < model.prediction_layers; ++i) {
    last.push_back(maker.End(WritePredictionInput, copies_embedding && i == 0 ? 0 : table));
    last.push_back(
        maker.Layer(model.PredictionKind(), RecomputeOf(job, job.layers_by_position.back() + i)));
    last.push_back(maker.End(WritePredictionOutput, table));
  }
  last.push_back(maker.End(WriteOutput, model.tied_embeddings && one_stage ? table : 0));
  if (job.lora.in_use()) return;
  if (copies_embedding || (model.tied_embeddings && !one_stage)) staged.tied_parameters = table;
}

}  // namespace

StagedModel StageTransformer(const TransformerJob& job, const Strategy& strategy,
                             const TransferSeconds& seconds) {
  StagedModel staged;
  UnitMaker maker(job, strategy, seconds, staged.units);
  staged.positions.reserve(job.layers_by_position.size());
  int next_layer = 0;
  for (const int layers : job.layers_by_position) {
    std::vector<int>& units = staged.positions.emplace_back();
    units.reserve(layers);
    for (int i = 0; i < layers; ++i) {
      units.push_back(maker.Layer(job.model.KindOf(next_layer++), RecomputeOf(job, i)));
    }
  }
  const LayerWriter sizes(job, strategy);
  AddEnds(job, strategy, sizes.vocab() * job.model.hidden, maker, staged);

  const Accelerator& accelerator = job.accelerator;
  staged.activation = Bytes::Round(job.framework.splits_stage_traffic
                                       ? sizes.whole_stream_bytes() / strategy.layout.tensor
                                       : sizes.own_stream_bytes());
  staged.weight_bytes = StoredBytes(job.precision);
  staged.gradient_bytes = job.fp32_gradients ? 4 : staged.weight_bytes;
  DescribeOptimizer(job, staged);
  staged.fp32_weights = job.mixed_precision() != MixedPrecision::kMasterCopy;
  staged.frees_gradients = job.framework.frees_gradients;
  staged.offload = job.offload;
  staged.offload.ranks_per_node = std::min(job.offload.ranks_per_node, strategy.layout.ranks());
  // As torch.distributed.pipelining does, which is also what keeps the weights.
  staged.buffers_every_microbatch = job.framework.pipeline_keeps_weights;
  staged.keeps_casts = job.recompute != Recompute::kFull;
  staged.pace = accelerator.SlowestOf(strategy.layout.ranks());
  staged.serial_s =
      job.framework.step_overhead_s +
      job.framework.sync_s * std::log2(strategy.layout.ranks() / strategy.layout.sites);
  staged.handoff_s = strategy.layout.pipeline > 1 ? job.framework.handoff_s : 0;
  staged.network_share = job.network_share;
  staged.overlap_slowdown = job.framework.overlap_slowdown;
  return staged;
}

AdapterParameters AdaptersOf(const TransformerJob& job) {
  TransformerJob whole = job;
  whole.layers_by_position = {job.model.layers};
  whole.model.top_k = std::max(1, job.model.top_k);
  const Schedule plain = OneForwardOneBackward();
  Strategy alone;
  alone.schedule = &plain;
  const StageParameters held = ParametersOf(
      StageTransformer(whole, alone, [](Channel, const sim::Transfer&) { return 0.0; }), alone, 0);
  return {held.total(),
          held.dense + held.expert * job.model.top_k / std::max(1, job.model.experts)};
}

}  // namespace goodputsim::workloads
