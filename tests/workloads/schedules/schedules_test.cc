// One suite for every schedule, against a plain replay of its order with free transfers.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

constexpr size_t kAllActions = std::numeric_limits<size_t>::max();

class Replay {
 public:
  Replay(const Schedule& schedule, const PipelineShape& shape, const PassSeconds& pass)
      : schedule_(schedule), shape_(shape), pass_(pass), now_(shape.stages) {}

  // Unset if the stages wait for each other for ever.
  std::optional<double> Seconds() {
    std::vector<std::vector<Action>> left(shape_.stages);
    for (int stage = 0; stage < shape_.stages; ++stage) {
      left[stage] = schedule_.order(shape_, stage, kAllActions);
      std::ranges::reverse(left[stage]);
    }
    for (bool moved = true; moved;) {
      moved = false;
      for (int stage = 0; stage < shape_.stages; ++stage) {
        while (!left[stage].empty() && RunNext(stage, left[stage])) moved = true;
      }
    }
    if (!std::ranges::all_of(left, &std::vector<Action>::empty)) return std::nullopt;
    return std::ranges::max(now_);
  }

 private:
  using Event = std::tuple<PassKind, int, int>;  // With its microbatch and position.

  Event EventOf(int stage, const Action& action) const {
    return {action.kind == PassKind::kBackward ? PassKind::kInputGradient : action.kind,
            action.microbatch, schedule_.PositionOf(shape_, stage, action.chunk)};
  }

  std::vector<Event> NeedsOf(const Event& event) const {
    using enum PassKind;
    const auto [kind, microbatch, position] = event;
    std::vector<Event> needs;
    if (kind == kForward && position > 0) needs.emplace_back(kForward, microbatch, position - 1);
    if (kind != kForward) needs.emplace_back(kForward, microbatch, position);
    if (kind == kInputGradient && position + 1 < shape_.positions()) {
      needs.emplace_back(kInputGradient, microbatch, position + 1);
    }
    if (kind == kWeightGradient) needs.emplace_back(kInputGradient, microbatch, position);
    return needs;
  }

  // A fused pair starts when both have their inputs, and both end together.
  bool RunNext(int stage, std::vector<Action>& left) {
    using enum PassKind;
    const std::span<const Action> next = std::span(left).last(left.back().fused ? 2 : 1);
    double start = now_[stage];
    double seconds = 0;
    for (const Action& action : next) {
      for (const Event& need : NeedsOf(EventOf(stage, action))) {
        if (!ends_.contains(need)) return false;
        start = std::max(start, ends_[need]);
      }
      seconds += action.kind == kForward         ? pass_.forward
                 : action.kind == kBackward      ? pass_.backward()
                 : action.kind == kInputGradient ? pass_.input_gradient
                                                 : pass_.weight_gradient;
    }
    now_[stage] = start + seconds / shape_.virtual_stages;
    for (const Action& action : next) ends_[EventOf(stage, action)] = now_[stage];
    left.resize(left.size() - next.size());
    return true;
  }

  const Schedule& schedule_;
  PipelineShape shape_;
  PassSeconds pass_;
  std::vector<double> now_;
  std::map<Event, double> ends_;
};

std::string NameOfShape(const PipelineShape& shape) {
  return absl::StrCat("p=", shape.stages, " m=", shape.microbatches, " V=", shape.virtual_stages);
}

class EverySchedule : public testing::TestWithParam<size_t> {
 protected:
  static const Schedule& schedule() { return Schedules()[GetParam()]; }

  static std::vector<PipelineShape> Shapes() {
    std::vector<PipelineShape> shapes;
    for (const int stages : {1, 2, 3, 4, 6}) {
      for (const int microbatches : {1, 2, 3, 4, 5, 7, 8, 12, 14, 36}) {
        for (const int chunks : {1, 2, 3}) {
          const bool two_way =
              stages % 2 == 0 && chunks == 1 && microbatches % 2 == 0 && microbatches >= 2 * stages;
          if (two_way || !schedule().bidirectional)
            shapes.push_back({stages, microbatches, chunks});
        }
      }
    }
    return shapes;
  }
};

TEST_P(EverySchedule, RunsEachPassExactlyOnce) {
  for (const PipelineShape& shape : Shapes()) {
    std::map<std::tuple<PassKind, int, int>, int> runs;
    for (int stage = 0; stage < shape.stages; ++stage) {
      for (const Action& action : schedule().order(shape, stage, kAllActions)) {
        const int position = schedule().PositionOf(shape, stage, action.chunk);
        const bool whole = action.kind == PassKind::kBackward;
        ++runs[{whole ? PassKind::kInputGradient : action.kind, action.microbatch, position}];
        if (whole) ++runs[{PassKind::kWeightGradient, action.microbatch, position}];
      }
    }
    EXPECT_EQ(runs.size(), 3 * shape.microbatches * shape.positions()) << NameOfShape(shape);
    for (const auto& [pass, count] : runs) ASSERT_EQ(count, 1) << NameOfShape(shape);
  }
}

TEST_P(EverySchedule, NeverStallsAndIdlesAsItsFormSays) {
  const PassSeconds pass = {.forward = 1, .input_gradient = 1, .weight_gradient = 1};
  for (const PipelineShape& shape : Shapes()) {
    const std::optional<double> seconds = Replay(schedule(), shape, pass).Seconds();
    ASSERT_TRUE(seconds.has_value()) << NameOfShape(shape);
    const double idle = seconds.value_or(0) - 3 * shape.microbatches;
    const double form = schedule().bubble_seconds(shape, pass);
    if (shape.virtual_stages == 1 || shape.microbatches % shape.stages == 0) {
      EXPECT_NEAR(idle, form, 1e-9) << NameOfShape(shape);
    } else {
      EXPECT_GE(idle, form - 1e-9) << NameOfShape(shape);
    }
  }
}

TEST_P(EverySchedule, HoldsAtItsPeakWhatAWalkThroughAllOfItFinds) {
  for (const PipelineShape& shape : Shapes()) {
    const std::vector<double> sizes = {5, 3, 4};
    const std::span<const double> by_chunk(sizes.data(), schedule().ChunksPerStage(shape));
    for (int stage = 0; stage < shape.stages; ++stage) {
      double held = 0;
      double peak = 0;
      for (const Action& action : schedule().order(shape, stage, kAllActions)) {
        if (action.kind == PassKind::kInputGradient) continue;
        held += action.kind == PassKind::kForward ? sizes[action.chunk] : -sizes[action.chunk];
        peak = std::max(peak, held);
      }
      ASSERT_EQ(PeakHeld(schedule(), shape, stage, by_chunk), peak) << NameOfShape(shape);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Schedules, EverySchedule, testing::Range(size_t{0}, Schedules().size()),
                         [](const auto& one) { return std::string(Schedules()[one.param].name); });

// Narayanan et al. (2021), Qi et al. (2024) and the DeepSeek-V3 report, with F = 2, B = 5, W = 2.
TEST(Schedules, IdleAsTheirPapersSay) {
  const PassSeconds pass = {.forward = 2, .input_gradient = 3, .weight_gradient = 2};
  const auto idle = [&](const char* name, const PipelineShape& shape) {
    return Replay(*FindSchedule(name), shape, pass).Seconds().value_or(0) - 7 * shape.microbatches;
  };
  EXPECT_NEAR(idle("gpipe", {8, 16}), 7 * 7, 1e-9);
  EXPECT_NEAR(idle("1f1b", {8, 16}), 7 * 7, 1e-9);
  EXPECT_NEAR(idle("1f1b", {8, 16, 4}), 7 * 7 / 4.0, 1e-9);
  EXPECT_NEAR(idle("zero_bubble", {8, 16}), 7 * (2 + 3 - 2), 1e-9);
  EXPECT_LE(idle("dualpipe", {8, 16}), 3 * (7 + 5 - 3 * 2));
}

}  // namespace
}  // namespace goodputsim::workloads
