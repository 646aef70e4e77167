// The pipelined double binary tree. The trees span islands, and an island's other members hang from
// its node in a chain. A group that is a single island has the trees over its members.
#include "workloads/collectives/double_binary_tree.h"

#include <algorithm>
#include <bit>

#include "workloads/collectives/algorithm.h"

namespace goodputsim::workloads {

std::vector<TreeNode> BinaryTree(int count, int which) {
  std::vector<TreeNode> tree = {{0}};
  tree.reserve(count);
  for (int position = 0; position < static_cast<int>(tree.size()); ++position) {
    const int node = tree[position].member;
    // A node's children lie half its lowest set bit to either side, or nearer at the right edge.
    int offset =
        (node == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) : node & -node) /
        2;
    if (node > 0 && offset > 0) tree.push_back({node - offset, position});
    while (offset > 0 && node + offset >= count) offset /= 2;
    if (offset > 0) tree.push_back({node + offset, position});
  }
  if (which == 0) return tree;
  for (TreeNode& node : tree)
    node.member = count % 2 == 0 ? count - 1 - node.member : (node.member + 1) % count;
  return tree;
}

namespace {

bool TreeSupports(sim::Collective collective, const Shape& /*shape*/) {
  return collective == sim::Collective::kAllReduce || IsRooted(collective);
}

std::vector<TreeNode> TreeOverMembers(const Shape& shape, int channel, int which) {
  if (shape.island_count() == 1) return BinaryTree(shape.members, which);
  std::vector<TreeNode> tree = BinaryTree(shape.island_count(), which);
  for (int position = 0; position < shape.island_count(); ++position) {
    const std::vector<int>& island = shape.islands[tree[position].member];
    tree[position].member = island[channel];
    int parent = position;
    for (size_t m = 1; m < island.size(); ++m) {
      tree.push_back({island[(channel + m) % island.size()], parent});
      parent = static_cast<int>(tree.size()) - 1;
    }
  }
  return tree;
}

// Puts the collective's root above the tree, through its own island's member on this channel.
void HangFromRoot(int gateway, std::vector<TreeNode>& tree) {
  for (TreeNode& node : tree) node.parent += 2;
  tree.insert(tree.begin(), {{0}, {gateway, 0}});
  // The root has the data, so as a leaf it takes no part.
  for (size_t n = 2; n < tree.size(); ++n) {
    const auto is_child = [&](const TreeNode& node) { return node.parent == static_cast<int>(n); };
    if (tree[n].member == 0 && std::ranges::none_of(tree, is_child))
      tree[n].member = tree[tree[n].parent].member;
  }
}

void DescribeTree(sim::Collective collective, const Shape& shape, Pattern& pattern) {
  for (int channel = 0; channel < shape.channels; ++channel) {
    for (const int which : {0, 1}) {
      std::vector<TreeNode> tree = TreeOverMembers(shape, channel, which);
      if (IsRooted(collective)) HangFromRoot(shape.islands[0][channel], tree);
      pattern.AddTree(tree, 2 * channel + which, 0.5 / shape.channels, TreeFlowOf(collective));
    }
  }
}

LinearTime TreeForm(sim::Collective collective, const Shape& shape, const Hops& hops) {
  const int passes = PassesOf(collective);
  const auto trees = [&](int count, sim::AlphaBeta hop, int channels) {
    const double load = IsRooted(collective) ? 1 : DoubleTreeLoad(count);
    return LinearTime{passes * sim::CeilLog2(count) * hop.alpha_s,
                      load / (channels * hop.beta_bytes_per_s)};
  };
  if (shape.island_count() == 1) return trees(shape.members, hops.inside, 1);
  const LinearTime between = trees(shape.island_count(), hops.far, shape.channels);
  const int chain = shape.largest_island - 1;
  const double chain_load = passes * std::min(1.0, static_cast<double>(chain) / shape.channels);
  return {between.latency_s + passes * chain * hops.inside.alpha_s,
          std::max(between.seconds_per_byte, chain_load / hops.inside.beta_bytes_per_s)};
}

}  // namespace

const Algorithm kDoubleBinaryTree = {
    "tree", TreeSupports, DescribeTree, LinearForm<TreeForm>, kRingProtocols, true};

}  // namespace goodputsim::workloads
