// All-reduce in the switches: NVLS within an island and, between islands, SHARP where the fabric
// has it and a double binary tree where it does not. The three steps are pipelined.
//
// A reducing switch takes one stream from each port and gives one back. An edge to the next member
// loads each port once in each direction too, and so stands in for the switch.
#include <algorithm>
#include <vector>

#include "workloads/collectives/algorithm.h"
#include "workloads/collectives/double_binary_tree.h"

namespace goodputsim::workloads {
namespace {

constexpr Protocol kInNetworkProtocols[] = {Protocol::kInNetwork};

bool InNetworkSupports(sim::Collective collective, const Shape& shape) {
  if (collective != sim::Collective::kAllReduce) return false;
  return (shape.scale_up_reduces && shape.largest_island > 1) ||
         (shape.fabric_reduces && shape.island_count() > 1);
}

// What a member of an island sends before and after the step between islands. With NVLS the switch
// reads the whole buffer, and multicasts the member's part. Without, members swap their parts.
struct IslandShares {
  double reduce;
  double spread;
};
IslandShares SharesWithin(const Shape& shape, int size) {
  if (size == 1) return {0, 0};
  if (shape.scale_up_reduces) return {1, 1.0 / size};
  return {1 - 1.0 / size, 1 - 1.0 / size};
}

// Adds, for one channel, the edges that bring each island the sum of `reduced`.
void AddStepBetweenIslands(const Shape& shape, int channel, const std::vector<int>& reduced,
                           std::vector<std::vector<int>>& summed, Pattern& pattern) {
  const int islands = shape.island_count();
  if (shape.fabric_reduces) {
    for (int i = 0; i < islands; ++i) {
      const int from = shape.islands[i][channel];
      const int to = shape.islands[(i + 1) % islands][channel];
      summed[to].push_back(pattern.Connect(
          {from, to, channel, 1.0 / shape.channels, Edge::kInChunks}, {&reduced[from], 1}));
    }
    return;
  }
  for (const int which : {0, 1}) {
    std::vector<TreeNode> tree = BinaryTree(islands, which);
    for (TreeNode& node : tree) {
      node.member = shape.islands[node.member][channel];
      node.source = reduced[node.member];
    }
    const std::vector<int> arrivals =
        pattern.AddTree(tree, 2 * channel + which, 0.5 / shape.channels, TreeFlow::kUpThenDown);
    for (size_t n = 0; n < tree.size(); ++n) summed[tree[n].member].push_back(arrivals[n]);
  }
}

void DescribeInNetwork(sim::Collective /*collective*/, const Shape& shape, Pattern& pattern) {
  const auto for_each_port = [&](auto visit) {
    for (const std::vector<int>& island : shape.islands) {
      const auto size = static_cast<int>(island.size());
      for (int m = 0; m < size; ++m)
        visit(island[m], island[(m + 1) % size], SharesWithin(shape, size));
    }
  };
  std::vector<int> reduced(shape.members);
  std::vector<std::vector<int>> summed(shape.members);
  for_each_port([&](int from, int to, IslandShares shares) {
    reduced[to] = pattern.Connect({from, to, 0, shares.reduce, Edge::kInChunks});
    summed[to] = {reduced[to]};
  });
  for (int channel = 0; shape.island_count() > 1 && channel < shape.channels; ++channel) {
    AddStepBetweenIslands(shape, channel, reduced, summed, pattern);
  }
  for_each_port([&](int from, int to, IslandShares shares) {
    pattern.Connect({from, to, 0, shares.spread, Edge::kInChunks}, summed[from]);
  });
}

LinearTime InNetworkForm(sim::Collective /*collective*/, const Shape& shape, const Hops& hops) {
  const IslandShares shares = SharesWithin(shape, shape.largest_island);
  LinearTime time = {shape.largest_island > 1 ? 2 * hops.inside.alpha_s : 0,
                     (shares.reduce + shares.spread) / hops.inside.beta_bytes_per_s};
  const int islands = shape.island_count();
  if (islands == 1) return time;
  const double load = shape.fabric_reduces ? 1 : DoubleTreeLoad(islands);
  time.latency_s += (shape.fabric_reduces ? 1 : 2 * sim::CeilLog2(islands)) * hops.far.alpha_s;
  time.seconds_per_byte =
      std::max(time.seconds_per_byte, load / (shape.channels * hops.far.beta_bytes_per_s));
  return time;
}

// Each member of an island reduces one part, and every other one waits for that part.
int InNetworkPeers(sim::Collective /*collective*/, const Shape& shape) {
  return shape.largest_island - 1;
}

}  // namespace

const Algorithm kInNetworkReduction = {.name = "in_network",
                                       .supports = InNetworkSupports,
                                       .describe = DescribeInNetwork,
                                       .closed_form = LinearForm<InNetworkForm>,
                                       .protocols = kInNetworkProtocols,
                                       .is_tree = true,
                                       .peers = InNetworkPeers};

}  // namespace goodputsim::workloads
