// A rank's program, cut down to the operations that depend on other ranks.
//
// Traffic within a layer is posted and awaited there, so with each transfer at its least time it
// comes to a fixed delay. What remains are the transfers between stages, peers and experts. Times
// are kept for two ranks of an expert group, the rank itself and the heaviest, since an exchange of
// tokens waits for both. The heaviest waits for nothing but those exchanges.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/bounds/least_times.h"
#include "workloads/bounds/rank_paces.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

constexpr bool IsReceivingEnd(Channel channel) {
  return IsPipeline(channel) && (Index(channel) - Index(Channel::kActivationsOut)) % 2 == 1;
}

struct LoneOperation {
  enum class Kind : uint8_t {
    kNone,
    kPost,
    kWait,
    kExchange,  // A post to the expert group, and a wait for it.
  };

  // Spent before it.
  double own_s = 0;
  double heaviest_s = 0;

  Kind kind = Kind::kNone;
  Channel channel = Channel::kExpert;
  int32_t leave = 0;
  double transfer_s = 0;
};

struct LoneProgram {
  std::vector<std::vector<LoneOperation>> blocks;
  std::vector<int32_t> calls;  // Of blocks, in order.
};

struct LoneJob {
  const StagedModel& model;  // Priced with times.ClosedForms().
  const Strategy& strategy;
  const RankPaces& paces;
  LeastTimes& times;
  GroupTimer& timer;
};

LoneProgram WholeProgramOf(const LoneJob& job, StageRank rank);

// Much quicker: each pass in one piece, and no traffic with peers.
LoneProgram BarePassesOf(const LoneJob& job, StageRank rank);

}  // namespace goodputsim::workloads
