#include "workloads/chakra/graph.h"

#include "absl/strings/str_cat.h"

namespace goodputsim::workloads {

int32_t ChakraGraph::Add(const ChakraNode& node, std::span<const int32_t> needs) {
  nodes.push_back(node);
  dependencies.insert(dependencies.end(), needs.begin(), needs.end());
  dependency_begin.push_back(static_cast<uint32_t>(dependencies.size()));
  return static_cast<int32_t>(nodes.size() - 1);
}

std::string ChakraGraph::NameOf(size_t node) const {
  const std::string& name = names[nodes[node].name];
  return absl::StrCat("node ", nodes[node].id, name.empty() ? "" : " (\"" + name + "\")");
}

std::string ChakraGraph::PlaceOf(size_t node) const {
  return absl::StrCat(source, ": ", NameOf(node));
}

}  // namespace goodputsim::workloads
