// What a Cluster says of one link: its name, its place and its ends.
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "topology/cluster/cluster.h"
#include "topology/cluster/parts.h"

namespace goodputsim::topology {
namespace {

// The two sites of a pair, the lower first.
std::pair<int, int> SitesOfPair(int pair) {
  int high = 1;
  for (; pair >= high; ++high) pair -= high;
  return {pair, high};
}

// Those of a trunk of a Clos network are the first switches of its two groups.
const Cable& CableOf(const ClusterParts& parts, LinkId link) {
  const int index = (static_cast<int>(link) - parts.first_fabric_link) / 2;
  return parts.wiring.cables[parts.hashes() ? index : parts.trunks[index].cable];
}

bool IsHostLink(const ClusterParts& parts, LinkId link) {
  const int pair = (static_cast<int>(link) - parts.first_nic_link) / 2;
  const int nics = parts.spec.nics_per_node();
  return pair % (nics + parts.host_pairs) == nics;
}

}  // namespace

int ClusterParts::MeshPeer(LinkId link) const {
  const int from = static_cast<int>(link) / scale_up_slots;
  const int domain = scale_up.SwitchOf(from);
  const int peer = scale_up.starts[domain] + static_cast<int>(link) % scale_up_slots;
  return peer != from && peer < scale_up.starts[domain + 1] ? peer : -1;
}

AcceleratorId Cluster::SenderOf(LinkId link) const {
  return MakeId<AcceleratorId>(static_cast<int>(link) / parts_->scale_up_slots);
}

bool Cluster::IsBetweenSites(LinkId link) const {
  return static_cast<int>(link) >= parts_->first_site_link;
}

LinkPlace Cluster::PlaceOf(LinkId link) const {
  const ClusterParts& parts = *parts_;
  const int id = static_cast<int>(link);
  const bool upward = id % 2 == 0;
  if (id < parts.first_nic_link)
    return {0, -1, id / parts.scale_up_slots, upward || parts.is_mesh()};
  if (id < parts.first_fabric_link) {
    const int pair = (id - parts.first_nic_link) / 2;
    const int node = pair / (nics_per_node() + parts.host_pairs);
    if (IsHostLink(parts, link))
      return {static_cast<int>(tier_names().size()) - 1, -1, node, upward};
    const int nic = pair - node * parts.host_pairs;
    return {1, nic % nics_per_node(), nic, upward};
  }
  if (IsBetweenSites(link)) {
    const auto tier = static_cast<int>(2 + parts.wiring.cable_tiers.size());
    return {tier, -1, (id - parts.first_site_link) / 2, upward};
  }
  const Cable& cable = CableOf(parts, link);
  return {2 + cable.tier, parts.wiring.switches[cable.a].rail, (id - parts.first_fabric_link) / 2,
          upward};
}

Cluster::Ends Cluster::EndsOf(LinkId link) const {
  const ClusterParts& parts = *parts_;
  if (IsScaleUp(link) || IsBetweenSites(link)) return {};
  Ends outward;
  if (IsOnFabric(link)) {
    outward = {CableOf(parts, link).a, CableOf(parts, link).b};
  } else if (!IsHostLink(parts, link)) {
    outward.to = parts.wiring.nic_cables[PlaceOf(link).position].leaf;
  }
  return Index(link) % 2 == 0 ? outward : Ends{outward.to, outward.from};
}

std::string Cluster::LinkName(LinkId link) const {
  const LinkPlace place = PlaceOf(link);
  const char* direction = place.upward ? " out" : " in";
  if (IsScaleUp(link)) {
    const int peer = is_mesh() ? parts_->MeshPeer(link) : -1;
    return absl::StrCat(AcceleratorName(spec(), place.position),
                        peer < 0 ? direction : " to " + AcceleratorName(spec(), peer));
  }
  if (!IsOnFabric(link)) {
    return place.tier == 1 ? absl::StrCat(NicName(spec(), place.position), direction)
                           : absl::StrCat(NodeName(spec(), place.position), " host", direction);
  }
  if (IsBetweenSites(link)) {
    const auto [low, high] = SitesOfPair(place.position);
    return absl::StrCat("site", place.upward ? low : high, "/site", place.upward ? high : low);
  }
  return parts_->hashes() ? CableName(parts_->wiring, place.position, !place.upward)
                          : parts_->router->TrunkName(place.position, !place.upward);
}

}  // namespace goodputsim::topology
