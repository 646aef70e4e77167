#include "workloads/bounds/lone_pipeline.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace goodputsim::workloads {
namespace {

// When the transfers of one group end. It carries them one after another.
class TransferEnds {
 public:
  void Post(double now_s, double seconds) {
    last_s_ = std::max(now_s, last_s_) + seconds;
    ends_s_.push_back(last_s_);
  }
  int64_t posted() const { return std::ssize(ends_s_); }
  // When the first `count` have ended.
  double After(int64_t count) const { return count > 0 ? ends_s_[count - 1] : 0; }

 private:
  std::vector<double> ends_s_;
  double last_s_ = 0;
};

// A rank that runs until it needs a message that has not been sent yet.
class LoneRank {
 public:
  explicit LoneRank(LoneProgram program) : program_(std::move(program)) {}

  void Connect(const Strategy& strategy, int stage, const std::vector<LoneRank>& ranks) {
    for (size_t i = 0; i < kChannelCount; ++i) {
      const auto channel = MakeId<Channel>(i);
      if (!IsReceivingEnd(channel)) continue;
      senders_[i] = &ranks[PartnerStage(strategy, channel, stage)].ends_[i - 1];
    }
  }

  // Returns whether it got any further.
  bool Advance() {
    bool moved = false;
    for (; call_ < program_.calls.size(); ++call_, operation_ = 0) {
      const std::vector<LoneOperation>& operations = program_.blocks[program_.calls[call_]];
      for (; operation_ < operations.size(); ++operation_, moved = true) {
        if (!Run(operations[operation_])) return moved;
      }
    }
    return moved;
  }

  double now_s() const { return std::max(now_s_, heaviest_s_); }

 private:
  bool Run(const LoneOperation& operation) {
    using enum LoneOperation::Kind;
    const size_t channel = Index(operation.channel);
    const TransferEnds& ends = senders_[channel] != nullptr ? *senders_[channel] : ends_[channel];
    const int64_t needed = posted_[channel] - operation.leave;
    if (operation.kind == kWait && needed > ends.posted()) return false;
    now_s_ += operation.own_s;
    heaviest_s_ += operation.heaviest_s;
    if (operation.kind == kNone) return true;
    if (operation.channel == Channel::kExpert) {
      Exchange(operation);
    } else if (operation.kind == kWait) {
      now_s_ = std::max(now_s_, ends.After(needed));
    } else {
      ++posted_[channel];
      if (senders_[channel] == nullptr) ends_[channel].Post(now_s_, operation.transfer_s);
    }
    return true;
  }

  void Exchange(const LoneOperation& operation) {
    if (operation.kind != LoneOperation::Kind::kWait) {
      exchanged_s_ = std::max(now_s(), exchanged_s_) + operation.transfer_s;
    }
    if (operation.kind == LoneOperation::Kind::kPost) return;
    now_s_ = std::max(now_s_, exchanged_s_);
    heaviest_s_ = std::max(heaviest_s_, exchanged_s_);
  }

  LoneProgram program_;
  // By channel.
  std::array<TransferEnds, kChannelCount> ends_;
  std::array<const TransferEnds*, kChannelCount> senders_{};  // For receiving ends.
  std::array<int64_t, kChannelCount> posted_{};

  size_t call_ = 0;
  size_t operation_ = 0;
  double now_s_ = 0;
  double heaviest_s_ = 0;
  double exchanged_s_ = 0;  // When the expert group is free.
};

}  // namespace

double LonePipelineSeconds(const LoneJob& job, int index,
                           const std::function<bool(int stage)>& in_full) {
  const int stages = job.strategy.layout.pipeline;
  std::vector<LoneRank> ranks;
  ranks.reserve(stages);
  for (int stage = 0; stage < stages; ++stage) {
    ranks.emplace_back((in_full(stage) ? WholeProgramOf : BarePassesOf)(job, {stage, index}));
  }
  for (int stage = 0; stage < stages; ++stage) ranks[stage].Connect(job.strategy, stage, ranks);
  // Activations travel one way and gradients the other, so the stages take turns in both orders.
  for (bool moved = true; moved;) {
    moved = false;
    for (LoneRank& rank : ranks) moved |= rank.Advance();
    for (auto rank = ranks.rbegin(); rank != ranks.rend(); ++rank) moved |= rank->Advance();
  }
  return std::ranges::max_element(ranks, {}, &LoneRank::now_s)->now_s();
}

}  // namespace goodputsim::workloads
