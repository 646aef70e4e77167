// What a node's type and attributes mean to the simulation.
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
