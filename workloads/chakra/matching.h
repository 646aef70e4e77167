// Pairs up the communication of a trace's ranks.
//
// Nodes carry no identifier across ranks. The k-th collective of a group on one rank meets the k-th
// on every other, and likewise the k-th send and receive of a source, destination and tag. The
// order is that of the file, except where a node depends on a later one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/program/program.h"
#include "workloads/chakra/graph.h"

namespace goodputsim::workloads {

// One rank's end of a channel.
struct ChakraPort {
  int32_t channel = 0;
  std::vector<int32_t> nodes;  // In matching order.
};

// A communicator, or the messages of one source, destination and tag.
struct ChakraChannel {
  struct End {
    int32_t graph;
    int32_t port;
  };
  std::vector<int32_t> ranks;
  std::vector<End> ends;  // One for each rank, or one for all if they share a graph.
  std::vector<sim::Transfer> transfers;
};

struct MatchedGraph {
  // Where a node that communicates stands: ports[port].nodes[sequence].
  struct Slot {
    int32_t port = -1;
    int32_t sequence = 0;
  };
  std::vector<ChakraPort> ports;
  std::vector<Slot> slots;  // By node.
};

struct ChakraMatching {
  const std::vector<int32_t>& NodesAt(ChakraChannel::End end) const {
    return graphs[end.graph].ports[end.port].nodes;
  }

  std::vector<MatchedGraph> graphs;
  std::vector<ChakraChannel> channels;
  std::vector<std::string> warnings;
};

// Fails on a cycle within a graph, and on a node without its counterpart.
absl::StatusOr<ChakraMatching> MatchCommunication(const ChakraTrace& trace);

}  // namespace goodputsim::workloads
