#include "workloads/execution/streaming.h"

#include <algorithm>
#include <span>

#include "sim/base/status.h"
#include "workloads/execution/relay.h"

namespace goodputsim::workloads {
namespace {

// The longest run of `rounds` hops round a ring: for hops of 1, 1 and 5, two rounds take up to 6.
Duration LongestWalk(std::span<const Duration> hops, int rounds) {
  const size_t rest = rounds % hops.size();
  Duration lap;
  Duration window;
  for (size_t i = 0; i < hops.size(); ++i) {
    lap += hops[i];
    if (i < rest) window += hops[i];
  }
  Duration longest = window;
  for (size_t i = 0; i < hops.size(); ++i) {
    window += hops[(i + rest) % hops.size()] - hops[i];
    longest = std::max(longest, window);
  }
  return lap.Times(static_cast<int64_t>(rounds / hops.size())) + longest;
}

// Rounds of a pairwise exchange to look at, each standing for `count` rounds.
struct SampledRound {
  int shift;
  int count;
};

// All rounds of a group of up to 1,024. Beyond that, the first and last few, whose messages stay
// near, and evenly spread ones between them.
std::vector<SampledRound> SampleRounds(int members) {
  const int budget = std::max(16, (1 << 20) / members);
  const int ends = members - 1 <= budget ? members : budget / 4;
  const int stride = (members / (budget / 2)) | 1;
  std::vector<SampledRound> rounds;
  for (int shift = 1; shift < members;) {
    const int count = shift <= ends ? 1 : std::clamp(members - ends - shift, 1, stride);
    rounds.push_back({shift + count / 2, count});
    shift += count;
  }
  return rounds;
}

}  // namespace

absl::StatusOr<std::vector<StreamedPhase>> Streamer::Stream(const Pattern& pattern,
                                                            const GroupRoutes& group_routes) {
  std::vector<StreamedPhase> phases;
  for (const PatternPhase& phase : pattern.phases()) {
    StreamedPhase streamed;
    RETURN_IF_ERROR(phase.exchange == PatternPhase::Exchange::kNone
                        ? StreamEdges(pattern, phase, group_routes, streamed)
                        : StreamExchange(phase, group_routes, streamed));
    if (!streamed.payload.empty()) phases.push_back(std::move(streamed));
  }
  return phases;
}

absl::StatusOr<Duration> Streamer::AddToSum(const Edge& edge, const GroupRoutes& group_routes) {
  shares_.clear();
  absl::StatusOr<Duration> latency = group_routes.Route(edge, edge.share, shares_);
  for (const sim::LinkShare& share : shares_) sum_.Add(share.link, share.weight);
  return latency;
}

absl::Status Streamer::StreamEdges(const Pattern& pattern, const PatternPhase& phase,
                                   const GroupRoutes& group_routes, StreamedPhase& streamed) {
  const std::span<const Edge> edges = phase.edges.Of(pattern.edges());
  const Duration gap = group_routes.cluster().nic_gap();
  std::vector<int> network_messages(gap > Duration() ? group_routes.members() : 0);
  double largest_share = 0;
  sum_.Clear();
  latencies_.clear();
  for (const Edge& edge : edges) {
    ASSIGN_OR_RETURN(Duration latency, AddToSum(edge, group_routes));
    Duration before;
    for (const sim::Input& input : pattern.InputsOf(edge)) {
      if (input.lead == sim::Input::kPreviousRound) continue;
      before = std::max(before, latencies_[input.connection - phase.edges.begin]);
    }
    latencies_.push_back(before + latency);
    streamed.latency = std::max(streamed.latency, latencies_.back());
    if (edge.from != edge.to) largest_share = std::max(largest_share, edge.share);
    if (!group_routes.LeavesIsland(edge.from, edge.to)) continue;
    // Flows compete on the network, so the flow's rate is that of its largest connection there.
    streamed.connection_share = std::max(streamed.connection_share, edge.share);
    if (network_messages.empty()) continue;
    network_messages[edge.from] += std::max(edge.messages, 1);
    streamed.gap_time = std::max(streamed.gap_time, gap.Times(network_messages[edge.from]));
  }
  if (streamed.connection_share == 0) streamed.connection_share = largest_share;
  for (const sim::Range& ring : phase.rings) {
    const sim::Range hops = {ring.begin - phase.edges.begin, ring.end - phase.edges.begin};
    streamed.latency =
        std::max(streamed.latency, LongestWalk(hops.Of(latencies_), edges[hops.begin].messages));
  }
  streamed.payload.assign(sum_.shares().begin(), sum_.shares().end());
  return absl::OkStatus();
}

absl::Status Streamer::StreamExchange(const PatternPhase& phase, const GroupRoutes& group_routes,
                                      StreamedPhase& streamed) {
  int remote_peers = 0;
  if (const Relay& relay = group_routes.relay(); relay.fan_out > 0) {
    remote_peers = relay.shape->island_count() - 1;
    sum_.Clear();
    ASSIGN_OR_RETURN(const Duration wire, RouteRelay(group_routes, sum_));
    streamed.latency = wire + group_routes.HopOverhead(remote_peers > 0);
    streamed.payload.assign(sum_.shares().begin(), sum_.shares().end());
  } else {
    ASSIGN_OR_RETURN(streamed.latency, group_routes.RouteExchange(phase.share, streamed.payload));
    for (int member = 1; member < group_routes.members(); ++member)
      remote_peers += group_routes.LeavesIsland(0, member) ? 1 : 0;
  }
  streamed.gap_time = group_routes.cluster().nic_gap().Times(remote_peers);
  streamed.connection_share = phase.share;
  return phase.exchange == PatternPhase::Exchange::kInRounds
             ? AddUpRounds(phase, group_routes, streamed)
             : absl::OkStatus();
}

// Each round has a slowest link of its own, which the sum of all rounds would hide.
absl::Status Streamer::AddUpRounds(const PatternPhase& phase, const GroupRoutes& group_routes,
                                   StreamedPhase& streamed) {
  const int members = group_routes.members();
  const std::span<const sim::Link> links = group_routes.cluster().links();
  streamed.connection_share = phase.share * (members - 1);
  streamed.latency = Duration();
  for (const SampledRound& round : SampleRounds(members)) {
    sum_.Clear();
    Duration latency;
    for (int from = 0; from < members; ++from) {
      const Edge edge =
          group_routes.ExchangeEdge(from, (from + round.shift) % members, phase.share);
      ASSIGN_OR_RETURN(const Duration hop, AddToSum(edge, group_routes));
      latency = std::max(latency, hop);
    }
    double slowest = 0;
    for (const sim::LinkShare& share : sum_.shares()) {
      const double capacity = links[Index(share.link)].capacity.bytes_per_s();
      slowest = std::max(slowest, share.weight / (capacity * group_routes.Efficiency(share.link)));
    }
    streamed.latency += latency.Times(round.count);
    streamed.seconds_per_byte += slowest * round.count;
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::workloads
