// Faults from a record, laid onto a job of any size at the same rate for each node.
//
// A job with as many nodes as the record meets it as it is. A smaller job takes a block of the
// record's nodes, from a random one on. A larger job is covered with copies of the record: the
// first as it is, each further one started at a random moment and wrapped around at the end, and
// the last cut down to a block. Each replication draws these choices anew.
//
// Faults that belong to no single node (a switch, a rack, the job) come from the first copy only.
#pragma once

#include <memory>
#include <vector>

#include "sim/failures/fault.h"

namespace goodputsim::sim {

struct FaultRecord {
  // In any order. Where a kind has parts in nodes, `part` counts over the record's nodes.
  std::vector<Fault> faults;
  // By kind: how many of its parts a node has, or 0 if they are not in nodes.
  std::vector<int> parts_per_node;
  int nodes = 1;
  RunDuration span;     // No fault lies beyond it.
  bool repeat = false;  // The record starts again at its end. The span must be above zero.
};

std::unique_ptr<FaultModel> MakeRecordedFaults(FaultRecord record, int job_nodes);

}  // namespace goodputsim::sim
