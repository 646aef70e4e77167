// What the optimizer keeps for each trained parameter, and the memory traffic of its step.
//
// Beside an fp32 master copy, Adam keeps two moments, Muon and SGD with momentum one, and plain SGD
// none. A framework's `optimizer_traffic` is that of Adam in fp32. Other optimizers take it in
// proportion to the bytes that they must read and write: 30 for that Adam, 14 in pure 16 bits.
//
// Muon adds five Newton-Schulz steps for each m x n matrix: 5 (4 m^2 n + 2 m^3) FLOPs, for m <= n.
// They need whole matrices. So peers that shard the optimizer gather the updates and share out the
// matrices, and tensor ranks gather theirs and each repeat the work.
#pragma once

#include "workloads/layers/transformer_job.h"
#include "workloads/training/staged_model.h"

namespace goodputsim::workloads {

// Sets the fields of `staged` that depend on the optimizer.
void DescribeOptimizer(const TransformerJob& job, StagedModel& staged);

}  // namespace goodputsim::workloads
