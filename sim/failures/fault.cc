#include "sim/failures/fault.h"

#include <algorithm>
#include <numeric>

namespace goodputsim::sim {

Parts Parts::InNodes(int nodes, int per_node) {
  Parts parts(Place::kInNode);
  parts.per_node_ = per_node;
  parts.by_node_ = Divisor(std::max(1, per_node));
  parts.nodes_.resize(nodes);
  std::iota(parts.nodes_.begin(), parts.nodes_.end(), 0);
  return parts;
}

Parts Parts::WholeJob() {
  Parts parts(Place::kWholeJob);
  parts.Add({});
  return parts;
}

void Parts::Add(std::span<const int32_t> nodes) {
  nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  starts_.push_back(static_cast<int32_t>(nodes_.size()));
}

}  // namespace goodputsim::sim
