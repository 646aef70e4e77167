// Streams a pattern: each phase becomes one flow, however many messages it has.
//
// A phase's rounds repeat, and its edges advance together, so it loads each link in a fixed
// proportion. The flow's rate is that of one connection, which makes it compete with other traffic
// as its messages would. Its latency is that of the longest chain of dependent messages; pipelined
// chunks pay it once.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "sim/network/flow_system.h"
#include "workloads/collectives/pattern.h"
#include "workloads/execution/group_routes.h"

namespace goodputsim::workloads {

// A phase for a collective of size 1.
struct StreamedPhase {
  std::vector<sim::LinkShare> payload;  // Each link once.
  double connection_share = 0;          // Sent by the connection that sets the flow's rate.
  Duration latency;
  // Lower bounds on the time to drain: by a slowest link in each round, and by the NICs' gap.
  double seconds_per_byte = 0;
  Duration gap_time;
};

class Streamer {
 public:
  // `sum` is room to work in, over the cluster's links.
  explicit Streamer(sim::ShareSum& sum) : sum_(sum) {}

  absl::StatusOr<std::vector<StreamedPhase>> Stream(const Pattern& pattern,
                                                    const GroupRoutes& group_routes);

 private:
  absl::Status StreamEdges(const Pattern& pattern, const PatternPhase& phase,
                           const GroupRoutes& group_routes, StreamedPhase& streamed);
  absl::Status StreamExchange(const PatternPhase& phase, const GroupRoutes& group_routes,
                              StreamedPhase& streamed);
  absl::Status AddUpRounds(const PatternPhase& phase, const GroupRoutes& group_routes,
                           StreamedPhase& streamed);
  absl::StatusOr<Duration> AddToSum(const Edge& edge, const GroupRoutes& group_routes);

  sim::ShareSum& sum_;
  std::vector<sim::LinkShare> shares_;
  std::vector<Duration> latencies_;
};

}  // namespace goodputsim::workloads
