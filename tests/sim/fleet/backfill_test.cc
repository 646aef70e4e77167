// What backfill promises, on seeded random jobs that only hold nodes.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <vector>

#include "sim/fleet/fleet.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/fleet/log_checker.h"

namespace goodputsim::sim {
namespace {

using testing::HasSubstr;

constexpr int kBlockNodes = 4;

// Jobs come in the order of their numbers. With `plain` they take whole nodes anywhere, and their
// runtimes are known.
FleetModel RandomHolders(int seed, const SchedulingPolicy& policy, bool plain) {
  Dice dice(seed);
  FleetModel model = {.nodes = kBlockNodes * dice.Between(1, 4), .accelerators_per_node = 4};
  model.rules.policy = &policy;
  PlacementRules& placement = model.rules.placement;
  placement.kind = static_cast<PlacementRules::Kind>(plain ? 0 : dice.Between(0, 2));
  if (placement.kind != PlacementRules::Kind::kBestFit) {
    std::vector<int32_t> blocks;
    for (int node = 0; node < model.nodes; ++node) blocks.push_back(node / kBlockNodes);
    placement.levels = {NodeLevel::Of(blocks), NodeLevel::Of(std::vector<int32_t>(model.nodes))};
  }
  RunDuration submit;
  for (int count = dice.Between(5, 40); count > 0; --count) {
    submit += RunDuration::Seconds(dice.Between(0, 6));
    FleetJob job = {submit, RunDuration::Seconds(dice.Between(1, 30))};
    job.accelerators = 4 * dice.Between(1, dice.OneIn(3) ? model.nodes : kBlockNodes);
    if (!plain && dice.OneIn(3)) job.accelerators = dice.Between(1, 3);
    if (!plain && dice.OneIn(2))
      job.limit = job.runtime + RunDuration::Seconds(dice.Between(0, 30));
    model.jobs.push_back(job);
  }
  return model;
}

bool HasRoom(const FleetModel& model, const std::vector<int>& held, int64_t accelerators) {
  if (accelerators < 4) return std::ranges::min(held) + accelerators <= 4;
  const bool in_block =
      model.rules.placement.kind == PlacementRules::Kind::kBlock && accelerators <= 4 * kBlockNodes;
  const int span = in_block ? kBlockNodes : model.nodes;
  for (auto first = held.begin(); first != held.end(); first += span) {
    if (4 * std::count(first, first + span, 0) >= accelerators) return true;
  }
  return false;
}

// When the job could start if all that ran when it became the head kept to their limits.
RunDuration ShadowTime(const FleetModel& model, const FleetOutcome& outcome, int head) {
  RunDuration since = model.jobs[head].submit;
  for (int job = 0; job < head; ++job) since = std::max(since, outcome.jobs[job].start);
  std::vector<int> held(model.nodes);
  std::multimap<RunDuration, const Allocation*> ends;
  for (const FleetEvent& event : outcome.events) {
    if (event.kind != FleetEvent::Kind::kStart || event.job == head) continue;
    const bool ran = event.job < head || event.time < since;
    if (!ran || outcome.jobs[event.job].finish <= since) continue;
    const FleetJob& job = model.jobs[event.job];
    ends.emplace(event.time + (job.limit.never() ? job.runtime : job.limit), &event.nodes);
    for (const int node : event.nodes.nodes) held[node] += event.nodes.each;
  }
  for (auto next = ends.begin(); !HasRoom(model, held, model.jobs[head].accelerators); ++next) {
    since = next->first;
    for (const int node : next->second->nodes) held[node] -= next->second->each;
  }
  return since;
}

// Returns the number of heads that start after their shadow time.
int DelayedHeads(const SchedulingPolicy& policy, int seeds) {
  int delayed = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const FleetModel model = RandomHolders(seed, policy, /*plain=*/false);
    const FleetOutcome outcome = SimulateFleet(model, 0, INT64_MAX).value();
    EXPECT_EQ(LogChecker(model, outcome).FirstViolation(), "") << policy.name << " " << seed;
    for (int job = 0; job < std::ssize(model.jobs); ++job)
      delayed += outcome.jobs[job].start > ShadowTime(model, outcome, job) ? 1 : 0;
  }
  return delayed;
}

TEST(Backfill, NeverDelaysTheHeadOfTheQueue) {
  EXPECT_EQ(DelayedHeads(kEasy, 200), 0);
  EXPECT_EQ(DelayedHeads(kConservative, 50), 0);
  EXPECT_GT(DelayedHeads(kBestEffort, 10), 0);
}

// Each job in turn takes the first seconds in which those before it leave enough nodes.
std::vector<double> StartsOnACalendar(const FleetModel& model, bool in_order) {
  std::vector<int64_t> free(2000, int64_t{model.nodes} * model.accelerators_per_node);
  std::vector<double> starts;
  for (const FleetJob& job : model.jobs) {
    const double earliest =
        std::max(job.submit.seconds(), in_order && !starts.empty() ? starts.back() : 0);
    const auto length = static_cast<int>(job.runtime.seconds());
    const auto first = std::search_n(free.begin() + static_cast<int>(earliest), free.end(), length,
                                     job.accelerators, std::greater_equal());
    std::for_each_n(first, length, [&](int64_t& left) { left -= job.accelerators; });
    starts.push_back(static_cast<double>(first - free.begin()));
  }
  return starts;
}

TEST(Backfill, ConservativeDelaysNoEarlierJobAndFifoPassesNone) {
  for (int seed = 0; seed < 200; ++seed) {
    const bool in_order = seed % 4 == 0;
    const FleetModel model = RandomHolders(seed, in_order ? kFifo : kConservative, /*plain=*/true);
    const FleetOutcome outcome = SimulateFleet(model, 0).value();
    std::vector<double> starts;
    for (const JobOutcome& job : outcome.jobs) starts.push_back(job.start.seconds());
    ASSERT_EQ(starts, StartsOnACalendar(model, in_order)) << seed;
  }
}

TEST(LogChecker, CatchesALogThatIsWrong) {
  const RunDuration ten = RunDuration::Seconds(10);
  const FleetModel model = {.nodes = 4,
                            .jobs = {{.submit = {}, .runtime = ten, .accelerators = 2},
                                     {.submit = {}, .runtime = ten, .accelerators = 2}}};
  const auto violation = [&](auto spoil) {
    FleetOutcome outcome = SimulateFleet(model, 0, INT64_MAX).value();
    spoil(outcome, outcome.events[3].nodes.nodes);
    return LogChecker(model, outcome).FirstViolation();
  };
  EXPECT_EQ(violation([](auto&, auto&) {}), "");
  EXPECT_THAT(violation([](auto&, auto& nodes) { nodes = {1, 2}; }), HasSubstr("held twice"));
  EXPECT_THAT(violation([](auto&, auto& nodes) { nodes = {2}; }), HasSubstr("in part"));
  EXPECT_THAT(violation([](auto& all, auto&) { all.time.stranded += 1; }), HasSubstr("sum"));
  EXPECT_THAT(violation([](auto& all, auto&) { all.events.pop_back(); }), HasSubstr("ends"));
}

}  // namespace
}  // namespace goodputsim::sim
