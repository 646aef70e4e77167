#include "scenarios/simulate/step/alignment.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/cluster/placement.h"

namespace goodputsim::scenarios {
namespace {

bool IsAligned(const schema::Scenario& scenario) {
  return Is(scenario.cluster().placement().kind(), PlacementKind::kAligned);
}

// The layout that resolving would give on so many replicas, unless it would refuse them.
std::optional<workloads::Layout> LayoutOn(const schema::Parallelism& degrees, int64_t replicas) {
  const int64_t peers = degrees.context() * replicas;
  const int64_t ranks = degrees.tensor() * peers;
  if (ranks % degrees.expert() != 0) return std::nullopt;
  const int64_t room = ranks / degrees.expert();
  const int64_t expert_tensor = degrees.has_expert_tensor()    ? degrees.expert_tensor()
                                : room % degrees.tensor() == 0 ? degrees.tensor()
                                                               : 1;
  if (room % expert_tensor != 0 || peers % std::max<int64_t>(1, degrees.shard_group()) != 0)
    return std::nullopt;
  workloads::Layout layout = {.tensor = static_cast<int>(degrees.tensor()),
                              .context = static_cast<int>(degrees.context()),
                              .data = static_cast<int>(replicas),
                              .pipeline = static_cast<int>(degrees.pipeline()),
                              .expert = static_cast<int>(degrees.expert()),
                              .expert_tensor = static_cast<int>(expert_tensor)};
  std::ranges::stable_sort(layout.order, {}, [&](workloads::Axis axis) {
    return std::ranges::find(degrees.order(), WordFor(axis)) - degrees.order().begin();
  });
  return layout;
}

}  // namespace

int AlignedGroupOf(const schema::Placement& placement, const workloads::Layout& layout) {
  return placement.has_group() ? static_cast<int>(placement.group()) : layout.GroupSpan();
}

void ChooseReplicas(schema::Scenario& scenario, const topology::Cluster& cluster) {
  const schema::Job& job = scenario.job();
  const schema::Parallelism& degrees = job.parallelism();
  const bool site_decides = scenario.cluster().has_site_power_limit();
  if (!(IsAligned(scenario) || site_decides) || !job.has_parallelism() || degrees.has_data() ||
      &KindOf(job) == &kChakraJob) {
    return;
  }
  std::map<int, int64_t> room_by_group;
  const auto has_room = [&](const workloads::Layout& layout) {
    const int group = AlignedGroupOf(scenario.cluster().placement(), layout);
    const auto [entry, added] = room_by_group.try_emplace(group);
    if (added) entry->second = topology::RoomFor(cluster, group).ranks;
    return layout.ranks() <= entry->second;
  };
  const int64_t replica = degrees.tensor() * degrees.context() * degrees.pipeline();
  for (int64_t replicas = cluster.accelerators() / replica; replicas > 0; --replicas) {
    if (site_decides && job.global_batch() % (replicas * job.micro_batch()) != 0) continue;
    if (job.has_local_steps() && replicas % cluster.spec().sites.count != 0) continue;
    const std::optional<workloads::Layout> layout = LayoutOn(degrees, replicas);
    if (!layout || (IsAligned(scenario) && !has_room(*layout))) continue;
    scenario.mutable_job()->mutable_parallelism()->set_data(replicas);
    return;
  }
}

absl::Status CheckAlignment(const schema::Scenario& resolved, const topology::Cluster& cluster) {
  if (!IsAligned(resolved)) return absl::OkStatus();
  const schema::Placement& placement = resolved.cluster().placement();
  if (&KindOf(resolved.job()) == &kChakraJob && !placement.has_group()) {
    return BadInput("cluster.placement", "a Chakra trace does not say which groups to align. ",
                    "Add group: 64, or however many ranks must share a scale-up domain.");
  }
  const workloads::Layout layout = LayoutOf(resolved.job());
  const int group = AlignedGroupOf(placement, layout);
  if (const int domain = topology::LargestDomain(cluster); group > domain) {
    return BadInput("cluster.placement", "aligned cannot keep tensor and expert groups that span ",
                    FormatCount(group), " ranks inside a scale-up domain of ", FormatCount(domain),
                    ". Use packed, lower the degrees, or split the groups evenly with ",
                    "cluster.placement.group.");
  }
  const int64_t room = topology::RoomFor(cluster, group).ranks;
  if (layout.ranks() <= room) return absl::OkStatus();
  return BadInput("cluster.placement", "in aligned groups of ", FormatCount(group),
                  " the cluster holds ", FormatCount(room), " ranks, and ",
                  FormatCount(cluster.accelerators() - room),
                  " accelerators are stranded, but the job has ", FormatCount(layout.ranks()),
                  " ranks. Lower job.parallelism.data or leave it unset, or add nodes.");
}

absl::StatusOr<std::vector<AcceleratorId>> PlaceJob(const schema::Scenario& resolved,
                                                    const topology::Cluster& cluster,
                                                    const workloads::Layout& layout) {
  if (!IsAligned(resolved)) return PlaceRanks(resolved, cluster, layout.ranks());
  return topology::PlaceRanks(cluster,
                              {.kind = PlacementKind::kAligned,
                               .group = AlignedGroupOf(resolved.cluster().placement(), layout),
                               .in_every_site = layout.sites > 1},
                              layout.ranks());
}

}  // namespace goodputsim::scenarios
