#include "sim/network/plain_solver.h"

#include <algorithm>

namespace goodputsim::sim {

std::vector<Bandwidth> SolveMaxMin(const FlowSystem& system, std::span<const ActiveFlow> flows) {
  std::vector<Bandwidth> rates(flows.size());
  std::vector<double> room;
  for (const Link& link : system.links()) room.push_back(link.capacity.bytes_per_s());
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
