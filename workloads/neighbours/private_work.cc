#include "workloads/neighbours/private_work.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace goodputsim::workloads {
namespace {

// By port, the times of its transfers. Empty unless the port is private.
using FixedTimes = std::vector<std::map<int32_t, Duration>>;

std::vector<FixedTimes> FixedTimesByRank(const sim::Workload& workload,
                                         const sim::Traffic& traffic) {
  std::vector<FixedTimes> by_rank;
  for (const sim::Rank& rank : workload.ranks)
    by_rank.emplace_back(workload.programs[rank.program].ports.size());
  for (size_t group = 0; group < workload.group_count(); ++group) {
    const std::span<const sim::Member> members = workload.MembersOf(group);
    if (members.size() != 1 || workload.PortOf(members[0]).receives_only) continue;
    std::map<int32_t, Duration>& times = by_rank[Index(members[0].rank)][members[0].port];
    for (const sim::RoutedTransfer& routed : traffic.group_transfers[group].Of(traffic.transfers)) {
      const std::optional<Duration> time = traffic.FixedTime(routed);
      if (!time) {
        times.clear();
        break;
      }
      times[routed.transfer] = *time;
    }
  }
  return by_rank;
}

class BlockCollapser {
 public:
  BlockCollapser(const sim::Usage& usage, const sim::Rank& rank, FixedTimes& times)
      : usage_(usage), rank_(rank), times_(times), ends_(times.size()) {}

  // Empty if a port turns out not to be private. It is then struck from the times.
  std::optional<sim::Block> Collapse(const sim::Block& block) {
    for (const sim::Operation& operation : block.operations) {
      using enum sim::Operation::Kind;
      const bool on_port = operation.kind == kPost || operation.kind == kWait;
      if (operation.kind == kCompute) {
        now_ +=
            operation.time.Scaled(rank_.slowdown * (operation.scales_with_load ? rank_.load : 1));
      } else if (operation.kind == kDelay) {
        now_ += operation.time;
      } else if (on_port && !times_[operation.target].empty()) {
        UsePrivatePort(operation);
      } else {
        if ((operation.kind == kWait || operation.kind == kAcquire) && !AllEnded()) return {};
        WriteDelay();
        short_.operations.push_back(operation);
      }
    }
    if (!AllEnded()) return {};
    WriteDelay();
    return std::move(short_);
  }

 private:
  void UsePrivatePort(const sim::Operation& operation) {
    std::vector<Duration>& ends = ends_[operation.target];
    if (operation.kind == sim::Operation::Kind::kPost) {
      const Duration start = ends.empty() ? now_ : std::max(now_, ends.back());
      ends.push_back(start +
                     times_[operation.target].at(usage_.canonical_transfer[operation.argument]));
    } else if (operation.argument < std::ssize(ends)) {
      now_ = std::max(now_, ends[ends.size() - 1 - operation.argument]);
    }
  }

  bool AllEnded() {
    bool ended = true;
    for (size_t port = 0; port < ends_.size(); ++port) {
      if (ends_[port].empty() || ends_[port].back() <= now_) continue;
      times_[port].clear();
      ended = false;
    }
    return ended;
  }

  void WriteDelay() {
    if (now_ == written_) return;
    const Duration time = now_ - std::exchange(written_, now_);
    short_.operations.push_back(sim::Operation::Delay(time, sim::Activity::kCompute));
  }

  const sim::Usage& usage_;
  const sim::Rank& rank_;
  FixedTimes& times_;
  std::vector<std::vector<Duration>> ends_;  // By port: of the block's transfers so far.
  Duration now_;                             // In the block, without the waits for others.
  Duration written_;
  sim::Block short_;
};

sim::Program Collapsed(const sim::Program& program, const sim::Usage& usage, const sim::Rank& rank,
                       FixedTimes times) {
  sim::Program collapsed = {program.name, program.ports, program.semaphores, {}, program.streams};
  std::vector<bool> called(program.blocks.size());
  for (const std::vector<sim::Call>& stream : program.streams) {
    for (const sim::Call& call : stream) called[call.block] = called[call.block] || call.repeat > 0;
  }
  while (collapsed.blocks.size() < program.blocks.size()) {
    const size_t next = collapsed.blocks.size();
    if (!called[next]) {
      collapsed.blocks.emplace_back();
    } else if (auto block = BlockCollapser(usage, rank, times).Collapse(program.blocks[next])) {
      collapsed.blocks.push_back(*std::move(block));
    } else {
      collapsed.blocks.clear();
    }
  }
  return collapsed;
}

}  // namespace

void CollapsePrivateWork(const sim::Usage& usage, const sim::Traffic& traffic,
                         sim::Workload& workload) {
  std::vector<FixedTimes> by_rank = FixedTimesByRank(workload, traffic);
  std::map<std::tuple<int32_t, double, double, FixedTimes>, int32_t> known;
  std::vector<sim::Program> programs;
  for (size_t index = 0; index < workload.ranks.size(); ++index) {
    sim::Rank& rank = workload.ranks[index];
    const auto [entry, added] = known.try_emplace(
        {rank.program, rank.slowdown, rank.load, by_rank[index]}, sim::NextIndex(programs));
    if (added)
      programs.push_back(Collapsed(workload.programs[rank.program], usage, rank, by_rank[index]));
    rank.program = entry->second;
  }
  workload.programs = std::move(programs);
}

}  // namespace goodputsim::workloads
