// One long run of a job under faults, from its first step to its last.
//
// The job cycles through  training -> detection -> waiting -> restart -> load -> warm-up.  A fault
// that stops it, in any phase but waiting, sends it back to detection. What ends at an instant
// ends before a fault at that instant, and faults at one instant interrupt once.
//
// A fault that is recovered by replica takes out only the replicas that it strikes. The others run
// the step to its end, discard it, stall until they have noticed and regrouped, and go on.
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
  int64_t sound = 0;    // Those written that corruption did not delete.
  int64_t lasting = 0;  // Those kept for good.
};

// Recoveries from a checkpoint are counted only where there is another way.
struct RecoveryTally {
  RecoveryTally& operator+=(const RecoveryTally& other);
  friend bool operator==(const RecoveryTally&, const RecoveryTally&) = default;

  int64_t from_checkpoint = 0;
  int64_t from_start = 0;
  int64_t from_peer = 0;
  int64_t in_process = 0;
  int64_t rejoins = 0;
  int64_t spoiled_steps = 0;
  double undone_steps = 0;      // By restarts of a whole job that has replicas.
  double kept_steps = 0;        // Of any batch.
  double missing_replicas = 0;  // The sum over those steps.
  int64_t lemon_faults = 0;
  int64_t quarantined = 0;
  int64_t block_moves = 0;
};

struct RunTotals {
  RunDuration wall_time;
  int64_t steps = 0;
  Breakdown breakdown;
  RunDuration lost_to_start;  // The lost work of falls back to the first step.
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
  RecoveryTally recovery;
};

// Events are appended to `log` in order of time, unless it is null. Logging changes nothing.
RunOutcome SimulateReplication(const RunModel& model, uint64_t replication,
                               std::vector<RunEvent>* log = nullptr);

}  // namespace goodputsim::sim
