// A scheduler's settings, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/units.h"
#include "sim/fleet/policy.h"

namespace goodputsim::sim {

// The nodes below each switch, or in each block, of one level.
struct NodeLevel {
  std::vector<int32_t> group_of_node;
  std::vector<std::vector<int32_t>> nodes;  // By group, ascending.

  // The groups are numbered from 0, without gaps.
  static NodeLevel Of(std::vector<int32_t> group_of_node);
};

struct PlacementRules {
  enum class Kind : uint8_t { kBestFit, kTree, kBlock } kind = Kind::kBestFit;
  // For the last two, from the lowest level up. Each group lies within one of the next level, and
  // the last level is the whole cluster.
  std::vector<NodeLevel> levels = {};
};

struct BackfillRules {
  int64_t depth = 1000;
  RunDuration period = {};
  RunDuration window = RunDuration::Never();
  RunDuration resolution = {};
};

struct PriorityRules {
  double fair_share = 0;
  double age = 0;
  double size = 0;
  double half_life_s = 7 * 86400;
  double max_age_s = 7 * 86400;
};

// In accelerators.
struct Quota {
  int64_t nominal = 0;
  int64_t borrow = INT32_MAX;
  int64_t lend = INT32_MAX;
};

struct GroupRules {
  double share = 1;
  std::optional<Quota> quota = {};
  int32_t partition = 0;
};

struct PreemptionRules {
  bool by_priority = false;
  bool by_quota = false;
  RunDuration grace = {};
  RunDuration min_run = {};
  bool cancels = false;
  bool youngest_first = false;

  bool preempts() const { return by_priority || by_quota; }
};

struct MaintenanceWindow {
  RunDuration start;
  RunDuration length;
  RunDuration every = RunDuration::Never();  // Longer than `length`.
  std::vector<int32_t> nodes = {};
};

struct SchedulerRules {
  const SchedulingPolicy* policy = &kFifo;
  RunDuration period = {};
  BackfillRules backfill = {};
  PlacementRules placement = {};
  PriorityRules priorities = {};
  std::vector<GroupRules> groups = {GroupRules()};
  std::vector<int32_t> partition_of_node = {};  // Empty: there is one.
  PreemptionRules preemption = {};
  std::vector<MaintenanceWindow> maintenance = {};
  bool failed_jobs_keep_nodes = false;
  RunDuration requeue_delay = {};
  bool stops_at_limit = false;
};

}  // namespace goodputsim::sim
