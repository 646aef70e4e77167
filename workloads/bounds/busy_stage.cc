#include "workloads/bounds/busy_stage.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "workloads/training/buckets.h"

namespace goodputsim::workloads {
namespace {

double SecondsOf(std::span<const ByPassKind> counts, std::span<const ByPassKind> seconds) {
  double sum = 0;
  for (size_t chunk = 0; chunk < counts.size(); ++chunk) {
    sum +=
        std::inner_product(counts[chunk].begin(), counts[chunk].end(), seconds[chunk].begin(), 0.0);
  }
  return sum;
}

}  // namespace

StageOrder StageOrder::Of(const Strategy& strategy, int stage) {
  const std::vector<Action> actions =
      strategy.schedule->order(strategy.shape(), stage, std::numeric_limits<size_t>::max());
  const auto is_forward = [](const Action& action) { return action.kind == PassKind::kForward; };
  const auto is_backward = [](const Action& action) {
    return action.kind == PassKind::kBackward || action.kind == PassKind::kInputGradient;
  };
  StageOrder order;
  order.starts[1].place = std::ranges::find_if(actions, is_backward) - actions.begin();
  order.ends[0].place =
      actions.rend() - std::find_if(actions.rbegin(), actions.rend(), is_forward) - 1;
  order.ends[1].place =
      actions.rend() - std::find_if(actions.rbegin(), actions.rend(), is_backward) - 1;
  order.all.resize(strategy.chunks_per_stage());
  order.rounds.resize(order.all.size());
  int last_with_gradients = -1;
  for (size_t place = 0; place < actions.size(); ++place) {
    const Action& action = actions[place];
    for (Mark* mark : {&order.starts[0], &order.starts[1], &order.ends[0], &order.ends[1]}) {
      if (mark->place == place) *mark = {action.chunk, action.kind, place, order.all};
    }
    ++order.all[action.chunk][Index(action.kind)];
    if (action.kind != PassKind::kBackward && action.kind != PassKind::kWeightGradient) continue;
    if (strategy.virtual_stages == 1 || action.chunk != last_with_gradients) {
      ++order.rounds[action.chunk];
    }
    last_with_gradients = action.chunk;
  }
  return order;
}

BusyStage BoundByPasses(const StagedModel& model, const Strategy& strategy, int stage,
                        const StageOrder& order, std::span<const LeastUnit> units, double slowdown,
                        const MicrobatchPath& path) {
  const std::vector<ByPassKind> pass_s = SecondsByChunk(model, strategy, stage, units, slowdown);
  double exchange_s = 0;
  for (int chunk = 0; strategy.overlap.expert && chunk < strategy.chunks_per_stage(); ++chunk) {
    for (const int unit : model.positions[strategy.PositionOf(stage, chunk)]) {
      exchange_s += SecondsOf({&order.all[chunk], 1}, {&units[unit].exchange_s, 1});
    }
  }
  const auto way = [&](const StageOrder::Mark& mark, auto part) {
    return (path.*part)(mark.kind == PassKind::kForward, strategy.PositionOf(stage, mark.chunk));
  };
  const double all_s = SecondsOf(order.all, pass_s);
  std::array<double, 2> from_end_s{};  // From the stage's first pass, if it never waits.
  for (size_t i = 0; i < order.ends.size(); ++i) {
    const StageOrder::Mark& end = order.ends[i];
    from_end_s[i] = SecondsOf(end.before, pass_s) + pass_s[end.chunk][Index(end.kind)] +
                    way(end, &MicrobatchPath::After);
  }
  BusyStage busy = {.passes_end_s = way(order.starts[0], &MicrobatchPath::Before) + exchange_s};
  for (const StageOrder::Mark& start : order.starts) {
    const double waited_s = way(start, &MicrobatchPath::Before) - SecondsOf(start.before, pass_s);
    busy.passes_end_s = std::max(busy.passes_end_s, waited_s + all_s);
    for (size_t i = 0; i < order.ends.size(); ++i) {
      if (start.place > order.ends[i].place) continue;
      busy.step_s = std::max(busy.step_s, waited_s + from_end_s[i]);
    }
  }
  busy.step_s = std::max(busy.step_s, busy.passes_end_s);
  return busy;
}

double PeerTrafficSeconds(const StagedModel& model, const Strategy& strategy,
                          const StageOrder& order, RankTimes times) {
  if (strategy.zero < 2) return 0;
  std::array<double, kChannelCount> busy_s{};
  for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
    // Each microbatch gathers on its way forward and again on its way back.
    const double gathers = 2 * order.all[chunk][Index(PassKind::kForward)];
    for (const Bucket& bucket :
         BucketsOf(model, strategy, strategy.PositionOf(times.rank.stage, chunk))) {
      double& seconds = busy_s[Index(bucket.channel)];
      seconds += order.rounds[chunk] * times(bucket.channel, Reduction(model, strategy, bucket));
      if (strategy.zero == 3) seconds += gathers * times(bucket.channel, Gather(model, bucket));
    }
  }
  return std::ranges::max(busy_s);
}

}  // namespace goodputsim::workloads
