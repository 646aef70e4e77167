// Small workloads on links that are given by hand.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "sim/executor/simulate.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/network/systems.h"

namespace goodputsim::sim {

// A program of one block for each stream.
inline Program ProgramOf(std::string name, std::vector<Port> ports,
                         const std::vector<std::vector<Operation>>& streams, int semaphores = 0) {
  Program program{std::move(name), std::move(ports), semaphores, {}, {}};
  for (const std::vector<Operation>& operations : streams) {
    program.streams.push_back({{.block = static_cast<int32_t>(program.blocks.size())}});
    program.blocks.push_back({"", operations});
  }
  return program;
}

// Each transfer of a group is a single flow of the transfer's size over the group's route.
struct Rig {
  struct Route {
    std::vector<LinkShare> shares;
    Duration latency;
  };

  int AddLink(double bytes_per_s) {
    links.push_back({Bandwidth(bytes_per_s)});
    return static_cast<int>(links.size()) - 1;
  }
  int AddTransfer(int64_t bytes) {
    workload.transfers.push_back({Collective::kAllReduce, Bytes(bytes)});
    return static_cast<int>(workload.transfers.size()) - 1;
  }
  void AddRanks(Program program, int count = 1) {
    for (int r = 0; r < count; ++r)
      workload.ranks.push_back({static_cast<int32_t>(workload.programs.size())});
    workload.programs.push_back(std::move(program));
  }
  // `members` holds pairs of rank and port.
  void AddGroup(const std::vector<std::pair<int, int>>& members, std::vector<LinkShare> shares,
                Duration latency = {}) {
    std::vector<Member> group;
    group.reserve(members.size());
    for (const auto& [rank, port] : members) group.push_back({MakeId<RankId>(rank), port});
    workload.AddGroup(group);
    routes.push_back({std::move(shares), latency});
  }

  absl::StatusOr<Outcome> Try(const SimulationOptions& options = {}) const {
    ASSIGN_OR_RETURN(const Usage usage, CountUsage(workload));
    Traffic traffic;
    traffic.system = FlowSystem(links);
    for (const Route& route : routes) {
      const RouteId id =
          traffic.system.Add(route.shares, static_cast<int32_t>(traffic.group_transfers.size()));
      const uint32_t first_transfer = NextIndex(traffic.transfers);
      for (int32_t t = 0; t < std::ssize(workload.transfers); ++t) {
        const Bytes size = workload.transfers[t].size;
        const uint32_t phase = NextIndex(traffic.phases);
        traffic.phases.push_back({id, size.value(), route.latency});
        const Duration alone = route.latency + TimeToSend(size, traffic.system.solo_rate(id));
        traffic.transfers.push_back({t, {phase, phase + 1}, {}, alone});
      }
      traffic.group_transfers.push_back({first_transfer, NextIndex(traffic.transfers)});
    }
    return Simulate(workload, usage, traffic, options);
  }
  Outcome Run(const SimulationOptions& options = {}) const {
    const absl::StatusOr<Outcome> outcome = Try(options);
    EXPECT_TRUE(outcome.ok()) << outcome.status();
    return outcome.value_or(Outcome());
  }

  Workload workload;
  std::vector<Link> links;
  std::vector<Route> routes;  // By group.
};

inline SimulationOptions Unfolded() {
  SimulationOptions options;
  options.fold = false;
  return options;
}

// Records every rank and link.
inline SimulationOptions Recording(const Rig& rig, bool fold = true) {
  SimulationOptions options;
  options.fold = fold;
  for (size_t r = 0; r < rig.workload.ranks.size(); ++r)
    options.timeline.ranks.push_back(MakeId<RankId>(r));
  for (size_t l = 0; l < rig.links.size(); ++l) options.timeline.links.push_back(MakeId<LinkId>(l));
  return options;
}

}  // namespace goodputsim::sim
