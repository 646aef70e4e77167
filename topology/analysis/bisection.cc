// The bisection is the maximum flow from the first half of the nodes to the rest, one way, at wire
// speed. On a torus it is the least over the axes. Where the halves would split an oversubscribed
// leaf or pod, the cut at its edge counts too, scaled to half of the nodes.
#include <algorithm>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "topology/analysis/analysis.h"
#include "topology/cluster/parts.h"
#include "topology/hardware/graph.h"

namespace goodputsim::topology {
namespace {

// Whether all cables are alike, and each group deals its uplinks evenly to the switches above it.
// A flow can then spread evenly over a group's switches, so one of them can stand for all.
bool IsEvenClos(const Wiring& wiring) {
  for (size_t t = 0; t + 1 < wiring.clos.size(); ++t) {
    if (wiring.clos[t].group_uplinks() % wiring.clos[t + 1].width != 0) return false;
  }
  return !wiring.clos.empty() && std::ranges::all_of(wiring.cables, [&](const Cable& cable) {
    return cable.bytes_per_s == wiring.cables.front().bytes_per_s;
  });
}

// Calls `join` for each pair of switches that the flow can pass between.
template <typename Join>
void JoinSwitches(const Wiring& wiring, const Join& join) {
  if (!IsEvenClos(wiring)) {
    const SwitchGraph switches(wiring);
    for (const Bundle& bundle : switches.bundles()) join(bundle.a, bundle.b, bundle.bytes_per_s);
    return;
  }
  for (size_t t = 0; t + 1 < wiring.clos.size(); ++t) {
    const ClosTier& tier = wiring.clos[t];
    const ClosTier& above = wiring.clos[t + 1];
    for (int group = 0; group < tier.groups; ++group) {
      join(tier.first_switch + group * tier.width,
           above.first_switch + tier.parents[group] * above.width,
           tier.group_uplinks() * wiring.cables.front().bytes_per_s);
    }
  }
}

// The switches, a source that feeds the leaves of some nodes, and a sink behind those of the rest.
class CutNetwork {
 public:
  explicit CutNetwork(const Cluster& cluster)
      : wiring_(cluster.parts().wiring),
        nics_per_node_(cluster.nics_per_node()),
        source_(static_cast<uint32_t>(wiring_.switches.size())) {
    std::vector<std::pair<uint32_t, uint32_t>> ends;
    std::vector<SwitchGraph::Arc> arcs;
    const auto join = [&](uint32_t a, uint32_t b, double bytes_per_s) {
      for (const auto& end : {std::pair(a, b), std::pair(b, a)}) {
        arcs.push_back({static_cast<int32_t>(ends.size())});
        ends.push_back(end);
        capacities_.push_back(bytes_per_s);
      }
    };
    // Switch s has the arc 4s from the source, and 4s + 2 to the sink.
    for (uint32_t s = 0; s < source_; ++s) {
      join(source_, s, 0);
      join(s, source_ + 1, 0);
    }
    JoinSwitches(wiring_, join);
    graph_ = Graph(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), arcs.begin(),
                   source_ + 2);
    reverses_.resize(ends.size());
    for (const Edge edge : boost::make_iterator_range(edges(graph_)))
      reverses_[graph_[edge].id ^ 1] = edge;
  }

  // From the first `count` of `nodes` to the others.
  double MaxFlow(std::span<const int> nodes, int count) {
    std::fill_n(capacities_.begin(), 4 * size_t{source_}, 0);
    for (int i = 0; i < std::ssize(nodes); ++i) {
      for (const NicCable& cable : std::span(wiring_.nic_cables)
                                       .subspan(Index(nodes[i]) * nics_per_node_, nics_per_node_)) {
        capacities_[4 * cable.leaf + (i < count ? 0 : 2)] += cable.bytes_per_s;
      }
    }
    std::vector<double> residuals(capacities_.size());
    const auto by_arc = [&](auto& values) {
      return boost::make_iterator_property_map(values.begin(), get(&SwitchGraph::Arc::id, graph_));
    };
    return boost::boykov_kolmogorov_max_flow(graph_, by_arc(capacities_), by_arc(residuals),
                                             by_arc(reverses_), get(boost::vertex_index, graph_),
                                             source_, source_ + 1);
  }

 private:
  using Graph = SwitchGraph::Graph;
  using Edge = Graph::edge_descriptor;

  const Wiring& wiring_;
  int nics_per_node_;
  uint32_t source_;  // The sink follows it.
  Graph graph_;
  std::vector<double> capacities_;  // By arc id.
  std::vector<Edge> reverses_;
};

// For each oversubscribed tier of a Clos network, the node at which a subtree starts: just before
// the middle if one does, and else just after it.
std::set<int> SubtreeEdges(const Cluster& cluster) {
  const Wiring& wiring = cluster.parts().wiring;
  std::vector<int> groups(cluster.nodes());
  for (int node = 0; node < cluster.nodes(); ++node) {
    groups[node] = wiring.nic_cables[Index(node) * cluster.nics_per_node()].leaf;
  }
  std::set<int> edges;
  for (size_t t = 0; t + 1 < wiring.clos.size(); ++t) {
    int edge = 0;
    for (int node = 1; node < cluster.nodes() && (edge == 0 || node <= cluster.nodes() / 2);
         ++node) {
      if (groups[node] != groups[node - 1]) edge = node;
    }
    const std::vector<double>& ratios = cluster.spec().fabric.oversubscription;
    if (edge > 0 && t < ratios.size() && ratios[t] > 1) edges.insert(edge);
    for (int& group : groups) group = wiring.clos[t].parents[group];
  }
  return edges;
}

}  // namespace

Bandwidth BisectionBandwidth(const Cluster& cluster) {
  const int half = cluster.nodes() / 2;
  if (half == 0) return {};
  if (const SitesSpec& sites = cluster.spec().sites; sites.count > 1) {
    const int one_side = sites.count / 2;
    return std::min(sites.bandwidth.Scaled(one_side * (sites.count - one_side)),
                    cluster.spec().nic.bandwidth.Scaled(half * cluster.nics_per_node()));
  }
  CutNetwork network(cluster);
  std::vector<int> nodes(cluster.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  double least = network.MaxFlow(nodes, half);
  for (const int edge : SubtreeEdges(cluster)) {
    if (edge == half) continue;
    least = std::min(least,
                     network.MaxFlow(nodes, edge) * half / std::min(edge, cluster.nodes() - edge));
  }
  int stride = 1;
  for (const int side : cluster.parts().wiring.torus) {
    std::ranges::stable_sort(nodes, {}, [&](int node) { return node / stride % side; });
    least = std::min(least, network.MaxFlow(nodes, half));
    stride *= side;
  }
  return Bandwidth(least);
}

}  // namespace goodputsim::topology
