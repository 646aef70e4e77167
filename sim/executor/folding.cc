#include "sim/executor/folding.h"

#include <algorithm>
#include <set>
#include <utility>

namespace goodputsim::sim {
namespace {

FlowSystem FoldSystem(const FlowSystem& full, const Colouring& colouring) {
  std::vector<Link> links;
  for (const uint32_t link : colouring.links.first) links.push_back(full.links()[link]);
  ShareSum sum(links.size());
  FlowSystem folded(std::move(links));
  for (size_t type = 0; type < colouring.routes.first.size(); ++type) {
    const auto first = MakeId<RouteId>(colouring.routes.first[type]);
    sum.Clear();
    // The class's whole weight on a class of links falls evenly on those links.
    for (const LinkShare& share : full.shares(first)) {
      const uint32_t link = colouring.links.class_of[Index(share.link)];
      sum.Add(MakeId<LinkId>(link),
              share.weight * colouring.routes.size[type] / colouring.links.size[link]);
    }
    folded.Add(sum.shares(), full.owner(first), full.solo_rate(first));
  }
  return folded;
}

Phase FoldPhase(Phase phase, const Colouring& colouring) {
  phase.route = MakeId<RouteId>(colouring.routes.class_of[Index(phase.route)]);
  return phase;
}

// The connections of a transfer must lie side by side. Their classes do: they are numbered by their
// first members, and those all belong to that transfer in the first group of its class.
void FoldConnections(const Traffic& full, const Colouring& colouring, Traffic& folded) {
  for (const uint32_t first : colouring.connections.first) {
    Connection connection = full.connections[first];
    connection.message = FoldPhase(connection.message, colouring);
    const uint32_t begin = NextIndex(folded.inputs);
    for (const Input& input : connection.inputs.Of(full.inputs)) {
      folded.inputs.push_back({colouring.connections.class_of[input.connection], input.lead});
    }
    connection.inputs = {begin, NextIndex(folded.inputs)};
    folded.connections.push_back(connection);
  }
}

Traffic FoldTraffic(const Traffic& full, const Colouring& colouring) {
  Traffic folded;
  folded.system = FoldSystem(full.system, colouring);
  FoldConnections(full, colouring, folded);
  const std::vector<uint32_t>& firsts = colouring.connections.first;
  const auto classes_before = [&](uint32_t connection) {
    return static_cast<uint32_t>(std::ranges::lower_bound(firsts, connection) - firsts.begin());
  };
  for (const uint32_t group : colouring.groups.first) {
    const uint32_t first_transfer = NextIndex(folded.transfers);
    for (RoutedTransfer routed : full.group_transfers[group].Of(full.transfers)) {
      const uint32_t first_phase = NextIndex(folded.phases);
      for (const Phase& phase : routed.phases.Of(full.phases))
        folded.phases.push_back(FoldPhase(phase, colouring));
      routed.phases = {first_phase, NextIndex(folded.phases)};
      routed.connections = {classes_before(routed.connections.begin),
                            classes_before(routed.connections.end)};
      folded.transfers.push_back(routed);
    }
    folded.group_transfers.push_back({first_transfer, NextIndex(folded.transfers)});
  }
  return folded;
}

}  // namespace

Workload FoldWorkload(const Workload& full, const Partition& ranks, const Partition& groups) {
  Workload folded;
  folded.programs = full.programs;
  folded.transfers = full.transfers;
  for (const uint32_t rank : ranks.first) {
    folded.ranks.push_back(full.ranks[rank]);
    folded.ranks.back().count = 0;
  }
  for (size_t rank = 0; rank < full.ranks.size(); ++rank)
    folded.ranks[ranks.class_of[rank]].count += full.ranks[rank].count;
  for (const uint32_t group : groups.first) {
    std::set<std::pair<uint32_t, int32_t>> distinct;
    for (const Member& member : full.MembersOf(group))
      distinct.insert({ranks.class_of[Index(member.rank)], member.port});
    std::vector<Member> members;
    for (const auto& [rank, port] : distinct) members.push_back({MakeId<RankId>(rank), port});
    folded.AddGroup(members);
  }
  return folded;
}

std::optional<Folded> Fold(const Workload& workload, const Traffic& traffic) {
  std::optional<Colouring> colouring = FindClasses(workload, traffic);
  if (!colouring) return std::nullopt;
  Folded folded{FoldWorkload(workload, colouring->ranks, colouring->groups),
                FoldTraffic(traffic, *colouring),
                {}};
  folded.classes = {std::move(colouring->ranks.class_of), std::move(colouring->routes.class_of),
                    std::move(colouring->ranks.first)};
  return folded;
}

}  // namespace goodputsim::sim
