#include "workloads/layers/optimizer_state.h"

namespace goodputsim::workloads {
namespace {

constexpr double kFp32Bytes = 4;

double BytesOfMoments(const Optimizer& optimizer) {
  if (optimizer.kind == OptimizerKind::kAdam) return 2 * optimizer.moment_bytes;
  if (optimizer.kind == OptimizerKind::kAdam8Bit) return 2;
  const bool momentum = optimizer.kind == OptimizerKind::kMuon || optimizer.sgd_momentum;
  return momentum ? optimizer.moment_bytes : 0;
}

double BytesOfMaster(const Optimizer& optimizer, double weight_bytes) {
  if (!optimizer.master_weights || weight_bytes == kFp32Bytes) return 0;
  return optimizer.master_remainders ? kFp32Bytes - weight_bytes : kFp32Bytes;
}

// It reads a gradient, reads and writes the weight and the moments, and casts a master copy.
double BytesOfUpdate(const Optimizer& optimizer, double weight_bytes) {
  const double master = BytesOfMaster(optimizer, weight_bytes);
  return (master == kFp32Bytes ? 3 * master + weight_bytes : 3 * weight_bytes + 2 * master) +
         2 * BytesOfMoments(optimizer);
}

}  // namespace

void DescribeOptimizer(const TransformerJob& job, StagedModel& staged) {
  const Optimizer& optimizer = job.optimizer;
  const Framework& framework = job.framework;
  const double weight_bytes = StoredBytes(job.precision);
  staged.optimizer_bytes = BytesOfMaster(optimizer, weight_bytes) + BytesOfMoments(optimizer);
  staged.orthogonalises = optimizer.kind == OptimizerKind::kMuon;
  if (staged.orthogonalises) staged.table_extra_bytes = optimizer.moment_bytes;
  // The temporary values are those of Adam's denominator. Its 8-bit kernels make none.
  if (optimizer.kind == OptimizerKind::kAdam) {
    staged.optimizer_temporary_bytes =
        framework.optimizer_memory_bytes * optimizer.moment_bytes / kFp32Bytes;
  }
  staged.updates_16bit = !optimizer.master_weights || optimizer.master_remainders;
  staged.updates_in_backward = optimizer.in_backward;
  staged.update_bytes = BytesOfUpdate(optimizer, weight_bytes);
  const double byte_s = framework.kernel_time_factor /
                        (job.accelerator.memory_bytes_per_s * job.accelerator.memory_efficiency);
  staged.optimizer_s = framework.optimizer_traffic_bytes * byte_s *
                       (staged.update_bytes / BytesOfUpdate(Optimizer(), weight_bytes));
  // Gradients that are freed at once are neither cleared nor checked.
  staged.upkeep_s = optimizer.in_backward ? 0 : framework.gradient_traffic_bytes * byte_s;
}

}  // namespace goodputsim::workloads
