#include "scenarios/studies/levers.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "scenarios/files/load.h"

namespace goodputsim::scenarios {
namespace {

std::vector<schema::Lever> LeversOf(const std::string& text) {
  const Resolved resolved = Resolve(ParseScenario(text).value()).value();
  const SimulatedStep step = SimulateOneStep(resolved, {}).value();
  return RankLevers(resolved, step, SimulateFromStep(resolved, step, {}).value(), {});
}

TEST(Levers, ADoubledNicHalvesAnExposedAllReduce) {
  const std::vector<schema::Lever> levers = LeversOf(R"(
    cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 1, collective_library: ideal,
              nic: {bandwidth: 1 GB/s}}
    job: {synthetic: {forward: 1 s, gradient: 1 GB}, overlap: {gradient: false}})");
  EXPECT_EQ(levers[0].name(), "NIC bandwidth");
  EXPECT_NEAR(levers[0].saved_s(), 0.5, 1e-4);
  EXPECT_NEAR(levers[0].saved_fraction(), 0.5 / 4, 1e-4);
  EXPECT_EQ(levers[1].saved_s(), 0);
  EXPECT_EQ(levers.back().not_tried_because(), "The job is a single step.");
}

TEST(Levers, BetweenSitesItIsTheLinkOrTheStreams) {
  // 1 GB takes 1 s on the link. A stream with 1 MB in each 20 ms takes 20 s.
  for (const auto& [streams, name, saved_s] : {std::tuple("1", "streams between sites", 10.0),
                                               std::tuple("100", "link between sites", 0.5)}) {
    const std::vector<schema::Lever> levers = LeversOf(std::string(R"(
      job: {synthetic: {forward: 1 s, gradient: 1 GB}, overlap: {gradient: false}}
      cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 1, collective_library: ideal,
                sites: {count: 2, bandwidth: 1 GB/s, latency: 10 ms, window: 1 MB, streams: )") +
                                                       streams + "}}");
    EXPECT_EQ(levers[0].name(), name);
    EXPECT_NEAR(levers[0].saved_s(), saved_s, 0.01);
  }
}

TEST(Levers, EachSavesWhatARunWithItsSettingsSaves) {
  const std::string text = R"(
    replications: 10
    cluster: {accelerator: h100-sxm, nodes: 8, accelerators_per_node: 2, placement: random,
              fabric: {kind: fat_tree, radix: 8, oversubscription: 3}}
    job: {synthetic: {forward: 1 s, gradient: 50 GB}, steps: 10k}
    failures: {sources: [{mttf: 40 h}, {name: gpu, component: accelerator, fit: 10M}]}
    checkpoint: {size: 2 TB})";
  const auto wall_s = [&](const std::vector<Setting>& settings) {
    return Simulate(ParseScenario(text, settings).value(), {})->run().wall_time_s().mean();
  };
  const std::vector<schema::Lever> levers = LeversOf(text);
  ASSERT_EQ(levers.size(), 7);
  EXPECT_TRUE(std::ranges::is_sorted(levers, std::greater(), &schema::Lever::saved_s));
  const double usual_s = wall_s({});
  for (const schema::Lever& lever : levers) {
    EXPECT_EQ(lever.not_tried_because(), "") << lever.name();
    std::vector<Setting> settings;
    for (const std::string& setting : lever.settings())
      settings.push_back(ParseSetting(setting).value());
    EXPECT_DOUBLE_EQ(lever.saved_s(), usual_s - wall_s(settings)) << lever.name();
  }
}

TEST(Levers, ThoseOfRacksPowerOffloadAndReplicasComeWhereTheyApply) {
  const std::vector<schema::Lever> levers = LeversOf(R"(
    replications: 10
    cluster: {accelerator: h100-sxm, nodes: 6, accelerators_per_node: 4, scale_up: {domain: 12},
              nic: {bandwidth: 20 Gb/s}, power_limit: 300 W}
    job:
      model: {layers: 2, hidden: 1024, heads: 8, vocab: 1024, experts: 8, top_k: 4, expert_ffn: 256}
      sequence_length: 8192
      global_batch: 192
      parallelism: {expert: 8, zero: 0}
      offload: optimizer
      tokens: 1T
    failures: {sources: [{mttf: 10 d}], lemons: {share: 17%, rate_factor: 100}})");
  for (const char* name : {"aligned placement", "power limit", "FP8 dispatch", "host link",
                           "recovery by replica", "quarantine"}) {
    const auto lever = std::ranges::find(levers, name, &schema::Lever::name);
    ASSERT_NE(lever, levers.end()) << name;
    EXPECT_GT(lever->saved_s(), 0) << name << ": " << lever->not_tried_because();
  }
}

TEST(Levers, FasterStorageHalvesAGivenWriteTime) {
  const std::vector<schema::Lever> levers = LeversOf(R"(
    cluster: {accelerator: h100-sxm, nodes: 1}
    job: {step_time: 10 s, steps: 101}
    checkpoint: {interval: 100 s, write_time: 8 s})");
  EXPECT_EQ(levers[0].name(), "storage");
  EXPECT_DOUBLE_EQ(levers[0].saved_s(), 10 * 4);
}

}  // namespace
}  // namespace goodputsim::scenarios
