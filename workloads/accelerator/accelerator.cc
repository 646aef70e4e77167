#include "workloads/accelerator/accelerator.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::workloads {
namespace {

constexpr double kTileEdge = 128;
constexpr double kSmallestTileEdge = 64;
// On average the last wave is half empty.
constexpr double kIdleWaves = 0.5;
// Longer inner dimensions are split among idle multiprocessors.
constexpr double kLongestUnsplitDepth = 4096;
// The softmax of one score costs as much as this many more multiply-adds.
constexpr double kSoftmaxDepth = 64;
// attention_efficiency is stated for keys and values of 128 each.
constexpr double kReferenceDepth = 256;

double PadToTiles(double size) { return std::ceil(size / kSmallestTileEdge) * kSmallestTileEdge; }

}  // namespace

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
  const double idle_outputs = kIdleWaves * multiprocessors * kTileEdge * kTileEdge;
  const double multiply_adds =
      outputs * (shape.k + ramp) + idle_outputs * std::min(shape.k, kLongestUnsplitDepth);
  const double bytes = shape.batch * ((shape.m + shape.n) * shape.k * operand +
                                      shape.m * shape.n * StoredBytes(precision));
  return std::max(kernel_latency_s + 2 * multiply_adds / rate, MemoryBoundSeconds(bytes));
}

double Accelerator::FlashAttentionSeconds(const AttentionShape& shape, Precision precision,
                                          bool portable_kernels) const {
  const double rate = peak(Wide(precision)) *
                      (portable_kernels ? portable_attention_efficiency : attention_efficiency);
  const double depth = shape.head_dim + shape.value_dim;
  const double cost_per_score =
      (depth + kSoftmaxDepth) * kReferenceDepth / (kReferenceDepth + kSoftmaxDepth);
  const double queries = shape.queries + kIdleWaves * multiprocessors * kTileEdge;
  const double multiply_adds = queries * (shape.keys_per_query + attention_ramp) * cost_per_score;
  const double bytes = 2 * shape.queries * depth * StoredBytes(precision);
  return std::max(kernel_latency_s + 2 * multiply_adds / rate, MemoryBoundSeconds(bytes));
}

double Accelerator::MemoryBoundSeconds(double bytes) const {
  return kernel_latency_s + bytes / (memory_bytes_per_s * memory_efficiency);
}

double Accelerator::SlowestOf(int devices) const {
  return 1 + slow_device_delay * (1 - std::pow(1 - slow_device_share, devices));
}

}  // namespace goodputsim::workloads
