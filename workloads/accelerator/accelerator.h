// How long one kernel takes: a fixed latency, then a roofline whose ceiling depends on the shape.
//
// A matmul runs as tiles of its output, one on each multiprocessor at a time. It loses time in
// three ways: the output is padded to whole tiles; each tile has a start and an end, which cost as
// much as `matmul_ramp` more steps along the inner dimension; and the last wave of tiles leaves
// multiprocessors idle. Libraries choose among tile sizes and split long inner dimensions, so the
// last wave is priced at its average, not as a staircase. Flash attention is priced likewise, by
// tiles of queries. Arithmetic and memory traffic overlap, but not perfectly.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace goodputsim::workloads {

enum class Precision : uint8_t { kFp32, kTf32, kFp16, kBf16, kFp8, kFp4 };
inline constexpr size_t kPrecisionCount = 6;

// Of a matmul's inputs.
double OperandBytes(Precision precision);
// Of weights and activations between kernels: narrow formats exist only inside matmuls.
double StoredBytes(Precision precision);

// kSdpa stands for one of the others, which the caller chooses.
enum class AttentionKernels : uint8_t { kNative, kPortable, kFlash2, kFlash3, kCudnn, kSdpa };

// The longer of two times, with the corner rounded: 1 and 1 take 1.19, and 1 and 0.5 take 1.015.
double Overlapped(double a_s, double b_s);

// `batch` products of an m x k and a k x n matrix.
struct MatmulShape {
  double m;
  double n;
  double k;
  double batch = 1;
};

struct AttentionShape {
  double queries;         // Over all sequences and heads.
  double keys_per_query;  // The mean, after masks.
  double head_dim;
  double value_dim;
  bool equal_tiles = false;  // No mask gives some tiles of queries more keys than others.
};

// One new token for each sequence, against its cached keys and values.
struct DecodeShape {
  double key_heads;  // Over all sequences.
  double keys;
  double head_dim;
};

struct Accelerator {
  double peak(Precision precision) const { return peak_flops[static_cast<size_t>(precision)]; }
  // What attention and the output layer run in when the other matmuls run in `precision`.
  Precision Wide(Precision precision) const;

  double MatmulSeconds(const MatmulShape& shape, Precision precision) const;
  double AttentionForwardSeconds(const AttentionShape& shape, Precision precision,
                                 AttentionKernels kernels) const;
  double AttentionBackwardSeconds(const AttentionShape& shape, Precision precision,
                                  AttentionKernels kernels) const;
  double AttentionDecodeSeconds(const DecodeShape& shape, Precision precision,
                                AttentionKernels kernels) const;
  double MemoryBoundSeconds(double bytes) const;
  // The expected factor on kernel times in a job that moves at the pace of its slowest device.
  double SlowestOf(int devices) const;
  // With every kernel at this share of its speed, as under a power limit. The peaks stay.
  Accelerator AtSpeed(double speed) const;

  std::array<double, kPrecisionCount> peak_flops{};  // 0 where it lacks the format.
  double memory_bytes = 0;
  double memory_bytes_per_s = 0;
  int multiprocessors = 1;

  double matmul_efficiency = 1;
  double narrow_matmul_efficiency = 1;
  double matmul_ramp = 0;
  double attention_efficiency = 1;
  double flash2_attention_efficiency = 1;
  double portable_attention_efficiency = 1;
  double attention_ramp = 0;
  double memory_efficiency = 1;
  double kernel_latency_s = 0;
  double step_speed = 1;  // Of matmuls and attention in a training step, over the times here.
  double slow_device_share = 0;
  double slow_device_delay = 0;
};

}  // namespace goodputsim::workloads
