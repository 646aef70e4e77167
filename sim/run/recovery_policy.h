// What a job does after a failure.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "sim/base/units.h"
#include "sim/failures/fault.h"

namespace goodputsim::sim {

// How the processes get going again after one fault.
struct Relaunch {
  // After both faults, the slower way counts.
  Relaunch With(const Relaunch& other) const {
    return {std::max(restart, other.restart), std::max(warmup, other.warmup),
            in_process && other.in_process};
  }

  RunDuration restart;
  RunDuration warmup;
  bool in_process = false;
};

struct CauseRecovery {
  // Whether a fault of "the job" strikes just one running replica, as a crash of its program does.
  bool PicksReplica(Effect effect, RunDuration repair) const {
    return (by_replica || from_peer) && StopsAtOnce(effect) && repair == RunDuration();
  }

  Relaunch node_stays;
  Relaunch node_lost;
  // In place of the fault's own delay, if the node stays.
  std::optional<RunDuration> detection_in_process = {};
  bool by_replica = false;  // The replicas that it does not strike go on.
  bool from_peer = false;   // If the whole job restarts, those replicas keep their state.
};

struct QuarantinePolicy {
  int after = 1;  // Failures and evictions of one node.
  RunDuration within = RunDuration::Never();
  RunDuration duration = RunDuration::Never();
};

struct RecoveryPolicy {
  RunDuration restart;
  RunDuration warmup;
  RunDuration detection;  // Of a lost link that cuts the job in two.
  std::optional<int> spares;
  std::optional<int> repair_crews;
  bool shrink = false;
  int min_replicas = 1;
  RunDuration grow_after;

  // One for each cause. Empty: every fault takes a full restart from a checkpoint.
  std::vector<CauseRecovery> causes;
  std::optional<QuarantinePolicy> quarantine;
  // These need the model's map of replicas, which does not go with `shrink`.
  bool starts_short = false;  // The job restarts without the replicas that lack a node.
  RunDuration regroup;
  RunDuration peer_copy;
};

}  // namespace goodputsim::sim
