#include "workloads/layout/layout.h"

#include <algorithm>
#include <numeric>

namespace goodputsim::workloads {

std::vector<int> Layout::PeerOffsets() const {
  const int context_stride = Stride(Axis::kContext);
  const int data_stride = Stride(Axis::kData);
  std::vector<int> offsets;
  offsets.reserve(peers());
  for (int d = 0; d < data / sites; ++d) {
    for (int c = 0; c < context; ++c) offsets.push_back(d * data_stride + c * context_stride);
  }
  if (context_stride > data_stride) std::sort(offsets.begin(), offsets.end());
  return offsets;
}

int Layout::GroupSpan() const {
  const int group = expert * expert_tensor;
  const int adjacent = Stride(Axis::kPipeline);  // Ranks of a stage lie in runs of this length.
  const int expert_span = adjacent % group == 0 ? group : std::lcm(group, adjacent) * pipeline;
  return std::lcm(TensorSpan(), expert_span);
}

}  // namespace goodputsim::workloads
