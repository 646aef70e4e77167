// From cluster.fabric's keys for congestion to the network's settings, and from what happened there
// to the result.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/cluster.pb.h"
#include "scenarios/schema/network_result.pb.h"
#include "sim/base/status.h"
#include "sim/network/congestion.h"
#include "sim/program/outcome.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// `cluster` has its NICs resolved.
absl::StatusOr<sim::Congestion> CongestionOf(const schema::Cluster& cluster);

// Of keys that belong to another routing or model.
void WarnOfIdleFabricKeys(const schema::Fabric& fabric, Warnings& warnings);

// Says what confirms the model in use or, under max-min, that another may give another answer.
// `contended` is whether the workload's own transfers slow each other much on the fabric.
void WarnOfCongestionModel(const workloads::Network& network, bool contended, Warnings& warnings);

// Sets result.congestion, if the network has a model of it.
void DescribeCongestion(const workloads::Network& network, const sim::Outcome& outcome,
                        absl::FunctionRef<std::string(int group)> name_of_group,
                        schema::NetworkResult& result);

}  // namespace goodputsim::scenarios
