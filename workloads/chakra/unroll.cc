#include "workloads/chakra/unroll.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace goodputsim::workloads {
namespace {

class RankUnrolling {
 public:
  RankUnrolling(const sim::Workload& workload, int32_t rank,
                const std::vector<ChakraNode>& port_nodes)
      : workload_(workload),
        rank_(workload.ranks[rank]),
        program_(workload.programs[rank_.program]),
        port_nodes_(port_nodes),
        posts_(program_.ports.size()),
        signals_(program_.semaphores),
        acquired_(program_.semaphores) {}

  ChakraGraph Run() && {
    graph_.load = rank_.load;
    for (const std::vector<sim::Call>& stream : program_.streams) {
      last_ = kNone;
      for (const sim::Call& call : stream) {
        const sim::Block& block = program_.blocks[call.block];
        block_name_ = Intern(block.name);
        for (int32_t round = 0; round < call.repeat; ++round) {
          for (const sim::Operation& operation : block.operations) Unroll(operation);
        }
      }
      Join();
      ++lane_;
    }
    for (const Acquire& acquire : acquires_) {
      graph_.dependencies[acquire.dependency] = signals_[acquire.semaphore][acquire.signal];
    }
    return std::move(graph_);
  }

 private:
  static constexpr int32_t kNone = -1;

  // A dependency that is filled in last, since its signal may come from a later stream.
  struct Acquire {
    size_t dependency;
    int32_t semaphore;
    int32_t signal;
  };

  int32_t Intern(const std::string& name) {
    const auto [entry, is_new] = names_.try_emplace(name, graph_.names.size());
    if (is_new) graph_.names.push_back(name);
    return entry->second;
  }

  int32_t Add(ChakraNode node) {
    if (last_ != kNone) awaited_.push_back(last_);
    node.id = graph_.nodes.size();
    const int32_t index = graph_.Add(node, awaited_);
    awaited_.clear();
    return index;
  }

  void AddWork(Duration time, sim::Activity activity, bool fixed_time) {
    last_ = Add({.kind = ChakraNode::Kind::kDevice,
                 .activity = activity,
                 .fixed_time = fixed_time,
                 .name = block_name_,
                 .lane = lane_,
                 .time = time});
  }

  // Afterwards `last_` alone stands for all that the stream has done and waited for.
  void Join() {
    if (!awaited_.empty() || last_ == kNone) AddWork(Duration(), sim::Activity::kCompute, false);
  }

  void Unroll(const sim::Operation& operation) {
    using enum sim::Operation::Kind;
    const int32_t target = operation.target;
    switch (operation.kind) {
      case kCompute: {
        const double factor = rank_.slowdown * (operation.scales_with_load ? rank_.load : 1);
        return AddWork(operation.time.Scaled(factor), operation.activity, false);
      }
      case kDelay:
        return AddWork(operation.time, operation.activity, true);
      case kPost: {
        Join();
        ChakraNode node = port_nodes_[target];
        node.transfer = workload_.transfers[operation.argument];
        node.name = Intern(program_.ports[target].name);
        // A communicator keeps its order, which other simulators must be told.
        if (!posts_[target].empty()) awaited_.push_back(posts_[target].back());
        return posts_[target].push_back(Add(node));
      }
      case kWait:
        if (const auto needed = std::ssize(posts_[target]) - operation.argument; needed > 0) {
          const int32_t post = posts_[target][needed - 1];
          if (std::ranges::count(awaited_, post) == 0) awaited_.push_back(post);
        }
        return;
      case kSignal:
        Join();
        return signals_[target].push_back(last_);
      case kAcquire:
        if (operation.argument == 0) return;
        acquired_[target] += operation.argument;
        acquires_.push_back(
            {graph_.dependencies.size() + awaited_.size(), target, acquired_[target] - 1});
        return awaited_.push_back(kNone);
    }
  }

  const sim::Workload& workload_;
  const sim::Rank& rank_;
  const sim::Program& program_;
  const std::vector<ChakraNode>& port_nodes_;
  std::vector<std::vector<int32_t>> posts_;    // By port.
  std::vector<std::vector<int32_t>> signals_;  // By semaphore.
  std::vector<int32_t> acquired_;              // By semaphore.
  std::vector<Acquire> acquires_;
  std::map<std::string, int32_t> names_;
  ChakraGraph graph_;
  // Of the stream that is being unrolled.
  int64_t lane_ = 0;
  int32_t block_name_ = 0;
  int32_t last_ = kNone;
  std::vector<int32_t> awaited_;
};

}  // namespace

double CountUnrolledNodes(const sim::Workload& workload) {
  const auto makes_node = [](const sim::Operation& operation) {
    using enum sim::Operation::Kind;
    return operation.kind == kCompute || operation.kind == kDelay || operation.kind == kPost;
  };
  std::vector<double> by_program;
  for (const sim::Program& program : workload.programs) {
    std::vector<double> by_block;
    by_block.reserve(program.blocks.size());
    for (const sim::Block& block : program.blocks) {
      by_block.push_back(static_cast<double>(std::ranges::count_if(block.operations, makes_node)));
    }
    double& nodes = by_program.emplace_back();
    for (const std::vector<sim::Call>& stream : program.streams) {
      for (const sim::Call& call : stream) nodes += call.repeat * by_block[call.block];
    }
  }
  double nodes = 0;
  for (const sim::Rank& rank : workload.ranks) nodes += by_program[rank.program];
  return nodes;
}

Unroller::Unroller(const sim::Workload& workload) : workload_(workload) {
  for (const sim::Rank& rank : workload.ranks) {
    port_nodes_.emplace_back(workload.programs[rank.program].ports.size());
  }
  std::map<std::pair<RankId, RankId>, int64_t> next_tag;
  for (size_t group = 0; group < workload.group_count(); ++group) {
    const std::span<const sim::Member> members = workload.MembersOf(group);
    const auto node_of = [&](sim::Member member) -> ChakraNode& {
      return port_nodes_[Index(member.rank)][member.port];
    };
    if (members.size() == 2 && workload.PortOf(members[1]).receives_only) {
      const int64_t tag = next_tag[{members[0].rank, members[1].rank}]++;
      for (const int end : {0, 1}) {
        node_of(members[end]) = {
            .kind = end == 0 ? ChakraNode::Kind::kSend : ChakraNode::Kind::kReceive,
            .activity = workload.PortOf(members[end]).activity,
            .peer = static_cast<int32_t>(members[1 - end].rank),
            .tag = tag};
      }
      continue;
    }
    groups_.push_back({absl::StrCat(groups_.size() + 1), {}});
    for (const sim::Member member : members) {
      groups_.back().ranks.push_back(static_cast<int32_t>(member.rank));
      node_of(member) = {.kind = ChakraNode::Kind::kCollective,
                         .activity = workload.PortOf(member).activity,
                         .group = static_cast<int32_t>(groups_.size() - 1)};
    }
  }
}

ChakraGraph Unroller::GraphOf(int32_t rank) const {
  return RankUnrolling(workload_, rank, port_nodes_[rank]).Run();
}

}  // namespace goodputsim::workloads
