// Reads a Slurm topology.conf, in tree or block form.
//
// Nodes are numbered as a walk of the tree meets them, or block by block, so that neighbours get
// near numbers. Roots and blocks go by name, so the order of the lines does not matter.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "topology/hardware/spec.h"

namespace goodputsim::scenarios {

// Has a tree or blocks, and not both.
struct SlurmTopology {
  std::vector<std::string> hosts;
  std::vector<topology::TreeSwitchSpec> tree;
  std::vector<int> blocks;  // The nodes in each.
};

// Errors name the file and the line.
absl::StatusOr<SlurmTopology> ReadSlurmTopology(const std::string& path);
// `text` is decoded already.
absl::StatusOr<SlurmTopology> ParseSlurmTopology(absl::string_view text, const std::string& path);

}  // namespace goodputsim::scenarios
