#include "scenarios/simulate/run/job_maps.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

int PositionOfRank(const SimulatedStep& step, const topology::JobHardware& hardware, int rank) {
  const auto accelerator = static_cast<int>(Index(step.prepared.site().placement[rank]));
  return hardware.PositionOf(accelerator / hardware.cluster().accelerators_per_node());
}

// The key that asks for live replicas.
std::string KeyOfPeers(const schema::Recovery& recovery) {
  return Is(recovery.scope(), RecoveryScope::kReplica) ? "recovery.scope"
         : Is(recovery.state(), StateSource::kPeer)    ? "recovery.state"
                                                       : "recovery.causes";
}

absl::StatusOr<int> CountWholeCopies(const schema::Recovery& recovery, const schema::Model& model,
                                     const workloads::Job& job) {
  const workloads::Strategy& strategy = job.strategy();
  const workloads::Layout& layout = job.layout();
  const std::string key = KeyOfPeers(recovery);
  if (strategy.zero > 0 && model.experts() > 0 && layout.expert_peers() > 1) {
    return BadInput(key, "with zero ", strategy.zero,
                    " the experts' state is sharded over all replicas",
                    strategy.shard_group > 0 ? ", whatever the shard_group" : "",
                    ", so none holds a whole copy. Set job.parallelism.zero to 0",
                    strategy.shard_group > 0 ? " and remove shard_group" : "",
                    ", which takes more memory, or recover the whole job from a checkpoint.");
  }
  if (strategy.zero > 0 && layout.data > 1 && strategy.shards() == layout.peers()) {
    return BadInput(
        key, "with zero ", strategy.zero, " the state is sharded over all ",
        FormatCount(layout.data),
        " replicas, so none holds a whole copy. Set job.parallelism.shard_group to a divisor of ",
        layout.peers(), ", which makes each group a replica, or zero to 0.");
  }
  const int copies = layout.data / job.spec().ReplicaMultiple();
  if (copies < 2) {
    return BadInput(key,
                    "the job holds one copy of its state, so no peer outlives a failure. Raise "
                    "job.parallelism.data to ",
                    2 * job.spec().ReplicaMultiple(),
                    " or more, or recover the whole job from a checkpoint.");
  }
  if (!recovery.has_replicas()) return copies;
  if (copies % recovery.replicas() == 0) return static_cast<int>(recovery.replicas());
  return BadInput("recovery.replicas", "the layout holds ", FormatCount(copies),
                  " whole copies of the state, which do not make ",
                  FormatCount(recovery.replicas()), " equal replicas. Use a divisor of ", copies,
                  ", or remove it.");
}

absl::StatusOr<int> CountGivenReplicas(const schema::Recovery& recovery, int ranks) {
  if (!recovery.has_replicas()) {
    return BadInput("recovery.replicas",
                    "a step_time job does not show how many replicas hold its whole state. Give "
                    "their number, such as 30.");
  }
  if (recovery.replicas() <= ranks) return static_cast<int>(recovery.replicas());
  return BadInput("recovery.replicas", "the job has only ", FormatCount(ranks),
                  " ranks. Use at most as many.");
}

absl::StatusOr<int> CountReplicas(const schema::Recovery& recovery, const schema::Model& model,
                                  const workloads::Job& job) {
  const int sites = job.layout().sites;
  if (sites > 1 && recovery.has_replicas() && recovery.replicas() != sites) {
    return BadInput("recovery.replicas", "under job.local_steps each of the ", sites,
                    " sites is one replica. Remove it.");
  }
  ASSIGN_OR_RETURN(const int count, sites > 1 ? sites
                                    : job.opaque()
                                        ? CountGivenReplicas(recovery, job.layout().ranks())
                                        : CountWholeCopies(recovery, model, job));
  if (!RecoversByReplica(recovery) || recovery.min_replicas() <= count) return count;
  return BadInput("recovery.min_replicas", "the job has only ", FormatCount(count),
                  " replicas that each hold the whole state. Use at most as many.");
}

bool CanTradeNodes(const sim::ReplicaMap& map, const sim::RackMap* racks) {
  if (std::ranges::any_of(map.replicas, [](const auto& on_node) { return on_node.size() > 1; })) {
    return false;
  }
  // A replica of one node has none to give up.
  if (racks == nullptr) return map.positions.size() < map.replicas.size();
  if (racks->positions.size() % racks->block_nodes != 0) return false;
  return std::ranges::all_of(racks->positions, [&](int position) {
    const int first = racks->PositionsOf(racks->block_of_position[position])[0];
    return map.replicas[position] == map.replicas[first];
  });
}

}  // namespace

std::shared_ptr<const sim::RackMap> RackMapOf(const schema::Recovery& recovery,
                                              const SimulatedStep& step,
                                              const topology::JobHardware& hardware) {
  const topology::Cluster& cluster = hardware.cluster();
  const int per_node = cluster.accelerators_per_node();
  if (!recovery.has_spare_nodes() || step.block_ranks <= per_node) return nullptr;
  const auto rack_of = [&](int node) {
    return cluster.ScaleUpDomain(MakeId<AcceleratorId>(node * per_node));
  };
  auto map = std::make_shared<sim::RackMap>();
  map->block_nodes = std::lcm(step.block_ranks, per_node) / per_node;
  map->block_of_position.assign(hardware.nodes(), -1);
  for (int rank = 0; rank < step.ranks; ++rank) {
    const int position = PositionOfRank(step, hardware, rank);
    if (map->block_of_position[position] >= 0) continue;
    const int rack = rack_of(hardware.ClusterNodeAt(position));
    if (map->positions.size() % map->block_nodes == 0) map->rack_of_block.push_back(rack);
    // A block that crosses racks from the start loses nothing to a spare from elsewhere.
    if (rack != map->rack_of_block.back()) return nullptr;
    map->block_of_position[position] = static_cast<int32_t>(map->rack_of_block.size()) - 1;
    map->positions.push_back(position);
  }
  std::vector<int> sizes;
  for (int node = 0; node < cluster.nodes(); ++node) {
    const int rack = rack_of(node);
    sizes.resize(std::max<size_t>(sizes.size(), rack + 1));
    map->free_nodes.resize(sizes.size());
    ++sizes[rack];
    map->free_nodes[rack] += hardware.PositionOf(node) < 0 ? 1 : 0;
  }
  const int largest = std::ranges::max(sizes);
  for (auto left = static_cast<int>(recovery.spare_nodes()); left > 0; left -= largest) {
    map->free_nodes.push_back(std::min(left, largest));
  }
  return map;
}

absl::StatusOr<std::shared_ptr<const sim::ReplicaMap>> ReplicaMapOf(
    const schema::Scenario& resolved, const SimulatedStep& step,
    const topology::JobHardware& hardware, const sim::RackMap* racks) {
  const workloads::Job& job = step.prepared.job();
  ASSIGN_OR_RETURN(const int count,
                   CountReplicas(resolved.recovery(), resolved.job().model(), job));
  // A measured step is cut between blocks or nodes, if there are enough of them.
  const int64_t per_node = hardware.cluster().accelerators_per_node();
  int64_t grain = std::lcm<int64_t>(step.block_ranks, per_node);
  if (grain * count > step.ranks) grain = per_node * count > step.ranks ? 1 : per_node;
  const int64_t grains = (step.ranks + grain - 1) / grain;
  auto map = std::make_shared<sim::ReplicaMap>();
  map->positions.resize(count);
  map->replicas.resize(hardware.nodes());
  for (int rank = 0; rank < step.ranks; ++rank) {
    const auto replica = static_cast<int32_t>(job.opaque() ? rank / grain * count / grains
                                                           : job.layout().ReplicaOf(rank) /
                                                                 (job.layout().data / count));
    const int position = PositionOfRank(step, hardware, rank);
    if (std::ranges::count(map->replicas[position], replica) > 0) continue;
    map->replicas[position].push_back(replica);
    map->positions[replica].push_back(position);
  }
  map->tradable = job.layout().sites == 1 && CanTradeNodes(*map, racks);
  return map;
}

absl::Status CheckReplicas(const schema::Scenario& resolved, const workloads::Job& job) {
  if (!HasRun(resolved)) return absl::OkStatus();
  const auto check = [&](const schema::Recovery& recovery) {
    const bool has_peers = ReliesOnLiveReplicas(recovery);
    return has_peers ? CountReplicas(recovery, resolved.job().model(), job).status()
                     : absl::OkStatus();
  };
  RETURN_IF_ERROR(check(resolved.recovery()));
  for (int i = 0; i < resolved.policies_size(); ++i) {
    const absl::Status status = check(resolved.policies(i).recovery());
    if (!status.ok())
      return BadInput(absl::StrCat("policies[", i, "].", KeyOf(status)), status.message());
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
