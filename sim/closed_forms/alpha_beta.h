// The alpha-beta model: a message of n bytes takes alpha + n / beta, and nothing contends.
//
// The forms are those of Machine Learning Systems, volume 2 (Harvard, CS249r), for N ranks on
// equal links and M bytes as in the size column of nccl-tests. L is log2 N, rounded up.
#pragma once

#include <bit>
#include <cstdint>

namespace goodputsim::sim {

struct AlphaBeta {
  double alpha_s = 0;
  double beta_bytes_per_s = 1;
};

constexpr int CeilLog2(int64_t n) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(n - 1)));
}

// AllGather and ReduceScatter on a ring, and pairwise AllToAll: (N-1) alpha + ((N-1)/N) M / beta.
constexpr double RingPassSeconds(int ranks, double bytes, AlphaBeta link) {
  return (ranks - 1) * (link.alpha_s + bytes / ranks / link.beta_bytes_per_s);
}

constexpr double RingAllReduceSeconds(int ranks, double bytes, AlphaBeta link) {
  return 2 * RingPassSeconds(ranks, bytes, link);
}

// The pipelined double binary tree, approximately: 2 L alpha + 2 M / beta.
constexpr double DoubleTreeAllReduceSeconds(int ranks, double bytes, AlphaBeta link) {
  return 2 * CeilLog2(ranks) * link.alpha_s + 2 * bytes / link.beta_bytes_per_s;
}

}  // namespace goodputsim::sim
