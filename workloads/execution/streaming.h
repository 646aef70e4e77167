// Streams a pattern: each phase becomes one flow, however many messages it has.
//
// A phase's rounds repeat, and its edges advance together, so it loads each link in a fixed
// proportion. The flow's rate is that of one connection, which makes it compete with other traffic
// as its messages would. Its latency is what their chains take beyond that (phase_timing.h).
//
// Algorithms whose ranks drift apart (binomial_tree, halving_doubling, pairwise, and direct with a
// root) run per message instead, up to 300,000 messages.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "sim/network/flow_system.h"
#include "workloads/collectives/pattern.h"
#include "workloads/execution/group_routes.h"
#include "workloads/execution/phase_timing.h"
#include "workloads/execution/route_writer.h"

namespace goodputsim::workloads {

// A phase for a collective of size 1.
struct StreamedPhase {
  std::vector<sim::LinkShare> payload;  // Each link once.
  std::vector<sim::Turn> turns;         // If they are needed.
  double connection_share = 0;          // Sent by the connection that sets the flow's rate.
  PhaseTiming timing;
};

// How an edge sends. A channel of a ring or a tree has a thread block of its own, and gets no more
// than its share of each link even while the others wait.
struct EdgePace {
  // All its messages take at least the longer of these.
  double seconds_per_byte = 0;
  double least_s = 0;
  int chunks = 1;  // In each round of a ring.
  Pipeline pipeline = {};
};

class Streamer {
 public:
  // `sum` is room to work in, over the cluster's links.
  explicit Streamer(sim::ShareSum& sum) : sum_(sum) {}

  // `paces`, unless it is null, gets one for each of the pattern's edges.
  absl::StatusOr<std::vector<StreamedPhase>> Stream(const Pattern& pattern,
                                                    const GroupRoutes& group_routes,
                                                    std::vector<EdgePace>* paces);

 private:
  // Adds up the edges' payload, and lists their hops. With `paces`, as above, for these edges.
  absl::Status RouteEdges(std::span<const Edge> edges, const GroupRoutes& group_routes,
                          std::span<EdgePace> paces);
  void TimeLinks(std::span<const sim::LinkShare> payload, const GroupRoutes& group_routes);
  absl::Status StreamEdges(const Pattern& pattern, const PatternPhase& phase,
                           const GroupRoutes& group_routes, std::span<EdgePace> paces,
                           StreamedPhase& streamed);
  void TimeRings(std::span<const Edge> edges, const PatternPhase& phase,
                 const GroupRoutes& group_routes, std::span<EdgePace> paces, PhaseTiming& timing);
  void TimeChains(const Pattern& pattern, const PatternPhase& phase, std::span<EdgePace> paces,
                  PhaseTiming& timing);
  absl::Status StreamExchange(const PatternPhase& phase, const GroupRoutes& group_routes,
                              StreamedPhase& streamed);
  absl::Status AddUpRounds(const PatternPhase& phase, const GroupRoutes& group_routes,
                           StreamedPhase& streamed);
  absl::Status AddTurnsOfExchange(const GroupRoutes& group_routes);

  sim::ShareSum& sum_;
  TurnSum turns_;
  // Of the edges in hand: their links one after another, where each one's end, and their hops.
  std::vector<sim::LinkShare> shares_;
  std::vector<size_t> ends_;
  std::vector<PhaseTiming::Hop> hops_;
  std::vector<double> link_per_byte_;  // In the order of the payload.
};

}  // namespace goodputsim::workloads
