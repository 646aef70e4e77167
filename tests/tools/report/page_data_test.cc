#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/node.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"
#include "tools/report/chrome_trace.h"
#include "tools/report/draw.h"
#include "tools/report/recording.h"

namespace goodputsim::tools {
namespace {

using scenarios::Node;
using scenarios::ParseJson;
using scenarios::ParseScenario;
using scenarios::Resolve;
using scenarios::SimulatedStep;
using scenarios::SimulateStep;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Spans = schema::TimelineDrawing::Spans;

// Four stages of two replicas, one rank to a node, at 50 GB/s.
schema::Scenario Pipeline(absl::string_view bytes = "", absl::string_view more = "",
                          int microbatches = 8) {
  return Resolve(ParseScenario(absl::StrCat(R"(
cluster: {accelerator: h100-sxm, nodes: 8, accelerators_per_node: 1, fabric: single_switch,
          collective_library: ideal}
job:
  synthetic: {forward: 10 ms, backward: 20 ms)",
                                            bytes, R"(}
  parallelism: {pipeline: 4}
  microbatches: )",
                                            microbatches, "\n", more))
                     .value())
      .value()
      .scenario;
}

workloads::PreparedStep Prepared(const schema::Scenario& scenario) {
  return PrepareStep(Resolve(scenario).value(), {}, /*watches_links=*/true).value();
}

SimulatedStep Recorded(const schema::Scenario& scenario, const Drawings& drawings) {
  const workloads::PreparedStep prepared = Prepared(scenario);
  return SimulateStep(scenario, prepared, {}, TimelineToRecord(prepared, drawings).value()).value();
}

schema::TimelineDrawing TimelineOf(const schema::Scenario& scenario, size_t max_spans = 10'000) {
  return DrawTimeline(Recorded(scenario, {.report = true}), max_spans);
}

double TicksOf(const Spans& spans) {
  return std::accumulate(spans.length().begin(), spans.length().end(), 0.0);
}

TEST(DrawTimeline, ShowsTheTextbookPipeline) {
  const schema::TimelineDrawing timeline = TimelineOf(Pipeline());
  EXPECT_NEAR(timeline.time_s(), (8 + 3) * 0.030, 1e-12);
  ASSERT_EQ(timeline.lanes_size(), 4);
  double critical_s = 0;
  for (int stage = 0; stage < 4; ++stage) {
    const schema::TimelineDrawing::Lane& lane = timeline.lanes(stage);
    EXPECT_EQ(lane.name(), absl::StrCat("stage ", stage));
    EXPECT_EQ(lane.passes().length_size(), 16);
    EXPECT_NEAR(TicksOf(lane.passes()) * timeline.tick_s(), 8 * 0.030, 1e-6);
    EXPECT_NEAR(static_cast<double>(lane.passes().gap(0)) * timeline.tick_s(), stage * 0.010, 1e-6);
    critical_s += TicksOf(lane.critical()) * timeline.tick_s();
  }
  EXPECT_NEAR(critical_s, timeline.time_s(), 1e-6);
  // The last stage takes each microbatch forward and straight back.
  const Spans& last = timeline.lanes(3).passes();
  for (int i = 0; i < 16; ++i) {
    EXPECT_EQ(last.microbatch(i), i / 2);
    EXPECT_EQ(timeline.kinds(last.kind(i)), i % 2 == 0 ? "forward" : "backward");
  }
}

TEST(DrawTimeline, FollowsThePipelineOfTheSlowestRank) {
  const schema::TimelineDrawing timeline =
      TimelineOf(Pipeline("", "conditions: {slow_ranks: [{rank: 5, slowdown: 2}]}"));
  std::vector<int64_t> ranks;
  for (const auto& lane : timeline.lanes()) ranks.push_back(lane.rank());
  EXPECT_THAT(ranks, ElementsAre(1, 3, 5, 7));
  EXPECT_NEAR(TicksOf(timeline.lanes(2).passes()) * timeline.tick_s(), 8 * 0.060, 1e-6);
}

TEST(DrawTimeline, MergesSpansAndKeepsTheirTime) {
  const schema::TimelineDrawing timeline = TimelineOf(Pipeline("", "", 500), 200);
  EXPECT_GT(timeline.merged_below_s(), 0);
  int spans = 0;
  for (const auto& lane : timeline.lanes()) {
    spans += lane.passes().length_size();
    EXPECT_NEAR(TicksOf(lane.passes()) * timeline.tick_s(), 500 * 0.030, 1e-3);
  }
  EXPECT_LE(spans, 200);
}

TEST(DrawFabric, ColoursEachLinkByItsBytes) {
  const SimulatedStep step = Recorded(Pipeline(", activation: 100 MB"), {.report = true});
  const auto nic_row = [&](size_t max_cells) {
    const schema::FabricDrawing fabric = DrawFabric(step, max_cells);
    return std::ranges::find(fabric.tiers(), "nic", &schema::FabricDrawing::Tier::name)->rows(0);
  };
  // An end stage sends 8 x 100 MB, and an inner one twice that.
  const double end = 0.8e9 / 50e9 / step.result.time_s();
  const auto near = [](double value) { return DoubleNear(value, 1e-5); };
  EXPECT_THAT(nic_row(4).peak(), ElementsAre(near(end), near(2 * end), near(2 * end), near(end)));
  EXPECT_THAT(nic_row(1).peak(), ElementsAre(near(2 * end)));
  EXPECT_THAT(nic_row(1).mean(), ElementsAre(near(1.5 * end)));
  EXPECT_EQ(nic_row(100).peak_size(), 8);
  EXPECT_EQ(nic_row(3).links(), 16);
}

TEST(DrawStory, ThinsCheckpointsAndCutsTheStory) {
  std::vector<schema::RunEvent> events(1000);
  for (int i = 0; i < 1000; ++i) {
    events[i].set_time_s(i);
    events[i].set_count(1);
    events[i].set_kind(i % 10 == 9 ? "fault" : "checkpoint");
  }
  const schema::StoryDrawing whole = DrawStory(events, 100, 900);
  EXPECT_EQ(whole.time_s_size(), 100);
  EXPECT_EQ(whole.checkpoints().time_s_size(), 900);
  const schema::StoryDrawing thinned = DrawStory(events, 100, 100);
  EXPECT_EQ(thinned.checkpoints().time_s_size(), 100);
  EXPECT_EQ(thinned.checkpoints_left_out(), 800);
  EXPECT_EQ(thinned.events_left_out(), 0);
  const schema::StoryDrawing cut = DrawStory(events, 50, 900);
  EXPECT_EQ(cut.time_s_size(), 50);
  EXPECT_EQ(cut.checkpoints().time_s_size(), 450);
  EXPECT_EQ(cut.events_left_out(), 500);
  EXPECT_EQ(cut.end_s(), 999);
  events[0].set_count(7);
  EXPECT_EQ(DrawStory(events, 100, 900).checkpoints_left_out(), 6);
}

class Trace {
 public:
  Trace(const schema::Scenario& scenario, const std::string& ranks) {
    const SimulatedStep step = Recorded(scenario, {.trace = true, .trace_ranks = ranks});
    root_ = ParseJson(ChromeTrace(step, ranks).value(), "trace").value();
  }
  std::vector<Node> Events(absl::string_view phase) const {
    std::vector<Node> events = root_.Find("traceEvents")->children;
    std::erase_if(events, [&](const Node& event) { return event.Find("ph")->text != phase; });
    return events;
  }
  std::set<int> Ranks() const {
    std::set<int> ranks;
    for (const Node& event : Events("X")) ranks.insert(std::stoi(event.Find("pid")->text) - 1);
    return ranks;
  }

 private:
  Node root_;
};

double NumberAt(const Node& node, absl::string_view key) { return std::stod(node.Find(key)->text); }

TEST(ChromeTrace, HoldsEachPassOfTheChosenRanks) {
  const Trace trace(Pipeline(), "");
  EXPECT_THAT(trace.Ranks(), ElementsAre(0, 2, 4, 6));
  std::map<std::string, double> microseconds;
  for (const Node& slice : trace.Events("X")) {
    if (slice.Find("cat")->text == "transfer") continue;
    microseconds[slice.Find("name")->text] += NumberAt(slice, "dur");
  }
  EXPECT_THAT(microseconds, ElementsAre(Pair("backward", 4 * 160'000), Pair("bubble", 4 * 90'000),
                                        Pair("compute", 4 * 240'000), Pair("forward", 4 * 80'000)));
  EXPECT_THAT(Trace(Pipeline(), "7, 1-3,2").Ranks(), ElementsAre(1, 2, 3, 7));
  EXPECT_EQ(Trace(Pipeline(), "all").Ranks().size(), 8);
}

TEST(ChromeTrace, DrawsAnArrowForEachSend) {
  const Trace trace(Pipeline(", activation: 100 MB"), "");
  const std::vector<Node> starts = trace.Events("s");
  const std::vector<Node> ends = trace.Events("f");
  ASSERT_EQ(starts.size(), 3 * 2 * 8);
  ASSERT_EQ(ends.size(), starts.size());
  int forward = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    EXPECT_EQ(starts[i].Find("id")->text, ends[i].Find("id")->text);
    EXPECT_GE(NumberAt(ends[i], "ts") - NumberAt(starts[i], "ts"), 2000);  // 100 MB at 50 GB/s.
    forward += NumberAt(ends[i], "pid") > NumberAt(starts[i], "pid") ? 1 : 0;
  }
  EXPECT_EQ(forward, 3 * 8);
}

TEST(ChromeTrace, CountersAddUpToTheBytesSent) {
  // Rank 0 sends 800 MB, and its neighbour receives that and as much again from the next stage.
  std::map<std::string, std::vector<Node>> counters;
  for (const Node& sample : Trace(Pipeline(", activation: 100 MB"), "0").Events("C")) {
    counters[sample.Find("name")->text].push_back(sample);
  }
  std::multiset<double> gigabytes;
  for (const auto& [name, samples] : counters) {
    double sum = 0;
    for (size_t i = 1; i < samples.size(); ++i) {
      const double seconds = (NumberAt(samples[i], "ts") - NumberAt(samples[i - 1], "ts")) / 1e6;
      sum += seconds * 50 * NumberAt(*samples[i - 1].Find("args"), "percent") / 100;
    }
    gigabytes.insert(sum);
  }
  EXPECT_THAT(gigabytes, ElementsAre(DoubleNear(0.8, 1e-3), DoubleNear(1.6, 1e-3)));
}

TEST(TimelineToRecord, RefusesBadRanksByTheirFlag) {
  const schema::Scenario scenario = Pipeline();
  std::vector<std::string> keys;
  for (const char* list : {"8", "0-8", "-1", "3-1", "1,,2", "x", "1--2", "99999999999999999999"}) {
    keys.push_back(
        KeyOf(TimelineToRecord(Prepared(scenario), {.trace = true, .trace_ranks = list}).status()));
  }
  EXPECT_THAT(keys, Each("--trace-ranks"));
  EXPECT_THAT(
      TimelineToRecord(Prepared(scenario), {.trace = true, .trace_ranks = "8"}).status().ToString(),
      HasSubstr("ranks 0 to 7"));
  EXPECT_EQ(KeyOf(TimelineToRecord(Prepared(scenario), {.trace_ranks = "1"}).status()),
            "--trace-ranks");
  EXPECT_TRUE(TimelineToRecord(Prepared(scenario), {})->ranks.empty());
}

}  // namespace
}  // namespace goodputsim::tools
