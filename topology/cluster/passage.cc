#include "topology/cluster/passage.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sim/base/status.h"
#include "topology/cluster/cluster.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {
namespace {

struct Passage {
  Gateway entry;
  Gateway exit;
};

// The live NICs that an accelerator can use: its own, then with PXN those of its node, and then,
// if `whole_domain`, those of its domain. Each comes once.
std::vector<Gateway> UsableGateways(const ClusterParts& parts, int accelerator, bool whole_domain) {
  std::vector<Gateway> gateways;
  const int per_node = parts.spec.accelerators_per_node;
  const int first_own = OwnGateway(parts, accelerator, 0).nic;
  const int last_own = OwnGateway(parts, accelerator, parts.lanes - 1).nic;
  for (int nic = first_own; nic <= last_own; ++nic) {
    if (parts.nic_islands[nic] >= 0) gateways.push_back({accelerator, nic});
  }
  if (!parts.spec.fabric.pxn) return gateways;
  const ScaleUpNetwork& scale_up = parts.scale_up;
  const int own_switch = scale_up.SwitchOf(accelerator);
  const int first =
      whole_domain ? scale_up.starts[own_switch] : accelerator - accelerator % per_node;
  const int end = whole_domain ? scale_up.starts[own_switch + 1] : first + per_node;
  for (int peer = first; peer < end; ++peer) {
    if (scale_up.domains[peer] != scale_up.domains[accelerator]) continue;
    for (int lane = 0; lane < parts.lanes; ++lane) {
      const Gateway gateway = OwnGateway(parts, peer, lane);
      const bool is_listed = (gateway.nic >= first_own && gateway.nic <= last_own) ||
                             (!gateways.empty() && gateways.back().nic == gateway.nic);
      if (!is_listed && parts.nic_islands[gateway.nic] >= 0) gateways.push_back(gateway);
    }
  }
  return gateways;
}

std::vector<Passage> FindDetours(const ClusterParts& parts, int from, int to) {
  std::vector<Passage> passages;
  const int rails = parts.spec.nics_per_node();
  const std::vector<Gateway> exits = UsableGateways(parts, to, false);
  for (const Gateway& entry : UsableGateways(parts, from, false)) {
    for (const Gateway& exit : exits) {
      if (entry.nic % rails == exit.nic % rails && parts.Joined(entry.nic, exit.nic)) {
        passages.push_back({entry, exit});
      }
    }
  }
  if (!passages.empty()) return passages;

  // Spread over the scarcer side's NICs, each paired with one of the other side's in turn.
  std::vector<Gateway> few = UsableGateways(parts, from, true);
  std::vector<Gateway> many = UsableGateways(parts, to, true);
  const bool swapped = few.size() > many.size();
  if (swapped) std::swap(few, many);
  absl::flat_hash_map<int32_t, std::vector<Gateway>> by_island;
  for (const Gateway& gateway : many) by_island[parts.nic_islands[gateway.nic]].push_back(gateway);
  for (const Gateway& gateway : few) {
    const auto partners = by_island.find(parts.nic_islands[gateway.nic]);
    if (partners == by_island.end()) continue;
    const Gateway partner = partners->second[passages.size() % partners->second.size()];
    passages.push_back(swapped ? Passage{partner, gateway} : Passage{gateway, partner});
  }
  return passages;
}

Duration CrossScaleUp(const ClusterParts& parts, int from, int to, double weight,
                      std::vector<sim::LinkShare>& shares) {
  if (from == to) return {};
  if (parts.is_mesh()) {
    shares.push_back({parts.MeshLink(from, to), weight});
  } else {
    shares.push_back({ClusterParts::ScaleUpLink(from, false), weight});
    shares.push_back({ClusterParts::ScaleUpLink(to, true), weight});
  }
  return parts.spec.scale_up.latency;
}

Passage UsualPassage(const ClusterParts& parts, int from, int to, int lane) {
  return {SendingGateway(parts, from, to % parts.spec.accelerators_per_node, lane),
          OwnGateway(parts, to, lane)};
}

// An accelerator's own NIC or, if that is dead, the others that it can use.
std::vector<Gateway> GatewaysToOtherSites(const ClusterParts& parts, int accelerator, int lane) {
  const Gateway own = OwnGateway(parts, accelerator, lane);
  if (parts.nic_islands[own.nic] >= 0) return {own};
  return UsableGateways(parts, accelerator, true);
}

absl::StatusOr<Duration> RouteBetweenSites(const ClusterParts& parts, int from, int to,
                                           double weight, std::vector<sim::LinkShare>& shares) {
  const std::optional<Duration> leaving = RouteSiteEnd(parts, from, false, weight, shares);
  shares.push_back({parts.SiteLink(parts.SiteOf(from), parts.SiteOf(to)), weight});
  const std::optional<Duration> arriving = RouteSiteEnd(parts, to, true, weight, shares);
  if (!leaving || !arriving) return PartitionError(parts, from, to);
  return *leaving + LatencyBetweenSites(parts) + *arriving;
}

}  // namespace

std::optional<Duration> RouteSiteEnd(const ClusterParts& parts, int accelerator, bool inward,
                                     double weight, std::vector<sim::LinkShare>& shares) {
  Duration latency;
  for (int lane = 0; lane < parts.lanes; ++lane) {
    const std::vector<Gateway> gateways = GatewaysToOtherSites(parts, accelerator, lane);
    if (gateways.empty()) return std::nullopt;
    const double share = weight / parts.lanes / static_cast<double>(gateways.size());
    for (const auto [beside, nic] : gateways) {
      latency = std::max(latency, CrossScaleUp(parts, inward ? beside : accelerator,
                                               inward ? accelerator : beside, share, shares));
      AddNic(parts, nic, inward, /*between_sites=*/true, share, shares);
    }
  }
  return latency;
}

absl::StatusOr<Duration> RouteLane(const ClusterParts& parts, int from, int to, int lane,
                                   uint32_t connection, double weight,
                                   std::vector<sim::LinkShare>& shares) {
  const auto follow = [&](const Passage& passage, double share, int hashed_lane) {
    Duration latency = CrossScaleUp(parts, from, passage.entry.accelerator, share, shares);
    AddNic(parts, passage.entry.nic, false, /*between_sites=*/false, share, shares);
    const int from_leaf = parts.wiring.nic_cables[passage.entry.nic].leaf;
    const int to_leaf = parts.wiring.nic_cables[passage.exit.nic].leaf;
    latency += parts.hashes() ? HashConnections(parts, from_leaf, to_leaf,
                                                SenderHash(parts, from, hashed_lane, connection),
                                                to, share, shares)
                              : parts.router->Spread(from_leaf, to_leaf, share, shares);
    AddNic(parts, passage.exit.nic, true, /*between_sites=*/false, share, shares);
    return latency + parts.nic_latency +
           CrossScaleUp(parts, passage.exit.accelerator, to, share, shares);
  };
  const Passage usual = UsualPassage(parts, from, to, lane);
  if (parts.Joined(usual.entry.nic, usual.exit.nic)) return follow(usual, weight, lane);

  const std::vector<Passage> detours = FindDetours(parts, from, to);
  if (detours.empty()) return PartitionError(parts, from, to);
  Duration latency;
  for (const Passage& detour : detours) {
    lane += parts.lanes;  // Each detour is a connection of its own.
    latency = std::max(latency, follow(detour, weight / static_cast<double>(detours.size()), lane));
  }
  return latency;
}

absl::StatusOr<Duration> Cluster::Route(AcceleratorId from, AcceleratorId to, uint32_t connection,
                                        double weight, std::vector<sim::LinkShare>& shares) const {
  const ClusterParts& parts = *parts_;
  const int sender = static_cast<int>(from);
  const int receiver = static_cast<int>(to);
  if (ScaleUpDomain(from) == ScaleUpDomain(to)) {
    return CrossScaleUp(parts, sender, receiver, weight, shares);
  }
  if (parts.spec.sites.count > 1 && parts.SiteOf(sender) != parts.SiteOf(receiver))
    return RouteBetweenSites(parts, sender, receiver, weight, shares);
  if (parts.lanes == 1) return RouteLane(parts, sender, receiver, 0, connection, weight, shares);
  Duration latency;
  for (int lane = 0; lane < parts.lanes; ++lane) {
    ASSIGN_OR_RETURN(const Duration one, RouteLane(parts, sender, receiver, lane, connection,
                                                   weight / parts.lanes, shares));
    latency = std::max(latency, one);
  }
  return latency;
}

// A may reach B, and B reach C, while A cannot reach C: no node forwards between its NICs. Two
// accelerators are joined if they can use a common island (a connected part of the fabric), so it
// is enough to check a sample of those that can use the same set of islands.
absl::Status Cluster::CheckConnected() const {
  const ClusterParts& parts = *parts_;
  const std::vector<int32_t>& domains = parts.scale_up.domains;
  std::map<std::set<int32_t>, std::vector<int>> stand_ins;  // Two at most, in different domains.
  absl::flat_hash_set<int32_t> domains_seen;
  for (int accelerator = 0; accelerator < accelerators(); ++accelerator) {
    // With PXN, a domain's accelerators all use the same NICs.
    if (parts.spec.fabric.pxn && !domains_seen.insert(domains[accelerator]).second) continue;
    std::set<int32_t> islands;
    for (const Gateway& gateway : UsableGateways(parts, accelerator, true)) {
      islands.insert(parts.nic_islands[gateway.nic]);
    }
    std::vector<int>& alike = stand_ins[islands];
    if (alike.empty() || (alike.size() == 1 && domains[alike[0]] != domains[accelerator])) {
      alike.push_back(accelerator);
    }
  }
  std::vector<int> sample;
  for (const auto& [islands, alike] : stand_ins)
    sample.insert(sample.end(), alike.begin(), alike.end());
  std::ranges::sort(sample);
  for (size_t i = 0; i < sample.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (domains[sample[i]] == domains[sample[j]]) continue;
      std::vector<sim::LinkShare> unused;
      if (parts.SiteOf(sample[i]) != parts.SiteOf(sample[j])
              ? !RouteBetweenSites(parts, sample[j], sample[i], 1, unused).ok()
              : FindDetours(parts, sample[j], sample[i]).empty())
        return PartitionError(parts, sample[j], sample[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::topology
