// The job's positions (one for each node that it needs), the spares, and the nodes in repair.
//
// A node that fails goes to repair and a spare takes its position; without one the position stays
// empty. A repaired node returns to its own position if that is empty, or else to the one that has
// been empty longest, or else to the spares. The pool starts full.
#pragma once

#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "sim/base/units.h"

namespace goodputsim::sim {

// Integrals are in node-seconds.
struct PoolUsage {
  double spares_in_use = 0;
  double nodes_down = 0;
  int peak_nodes_down = 0;
  bool ran_out = false;
};

class NodePool {
 public:
  NodePool(int nodes, std::optional<int> spares, std::optional<int> crews);

  // Queues one repair job, and returns when it ends.
  RunDuration BookRepair(RunDuration now, RunDuration repair);
  // Sends the node of a filled position away until `back`. Returns whether a spare replaced it.
  bool SendAway(int position, RunDuration now, RunDuration back);

  RunDuration next_return() const {
    return in_repair_.empty() ? RunDuration::Never() : in_repair_.top().first;
  }
  // Takes back the node that is due first. Returns the position that it fills, or -1.
  int TakeBack();

  bool is_empty(int position) const { return !vacancies_.empty() && empty_[position]; }
  int vacancies() const { return static_cast<int>(vacancies_.size()); }
  int nodes_down() const { return static_cast<int>(in_repair_.size()); }
  bool has_spare() const { return nodes_down() < spares_; }

  // All nodes that are due by `now` must have been taken back.
  PoolUsage UsageUntil(RunDuration now);

 private:
  template <typename T>
  using EarliestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  void Integrate(RunDuration now);

  int nodes_;
  int spares_;
  std::optional<int> crews_;
  EarliestFirst<std::pair<RunDuration, int>> in_repair_;
  EarliestFirst<RunDuration> crews_busy_until_;
  std::vector<int> vacancies_;  // The oldest first.
  std::vector<bool> empty_;     // By position; sized at the first vacancy.
  RunDuration integrated_until_;
  PoolUsage usage_;
};

}  // namespace goodputsim::sim
