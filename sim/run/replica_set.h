// The replicas of a job that each hold its whole state: which of them take part, and which have
// that state in memory.
//
// A replica that leaves waits for its nodes, restarts, copies a peer's state and is then ready. It
// is a member again from the job's next step on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/run/recovery_policy.h"

namespace goodputsim::sim {

// A node may hold ranks of several replicas, and a replica spans any number of nodes.
struct ReplicaMap {
  int count() const { return static_cast<int>(positions.size()); }

  std::vector<std::vector<int32_t>> positions;  // By replica.
  std::vector<std::vector<int32_t>> replicas;   // By position.
  // No node or block serves two replicas, so those that wait for nodes can trade theirs.
  bool tradable = false;
};

class ReplicaSet {
 public:
  struct Absence {
    int replica = 0;
    int cause = 0;
    RunDuration earliest_start;  // Of its restart.
    Relaunch relaunch;
    RunDuration ready_at = RunDuration::Never();  // Never(): its restart has not begun.
  };

  // The map must outlive it.
  explicit ReplicaSet(const ReplicaMap& map)
      : map_(&map), absent_(map.count()), stateless_(map.count()) {}

  const ReplicaMap& map() const { return *map_; }
  int members() const { return map_->count() - static_cast<int>(absences_.size()); }
  bool is_member(int replica) const { return !absent_[replica]; }
  bool ServesMember(int position) const;
  // In ascending order.
  std::vector<int> ReplicasOn(std::span<const int32_t> positions) const;
  // The same as a flag for each replica, which is quicker for many positions.
  std::vector<bool> AreOn(std::span<const int32_t> positions) const;
  // The first member at or after this one, in a circle.
  int NextMember(int replica) const;

  // The replica loses its state, too. If it is absent already, its restart begins again.
  void Leave(const Absence& absence);
  std::span<Absence> absences() { return absences_; }
  // Returns those that were ready, and so have joined.
  std::vector<int> JoinReady(RunDuration now);
  // For a restart of the whole job: all take part but these, in ascending order.
  void JoinAllBut(std::span<const int> replicas, const Absence& like);

  void LoseState(int replica);
  void LoseAllState();
  void GiveMembersState();
  bool has_state() const { return std::ssize(without_state_) < map_->count() && !all_lost_; }

 private:
  const ReplicaMap* map_;
  std::vector<bool> absent_;
  std::vector<Absence> absences_;
  std::vector<bool> stateless_;
  std::vector<int> without_state_;
  bool all_lost_ = false;
};

}  // namespace goodputsim::sim
