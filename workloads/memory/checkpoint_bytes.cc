#include "workloads/memory/checkpoint_bytes.h"

#include <algorithm>
#include <vector>

#include "workloads/training/channels.h"

namespace goodputsim::workloads {

CheckpointBytes CheckpointBytesOf(const StagedModel& model, SavedParameters parameters,
                                  const Strategy& strategy, const topology::Cluster& cluster,
                                  std::span<const AcceleratorId> placement) {
  const Layout& layout = strategy.layout;
  const double copies = strategy.schedule->bidirectional ? 2 : 1;
  const double each = (model.weight_bytes + model.optimizer_bytes) / copies;
  const int writers = strategy.zero > 0 ? strategy.shards() : 1;
  const int expert_writers = strategy.zero > 0 ? layout.expert_peers() : 1;
  std::vector<int> peer_number(layout.ranks_per_stage());
  Strategy one_group = strategy;
  one_group.shard_group = 0;
  const StageGroups peers = GroupsOf(one_group, Channel::kShard);
  for (size_t i = 0; i < peers.indices.size(); ++i) {
    peer_number[peers.indices[i]] = static_cast<int>(i % peers.size);
  }
  CheckpointBytes bytes = {.total = parameters.all * (model.weight_bytes + model.optimizer_bytes) +
                                    parameters.tables * model.table_extra_bytes};
  const auto per_node = static_cast<size_t>(cluster.accelerators_per_node());
  std::vector<double> by_node(cluster.nodes());
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    StageParameters held = ParametersOf(model, strategy, stage);
    // The tables' further state counts as that many more parameters.
    held.dense +=
        TableParametersOf(model, strategy, stage) * model.table_extra_bytes / copies / each;
    for (int index = 0; index < layout.ranks_per_stage(); ++index) {
      const bool writes_experts = index / (layout.expert * layout.expert_tensor) < expert_writers;
      const double own = each * ((peer_number[index] < writers ? held.dense / writers : 0) +
                                 (writes_experts ? held.expert / expert_writers : 0));
      bytes.fullest_rank = std::max(bytes.fullest_rank, own);
      by_node[Index(placement[layout.RankInStage(stage, index)]) / per_node] += own;
    }
  }
  bytes.fullest_node = *std::max_element(by_node.begin(), by_node.end());
  return bytes;
}

}  // namespace goodputsim::workloads
