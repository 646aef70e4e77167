// Tracks whether a checkpoint in nodes' memory has survived.
//
// Nodes form groups of `copies`, and each holds the state of its whole group. A node that is taken
// down loses its memory until the job has loaded again, so the checkpoint is gone once all of one
// group go down within one outage. Nodes that are left over enlarge a group.
#pragma once

#include <vector>

namespace goodputsim::sim {

class PeerCopies {
 public:
  PeerCopies(int nodes, int copies, bool adjacent);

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
  bool adjacent_;
  int groups_;
  std::vector<int> emptied_;
  bool lost_ = false;
};

}  // namespace goodputsim::sim
