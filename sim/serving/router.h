// Chooses a replica for each request.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "sim/base/random.h"
#include "sim/serving/request.h"

namespace goodputsim::sim {

enum class RouterKind : uint8_t {
  kRoundRobin,
  kRandom,
  kLeastLoaded,
  kPowerOfTwo,
  kPrefixAware,
  // Replicas take requests from one queue as they have room.
  kSharedQueue,
};

class Router {
 public:
  // The requests that a replica runs or has waiting.
  using LoadOf = std::function<int64_t(int32_t replica)>;

  Router(RouterKind kind, RandomStream draws, LoadOf load_of)
      : kind_(kind), draws_(draws), load_of_(std::move(load_of)) {}

  // `replicas` is sorted and not empty.
  int32_t Choose(const Request& request, std::span<const int32_t> replicas);

 private:
  int32_t LeastLoaded(std::span<const int32_t> replicas);
  int32_t ByPrefix(const Request& request, std::span<const int32_t> replicas);

  RouterKind kind_;
  RandomStream draws_;
  LoadOf load_of_;
  size_t turn_ = 0;
  // Where each piece of a prompt was last sent. The router does not see the caches.
  absl::flat_hash_map<int64_t, int32_t> last_sent_;
};

}  // namespace goodputsim::sim
