// A Chakra execution trace as plain data: for each rank, a graph of nodes and their dependencies.
//
//   ChakraGraph graph{.source = "job.0.et"};
//   const int32_t work = graph.Add({.kind = ChakraNode::Kind::kDevice, .time = time}, {});
//   graph.Add({.kind = ChakraNode::Kind::kCollective, .transfer = all_reduce}, std::array{work});
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/base/units.h"
#include "sim/program/program.h"

namespace goodputsim::workloads {

// The scenario key under which faults of a trace are reported.
inline constexpr char kChakraKey[] = "job.chakra";

struct ChakraNode {
  enum class Kind : uint8_t {
    kMarker,  // Takes no time, and only passes its dependencies on.
    kDevice,  // Work on an accelerator's stream.
    kHost,    // Work on a host thread.
    kCollective,
    kSend,
    kReceive,
  };

  bool works() const { return kind == Kind::kDevice || kind == Kind::kHost; }
  bool communicates() const { return kind >= Kind::kCollective; }

  Kind kind = Kind::kMarker;
  sim::Activity activity = sim::Activity::kCompute;  // What time spent on it counts as.
  bool fixed_time = false;                           // A slow accelerator does not stretch it.
  int32_t name = 0;                                  // In ChakraGraph::names.
  uint64_t id = 0;                                   // As in the file.
  int64_t lane = 0;                                  // The stream or thread that does the work.
  Duration time = {};
  sim::Transfer transfer = {};
  int32_t group = 0;  // Of a collective, in ChakraTrace::groups.
  int32_t peer = 0;   // The other rank of a send or a receive.
  int64_t tag = 0;
};

struct ChakraGraph {
  // Returns the node's index. Dependencies are indices too, and may point to later nodes.
  int32_t Add(const ChakraNode& node, std::span<const int32_t> needs);
  std::span<const int32_t> DependenciesOf(size_t node) const {
    return {dependencies.data() + dependency_begin[node],
            dependencies.data() + dependency_begin[node + 1]};
  }
  // `node 7 ("ncclKernel_AllReduce")`
  std::string NameOf(size_t node) const;
  // `job.0.et: node 7 ("ncclKernel_AllReduce")`
  std::string PlaceOf(size_t node) const;

  std::string source;  // The file.
  double load = 1;     // As in sim::Rank. It skews transfers; times include it already.
  std::vector<std::string> names = {""};
  std::vector<ChakraNode> nodes = {};
  std::vector<int32_t> dependencies = {};
  std::vector<uint32_t> dependency_begin = {0};
};

struct ChakraGroup {
  std::string name;
  std::vector<int32_t> ranks;  // In communicator order.
};

struct ChakraTrace {
  // Whether one graph stands for all ranks. Its collectives must then span them all.
  bool shared() const { return graphs.size() < static_cast<size_t>(ranks); }

  int32_t ranks = 0;
  std::vector<ChakraGraph> graphs;  // By rank.
  std::vector<ChakraGroup> groups;
};

}  // namespace goodputsim::workloads
