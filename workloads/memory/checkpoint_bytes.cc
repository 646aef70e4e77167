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
  // Under local steps each site has weights and an optimizer of its own. They share the outer
  // one's.
  const double outer = layout.sites > 1 ? strategy.local_steps.state_bytes : 0;
  bytes.total = layout.sites * bytes.total + parameters.all * outer;
  const int in_site = layout.ranks_per_stage() / layout.sites;
  const int per_node = cluster.accelerators_per_node();
  // A stage's ranks come in runs.
  const int run = layout.Stride(Axis::kPipeline);
  std::vector<double> by_node(cluster.nodes());
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    StageParameters held = ParametersOf(model, strategy, stage);
    const double outer_share = outer / copies / layout.sites * held.ShareOfPeer(layout);
    // The tables' further state counts as that many more parameters.
    held.dense +=
        TableParametersOf(model, strategy, stage) * model.table_extra_bytes / copies / each;
    const double dense = held.dense / writers;
    const double expert = held.expert / expert_writers;
    for (int index = 0, rank = 0, run_end = 0; index < layout.ranks_per_stage(); ++index, ++rank) {
      if (index == run_end) {
        rank = layout.RankInStage(stage, index);
        run_end += run;
      }
      const bool writes_experts =
          held.expert > 0 &&
          index % in_site / (layout.expert * layout.expert_tensor) < expert_writers;
      const double own = outer_share + each * ((peer_number[index] < writers ? dense : 0) +
                                               (writes_experts ? expert : 0));
      bytes.fullest_rank = std::max(bytes.fullest_rank, own);
      by_node[static_cast<int>(placement[rank]) / per_node] += own;
    }
  }
  bytes.fullest_node = *std::max_element(by_node.begin(), by_node.end());
  return bytes;
}

}  // namespace goodputsim::workloads
