// The kinds of fabric. To add one, write a function that turns a ClusterSpec into a Wiring, declare
// it here, give it a FabricKind and a row in fabrics.cc, and add its name to Fabric.kind in
// cluster.proto. Routing, faults and analysis work on any Wiring.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "topology/hardware/spec.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

std::vector<std::string> FabricKinds();
// `name` is one of those.
FabricKind FindFabricKind(absl::string_view name);

// Builds the kind that the spec names, and warns of settings that this kind does not use.
absl::StatusOr<Wiring> WireFabric(const ClusterSpec& spec);

// One fabric from `wire` for each site. No cable joins them.
absl::StatusOr<Wiring> WireSites(const ClusterSpec& spec,
                                 absl::StatusOr<Wiring> (*wire)(const ClusterSpec&));

absl::StatusOr<Wiring> WireSingleSwitch(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireFatTree(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireRailOptimized(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireRailOnly(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireDragonfly(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireTorus(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireExplicit(const ClusterSpec& spec);
absl::StatusOr<Wiring> WireSlurm(const ClusterSpec& spec);

}  // namespace goodputsim::topology
