// A fabric from a list of links. A link between a node and a switch plugs NICs in: the one that it
// names, or else a share of those that no link names, dealt in turn. A node with a link to another
// node forwards traffic instead: it gets a router, which takes its NICs and all its links.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"
#include "topology/hardware/names.h"

namespace goodputsim::topology {
namespace {

// A node, perhaps with one of its NICs, or else a switch.
struct LinkEnd {
  int node = -1;
  int nic = -1;
  int switch_index = -1;
};

struct ParsedLink {
  const LinkSpec* spec;
  LinkEnd from;  // The node, if just one end is a node.
  LinkEnd to;
};

class ExplicitBuilder {
 public:
  explicit ExplicitBuilder(const ClusterSpec& spec)
      : spec_(spec), routers_(spec.nodes, -1), shared_plugs_(spec.nodes) {
    wiring_.nic_cables.assign(spec.nics(), {-1, 0});
  }

  absl::StatusOr<Wiring> Build() && {
    std::vector<ParsedLink> links;
    for (const LinkSpec& link : spec_.fabric.links) {
      ASSIGN_OR_RETURN(LinkEnd from, ParseEnd(link.from, link.key));
      ASSIGN_OR_RETURN(LinkEnd to, ParseEnd(link.to, link.key));
      if (from.node < 0) std::swap(from, to);
      if (to.node >= 0) {
        AddRouter(from.node);
        AddRouter(to.node);
      }
      links.push_back({&link, from, to});
    }
    for (const ParsedLink& link : links) {
      const bool plugs_nics = link.from.node >= 0 && routers_[link.from.node] < 0;
      RETURN_IF_ERROR(plugs_nics ? AddPlug(link) : AddCables(link));
    }
    for (int node = 0; node < spec_.nodes; ++node) RETURN_IF_ERROR(PlugOtherNics(node));
    RETURN_IF_ERROR(AssignTiers());
    return std::move(wiring_);
  }

 private:
  absl::StatusOr<LinkEnd> ParseEnd(const std::string& name, const std::string& key) {
    const std::vector<absl::string_view> words = absl::StrSplit(name, '/');
    std::optional<int> node = NumberAfter("node", words[0]);
    if (!node) node = NumberAfter("", words[0]);
    if (!node && words.size() == 1 && !name.empty())
      return LinkEnd{.switch_index = SwitchCalled(name)};
    const std::optional<int> nic = words.size() == 2 ? NumberAfter("nic", words[1]) : std::nullopt;
    if (!node || *node >= spec_.nodes || (words.size() > 1 && !nic) ||
        nic.value_or(0) >= spec_.nics_per_node()) {
      return BadInput(key, "there is no ", name, ". Name a switch, a node from node0 to node",
                      spec_.nodes - 1, ", or a NIC from node0/nic0 to node0/nic",
                      spec_.nics_per_node() - 1, ".");
    }
    return LinkEnd{.node = *node, .nic = nic.value_or(-1)};
  }

  int SwitchCalled(const std::string& name) {
    const auto [place, is_new] =
        switches_.emplace(absl::AsciiStrToLower(name), static_cast<int>(wiring_.switches.size()));
    if (is_new) wiring_.switches.push_back({name});
    return place->second;
  }

  void AddRouter(int node) {
    if (routers_[node] >= 0) return;
    routers_[node] = SwitchCalled(absl::StrCat("node", node, "-router"));
    std::fill_n(wiring_.nic_cables.begin() + int64_t{node} * spec_.nics_per_node(),
                spec_.nics_per_node(), NicCable{routers_[node], spec_.nic.bandwidth.bytes_per_s()});
    wiring_.internal_nic_cables += spec_.nics_per_node();
  }

  absl::Status AddPlug(const ParsedLink& link) {
    if (link.spec->count != 1 || link.spec->latency != Duration()) {
      return BadInput(link.spec->key, "count and latency are for links between switches. For a ",
                      "node's NICs, set cluster.nic.count and cluster.nic.latency.");
    }
    const NicCable cable{link.to.switch_index,
                         link.spec->bandwidth.value_or(spec_.nic.bandwidth).bytes_per_s()};
    if (link.from.nic < 0) {
      shared_plugs_[link.from.node].push_back(cable);
      return absl::OkStatus();
    }
    const int nic = link.from.node * spec_.nics_per_node() + link.from.nic;
    if (wiring_.nic_cables[nic].leaf >= 0) {
      return BadInput(link.spec->key, NicName(spec_, nic),
                      " has a link already, and a NIC has one port. Use another NIC.");
    }
    wiring_.nic_cables[nic] = cable;
    return absl::OkStatus();
  }

  absl::Status AddCables(const ParsedLink& link) {
    if (link.from.nic >= 0 || link.to.nic >= 0) {
      return BadInput(link.spec->key, "a node with a link to another node sends all traffic ",
                      "through a router of its own. Name the node without a NIC.");
    }
    const auto index_of = [&](const LinkEnd& end) {
      return end.node >= 0 ? routers_[end.node] : end.switch_index;
    };
    const int a = index_of(link.from);
    const int b = index_of(link.to);
    if (a == b)
      return BadInput(link.spec->key, "joins ", link.spec->from, " to itself. Change one end.");
    RETURN_IF_ERROR(CheckCableCount(std::ssize(cables_) + link.spec->count));
    const double bytes_per_s =
        link.spec->bandwidth ? link.spec->bandwidth->bytes_per_s() : LinkBytesPerSecond(spec_);
    cables_.insert(cables_.end(), link.spec->count,
                   {{std::min(a, b), std::max(a, b), 0, bytes_per_s}, link.spec->latency});
    return absl::OkStatus();
  }

  absl::Status PlugOtherNics(int node) {
    const std::vector<NicCable>& plugs = shared_plugs_[node];
    const int first = node * spec_.nics_per_node();
    size_t plugged = 0;
    for (int nic = first; nic < first + spec_.nics_per_node(); ++nic) {
      NicCable& cable = wiring_.nic_cables[nic];
      if (cable.leaf < 0 && plugs.empty()) {
        return BadInput("cluster.fabric.links", NicName(spec_, nic),
                        " has no link. Add one, such as {from: ", NodeName(spec_, node),
                        ", to: SWITCH}, or lower cluster.nodes or cluster.nic.count.");
      }
      if (cable.leaf < 0) cable = plugs[plugged++ % plugs.size()];
      wiring_.has_rails |= cable.leaf != wiring_.nic_cables[first].leaf;
    }
    if (plugged >= plugs.size()) return absl::OkStatus();
    return BadInput("cluster.fabric.links", NodeName(spec_, node), " has more links than its ",
                    spec_.nics_per_node(), " NICs. Set cluster.nic.count to ",
                    spec_.nics_per_node() + plugs.size() - plugged, ", or remove a link.");
  }

  // A switch's tier is its distance from the nearest NIC.
  absl::Status AssignTiers() {
    std::vector<std::vector<int>> neighbours(wiring_.switches.size());
    for (const auto& [cable, latency] : cables_) {
      neighbours[cable.a].push_back(cable.b);
      neighbours[cable.b].push_back(cable.a);
    }
    for (Switch& item : wiring_.switches) item.tier = -1;
    std::vector<int> reached;
    const auto reach = [&](int index, int tier) {
      if (wiring_.switches[index].tier >= 0) return;
      wiring_.switches[index].tier = tier;
      reached.push_back(index);
    };
    for (const NicCable& cable : wiring_.nic_cables) reach(cable.leaf, 0);
    for (size_t next = 0; next < reached.size();) {
      const int index = reached[next++];
      for (const int other : neighbours[index]) reach(other, wiring_.switches[index].tier + 1);
    }
    for (const Switch& item : wiring_.switches) {
      if (item.tier >= 0) continue;
      return BadInput("cluster.fabric.links", "no node reaches the switch ", item.name,
                      ". Check its spelling, or link it to the rest.");
    }
    NameTreeTiers(wiring_.switches[reached.back()].tier + 1, wiring_);
    OrderCables();
    return absl::OkStatus();
  }

  void OrderCables() {
    std::vector<int> level_tiers(wiring_.switch_tiers.size(), -1);  // Of cables within a tier.
    for (auto& [cable, latency] : cables_) {
      if (wiring_.switches[cable.a].tier > wiring_.switches[cable.b].tier)
        std::swap(cable.a, cable.b);
      cable.tier = wiring_.switches[cable.a].tier;
      if (cable.tier != wiring_.switches[cable.b].tier) continue;
      if (level_tiers[cable.tier] < 0) {
        level_tiers[cable.tier] = static_cast<int>(wiring_.cable_tiers.size());
        const std::string& name = wiring_.switch_tiers[cable.tier];
        wiring_.cable_tiers.push_back(absl::StrCat(name, "-", name));
      }
      cable.tier = level_tiers[cable.tier];
    }
    std::ranges::stable_sort(cables_, {}, [](const auto& entry) { return entry.first.a; });
    for (const auto& [cable, latency] : cables_) {
      wiring_.cables.push_back(cable);
      wiring_.cable_latencies.push_back(latency);
    }
  }

  const ClusterSpec& spec_;
  Wiring wiring_;
  absl::flat_hash_map<std::string, int> switches_;
  std::vector<int> routers_;                         // By node, or -1.
  std::vector<std::vector<NicCable>> shared_plugs_;  // By node: its links that name no NIC.
  std::vector<std::pair<Cable, Duration>> cables_;
};

}  // namespace

absl::StatusOr<Wiring> WireExplicit(const ClusterSpec& spec) {
  if (spec.fabric.links.empty()) {
    return BadInput("cluster.fabric.links", "an explicit fabric needs a list of links, such as ",
                    "[{from: \"node[0-", spec.nodes - 1, "]\", to: switch0}].");
  }
  return ExplicitBuilder(spec).Build();
}

}  // namespace goodputsim::topology
