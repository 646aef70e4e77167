#include "workloads/neighbours/joint_traffic.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sim/base/hash.h"
#include "workloads/neighbours/lockstep.h"

namespace goodputsim::workloads {
namespace {

struct Crossing {
  auto operator<=>(const Crossing&) const = default;

  LinkId link;
  uint32_t step;
  LinkId own;
};

// Sorted by the cluster's link. Of jobs on one node, only the first meets the background there.
std::vector<Crossing> ListCrossings(std::span<const PlacedStep* const> steps) {
  std::vector<Crossing> crossings;
  absl::flat_hash_set<LinkId> of_nodes;
  for (uint32_t step = 0; step < steps.size(); ++step) {
    for (const PlacedStep::OpenLink& open : steps[step]->open_links) {
      if (!open.of_own_node || of_nodes.insert(open.link).second)
        crossings.push_back({open.link, step, open.own});
    }
  }
  std::ranges::sort(crossings);
  return crossings;
}

// One link for each way in which the steps' links meet, and one for each link that meets none.
std::vector<sim::Link> JoinLinks(std::span<const PlacedStep* const> steps,
                                 std::vector<LinkMap>& joint) {
  const auto links_of = [&](size_t step) { return steps[step]->traffic.system.links(); };
  for (size_t step = 0; step < steps.size(); ++step) joint.emplace_back(links_of(step).size());
  std::vector<sim::Link> links;
  const std::vector<Crossing> crossings = ListCrossings(steps);
  absl::flat_hash_set<uint64_t> met;
  for (auto first = crossings.begin(), last = first; first != crossings.end(); first = last) {
    uint64_t hash = 0;
    for (; last != crossings.end() && last->link == first->link; ++last)
      hash = StableHash(hash, last->step, last->own);
    if (last - first == 1 || !met.insert(hash).second) continue;
    for (const Crossing& one : std::span(first, last))
      joint[one.step][Index(one.own)].push_back(MakeId<LinkId>(links.size()));
    links.push_back(links_of(first->step)[Index(first->own)]);
  }
  for (size_t step = 0; step < steps.size(); ++step) {
    for (size_t own = 0; own < joint[step].size(); ++own) {
      if (!joint[step][own].empty()) continue;
      joint[step][own].push_back(MakeId<LinkId>(links.size()));
      links.push_back(links_of(step)[own]);
    }
  }
  return links;
}

// Before its routes.
void AppendTransfers(const sim::Traffic& part, sim::Traffic& traffic) {
  const auto moved = [&](sim::Phase phase) {
    phase.route = MakeId<sim::RouteId>(traffic.system.route_count() + Index(phase.route));
    return phase;
  };
  for (const sim::Range transfers : part.group_transfers)
    traffic.group_transfers.push_back(transfers.MovedBy(sim::NextIndex(traffic.transfers)));
  const uint32_t first_connection = sim::NextIndex(traffic.connections);
  for (const sim::RoutedTransfer& routed : part.transfers) {
    traffic.transfers.push_back({routed.transfer,
                                 routed.phases.MovedBy(sim::NextIndex(traffic.phases)),
                                 routed.connections.MovedBy(first_connection), routed.uncontended});
  }
  for (const sim::Phase& phase : part.phases) traffic.phases.push_back(moved(phase));
  for (const auto& [message, messages, inputs] : part.connections) {
    traffic.connections.push_back(
        {moved(message), messages, inputs.MovedBy(sim::NextIndex(traffic.inputs))});
  }
  for (const auto [connection, lead] : part.inputs)
    traffic.inputs.push_back({first_connection + connection, lead});
  for (const sim::Phase& flow : part.background) traffic.background.push_back(moved(flow));
}

}  // namespace

void AppendRoutes(const sim::FlowSystem& part, const LinkMap& joint, sim::FlowSystem& system) {
  const bool congests = system.congestion().model != sim::Congestion::Model::kNone;
  const auto first_owner = static_cast<int32_t>(system.route_count());
  std::vector<sim::LinkShare> shares;
  std::vector<sim::Turn> turns;
  for (size_t index = 0; index < part.route_count(); ++index) {
    const auto route = MakeId<sim::RouteId>(index);
    shares.clear();
    for (const auto [own, weight] : part.shares(route)) {
      for (const LinkId link : joint[Index(own)]) shares.push_back({link, weight});
    }
    system.Add(shares, first_owner + part.owner(route),
               congests ? part.source_rate(route) : part.solo_rate(route));
    if (!congests) continue;
    turns.clear();
    for (const auto& [from, to, weight] : part.turns(route))
      turns.push_back({joint[Index(from)].front(), joint[Index(to)].front(), weight});
    system.SetPassage(part.window_bytes(route), turns);
  }
}

sim::Traffic JoinTraffic(std::span<const PlacedStep* const> steps, const PlacedStep& background,
                         bool reduces) {
  std::vector<const PlacedStep*> parts(steps.begin(), steps.end());
  parts.push_back(&background);
  std::vector<LinkMap> joint;
  sim::Traffic traffic;
  traffic.system = sim::FlowSystem(JoinLinks(parts, joint));
  traffic.system.SetCongestion(background.traffic.system.congestion());
  for (size_t part = 0; part < parts.size(); ++part) {
    AppendTransfers(parts[part]->traffic, traffic);
    AppendRoutes(parts[part]->traffic.system, joint[part], traffic.system);
  }
  traffic.system = traffic.system.WithContendedLinksOnly();
  if (reduces && traffic.system.congestion().model == sim::Congestion::Model::kNone)
    traffic.system = traffic.system.WithoutImpliedLinks();
  return traffic;
}

uint64_t HashTraffic(const sim::Traffic& traffic) {
  const sim::FlowSystem& system = traffic.system;
  uint64_t hash = StableHash(system.congestion().model);
  const auto add = [&](const sim::Phase& phase) {
    const Duration time = traffic.SoloTime(phase);
    hash = StableHash(hash, phase.route, RoundedBits(phase.bytes), PaceBits(time.seconds()),
                      PaceBits((time + phase.latency).seconds()));
  };
  for (const sim::RoutedTransfer& routed : traffic.transfers)
    hash = StableHash(hash, routed.transfer, routed.phases.end, routed.connections.end);
  std::ranges::for_each(traffic.phases, add);
  for (const sim::Connection& connection : traffic.connections) {
    add(connection.message);
    hash = StableHash(hash, connection.messages, connection.inputs.end);
  }
  for (const sim::Phase& flow : traffic.background)
    hash = StableHash(hash, flow.route, RoundedBits(flow.max_rate.bytes_per_s()));
  // A link is known by its routes, so that the links' order does not matter.
  std::vector<uint64_t> links;
  for (const sim::Link& link : system.links())
    links.push_back(RoundedBits(link.capacity.bytes_per_s()));
  const bool congests = system.congestion().model != sim::Congestion::Model::kNone;
  for (size_t index = 0; index < system.route_count(); ++index) {
    const auto route = MakeId<sim::RouteId>(index);
    hash = StableHash(hash, RoundedBits(system.solo_rate(route).bytes_per_s()));
    for (const auto [link, weight] : system.shares(route)) {
      links[Index(link)] = StableHash(links[Index(link)], index, RoundedBits(weight),
                                      congests ? Index(system.origin(link)) : 0);
    }
  }
  for (const uint64_t link : links) hash += Scramble(link);
  return hash;
}

}  // namespace goodputsim::workloads
