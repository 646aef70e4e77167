// Replicas take accelerators in order, those of the prefill pool first. A stage that fits in a
// scale-up domain stays inside one, and a larger one starts with a domain.
#include <algorithm>
#include <numeric>
#include <vector>

#include "scenarios/formats/slurm/host_list.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostReplicas = 10'000;

absl::StatusOr<std::vector<AcceleratorId>> AcceleratorsInOrder(const ResolvedService& service) {
  const topology::Cluster& cluster = service.network.cluster;
  schema::Scenario scenario = service.scenario;
  schema::Placement& placement = *scenario.mutable_cluster()->mutable_placement();
  if (Is(placement.kind(), PlacementKind::kAligned))
    placement.set_kind(WordFor(PlacementKind::kPacked));
  int64_t room = kMaxHostListNames;
  int64_t listed = 0;
  for (const std::string& list : placement.nodes()) {
    ASSIGN_OR_RETURN(const auto names, ExpandKey("cluster.placement.nodes", list, room));
    listed += std::ssize(names);
  }
  return PlaceRanks(scenario, cluster,
                    listed > 0 ? listed * cluster.accelerators_per_node() : cluster.accelerators());
}

class ReplicaPlacer {
 public:
  ReplicaPlacer(const topology::Cluster& cluster, std::vector<AcceleratorId> order)
      : cluster_(cluster), order_(std::move(order)) {}

  // Empty if there is no room.
  std::vector<AcceleratorId> Take(const workloads::ServingLayout& layout) {
    const auto size = static_cast<size_t>(layout.stage_size());
    std::vector<AcceleratorId> members;
    for (int stage = 0; stage < layout.pipeline; ++stage) {
      if (next_ > 0 && next_ + size <= order_.size() &&
          DomainAt(next_ + size - 1) != DomainAt(next_)) {
        while (next_ < order_.size() && DomainAt(next_) == DomainAt(next_ - 1)) ++next_;
      }
      if (next_ + size > order_.size()) return {};
      for (size_t i = 0; i < size; ++i) members.push_back(order_[next_++]);
    }
    return members;
  }

 private:
  int DomainAt(size_t place) const { return cluster_.ScaleUpDomain(order_[place]); }

  const topology::Cluster& cluster_;
  std::vector<AcceleratorId> order_;
  size_t next_ = 0;
};

absl::Status NoRoom(const ResolvedService& service, bool prefill, int64_t wanted) {
  const ResolvedPool& pool = service.pools[prefill ? 1 : 0];
  const topology::Cluster& cluster = service.network.cluster;
  const bool beside_prefill = !prefill && service.pools.size() > 1;
  return BadInput(
      KeyOfPool(prefill) + ".replicas", "the cluster's ", FormatCount(cluster.accelerators()),
      " accelerators hold ", FormatCount(std::ssize(pool.members)), " replicas of ",
      pool.deployment.layout.size(), beside_prefill ? " beside the prefill pool" : "", ", not ",
      FormatCount(wanted), ". Add to cluster.nodes, or use fewer or smaller replicas.");
}

}  // namespace

absl::Status PlaceReplicas(ResolvedService& service) {
  schema::Serving& serving = *service.scenario.mutable_serving();
  ASSIGN_OR_RETURN(std::vector<AcceleratorId> order, AcceleratorsInOrder(service));
  ReplicaPlacer placer(service.network.cluster, std::move(order));
  for (size_t i = service.pools.size(); i-- > 0;) {
    ResolvedPool& pool = service.pools[i];
    const bool fills = i == 0 && !serving.has_replicas();
    const int64_t wanted = i > 0   ? serving.prefill().replicas()
                           : fills ? kMostReplicas + 1
                                   : serving.replicas();
    while (std::ssize(pool.members) < wanted) {
      std::vector<AcceleratorId> members = placer.Take(pool.deployment.layout);
      if (members.empty() && fills && !pool.members.empty()) break;
      if (members.empty()) return NoRoom(service, i > 0, fills ? 1 : wanted);
      pool.members.push_back(std::move(members));
    }
  }
  const int64_t replicas = std::ssize(service.pools[0].members);
  if (replicas > kMostReplicas) {
    return BadInput("serving.replicas", "the cluster holds more than the limit of ",
                    FormatCount(kMostReplicas), ". Say how many to simulate.");
  }
  serving.set_replicas(replicas);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
