// Tracks whether a checkpoint in nodes' memory has survived.
//
// Nodes form groups of `copies`, and each holds the state of its whole group. A node that is taken
// down loses its memory until the job has loaded again, so the checkpoint is gone once all of one
// group go down within one outage. Nodes that are left over enlarge a group.
//
// Under an erasure code of k data and m parity shards, a group has k + m nodes and survives any m
// losses. Of the six ways to lose two of four nodes, 2 + 2 survives all, and mirrored pairs four.
#pragma once

#include <vector>

#include "sim/checkpoints/tier_policy.h"

namespace goodputsim::sim {

class PeerCopies {
 public:
  PeerCopies(int nodes, const TierPolicy& memory);

  // Returns whether the checkpoint is now lost.
  bool Lose(int node);
  // Every node holds its copies again.
  void Refill() {
    emptied_.clear();
    lost_ = false;
  }

 private:
  int GroupOf(int node) const;
  int SizeOf(int group) const;

  int nodes_;
  int copies_;
  int data_shards_;
  bool adjacent_;
  int groups_;
  std::vector<int> emptied_;
  bool lost_ = false;
};

}  // namespace goodputsim::sim
