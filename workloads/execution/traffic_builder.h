// Turns the transfers of groups into traffic: chooses an algorithm, routes it and counts its bytes.
#pragma once

#include <map>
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
#include "workloads/execution/background.h"
#include "workloads/execution/route_writer.h"
#include "workloads/execution/streaming.h"

namespace goodputsim::workloads {

struct GroupTransfers {
  std::span<const AcceleratorId> members;
  std::span<const double> loads;                 // By member.
  std::span<const sim::Transfer> transfers;      // The table that `posts` refers to.
  std::span<const sim::PortUsage::Posts> posts;  // Sorted by transfer.
  int copies = 1;                                // Its bytes are counted for this many groups.
};

// Which transfers are laid out message by message. One that drifts has messages that run ahead of
// their round where they meet less traffic, which one flow cannot show.
enum class Messages : uint8_t { kNone, kOfDrifting, kAll };

// A step with more messages that drift is streamed all the same.
inline constexpr double kMostDriftingMessages = 3e5;

class TrafficBuilder {
 public:
  TrafficBuilder(const topology::Cluster& cluster, const CollectiveLibrary& library,
                 Messages messages = Messages::kNone);
  TrafficBuilder(const TrafficBuilder&) = delete;

  // Groups are numbered in the order in which they are added.
  absl::Status AddGroup(const GroupTransfers& group);
  // Routes more transfers among the members of the last call, without adding a group for them.
  absl::Status AddTransfers(const GroupTransfers& group);
  absl::Status AddBackground(const BackgroundFlow& flow);

  // Whether the groups so far should be built again, with Messages::kOfDrifting.
  bool wants_messages() const {
    return drifting_messages_ > 0 && drifting_messages_ <= kMostDriftingMessages;
  }
  // Of the last collective's phases, for any size.
  std::vector<PhaseTiming> LastTimings() const;
  sim::Traffic& traffic() { return traffic_; }
  // The groups since the last call.
  sim::Traffic TakeTraffic();
  std::vector<double>& link_bytes() { return link_bytes_; }
  std::vector<sim::AlgorithmUse> algorithms() const;

 private:
  // A pattern laid onto links. Transfers of a group that differ only in size share one.
  struct RoutedPattern {
    sim::Transfer kind;  // With a size of 0.
    const Algorithm* algorithm;
    Protocol protocol;
    const Pattern* pattern;
    std::vector<StreamedPhase> phases;
    std::vector<EdgePace> paces;  // Only where messages may be laid out.
    std::vector<sim::RouteId> routes;
    double bytes = 0;  // Of all those transfers together.
  };

  absl::Status AddSends(const GroupTransfers& group);
  absl::Status AddCollectives(const GroupTransfers& group);
  absl::StatusOr<RoutedPattern*> FindOrRoute(const sim::Transfer& transfer, const Method& method,
                                             const Shape& shape, const GroupRoutes& group_routes);
  absl::Status AddTransfer(int32_t index, const sim::Transfer& transfer, const Method& method,
                           const RoutedPattern& routed, const GroupRoutes& group_routes);
  void AddEmptyTransfer(int32_t transfer);
  void AddPhase(const sim::Phase& phase);
  bool Drifts(const Algorithm& algorithm, sim::Collective collective) const;
  // What a connection has in flight, as the switches see it.
  double WindowBytes(Protocol protocol) const;

  const topology::Cluster& cluster_;
  const CollectiveLibrary& library_;
  const Messages messages_;
  sim::ShareSum sum_;
  Streamer streamer_;
  sim::Traffic traffic_;
  RouteWriter writer_;
  double drifting_messages_ = 0;
  std::vector<double> link_bytes_;
  std::set<std::pair<sim::Collective, absl::string_view>> algorithms_;
  // For groups of the last one's shape, as most are.
  std::optional<Shape> shape_;
  std::map<sim::Transfer, Method> methods_;
  std::map<std::pair<const Algorithm*, sim::Collective>, Pattern> described_;
  // For the current group.
  std::vector<RoutedPattern> patterns_;
  std::vector<sim::LinkShare> shares_;
  size_t last_pattern_ = 0;
  int32_t owner_ = 0;
};

}  // namespace goodputsim::workloads
