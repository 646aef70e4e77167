// Paths between the switches of a fabric.
//
// Under ECMP each cable is a pair of solver links. Under adaptive routing the cables over which
// traffic always spreads evenly form a trunk, and each trunk is such a pair. Cable or trunk i has
// the links first_link + 2i, from `a` to `b`, and first_link + 2i + 1 back.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/link.h"
#include "topology/hardware/wiring.h"
#include "topology/routing/hashed_pairs.h"
#include "topology/routing/link_loads.h"

namespace goodputsim::topology {

struct Trunk {
  double bytes_per_s = 0;
  bool can_bind = true;
  int32_t cable = 0;  // Its first.
  int32_t cables = 1;
};

// Traffic that enters or leaves at a switch.
struct Terminal {
  int32_t leaf = 0;
  int32_t domain = 0;  // Small and not negative. Traffic within a domain stays off the fabric.
  double weight = 0;
};

// Live cables must join the two ends of a route. Each route returns the latency of its switches and
// cables; where paths differ, that of the slowest.
class Router {
 public:
  virtual ~Router() = default;

  virtual std::vector<Trunk> Trunks() const = 0;
  virtual std::string TrunkName(int trunk, bool reversed) const = 0;

  // Appends the cables of one shortest path, chosen by the hash.
  virtual Duration Hash(int from, int to, uint64_t hash, double weight,
                        std::vector<sim::LinkShare>& shares) const = 0;

  // Adds what Hash gives for each connection, and returns the largest latency of each entry, or 0.
  // Where links carry so many that chance hardly matters, the loads may be drawn directly instead.
  virtual std::vector<Duration> HashAll(std::span<const HashedPairs> all,
                                        LinkLoads& loads) const = 0;

  // Appends the trunks of all shortest paths.
  virtual Duration Spread(int from, int to, double weight,
                          std::vector<sim::LinkShare>& shares) const = 0;

  // Spreads the product of their weights from each sender to each receiver of another domain.
  virtual Duration SpreadAll(std::span<const Terminal> senders, std::span<const Terminal> receivers,
                             LinkLoads& loads) const = 0;
};

struct RouterInputs {
  const Wiring* wiring = nullptr;  // Must outlive the router.
  Duration hop_latency = {};
  int first_link = 0;
  // On a dragonfly, this share of the traffic for another group leaves over any of its switch's
  // global cables, and goes on from where it lands.
  double detour_share = 0;

  LinkId LinkOf(int index, bool reversed) const {
    return MakeId<LinkId>(first_link + 2 * index + (reversed ? 1 : 0));
  }
};

// What is left of `total` without `part`, or 0 if that is only rounding error.
inline double Remainder(double total, double part) {
  return total - part > 1e-10 * total ? total - part : 0;
}

}  // namespace goodputsim::topology
