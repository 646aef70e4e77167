// The time that a rank waits for its host, when state or activations live there.
//
// The link carries both directions at once, beside a unit's kernels. A pass waits for what its
// kernels do not cover: a layer of 3 ms that sends 100 MB at 25 GB/s waits 1 ms. An offloaded
// optimizer step overlaps nothing: gradients go out, the host updates, and weights come back. Under
// ZeRO 2 and 3 the gradients have left in the backward passes, as in ZeRO-Offload (Ren et al.,
// 2021).
//
// Nothing measured confirms these times. That paper (arXiv 2101.06840) gives 40 TFLOP/s for 10B
// parameters on one V100, and a like job is simulated at about 68. No constant is fitted to the
// V100, so that gap may lie in its kernels.
#pragma once

#include "workloads/schedules/schedule.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

inline bool GradientsOnHost(const StagedModel& model, const Strategy& strategy) {
  return model.offload.optimizer && strategy.zero >= 2;
}
inline bool WeightsOnHost(const StagedModel& model, const Strategy& strategy) {
  return model.offload.weights && strategy.zero == 3;
}

double HostLinkWaitSeconds(const StagedModel& model, const Strategy& strategy, const Unit& unit,
                           PassKind kind);

// Once in each step.
double HostUpdateSeconds(const StagedModel& model, const Strategy& strategy, int stage);

}  // namespace goodputsim::workloads
