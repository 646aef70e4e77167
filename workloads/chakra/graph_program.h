// Turns one graph into a program, in time linear in its nodes and dependencies.
//
// Each device stream, host thread, port and marker is a lane that runs its nodes in order, and
// becomes a stream of the program. So a transfer holds up only what depends on it. Of a node's
// dependencies on another lane only the latest matters, and only if its own lane has not waited
// that far already; that one becomes a signal and an acquire.
//
// The device stream with the most work is the main stream. It posts and waits itself on each port
// that deals with no other lane, since then the executor can tell a late peer from a slow transfer.
// At its end it waits for all other lanes, so that the breakdown says what ended the step.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/program/program.h"
#include "workloads/chakra/graph.h"
#include "workloads/chakra/matching.h"

namespace goodputsim::workloads {

// `order` is from EstimateFinishOrder. `transfers[channel][sequence]` is an index into
// Workload::transfers.
sim::Program ProgramOfGraph(const ChakraGraph& graph, const MatchedGraph& matched,
                            std::span<const int32_t> order,
                            const std::vector<std::vector<int32_t>>& transfers);

}  // namespace goodputsim::workloads
