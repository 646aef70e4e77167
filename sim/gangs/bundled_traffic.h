// The traffic of bundles.
//
// Strands that are equally fast alone and have the same surroundings, as the rails of a node do
// under adaptive routing, travel as one flow over all their links. It enters the network when the
// last of them is ready, and each is given its time, counted from its own start. Other strands keep
// a flow each, as do those of gangs that are not in step. Sends are short, and need only meet the
// same bundles. Collectives last long enough for a difference in load to add up, so they must
// mirror each other.
//
// A gang's own tensor groups are many, short and seldom much delayed. They may travel as one on
// trial, which the executor ends if their delays come to matter.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/gangs/gangs.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

struct BundledTraffic {
  // Its groups are carriers: one for a whole bundle, or one for each of its strands.
  Traffic traffic;
  std::vector<Range> carriers;     // By bundle.
  std::vector<uint32_t> on_trial;  // Carriers.
  std::vector<uint32_t> crowded;   // Those of context groups that meet other bundles of them.
  double slot_ticks = 1;           // For slotted_network.h: a small share of the mean flow's time.
  std::array<double, kActivityCount> uncontended_ticks{};  // The sum over ranks, by activity.
};

// Empty if a bundle's strands carry different transfers. `traffic` has no connections.
std::optional<BundledTraffic> Bundle(const Workload& workload, const Usage& usage,
                                     const Gangs& gangs, const Traffic& traffic, Merging merging);

}  // namespace goodputsim::sim
