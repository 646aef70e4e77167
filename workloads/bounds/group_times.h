// The least time of a group's transfers: the time that each takes with the network to itself.
// Sharing a link can only slow a flow, so these are lower bounds on any execution.
//
// Routing is the costly part, so it is done once for each algorithm and protocol. Other sizes
// follow from that: the latency stays, and the rest is in proportion.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/program/program.h"
#include "workloads/collectives/tuner.h"
#include "workloads/execution/execution.h"
#include "workloads/execution/phase_timing.h"

namespace goodputsim::workloads {

// Routes the transfers of any group. It holds a copy of every link, so keep one for each thread.
class GroupTimer {
 public:
  struct SoloTime {
    double total_s = 0;
    std::vector<PhaseTiming> phases = {};  // Of a collective, for other sizes.
  };

  explicit GroupTimer(const Network& network);
  ~GroupTimer();

  // Zeros if the group cannot be routed, which executing it reports.
  SoloTime Route(std::span<const AcceleratorId> members, std::span<const double> loads,
                 const sim::Transfer& transfer);

 private:
  const Network& network_;
  std::unique_ptr<TrafficBuilder> builder_;
  size_t members_routed_ = 0;
};

// Remembers what it has worked out, so it serves one thread at a time.
class GroupTimes {
 public:
  // `loads` is by member, or empty if they are even. The arguments must outlive this. `sharers`
  // groups, this one among them, cross the same links between sites at the same moments.
  GroupTimes(const Network& network, std::span<const AcceleratorId> members,
             std::span<const double> loads, int sharers = 1);

  double LeastSeconds(const sim::Transfer& transfer, GroupTimer& timer);
  // As ClosedFormSeconds, or 0 where that fails.
  double ClosedForm(const sim::Transfer& transfer);

 private:
  struct Known {
    std::optional<double> least_s;
    double closed_form_s = 0;
    double overhead_s = 0;
    const Algorithm* algorithm = nullptr;  // Null if the transfer takes no time.
    Protocol protocol{};
  };
  struct Routed {
    sim::Transfer transfer;
    Known known;
    GroupTimer::SoloTime time;
  };
  struct Hash {
    size_t operator()(const sim::Transfer& transfer) const;
  };

  Known& Find(const sim::Transfer& transfer);
  double Scaled(const sim::Transfer& transfer, const Known& known, GroupTimer& timer);
  double SecondsBetweenSites(const sim::Transfer& transfer) const;

  const Network& network_;
  std::span<const AcceleratorId> members_;
  std::span<const double> loads_;
  int sharers_;
  std::optional<Shape> shape_;
  absl::flat_hash_map<sim::Transfer, Known, Hash> known_;
  std::vector<Routed> routed_;
};

// Layouts that differ in one degree have most of their groups in common.
class KnownGroups {
 public:
  // `network` must outlive this. If the ranks of a stage are `in_step`, their groups can be counted
  // on to share the links between sites.
  KnownGroups(const Network& network, bool in_step) : network_(network), in_step_(in_step) {}

  // `loads` is by member, or empty if they are even.
  GroupTimes& Of(std::vector<AcceleratorId> members, std::vector<double> loads, int sharers);

  const topology::Cluster& cluster() const { return network_.cluster; }
  bool in_step() const { return in_step_; }

 private:
  using Key = std::tuple<std::vector<AcceleratorId>, std::vector<double>, int>;

  const Network& network_;
  bool in_step_;
  std::map<Key, std::optional<GroupTimes>> groups_;
};

}  // namespace goodputsim::workloads
