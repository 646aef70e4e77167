#include "workloads/bounds/lone_pipeline.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "workloads/training/stage_program.h"

namespace goodputsim::workloads {
namespace {

using Kind = sim::Operation::Kind;

// When the transfers of one group end. It carries them one after another.
class TransferEnds {
 public:
  void Post(double now_s, double seconds) {
    ends_s_.push_back(std::max(now_s, ends_s_.empty() ? 0 : ends_s_.back()) + seconds);
  }
  int64_t posted() const { return std::ssize(ends_s_); }
  // When the first `count` have ended.
  double After(int64_t count) const { return count > 0 ? ends_s_[count - 1] : 0; }

 private:
  std::vector<double> ends_s_;
};

bool IsRouted(Channel channel) {
  return channel == Channel::kExpert || channel == Channel::kExpertTensor;
}

using PriceList = std::map<Channel, std::map<sim::Transfer, double>>;

// The least over the stages, since a unit may lie on any of them.
PriceList LeastPricesInLayers(const StagedModel& model, int stages, const LeastPrices& prices) {
  PriceList list;
  for (const Unit& unit : model.units) {
    for (const Pass* pass : {&unit.forward, &unit.backward, &unit.input_gradient}) {
      for (const Item& item : pass->items) {
        if (item.kind != Kind::kPost) continue;
        list[item.channel][item.transfer] = std::numeric_limits<double>::infinity();
      }
    }
  }
  for (auto& [channel, least] : list) {
    std::vector<sim::Transfer> transfers;
    for (const auto& entry : least) transfers.push_back(entry.first);
    for (int stage = 0; stage < stages; ++stage) {
      prices.times.Learn(stage, channel, transfers, prices.timer);
      for (auto& [transfer, seconds] : least) {
        seconds = std::min(seconds, prices.times.Known(stage, channel, transfer));
      }
    }
  }
  return list;
}

LeastMicrobatch LeastOfPass(const Pass& pass, const PriceList& list, bool counts_routed_work,
                            bool hides_expert_traffic) {
  LeastMicrobatch least;
  std::array<TransferEnds, kChannelCount> groups;
  for (const Item& item : pass.items) {
    TransferEnds& group = groups[Index(item.channel)];
    if (item.kind == Kind::kPost) {
      const bool free = (!counts_routed_work && IsRouted(item.channel)) ||
                        (hides_expert_traffic && item.channel == Channel::kExpert);
      group.Post(least.elapsed_s, free ? 0 : list.at(item.channel).at(item.transfer));
    } else if (item.kind == Kind::kWait) {
      least.elapsed_s = std::max(least.elapsed_s, group.After(group.posted() - item.leave));
    } else if (counts_routed_work || !item.scales_with_load) {
      least.elapsed_s += item.seconds;
      if (item.kind == Kind::kCompute) least.compute_s += item.seconds;
    }
  }
  return least;
}

// A stage's first rank, which runs until it needs a message that has not been sent yet.
class LoneRank {
 public:
  LoneRank(StageProgram stage, bool counts_routed_work)
      : stage_(std::move(stage)),
        counts_routed_work_(counts_routed_work),
        ports_(stage_.program.ports.size()) {}

  void Connect(const Strategy& strategy, int stage, const std::vector<LoneRank>& ranks,
               const std::vector<sim::Transfer>& transfers, const LeastPrices& prices) {
    for (size_t i = 0; i < kChannelCount; ++i) {
      if (stage_.ports[i] < 0) continue;
      const auto channel = MakeId<Channel>(i);
      LonePort& port = ports_[stage_.ports[i]];
      port.seconds.resize(transfers.size());
      if (stage_.program.ports[stage_.ports[i]].receives_only) {
        const LoneRank& sender = ranks[PartnerStage(strategy, channel, stage)];
        port.sender = &sender.ports_[sender.stage_.ports[i - 1]].own;
      } else if (counts_routed_work_ || !IsRouted(channel)) {
        const std::vector<int> numbers = PostedOn(stage_.ports[i]);
        std::vector<sim::Transfer> posted;
        posted.reserve(numbers.size());
        for (const int number : numbers) posted.push_back(transfers[number]);
        prices.times.Learn(stage, channel, posted, prices.timer);
        for (const int number : numbers) {
          port.seconds[number] = prices.times.Known(stage, channel, transfers[number]);
        }
      }
    }
  }

  // Returns whether it got any further.
  bool Advance() {
    const std::vector<sim::Call>& calls = stage_.program.streams[0];
    bool moved = false;
    for (; call_ < calls.size(); ++call_, operation_ = 0) {
      const auto& operations = stage_.program.blocks[calls[call_].block].operations;
      for (; operation_ < operations.size(); ++operation_, moved = true) {
        if (!Run(operations[operation_])) return moved;
      }
    }
    return moved;
  }

  double now_s() const { return now_s_; }

 private:
  struct LonePort {
    TransferEnds own;
    const TransferEnds* sender = nullptr;  // For a port that only receives.
    int64_t posted = 0;
    std::vector<double> seconds;  // By transfer.
  };

  std::vector<int> PostedOn(int port) const {
    std::vector<int> numbers;
    for (const sim::Block& block : stage_.program.blocks) {
      for (const sim::Operation& operation : block.operations) {
        if (operation.kind == Kind::kPost && operation.target == port &&
            std::ranges::count(numbers, operation.argument) == 0) {
          numbers.push_back(operation.argument);
        }
      }
    }
    return numbers;
  }

  bool Run(const sim::Operation& operation) {
    if (operation.kind == Kind::kPost) {
      LonePort& port = ports_[operation.target];
      ++port.posted;
      if (port.sender == nullptr) port.own.Post(now_s_, port.seconds[operation.argument]);
    } else if (operation.kind == Kind::kWait) {
      const LonePort& port = ports_[operation.target];
      const TransferEnds& ends = port.sender != nullptr ? *port.sender : port.own;
      const int64_t needed = port.posted - operation.argument;
      if (needed > ends.posted()) return false;
      now_s_ = std::max(now_s_, ends.After(needed));
    } else if (counts_routed_work_ || !operation.scales_with_load) {
      now_s_ += operation.time.seconds();
    }
    return true;
  }

  StageProgram stage_;
  bool counts_routed_work_;
  std::vector<LonePort> ports_;
  size_t call_ = 0;
  size_t operation_ = 0;
  double now_s_ = 0;
};

}  // namespace

LeastMicrobatch PriceAtLeast(const Strategy& strategy, const LeastPrices& prices,
                             StagedModel& model) {
  const PriceList list = LeastPricesInLayers(model, strategy.layout.pipeline, prices);
  const auto least_of = [&](const Pass& pass) {
    return LeastOfPass(pass, list, prices.counts_routed_work, strategy.overlap.expert);
  };
  std::vector<double> compute_s;
  for (Unit& unit : model.units) {
    const LeastMicrobatch forward = least_of(unit.forward);
    LeastMicrobatch backward = least_of(unit.backward);
    if (strategy.schedule->splits_backward) {
      const LeastMicrobatch inputs = least_of(unit.input_gradient);
      const LeastMicrobatch weights = least_of(unit.weight_gradient);
      backward = {std::min(backward.elapsed_s, inputs.elapsed_s + weights.elapsed_s),
                  std::min(backward.compute_s, inputs.compute_s + weights.compute_s)};
    }
    unit.forward.cost = {.compute_s = forward.elapsed_s};
    unit.backward.cost = {.compute_s = backward.elapsed_s};
    compute_s.push_back(forward.compute_s + backward.compute_s);
  }
  LeastMicrobatch whole;
  for (const std::vector<int>& position : model.positions) {
    for (const int index : position) {
      const Unit& unit = model.units[index];
      whole.elapsed_s += unit.forward.cost.compute_s + unit.backward.cost.compute_s;
      whole.compute_s += compute_s[index];
    }
  }
  return whole;
}

double LonePipelineSeconds(const StagedModel& model, const Strategy& strategy,
                           const TransferSeconds& closed_forms, const LeastPrices& prices) {
  const int stages = strategy.layout.pipeline;
  TransferNumbers numbers;
  std::vector<LoneRank> ranks;
  ranks.reserve(stages);
  for (int stage = 0; stage < stages; ++stage) {
    ranks.emplace_back(BuildStageProgram(model, strategy, closed_forms, stage, numbers),
                       prices.counts_routed_work);
  }
  std::vector<sim::Transfer> transfers(numbers.size());
  for (const auto& [transfer, number] : numbers) transfers[number] = transfer;
  for (int stage = 0; stage < stages; ++stage) {
    ranks[stage].Connect(strategy, stage, ranks, transfers, prices);
  }
  // Activations travel one way and gradients the other, so the stages take turns in both orders.
  for (bool moved = true; moved;) {
    moved = false;
    for (LoneRank& rank : ranks) moved |= rank.Advance();
    for (auto rank = ranks.rbegin(); rank != ranks.rend(); ++rank) moved |= rank->Advance();
  }
  return std::ranges::max_element(ranks, {}, &LoneRank::now_s)->now_s();
}

}  // namespace goodputsim::workloads
