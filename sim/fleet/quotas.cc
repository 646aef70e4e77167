#include "sim/fleet/quotas.h"

#include <algorithm>

namespace goodputsim::sim {

Quotas::Quotas(std::span<const GroupRules> groups) : groups_(groups), used_(groups.size()) {
  for (const GroupRules& group : groups) {
    if (group.quota) pool_ += std::min(group.quota->lend, group.quota->nominal);
  }
}

int64_t Quotas::Kept(int group) const {
  const Quota& quota = *groups_[group].quota;
  return std::max<int64_t>(0, quota.nominal - quota.lend);
}

void Quotas::Use(int group, int64_t accelerators) {
  const int64_t before = used_[group];
  used_[group] += accelerators;
  if (HasQuota(group)) pool_ -= std::max(used_[group], Kept(group)) - std::max(before, Kept(group));
}

int64_t Quotas::Room(int group) const {
  if (!HasQuota(group)) return INT64_MAX;
  const Quota& quota = *groups_[group].quota;
  return std::min(std::max<int64_t>(0, Kept(group) - used_[group]) + pool_,
                  quota.nominal + quota.borrow - used_[group]);
}

}  // namespace goodputsim::sim
