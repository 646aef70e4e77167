// From rank programs to Chakra graphs, one rank at a time. LowerTrace is the way back.
//
// Each stream becomes a chain of device nodes, with the rank's speed and load worked into their
// times. A posted transfer depends on the node before it, and the node after a wait depends on the
// transfer. Where no work stands between a wait and a post, a node of no time joins them.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/program/program.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::workloads {

// The number of compute and transfer nodes over all ranks, without making them.
double CountUnrolledNodes(const sim::Workload& workload);

class Unroller {
 public:
  // `workload` must outlive the unroller, and be one that executes.
  explicit Unroller(const sim::Workload& workload);

  // The groups that carry collectives, named from 1 up.
  const std::vector<ChakraGroup>& groups() const { return groups_; }
  ChakraGraph GraphOf(int32_t rank) const;

 private:
  const sim::Workload& workload_;
  std::vector<ChakraGroup> groups_;
  // By rank and port: the node for a post on it, with the transfer left blank.
  std::vector<std::vector<ChakraNode>> port_nodes_;
};

}  // namespace goodputsim::workloads
