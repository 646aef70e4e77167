// Faults drawn from lifetimes. The cost follows the number of faults, not the number of parts.
//
// Exponential parts have no memory, so n of them are one process at n times the rate, and each
// fault picks its part at random.
//
// Other parts each renew when they fail. Their first failures come in order without drawing them
// all: on the scale of cumulative hazard every lifetime is a unit exponential, so the next of m
// untouched parts fails Exp(1) / m later (Renyi, 1953). Only parts that have failed join a queue.
//
// With a `fleet_shape` the whole fleet renews as one, and each fault picks its part at random.
//
// Each source has its own streams, addressed by its name, so changing one leaves the others alone.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/failures/fault.h"
#include "sim/failures/rate_schedule.h"
#include "sim/failures/time_distribution.h"

namespace goodputsim::sim {

struct FaultSource {
  std::string name;  // Different for each source.
  int kind = 0;
  int parts = 1;
  std::vector<int32_t> part_numbers;  // If it strikes only some parts of their sort: which.
  // What fails on its own. Two power supplies in each node are twice as many units as parts.
  int64_t units = 1;
  TimeDistribution lifetime;  // Of one unit.
  bool new_hardware = false;
  // If set, the gaps between bursts are Weibull with this shape, at the lifetime's mean rate.
  std::optional<double> fleet_shape;
  TimeDistribution repair;
  RunDuration notice;  // On the fault clock.
  // How many units fail at once, and how often each size occurs. A unit keeps its mean rate.
  // A burst has one cause, and so one time to repair.
  std::vector<int64_t> burst_sizes = {1};
  std::vector<double> burst_weights = {1};
  bool burst_adjacent = false;
  // If set, its factors multiply the rate and the repair times.
  std::optional<RateSchedule> schedule;
  // Where in the schedule the run starts. Unset: at a random share of the cycle, which is the same
  // for all sources of a replication.
  std::optional<double> schedule_start_s = 0;

  double MeanBurstSize() const;
  // A burst counts once. Without the schedule's factor.
  double BurstsPerSecond() const {
    return static_cast<double>(units) / lifetime.mean_s() / MeanBurstSize();
  }
};

std::unique_ptr<FaultModel> MakeRandomFaults(std::vector<FaultSource> sources);

}  // namespace goodputsim::sim
