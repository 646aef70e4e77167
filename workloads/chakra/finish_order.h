// Chooses the order in which each stream and thread of a trace does its work.
//
// A graph leaves that order open, and a program must fix it. File order would not do: a kernel that
// waits for a message would hold up a later one that is ready, perhaps the very one that the sender
// is waiting for. So all ranks are played once with estimated transfer times, and a free stream
// takes the ready node that comes first in the file. The order of a play that finished cannot
// deadlock under any other timing, and a play that does not finish shows a deadlock in the trace.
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
