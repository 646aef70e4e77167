// The messages of a collective, whatever its size: who sends what share of the buffer to whom, and
// after what. Algorithms describe a pattern once; it is then streamed or sent message by message.
//
// A pattern is a sequence of phases. A member starts a phase when its sends and receives of the
// earlier phases are done. Within a phase, edges wait for their inputs only.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/program/traffic.h"

namespace goodputsim::workloads {

// A run of messages between two members. From a member to itself it only passes on its inputs.
struct Edge {
  static constexpr int kInChunks = 0;  // Pipelined: as many messages as suit the size.

  int from = 0;
  int to = 0;
  int channel = 0;
  double share = 1;  // Of the collective's size, over all the messages.
  int messages = 1;
  sim::Range inputs = {};
};

struct PatternPhase {
  // Instead of edges: every member sends `share` to every other.
  enum class Exchange : uint8_t { kNone, kAtOnce, kInRounds };

  sim::Range edges;
  // Runs of edges that form rings. Any other edge has only earlier edges as inputs.
  std::vector<sim::Range> rings;
  Exchange exchange = Exchange::kNone;
  double share = 0;
};

// A tree lists each parent before its children.
struct TreeNode {
  static constexpr int kNone = -1;

  int member = 0;
  int parent = kNone;  // A position in the list.
  int source = kNone;  // An edge whose chunks this node waits for before it passes any on.
};
enum class TreeFlow : uint8_t { kUp, kDown, kUpThenDown };

class Pattern {
 public:
  void BeginPhase();
  // Adds an edge to the current phase and returns it. Its chunk k waits for chunk k of `after`.
  int Connect(Edge edge, std::span<const int> after = {});
  // In each round, every member of `order` sends `share` to the next.
  void AddRing(std::span<const int> order, int channel, double share, int rounds);
  // Pipelines `share` along every link of the tree. Returns, for each node, the edge that brings it
  // the result: for kUp, only the root's is meaningful.
  std::vector<int> AddTree(std::span<const TreeNode> tree, int channel, double share,
                           TreeFlow flow);
  // A phase of its own. In rounds, member i sends to i + 1, then i + 2, and so on.
  void AddExchange(PatternPhase::Exchange exchange, double share);

  const std::vector<PatternPhase>& phases() const { return phases_; }
  const std::vector<Edge>& edges() const { return edges_; }
  std::span<const sim::Input> InputsOf(const Edge& edge) const { return edge.inputs.Of(inputs_); }

 private:
  std::vector<PatternPhase> phases_;
  std::vector<Edge> edges_;
  std::vector<sim::Input> inputs_;
};

}  // namespace goodputsim::workloads
