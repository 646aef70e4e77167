#include "workloads/execution/streaming.h"

#include <algorithm>
#include <span>

#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// The longest run of `rounds` hops round a ring, from any start.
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

absl::StatusOr<std::vector<StreamedStage>> Streamer::Stream(const Pattern& pattern,
                                                            const Wiring& wiring) {
  std::vector<StreamedStage> stages;
  for (const Stage& stage : pattern.stages()) {
    StreamedStage streamed;
    RETURN_IF_ERROR(stage.exchange == Stage::Exchange::kNone
                        ? StreamEdges(pattern, stage, wiring, streamed)
                        : StreamExchange(stage, wiring, streamed));
    if (!streamed.payload.empty()) stages.push_back(std::move(streamed));
  }
  return stages;
}

absl::StatusOr<Duration> Streamer::AddToSum(const Edge& edge, const Wiring& wiring) {
  route_.clear();
  absl::StatusOr<Duration> latency = wiring.Route(edge, edge.share, route_);
  for (const sim::LinkShare& share : route_) sum_.Add(share.link, share.weight);
  return latency;
}

absl::Status Streamer::StreamEdges(const Pattern& pattern, const Stage& stage, const Wiring& wiring,
                                   StreamedStage& streamed) {
  const std::span<const Edge> edges = stage.edges.Of(pattern.edges());
  const Duration gap = wiring.cluster().nic_gap();
  std::vector<int> network_messages(gap > Duration() ? wiring.members() : 0);
  double largest_share = 0;
  sum_.Clear();
  latencies_.clear();
  for (const Edge& edge : edges) {
    ASSIGN_OR_RETURN(Duration latency, AddToSum(edge, wiring));
    Duration before;
    for (const sim::Input& input : pattern.InputsOf(edge)) {
      if (input.lead == sim::Input::kPreviousRound) continue;
      before = std::max(before, latencies_[input.connection - stage.edges.begin]);
    }
    latencies_.push_back(before + latency);
    streamed.latency = std::max(streamed.latency, latencies_.back());
    if (edge.from != edge.to) largest_share = std::max(largest_share, edge.share);
    if (!wiring.LeavesIsland(edge.from, edge.to)) continue;
    // Other traffic is met on the network, so a connection there sets the flow's scale.
    streamed.connection_share = std::max(streamed.connection_share, edge.share);
    if (network_messages.empty()) continue;
    network_messages[edge.from] += std::max(edge.messages, 1);
    streamed.gap_time = std::max(streamed.gap_time, gap.Times(network_messages[edge.from]));
  }
  if (streamed.connection_share == 0) streamed.connection_share = largest_share;
  for (const sim::Range& ring : stage.rings) {
    const sim::Range hops = {ring.begin - stage.edges.begin, ring.end - stage.edges.begin};
    streamed.latency =
        std::max(streamed.latency, LongestWalk(hops.Of(latencies_), edges[hops.begin].messages));
  }
  streamed.payload.assign(sum_.shares().begin(), sum_.shares().end());
  return absl::OkStatus();
}

absl::Status Streamer::StreamExchange(const Stage& stage, const Wiring& wiring,
                                      StreamedStage& streamed) {
  ASSIGN_OR_RETURN(streamed.latency, wiring.RouteExchange(stage.share, streamed.payload));
  int remote_peers = 0;
  for (int member = 1; member < wiring.members(); ++member)
    remote_peers += wiring.LeavesIsland(0, member) ? 1 : 0;
  streamed.gap_time = wiring.cluster().nic_gap().Times(remote_peers);
  streamed.connection_share = stage.share;
  return stage.exchange == Stage::Exchange::kInRounds ? AddUpRounds(stage, wiring, streamed)
                                                      : absl::OkStatus();
}

// Each round has a slowest link of its own, which the sum of all rounds would hide.
absl::Status Streamer::AddUpRounds(const Stage& stage, const Wiring& wiring,
                                   StreamedStage& streamed) {
  const int members = wiring.members();
  const std::span<const sim::Link> links = wiring.cluster().links();
  streamed.connection_share = stage.share * (members - 1);
  streamed.latency = Duration();
  for (const SampledRound& round : SampleRounds(members)) {
    sum_.Clear();
    Duration latency;
    for (int from = 0; from < members; ++from) {
      const Edge edge = wiring.ExchangeEdge(from, (from + round.shift) % members, stage.share);
      ASSIGN_OR_RETURN(const Duration hop, AddToSum(edge, wiring));
      latency = std::max(latency, hop);
    }
    double slowest = 0;
    for (const sim::LinkShare& share : sum_.shares()) {
      const double capacity = links[Index(share.link)].capacity.bytes_per_s();
      slowest = std::max(slowest, share.weight / (capacity * wiring.Efficiency(share.link)));
    }
    streamed.latency += latency.Times(round.count);
    streamed.seconds_per_byte += slowest * round.count;
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::workloads
