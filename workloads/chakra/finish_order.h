// Chooses the order in which each stream and thread of a trace does its work.
//
// A graph leaves that order open, and a program must fix it. File order would not do: a kernel that
// waits for a message would hold up a later one that is ready, perhaps the very one that the sender
// is waiting for. So all ranks are list-scheduled once, with estimated transfer times: a free
// stream takes the ready node that comes first in the file. If that finishes, its order cannot
// deadlock under any other timing. If it does not, the trace itself has a deadlock.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/units.h"
#include "workloads/chakra/graph.h"
#include "workloads/chakra/matching.h"

namespace goodputsim::workloads {

// About how long a transfer among these ranks takes.
using TransferEstimate =
    std::function<Duration(std::span<const int32_t> ranks, const sim::Transfer& transfer)>;

// For each graph, its nodes in the order in which they finished.
absl::StatusOr<std::vector<std::vector<int32_t>>> EstimateFinishOrder(
    const ChakraTrace& trace, const ChakraMatching& matching, const TransferEstimate& estimate);

}  // namespace goodputsim::workloads
