#include "workloads/neighbours/longer_layers.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace goodputsim::workloads {
namespace {

constexpr int kLayersInOne = 4;

// A delay, and then a transfer that is waited for at once.
struct Blocking {
  Duration delay;
  int32_t port;
  int32_t transfer;
  size_t end;  // In the block's operations.
};

// As many as follow one another from `at` on, up to `most`.
std::vector<Blocking> BlockingFrom(std::span<const sim::Operation> operations, size_t at,
                                   size_t most) {
  using enum sim::Operation::Kind;
  std::vector<Blocking> run;
  while (run.size() < most) {
    Duration delay;
    for (; at < operations.size() && operations[at].kind == kDelay; ++at)
      delay += operations[at].time;
    if (at + 2 > operations.size()) break;
    const sim::Operation& post = operations[at];
    const sim::Operation& wait = operations[at + 1];
    if (post.kind != kPost || wait.kind != kWait || wait.target != post.target ||
        wait.argument != 0)
      break;
    at += 2;
    run.push_back({delay, post.target, post.argument, at});
  }
  return run;
}

constexpr size_t kMostInALayer = 4;

// The transfers of one layer, if `run` begins with enough layers that are alike. Otherwise 0.
size_t PeriodOf(std::span<const Blocking> run) {
  const auto same = [](const Blocking& a, const Blocking& b) {
    return a.port == b.port && a.transfer == b.transfer;
  };
  for (size_t period = 1; period * kLayersInOne <= run.size(); ++period) {
    const size_t rest = period * (kLayersInOne - 1);
    if (std::ranges::equal(run.first(rest), run.subspan(period, rest), same)) return period;
  }
  return 0;
}

// The long form of transfer t is `transfers` + t.
bool LengthenBlock(sim::Block& block, int32_t transfers) {
  const std::vector<sim::Operation> usual = std::exchange(block.operations, {});
  for (size_t at = 0; at < usual.size();) {
    const std::vector<Blocking> run = BlockingFrom(usual, at, kMostInALayer * kLayersInOne);
    const size_t period = PeriodOf(run);
    if (period == 0) {
      block.operations.push_back(usual[at++]);
      continue;
    }
    for (size_t place = 0; place < period; ++place) {
      Duration delay;
      for (size_t layer = 0; layer < kLayersInOne; ++layer)
        delay += run[layer * period + place].delay;
      block.operations.insert(
          block.operations.end(),
          {sim::Operation::Delay(delay, sim::Activity::kCompute),
           sim::Operation::Post(run[place].port, transfers + run[place].transfer),
           sim::Operation::Wait(run[place].port)});
    }
    at = run[period * kLayersInOne - 1].end;
  }
  return block.operations.size() < usual.size();
}

void AddLongTransfers(sim::Traffic& traffic, int32_t transfers) {
  const std::vector<sim::RoutedTransfer> usual = std::exchange(traffic.transfers, {});
  for (sim::Range& carried : traffic.group_transfers) {
    const uint32_t first = sim::NextIndex(traffic.transfers);
    std::ranges::copy(carried.Of(usual), std::back_inserter(traffic.transfers));
    for (const sim::RoutedTransfer& routed : carried.Of(usual)) {
      const uint32_t first_phase = sim::NextIndex(traffic.phases);
      for (uint32_t p = routed.phases.begin; p < routed.phases.end; ++p) {
        const auto [route, bytes, latency, max_rate] = traffic.phases[p];
        traffic.phases.push_back(
            {route, bytes * kLayersInOne, latency.Times(kLayersInOne), max_rate});
      }
      traffic.transfers.push_back({transfers + routed.transfer,
                                   {first_phase, sim::NextIndex(traffic.phases)},
                                   {},
                                   routed.uncontended.Times(kLayersInOne)});
    }
    carried = {first, sim::NextIndex(traffic.transfers)};
  }
}

}  // namespace

bool LengthenLayers(PlacedStep& step) {
  if (!step.traffic.connections.empty()) return false;
  std::vector<sim::Transfer>& transfers = step.workload.transfers;
  const auto count = static_cast<int32_t>(transfers.size());
  bool lengthened = false;
  for (sim::Program& program : step.workload.programs) {
    for (sim::Block& block : program.blocks) lengthened = LengthenBlock(block, count) || lengthened;
  }
  if (!lengthened) return false;
  // From here on only their numbers matter. The sign keeps them apart from the others.
  for (int32_t t = 0; t < count; ++t) {
    sim::Transfer longer = transfers[t];
    longer.streams = -longer.streams;
    transfers.push_back(longer);
  }
  AddLongTransfers(step.traffic, count);
  return true;
}

}  // namespace goodputsim::workloads
