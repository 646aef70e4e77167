#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "topology/analysis/analysis.h"
#include "topology/cluster/parts.h"
#include "topology/hardware/graph.h"

namespace goodputsim::topology {
namespace {

// About half a second of searching.
constexpr double kArcsToSearch = 2e8;
constexpr double kFewestSources = 16;

}  // namespace

HopCounts CountHops(const Cluster& cluster, const ProgressCallback& progress) {
  const Wiring& wiring = cluster.parts().wiring;
  const SwitchGraph graph(wiring);
  std::vector<std::vector<int>> nics_on(wiring.switches.size());
  for (int nic = 0; nic < std::ssize(wiring.nic_cables); ++nic) {
    if (wiring.nic_cables[nic].bytes_per_s > 0) nics_on[wiring.nic_cables[nic].leaf].push_back(nic);
  }
  std::vector<int> leaves;
  for (int i = 0; i < std::ssize(nics_on); ++i) {
    if (!nics_on[i].empty()) leaves.push_back(i);
  }
  const double affordable =
      std::max(kFewestSources, kArcsToSearch / (1.0 + num_edges(graph.graph())));
  const auto sources =
      static_cast<size_t>(std::min(affordable, static_cast<double>(leaves.size())));

  std::vector<double> pairs;
  const auto count = [&](uint16_t distance, double more) {
    if (distance == SwitchGraph::kUnreachable) return;
    if (distance + 1 >= std::ssize(pairs)) pairs.resize(distance + 2);
    pairs[distance + 1] += more;
  };
  const int per_node = cluster.nics_per_node();
  for (size_t i = 0; i < sources; ++i) {
    if (progress && i % (1 + sources / 100) == 0) {
      progress("Counting hops", static_cast<double>(i) / static_cast<double>(sources));
    }
    const int source = leaves[i * leaves.size() / sources];
    const std::vector<uint16_t> distances = graph.Distances(source);
    for (const int leaf : leaves) {
      count(distances[leaf], static_cast<double>(nics_on[source].size() * nics_on[leaf].size()));
    }
    for (const int nic : nics_on[source]) {
      for (const NicCable& own :
           std::span(wiring.nic_cables).subspan(nic - nic % per_node, per_node)) {
        if (own.bytes_per_s > 0) count(distances[own.leaf], -1);
      }
    }
  }
  while (!pairs.empty() && pairs.back() == 0) pairs.pop_back();
  const double total = std::accumulate(pairs.begin(), pairs.end(), 0.0);
  for (double& share : pairs) share /= total;
  return {pairs, sources < leaves.size()};
}

}  // namespace goodputsim::topology
