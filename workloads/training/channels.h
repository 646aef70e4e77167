// The communicators of a rank, and which ranks share each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim/program/program.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

enum class Channel : uint8_t {
  // Within a stage.
  kTensor,
  kContext,
  kExpert,
  kExpertTensor,
  kShard,        // Peers that reduce dense gradients and share out dense state.
  kReplica,      // Under HSDP, the ranks that hold the same shard.
  kExpertShard,  // The replicas of an expert.
  // Between two stages.
  kTiedEmbedding,
  kMirror,  // The two stages that hold the same chunks under a bidirectional schedule.
  // Each sending end comes just before its receiving end.
  kActivationsOut,
  kActivationsIn,
  kGradientsOut,
  kGradientsIn,
  // The same for microbatches that enter at the last stage.
  kReverseActivationsOut,
  kReverseActivationsIn,
  kReverseGradientsOut,
  kReverseGradientsIn,
};
inline constexpr size_t kChannelCount = static_cast<size_t>(Channel::kReverseGradientsIn) + 1;

constexpr bool IsWithinStage(Channel channel) { return channel < Channel::kTiedEmbedding; }
constexpr bool IsPipeline(Channel channel) { return channel >= Channel::kActivationsOut; }

sim::Port PortOf(Channel channel);

// The groups of a channel within a stage, one after another, as indices into the stage's ranks.
struct StageGroups {
  size_t size = 1;
  std::vector<int> indices;
};
StageGroups GroupsOf(const Strategy& strategy, Channel channel);

// The stage at the other end of a channel between stages.
int PartnerStage(const Strategy& strategy, Channel channel, int stage);

// The ranks of one group that stands for all of the channel's: that of rank 0.
std::vector<int> RepresentativeGroup(const Strategy& strategy, Channel channel);

// The closed form for the time of a transfer on that group.
using TransferSeconds = std::function<double(Channel, const sim::Transfer&)>;

}  // namespace goodputsim::workloads
