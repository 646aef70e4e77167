#include "sim/run/replica_set.h"

#include <algorithm>

namespace goodputsim::sim {

bool ReplicaSet::ServesMember(int position) const {
  return std::ranges::any_of(map_->replicas[position], [&](int one) { return is_member(one); });
}

std::vector<int> ReplicaSet::ReplicasOn(std::span<const int32_t> positions) const {
  std::vector<int> replicas;
  for (const int position : positions) {
    replicas.insert(replicas.end(), map_->replicas[position].begin(),
                    map_->replicas[position].end());
  }
  std::ranges::sort(replicas);
  replicas.erase(std::unique(replicas.begin(), replicas.end()), replicas.end());
  return replicas;
}

std::vector<bool> ReplicaSet::AreOn(std::span<const int32_t> positions) const {
  std::vector<bool> are_on(map_->count());
  for (const int position : positions) {
    for (const int replica : map_->replicas[position]) are_on[replica] = true;
  }
  return are_on;
}

int ReplicaSet::NextMember(int replica) const {
  replica %= map_->count();
  while (!is_member(replica)) replica = (replica + 1) % map_->count();
  return replica;
}

void ReplicaSet::Leave(const Absence& absence) {
  LoseState(absence.replica);
  if (is_member(absence.replica)) {
    absent_[absence.replica] = true;
    absences_.push_back(absence);
    return;
  }
  Absence& earlier = *std::ranges::find(absences_, absence.replica, &Absence::replica);
  earlier.earliest_start = std::max(earlier.earliest_start, absence.earliest_start);
  earlier.relaunch = earlier.relaunch.With(absence.relaunch);
  earlier.ready_at = RunDuration::Never();
}

std::vector<int> ReplicaSet::JoinReady(RunDuration now) {
  std::vector<int> joined;
  for (const Absence& absence : absences_) {
    if (absence.ready_at > now) continue;
    joined.push_back(absence.replica);
    absent_[absence.replica] = false;
  }
  std::erase_if(absences_, [&](const Absence& absence) { return is_member(absence.replica); });
  return joined;
}

void ReplicaSet::JoinAllBut(std::span<const int> replicas, const Absence& like) {
  for (const Absence& absence : absences_) {
    absent_[absence.replica] = std::ranges::binary_search(replicas, absence.replica);
  }
  std::erase_if(absences_, [&](const Absence& absence) { return is_member(absence.replica); });
  for (const int replica : replicas) {
    Absence absence = like;
    absence.replica = replica;
    Leave(absence);
  }
}

void ReplicaSet::LoseState(int replica) {
  if (stateless_[replica]) return;
  stateless_[replica] = true;
  without_state_.push_back(replica);
}

void ReplicaSet::LoseAllState() { all_lost_ = true; }

void ReplicaSet::GiveMembersState() {
  all_lost_ = false;
  for (const int replica : without_state_) stateless_[replica] = absent_[replica];
  std::erase_if(without_state_, [&](int replica) { return is_member(replica); });
}

}  // namespace goodputsim::sim
