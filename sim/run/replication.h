// One long run of a job under faults, from its first step to its last.
//
// The job cycles through  training -> detection -> waiting -> restart -> load -> warm-up.  A fault
// that stops it, in any phase but waiting, sends it back to detection. What ends at an instant
// ends before a fault at that instant, and faults at one instant interrupt once.
//
// Between faults nothing is simulated step by step (see Training), so a replication costs time in
// proportion to its faults.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/units.h"
#include "sim/run/breakdown.h"
#include "sim/run/node_pool.h"
#include "sim/run/run_event.h"
#include "sim/run/run_model.h"

namespace goodputsim::sim {

struct CauseTally {
  int64_t faults = 0;
  int64_t interruptions = 0;
  double lost_s = 0;  // Over all causes: lost work, recovery, waiting and degraded running.
};

struct TierTally {
  int64_t written = 0;
  int64_t restores = 0;
};

struct RunTotals {
  RunDuration wall_time;
  int64_t steps = 0;
  Breakdown breakdown;
  int64_t interruptions = 0;
  PoolUsage pool;
  bool corrupt = false;  // The run ended before a corruption was found.

  double goodput() const { return breakdown.useful.seconds() / wall_time.seconds(); }
};

struct RunOutcome {
  enum class Ending : uint8_t { kFinished, kTooLong, kTooManyFaults };

  Ending ending = Ending::kFinished;
  RunTotals totals;
  std::vector<CauseTally> causes;
  std::array<TierTally, kMaxTiers> tiers = {};
};

// Events are appended to `log` in order of time, unless it is null. Logging changes nothing.
RunOutcome SimulateReplication(const RunModel& model, uint64_t replication,
                               std::vector<RunEvent>* log = nullptr);

}  // namespace goodputsim::sim
