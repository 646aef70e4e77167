// Reads Slurm's topology.conf and topology.yaml: trees, blocks, rings, toruses and the flat form.
//
// Nodes are numbered as a walk of the tree meets them, or group by group, so that neighbours get
// near numbers. Roots and groups go by name, so the order of the lines does not matter.
//
// It follows the manuals and source of Slurm 26.11.0-rc1 (284c3b95f), and takes the output of
// `scontrol show topology` for a tree. It differs in three ways: host names ignore case, a node in
// two blocks stays in the first, and a node in two rings is refused. Of several topologies, the
// default is the first with cluster_default, or else the first.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/formats/slurm/slurm_listing.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"
#include "topology/hardware/spec.h"

namespace goodputsim::scenarios {

// A ring is a torus with one axis.
struct SlurmTorus {
  SlurmAxes sides = {};
  std::map<int64_t, int> nodes = {};  // By cell, x varying fastest. Some cells may have none.
};

// Has at most one of a tree, blocks and toruses. The flat form has none, and no hosts.
struct SlurmTopology {
  std::vector<std::string> hosts;
  std::vector<topology::TreeSwitchSpec> tree;
  std::vector<int> blocks;  // The nodes in each.
  std::vector<SlurmTorus> toruses;
  Warnings warnings;
  std::vector<schema::RecordCounts> inputs;  // The file, and those that it includes.
};

// `name` is one of a topology.yaml's topologies, or empty for Slurm's default. Errors name the file
// and the line.
absl::StatusOr<SlurmTopology> ReadSlurmTopology(const std::string& path,
                                                const std::string& name = "");
// `text` is decoded already.
absl::StatusOr<SlurmTopology> ParseSlurmTopology(absl::string_view text, const std::string& path,
                                                 const std::string& name = "");

// Numbers the nodes, and leaves out the groups that have none.
absl::StatusOr<SlurmTopology> ArrangeSlurmListing(const SlurmListing& listing);

// Gives `spec` the hosts and their wiring. Its NICs must be set already.
absl::Status ApplySlurmTopology(SlurmTopology slurm, topology::ClusterSpec& spec);

}  // namespace goodputsim::scenarios
