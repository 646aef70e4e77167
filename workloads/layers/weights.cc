// A matmul's weights: trained, or frozen with adapters beside them.
#include <algorithm>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

constexpr double kNewtonSchulzSteps = 5;

// Four-bit blocks of 64 have an 8-bit scale, and 256 of those an fp32 one.
double FrozenBytesEach(BasePrecision base, double value_bytes) {
  if (base == BasePrecision::k4Bit) return 0.5 + (1 + 4.0 / 256) / 64;
  return base == BasePrecision::k8Bit ? 1 : value_bytes;
}

bool IsAdapted(const Lora& lora, Projection role) {
  using enum Projection;
  if (lora.targets.empty()) return role != kScores;
  return std::ranges::any_of(lora.targets, [&](Projection target) {
    return target == role || (role == kKeyAndValue && (target == kKey || target == kValue));
  });
}

}  // namespace

void LayerWriter::Hold(double parameters) {
  if (job.lora.in_use()) {
    weights.frozen_bytes += parameters * value_bytes;
  } else {
    weights.trained += parameters;
  }
}

void LayerWriter::Train(const LinearShape& shape, Precision precision, Matrices matrices,
                        Operator& op) {
  const auto [rows, in, out, groups, split] = shape;
  const double count = groups * in * out;
  weights.trained += count;
  // Without a master copy, what is cast and added up is half as wide.
  const double traffic_bytes =
      job.framework.weight_traffic_bytes * (job.optimizer.master_weights ? 1 : 0.5);
  op.weight_gradient = op.weight_gradient + Matmul({out, in, rows, groups}, precision) +
                       MemoryBound(count * traffic_bytes);
  if (job.optimizer.kind != OptimizerKind::kMuon) return;
  for (const Matrix& matrix : matrices) {
    if (matrix.out > 0 && matrix.role != Projection::kScores)
      Orthogonalise({rows, in, matrix.out, groups, split});
  }
}

void LayerWriter::Freeze(const LinearShape& shape, Matrices matrices, Operator& op) {
  const auto [rows, in, out, groups, split] = shape;
  const double count = groups * in * out;
  const bool quantisable = matrices.begin()->role != Projection::kScores;
  const double each = quantisable ? FrozenBytesEach(job.lora.base, value_bytes) : value_bytes;
  weights.frozen_bytes += count * each;
  if (each < value_bytes) {
    const Work dequantise = MemoryBound(count * (each + value_bytes));
    op.forward = op.forward + dequantise;
    op.input_gradient = op.input_gradient + dequantise;
    dequantised_bytes = std::max(dequantised_bytes, count * value_bytes);
  }
  op.saved_bytes = groups * rows * in * value_bytes;
  for (const Matrix& matrix : matrices) {
    if (matrix.out > 0 && IsAdapted(job.lora, matrix.role))
      Adapt({rows, in, matrix.out, groups, split}, op);
  }
  if (op.weight_gradient.kernels > 0 || operators.empty()) return;
  // Only a weight gradient needs the input. Attention, though, needs its own output.
  Operator& before = operators.back();
  if (before.output_bytes == 0) return;
  before.freed_bytes -= std::exchange(before.output_bytes, 0);
  op.saved_bytes = 0;
}

// Two thin matmuls, whose result is added to the frozen one's in each direction.
void LayerWriter::Adapt(const LinearShape& shape, Operator& op) {
  const auto [rows, in, out, groups, split] = shape;
  const double rank = job.lora.rank;
  const Precision precision = job.accelerator.Wide(job.precision);
  for (const LinearShape& thin : {LinearShape{rows, in, rank, groups, {.in = split.in}},
                                  LinearShape{rows, rank, out, groups, {.out = split.out}}}) {
    op.forward = op.forward + Matmul({rows, thin.out, thin.in, groups}, precision);
    op.input_gradient = op.input_gradient + Matmul({rows, thin.in, thin.out, groups}, precision);
    Train(thin, precision, {{Projection::kOther, thin.out}}, op);
  }
  // A compiler folds the sum into the next kernel, which then reads one more stream.
  const double streams = job.framework.compiled ? 1 : 3;
  op.forward = op.forward + MemoryBound(streams * groups * rows * out * value_bytes);
  op.input_gradient = op.input_gradient + MemoryBound(streams * groups * rows * in * value_bytes);
  op.saved_bytes += groups * rows * rank * value_bytes;
}

// Each step takes A = X X', then A A, then a mix of both times X: 4 m m n + 2 m m m FLOPs for
// m <= n (Jordan et al., 2024). Tensor ranks each repeat that on the whole matrix, as Megatron's do
// by default.
void LayerWriter::Orthogonalise(const LinearShape& shape) {
  const double m = std::min(shape.in * shape.split.in, shape.out * shape.split.out);
  const double n = std::max(shape.in * shape.split.in, shape.out * shape.split.out);
  const Precision precision = job.accelerator.Wide(job.precision);
  const auto seconds = [&](const MatmulShape& product) {
    return job.accelerator.MatmulSeconds(product, precision);
  };
  const double each_s = kNewtonSchulzSteps * job.framework.kernel_time_factor *
                        job.framework.matmul_time_factor / job.accelerator.step_speed *
                        (seconds({m, m, n}) + seconds({m, m, m}) + seconds({m, n, m}));
  weights.muon_s += shape.groups * each_s;
  longest_muon_s = std::max(longest_muon_s, each_s);
}

}  // namespace goodputsim::workloads
