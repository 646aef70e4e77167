#include "workloads/bounds/lone_program.h"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "workloads/bounds/least_passes.h"
#include "workloads/training/host_offload.h"
#include "workloads/training/stage_program.h"

namespace goodputsim::workloads {
namespace {

bool StaysInLayer(Channel channel) {
  return channel == Channel::kTensor || channel == Channel::kContext ||
         channel == Channel::kExpertTensor;
}

struct TimedRank {
  Pace pace;
  RankTimes times;
};

// One rank's time since the last operation that was kept.
class Stretch {
 public:
  explicit Stretch(TimedRank& rank) : rank_(rank) {}

  void Spend(const sim::Operation& operation) {
    const double load = operation.scales_with_load ? rank_.pace.load : 1;
    const bool computes = operation.kind == sim::Operation::Kind::kCompute;
    now_s_ += operation.time.seconds() * (computes ? rank_.pace.slowdown * load : 1);
  }
  void Post(Channel channel, const sim::Transfer& transfer) {
    double& free_s = free_s_[Index(channel)];
    free_s = std::max(free_s, now_s_) + rank_.times(channel, transfer);
  }
  void Wait(Channel channel) { now_s_ = std::max(now_s_, free_s_[Index(channel)]); }

  // Returns its length, and begins the next. During a wait, transfers may end unseen.
  double End(bool waits) {
    for (double& free_s : free_s_) free_s = waits ? 0 : free_s - now_s_;
    return std::exchange(now_s_, 0);
  }

 private:
  TimedRank& rank_;
  double now_s_ = 0;
  std::array<double, static_cast<size_t>(Channel::kExpertTensor) + 1> free_s_{};
};

LoneOperation LonePost(Channel channel, const sim::Transfer& transfer, RankTimes& times) {
  return {.kind = LoneOperation::Kind::kPost,
          .channel = channel,
          .transfer_s = IsReceivingEnd(channel) ? 0 : times(channel, transfer)};
}

// Joins what concerns the expert group to the operations before it, where that changes no time.
void AppendJoined(const LoneOperation& next, std::vector<LoneOperation>& operations) {
  using enum LoneOperation::Kind;
  const auto last_is = [&](LoneOperation::Kind kind) {
    return !operations.empty() && operations.back().kind == kind &&
           operations.back().channel == Channel::kExpert && next.channel == Channel::kExpert;
  };
  const bool at_once = next.own_s == 0 && next.heaviest_s == 0;
  if (at_once && next.kind == kPost && last_is(kPost)) {
    operations.back().transfer_s += next.transfer_s;
  } else if (at_once && next.kind == kWait && last_is(kPost)) {
    LoneOperation exchange = operations.back();
    operations.pop_back();
    exchange.kind = kExchange;
    AppendJoined(exchange, operations);
  } else if (next.kind == kExchange && last_is(kExchange)) {
    operations.back().transfer_s += std::max(next.own_s, next.heaviest_s) + next.transfer_s;
  } else {
    operations.push_back(next);
  }
}

// `channels` is by port. `heaviest` is null where the rank stands for both.
std::vector<LoneOperation> LoneBlockOf(const sim::Block& block, std::span<const Channel> channels,
                                       std::span<const sim::Transfer> transfers, TimedRank& own,
                                       TimedRank* heaviest) {
  std::vector<LoneOperation> operations;
  std::vector<Stretch> stretches = {Stretch(own)};
  if (heaviest != nullptr) stretches.emplace_back(*heaviest);
  const auto keep = [&](LoneOperation operation) {
    const bool waits = operation.kind == LoneOperation::Kind::kWait;
    operation.own_s = stretches[0].End(waits);
    operation.heaviest_s = heaviest != nullptr ? stretches[1].End(waits) : operation.own_s;
    AppendJoined(operation, operations);
  };
  for (const sim::Operation& operation : block.operations) {
    const bool posts = operation.kind == sim::Operation::Kind::kPost;
    if (!posts && operation.kind != sim::Operation::Kind::kWait) {
      for (Stretch& stretch : stretches) stretch.Spend(operation);
      continue;
    }
    const Channel channel = channels[operation.target];
    if (posts && StaysInLayer(channel)) {
      for (Stretch& stretch : stretches) stretch.Post(channel, transfers[operation.argument]);
    } else if (posts) {
      keep(LonePost(channel, transfers[operation.argument], own.times));
    } else if (!StaysInLayer(channel) && channel != Channel::kExpert) {
      keep({.kind = LoneOperation::Kind::kWait, .channel = channel, .leave = operation.argument});
    } else if (operation.argument == 0 && channel == Channel::kExpert) {
      keep({.kind = LoneOperation::Kind::kWait});
    } else if (operation.argument == 0) {
      for (Stretch& stretch : stretches) stretch.Wait(channel);
    }
  }
  keep({});
  return operations;
}

std::vector<LoneOperation> BlockOfPass(const LoneJob& job, PassKind kind, int chunk, double seconds,
                                       RankTimes& times) {
  if (kind == PassKind::kWeightGradient) return {{.own_s = seconds}};
  std::vector<LoneOperation> operations;
  std::vector<Item> items;
  for (const bool receive : {true, false}) {
    items.clear();
    AppendHandoff(job.model, job.strategy,
                  {times.rank.stage, chunk, kind == PassKind::kForward, receive}, items);
    for (const Item& item : items) {
      operations.push_back(
          item.kind == Item::Kind::kPost
              ? LonePost(item.channel, item.transfer, times)
              : LoneOperation{.kind = LoneOperation::Kind::kWait, .channel = item.channel});
    }
    if (receive) operations.push_back({.own_s = seconds});
  }
  return operations;
}

}  // namespace

LoneProgram WholeProgramOf(const LoneJob& job, StageRank rank) {
  TransferNumbers numbers;
  const StageProgram stage =
      BuildStageProgram(job.model, job.strategy, job.times.ClosedForms(), rank.stage, numbers);
  std::vector<sim::Transfer> transfers(numbers.size());
  for (const auto& [transfer, number] : numbers) transfers[number] = transfer;
  std::vector<Channel> channels(stage.program.ports.size());
  for (size_t i = 0; i < kChannelCount; ++i) {
    if (stage.ports[i] >= 0) channels[stage.ports[i]] = MakeId<Channel>(i);
  }
  const StageRank other = job.paces.HeaviestBeside(rank);
  TimedRank own = {job.paces.Of(rank), {job.times, job.timer, rank}};
  TimedRank heaviest = {job.paces.Of(other), {job.times, job.timer, other}};
  LoneProgram program;
  for (const sim::Block& block : stage.program.blocks) {
    program.blocks.push_back(
        LoneBlockOf(block, channels, transfers, own, other == rank ? nullptr : &heaviest));
  }
  for (const sim::Call& call : stage.program.streams[0]) program.calls.push_back(call.block);
  return program;
}

LoneProgram BarePassesOf(const LoneJob& job, StageRank rank) {
  const Strategy& strategy = job.strategy;
  const Pace pace = job.paces.Of(rank);
  RankTimes times = {job.times, job.timer, rank};
  const std::vector<ByPassKind> pass_s =
      SecondsByChunk(job.model, strategy, rank.stage,
                     LeastUnitsOn(job.model, strategy, pace, times), pace.slowdown);
  const std::vector<Action> actions =
      strategy.schedule->order(strategy.shape(), rank.stage, std::numeric_limits<size_t>::max());
  LoneProgram program;
  program.blocks.resize(pass_s.size() * kPassKinds);
  program.calls.reserve(actions.size() + 1);
  for (const Action& action : actions) {
    std::vector<LoneOperation>& block =
        program.blocks[program.calls.emplace_back(action.chunk * kPassKinds + Index(action.kind))];
    if (!block.empty()) continue;
    block = BlockOfPass(job, action.kind, action.chunk, pass_s[action.chunk][Index(action.kind)],
                        times);
  }
  program.calls.push_back(static_cast<int32_t>(program.blocks.size()));
  const double optimizer_s = pace.slowdown * OptimizerSeconds(job.model, strategy, rank.stage);
  const double host_s = HostUpdateSeconds(job.model, strategy, rank.stage);
  program.blocks.push_back({{.own_s = optimizer_s + host_s + job.model.serial_s}});
  return program;
}

}  // namespace goodputsim::workloads
