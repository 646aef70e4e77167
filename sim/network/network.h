// What every model of the network offers: flows that start, drain or are cancelled, on the clock
// of the caller's engine. The engine asks the network for its next events and advances it to them.
//
// A route carries one flow at a time, so a flow is known by its route.
#pragma once

#include <functional>
#include <span>

#include "sim/base/units.h"
#include "sim/engine/engine.h"
#include "sim/network/congestion.h"
#include "sim/network/flow_system.h"
#include "sim/network/link.h"

namespace goodputsim::sim {

class Network : public Engine::Model {
 public:
  // Is told of every change of a flow's rate, down to 0 at its end.
  using RateObserver = std::function<void(RouteId, Duration, Bandwidth)>;

  // Starts a flow now, on an idle route of the system. `bytes` is what crosses a link of weight 1.
  // The engine returns `drained` when the last byte has left.
  virtual void Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) = 0;
  // The same on a new route, whose id lasts until the flow ends. `shares` is one path in order,
  // with no link twice and no weight of 0. No shortcut may have been taken on the system: they hold
  // only for its own routes.
  virtual RouteId Start(std::span<const LinkShare> shares, double bytes, Bandwidth max_rate,
                        Event drained) = 0;
  // Ends a flow whose event the engine has not returned yet. That event then never comes.
  virtual void Cancel(RouteId route) = 0;

  // If not, a flow that crosses no link may be timed by the caller and left out of the network.
  virtual bool NeedsAllFlows() const = 0;

  // What congestion has done up to `until`, which is now or later. No flow changes before then.
  virtual CongestionReport Report(Duration until) = 0;
};

}  // namespace goodputsim::sim
