#include "workloads/training/workload_builder.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "workloads/training/stage_program.h"

namespace goodputsim::workloads {
namespace {

struct StagePorts {
  sim::Member At(int index, Channel channel) const {
    return {MakeId<RankId>(ranks[index]), ports[Index(channel)]};
  }
  bool Uses(Channel channel) const { return ports[Index(channel)] >= 0; }

  std::array<int, kChannelCount> ports;
  std::vector<int> ranks;
};

void ConnectWithinStages(const Strategy& strategy, Channel channel,
                         const std::vector<StagePorts>& stages, sim::Workload& workload) {
  StageGroups groups;
  for (const StagePorts& stage : stages) {
    if (!stage.Uses(channel)) continue;
    if (groups.indices.empty()) groups = GroupsOf(strategy, channel);
    for (size_t first = 0; first < groups.indices.size(); first += groups.size) {
      for (size_t i = first; i < first + groups.size; ++i) {
        workload.members.push_back(stage.At(groups.indices[i], channel));
      }
      workload.EndGroup();
    }
  }
}

void ConnectBetweenStages(const Strategy& strategy, Channel channel,
                          const std::vector<StagePorts>& stages, sim::Workload& workload) {
  if (PortOf(channel).receives_only) return;
  const Channel other_end = IsPipeline(channel) ? MakeId<Channel>(Index(channel) + 1) : channel;
  for (int stage = 0; stage < strategy.layout.pipeline; ++stage) {
    const int partner = PartnerStage(strategy, channel, stage);
    if (!stages[stage].Uses(channel) || (!IsPipeline(channel) && partner < stage)) continue;
    for (int index = 0; index < strategy.layout.ranks_per_stage(); ++index) {
      workload.members.push_back(stages[stage].At(index, channel));
      workload.members.push_back(stages[partner].At(index, other_end));
      workload.EndGroup();
    }
  }
}

bool SpansReplicas(const Strategy& strategy, Channel channel) {
  return channel == Channel::kReplica || channel == Channel::kExpertShard ||
         (channel == Channel::kShard && strategy.shard_group == 0);
}

}  // namespace

sim::Workload BuildTrainingWorkload(const StagedModel& model, const Strategy& strategy,
                                    const TransferSeconds& seconds) {
  return BuildTrainingTile(model, strategy, seconds, strategy.layout.data).workload;
}

Tile BuildTrainingTile(const StagedModel& model, const Strategy& strategy,
                       const TransferSeconds& seconds, int replicas) {
  Strategy part = strategy;
  part.layout.data = replicas;
  const Layout& layout = part.layout;
  Tile tile;
  tile.count = strategy.layout.data / replicas;
  tile.run = layout.Stride(Axis::kData) * replicas;
  sim::Workload& workload = tile.workload;
  workload.ranks.resize(layout.ranks());
  TransferNumbers transfers;
  std::vector<StagePorts> stages;
  size_t ports = 0;
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    StageProgram built = BuildStageProgram(model, strategy, seconds, stage, transfers);
    ports += built.program.ports.size();
    workload.programs.push_back(std::move(built.program));
    stages.push_back({built.ports, std::vector<int>(layout.ranks_per_stage())});
    for (int index = 0; index < layout.ranks_per_stage(); ++index) {
      stages.back().ranks[index] = layout.RankInStage(stage, index);
      workload.ranks[stages.back().ranks[index]].program = stage;
    }
  }
  workload.transfers.resize(transfers.size());
  for (const auto& [transfer, number] : transfers) workload.transfers[number] = transfer;

  workload.members.reserve(ports * layout.ranks_per_stage());
  for (size_t i = 0; i < kChannelCount; ++i) {
    const auto channel = MakeId<Channel>(i);
    if (IsWithinStage(channel)) {
      ConnectWithinStages(part, channel, stages, workload);
    } else {
      ConnectBetweenStages(part, channel, stages, workload);
    }
    tile.spans.resize(workload.group_count(), SpansReplicas(strategy, channel));
  }
  return tile;
}

}  // namespace goodputsim::workloads
