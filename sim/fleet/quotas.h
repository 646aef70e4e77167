// Quotas with borrowing, as in Kueue. All groups with a quota form one cohort.
//
// A group keeps for itself what it does not lend, and the rest goes into a pool. What it uses
// beyond its own part comes from the pool, up to its quota and what it may borrow. With quotas of 6
// and 4, where the first lends 2, the second can use 6 while the first uses no more than 4.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/fleet/scheduler_rules.h"

namespace goodputsim::sim {

class Quotas {
 public:
  // The groups must outlive it.
  explicit Quotas(std::span<const GroupRules> groups);

  // Negative, for accelerators that are given back.
  void Use(int group, int64_t accelerators);
  int64_t used(int group) const { return used_[group]; }

  // How many more accelerators the group may take now.
  int64_t Room(int group) const;
  bool HasQuota(int group) const { return groups_[group].quota.has_value(); }
  bool IsWithinQuota(int group, int64_t more) const {
    return HasQuota(group) && used_[group] + more <= groups_[group].quota->nominal;
  }
  int64_t UnusedQuota(int group) const { return groups_[group].quota->nominal - used_[group]; }
  bool Borrows(int group) const { return HasQuota(group) && !IsWithinQuota(group, 0); }

 private:
  int64_t Kept(int group) const;

  std::span<const GroupRules> groups_;
  std::vector<int64_t> used_;
  int64_t pool_ = 0;  // What is left of it.
};

}  // namespace goodputsim::sim
