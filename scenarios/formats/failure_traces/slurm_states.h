// What Slurm's node states mean for a job. It follows the source and manual of Slurm 26.11.
//
// A state is a short or long name with suffixes (DRNG*, DRAINING*), or a base state with flags
// (MIXED+DRAIN+NOT_RESPONDING).
//
//   crash        DOWN, INVAL, *, "Not responding", "Node unexpectedly rebooted"
//   drain        DRAIN, DRNG, FAIL, FAILG
//   maintenance  MAINT, $, BOOT, @, ^, "Reboot ASAP"
//   noise        power saving (~, %, !, #), FUTR, UNK, states in service, "ResumeTimeout reached"
//
// Maintenance outranks a failure. A broken node that is then powered off stays out.
#pragma once

#include <span>

#include "absl/strings/string_view.h"
#include "scenarios/formats/failure_traces/trace_map.h"

namespace goodputsim::scenarios {

// In order of precedence.
std::span<const RecordClass> SlurmClasses();

// Null if Slurm has no such state. Without any state, the node counts as down.
const RecordClass* ClassOfSlurmEvent(absl::string_view state, absl::string_view reason);

// A node that was down or drained, and has been powered off in that state.
bool IsStillOutOfService(absl::string_view state, absl::string_view reason);

}  // namespace goodputsim::scenarios
