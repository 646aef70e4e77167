#include "workloads/layout/layout.h"

#include <algorithm>

namespace goodputsim::workloads {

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
