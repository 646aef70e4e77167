// Estimates, while gangs run, by how much merged and late flows may have moved the step. Times are
// in ticks, summed over ranks. The weights come from comparing random layouts with the plain
// executor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/program/program.h"

namespace goodputsim::sim {

class Doubt {
 public:
  struct Flow {
    int32_t members = 0;
    // For gradients: the ranks that its group has in one gang, less one. It meets those ranks'
    // sends once, as one flow, where it would have met them one by one.
    uint32_t other_lanes = 0;
    Activity activity = Activity::kOtherComm;
    bool on_trial = false;
    bool crowded = false;
  };

  // Tells of a flow that will run, and of the gangs that it reaches.
  void Expect(const Flow& flow, uint32_t gangs) {
    missed_sends_ = std::max(missed_sends_, 1.0 * flow.other_lanes * gangs);
  }

  // A gang waits for the last of its strands. What its other ranks post meanwhile enters the
  // network `late`, and can no longer meet the traffic of its time.
  void Begin(const Flow& flow, double late) {
    if (late > 0) ticks_ += kLateWeight * flow.members * late;
    if (flow.activity == Activity::kDataComm) ++gradient_flows_;
    if (flow.other_lanes > 0) ++spanning_flows_;
  }

  void End(const Flow& flow) {
    if (flow.activity == Activity::kDataComm) --gradient_flows_;
    if (flow.other_lanes > 0) --spanning_flows_;
  }

  // Rivals held the flow up by `delay`. Its mean strand started `skew` before the last, and would
  // have met them that much earlier.
  void AddDelay(const Flow& flow, double delay, double skew) {
    if (flow.on_trial) tried_ticks_ += flow.members * delay;
    if (flow.activity == Activity::kContextComm || flow.activity == Activity::kExpertComm)
      layer_delay_ticks_ += flow.members * delay;
    spanning_ticks_ += flow.members * delay * flow.other_lanes;
    const double skewed = flow.members * std::min(delay, skew);
    ticks_ += (flow.crowded ? kCrowdedWeight : SkewWeight(flow.activity)) * skewed;
    if (flow.activity == Activity::kPipelineComm && spanning_flows_ > 0)
      missed_ticks_ += missed_sends_ * skewed;
  }

  // From the mildest to the gravest.
  enum class Verdict : uint8_t {
    kSound,
    kTrialFailed,
    kTooRough,
    // Layers hold one another up so much that any rounding changes which of them meet later.
    kChaotic,
  };
  // `step` is the step's time, or a lower bound, times the ranks. A sketch may miss sends, which
  // only makes it too fast, and may be coarse.
  Verdict Judge(double step, bool sketch) const {
    if (layer_delay_ticks_ > kMostLayerDelayShare * step) return Verdict::kChaotic;
    const double missed =
        SkewWeight(Activity::kDataComm) * std::min(spanning_ticks_, missed_ticks_);
    if (ticks_ + (sketch ? 0 : missed) > kMostShare * step) return Verdict::kTooRough;
    const double most_tried = sketch ? kMostTriedShareOfBound : kMostTriedShare;
    return tried_ticks_ > most_tried * step ? Verdict::kTrialFailed : Verdict::kSound;
  }
  bool IsCoarse(double step) const { return tried_ticks_ > kMostTriedShare * step; }
  // A sketch that is too rough even for that still bounds the step, at this share of its time.
  static constexpr double kShareOfBound = 0.9;
  bool IsOnlyABound(double step) const { return tried_ticks_ > kMostTriedShareOfSketch * step; }

 private:
  static constexpr double kMostShare = 0.004;
  static constexpr double kMostLayerDelayShare = 0.02;
  // The step moves by a small part of the delays of tensor groups on trial.
  static constexpr double kMostTriedShare = 0.03;
  // Up to here, 44 layouts with overlapped expert traffic were all within 2%.
  static constexpr double kMostTriedShareOfSketch = 0.1;
  // The step was off by up to a quarter of this share.
  static constexpr double kMostTriedShareOfBound = 0.2;
  static constexpr double kLateWeight = 3;
  // Context rings on the same cables are the most sensitive to when they meet.
  static constexpr double kCrowdedWeight = 8;

  // A layer waits for its experts at once, and for its context in part. Gradients are mostly
  // hidden, and the errors of short transfers even out.
  double SkewWeight(Activity activity) const {
    if (activity == Activity::kExpertComm) return 2;
    if (activity == Activity::kContextComm) return gradient_flows_ > 0 ? 1 : 0.5;
    return activity == Activity::kDataComm ? 0.5 : 0;
  }

  int64_t gradient_flows_ = 0;  // Under way.
  double ticks_ = 0;
  double tried_ticks_ = 0;
  double layer_delay_ticks_ = 0;
  // Two bounds on what flows with other lanes have missed: from their delays, and from the sends'.
  double spanning_ticks_ = 0;
  double missed_ticks_ = 0;
  int64_t spanning_flows_ = 0;  // Under way.
  double missed_sends_ = 0;     // The most that one may miss for each that it meets.
};

}  // namespace goodputsim::sim
