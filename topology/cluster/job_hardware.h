// The parts of the cluster that a job depends on, in groups of parts that are alike.
//
// The run numbers only the nodes that hold ranks; those numbers are its positions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "sim/base/units.h"
#include "sim/failures/fault.h"
#include "topology/cluster/cluster.h"
#include "topology/cluster/failure_domains.h"

namespace goodputsim::topology {

struct PartGroup {
  Component component = Component::kNode;
  std::string tier;  // Of links and switches.
  int per_node = 0;  // Of accelerators, nodes and NICs, for which the lists below are empty.
  std::vector<std::string> names;
  std::vector<int32_t> numbers;  // Of links and switches, as FailureDomains counts them.
  // Parts of one bundle share out the same traffic, as the uplinks of a switch do.
  std::vector<int32_t> bundles;
  std::vector<int32_t> anchors;  // A position whose traffic the part carries, or -1.

  int BundleOf(int part) const { return per_node > 0 ? part / per_node : bundles[part]; }
  int AnchorOf(int part) const { return per_node > 0 ? part / per_node : anchors[part]; }
};

struct PartAddress {
  int group = 0;
  int part = 0;
};

class JobHardware {
 public:
  // An empty placement stands for the whole cluster.
  JobHardware(const Cluster& cluster, std::span<const AcceleratorId> placement);

  const Cluster& cluster() const { return cluster_; }
  const FailureDomains& domains() const { return domains_; }
  int nodes() const { return static_cast<int>(cluster_nodes_.size()); }
  int ClusterNodeAt(int position) const { return cluster_nodes_[position]; }
  // -1 if the job does not use it.
  int PositionOf(int cluster_node) const { return positions_[cluster_node]; }

  // One group for each tier. They are listed on first use, so call this before any threads start.
  const std::vector<int>& GroupsOf(Component component);
  // A link, switch or rack that the job depends on.
  std::optional<PartAddress> Find(Component component, absl::string_view name);

  // For a part that carries traffic.
  Fault FaultOn(PartAddress address, double speed) const;

  const PartGroup& group(int index) const { return groups_[index]; }
  const std::vector<sim::Parts>& parts() const { return parts_; }  // By group.

 private:
  void ListFabric(Component component);
  void ListRacks();
  int AddGroup(PartGroup group, sim::Parts parts);
  std::vector<int32_t> PositionsOf(const std::vector<NodeId>& nodes) const;

  Cluster cluster_;
  FailureDomains domains_;
  std::vector<int> cluster_nodes_;
  std::vector<int> positions_;
  std::vector<PartGroup> groups_;
  std::vector<sim::Parts> parts_;
  std::map<Component, std::vector<int>> groups_of_;
  absl::flat_hash_map<std::string, PartAddress> addresses_;
};

}  // namespace goodputsim::topology
