// Small systems of links and routes, given by hand or drawn at random.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/flow_system.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/network/plain_solver.h"

namespace goodputsim::sim {

inline constexpr double kNoLimit = Bandwidth::Unlimited().bytes_per_s();

inline LinkShare On(int link, double weight = 1) { return {MakeId<LinkId>(link), weight}; }
inline RouteId Flow(size_t index) { return MakeId<RouteId>(index); }

inline FlowSystem SystemOf(const std::vector<double>& capacities,
                           const std::vector<std::vector<LinkShare>>& routes) {
  std::vector<Link> links;
  links.reserve(capacities.size());
  for (const double capacity : capacities) links.push_back({Bandwidth(capacity)});
  FlowSystem system(links);
  for (const auto& shares : routes) system.Add(shares, static_cast<int32_t>(system.route_count()));
  return system;
}

// Odd seeds draw from few values, so that levels tie; even seeds from many.
inline FlowSystem RandomSystem(int seed, Dice& dice) {
  const int values = seed % 2 == 1 ? 2 : 1000;
  std::vector<double> capacities(dice.Between(1, 24));
  for (double& capacity : capacities) capacity = 1e9 * dice.Between(1, values) / values;
  std::vector<std::vector<LinkShare>> routes(dice.Between(2, 40));
  for (std::vector<LinkShare>& shares : routes) {
    ShareSum sum(capacities.size());
    for (int hop = dice.Between(1, 5); hop > 0; --hop) {
      const double weight = seed % 4 < 2 ? 1 : 2.0 * dice.Between(1, values) / values;
      sum.Add(MakeId<LinkId>(dice.Between(0, static_cast<int>(capacities.size()) - 1)), weight);
    }
    shares.assign(sum.shares().begin(), sum.shares().end());
  }
  return SystemOf(capacities, routes);
}

inline std::vector<double> PlainRates(const FlowSystem& system,
                                      const std::vector<ActiveFlow>& flows) {
  std::vector<double> rates;
  for (const Bandwidth rate : SolveMaxMin(system, flows)) rates.push_back(rate.bytes_per_s());
  return rates;
}

}  // namespace goodputsim::sim
