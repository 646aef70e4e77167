#include "workloads/chakra/graph_program.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace goodputsim::workloads {
namespace {

class GraphLowering {
 public:
  GraphLowering(const ChakraGraph& graph, const MatchedGraph& matched,
                std::span<const int32_t> order, const std::vector<std::vector<int32_t>>& transfers)
      : graph_(graph),
        matched_(matched),
        order_(order),
        transfers_(transfers),
        lane_(graph.nodes.size(), kNone),
        turn_(graph.nodes.size()) {}

  sim::Program Run() && {
    AssignLanes();
    FindPortsOfMainStream();
    for (size_t lane = 0; lane < lanes_.size(); ++lane) FindWaits(static_cast<int32_t>(lane));
    SchedulePosts();
    std::ranges::stable_sort(followers_, {}, &Follower::after);
    for (const ChakraPort& port : matched_.ports) {
      const ChakraNode& first = graph_.nodes[port.nodes.front()];
      const char* name = first.kind == Kind::kCollective ? "collectives"
                         : first.kind == Kind::kSend     ? "sends"
                                                         : "receives";
      program_.ports.push_back({name, first.activity, first.kind == Kind::kReceive});
    }
    posted_.resize(matched_.ports.size());
    WriteStream(main_);
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (static_cast<int32_t>(lane) != main_ && !lanes_[lane].on_main) WriteStream(lane);
    }
    return std::move(program_);
  }

 private:
  using Kind = ChakraNode::Kind;
  using Operation = sim::Operation;
  static constexpr int32_t kNone = -1;

  // `before` cannot start until `need` has finished. If `before` is kNone, the lane cannot end.
  struct Wait {
    int32_t before;
    int32_t need;
    int32_t semaphore;  // kNone for a port of the main stream.
  };
  // What a lane does right after a node. With kNone: what the main stream does first.
  struct Follower {
    int32_t after;
    Operation operation;
  };
  // The first lanes are the ports, under the same numbers.
  struct Lane {
    std::vector<int32_t> nodes;
    std::vector<Wait> waits;
    bool on_main = false;  // A port without a stream of its own: the main stream posts on it.
  };

  int32_t AddLane() {
    lanes_.emplace_back();
    return static_cast<int32_t>(lanes_.size() - 1);
  }
  bool HasLane(int32_t node) const { return lane_[node] != kNone; }

  void AssignLanes() {
    lanes_.resize(matched_.ports.size());
    std::map<std::pair<Kind, int64_t>, int32_t> workers;
    std::map<int32_t, Duration> device_time;
    int32_t turn = 0;
    for (const int32_t index : order_) {
      const ChakraNode& node = graph_.nodes[index];
      turn_[index] = turn++;
      if (node.communicates()) {
        lane_[index] = matched_.slots[index].port;
      } else if (node.works()) {
        const auto [entry, is_new] = workers.try_emplace({node.kind, node.lane});
        if (is_new) entry->second = AddLane();
        lane_[index] = entry->second;
        if (node.kind == Kind::kDevice) device_time[lane_[index]] += node.time;
      } else if (std::ranges::any_of(graph_.DependenciesOf(index),
                                     [&](int32_t need) { return HasLane(need); })) {
        lane_[index] = AddLane();
      }
      if (HasLane(index)) lanes_[lane_[index]].nodes.push_back(index);
    }
    const auto busiest =
        std::ranges::max_element(device_time, {}, [](const auto& entry) { return entry.second; });
    main_ = busiest == device_time.end() ? AddLane() : busiest->first;
  }

  void FindPortsOfMainStream() {
    for (size_t port = 0; port < matched_.ports.size(); ++port) lanes_[port].on_main = true;
    for (const int32_t node : order_) {
      for (const int32_t need : graph_.DependenciesOf(node)) {
        const int32_t from = lane_[need];
        const int32_t to = lane_[node];
        if (from == kNone || from == to || from == main_ || to == main_) continue;
        lanes_[from].on_main = lanes_[to].on_main = false;
      }
    }
  }

  void FindWaits(int32_t index) {
    Lane& lane = lanes_[index];
    if (lane.on_main) return;
    struct Source {
      int32_t waited_turn = kNone;
      int32_t semaphore = kNone;
    };
    std::map<int32_t, Source> sources;
    std::vector<int32_t> latest;
    const auto wait_for = [&](int32_t before, std::span<const int32_t> needs) {
      latest.assign(needs.begin(), needs.end());
      std::ranges::sort(latest, std::greater(), [&](int32_t node) { return turn_[node]; });
      const size_t first = lane.waits.size();
      for (const int32_t need : latest) {
        if (!HasLane(need) || lane_[need] == index) continue;
        Source& source = sources[lane_[need]];
        if (turn_[need] <= source.waited_turn) continue;
        source.waited_turn = turn_[need];
        if (!lanes_[lane_[need]].on_main) {
          if (source.semaphore == kNone) source.semaphore = program_.semaphores++;
          followers_.push_back({need, Operation::Signal(source.semaphore)});
        }
        lane.waits.push_back({before, need, source.semaphore});
      }
      // Earliest first, so that each wait is charged only what it adds.
      std::ranges::reverse(std::span(lane.waits).subspan(first));
    };
    for (const int32_t node : lane.nodes) wait_for(node, graph_.DependenciesOf(node));
    if (index != main_) return;
    std::vector<int32_t> lasts;
    for (const Lane& other : lanes_) {
      if (!other.nodes.empty()) lasts.push_back(other.nodes.back());
    }
    wait_for(kNone, lasts);
  }

  Operation PostOf(int32_t node) const {
    const auto [port, sequence] = matched_.slots[node];
    return Operation::Post(port, transfers_[matched_.ports[port].channel][sequence]);
  }

  // The main stream posts a transfer once it has run what it and the port's earlier ones depend on.
  void SchedulePosts() {
    for (const Lane& lane : lanes_) {
      if (!lane.on_main) continue;
      int32_t after = kNone;
      for (const int32_t node : lane.nodes) {
        for (const int32_t need : graph_.DependenciesOf(node)) {
          if (lane_[need] == main_ && (after == kNone || turn_[need] > turn_[after])) after = need;
        }
        followers_.push_back({after, PostOf(node)});
      }
    }
  }

  void Write(const Operation& operation) {
    if (operation.kind == Operation::Kind::kPost) ++posted_[operation.target];
    program_.blocks.back().operations.push_back(operation);
  }

  // Neighbouring nodes of one name share a block, which is what a timeline shows.
  void OpenBlock(const std::string& name) {
    std::vector<sim::Call>& calls = program_.streams.back();
    if (!calls.empty() && program_.blocks.back().name == name) return;
    calls.push_back({static_cast<int32_t>(program_.blocks.size())});
    program_.blocks.push_back({name, {}});
  }

  void WriteWait(const Wait& wait) {
    const auto [port, sequence] = matched_.slots[wait.need];
    Write(wait.semaphore == kNone
              ? Operation::Wait(port, posted_[port] - sequence - 1)
              : Operation::Acquire(wait.semaphore, graph_.nodes[wait.need].activity));
  }

  void WriteFollowers(int32_t node) {
    for (auto follower = std::ranges::lower_bound(followers_, node, {}, &Follower::after);
         follower != followers_.end() && follower->after == node; ++follower) {
      Write(follower->operation);
    }
  }

  void WriteStream(size_t index) {
    const Lane& lane = lanes_[index];
    program_.streams.emplace_back();
    OpenBlock(graph_.names[lane.nodes.empty() ? 0 : graph_.nodes[lane.nodes.front()].name]);
    if (program_.streams.size() == 1) WriteFollowers(kNone);
    auto wait = lane.waits.begin();
    for (const int32_t n : lane.nodes) {
      const ChakraNode& node = graph_.nodes[n];
      OpenBlock(graph_.names[node.name]);
      for (; wait != lane.waits.end() && wait->before == n; ++wait) WriteWait(*wait);
      if (node.communicates()) {
        Write(PostOf(n));
        Write(Operation::Wait(matched_.slots[n].port));
      } else if (node.time > Duration()) {
        Write(node.fixed_time ? Operation::Delay(node.time, node.activity)
                              : Operation::Compute(node.time, node.activity));
      }
      WriteFollowers(n);
    }
    if (wait != lane.waits.end()) OpenBlock("end of step");
    for (; wait != lane.waits.end(); ++wait) WriteWait(*wait);
  }

  const ChakraGraph& graph_;
  const MatchedGraph& matched_;
  const std::span<const int32_t> order_;
  const std::vector<std::vector<int32_t>>& transfers_;
  std::vector<int32_t> lane_;  // By node; kNone for a marker that waits for nothing.
  std::vector<int32_t> turn_;  // By node: its place in `order_`.
  std::vector<Lane> lanes_;
  int32_t main_ = 0;
  std::vector<Follower> followers_;
  std::vector<int32_t> posted_;  // By port, so far.
  sim::Program program_;
};

}  // namespace

sim::Program ProgramOfGraph(const ChakraGraph& graph, const MatchedGraph& matched,
                            std::span<const int32_t> order,
                            const std::vector<std::vector<int32_t>>& transfers) {
  return GraphLowering(graph, matched, order, transfers).Run();
}

}  // namespace goodputsim::workloads
