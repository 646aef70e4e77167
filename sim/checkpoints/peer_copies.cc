#include "sim/checkpoints/peer_copies.h"

#include <algorithm>

namespace goodputsim::sim {

PeerCopies::PeerCopies(int nodes, const TierPolicy& memory)
    : nodes_(nodes),
      copies_(memory.copies),
      data_shards_(memory.data_shards),
      adjacent_(memory.adjacent_peers),
      groups_(std::max(1, nodes / copies_)) {}

int PeerCopies::GroupOf(int node) const {
  return adjacent_ ? std::min(node / copies_, groups_ - 1) : node % groups_;
}

int PeerCopies::SizeOf(int group) const {
  if (adjacent_) return group + 1 < groups_ ? copies_ : nodes_ - group * copies_;
  return nodes_ / groups_ + (group < nodes_ % groups_ ? 1 : 0);
}

bool PeerCopies::Lose(int node) {
  if (lost_ || std::find(emptied_.begin(), emptied_.end(), node) != emptied_.end()) return lost_;
  emptied_.push_back(node);
  const int group = GroupOf(node);
  const int survives = data_shards_ > 1 ? copies_ - data_shards_ : SizeOf(group) - 1;
  lost_ = std::count_if(emptied_.begin(), emptied_.end(),
                        [&](int other) { return GroupOf(other) == group; }) > survives;
  return lost_;
}

}  // namespace goodputsim::sim
