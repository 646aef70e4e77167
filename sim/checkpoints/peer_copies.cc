#include "sim/checkpoints/peer_copies.h"

#include <algorithm>

namespace goodputsim::sim {

PeerCopies::PeerCopies(int nodes, int copies, bool adjacent)
    : nodes_(nodes), copies_(copies), adjacent_(adjacent), groups_(std::max(1, nodes / copies)) {}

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
  lost_ = std::count_if(emptied_.begin(), emptied_.end(),
                        [&](int other) { return GroupOf(other) == group; }) == SizeOf(group);
  return lost_;
}

}  // namespace goodputsim::sim
