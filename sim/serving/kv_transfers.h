// KV caches on their way from prefill replicas to decode replicas, as flows that share the fabric.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "sim/network/flow_system.h"
#include "sim/network/network.h"
#include "sim/serving/clock.h"
#include "sim/serving/outcome.h"
#include "sim/serving/request.h"

namespace goodputsim::sim {

struct KvPath {
  std::vector<LinkShare> shares;  // Each link once.
  double latency_s = 0;
  Bandwidth max_rate = Bandwidth::Unlimited();
};

struct KvFabric {
  // From a rank of attention of one replica to one of another.
  using PathFinder = std::function<absl::StatusOr<KvPath>(int32_t sender, int32_t sender_rank,
                                                          int32_t receiver, int32_t rank)>;
  // All that the receiver's accelerators get for so many tokens.
  double BytesOf(int32_t tokens) const {
    return tokens * bytes_per_token + std::min(tokens, window) * window_bytes_per_token +
           state_bytes;
  }

  std::shared_ptr<const FlowSystem> links;
  PathFinder find_path;
  std::vector<KvPath> other_traffic;  // It never ends.
  double bytes_per_token = 0;
  int32_t window = 0;
  double window_bytes_per_token = 0;
  double state_bytes = 0;
};

class KvTransfers {
 public:
  // The arguments must outlive it.
  KvTransfers(const KvFabric& fabric, ServiceClock& clock, TransferTotals& totals);

  // The clock gives kKvSent when the last byte has left, with the request's id.
  absl::Status Start(Request& request);
  // Then call this, and the clock gives kKvLanded.
  void Sent(const Request& request);
  void Landed(const Request& request);
  // At any time after Start, or without it.
  void Cancel(const Request& request);

 private:
  struct Transfer {
    std::optional<RouteId> route;
    std::optional<EventId> landing;
    double latency_s = 0;
    double alone_s = 0;
    double bytes = 0;
  };

  const KvFabric& fabric_;
  ServiceClock& clock_;
  TransferTotals& totals_;
  std::unique_ptr<Network> network_;
  absl::flat_hash_map<std::array<int32_t, 4>, KvPath> paths_;
  std::vector<Transfer> transfers_;  // By request id.
};

}  // namespace goodputsim::sim
