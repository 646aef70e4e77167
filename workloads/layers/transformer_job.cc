#include "workloads/layers/transformer_job.h"

#include <array>
#include <cmath>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

// A layer's gradients come matrix by matrix.
constexpr int kMatricesInLayer = 4;

}  // namespace

StagedModel StageTransformer(const TransformerJob& job, const Strategy& strategy,
                             const TransferSeconds& seconds) {
  StagedModel staged;
  const auto add = [&](const LayerWriter& layer, Recompute recompute) {
    staged.units.push_back(LowerLayer(layer, recompute, seconds));
    return static_cast<int>(staged.units.size() - 1);
  };
  std::array<int, LayerKind::kCount> unit_of_kind;
  unit_of_kind.fill(-1);
  int next_layer = 0;
  for (const int layers : job.layers_by_position) {
    std::vector<int>& units = staged.positions.emplace_back();
    for (int i = 0; i < layers; ++i) {
      const LayerKind kind = job.model.KindOf(next_layer++);
      int& unit = unit_of_kind[kind.index()];
      if (unit < 0) {
        LayerWriter layer(job, strategy);
        WriteAttention(kind.windowed, layer);
        kind.has_experts ? WriteExperts(layer) : WriteMlp(layer);
        unit = add(layer, job.recompute);
        staged.units.back().pieces = kMatricesInLayer;
        staged.units.back().is_layer = true;
      }
      units.push_back(unit);
    }
  }

  LayerWriter embedding(job, strategy);
  WriteEmbedding(embedding);
  staged.positions.front().insert(staged.positions.front().begin(),
                                  add(embedding, Recompute::kNone));
  LayerWriter output(job, strategy);
  WriteOutput(output);
  staged.positions.back().push_back(add(output, Recompute::kNone));
  if (job.model.tied_embeddings) {
    const double table = output.vocab() * job.model.hidden;
    if (strategy.layout.pipeline == 1) {
      staged.units.back().parameters -= table;
    } else {
      staged.tied_parameters = table;
    }
  }

  const Accelerator& accelerator = job.accelerator;
  // Tensor ranks each send a slice, whether or not they keep only that slice.
  staged.activation = Bytes::Round(output.whole_stream_bytes() / strategy.layout.tensor);
  staged.weight_bytes = StoredBytes(job.precision);
  staged.gradient_bytes = job.fp32_gradients ? 4 : staged.weight_bytes;
  // Adam's two moments, and a master copy of 16-bit weights.
  staged.optimizer_bytes = staged.weight_bytes < 4 ? 12 : 8;
  staged.optimizer_temporary_bytes = job.framework.optimizer_memory_bytes;
  staged.fp32_weights = job.framework.mixed_precision != MixedPrecision::kMasterCopy;
  // As torch.distributed.pipelining does, which is also what keeps the weights.
  staged.buffers_every_microbatch = job.framework.pipeline_keeps_weights;
  staged.keeps_casts = job.recompute != Recompute::kFull;
  const double byte_s = job.framework.kernel_time_factor /
                        (accelerator.memory_bytes_per_s * accelerator.memory_efficiency);
  staged.optimizer_s = job.framework.optimizer_traffic_bytes * byte_s;
  staged.upkeep_s = job.framework.gradient_traffic_bytes * byte_s;
  staged.pace = accelerator.SlowestOf(strategy.layout.ranks());
  staged.serial_s =
      job.framework.step_overhead_s + job.framework.sync_s * std::log2(strategy.layout.ranks());
  staged.handoff_s = strategy.layout.pipeline > 1 ? job.framework.handoff_s : 0;
  staged.network_share = job.network_share;
  staged.overlap_slowdown = job.framework.overlap_slowdown;
  return staged;
}

}  // namespace goodputsim::workloads
