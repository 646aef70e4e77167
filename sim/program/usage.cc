#include "sim/program/usage.h"

#include <algorithm>
#include <map>

#include "sim/base/status.h"

namespace goodputsim::sim {
namespace {

template <typename T>
bool Holds(const std::vector<T>& items, int32_t index) {
  return index >= 0 && static_cast<size_t>(index) < items.size();
}

// Streams run ahead of one another, so only one may touch a port or one side of a semaphore.
class Claims {
 public:
  explicit Claims(size_t count) : stream_(count, kNobody) {}
  bool Claim(int32_t item, size_t stream) {
    if (!Holds(stream_, item)) return false;
    if (stream_[item] == kNobody) stream_[item] = stream;
    return stream_[item] == stream;
  }

 private:
  static constexpr size_t kNobody = SIZE_MAX;
  std::vector<size_t> stream_;
};

absl::StatusOr<ProgramUsage> CountProgram(const Program& program,
                                          const std::vector<int32_t>& canonical) {
  const auto malformed = [&](const char* what) {
    return absl::InternalError(absl::StrCat("The program of ", program.name, " ", what, "."));
  };
  ProgramUsage usage{.ports = std::vector<PortUsage>(program.ports.size())};
  std::vector<std::map<int32_t, double>> posts(program.ports.size());
  Claims ports(program.ports.size());
  Claims signals(program.semaphores);
  Claims acquires(program.semaphores);
  for (size_t stream = 0; stream < program.streams.size(); ++stream) {
    std::map<int32_t, double> runs_by_block;
    for (const Call& call : program.streams[stream]) {
      if (!Holds(program.blocks, call.block))
        return malformed("calls a block that it does not have");
      if (call.repeat > 0) runs_by_block[call.block] += call.repeat;
    }
    for (const auto& [block, runs] : runs_by_block) {
      for (const Operation& operation : program.blocks[block].operations) {
        usage.operations += runs;
        bool valid = true;
        switch (operation.kind) {
          case Operation::Kind::kCompute:
          case Operation::Kind::kDelay:
            if (operation.time < Duration()) return malformed("holds a negative time");
            break;
          case Operation::Kind::kPost:
            valid = ports.Claim(operation.target, stream) && Holds(canonical, operation.argument);
            if (valid) posts[operation.target][canonical[operation.argument]] += runs;
            break;
          case Operation::Kind::kWait:
            valid = ports.Claim(operation.target, stream) && operation.argument >= 0;
            if (valid) {
              int32_t& most_left = usage.ports[operation.target].most_left;
              most_left = std::max(most_left, operation.argument);
            }
            break;
          case Operation::Kind::kSignal:
            valid = signals.Claim(operation.target, stream);
            break;
          case Operation::Kind::kAcquire:
            valid = acquires.Claim(operation.target, stream) && operation.argument >= 0;
            break;
        }
        if (!valid)
          return malformed("uses a port or semaphore that is missing or another stream's");
      }
    }
  }
  for (size_t port = 0; port < posts.size(); ++port) {
    for (const auto& [transfer, count] : posts[port])
      usage.ports[port].posts.push_back({transfer, count});
  }
  return usage;
}

}  // namespace

std::span<const PortUsage::Posts> PostsOf(const Workload& workload, const Usage& usage,
                                          size_t group) {
  for (const Member& member : workload.MembersOf(group)) {
    const int32_t program = workload.ranks[Index(member.rank)].program;
    const auto& posts = usage.programs[program].ports[member.port].posts;
    if (!posts.empty() && !workload.PortOf(member).receives_only) return posts;
  }
  return {};
}

absl::StatusOr<Usage> CountUsage(const Workload& workload) {
  Usage usage;
  std::map<Transfer, int32_t> first;
  for (const Transfer& transfer : workload.transfers) {
    const auto index = static_cast<int32_t>(usage.canonical_transfer.size());
    usage.canonical_transfer.push_back(first.emplace(transfer, index).first->second);
  }
  for (const Program& program : workload.programs) {
    ASSIGN_OR_RETURN(ProgramUsage counted, CountProgram(program, usage.canonical_transfer));
    usage.programs.push_back(std::move(counted));
  }
  for (const Rank& rank : workload.ranks) {
    if (!Holds(workload.programs, rank.program))
      return absl::InternalError("A rank has no program.");
  }
  for (const Member& member : workload.members) {
    if (!Holds(workload.ranks, static_cast<int32_t>(member.rank)) ||
        !Holds(workload.programs[workload.ranks[Index(member.rank)].program].ports, member.port)) {
      return absl::InternalError("A group names a rank or a port that does not exist.");
    }
  }
  return usage;
}

}  // namespace goodputsim::sim
