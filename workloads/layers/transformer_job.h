// Prices a transformer operator by operator, as one rank runs it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "workloads/accelerator/accelerator.h"
#include "workloads/layers/training_method.h"
#include "workloads/models/transformer.h"
#include "workloads/training/channels.h"
#include "workloads/training/expert_load.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

enum class MixedPrecision : uint8_t { kMasterCopy, kFsdp, kAutocast };

// How the training software works, and what its own work costs. framework.proto explains each.
struct Framework {
  AttentionKernels attention_kernels = AttentionKernels::kNative;
  MixedPrecision mixed_precision = MixedPrecision::kMasterCopy;
  bool compiled = false;
  bool fused_kernels = true;
  bool fused_loss = false;
  bool cuda_graphs = false;
  bool pipeline_keeps_weights = false;
  bool operator_checkpoints = false;
  bool splits_stage_traffic = true;
  double kernel_time_factor = 1;
  double matmul_time_factor = 1;
  double narrow_time_factor = 1;
  double attention_time_factor = 1;
  double launch_s = 0;
  double routing_s = 0;
  double elementwise_traffic = 1;
  double weight_traffic_bytes = 0;
  double loss_traffic_bytes = 0;
  double optimizer_traffic_bytes = 0;
  double overlap_slowdown = 0;
  double tensor_overlap_slowdown = 0;
  double handoff_s = 0;
  double step_overhead_s = 0;
  double loss_memory_bytes = 0;
  double optimizer_memory_bytes = 0;
  double sync_s = 0;
  double gradient_traffic_bytes = 0;
  double expert_launch_s = 0;
  double routing_traffic = 1;
  double blocking_s = 0;
  double tensor_network_delay = 0;
  int loss_chunks = 1;
  bool frees_gradients = false;
};

enum class Recompute : uint8_t { kNone, kSelective, kFull };

// What selective recomputation can run again. The last three are runs of operators.
enum class RecomputePart : uint8_t {
  kAttention,
  kNorms,
  kActivations,
  kExpertActivations,
  kProjections,
  kMlp,
  kSharedExperts,
  kExperts
};

class RecomputeParts {
 public:
  RecomputeParts() = default;
  RecomputeParts(std::initializer_list<RecomputePart> parts) {
    for (const RecomputePart part : parts) Add(part);
  }

  void Add(RecomputePart part) { bits_ |= 1U << static_cast<unsigned>(part); }
  bool empty() const { return bits_ == 0; }
  bool Meets(RecomputeParts other) const { return (bits_ & other.bits_) != 0; }

 private:
  unsigned bits_ = 0;
};

struct TransformerJob {
  // The framework's, unless the model's fp32 weights are absent from the accelerator.
  MixedPrecision mixed_precision() const {
    const bool narrow = lora.in_use() || !optimizer.master_weights || offload.optimizer;
    return narrow ? MixedPrecision::kMasterCopy : framework.mixed_precision;
  }

  Transformer model;
  Accelerator accelerator;
  Framework framework;
  Precision precision = Precision::kBf16;
  bool fp32_gradients = false;
  int sequence_length = 1;
  int micro_batch = 1;
  bool sequence_parallel = false;
  bool ring_attention = true;  // Or else all-to-all, under context parallelism.
  bool flash_attention = true;
  bool dropout = false;
  Recompute recompute = Recompute::kNone;
  RecomputeParts recompute_parts = {};       // Empty: the usual ones.
  std::optional<int> recompute_layers = {};  // Of each position, under Recompute::kFull.
  ExpertRouting routing;
  int scale_up_domain = 8;
  double network_share = 1;  // As in StagedModel.
  std::vector<int> layers_by_position;
  Optimizer optimizer = {};
  Lora lora = {};
  Offload offload = {};
};

StagedModel StageTransformer(const TransformerJob& job, const Strategy& strategy,
                             const TransferSeconds& seconds);

// Of the whole model, under LoRA.
struct AdapterParameters {
  double total = 0;
  double active = 0;  // Those that one token meets.
};
AdapterParameters AdaptersOf(const TransformerJob& job);

}  // namespace goodputsim::workloads
