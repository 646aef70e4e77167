// The list of collective algorithms.
#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {

#define GOODPUT_ALGORITHMS(X) \
  X(kRing)                    \
  X(kDoubleBinaryTree)        \
  X(kBinomialTree)            \
  X(kHalvingDoubling)         \
  X(kHierarchical)            \
  X(kInNetworkReduction)      \
  X(kDirect)                  \
  X(kPairwise)

#define GOODPUT_DECLARE(name) extern const Algorithm name;
GOODPUT_ALGORITHMS(GOODPUT_DECLARE)

std::span<const Algorithm* const> AllAlgorithms() {
#define GOODPUT_ADDRESS(name) &(name),
  static constexpr const Algorithm* kAll[] = {GOODPUT_ALGORITHMS(GOODPUT_ADDRESS)};
  return kAll;
}

const Algorithm* FindAlgorithm(absl::string_view name) {
  for (const Algorithm* algorithm : AllAlgorithms()) {
    if (name == algorithm->name) return algorithm;
  }
  return nullptr;
}

}  // namespace goodputsim::workloads
