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
  MessageLayout(const Pattern& pattern, const GroupRoutes& group_routes, Bytes size,
                sim::ShareSum& scratch, sim::Traffic& traffic)
      : pattern_(pattern),
        group_routes_(group_routes),
        size_(size.value()),
        sum_(scratch),
        traffic_(traffic),
        pending_(group_routes.members()) {
    // Enough chunks that filling the pipeline costs about 1%, but none of them tiny.
    constexpr double kSmallestChunk = 8192;
    constexpr double kMostChunks = 1024;
    double largest = 0;
    for (const Edge& edge : pattern.edges()) largest = std::max(largest, edge.share * size_);
    chunks_ = static_cast<int>(std::clamp(largest / kSmallestChunk, 1.0, kMostChunks));
  }

  absl::Status Add(const PatternPhase& phase) {
    if (phase.exchange == PatternPhase::Exchange::kNone)
      return AddPhase(phase.edges.Of(pattern_.edges()), phase.edges.begin);
    if (group_routes_.relay().fan_out > 0) return AddPhase(RelayEdges(group_routes_), 0);
    const int members = group_routes_.members();
    std::vector<Edge> edges;
    for (int shift = 1; shift < members; ++shift) {
      for (int from = 0; from < members; ++from)
        edges.push_back(group_routes_.ExchangeEdge(from, (from + shift) % members, phase.share));
      if (phase.exchange == PatternPhase::Exchange::kAtOnce && shift < members - 1) continue;
      RETURN_IF_ERROR(AddPhase(edges, 0));
      edges.clear();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AddPhase(std::span<const Edge> edges, uint32_t first_edge) {
    std::vector<int> network_edges(group_routes_.members());
    for (const Edge& edge : edges) {
      JoinPending(edge.from);
      JoinPending(edge.to);
      if (group_routes_.LeavesIsland(edge.from, edge.to)) ++network_edges[edge.from];
    }
    const uint32_t first = sim::NextIndex(traffic_.connections);
    for (const Edge& edge : edges) {
      const uint32_t first_input = sim::NextIndex(traffic_.inputs);
      for (const sim::Input& input : pattern_.InputsOf(edge)) {
        traffic_.inputs.push_back({input.connection - first_edge + first, input.lead});
      }
      // A rendezvous: the receiver must have reached this phase too.
      WaitForPending(edge.from);
      WaitForPending(edge.to);
      const int messages = edge.messages == Edge::kInChunks ? chunks_ : edge.messages;
      // A NIC's gap is shared by the connections that its member has open.
      const int sharing =
          group_routes_.LeavesIsland(edge.from, edge.to) ? network_edges[edge.from] : 0;
      ASSIGN_OR_RETURN(const sim::Phase message,
                       MessageOn(edge, messages, group_routes_.cluster().nic_gap().Times(sharing)));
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

  absl::StatusOr<sim::Phase> MessageOn(const Edge& edge, int messages, Duration gap) {
    shares_.clear();
    sum_.Clear();
    ASSIGN_OR_RETURN(const Duration latency, group_routes_.Route(edge, 1, shares_));
    for (const sim::LinkShare& share : shares_)
      sum_.Add(share.link, share.weight / group_routes_.Efficiency(share.link));
    sim::Phase message{NewRoute(sum_.shares()), edge.share * size_ / messages, latency};
    if (gap > Duration() && message.bytes > 0)
      message.max_rate = Bandwidth(message.bytes / gap.seconds());
    return message;
  }

  sim::RouteId NewRoute(std::span<const sim::LinkShare> shares) {
    return traffic_.system.Add(shares, static_cast<int32_t>(traffic_.system.route_count()));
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
    traffic_.connections.push_back(
        {{NewRoute({}), 0, Duration()}, 1, {first_input, sim::NextIndex(traffic_.inputs)}});
  }

  const Pattern& pattern_;
  const GroupRoutes& group_routes_;
  const double size_;
  sim::ShareSum& sum_;
  sim::Traffic& traffic_;
  int chunks_ = 1;
  std::vector<std::vector<uint32_t>> pending_;  // By member: its connections of earlier phases.
  std::vector<sim::LinkShare> shares_;
};

}  // namespace

absl::StatusOr<sim::Range> AddMessages(const Pattern& pattern, const GroupRoutes& group_routes,
                                       Bytes size, sim::ShareSum& scratch, sim::Traffic& traffic) {
  auto connections = static_cast<int64_t>(traffic.connections.size() + pattern.edges().size());
  for (const PatternPhase& phase : pattern.phases()) {
    if (phase.exchange != PatternPhase::Exchange::kNone)
      connections += int64_t{group_routes.members()} * (group_routes.members() - 1);
  }
  if (connections > kMaxConnections) {
    return BadInput("", "--per-message would follow at least ", FormatCount(connections),
                    " connections, above the limit of ", FormatCount(kMaxConnections),
                    ". Use fewer ranks, or leave it out to stream the collective.");
  }
  const uint32_t first = sim::NextIndex(traffic.connections);
  MessageLayout layout(pattern, group_routes, size, scratch, traffic);
  for (const PatternPhase& phase : pattern.phases()) RETURN_IF_ERROR(layout.Add(phase));
  return sim::Range{first, sim::NextIndex(traffic.connections)};
}

}  // namespace goodputsim::workloads
