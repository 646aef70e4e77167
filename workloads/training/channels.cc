#include "workloads/training/channels.h"

#include <array>
#include <string>

namespace goodputsim::workloads {
namespace {

std::vector<int> Progression(int count, int stride) {
  std::vector<int> offsets(count);
  for (int i = 0; i < count; ++i) offsets[i] = i * stride;
  return offsets;
}

// The offsets of the first group, whose translations cover the stage.
std::vector<int> FirstGroup(const Layout& stage, Channel channel) {
  switch (channel) {
    case Channel::kTensor:
      return Progression(stage.tensor, stage.Stride(Axis::kTensor));
    case Channel::kContext:
      return Progression(stage.context, stage.Stride(Axis::kContext));
    case Channel::kExpertTensor:
      return Progression(stage.expert_tensor, 1);
    case Channel::kExpert:
      return Progression(stage.expert, stage.expert_tensor);
    case Channel::kExpertShard:
      return Progression(stage.expert_peers(), stage.expert * stage.expert_tensor);
    default:
      return stage.PeerOffsets();
  }
}

}  // namespace

sim::Port PortOf(Channel channel) {
  using enum sim::Activity;
  switch (channel) {
    case Channel::kTensor:
      return {"tensor", kTensorComm};
    case Channel::kContext:
      return {"context", kContextComm};
    case Channel::kExpert:
      return {"expert", kExpertComm};
    case Channel::kExpertTensor:
      return {"expert tensor", kTensorComm};
    case Channel::kShard:
      return {"data", kDataComm};
    case Channel::kReplica:
      return {"data replicas", kDataComm};
    case Channel::kExpertShard:
      return {"expert data", kDataComm};
    case Channel::kTiedEmbedding:
      return {"tied embedding", kDataComm};
    case Channel::kMirror:
      return {"mirror stage", kDataComm};
    default:
      break;
  }
  const size_t end = Index(channel) - Index(Channel::kActivationsOut);
  const std::array names = {"activations out", "activations in", "gradients out", "gradients in"};
  return {std::string(end < 4 ? "" : "reverse ") + names[end % 4], kPipelineComm, end % 2 == 1};
}

StageGroups GroupsOf(const Strategy& strategy, Channel channel) {
  Layout stage = strategy.layout;
  stage.pipeline = 1;
  const std::vector<int> offsets = FirstGroup(stage, channel);
  const size_t shards = strategy.shards();
  const size_t replicas = stage.peers() / shards;
  StageGroups groups;
  // The peers are a table with a row for each shard group and a column for each replica group.
  groups.size = channel == Channel::kShard     ? shards
                : channel == Channel::kReplica ? replicas
                                               : offsets.size();
  std::vector<bool> taken(stage.ranks());
  for (int first = 0; first < stage.ranks(); ++first) {
    if (taken[first]) continue;
    for (size_t i = 0; i < offsets.size(); ++i) {
      const size_t member = channel == Channel::kReplica ? i % replicas * shards + i / replicas : i;
      groups.indices.push_back(first + offsets[member]);
      taken[groups.indices.back()] = true;
    }
  }
  return groups;
}

int PartnerStage(const Strategy& strategy, Channel channel, int stage) {
  const int stages = strategy.layout.pipeline;
  switch (channel) {
    case Channel::kTiedEmbedding:
    case Channel::kMirror:
      return stages - 1 - stage;
    case Channel::kActivationsOut:
    case Channel::kGradientsIn:
    case Channel::kReverseActivationsIn:
    case Channel::kReverseGradientsOut:
      return (stage + 1) % stages;
    default:
      return (stage + stages - 1) % stages;
  }
}

std::vector<int> RepresentativeGroup(const Strategy& strategy, Channel channel) {
  const Layout& layout = strategy.layout;
  if (!IsWithinStage(channel)) {
    // Neighbours may share a node, so take the pair in the middle of the pipeline.
    const int stage = IsPipeline(channel) ? (layout.pipeline - 1) / 2 : 0;
    return {layout.RankInStage(stage, 0),
            layout.RankInStage(PartnerStage(strategy, channel, stage), 0)};
  }
  StageGroups groups = GroupsOf(strategy, channel);
  groups.indices.resize(groups.size);
  for (int& index : groups.indices) index = layout.RankInStage(0, index);
  return groups.indices;
}

}  // namespace goodputsim::workloads
