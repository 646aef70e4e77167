// Writes one rank's graph in the file format, for other simulators and for ParseRankFile.
#pragma once

#include <cstdint>
#include <string>

#include "scenarios/formats/chakra/groups.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::scenarios {

// `slowdown` is the one that the graph's times include. Nodes are numbered anew, from 0.
std::string EncodeRankFile(const workloads::ChakraGraph& graph, const ChakraGroups& groups,
                           int32_t rank, int64_t ranks, double slowdown = 1);

}  // namespace goodputsim::scenarios
