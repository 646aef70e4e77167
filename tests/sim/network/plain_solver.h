// Max-min fair rates from scratch, by progressive filling: the oracle for IncrementalSolver.
//
// All rates rise together from zero. When a link fills, the flows that cross it stop rising; so
// does a flow that reaches its own limit. With links A = 10 and B = 4, and flows x on A, y on A and
// B, and z on B: B fills first, at y = z = 2, and x then takes the 8 that is left of A.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/flow_system.h"

namespace goodputsim::sim {

struct ActiveFlow {
  RouteId route;
  Bandwidth max_rate = Bandwidth::Unlimited();
};

// The rate of each flow, in order.
inline std::vector<Bandwidth> SolveMaxMin(const FlowSystem& system,
                                          std::span<const ActiveFlow> flows) {
  std::vector<Bandwidth> rates(flows.size());
  std::vector<double> room;
  for (const Link& link : system.links()) room.push_back(link.limit().bytes_per_s());
  std::vector<size_t> rising(flows.size());
  for (size_t f = 0; f < flows.size(); ++f) rising[f] = f;

  while (!rising.empty()) {
    std::vector<double> weight(room.size());
    for (const size_t f : rising) {
      for (const LinkShare& share : system.shares(flows[f].route)) {
        weight[Index(share.link)] += share.weight;
      }
    }
    // The level at which each rising flow would stop, if no other stopped before it.
    Bandwidth level = Bandwidth::Unlimited();
    for (const size_t f : rising) {
      rates[f] = std::min(flows[f].max_rate, system.solo_rate(flows[f].route));
      for (const LinkShare& share : system.shares(flows[f].route)) {
        rates[f] =
            std::min(rates[f], Bandwidth(room[Index(share.link)] / weight[Index(share.link)]));
      }
      level = std::min(level, rates[f]);
    }
    std::erase_if(rising, [&](size_t f) {
      if (rates[f] > level) return false;
      for (const LinkShare& share : system.shares(flows[f].route)) {
        room[Index(share.link)] -= share.weight * level.bytes_per_s();
      }
      return true;
    });
  }
  return rates;
}

}  // namespace goodputsim::sim
