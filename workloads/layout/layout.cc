#include "workloads/layout/layout.h"

#include <algorithm>

namespace goodputsim::workloads {

int Layout::Degree(Axis axis) const {
  return std::array{tensor, context, data, pipeline}[static_cast<size_t>(axis)];
}

int Layout::Stride(Axis axis) const {
  int stride = 1;
  for (size_t i = 0; order[i] != axis; ++i) stride *= Degree(order[i]);
  return stride;
}

int Layout::RankInStage(int stage, int index) const {
  const int stride = Stride(Axis::kPipeline);
  return index % stride + (index / stride * pipeline + stage) * stride;
}

std::vector<int> Layout::PeerOffsets() const {
  const int context_stride = Stride(Axis::kContext);
  const int data_stride = Stride(Axis::kData);
  std::vector<int> offsets;
  offsets.reserve(peers());
  for (int d = 0; d < data; ++d) {
    for (int c = 0; c < context; ++c) offsets.push_back(d * data_stride + c * context_stride);
  }
  if (context_stride > data_stride) std::sort(offsets.begin(), offsets.end());
  return offsets;
}

}  // namespace goodputsim::workloads
