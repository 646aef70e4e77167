#include "sim/failures/fault.h"

namespace goodputsim::sim {

Parts Parts::InNodes(int nodes, int per_node) {
  Parts parts(Place::kInNode);
  const int count = nodes * per_node;
  parts.nodes_.resize(count);
  parts.starts_.resize(count + 1);
  for (int part = 0; part < count; ++part) {
    parts.nodes_[part] = part / per_node;
    parts.starts_[part + 1] = part + 1;
  }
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
