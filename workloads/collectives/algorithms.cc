// The list of collective algorithms.
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {

std::span<const Algorithm* const> AllAlgorithms() {
  static constexpr const Algorithm* kAll[] = {
      &kRing,         &kDoubleBinaryTree,   &kBinomialTree, &kHalvingDoubling,
      &kHierarchical, &kInNetworkReduction, &kDirect,       &kPairwise,
      &kAcrossSites};
  return kAll;
}

const Algorithm* FindAlgorithm(absl::string_view name) {
  for (const Algorithm* algorithm : AllAlgorithms()) {
    if (name == algorithm->name) return algorithm;
  }
  return nullptr;
}

}  // namespace goodputsim::workloads
