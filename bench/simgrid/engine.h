// SimGrid, set up for plain max-min sharing: the model that goodputsim's network also solves.
#pragma once

#include <simgrid/s4u.hpp>

namespace goodputsim::bench {

namespace s4u = simgrid::s4u;

// A process can run only one simulation.
inline const s4u::Engine& StartSimGrid() {
  static const s4u::Engine engine("goodputsim");
  xbt_log_control_set("root.thresh:error");
  s4u::Engine::set_config("network/model:CM02");
  s4u::Engine::set_config("network/crosstraffic:0");
  s4u::Engine::set_config("network/TCP-gamma:0");
  return engine;
}

}  // namespace goodputsim::bench
