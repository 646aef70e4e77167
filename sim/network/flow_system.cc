#include "sim/network/flow_system.h"

#include <algorithm>

namespace goodputsim::sim {

RouteId FlowSystem::Add(std::span<const LinkShare> shares, int32_t owner, Bandwidth max_rate) {
  for (const LinkShare& share : shares) {
    if (share.weight <= 0) continue;
    shares_.push_back(share);
    max_rate = std::min(max_rate, SoloRateOn(share));
  }
  begin_.push_back(shares_.size());
  routes_.push_back({owner, max_rate});
  return MakeId<RouteId>(routes_.size() - 1);
}

FlowSystem FlowSystem::WithContendedLinksOnly() const {
  // The most that a link can be asked to carry: the sum over owners of each one's largest load.
  struct Demand {
    double total = 0;
    double of_last_owner = 0;
    int32_t last_owner = -1;
    int32_t new_index = -1;
  };
  std::vector<Demand> demands(links_.size());
  for (size_t f = 0; f < routes_.size(); ++f) {
    for (const LinkShare& share : shares(MakeId<RouteId>(f))) {
      Demand& demand = demands[Index(share.link)];
      if (demand.last_owner != routes_[f].owner) demand.of_last_owner = 0;
      demand.last_owner = routes_[f].owner;
      const double load = share.weight * routes_[f].solo_rate.bytes_per_s();
      if (load > demand.of_last_owner) {
        demand.total += load - demand.of_last_owner;
        demand.of_last_owner = load;
      }
    }
  }

  constexpr double kRounding = 1e-10;
  FlowSystem contended;
  contended.has_all_links_ = false;
  for (size_t l = 0; l < links_.size(); ++l) {
    if (demands[l].total <= links_[l].limit().bytes_per_s() * (1 + kRounding)) continue;
    demands[l].new_index = static_cast<int32_t>(contended.links_.size());
    contended.links_.push_back(links_[l]);
  }
  contended.routes_ = routes_;
  contended.begin_.reserve(begin_.size());
  for (size_t f = 0; f < routes_.size(); ++f) {
    for (const LinkShare& share : shares(MakeId<RouteId>(f))) {
      const int32_t index = demands[Index(share.link)].new_index;
      if (index >= 0) contended.shares_.push_back({MakeId<LinkId>(index), share.weight});
    }
    contended.begin_.push_back(contended.shares_.size());
  }
  return contended;
}

}  // namespace goodputsim::sim
