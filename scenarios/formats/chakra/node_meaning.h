// What a node's type and attributes mean to the simulation.
//
// comm_size is one rank's input, so for an all-gather it is the shard. A collective node on the
// host without a type or size is the call that launches one. A barrier is an all-reduce of 4 B.
// With a warning, a gather runs as an all-gather, a scatter as a reduce-scatter, an uneven
// all-to-all at its largest size, and a send or receive that names no peer for its recorded
// duration. A node without a type takes no time, and keeps its dependencies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "scenarios/formats/chakra/attributes.h"
#include "scenarios/formats/chakra/rank_file.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {

// What the rest of the file's reader must know of a node.
struct NodeNotes {
  std::optional<std::string> group;  // Of a collective.
  bool shard_sized = false;
  bool by_roofline = false;
  std::optional<ChakraCaveat> caveat;
};

// Fills in all of `node` but its name, id and group. An error's message goes after the node's name.
absl::StatusOr<NodeNotes> InterpretNode(const chakra_wire::Node& wire,
                                        const AttributeView& attributes, int32_t rank,
                                        const ChakraSettings& settings,
                                        workloads::ChakraNode& node);

}  // namespace goodputsim::scenarios
