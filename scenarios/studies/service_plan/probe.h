// Quick answers to whether so many replicas meet a service's limits, without failures.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "scenarios/studies/service_plan/space.h"
#include "sim/serving/service.h"

namespace goodputsim::scenarios {

// The least number from `low` to `high` that holds, given that all greater ones hold too. It asks
// about low, low + 1, low + 3, low + 7 and so on, and then bisects.
absl::StatusOr<std::optional<int64_t>> FewestThatHold(
    int64_t low, int64_t high, const std::function<absl::StatusOr<bool>(int64_t)>& holds);

// About as many as the load has.
int64_t RequestsOfLoad(const sim::Load& load);
// For a steady rate: so many that neither the start nor chance decides the attainment, if a request
// takes `lifetime_s` or the longest that the limits allow. Otherwise 0.
int64_t EnoughRequests(const ResolvedService& service, double lifetime_s = 0);

// It starts with a part of the load, and goes on only while the answer is open.
absl::StatusOr<bool> AttainsLimits(const ServiceSpace& space, sim::ServiceModel model);

// Replicas of one layout, in any number. A decode or a prefill pool has beside it another pool, and
// a fabric, that take no time, so no real service does with fewer.
class PoolProbe {
 public:
  // `space` must outlive it.
  static absl::StatusOr<PoolProbe> Of(const ServiceSpace& space, const PoolLayout& layout,
                                      sim::PoolRole role);

  const PoolLayout& layout() const { return layout_; }
  // As many as the cluster holds.
  int64_t room() const { return room_; }
  // That one rank's cache holds.
  int64_t KvTokens() const;
  double MeanPrompt() const;

  // Whether requests that come one at a time clearly miss the limits. No number then meets them.
  absl::StatusOr<bool> MissesWhenIdle();
  // The load over the capacity of one replica: no fewer hold it. 0 for a closed loop.
  absl::StatusOr<double> ReplicasOfLoad();
  // The fewest that are stable, or more than there is room for.
  absl::StatusOr<int64_t> FewestStable();
  absl::StatusOr<bool> Attains(int64_t replicas);

 private:
  PoolProbe(const ServiceSpace& space, PoolLayout layout, sim::ServiceModel model, size_t own);
  sim::ServiceModel ModelWith(int64_t replicas) const;

  const ServiceSpace* space_;
  PoolLayout layout_;
  sim::ServiceModel model_;
  size_t own_;  // Of the model's pools.
  int64_t room_;
  std::optional<double> replicas_of_load_;
};

}  // namespace goodputsim::scenarios
