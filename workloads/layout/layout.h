// Which rank does what: the degrees of parallelism, and the numbering of ranks along them.
//
//   Layout layout{.tensor = 8, .data = 4, .pipeline = 2};
//   layout.StageOf(40);  // 1: by default, tensor is the fastest axis and pipeline the slowest.
//
// A stage's ranks, in rank order, are regrouped for experts: expert_tensor fastest, then expert,
// then the replicas of each expert.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace goodputsim::workloads {

enum class Axis : uint8_t { kTensor, kContext, kData, kPipeline };

struct Layout {
  int ranks() const { return ranks_per_stage() * pipeline; }
  int ranks_per_stage() const { return tensor * context * data; }
  // Ranks that hold the same weights.
  int peers() const { return context * data / sites; }
  int expert_peers() const { return ranks_per_stage() / sites / (expert * expert_tensor); }

  int Degree(Axis axis) const {
    return std::array{tensor, context, data, pipeline}[static_cast<size_t>(axis)];
  }
  // The distance in rank numbers between neighbours along an axis.
  int Stride(Axis axis) const {
    int stride = 1;
    for (size_t i = 0; order[i] != axis; ++i) stride *= Degree(order[i]);
    return stride;
  }
  int Coordinate(int rank, Axis axis) const { return rank / Stride(axis) % Degree(axis); }
  int StageOf(int rank) const { return Coordinate(rank, Axis::kPipeline); }
  int ReplicaOf(int rank) const { return Coordinate(rank, Axis::kData); }
  // The index-th lowest rank of a stage.
  int RankInStage(int stage, int index) const {
    if (order.back() == Axis::kPipeline) return stage * ranks_per_stage() + index;
    const int stride = Stride(Axis::kPipeline);
    return index % stride + (index / stride * pipeline + stage) * stride;
  }
  // The rank's offset from the first of its peers, for each peer in rank order.
  std::vector<int> PeerOffsets() const;
  // The least n such that every n consecutive ranks, from rank 0, hold whole tensor groups.
  int TensorSpan() const { return tensor > 1 ? tensor * Stride(Axis::kTensor) : 1; }
  // The same for tensor and expert groups together.
  int GroupSpan() const;

  int tensor = 1;
  int context = 1;
  int data = 1;
  int pipeline = 1;
  int expert = 1;
  int expert_tensor = 1;
  // Under local steps, equal runs of replicas that train apart. Data is then the slowest axis.
  int sites = 1;
  // Fastest first.
  std::array<Axis, 4> order = {Axis::kTensor, Axis::kContext, Axis::kData, Axis::kPipeline};
};

}  // namespace goodputsim::workloads
