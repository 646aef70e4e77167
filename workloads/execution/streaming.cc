#include "workloads/execution/streaming.h"

#include <algorithm>
#include <span>

#include "sim/base/status.h"
#include "workloads/execution/relay.h"

namespace goodputsim::workloads {
namespace {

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

bool IsSingleMessage(const Edge& edge) { return edge.messages == 1 && edge.inputs.empty(); }

}  // namespace

absl::StatusOr<std::vector<StreamedPhase>> Streamer::Stream(const Pattern& pattern,
                                                            const GroupRoutes& group_routes,
                                                            std::vector<EdgePace>* paces) {
  if (paces != nullptr) paces->resize(pattern.edges().size());
  std::vector<StreamedPhase> phases;
  for (const PatternPhase& phase : pattern.phases()) {
    StreamedPhase streamed;
    std::span<EdgePace> own;
    if (paces != nullptr) own = std::span(*paces).subspan(phase.edges.begin, phase.edges.size());
    RETURN_IF_ERROR(phase.exchange == PatternPhase::Exchange::kNone
                        ? StreamEdges(pattern, phase, group_routes, own, streamed)
                        : StreamExchange(phase, group_routes, streamed));
    streamed.turns = turns_.Take();
    if (!streamed.payload.empty()) phases.push_back(std::move(streamed));
  }
  return phases;
}

void Streamer::TimeLinks(std::span<const sim::LinkShare> payload, const GroupRoutes& group_routes) {
  const std::span<const sim::Link> links = group_routes.cluster().links();
  link_per_byte_.clear();
  for (const sim::LinkShare& share : payload) {
    const double capacity = links[Index(share.link)].limit().bytes_per_s();
    const double efficiency =
        EfficiencyOf(group_routes.cluster(), share.link, group_routes.costs());
    link_per_byte_.push_back(share.weight / (capacity * efficiency));
  }
}

absl::Status Streamer::RouteEdges(std::span<const Edge> edges, const GroupRoutes& group_routes,
                                  std::span<EdgePace> paces) {
  const topology::Cluster& cluster = group_routes.cluster();
  const double gap_s = cluster.nic_gap().seconds();
  std::vector<int> network_edges(gap_s > 0 ? group_routes.members() : 0);
  shares_.clear();
  ends_.clear();
  hops_.assign(edges.size(), {});
  for (const Edge& edge : edges) {
    ASSIGN_OR_RETURN(const GroupRoutes::Path path, group_routes.Route(edge, edge.share, shares_));
    ends_.push_back(shares_.size());
    PhaseTiming::Hop& hop = hops_[ends_.size() - 1];
    hop.latency_s = path.latency.seconds();
    hop.seconds_per_byte = edge.share / path.window_rate.bytes_per_s();
    if (gap_s > 0 && group_routes.LeavesIsland(edge.from, edge.to)) ++network_edges[edge.from];
  }
  sum_.Clear();
  for (const sim::LinkShare& share : shares_) sum_.Add(share.link, share.weight);
  TimeLinks(sum_.shares(), group_routes);
  // Under a model of congestion, it is for that to slow a sender down.
  const bool is_fair = cluster.spec().fabric.congestion.model == sim::Congestion::Model::kNone;
  for (size_t e = 0, s = 0; e < edges.size(); ++e) {
    const Edge& edge = edges[e];
    // A NIC's gap is shared by the connections that its member has open.
    if (gap_s > 0 && group_routes.LeavesIsland(edge.from, edge.to))
      hops_[e].least_s = gap_s * network_edges[edge.from] * std::max(edge.messages, 1);
    if (!paces.empty()) paces[e].least_s = hops_[e].least_s;
    for (; s < ends_[e]; ++s) {
      const double per_byte = link_per_byte_[sum_.PositionOf(shares_[s].link)];
      hops_[e].seconds_per_byte = std::max(hops_[e].seconds_per_byte, per_byte);
      if (!paces.empty() && !IsSingleMessage(edge) &&
          (is_fair || !cluster.links()[Index(shares_[s].link)].leaves_switch))
        paces[e].seconds_per_byte = std::max(paces[e].seconds_per_byte, per_byte);
    }
  }
  return absl::OkStatus();
}

absl::Status Streamer::StreamEdges(const Pattern& pattern, const PatternPhase& phase,
                                   const GroupRoutes& group_routes, std::span<EdgePace> paces,
                                   StreamedPhase& streamed) {
  const std::span<const Edge> edges = phase.edges.Of(pattern.edges());
  RETURN_IF_ERROR(RouteEdges(edges, group_routes, paces));
  streamed.payload.assign(sum_.shares().begin(), sum_.shares().end());
  if (streamed.payload.empty()) return absl::OkStatus();
  const bool needs_turns = TurnSum::IsNeeded(group_routes.cluster());
  double largest_share = 0;
  for (size_t e = 0; e < edges.size(); ++e) {
    const Edge& edge = edges[e];
    if (edge.from != edge.to) largest_share = std::max(largest_share, edge.share);
    if (!group_routes.LeavesIsland(edge.from, edge.to)) continue;
    // Flows compete on the network, so the flow's rate is that of its largest connection there.
    streamed.connection_share = std::max(streamed.connection_share, edge.share);
    const size_t first = e > 0 ? ends_[e - 1] : 0;
    if (needs_turns)
      turns_.Add(group_routes.cluster(), std::span(shares_).subspan(first, ends_[e] - first));
  }
  if (streamed.connection_share == 0) streamed.connection_share = largest_share;
  if (phase.rings.empty()) {
    TimeChains(pattern, phase, paces, streamed.timing);
  } else {
    TimeRings(edges, phase, group_routes, paces, streamed.timing);
  }
  const double link_per_byte = std::ranges::max(link_per_byte_);
  streamed.timing.SetLinkTime(link_per_byte);
  // Only a window can make a hop slower than the busiest link.
  for (const PhaseTiming::Hop& hop : hops_)
    streamed.timing.LimitDrain(hop.seconds_per_byte > link_per_byte ? hop.seconds_per_byte : 0,
                               hop.least_s);
  return absl::OkStatus();
}

void Streamer::TimeRings(std::span<const Edge> edges, const PatternPhase& phase,
                         const GroupRoutes& group_routes, std::span<EdgePace> paces,
                         PhaseTiming& timing) {
  const ProtocolCosts& costs = group_routes.costs();
  for (const sim::Range& ring : phase.rings) {
    const sim::Range own = {ring.begin - phase.edges.begin, ring.end - phase.edges.begin};
    const int rounds = edges[own.begin].messages;
    int chunks = 1;
    for (uint32_t e = own.begin; e < own.end; ++e) {
      if (!group_routes.LeavesIsland(edges[e].from, edges[e].to)) continue;
      hops_[e].least_s = std::max(hops_[e].least_s, rounds * costs.network_round_s);
      chunks = costs.chunks_in_flight;
    }
    for (uint32_t e = own.begin; e < own.end && !paces.empty(); ++e) {
      paces[e].least_s = hops_[e].least_s;
      paces[e].chunks = chunks;
    }
    timing.AddRing(own.Of(hops_), rounds, chunks);
  }
}

void Streamer::TimeChains(const Pattern& pattern, const PatternPhase& phase,
                          std::span<EdgePace> paces, PhaseTiming& timing) {
  const std::span<const Edge> edges = phase.edges.Of(pattern.edges());
  std::vector<PhaseTiming::Chains> up_to(edges.size());
  std::vector<int> depths(edges.size(), 1);
  PhaseTiming::Chains all;
  Pipeline pipeline;
  for (size_t e = 0; e < edges.size(); ++e) {
    const PhaseTiming::Hop& hop = hops_[e];
    const auto extend = [&](const PhaseTiming::Chain& chain) {
      PhaseTiming::Keep({chain.latency_s + hop.latency_s, chain.sum_per_byte + hop.seconds_per_byte,
                         std::max(chain.most_per_byte, hop.seconds_per_byte)},
                        up_to[e]);
    };
    if (edges[e].inputs.empty()) extend({});
    for (const sim::Input& input : pattern.InputsOf(edges[e])) {
      const size_t before = input.connection - phase.edges.begin;
      for (const PhaseTiming::Chain& chain : up_to[before]) extend(chain);
      depths[e] = std::max(depths[e], depths[before] + 1);
    }
    if (edges[e].messages == Edge::kInChunks) pipeline.depth = std::max(pipeline.depth, depths[e]);
  }
  // Late edges end the longest chains, which then cover most others.
  for (auto chains = up_to.rbegin(); chains != up_to.rend(); ++chains) {
    for (const PhaseTiming::Chain& chain : *chains) PhaseTiming::Keep(chain, all);
  }
  for (EdgePace& pace : paces) pace.pipeline = pipeline;
  timing.SetPipeline(pipeline);
  timing.AddRound(std::move(all));
}

absl::Status Streamer::StreamExchange(const PatternPhase& phase, const GroupRoutes& group_routes,
                                      StreamedPhase& streamed) {
  const topology::Cluster& cluster = group_routes.cluster();
  const Relay& relay = group_routes.relay();
  const Shape& shape = *relay.shape;
  int remote_peers =
      shape.members -
      static_cast<int>(
          std::ranges::min_element(shape.islands, {}, &std::vector<int>::size)->size());
  double pair_share = 0;
  for (int member = 0; member < shape.members; ++member)
    pair_share = std::max(pair_share, group_routes.ExchangeEdge(member, member, phase.share).share);
  GroupRoutes::Path longest;
  if (relay.fan_out > 0) {
    remote_peers = shape.island_count() - 1;
    pair_share = 1.0 / shape.island_count();
    sum_.Clear();
    ASSIGN_OR_RETURN(const Duration wire, RouteRelay(group_routes, sum_));
    longest = group_routes.LongestPath(wire);
    streamed.payload.assign(sum_.shares().begin(), sum_.shares().end());
  } else {
    ASSIGN_OR_RETURN(longest, group_routes.RouteExchange(phase.share, streamed.payload));
  }
  streamed.connection_share = phase.share;
  if (TurnSum::IsNeeded(cluster) && remote_peers > 0)
    RETURN_IF_ERROR(AddTurnsOfExchange(group_routes));

  TimeLinks(streamed.payload, group_routes);
  double inside = 0;
  double outside = 0;
  for (size_t l = 0; l < link_per_byte_.size(); ++l) {
    double& slowest = cluster.IsScaleUp(streamed.payload[l].link) ? inside : outside;
    slowest = std::max(slowest, link_per_byte_[l]);
  }
  PhaseTiming& timing = streamed.timing;
  timing.SetLinkTime(std::max(inside, outside));
  timing.LimitDrain(0, cluster.nic_gap().Times(remote_peers).seconds());
  if (phase.exchange == PatternPhase::Exchange::kInRounds)
    return AddUpRounds(phase, group_routes, streamed);

  const double by_window = pair_share / longest.window_rate.bytes_per_s();
  if (by_window > std::max(inside, outside)) timing.LimitDrain(by_window, 0);
  // What changes rail is held up on the scale-up links, and has the fabric still to cross.
  if (cluster.changes_rail() && relay.fan_out == 0) outside = std::max(outside, inside);
  outside = std::max(outside, by_window);
  const Duration within = cluster.scale_up_latency() + group_routes.HopOverhead(false);
  timing.AddRound({{shape.largest_island > 1 ? within.seconds() : 0, inside, inside},
                   {longest.latency.seconds(), outside, outside}});
  return absl::OkStatus();
}

// Each round has a slowest link of its own, which the sum of all rounds would hide.
absl::Status Streamer::AddUpRounds(const PatternPhase& phase, const GroupRoutes& group_routes,
                                   StreamedPhase& streamed) {
  const int members = group_routes.members();
  streamed.connection_share = phase.share * (members - 1);
  std::vector<Edge> edges(members);
  double seconds_per_byte = 0;
  for (const SampledRound& round : SampleRounds(members)) {
    for (int from = 0; from < members; ++from)
      edges[from] = group_routes.ExchangeEdge(from, (from + round.shift) % members, phase.share);
    RETURN_IF_ERROR(RouteEdges(edges, group_routes, {}));
    PhaseTiming::Chains chains;
    for (const PhaseTiming::Hop& hop : hops_)
      PhaseTiming::Keep({hop.latency_s, hop.seconds_per_byte, hop.seconds_per_byte}, chains);
    seconds_per_byte +=
        round.count *
        std::ranges::max(hops_, {}, &PhaseTiming::Hop::seconds_per_byte).seconds_per_byte;
    streamed.timing.AddRound(std::move(chains), round.count);
  }
  streamed.timing.LimitDrain(seconds_per_byte, 0);
  return absl::OkStatus();
}

// Of a very large group, some of the pairs stand for all.
absl::Status Streamer::AddTurnsOfExchange(const GroupRoutes& group_routes) {
  const auto add = [&](const Edge& edge) -> absl::Status {
    if (!group_routes.LeavesIsland(edge.from, edge.to)) return absl::OkStatus();
    shares_.clear();
    RETURN_IF_ERROR(group_routes.Route(edge, edge.share, shares_).status());
    turns_.Add(group_routes.cluster(), shares_);
    return absl::OkStatus();
  };
  if (group_routes.relay().fan_out > 0) {
    for (const Edge& edge : RelayEdges(group_routes)) RETURN_IF_ERROR(add(edge));
    return absl::OkStatus();
  }
  const int members = group_routes.members();
  for (const SampledRound& round : SampleRounds(members)) {
    for (int from = 0; from < members; ++from)
      RETURN_IF_ERROR(
          add(group_routes.ExchangeEdge(from, (from + round.shift) % members, round.count)));
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::workloads
