// The parts of a cluster that can fail, and the nodes that each takes with it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

// What a fault can be on. kJob is the job as a whole, whatever hardware it has.
enum class Component : uint8_t { kAccelerator, kNode, kNic, kLink, kSwitch, kRack, kJob };

constexpr bool IsInNode(Component component) { return component <= Component::kNic; }
constexpr bool CarriesTraffic(Component component) {
  return component >= Component::kNic && component <= Component::kSwitch;
}

struct FabricPart {
  std::string name;  // As `conditions` takes it: "spine3", "leaf0/spine3".
  // Parts of one kind in the same tier are alike: "leaf", "spine"; "nic", "leaf-spine".
  std::string tier;
  // The nodes, ascending, that lose a NIC's only cable with it. Empty above the leaves.
  std::vector<NodeId> nodes;
};

class FailureDomains {
 public:
  explicit FailureDomains(Cluster cluster);

  // Node n is in rack n / nodes_per_rack().
  int nodes_per_rack() const;
  int racks() const;

  // The fabric's switches and cables. Cables start with those of the NICs, in node order.
  int switches() const;
  int cables() const;
  FabricPart Switch(int index) const;
  FabricPart Cable(int index) const;

  // Indices by name; of parallel cables, the first. The error has no key, and says what exists.
  absl::StatusOr<int> FindSwitch(absl::string_view name) const;
  absl::StatusOr<int> FindCable(absl::string_view name) const;
  absl::StatusOr<NodeId> FindNode(absl::string_view name) const;  // "3", "node3" or a host name.

 private:
  Cluster cluster_;
  std::vector<std::vector<NodeId>> nodes_by_switch_;
};

}  // namespace goodputsim::topology
