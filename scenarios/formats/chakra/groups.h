// Communicator groups: from a JSON file such as {"1": [0, 1], "2": [2, 3]}, or from the metadata
// node of a converted PyTorch trace.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {

// A group without ranks holds them all.
using ChakraGroups = std::vector<workloads::ChakraGroup>;

// `name` stands in messages.
absl::StatusOr<ChakraGroups> ParseGroupFile(absl::string_view text, absl::string_view name);
std::string WriteGroupFile(const ChakraGroups& groups);

// From a metadata node's inputs. Empty if the node is about something else.
absl::StatusOr<ChakraGroups> ParseDeclaredGroups(absl::string_view values, absl::string_view name);

}  // namespace goodputsim::scenarios
