// The switches of a Wiring as a Boost.Graph. Parallel cables form one bundle, and each bundle that
// is alive gives an arc in either direction.
#pragma once

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "topology/hardware/wiring.h"

namespace goodputsim::topology {

struct Bundle {
  int32_t a = 0;
  int32_t b = 0;
  int32_t first = 0;       // Where its cables start, for CablesOf.
  int32_t count = 0;       // Removed cables included.
  double bytes_per_s = 0;  // Of all of them.
  Duration latency = {};   // The most that one of them adds.
};

class SwitchGraph {
 public:
  struct Arc {
    int32_t id = 0;  // 2 x bundle, plus 1 from b to a.
  };
  using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc,
                                                   boost::no_property, uint32_t, uint32_t>;
  static constexpr uint16_t kUnreachable = UINT16_MAX;

  explicit SwitchGraph(const Wiring& wiring);

  const Graph& graph() const { return graph_; }
  const std::vector<Bundle>& bundles() const { return bundles_; }
  std::span<const int32_t> CablesOf(const Bundle& bundle) const {
    return std::span(cables_).subspan(bundle.first, bundle.count);
  }

  // The cables on a shortest path from `source` to each switch.
  std::vector<uint16_t> Distances(int source) const;

 private:
  std::vector<int32_t> cables_;
  std::vector<Bundle> bundles_;
  Graph graph_;
};

}  // namespace goodputsim::topology
