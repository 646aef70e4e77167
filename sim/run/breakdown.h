// Where the wall time of a run went. Every tick belongs to exactly one part.
#pragma once

#include <utility>

#include "sim/base/units.h"

namespace goodputsim::sim {

struct Breakdown {
  RunDuration useful;      // The steps that were kept, at the healthy step time.
  RunDuration checkpoint;  // Stalls, with those that a failure cut short.
  RunDuration lost_work;
  RunDuration detection;
  RunDuration restart;
  RunDuration load;
  RunDuration warmup;
  RunDuration waiting;
  RunDuration degraded;  // What the kept steps took beyond the healthy step time.

  RunDuration down() const { return detection + restart + load + warmup + waiting; }
  RunDuration total() const { return useful + checkpoint + lost_work + degraded + down(); }
  friend bool operator==(const Breakdown&, const Breakdown&) = default;
};

// Each part under its key in a result.
inline constexpr std::pair<const char*, RunDuration Breakdown::*> kBreakdownKeys[] = {
    {"useful", &Breakdown::useful},       {"checkpoint", &Breakdown::checkpoint},
    {"lost_work", &Breakdown::lost_work}, {"detection", &Breakdown::detection},
    {"restart", &Breakdown::restart},     {"load", &Breakdown::load},
    {"warmup", &Breakdown::warmup},       {"waiting", &Breakdown::waiting},
    {"degraded", &Breakdown::degraded}};

}  // namespace goodputsim::sim
