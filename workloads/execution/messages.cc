#include "workloads/execution/messages.h"

#include <algorithm>
#include <span>
#include <vector>

#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/execution/relay.h"

namespace goodputsim::workloads {
namespace {

class MessageLayout {
 public:
  MessageLayout(const Pattern& pattern, std::span<const EdgePace> paces,
                const GroupRoutes& group_routes, Bytes size, double window_bytes,
                RouteWriter& writer)
      : pattern_(pattern),
        paces_(paces),
        group_routes_(group_routes),
        size_(size.value()),
        window_bytes_(window_bytes),
        writer_(writer),
        traffic_(writer.traffic()),
        pending_(group_routes.members()) {}

  absl::Status Add(const PatternPhase& phase) {
    if (phase.exchange == PatternPhase::Exchange::kNone)
      return AddPhase(phase.edges.Of(pattern_.edges()), phase.edges.begin,
                      paces_.subspan(phase.edges.begin));
    if (group_routes_.relay().fan_out > 0) return AddPhase(RelayEdges(group_routes_));
    const int members = group_routes_.members();
    std::vector<Edge> edges;
    for (int shift = 1; shift < members; ++shift) {
      for (int from = 0; from < members; ++from)
        edges.push_back(group_routes_.ExchangeEdge(from, (from + shift) % members, phase.share));
      if (phase.exchange == PatternPhase::Exchange::kAtOnce && shift < members - 1) continue;
      RETURN_IF_ERROR(AddPhase(edges));
      edges.clear();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AddPhase(std::span<const Edge> edges, uint32_t first_edge = 0,
                        std::span<const EdgePace> paces = {}) {
    std::vector<int> network_edges(group_routes_.members());
    for (const Edge& edge : edges) {
      JoinPending(edge.from);
      JoinPending(edge.to);
      if (group_routes_.LeavesIsland(edge.from, edge.to)) ++network_edges[edge.from];
    }
    const uint32_t first = sim::NextIndex(traffic_.connections);
    for (size_t e = 0; e < edges.size(); ++e) {
      const Edge& edge = edges[e];
      EdgePace pace = paces.empty() ? EdgePace() : paces[e];
      if (paces.empty() && group_routes_.LeavesIsland(edge.from, edge.to))
        pace.least_s = group_routes_.cluster().nic_gap().Times(network_edges[edge.from]).seconds();
      const uint32_t first_input = sim::NextIndex(traffic_.inputs);
      for (const sim::Input& input : pattern_.InputsOf(edge)) {
        const int lead = input.lead == sim::Input::kPreviousRound ? 1 - pace.chunks : input.lead;
        traffic_.inputs.push_back({input.connection - first_edge + first, lead});
      }
      // A rendezvous: the receiver must have reached this phase too.
      WaitForPending(edge.from);
      WaitForPending(edge.to);
      const int messages = edge.messages == Edge::kInChunks ? pace.pipeline.MessagesFor(size_)
                                                            : edge.messages * pace.chunks;
      ASSIGN_OR_RETURN(const sim::Phase message, MessageOn(edge, messages, pace));
      traffic_.connections.push_back(
          {message, messages, {first_input, sim::NextIndex(traffic_.inputs)}});
    }
    // The new connections wait for the member's earlier ones, and so can take their place.
    for (const Edge& edge : edges) {
      pending_[edge.from].clear();
      pending_[edge.to].clear();
    }
    for (uint32_t e = 0; e < edges.size(); ++e) {
      pending_[edges[e].from].push_back(first + e);
      pending_[edges[e].to].push_back(first + e);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<sim::Phase> MessageOn(const Edge& edge, int messages, const EdgePace& pace) {
    shares_.clear();
    ASSIGN_OR_RETURN(const GroupRoutes::Path path, group_routes_.Route(edge, 1, shares_));
    const double bytes = edge.share * size_;
    sim::Phase message{
        writer_.AddPath(shares_, 1, group_routes_.costs(), window_bytes_, writer_.next_owner()),
        bytes / messages, path.latency, path.window_rate};
    const double least_s = std::max(pace.least_s, size_ * pace.seconds_per_byte);
    if (least_s > 0 && bytes > 0)
      message.max_rate = std::min(message.max_rate, Bandwidth(bytes / least_s));
    return message;
  }

  void WaitForPending(int member) {
    for (const uint32_t connection : pending_[member])
      traffic_.inputs.push_back({connection, sim::Input::kAll});
  }

  // Replaces a member's pending connections with one empty message that waits for them all. N sends
  // after N receives then need 2 N inputs, and not N x N.
  void JoinPending(int member) {
    if (pending_[member].size() <= 2) return;
    const uint32_t first_input = sim::NextIndex(traffic_.inputs);
    WaitForPending(member);
    pending_[member] = {sim::NextIndex(traffic_.connections)};
    traffic_.connections.push_back({{traffic_.system.Add({}, writer_.next_owner()), 0, Duration()},
                                    1,
                                    {first_input, sim::NextIndex(traffic_.inputs)}});
  }

  const Pattern& pattern_;
  std::span<const EdgePace> paces_;
  const GroupRoutes& group_routes_;
  const double size_;
  const double window_bytes_;
  RouteWriter& writer_;
  sim::Traffic& traffic_;
  std::vector<std::vector<uint32_t>> pending_;  // By member: its connections of earlier phases.
  std::vector<sim::LinkShare> shares_;
};

}  // namespace

int64_t CountConnections(const Pattern& pattern, int members) {
  auto connections = std::ssize(pattern.edges());
  for (const PatternPhase& phase : pattern.phases()) {
    if (phase.exchange != PatternPhase::Exchange::kNone)
      connections += int64_t{members} * (members - 1);
  }
  return connections;
}

absl::StatusOr<sim::Range> AddMessages(const Pattern& pattern, std::span<const EdgePace> paces,
                                       const GroupRoutes& group_routes, Bytes size,
                                       double window_bytes, RouteWriter& writer) {
  const sim::Traffic& traffic = writer.traffic();
  const int64_t connections =
      std::ssize(traffic.connections) + CountConnections(pattern, group_routes.members());
  if (connections > kMaxConnections) {
    return BadInput("", "--per-message would follow at least ", FormatCount(connections),
                    " connections, above the limit of ", FormatCount(kMaxConnections),
                    ". Use fewer ranks, or leave it out to stream the collective.");
  }
  const uint32_t first = sim::NextIndex(traffic.connections);
  MessageLayout layout(pattern, paces, group_routes, size, window_bytes, writer);
  for (const PatternPhase& phase : pattern.phases()) RETURN_IF_ERROR(layout.Add(phase));
  return sim::Range{first, sim::NextIndex(traffic.connections)};
}

}  // namespace goodputsim::workloads
