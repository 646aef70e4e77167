#include "workloads/collectives/pattern.h"

namespace goodputsim::workloads {

void Pattern::BeginPhase() {
  if (!phases_.empty() && phases_.back().edges.empty() &&
      phases_.back().exchange == PatternPhase::Exchange::kNone)
    return;
  phases_.emplace_back().edges = {sim::NextIndex(edges_), sim::NextIndex(edges_)};
}

int Pattern::Connect(Edge edge, std::span<const int> after) {
  if (phases_.empty()) BeginPhase();
  edge.inputs.begin = sim::NextIndex(inputs_);
  for (const int input : after) {
    if (input != TreeNode::kNone)
      inputs_.push_back({static_cast<uint32_t>(input), sim::Input::kSameChunk});
  }
  edge.inputs.end = sim::NextIndex(inputs_);
  edges_.push_back(edge);
  return static_cast<int>(phases_.back().edges.end++);
}

void Pattern::AddRing(std::span<const int> order, int channel, double share, int rounds) {
  const auto size = static_cast<uint32_t>(order.size());
  if (size < 2) return;
  if (phases_.empty()) BeginPhase();
  const uint32_t first = sim::NextIndex(edges_);
  const uint32_t first_input = sim::NextIndex(inputs_);
  edges_.resize(first + size);
  inputs_.resize(first_input + size);
  for (uint32_t i = 0, before = size - 1; i < size; before = i++) {
    const sim::Range input = {first_input + before, first_input + before + 1};
    edges_[first + before] = {order[before], order[i], channel, share * rounds, rounds, input};
    inputs_[first_input + i] = {first + before, sim::Input::kPreviousRound};
  }
  phases_.back().edges.end += size;
  phases_.back().rings.push_back({first, first + size});
}

std::vector<int> Pattern::AddTree(std::span<const TreeNode> tree, int channel, double share,
                                  TreeFlow flow) {
  const auto edge = [&](size_t from, size_t to) {
    return Edge{tree[from].member, tree[to].member, channel, share, Edge::kInChunks};
  };
  std::vector<std::vector<int>> gathered(tree.size());
  for (size_t n = 0; n < tree.size(); ++n) gathered[n] = {tree[n].source};
  if (flow != TreeFlow::kDown) {
    for (size_t n = tree.size() - 1; n > 0; --n) {
      gathered[tree[n].parent].push_back(Connect(edge(n, tree[n].parent), gathered[n]));
    }
  }
  std::vector<int> arrivals(tree.size(), Connect(edge(0, 0), gathered[0]));
  if (flow != TreeFlow::kUp) {
    for (size_t n = 1; n < tree.size(); ++n) {
      arrivals[n] = Connect(edge(tree[n].parent, n), {&arrivals[tree[n].parent], 1});
    }
  }
  return arrivals;
}

void Pattern::AddExchange(PatternPhase::Exchange exchange, double share) {
  BeginPhase();
  phases_.back().exchange = exchange;
  phases_.back().share = share;
}

}  // namespace goodputsim::workloads
