// What faults do to replicas. It does not depend on the load, so availability can be measured over
// years without a single request.
//
// A crash or a hang stops a replica at once, and the router notices after the fault's delay.
// Corruption stops it when it is found. An announced stop lets it drain until then. A node that
// needs a repair is swapped for a spare, or waits for the first node that comes back. The replica
// then restarts and reads its weights. Faults spare it while it is down, so it always comes back.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/failures/fault.h"

namespace goodputsim::sim {

struct Outage {
  RunDuration first() const { return unrouted < stop ? unrouted : stop; }

  int32_t replica = 0;
  int32_t cause = -1;    // -1 for one that was given.
  RunDuration unrouted;  // From here on, the router avoids the replica.
  RunDuration stop;
  RunDuration back;
  double slowdown = 0;  // If above 0, it is only slow from `stop` until `back`.
};

struct OutageModel {
  std::shared_ptr<const FaultModel> faults;  // May be null.
  std::vector<FaultKind> kinds;
  std::vector<Parts> parts;
  // By node, as `parts` numbers them. Of sorts of part that are accelerators, also by part, or -1.
  std::vector<std::vector<int32_t>> replicas_of_node;
  std::vector<std::vector<int32_t>> replica_of_part;
  std::vector<bool> slows_replicas;   // By sort of part: false for parts of the network.
  std::vector<RunDuration> recovery;  // By replica: to restart, read the weights and warm up.
  std::optional<int64_t> spare_nodes;
  std::vector<Outage> given;
};

class OutageStream {
 public:
  // `model` must outlive the stream. It leaves out those that are given.
  OutageStream(const OutageModel& model, uint64_t seed);

  RunDuration next_fault_time() const { return std::max(next_.time, RunDuration()); }
  // Those of the next fault, if any. None of them starts before it.
  std::span<const Outage> TakeFault();

 private:
  // When the position has a working node again.
  RunDuration Replace(int32_t node, RunDuration noticed, RunDuration repair);
  void AddOutages(int32_t node, Outage outage, const Fault& fault);

  const OutageModel& model_;
  std::unique_ptr<FaultStream> faults_;
  Fault next_;
  std::priority_queue<RunDuration, std::vector<RunDuration>, std::greater<>> spares_;
  std::vector<RunDuration> absent_until_;  // By node.
  std::vector<Outage> last_outages_;       // By replica.
  std::vector<Outage> outages_;
};

struct AvailabilityFigures {
  std::vector<double> replica;  // By pool: the mean share of the time for which one is up.
  double service = 1;
  double simulated_s = 0;
  int64_t outages = 0;
};

// The pools' replicas are numbered in turn. The service is up while each has the needed number.
// It ends after `most_outages`, or at `horizon`.
AvailabilityFigures MeasureAvailability(const OutageModel& model, std::span<const int32_t> replicas,
                                        std::span<const int32_t> needed, RunDuration horizon,
                                        int64_t most_outages, uint64_t seed);

}  // namespace goodputsim::sim
