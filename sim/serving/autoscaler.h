// How many replicas a service wants, as Kubernetes' horizontal autoscaler decides it: enough for
// the mean number of requests since the last decision, and no fewer than any recent decision
// wanted.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <utility>

#include "sim/base/units.h"

namespace goodputsim::sim {

struct AutoscalePolicy {
  int32_t min_replicas = 1;
  double target_requests = 1;
  RunDuration interval;
  RunDuration down_delay;
  RunDuration cold_start;
};

class Autoscaler {
 public:
  Autoscaler(const AutoscalePolicy& policy, int32_t most) : policy_(policy), most_(most) {}

  // There have been so many requests since the last call.
  void Observe(RunDuration now, int64_t requests) {
    request_seconds_ +=
        static_cast<double>(requests) * (now - std::exchange(observed_, now)).seconds();
  }

  // Once in each interval, after Observe.
  int32_t Decide(RunDuration now) {
    const double mean = std::exchange(request_seconds_, 0) / policy_.interval.seconds();
    // Less a rounding error, so that exactly the target does not ask for one more.
    const double exact = mean / policy_.target_requests * (1 - 1e-9);
    const auto wanted =
        static_cast<int32_t>(std::clamp<double>(std::ceil(exact), policy_.min_replicas, most_));
    while (!recent_.empty() && recent_.back().second <= wanted) recent_.pop_back();
    recent_.emplace_back(now, wanted);
    while (recent_.front().first + policy_.down_delay < now) recent_.pop_front();
    return recent_.front().second;
  }

 private:
  AutoscalePolicy policy_;
  int32_t most_;
  RunDuration observed_;
  double request_seconds_ = 0;
  std::deque<std::pair<RunDuration, int32_t>> recent_;  // Later ones wanted fewer.
};

}  // namespace goodputsim::sim
