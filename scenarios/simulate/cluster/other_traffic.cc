#include "scenarios/simulate/cluster/other_traffic.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/formats/slurm/host_list.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostOtherFlows = 1 << 20;

absl::Status AppendNodes(const std::string& key, const std::string& list,
                         const topology::Cluster& cluster, int64_t& room, std::vector<int>& nodes) {
  ASSIGN_OR_RETURN(const std::vector<int> listed, FindListedNodes(cluster, key, list, room));
  if (listed.empty()) return BadInput(key, "it names no node. Give some, such as node[8-15].");
  nodes.insert(nodes.end(), listed.begin(), listed.end());
  return absl::OkStatus();
}

}  // namespace

std::vector<workloads::BackgroundFlow> FlowsBetween(const topology::Cluster& cluster,
                                                    std::span<const int> from,
                                                    std::span<const int> to,
                                                    workloads::BackgroundFlow like) {
  const int per_node = cluster.accelerators_per_node();
  const int rails = std::min(per_node, cluster.nics_per_node());
  std::vector<workloads::BackgroundFlow> flows;
  for (size_t pair = 0; pair < std::max(from.size(), to.size()); ++pair) {
    const int sender = from[pair % from.size()];
    const int receiver = to[pair % to.size()];
    for (int rail = 0; rail < rails && sender != receiver; ++rail) {
      like.from = MakeId<AcceleratorId>(sender * per_node + rail * per_node / rails);
      like.to = MakeId<AcceleratorId>(receiver * per_node + rail * per_node / rails);
      if (cluster.ScaleUpDomain(like.from) != cluster.ScaleUpDomain(like.to)) flows.push_back(like);
    }
  }
  for (workloads::BackgroundFlow& flow : flows)
    flow.max_rate = like.max_rate.Scaled(1.0 / static_cast<double>(flows.size()));
  return flows;
}

absl::StatusOr<std::vector<workloads::BackgroundFlow>> OtherTrafficOf(
    const schema::Scenario& scenario, const topology::Cluster& cluster) {
  std::vector<workloads::BackgroundFlow> all;
  int64_t room = kMaxHostListNames;
  for (int i = 0; i < scenario.conditions().traffic_size(); ++i) {
    const schema::OtherTraffic& given = scenario.conditions().traffic(i);
    const std::string key = absl::StrCat("conditions.traffic[", i, "]");
    std::vector<int> from;
    std::vector<int> to;
    RETURN_IF_ERROR(AppendNodes(key + ".from", given.from(), cluster, room, from));
    RETURN_IF_ERROR(AppendNodes(key + ".to", given.to(), cluster, room, to));
    if (std::ssize(all) + std::max(std::ssize(from), std::ssize(to)) * cluster.nics_per_node() >
        kMostOtherFlows) {
      return BadInput(key, "the entries come to more than ", FormatCount(kMostOtherFlows),
                      " flows, which is the limit. Name fewer nodes.");
    }
    const auto flows =
        FlowsBetween(cluster, from, to,
                     {{},
                      {},
                      given.has_rate() ? Bandwidth(given.rate()) : Bandwidth::Unlimited(),
                      given.windowed()});
    if (flows.empty()) {
      return BadInput(key, "each sender is dealt to a node of its own scale-up domain, so nothing ",
                      "reaches the fabric. Name other receivers, or list them in another order.");
    }
    all.insert(all.end(), flows.begin(), flows.end());
  }
  return all;
}

absl::StatusOr<std::vector<int>> StorageNodesOf(const schema::Scenario& scenario,
                                                const topology::Cluster& cluster) {
  constexpr char kKey[] = "cluster.storage.nodes";
  std::vector<int> nodes;
  int64_t room = kMaxHostListNames;
  for (const std::string& list : scenario.cluster().storage().nodes())
    RETURN_IF_ERROR(AppendNodes(kKey, list, cluster, room, nodes));
  std::set<int> seen;
  for (const int node : nodes) {
    if (!seen.insert(node).second)
      return BadInput(kKey, cluster.NameOfNode(node), " is listed twice. List each node once.");
  }
  return nodes;
}

}  // namespace goodputsim::scenarios
