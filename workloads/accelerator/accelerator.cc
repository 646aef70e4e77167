#include "workloads/accelerator/accelerator.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::workloads {
namespace {

constexpr double kTileEdge = 128;
constexpr double kSmallestTileEdge = 64;
// Longer inner dimensions are split among idle multiprocessors.
constexpr double kLongestUnsplitDepth = 4096;
// attention_efficiency is stated for keys and values of 128 each.
constexpr double kReferenceDepth = 256;
// Five matmuls against two, as the scores are computed again.
constexpr double kBackwardMatmuls = 2.5;

// These five are round figures that suit the timed kernels of builtin/data/kernel_times.csv.
// Libraries pick a matmul's tiles so that little of its last wave is empty.
constexpr double kIdleMatmulWaves = 0.125;
// Under a causal mask, the longest tiles of queries end well after the rest. Without one, the
// last wave is half empty on average.
constexpr double kIdleAttentionWaves = 1;
// The softmax of one score costs as much as this many more multiply-adds.
constexpr double kSoftmaxDepth = 96;
// The backward pass has a kernel before it and one after, for row sums and query gradients.
constexpr double kBackwardRamps = 5;
constexpr double kAttentionLatencies = 2;

double PadToTiles(double size) { return std::ceil(size / kSmallestTileEdge) * kSmallestTileEdge; }

double MemorySeconds(const Accelerator& accelerator, double bytes) {
  return bytes / (accelerator.memory_bytes_per_s * accelerator.memory_efficiency);
}

bool IsNative(AttentionKernels kernels) {
  return kernels != AttentionKernels::kPortable && kernels != AttentionKernels::kFlash2;
}

// `depth` is that of a key and a value together.
double AttentionSeconds(const Accelerator& accelerator, double scores, double depth, double bytes,
                        Precision precision, AttentionKernels kernels) {
  const double efficiency = IsNative(kernels) ? accelerator.attention_efficiency
                            : kernels == AttentionKernels::kFlash2
                                ? accelerator.flash2_attention_efficiency
                                : accelerator.portable_attention_efficiency;
  const double multiply_adds =
      scores * (depth + kSoftmaxDepth) * kReferenceDepth / (kReferenceDepth + kSoftmaxDepth);
  const double rate = accelerator.peak(accelerator.Wide(precision)) * efficiency;
  return kAttentionLatencies * accelerator.kernel_latency_s +
         Overlapped(2 * multiply_adds / rate, MemorySeconds(accelerator, bytes));
}

// `work` and `ramps` are in units of the forward pass's.
double AttentionPassSeconds(const Accelerator& accelerator, const AttentionShape& shape,
                            double work, double ramps, Precision precision,
                            AttentionKernels kernels) {
  const double depth = shape.head_dim + shape.value_dim;
  const double queries = shape.queries + (shape.equal_tiles ? 0.5 : kIdleAttentionWaves) *
                                             accelerator.multiprocessors * kTileEdge;
  // A slower inner loop does not make a tile's start and end any longer than FlashAttention-2's.
  if (kernels == AttentionKernels::kPortable) {
    ramps *= std::min(
        1.0, accelerator.portable_attention_efficiency / accelerator.flash2_attention_efficiency);
  }
  const double scores = queries * (shape.keys_per_query + ramps * accelerator.attention_ramp);
  const double bytes = 2 * shape.queries * depth * StoredBytes(precision);
  return AttentionSeconds(accelerator, work * scores, depth, work * bytes, precision, kernels);
}

}  // namespace

double Overlapped(double a_s, double b_s) {
  return std::sqrt(std::sqrt(a_s * a_s * a_s * a_s + b_s * b_s * b_s * b_s));
}

double OperandBytes(Precision precision) {
  return std::array{4.0, 4.0, 2.0, 2.0, 1.0, 0.5}[static_cast<size_t>(precision)];
}

double StoredBytes(Precision precision) { return std::max(2.0, OperandBytes(precision)); }

Precision Accelerator::Wide(Precision precision) const {
  if (OperandBytes(precision) >= 2) return precision;
  return peak(Precision::kBf16) > 0 ? Precision::kBf16 : Precision::kFp16;
}

double Accelerator::MatmulSeconds(const MatmulShape& shape, Precision precision) const {
  const double operand = OperandBytes(precision);
  const double rate =
      peak(precision) * (operand < 2 ? narrow_matmul_efficiency : matmul_efficiency);
  // A tile's start and end take the same time in any format, and so more steps of a faster one.
  const double ramp = matmul_ramp * 2 / operand;
  const double outputs = shape.batch * PadToTiles(shape.m) * PadToTiles(shape.n);
  const double idle_outputs = kIdleMatmulWaves * multiprocessors * kTileEdge * kTileEdge;
  const double multiply_adds =
      outputs * (shape.k + ramp) + idle_outputs * std::min(shape.k, kLongestUnsplitDepth);
  const double bytes = shape.batch * ((shape.m + shape.n) * shape.k * operand +
                                      shape.m * shape.n * StoredBytes(precision));
  return kernel_latency_s + Overlapped(2 * multiply_adds / rate, MemorySeconds(*this, bytes));
}

double Accelerator::AttentionForwardSeconds(const AttentionShape& shape, Precision precision,
                                            AttentionKernels kernels) const {
  return AttentionPassSeconds(*this, shape, 1, 1, precision, kernels);
}

double Accelerator::AttentionBackwardSeconds(const AttentionShape& shape, Precision precision,
                                             AttentionKernels kernels) const {
  return AttentionPassSeconds(*this, shape, kBackwardMatmuls, kBackwardRamps, precision, kernels);
}

double Accelerator::AttentionDecodeSeconds(const DecodeShape& shape, Precision precision,
                                           AttentionKernels kernels) const {
  // The queries of a key head fill only a few rows of a tile, but the whole tile is computed.
  const double rows = IsNative(kernels) ? kSmallestTileEdge : kTileEdge;
  const double keys = shape.key_heads * shape.keys;
  const double depth = 2 * shape.head_dim;
  return AttentionSeconds(*this, rows * keys, depth, keys * depth * StoredBytes(precision),
                          precision, kernels);
}

double Accelerator::MemoryBoundSeconds(double bytes) const {
  return kernel_latency_s + MemorySeconds(*this, bytes);
}

Accelerator Accelerator::AtSpeed(double speed) const {
  Accelerator slower = *this;
  for (double* efficiency : {&slower.matmul_efficiency, &slower.narrow_matmul_efficiency,
                             &slower.attention_efficiency, &slower.flash2_attention_efficiency,
                             &slower.portable_attention_efficiency, &slower.memory_efficiency}) {
    *efficiency *= speed;
  }
  slower.kernel_latency_s /= speed;
  return slower;
}

double Accelerator::SlowestOf(int devices) const {
  return 1 + slow_device_delay * (1 - std::pow(1 - slow_device_share, devices));
}

}  // namespace goodputsim::workloads
