#include "topology/hardware/graph.h"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace goodputsim::topology {
namespace {

// A search queue that ends the search once every switch has been seen. In a fabric of small
// diameter that spares most arcs.
class QueueUntilAllSeen {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost's Buffer concept.
  using value_type = uint32_t;
  using size_type = size_t;
  explicit QueueUntilAllSeen(size_t switches) : switches_(switches) { seen_.reserve(switches); }
  void push(uint32_t vertex) { seen_.push_back(vertex); }
  void pop() { ++next_; }
  uint32_t& top() { return seen_[next_]; }
  const uint32_t& top() const { return seen_[next_]; }
  size_t size() const { return seen_.size() == switches_ ? 0 : seen_.size() - next_; }
  bool empty() const { return size() == 0; }
  // NOLINTEND(readability-identifier-naming)

 private:
  size_t switches_;
  size_t next_ = 0;
  std::vector<uint32_t> seen_;
};

}  // namespace

SwitchGraph::SwitchGraph(const Wiring& wiring) : cables_(wiring.cables.size()) {
  const auto ends_of = [&](int32_t i) { return std::pair(wiring.cables[i].a, wiring.cables[i].b); };
  std::iota(cables_.begin(), cables_.end(), 0);
  std::stable_sort(cables_.begin(), cables_.end(),
                   [&](int32_t x, int32_t y) { return ends_of(x) < ends_of(y); });
  for (int32_t i = 0; i < std::ssize(cables_); ++i) {
    const Cable& cable = wiring.cables[cables_[i]];
    if (i == 0 || ends_of(cables_[i - 1]) != ends_of(cables_[i])) {
      bundles_.push_back({.a = cable.a, .b = cable.b, .first = i});
    }
    Bundle& bundle = bundles_.back();
    ++bundle.count;
    bundle.bytes_per_s += cable.bytes_per_s;
    if (!wiring.cable_latencies.empty() && cable.bytes_per_s > 0) {
      bundle.latency = std::max(bundle.latency, wiring.cable_latencies[cables_[i]]);
    }
  }

  std::vector<std::pair<uint32_t, uint32_t>> ends;
  std::vector<Arc> arcs;
  ends.reserve(2 * bundles_.size());
  arcs.reserve(2 * bundles_.size());
  for (int32_t i = 0; i < std::ssize(bundles_); ++i) {
    if (bundles_[i].bytes_per_s == 0) continue;
    ends.emplace_back(bundles_[i].a, bundles_[i].b);
    ends.emplace_back(bundles_[i].b, bundles_[i].a);
    arcs.push_back({2 * i});
    arcs.push_back({2 * i + 1});
  }
  graph_ = Graph(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), arcs.begin(),
                 static_cast<uint32_t>(wiring.switches.size()));
}

std::vector<uint16_t> SwitchGraph::Distances(int source) const {
  const size_t count = num_vertices(graph_);
  std::vector<uint16_t> distances(count, kUnreachable);
  std::vector<boost::default_color_type> colours(count, boost::white_color);
  distances[source] = 0;
  QueueUntilAllSeen queue(count);
  const auto record = boost::record_distances(distances.data(), boost::on_tree_edge());
  boost::breadth_first_visit(graph_, static_cast<uint32_t>(source), queue,
                             boost::make_bfs_visitor(record), colours.data());
  return distances;
}

}  // namespace goodputsim::topology
