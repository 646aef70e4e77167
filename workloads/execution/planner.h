// Turns the transfers of groups into traffic: chooses a method, routes its pattern, and counts
// bytes.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "sim/program/outcome.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"
#include "topology/cluster/cluster.h"
#include "workloads/collectives/tuner.h"
#include "workloads/execution/streaming.h"

namespace goodputsim::workloads {

struct GroupTransfers {
  std::span<const AcceleratorId> members;
  std::span<const double> loads;                 // By member.
  std::span<const sim::Transfer> transfers;      // The table that `posts` refers to.
  std::span<const sim::PortUsage::Posts> posts;  // Sorted by transfer.
};

class Planner {
 public:
  Planner(const topology::Cluster& cluster, const CollectiveLibrary& library, bool per_message);

  // Groups are numbered in the order in which they are added.
  absl::Status AddGroup(const GroupTransfers& group);
  // Plans alone, for the same members as the last call. They belong to no group.
  absl::Status AddPlans(const GroupTransfers& group);

  sim::Traffic& traffic() { return traffic_; }
  std::vector<double>& link_bytes() { return link_bytes_; }
  std::vector<sim::AlgorithmUse> algorithms() const;

 private:
  // A pattern laid onto links. Transfers of a group that differ only in size share one.
  struct Routed {
    sim::Transfer kind;
    const Algorithm* algorithm;
    Protocol protocol;
    Pattern pattern;
    std::vector<StreamedStage> stages;
    std::vector<sim::FootprintId> footprints;
    double bytes = 0;  // Of all those transfers together.
  };

  absl::Status AddSends(const GroupTransfers& group);
  absl::Status AddCollectives(const GroupTransfers& group);
  absl::StatusOr<Routed*> FindOrRoute(const sim::Transfer& transfer, const Method& method,
                                      const Shape& shape, const Wiring& wiring);
  absl::Status AddPlan(int32_t index, const sim::Transfer& transfer, const Method& method,
                       const Routed& routed, const Wiring& wiring);
  void AddEmptyPlan(int32_t transfer);
  void AddPhase(const sim::Phase& phase);
  sim::FootprintId AddFootprint(std::span<const sim::LinkShare> payload, double scale,
                                const Wiring& wiring);

  const topology::Cluster& cluster_;
  const CollectiveLibrary& library_;
  const bool per_message_;
  Streamer streamer_;
  sim::ShareSum sum_;
  sim::Traffic traffic_;
  std::vector<double> link_bytes_;
  std::set<std::pair<sim::Collective, absl::string_view>> algorithms_;
  // For the current group.
  std::optional<Shape> shape_;
  std::vector<Routed> routed_;
  std::vector<sim::LinkShare> route_;
  int32_t owner_ = 0;
};

}  // namespace goodputsim::workloads
