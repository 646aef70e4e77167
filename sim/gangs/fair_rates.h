// Max-min fair rates to within kTolerance, by the two rules of sim/network/incremental_solver.h.
//
// That solver serves any routes, at ten digits. This one is for fixed routes that each carry many
// flows in turn, and is small enough to stay in the cache: a link is twelve bytes, and starting a
// flow changes no list, since a link's list holds all its routes, idle or not.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "sim/network/flow_system.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class FairRates {
 public:
  static constexpr float kTolerance = 1e-3F;

  explicit FairRates(const FlowSystem& system);

  // A flow is known by its route. `max_rate` is finite, and at most the route's solo rate.
  void Add(uint32_t route, float max_rate);
  void Remove(uint32_t route);
  // Returns the flows whose rate may have left `max_rate`, or changed since the last call.
  std::span<const uint32_t> Solve();
  float rate(uint32_t route) const { return flows_[route].rate; }

 private:
  static constexpr uint32_t kOwnLimit = UINT32_MAX;
  static constexpr float kNotFull = std::numeric_limits<float>::infinity();

  // A link of a route, or a route of a link. A unit of rate takes `share` of the link.
  struct Crossing {
    uint32_t other;
    float share;
  };
  struct LinkState {
    float load = 0;  // As a share of the link.
    float level = kNotFull;
    uint32_t first_route = 0;
  };
  struct Flow {
    float rate = 0;
    float max_rate = 0;
    uint32_t bottleneck = kOwnLimit;
    uint32_t first_link = 0;
  };
  struct Demand {
    float rate;
    float share;
    uint32_t route;
  };
  // Numbers, each at most once.
  struct Marks {
    explicit Marks(size_t size) : marked(size), list(size + 1) {}
    void MarkIf(bool wanted, uint32_t index) {
      if (!wanted) return;
      list[count] = index;
      count += static_cast<size_t>(!std::exchange(marked[index].set, true));
    }
    std::span<const uint32_t> Take();

    struct Mark {
      bool set = false;
    };
    std::vector<Mark> marked;
    std::vector<uint32_t> list;
    size_t count = 0;
  };

  std::span<const Crossing> LinksOf(uint32_t route) const {
    return Range{flows_[route].first_link, flows_[route + 1].first_link}.Of(links_of_routes_);
  }
  // Adds to the load of the route's links, and marks those whose level may move, but for `settled`.
  void Load(uint32_t route, float step, uint32_t settled);
  void UpdateLevel(uint32_t link);
  void UpdateRate(uint32_t route);

  std::vector<LinkState> links_;
  std::vector<Flow> flows_;
  std::vector<Crossing> links_of_routes_;
  std::vector<Crossing> routes_of_links_;
  std::vector<bool> running_;  // By route.
  std::vector<Demand> demands_;
  Marks stale_links_;
  Marks stale_flows_;
  Marks changed_;
  std::vector<uint32_t> unchecked_;  // Long routes, of which only the fullest link is marked.
  float tolerance_ = kTolerance;
};

}  // namespace goodputsim::sim
