// The job's positions (one for each node that it needs), the spares, and the nodes in repair.
//
// A node that fails goes to repair and a spare takes its position; without one the position stays
// empty. A repaired node returns to its own position if that is empty, or else to the one that has
// been empty longest, or else to the spares. The pool starts full.
//
// While no position is empty, nobody has to take nodes back. Returns are then neither sorted nor
// met one by one: the pool forgets those that are past whenever its count could set a new peak or
// use up the spares.
//
// Where spares help only their own rack (see RackSpares), a node returns to the rack that it left,
// and each must be taken back when it is due.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/units.h"
#include "sim/run/rack_spares.h"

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
  NodePool(int nodes, std::optional<int> spares, std::optional<int> crews,
           const RackMap* racks = nullptr);

  // Queues one repair job, and returns when it ends.
  RunDuration BookRepair(RunDuration now, RunDuration repair) {
    return crews_ && repair > RunDuration() ? QueueForCrew(now, repair) : now + repair;
  }
  // Sends the node of a filled position away until `back`. Returns whether a spare replaced it.
  bool SendAway(int position, RunDuration now, RunDuration back) {
    down_ticks_ += (back - now).ticks();
    unsorted_.emplace_back(back, position);
    return ++nodes_down_ <= std::min(spares_, peak_nodes_down_) || Recount(position, now);
  }

  // With racks, this takes the place of SendAway. Nodes that fail together all go before any is
  // replaced.
  void SendAwayFromRacks(std::span<const int> positions, RunDuration now, RunDuration back);

  RunDuration NextReturn() {
    if (!unsorted_.empty()) SortReturns();
    return in_repair_.empty() ? RunDuration::Never() : in_repair_.top().first;
  }
  // Takes back the node of NextReturn. Returns the position that it fills, or -1. While a position
  // is empty, each node must be taken back when it is due.
  int TakeBack();
  // With racks, after SendAwayFromRacks or TakeBack: the positions that it filled, and one of each
  // block that it moved.
  std::span<const int> just_filled() const { return just_filled_; }
  std::span<const int> just_moved() const { return just_moved_; }
  // The node of `donor`, or with racks its whole block, takes the place of the empty `position`.
  // Returns each position that was empty, with the one that now is.
  std::vector<std::pair<int, int>> Trade(int position, int donor);

  // For a job in a shared cluster, which sends no node away but says which positions are empty and
  // how many spares are left.
  void Vacate(int position, RunDuration now);
  void Fill(int position, RunDuration now);
  void set_spares(int spares) { spares_ = spares; }
  int spares_left() const { return std::max(0, spares_ - nodes_down_); }

  bool has_racks() const { return racks_.has_value(); }
  int64_t block_moves() const { return racks_ ? racks_->moves() : 0; }
  // Neither it nor another position of its block is empty.
  bool is_usable(int position) const;
  std::vector<int> UnusablePositions() const;
  int unusable() const {
    return racks_ ? static_cast<int>(UnusablePositions().size()) : vacancies();
  }
  bool is_empty(int position) const { return !vacancies_.empty() && empty_[position]; }
  // The oldest first.
  std::span<const int> empty_positions() const { return vacancies_; }
  int vacancies() const { return static_cast<int>(vacancies_.size()); }
  // These two hold once the nodes that are due have been taken back.
  int nodes_down() const { return nodes_down_; }
  bool has_spare_for(int position) const {
    return racks_ ? racks_->CanReplace(position) : nodes_down_ < spares_;
  }

  PoolUsage UsageUntil(RunDuration now);

 private:
  template <typename T>
  using EarliestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;
  using Return = std::pair<RunDuration, int>;  // When, and from which position or rack.

  RunDuration QueueForCrew(RunDuration now, RunDuration repair);
  // The rest of SendAway, with an exact count.
  bool Recount(int position, RunDuration now);
  void ForgetReturnsBy(RunDuration now);
  void SortReturns();
  void FillFromRacks(RunDuration now);

  int nodes_;
  int spares_;
  std::optional<int> crews_;
  EarliestFirst<Return> in_repair_;
  std::vector<Return> unsorted_;  // Also in repair.
  int nodes_down_ = 0;            // In those two.
  int peak_nodes_down_ = 0;
  EarliestFirst<RunDuration> crews_busy_until_;
  std::vector<int> vacancies_;
  std::vector<bool> empty_;  // By position; sized at the first vacancy.
  // The lengths of all repairs, and the ends less the starts of all vacancies.
  __int128 down_ticks_ = 0;
  __int128 vacant_ticks_ = 0;

  std::optional<RackSpares> racks_;
  std::vector<int> just_filled_;
  std::vector<int> just_moved_;
  bool racks_ran_out_ = false;
};

}  // namespace goodputsim::sim
