// When windows of maintenance close nodes. A window includes its start, and not its end.
#pragma once

#include <algorithm>
#include <span>

#include "sim/fleet/scheduler_rules.h"

namespace goodputsim::sim {

// The start of the first occurrence that ends after `time`, or Never().
inline RunDuration NextOccurrence(const MaintenanceWindow& window, RunDuration time) {
  const RunDuration past_end = time - window.start - window.length;
  if (past_end < RunDuration()) return window.start;
  return window.start + window.every.Times(past_end.ticks() / window.every.ticks() + 1);
}

// A job of no length still needs its nodes to be open.
inline bool Overlaps(const MaintenanceWindow& window, RunDuration from, RunDuration until) {
  const RunDuration start = NextOccurrence(window, from);
  return start <= from || start < until;
}

// The first end of any window after `time`.
inline RunDuration NextOpening(std::span<const MaintenanceWindow> windows, RunDuration time) {
  RunDuration next = RunDuration::Never();
  for (const MaintenanceWindow& window : windows)
    next = std::min(next, NextOccurrence(window, time) + window.length);
  return next;
}

}  // namespace goodputsim::sim
