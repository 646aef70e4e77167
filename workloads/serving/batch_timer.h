// The time of a step of serving, from the kernel model that training uses (accelerator.h).
//
// Weights are read once in a step, and each request's KV once. A batch that has a CUDA graph is
// padded to the graph's size, and costs the host no launches. Of the routed experts, only those
// that a token picks are read, and the rank with the most sets the pace.
#pragma once

#include <memory>

#include "sim/serving/batch.h"
#include "workloads/serving/deployment.h"
#include "workloads/serving/replica_traffic.h"

namespace goodputsim::workloads {

std::unique_ptr<sim::BatchTimer> MakeBatchTimer(const Deployment& deployment,
                                                const ReplicaTraffic& traffic);
// For queueing theory: `service_s`, and `per_request_s` for each request.
std::unique_ptr<sim::BatchTimer> MakeLinearTimer(double service_s, double per_request_s);

// 1, 2, 4, a multiple of 8, or beyond 256 of 16.
int GraphSizeFor(int batch);

}  // namespace goodputsim::workloads
