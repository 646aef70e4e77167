#include "workloads/training/host_offload.h"

#include <algorithm>

namespace goodputsim::workloads {

double HostLinkWaitSeconds(const StagedModel& model, const Strategy& strategy, const Unit& unit,
                           PassKind kind) {
  if (!model.offload.any()) return 0;
  const double shard = StageParameters{unit.parameters, unit.expert_parameters}.Shard(strategy);
  const double saved_bytes = model.offload.activations && unit.is_layer ? unit.saved_bytes : 0;
  double in_bytes = 0;
  double out_bytes = 0;
  if (kind != PassKind::kWeightGradient) {
    (kind == PassKind::kForward ? out_bytes : in_bytes) += saved_bytes;
    if (WeightsOnHost(model, strategy)) {
      in_bytes += shard * model.weight_bytes +
                  StageParameters{unit.frozen_bytes, unit.frozen_expert_bytes}.Shard(strategy);
    }
  }
  const bool makes_gradients = kind == PassKind::kBackward || kind == PassKind::kWeightGradient;
  if (makes_gradients && GradientsOnHost(model, strategy))
    out_bytes += shard * model.gradient_bytes;
  const double link_s = std::max(in_bytes, out_bytes) / model.offload.link_bytes_per_s;
  return std::max(0.0, link_s - unit.pass(kind).cost.compute_s);
}

double HostUpdateSeconds(const StagedModel& model, const Strategy& strategy, int stage) {
  const Offload& offload = model.offload;
  if (!offload.optimizer && !offload.weights) return 0;
  // New weights cross the link unless they are made where they live.
  double link_bytes = offload.optimizer != WeightsOnHost(model, strategy) ? model.weight_bytes : 0;
  double memory_bytes = 0;
  if (offload.optimizer) {
    if (!GradientsOnHost(model, strategy)) link_bytes += model.gradient_bytes;
    memory_bytes = model.update_bytes * offload.ranks_per_node;
  }
  return ParametersOf(model, strategy, stage).Held(strategy, 1) *
         (link_bytes / offload.link_bytes_per_s + memory_bytes / offload.memory_bytes_per_s);
}

}  // namespace goodputsim::workloads
