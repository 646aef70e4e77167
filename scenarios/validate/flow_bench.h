// Single flows on named paths of equal links, with no window: the set-up of the packet simulations
// and of the DCQCN paper's testbed.
#pragma once

#include <string>
#include <vector>

#include "sim/network/congestion.h"

namespace goodputsim::scenarios {

struct BenchFlow {
  std::vector<std::string> path;  // A host, switches, and a host.
  double bytes = 1e30;
};

struct FlowBench {
  sim::Congestion congestion;
  double link_bytes_per_s;
  std::vector<BenchFlow> flows = {};

  // When each flow's last byte has left. All start at 0.
  std::vector<double> EndSeconds() const;
  // The mean rate of each endless flow between two moments, as a share of a link.
  std::vector<double> Shares(double from_s, double until_s) const;
};

}  // namespace goodputsim::scenarios
