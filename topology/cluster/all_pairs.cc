// Cluster::RouteAllPairs. A pair's traffic is a product, so a sender's load on its own links is its
// weight times the sum over its receivers, and only the fabric has to know who they are. The pairs
// fall into classes within which each end keeps to one NIC: by lane and, where traffic changes
// rail, by the receiver's index in its node. Ends that a fault has cut off from most of their class
// are routed pair by pair.
#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "topology/cluster/cluster.h"
#include "topology/cluster/parts.h"
#include "topology/cluster/passage.h"
#include "topology/routing/link_loads.h"

namespace goodputsim::topology {
namespace {

// A member as a sender or as a receiver.
struct PairEnd {
  int32_t accelerator;
  int32_t domain;  // Numbered among the members.
  double weight;
  Gateway gateway = {};
};

// The weight of the ends outside each domain.
std::vector<double> WeightElsewhere(std::span<const PairEnd> ends, int domains) {
  std::vector<double> weights(domains);
  for (const PairEnd& end : ends) weights[end.domain] += end.weight;
  double total = 0;
  for (const double weight : weights) total += weight;
  for (double& weight : weights) weight = total - weight;
  return weights;
}

class AllPairs {
 public:
  AllPairs(const ClusterParts& parts, size_t members)
      : parts_(parts), loads_(parts.links.size(), 16 * members) {}

  absl::StatusOr<Duration> Route(std::span<const AcceleratorId> members,
                                 std::span<const double> send, std::span<const double> receive,
                                 std::vector<sim::LinkShare>& shares) {
    ListEnds(members, send, receive);
    const int per_node = parts_.spec.accelerators_per_node;
    std::vector<std::vector<PairEnd>> classes(ChangesRail(parts_) ? per_node : 1);
    for (const PairEnd& end : receivers_) {
      classes[ChangesRail(parts_) ? end.accelerator % per_node : 0].push_back(end);
    }
    for (int lane = 0; lane < parts_.lanes; ++lane) {
      for (const std::vector<PairEnd>& receivers : classes) {
        if (!receivers.empty()) RETURN_IF_ERROR(AddClass(receivers, lane));
      }
    }
    if (!hashed_.empty()) AddHashed();
    loads_.AppendTo(shares);
    return latency_;
  }

 private:
  // Also adds the traffic within each domain.
  void ListEnds(std::span<const AcceleratorId> members, std::span<const double> send,
                std::span<const double> receive) {
    std::vector<std::pair<std::pair<int32_t, int32_t>, size_t>> order;
    for (size_t i = 0; i < members.size(); ++i) {
      order.push_back(
          {{parts_.scale_up.domains[Index(members[i])], static_cast<int32_t>(members[i])}, i});
    }
    std::ranges::sort(order);
    for (auto first = order.begin(), last = first; first != order.end(); first = last, ++domains_) {
      double sent = 0;
      double received = 0;
      for (; last != order.end() && last->first.first == first->first.first; ++last) {
        sent += send[last->second];
        received += receive[last->second];
      }
      for (const auto& [place, i] : std::span(first, last)) {
        const int accelerator = place.second;
        const double outward = send[i] * (received - receive[i]);
        if (parts_.is_mesh()) {
          for (const auto& [other, j] : std::span(first, last)) {
            if (j != i)
              loads_.Add(parts_.MeshLink(accelerator, other.second), send[i] * receive[j]);
          }
        } else {
          loads_.Add(ClusterParts::ScaleUpLink(accelerator, false), outward);
          loads_.Add(ClusterParts::ScaleUpLink(accelerator, true), receive[i] * (sent - send[i]));
        }
        if (outward > 0) latency_ = parts_.spec.scale_up.latency;
        if (send[i] > 0) senders_.push_back({accelerator, domains_, send[i] / parts_.lanes});
        if (receive[i] > 0) receivers_.push_back({accelerator, domains_, receive[i]});
      }
    }
  }

  absl::Status AddClass(std::vector<PairEnd> receivers, int lane) {
    std::vector<PairEnd> senders = senders_;
    const int to_index = receivers.front().accelerator % parts_.spec.accelerators_per_node;
    for (PairEnd& end : senders)
      end.gateway = SendingGateway(parts_, end.accelerator, to_index, lane);
    for (PairEnd& end : receivers) end.gateway = OwnGateway(parts_, end.accelerator, lane);

    const int32_t island = MajorityIsland(receivers);
    const auto is_joined = [&](const PairEnd& end) {
      return island >= 0 && parts_.nic_islands[end.gateway.nic] == island;
    };
    const auto parted_senders = std::stable_partition(senders.begin(), senders.end(), is_joined);
    const auto parted_receivers =
        std::stable_partition(receivers.begin(), receivers.end(), is_joined);
    RETURN_IF_ERROR(AddEachPair({parted_senders, senders.end()}, receivers, lane));
    RETURN_IF_ERROR(
        AddEachPair({senders.begin(), parted_senders}, {parted_receivers, receivers.end()}, lane));

    // Senders that relay through another accelerator (PXN) pay a scale-up hop more.
    const auto relayed = std::stable_partition(
        senders.begin(), parted_senders,
        [](const PairEnd& end) { return end.gateway.accelerator == end.accelerator; });
    AddJoined({senders.begin(), relayed}, {receivers.begin(), parted_receivers}, lane, Duration());
    AddJoined({relayed, parted_senders}, {receivers.begin(), parted_receivers}, lane,
              parts_.spec.scale_up.latency);
    return absl::OkStatus();
  }

  // Boyer and Moore's vote. Without a majority any island serves, only more slowly.
  int32_t MajorityIsland(std::span<const PairEnd> ends) const {
    int32_t leader = -1;
    int lead = 0;
    for (const PairEnd& end : ends) {
      if (lead == 0) leader = parts_.nic_islands[end.gateway.nic];
      lead += parts_.nic_islands[end.gateway.nic] == leader ? 1 : -1;
    }
    return leader;
  }

  absl::Status AddEachPair(std::span<const PairEnd> senders, std::span<const PairEnd> receivers,
                           int lane) {
    for (const PairEnd& from : senders) {
      for (const PairEnd& to : receivers) {
        if (from.domain == to.domain) continue;
        ASSIGN_OR_RETURN(const Duration latency,
                         RouteLane(parts_, from.accelerator, to.accelerator, lane, 0,
                                   from.weight * to.weight, scratch_));
        latency_ = std::max(latency_, latency);
        loads_.Take(scratch_);
      }
    }
    return absl::OkStatus();
  }

  void AddJoined(std::span<const PairEnd> senders, std::span<const PairEnd> receivers, int lane,
                 Duration relay_latency) {
    const std::vector<double> received = WeightElsewhere(receivers, domains_);
    const std::vector<double> sent = WeightElsewhere(senders, domains_);
    bool has_traffic = false;
    for (const PairEnd& end : senders) {
      const double load = end.weight * received[end.domain];
      has_traffic |= load > 0;
      LoadNic(end.gateway.nic, false, load);
      if (end.gateway.accelerator == end.accelerator) continue;
      if (parts_.is_mesh()) {
        loads_.Add(parts_.MeshLink(end.accelerator, end.gateway.accelerator), load);
        continue;
      }
      loads_.Add(ClusterParts::ScaleUpLink(end.accelerator, false), load);
      loads_.Add(ClusterParts::ScaleUpLink(end.gateway.accelerator, true), load);
    }
    if (!has_traffic) return;
    for (const PairEnd& end : receivers) {
      LoadNic(end.gateway.nic, true, end.weight * sent[end.domain]);
    }
    const Duration off_fabric = relay_latency + parts_.nic_latency;
    if (parts_.hashes()) {
      hashed_.push_back(HashedPairsOf(senders, receivers, lane));
      hashed_latencies_.push_back(off_fabric);
      return;
    }
    latency_ =
        std::max(latency_, off_fabric + parts_.router->SpreadAll(TerminalsOf(senders),
                                                                 TerminalsOf(receivers), loads_));
  }

  void LoadNic(int nic, bool inward, double load) {
    AddNic(parts_, nic, inward, /*between_sites=*/false, load, scratch_);
    loads_.Take(scratch_);
  }

  int32_t LeafOf(const PairEnd& end) const {
    return parts_.wiring.nic_cables[end.gateway.nic].leaf;
  }

  std::vector<Terminal> TerminalsOf(std::span<const PairEnd> ends) const {
    std::vector<Terminal> terminals;
    for (const PairEnd& end : ends) {
      if (terminals.empty() || terminals.back().leaf != LeafOf(end) ||
          terminals.back().domain != end.domain) {
        terminals.push_back({LeafOf(end), end.domain, 0});
      }
      terminals.back().weight += end.weight;
    }
    return terminals;
  }

  HashedPairs HashedPairsOf(std::span<const PairEnd> senders, std::span<const PairEnd> receivers,
                            int lane) const {
    std::vector<HashedEnd> from;
    from.reserve(senders.size());
    for (const PairEnd& end : senders) {
      from.push_back(
          {LeafOf(end), end.domain, end.weight, SenderHash(parts_, end.accelerator, lane, 0)});
    }
    std::vector<HashedEnd> to;
    to.reserve(receivers.size());
    for (const PairEnd& end : receivers) {
      to.push_back({LeafOf(end), end.domain, end.weight, static_cast<uint64_t>(end.accelerator)});
    }
    return {std::move(from), std::move(to), parts_.spec.fabric.connections_per_peer};
  }

  // The classes go to the router together, since they share links.
  void AddHashed() {
    const std::vector<Duration> on_fabric = parts_.router->HashAll(hashed_, loads_);
    for (size_t i = 0; i < hashed_.size(); ++i) {
      latency_ = std::max(
          latency_, hashed_latencies_[i] + std::max(on_fabric[i], parts_.spec.fabric.hop_latency));
    }
  }

  const ClusterParts& parts_;
  LinkLoads loads_;
  Duration latency_;
  int32_t domains_ = 0;
  std::vector<PairEnd> senders_;  // With the weight of one lane.
  std::vector<PairEnd> receivers_;
  std::vector<HashedPairs> hashed_;
  std::vector<Duration> hashed_latencies_;  // Of each, off the fabric.
  std::vector<sim::LinkShare> scratch_;
};

// The members of one site.
struct SitePairs {
  std::vector<AcceleratorId> members;
  std::vector<double> send;
  std::vector<double> receive;
  double sent = 0;
  double received = 0;
};

absl::StatusOr<Duration> RouteSites(const ClusterParts& parts,
                                    const std::map<int, SitePairs>& sites,
                                    std::vector<sim::LinkShare>& shares) {
  LinkLoads loads(parts.links.size(), 0);
  std::vector<sim::LinkShare> scratch;
  Duration latency;
  Duration relay;
  bool crosses = false;
  for (const auto& [site, own] : sites) {
    ASSIGN_OR_RETURN(
        const Duration inside,
        AllPairs(parts, own.members.size()).Route(own.members, own.send, own.receive, scratch));
    latency = std::max(latency, inside);
    double sent_elsewhere = 0;
    double received_elsewhere = 0;
    int partner = 0;
    for (const auto& [other_site, other] : sites) {
      if (other_site == site) continue;
      sent_elsewhere += other.sent;
      received_elsewhere += other.received;
      partner = static_cast<int>(other.members.front());
      scratch.push_back({parts.SiteLink(site, other_site), own.sent * other.received});
      crosses = crosses || scratch.back().weight > 0;
    }
    for (size_t i = 0; i < own.members.size(); ++i) {
      const auto member = static_cast<int>(own.members[i]);
      const auto out =
          RouteSiteEnd(parts, member, false, own.send[i] * received_elsewhere, scratch);
      if (!out) return PartitionError(parts, member, partner);
      RouteSiteEnd(parts, member, true, own.receive[i] * sent_elsewhere, scratch);
      relay = std::max(relay, *out);
    }
    loads.Take(scratch);
  }
  loads.AppendTo(shares);
  return crosses ? std::max(latency, relay + LatencyBetweenSites(parts)) : latency;
}

}  // namespace

absl::StatusOr<Duration> Cluster::RouteAllPairs(std::span<const AcceleratorId> members,
                                                std::span<const double> send,
                                                std::span<const double> receive,
                                                std::vector<sim::LinkShare>& shares) const {
  GOODPUT_CHECK(send.size() == members.size() && receive.size() == members.size());
  std::map<int, SitePairs> sites;
  for (size_t i = 0; spec().sites.count > 1 && i < members.size(); ++i) {
    SitePairs& site = sites[SiteOf(members[i])];
    site.members.push_back(members[i]);
    site.sent += site.send.emplace_back(send[i]);
    site.received += site.receive.emplace_back(receive[i]);
  }
  if (sites.size() > 1) return RouteSites(*parts_, sites, shares);
  return AllPairs(*parts_, members.size()).Route(members, send, receive, shares);
}

}  // namespace goodputsim::topology
