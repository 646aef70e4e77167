// The least time of each pass of each unit, and of a microbatch's way through the model.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "workloads/bounds/least_times.h"
#include "workloads/bounds/rank_paces.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

inline constexpr size_t kPassKinds = static_cast<size_t>(PassKind::kWeightGradient) + 1;
using ByPassKind = std::array<double, kPassKinds>;

// What a pass does without the network.
struct PassWork {
  void Add(const PassWork& other);
  double ComputeSeconds(Pace pace) const {
    return pace.slowdown * (fixed_s + pace.load * routed_s);
  }
  double Seconds(Pace pace) const { return ComputeSeconds(pace) + delay_s; }

  double fixed_s = 0;
  double routed_s = 0;
  double delay_s = 0;
};

// One microbatch through a unit, or through several. Where a schedule may split the backward pass,
// the least of both ways counts.
struct UnitWork {
  void Add(const UnitWork& other);

  PassWork forward;
  PassWork backward;
  PassWork until_gradient;  // The part of the backward pass that the previous unit waits for.
};

// By unit.
std::vector<UnitWork> WorkOfUnits(const StagedModel& model, bool splits_backward);
// By position.
std::vector<UnitWork> WorkOfPositions(const StagedModel& model, std::span<const UnitWork> units);

// A unit on one rank, with the traffic within it.
struct LeastUnit {
  ByPassKind elapsed_s{};
  ByPassKind exchange_s{};  // For which the rank's expert group is busy.
};
std::vector<LeastUnit> LeastUnitsOn(const StagedModel& model, const Strategy& strategy, Pace pace,
                                    RankTimes times);
// A pass of each of the stage's chunks, on the rank for which `units` are priced.
std::vector<ByPassKind> SecondsByChunk(const StagedModel& model, const Strategy& strategy,
                                       int stage, std::span<const LeastUnit> units,
                                       double slowdown);

// A microbatch's passes follow one another, forward through the positions and back. With four
// positions of 1 s forward and 2 s back, the backward pass of position 1 has 4 + 2 x 2 s before it,
// and 2 s after it.
class MicrobatchPath {
 public:
  MicrobatchPath(std::span<const UnitWork> positions, Pace pace, double handoff_s);

  double Before(bool forward, int position) const {
    return forward ? forward_s_[position]
                   : forward_s_.back() + backward_s_.back() - backward_s_[position + 1];
  }
  double After(bool forward, int position) const {
    return forward ? forward_s_.back() - forward_s_[position + 1] + backward_s_.back()
                   : backward_s_[position];
  }

 private:
  // Entry p is the sum over the positions below p.
  std::vector<double> forward_s_;
  std::vector<double> backward_s_;
};

}  // namespace goodputsim::workloads
