// From a Chakra trace to rank programs: match the communication, order the nodes, and write.
// Ranks whose programs come out alike share one, so that they fold.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/program/program.h"
#include "workloads/chakra/finish_order.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::workloads {

// The workload cannot stall: a trace that would is refused here, by file and node.
absl::StatusOr<sim::Workload> LowerTrace(const ChakraTrace& trace, const TransferEstimate& estimate,
                                         std::vector<std::string>& warnings);

}  // namespace goodputsim::workloads
