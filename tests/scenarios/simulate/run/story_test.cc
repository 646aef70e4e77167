// A story's captions against the result of the same run.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "tests/scenarios/simulate/run/told_run.h"

namespace goodputsim::scenarios::story_test {
namespace {

using testing::HasSubstr;

std::vector<std::string> CaptionsBetween(const Simulation& simulation, double from_s, double to_s) {
  std::vector<std::string> captions;
  for (const schema::RunEvent& event : simulation.run->story.events) {
    if (event.time_s() >= from_s && event.time_s() <= to_s && event.kind() != "restart")
      captions.push_back(event.caption());
  }
  return captions;
}

TEST(Story, AnOutageOfTwoFailuresCostsWhatBothDid) {
  const auto simulation = TellRun(
      kRunOfFourSaves,
      {{"failures.incidents", "[{at: 2500 s, node: 3}, {at: 2550 s, node: 5, repair: 200 s}]"}});
  ASSERT_TRUE(simulation.ok()) << simulation.status();
  EXPECT_THAT(
      CaptionsBetween(*simulation, 2500, 2750),
      testing::ElementsAre(
          "Node 3 crashes (incident).",
          "The job falls back to step 200 and loses 5.00 min of work.",
          "Node 5 crashes (incident).", "A spare replaces node 5.", "The recovery starts again.",
          "Training resumes at 10.0 s a step. The outage cost 7.50 min: 5.00 min of lost "
          "work and 2.50 min down, over 2 stops.",
          "Node 5 is repaired, and joins the spares."));
  EXPECT_THAT(simulation->run->story.csv, testing::ContainsRegex("\n2650,resume,[^\n]*,450\n"));
}

std::string RandomScenario(int seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](std::vector<const char*> options) {
    return options[random() % options.size()];
  };
  std::string sources = "{mttf: 10 d, repair: 5 h}";
  for (const char* source :
       {"{name: stuck, mttf: 20 d, effect: hang, repair: 0}",
        "{name: ecc, component: accelerator, mttf: 300 d, effect: corruption, repair: 2 h}",
        "{name: hot, mttf: 20 d, effect: slow, slowdown: 1.5, repair: 9 h, evict_after: 1 h}",
        "{name: update, mttf: 30 d, effect: maintenance, repair: 2 h}",
        "{name: power, mttf: 30 d, burst: 3, repair: 3 h}",
        "{name: bug, component: job, mttf: 2 d}", "{component: rack, mttf: 40 d, repair: 1 h}"}) {
    if (random() % 2 == 0) absl::StrAppend(&sources, ", ", source);
  }
  std::string text = absl::StrCat("seed: ", seed, "\nreplications: 1\n");
  text += "cluster: {accelerator: h100-sxm, nodes: 32";
  text += one_of({"", ", scale_up: {domain: 32}, placement: {kind: aligned, group: 16}"});
  text += "}\njob: {step_time: 7 s, ";
  text += one_of({"duration: 8 d}\n", "steps: 70000}\n"});
  absl::StrAppend(&text, "failures: {sources: [", sources, "]}\ncheckpoint: ");
  text += one_of({"{interval: 1 h, write_time: 2 min}", "{write_time: 5 min, stall: 5 s}",
                  "{mode: peer_memory, interval: 5 min, write_time: 9 s, stall: 1 s, tiers: "
                  "[{interval: 3 h, write_time: 4 min}]}"});
  text += "\nrecovery: {restart: 20 min";
  text += one_of({"", ", spare_nodes: 0", ", spare_nodes: 2", ", spare_nodes: 4, repair_crews: 3"});
  text += one_of({"", ", when_empty: shrink", ", scope: replica, replicas: 4",
                  ", state: peer, replicas: 4", ", in_process: {restart: 10 s}",
                  ", quarantine: {after: 2, duration: 6 h}"});
  return text + "}\n";
}

void ExpectCostsOfResult(const std::vector<schema::RunEvent>& events,
                         const schema::RunResult& run) {
  double lost_s = 0;
  double down_s = 0;
  double lost_in_outage_s = 0;
  double stopped_at_s = -1;
  for (const schema::RunEvent& event : events) {
    if (event.kind() == "interrupt" || event.kind() == "discard") {
      lost_in_outage_s += event.cost_s();
      if (stopped_at_s < 0) stopped_at_s = event.time_s();
    }
    if (event.cost_s() > 0) {
      EXPECT_THAT(event.caption(), HasSubstr(FormatSeconds(event.cost_s())));
    }
    if (event.kind() != "resume" && event.kind() != "finish") continue;
    EXPECT_NEAR(event.cost_s(), event.lost_work_s() + event.down_s(), 1e-6);
    if (stopped_at_s >= 0) {
      EXPECT_NEAR(event.lost_work_s(), lost_in_outage_s, 1e-6) << event.time_s();
      EXPECT_NEAR(event.down_s(), event.time_s() - stopped_at_s, 1e-6) << event.time_s();
    }
    lost_s += event.lost_work_s();
    down_s += event.down_s();
    lost_in_outage_s = 0;
    stopped_at_s = -1;
  }
  const schema::RunBreakdown& parts = run.breakdown_s();
  EXPECT_NEAR(lost_s, parts.lost_work(), 1e-5);
  EXPECT_NEAR(down_s,
              parts.detection() + parts.waiting() + parts.restart() + parts.load() + parts.warmup(),
              1e-5);
  EXPECT_EQ(events.back().interruptions(), run.interruptions().mean());
}

// A node leaves only at the instant at which a caption has named it, and comes back only once.
void ExpectNodesAccountedFor(const std::vector<schema::RunEvent>& events) {
  std::set<int64_t> struck;
  std::set<int64_t> empty;
  std::multiset<int64_t> away;
  for (size_t i = 0; i < events.size(); ++i) {
    const schema::RunEvent& event = events[i];
    const std::string& kind = event.kind();
    if (kind == "fault" || kind == "found" || kind == "due" || kind == "evict")
      struck = {event.nodes().begin(), event.nodes().end()};
    if (event.has_repaired_from()) {
      ASSERT_FALSE(away.extract(event.repaired_from()).empty());
    }
    if (kind == "trade") empty.insert(event.nodes(1));
    const bool fills = (kind == "repaired" || kind == "trade" || kind == "swap") &&
                       !event.nodes().empty() && empty.erase(event.nodes(0)) > 0;
    if (kind == "vacant" || (kind == "swap" && !fills)) {
      EXPECT_TRUE(struck.contains(event.nodes(0))) << event.time_s() << event.caption();
      EXPECT_THAT(event.caption(), HasSubstr(absl::StrCat("node ", event.nodes(0), ".")));
      away.insert(event.nodes(0));
      EXPECT_TRUE(kind == "swap" || empty.insert(event.nodes(0)).second);
    }
    if (i + 1 < events.size() && events[i + 1].time_s() == event.time_s()) continue;
    struck.clear();
    ASSERT_EQ(std::ssize(away), event.nodes_down()) << event.time_s();
    EXPECT_LE(empty.size(), away.size());
  }
}

TEST(Story, CaptionsAddUpToTheResultInRandomScenarios) {
  std::set<std::string> kinds;
  int overlaps = 0;
  for (int seed = 1; seed <= 60; ++seed) {
    const std::string text = RandomScenario(seed);
    SCOPED_TRACE(text);
    const auto simulation = TellRun(text);
    ASSERT_TRUE(simulation.ok()) << simulation.status();
    const std::vector<schema::RunEvent>& events = simulation->run->story.events;
    ExpectCostsOfResult(events, simulation->result.run());
    ExpectNodesAccountedFor(events);
    for (const schema::RunEvent& event : events) {
      kinds.insert(event.kind());
      overlaps += absl::EndsWith(event.caption(), " stops.") ? 1 : 0;
    }
    if (HasFailure()) return;
  }
  EXPECT_GT(overlaps, 60);
  EXPECT_THAT(kinds, testing::IsSupersetOf({"vacant", "wait", "discard", "quarantine", "move",
                                            "trade", "evict", "found", "due"}));
}

}  // namespace
}  // namespace goodputsim::scenarios::story_test
