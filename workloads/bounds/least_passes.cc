#include "workloads/bounds/least_passes.h"

#include <algorithm>

namespace goodputsim::workloads {
namespace {

PassWork WorkOfPass(const Pass& pass) {
  PassWork work;
  for (const Item& item : pass.items) {
    const bool delays = item.kind == Item::Kind::kDelay;
    (delays ? work.delay_s : item.scales_with_load ? work.routed_s : work.fixed_s) += item.seconds;
  }
  return work;
}

PassWork LeastOfEach(const PassWork& a, const PassWork& b) {
  return {std::min(a.fixed_s, b.fixed_s), std::min(a.routed_s, b.routed_s),
          std::min(a.delay_s, b.delay_s)};
}

struct LeastPass {
  double elapsed_s = 0;
  double exchange_s = 0;
};

// A unit waits for all that it has posted. Its waits for the expert group are left out.
LeastPass LeastOfPass(const Pass& pass, Pace pace, RankTimes& times) {
  LeastPass least;
  std::array<double, kChannelCount> free_s{};
  for (const Item& item : pass.items) {
    double& group_free_s = free_s[Index(item.channel)];
    if (item.kind == Item::Kind::kPost) {
      const double seconds = times(item.channel, item.transfer);
      if (item.channel == Channel::kExpert) {
        least.exchange_s += seconds;
      } else {
        group_free_s = std::max(group_free_s, least.elapsed_s) + seconds;
      }
    } else if (item.kind == Item::Kind::kWait) {
      if (item.leave == 0) least.elapsed_s = std::max(least.elapsed_s, group_free_s);
    } else if (item.kind == Item::Kind::kCompute) {
      least.elapsed_s += item.seconds * pace.slowdown * (item.scales_with_load ? pace.load : 1);
    } else {
      least.elapsed_s += item.seconds;
    }
  }
  return least;
}

}  // namespace

void PassWork::Add(const PassWork& other) {
  fixed_s += other.fixed_s;
  routed_s += other.routed_s;
  delay_s += other.delay_s;
}

void UnitWork::Add(const UnitWork& other) {
  forward.Add(other.forward);
  backward.Add(other.backward);
  until_gradient.Add(other.until_gradient);
}

std::vector<UnitWork> WorkOfUnits(const StagedModel& model, bool splits_backward) {
  std::vector<UnitWork> units;
  units.reserve(model.units.size());
  for (const Unit& unit : model.units) {
    const PassWork backward = WorkOfPass(unit.backward);
    UnitWork& work = units.emplace_back(UnitWork{WorkOfPass(unit.forward), backward, backward});
    if (!splits_backward) continue;
    PassWork split = WorkOfPass(unit.input_gradient);
    work.until_gradient = LeastOfEach(backward, split);
    split.Add(WorkOfPass(unit.weight_gradient));
    work.backward = LeastOfEach(backward, split);
  }
  return units;
}

std::vector<UnitWork> WorkOfPositions(const StagedModel& model, std::span<const UnitWork> units) {
  std::vector<UnitWork> positions(model.positions.size());
  for (size_t position = 0; position < positions.size(); ++position) {
    for (const int unit : model.positions[position]) positions[position].Add(units[unit]);
  }
  return positions;
}

std::vector<LeastUnit> LeastUnitsOn(const StagedModel& model, const Strategy& strategy, Pace pace,
                                    RankTimes times) {
  std::vector<LeastUnit> units(model.units.size());
  for (size_t i = 0; i < units.size(); ++i) {
    for (size_t kind = 0; kind < kPassKinds; ++kind) {
      const Pass& pass = model.units[i].pass(MakeId<PassKind>(kind));
      const auto [elapsed_s, exchange_s] = LeastOfPass(pass, pace, times);
      // A pass either waits for each exchange, or runs beside them and is slowed.
      const double slowed_s = pace.slowdown * model.overlap_slowdown * pass.cost.expert_comm_s;
      units[i].elapsed_s[kind] =
          elapsed_s + (strategy.overlap.expert ? std::min(slowed_s, exchange_s) : exchange_s);
      units[i].exchange_s[kind] = exchange_s;
    }
  }
  return units;
}

std::vector<ByPassKind> SecondsByChunk(const StagedModel& model, const Strategy& strategy,
                                       int stage, std::span<const LeastUnit> units,
                                       double slowdown) {
  const double handoff_s = slowdown * model.handoff_s;
  std::vector<ByPassKind> pass_s(strategy.chunks_per_stage(), {handoff_s, handoff_s, handoff_s, 0});
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    for (const int unit : model.positions[strategy.PositionOf(stage, chunk)]) {
      for (size_t kind = 0; kind < kPassKinds; ++kind)
        pass_s[chunk][kind] += units[unit].elapsed_s[kind];
    }
  }
  return pass_s;
}

MicrobatchPath::MicrobatchPath(std::span<const UnitWork> positions, Pace pace, double handoff_s)
    : forward_s_(positions.size() + 1), backward_s_(positions.size() + 1) {
  handoff_s *= pace.slowdown;
  for (size_t i = 0; i < positions.size(); ++i) {
    forward_s_[i + 1] = forward_s_[i] + handoff_s + positions[i].forward.Seconds(pace);
    backward_s_[i + 1] = backward_s_[i] + handoff_s + positions[i].until_gradient.Seconds(pace);
  }
}

}  // namespace goodputsim::workloads
