#include "workloads/training/staged_model.h"

#include <algorithm>
#include <array>

namespace goodputsim::workloads {
namespace {

template <typename Visit>
void ForEachUnit(const StagedModel& model, const Strategy& strategy, int stage, Visit visit) {
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    for (const int unit : model.positions[strategy.PositionOf(stage, chunk)])
      visit(model.units[unit]);
  }
}

// Peers that shard the optimizer share out whole matrices.
double MuonSeconds(const StagedModel& model, const Strategy& strategy, int stage) {
  StageParameters seconds;
  double longest_s = 0;
  ForEachUnit(model, strategy, stage, [&](const Unit& unit) {
    seconds.dense += unit.muon.dense_s;
    seconds.expert += unit.muon.expert_s;
    longest_s = std::max(longest_s, unit.muon.longest_s);
  });
  return std::max(seconds.Held(strategy, 1), longest_s);
}

}  // namespace

void Append(const Item& item, std::vector<Item>& items) {
  const bool takes_time = item.kind == Item::Kind::kCompute || item.kind == Item::Kind::kDelay;
  if (takes_time && item.seconds <= 0) return;
  if (takes_time && !items.empty()) {
    Item& last = items.back();
    if (last.kind == item.kind && last.activity == item.activity &&
        last.scales_with_load == item.scales_with_load) {
      last.seconds += item.seconds;
      return;
    }
  }
  items.push_back(item);
}

void PassCost::Add(const PassCost& other, double times) {
  compute_s += times * other.compute_s;
  comm_s += times * other.comm_s;
  exposed_s += times * other.exposed_s;
  expert_comm_s += times * other.expert_comm_s;
  host_wait_s += times * other.host_wait_s;
}

const Pass& Unit::pass(PassKind kind) const {
  return *std::array{&forward, &backward, &input_gradient, &weight_gradient}[Index(kind)];
}

StageParameters ParametersOf(const StagedModel& model, const Strategy& strategy, int stage) {
  StageParameters parameters;
  ForEachUnit(model, strategy, stage, [&](const Unit& unit) {
    parameters.dense += unit.parameters;
    parameters.expert += unit.expert_parameters;
  });
  return parameters;
}

double TableParametersOf(const StagedModel& model, const Strategy& strategy, int stage) {
  double parameters = 0;
  ForEachUnit(model, strategy, stage,
              [&](const Unit& unit) { parameters += unit.is_layer ? 0 : unit.parameters; });
  return parameters;
}

double OptimizerSeconds(const StagedModel& model, const Strategy& strategy, int stage) {
  const StageParameters parameters = ParametersOf(model, strategy, stage);
  if (model.offload.optimizer) return strategy.zero >= 2 ? 0 : model.upkeep_s * parameters.total();
  return model.optimizer_s * parameters.Held(strategy, 1) +
         model.upkeep_s * parameters.Held(strategy, 2) +
         (model.orthogonalises ? MuonSeconds(model, strategy, stage) : 0);
}

PassCost CostOf(const StagedModel& model, int position, PassKind kind) {
  PassCost cost;
  for (const int unit : model.positions[position]) cost.Add(model.units[unit].pass(kind).cost);
  return cost;
}

}  // namespace goodputsim::workloads
