// Small networks with round figures, and collectives timed on them.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "topology/cluster/cluster.h"
#include "workloads/collectives/algorithm.h"
#include "workloads/execution/execution.h"

namespace goodputsim::workloads {

using sim::Collective;

inline constexpr double kAlpha = 5e-6;
inline constexpr double kBeta = 50e9;
inline constexpr int64_t kGigabyte = 1'000'000'000;

// One accelerator a node, on one switch: every pair is kAlpha and kBeta apart.
inline topology::ClusterSpec FlatSpec(int nodes) {
  return {.nodes = nodes,
          .accelerators_per_node = 1,
          .nic = {.bandwidth = Bandwidth(kBeta), .latency = Duration::Seconds(kAlpha)},
          .fabric = {.kind = topology::FabricKind::kSingleSwitch, .hop_latency = {}}};
}

// Two tiers without latency, so that times follow from bandwidth alone.
inline topology::ClusterSpec LeafSpineSpec(int leaves, int down, int up) {
  topology::ClusterSpec spec = FlatSpec(leaves * down);
  spec.nic.latency = {};
  spec.fabric.kind = topology::FabricKind::kFatTree;
  spec.fabric.tiers = 2;
  spec.fabric.down_ports = {down};
  spec.fabric.oversubscription = {static_cast<double>(down) / up};
  return spec;
}

inline Network NetworkOf(const topology::ClusterSpec& spec, absl::string_view algorithm = "auto") {
  const absl::StatusOr<topology::Cluster> cluster = topology::BuildCluster(spec);
  EXPECT_TRUE(cluster.ok()) << cluster.status();
  GOODPUT_CHECK(cluster.ok());
  return {*cluster, {.algorithm = FindAlgorithm(algorithm)}};
}

inline std::vector<AcceleratorId> FirstAccelerators(int count) {
  std::vector<AcceleratorId> members(count);
  for (int m = 0; m < count; ++m) members[m] = MakeId<AcceleratorId>(m);
  return members;
}

inline sim::Outcome OutcomeOf(const sim::Workload& workload, const Network& network,
                              const ExecutionOptions& options = {}) {
  const absl::StatusOr<sim::Outcome> outcome =
      Execute(workload, network, FirstAccelerators(network.cluster.accelerators()), options);
  EXPECT_TRUE(outcome.ok()) << outcome.status();
  return outcome.value_or(sim::Outcome());
}

// On the whole cluster.
inline double SecondsOf(Collective collective, int64_t bytes, const Network& network,
                        const ExecutionOptions& options = {}) {
  return OutcomeOf(SingleTransfer({collective, Bytes(bytes)}, network.cluster.accelerators()),
                   network, options)
      .time.seconds();
}

struct GroupTransfer {
  std::vector<int> ranks;
  Collective collective;
  int64_t bytes;
};

// Each rank makes the transfers that it is part of in order, and all at once unless `blocking`.
inline sim::Workload WorkloadOf(int ranks, const std::vector<GroupTransfer>& transfers,
                                bool blocking = false) {
  sim::Workload workload;
  for (int rank = 0; rank < ranks; ++rank) {
    workload.programs.push_back({"", {}, 0, {sim::Block()}, {{sim::Call()}}});
    workload.ranks.push_back({rank});
  }
  for (const GroupTransfer& transfer : transfers) {
    std::vector<sim::Member> members;
    for (const int rank : transfer.ranks) {
      sim::Program& program = workload.programs[rank];
      const auto port = static_cast<int>(program.ports.size());
      program.ports.push_back({"group"});
      std::vector<sim::Operation>& operations = program.blocks[0].operations;
      operations.push_back(sim::Operation::Post(port, static_cast<int>(workload.transfers.size())));
      if (blocking) operations.push_back(sim::Operation::Wait(port));
      members.push_back({MakeId<RankId>(rank), port});
    }
    workload.AddGroup(members);
    workload.transfers.push_back({transfer.collective, Bytes(transfer.bytes)});
  }
  return workload;
}

}  // namespace goodputsim::workloads
