// One entry in the log of a replication.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/units.h"
#include "sim/failures/fault.h"

namespace goodputsim::sim {

struct RunEvent {
  enum class Kind : uint8_t {
    kStart,
    kCheckpoint,  // It has come to count.
    kFault,       // Every fault of the stream has one of these two, whether or not it mattered.
    kNotice,
    kInterrupt,  // The job has stopped and fallen back.
    kSwap,       // A spare took the node's place.
    kVacant,     // No spare could.
    kRepaired,
    kWait,
    kRestart,
    kResume,
    kSpeed,   // The step time changed while the job ran.
    kHealed,  // A degraded part is well again.
    kFinish,
    kLeave,    // A replica is out, and the others go on.
    kDiscard,  // The step that it spoiled has ended.
    kRejoin,
    kQuarantine,
    kMove,   // The node's block has gone to another rack.
    kTrade,  // The donor's node has taken the empty position.
    kEvict,  // The node of a degraded part is taken out.
    kFound,  // Corruption has come to light.
    kDue,    // An announced fault takes place.
  };

  Kind kind = Kind::kStart;
  Fault fault = {};  // kFault, kNotice, kHealed, kEvict, kFound and kDue.
  int cause = -1;
  int node = -1;  // For kRepaired, the position that it fills, if one was empty.
  int donor = -1;
  int tier = -1;
  int replica = -1;         // kLeave and kRejoin.
  bool from_peer = false;   // kInterrupt: the job keeps the state of a live replica.
  bool in_process = false;  // kRestart.
  int64_t saved_step = 0;
  int64_t count = 0;      // Of checkpoints, or of steps lost.
  RunDuration cost = {};  // Lost work. Of kResume, all that the latest stop cost.
  // kSwap and kVacant: when the node that leaves is back. Unset if the position was empty.
  std::optional<RunDuration> back = {};
  // kResume and kFinish: these parts of the breakdown, from the start of the run.
  RunDuration lost_work = {};
  RunDuration down = {};

  // The state just after the event.
  RunDuration time = {};
  int64_t step = 0;
  RunDuration step_time = {};
  int replicas = 0;
  int nodes_down = 0;
  int64_t interruptions = 0;
};

}  // namespace goodputsim::sim
