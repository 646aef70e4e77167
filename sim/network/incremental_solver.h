// Max-min fair rates, kept up to date as flows come and go, touching only what changes.
//
// Each full link has a level: the rate that it allows to the flows that it holds back. A flow runs
// at the lowest level along its route, or at its own limit. A link's level is where its
// capacity runs out if flows held back elsewhere keep their rates and the others rise together.
// Rates that satisfy both rules are the max-min fair ones, since every flow is then among the
// fastest on some full link. With links A = 10 and B = 4, and flows x on A, y on A and B, and z on
// B: the level of B is 2, so y is held back there, and the level of A is the 8 that y leaves.
//
// Solve() applies the two rules in turns, to the links and flows whose inputs moved. The lowest
// level is right after one turn, the next after the following turn, and so on. A change therefore
// spreads only through full links, and stops where it no longer moves a rate by kTolerance.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/flow_system.h"

namespace goodputsim::sim {

class IncrementalSolver {
 public:
  // Relative. It also absorbs rounding, so that equal levels do not take turns at being the lower.
  static constexpr double kTolerance = 1e-10;

  explicit IncrementalSolver(const FlowSystem& system);

  // A route besides the system's. It takes the id and storage of a removed one, or the next id.
  RouteId AddRoute(std::span<const LinkShare> shares);
  // For a route from AddRoute that carries no flow.
  void RemoveRoute(RouteId route);

  // A flow is known by its route. `max_rate` must be finite and at most the route's solo rate.
  void Add(RouteId flow, Bandwidth max_rate);
  void Remove(RouteId flow);

  // Returns the flows that were added, or whose rate may have changed, since the last call.
  std::span<const RouteId> Solve();

  Bandwidth rate(RouteId flow) const { return Bandwidth(flows_[Index(flow)].rate); }

 private:
  static constexpr int32_t kOwnLimit = -1;
  static constexpr double kNotFull = __builtin_inf();

  // A route has a Crossing for each of its links, and a link a User for each of its running flows.
  // The two hold each other's index, so that a flow leaves a link in constant time.
  struct alignas(16) Crossing {
    double weight;
    int32_t link;
    uint32_t user;
  };
  struct alignas(16) User {
    double weight;
    int32_t flow;
    uint32_t crossing;
  };
  struct alignas(32) LinkState {
    double capacity = 0;
    double load = 0;
    double level = kNotFull;
    uint32_t first_user = 0;
    uint32_t users : 31 = 0;
    uint32_t stale : 1 = 0;
  };
  // A link's run of users_ has a place for every route that crosses it.
  struct Places {
    uint32_t needed = 0;
    uint32_t held = 0;
  };
  struct alignas(32) FlowState {
    double rate = 0;
    double max_rate = 0;
    uint32_t first_crossing = 0;
    uint32_t crossings = 0;
    int32_t bottleneck = kOwnLimit;
    bool stale = false;
    bool changed = false;
  };

  std::span<Crossing> CrossingsOf(const FlowState& flow) {
    return {crossings_.data() + flow.first_crossing, flow.crossings};
  }
  void AddPlace(size_t link);
  void MarkLink(int32_t link);
  void MarkFlow(int32_t flow);
  void MarkChanged(int32_t flow);
  void UpdateLevel(int32_t link);
  void UpdateRate(int32_t flow);

  std::vector<LinkState> links_;
  std::vector<FlowState> flows_;
  std::vector<Crossing> crossings_;
  std::vector<User> users_;
  std::vector<Places> places_;                        // By link.
  std::array<std::vector<RouteId>, 33> free_routes_;  // At k, those with room for 2^k - 1 links.
  std::vector<int32_t> stale_links_;
  std::vector<int32_t> stale_flows_;
  std::vector<RouteId> changed_;
  std::vector<RouteId> reported_;
  std::vector<double> demands_;  // For UpdateLevel, by user.
  double tolerance_ = kTolerance;
};

}  // namespace goodputsim::sim
