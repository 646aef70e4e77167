// The links that a request's KV crosses from a prefill replica to a decode replica.
//
// Each receiving accelerator gets its own part of the cache, from the senders that hold the same
// layers and heads. Where ranks keep copies, as of latent attention, each gets its copy.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/serving/kv_transfers.h"
#include "workloads/execution/execution.h"
#include "workloads/serving/deployment.h"

namespace goodputsim::workloads {

// `members` is by replica, those that decode first.
absl::StatusOr<sim::KvFabric> MakeKvFabric(const Deployment& decode, const ServingLayout& prefill,
                                           const Network& network,
                                           std::vector<std::vector<AcceleratorId>> members);

}  // namespace goodputsim::workloads
