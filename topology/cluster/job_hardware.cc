#include "topology/cluster/job_hardware.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace goodputsim::topology {

JobHardware::JobHardware(const Cluster& cluster, std::span<const AcceleratorId> placement)
    : cluster_(cluster), domains_(cluster), positions_(cluster.nodes(), -1) {
  std::vector<bool> used(cluster.nodes(), placement.empty());
  const auto per_node = static_cast<size_t>(cluster.accelerators_per_node());
  for (const AcceleratorId accelerator : placement) used[Index(accelerator) / per_node] = true;
  for (int node = 0; node < cluster.nodes(); ++node) {
    if (!used[node]) continue;
    positions_[node] = nodes();
    cluster_nodes_.push_back(node);
  }
}

const std::vector<int>& JobHardware::GroupsOf(Component component) {
  if (!groups_of_.try_emplace(component).second) return groups_of_[component];
  PartGroup group;
  group.component = component;
  if (IsInNode(component)) {
    group.per_node = component == Component::kAccelerator ? cluster_.accelerators_per_node()
                     : component == Component::kNic       ? cluster_.nics_per_node()
                                                          : 1;
    AddGroup(group, sim::Parts::InNodes(nodes(), group.per_node));
  } else if (component == Component::kJob) {
    group.names = {""};
    group.bundles = {0};
    group.anchors = {-1};
    AddGroup(group, sim::Parts::WholeJob());
  } else if (component == Component::kRack) {
    ListRacks();
  } else {
    ListFabric(component);
  }
  return groups_of_[component];
}

int JobHardware::AddGroup(PartGroup group, sim::Parts parts) {
  const auto index = static_cast<int>(groups_.size());
  for (int part = 0; part < std::ssize(group.names); ++part) {
    addresses_[absl::AsciiStrToLower(group.names[part])] = {index, part};
  }
  groups_of_[group.component].push_back(index);
  groups_.push_back(std::move(group));
  parts_.push_back(std::move(parts));
  return index;
}

std::vector<int32_t> JobHardware::PositionsOf(const std::vector<NodeId>& nodes) const {
  std::vector<int32_t> positions;
  for (const NodeId node : nodes) {
    if (positions_[Index(node)] >= 0) positions.push_back(positions_[Index(node)]);
  }
  return positions;
}

void JobHardware::ListRacks() {
  std::map<int, std::vector<int32_t>> racks;
  for (int position = 0; position < nodes(); ++position) {
    racks[ClusterNodeAt(position) / domains_.nodes_per_rack()].push_back(position);
  }
  PartGroup group;
  group.component = Component::kRack;
  sim::Parts parts(sim::Parts::Place::kShared);
  for (const auto& [rack, positions] : racks) {
    group.names.push_back(absl::StrCat("rack", rack));
    group.bundles.push_back(rack);
    group.anchors.push_back(positions.front());
    parts.Add(positions);
  }
  AddGroup(std::move(group), std::move(parts));
}

void JobHardware::ListFabric(Component component) {
  const bool is_link = component == Component::kLink;
  if (is_link) GroupsOf(Component::kSwitch);
  std::vector<std::pair<PartGroup, sim::Parts>> tiers;
  absl::flat_hash_map<std::string, int32_t> bundles;
  const int count = is_link ? domains_.cables() : domains_.switches();
  for (int index = 0; index < count; ++index) {
    FabricPart part = is_link ? domains_.Cable(index) : domains_.Switch(index);
    const std::vector<int32_t> positions = PositionsOf(part.nodes);
    if (positions.empty() && !part.nodes.empty()) continue;
    const auto place =
        is_link && positions.size() == 1 ? sim::Parts::Place::kInNode : sim::Parts::Place::kShared;
    auto tier = std::find_if(tiers.begin(), tiers.end(), [&](const auto& one) {
      return one.first.tier == part.tier && one.second.place() == place;
    });
    if (tier == tiers.end()) tier = tiers.emplace(tier, PartGroup(), sim::Parts(place));
    PartGroup& group = tier->first;
    group.component = component;
    group.tier = part.tier;
    // A link's name starts with its lower end. Switches above the leaves stand in for one another.
    const std::string end = is_link             ? part.name.substr(0, part.name.find('/'))
                            : positions.empty() ? part.tier
                                                : part.name;
    group.bundles.push_back(bundles.try_emplace(end, bundles.size()).first->second);
    const auto lower = addresses_.find(end);
    group.anchors.push_back(!positions.empty() ? positions.front()
                            : lower == addresses_.end()
                                ? -1
                                : groups_[lower->second.group].AnchorOf(lower->second.part));
    group.names.push_back(std::move(part.name));
    group.numbers.push_back(index);
    tier->second.Add(positions);
  }
  for (auto& [group, parts] : tiers) AddGroup(std::move(group), std::move(parts));
}

Fault JobHardware::FaultOn(PartAddress address, double speed) const {
  const PartGroup& group = groups_[address.group];
  const int part = address.part;
  const int number =
      group.component == Component::kNic
          ? ClusterNodeAt(group.AnchorOf(part)) * group.per_node + part % group.per_node
          : group.numbers[part];
  if (group.component == Component::kSwitch) return {.speed = speed, .switches = {number}};
  const int nics = cluster_.spec().nics();
  if (number < nics) return {.speed = speed, .nics = {number}};
  return {.speed = speed, .cables = {number - nics}};
}

std::optional<PartAddress> JobHardware::Find(Component component, absl::string_view name) {
  GroupsOf(component);
  const auto found = addresses_.find(absl::AsciiStrToLower(name));
  if (found == addresses_.end() || groups_[found->second.group].component != component) {
    return std::nullopt;
  }
  return found->second;
}

}  // namespace goodputsim::topology
