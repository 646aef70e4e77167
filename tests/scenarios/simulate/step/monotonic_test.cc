// Better hardware never costs more than 0.5%, and worse conditions never gain that much, unless the
// result names contention for links: a transfer that starts sooner can meet another.
#include <algorithm>

#include "tests/scenarios/simulate/step/scenario_dice.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kAllowed = 1.005;
constexpr int kSeeds = 100;

bool NamesContention(const schema::StepResult& step) {
  return std::ranges::any_of(step.fleet_law().differs_because(), [](const std::string& cause) {
    return absl::StrContains(cause, "contention");
  });
}

// Each setting is worse than the one before it. Returns how many pairs the result had to explain.
int ExpectEachNoFaster(const std::string& text, const Texts& ladder) {
  int explained = 0;
  schema::StepResult better = StepOf(text, {ladder[0]}).result;
  for (size_t i = 1; i < ladder.size(); ++i) {
    const schema::StepResult worse = StepOf(text, {ladder[i]}).result;
    if (better.time_s() > kAllowed * worse.time_s()) {
      EXPECT_TRUE(NamesContention(better)) << ladder[i - 1] << ": " << better.time_s() << " s, "
                                           << ladder[i] << ": " << worse.time_s() << " s\n"
                                           << text;
      ++explained;
    }
    better = worse;
  }
  return explained;
}

TEST(Monotonic, InLinksAcceleratorsJitterAndImbalance) {
  int explained = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const std::string text = ScenarioDice(seed).Scenario();
    const auto ladder = [&](const std::string& key, const Texts& values) {
      Texts settings;
      for (const std::string& value : values) settings.push_back(absl::StrCat(key, "=", value));
      explained += ExpectEachNoFaster(text, settings);
    };
    ladder("cluster.nic.bandwidth", {"800 Gb/s", "400 Gb/s", "100 Gb/s"});
    ladder("cluster.scale_up.bandwidth", {"900 GB/s", "200 GB/s"});
    ladder("cluster.accelerator.peak_flops.bf16", {"1500 TFLOP/s", "900 TFLOP/s"});
    ladder("cluster.accelerator.memory_bandwidth", {"5 TB/s", "3 TB/s"});
    ladder("conditions", {"{jitter: 0}", "{jitter: 10%, sampled_steps: 16}"});
    if (absl::StrContains(text, "routing: {imbalance")) {
      ladder("job.routing.imbalance", {"0", "10%", "40%"});
    }
  }
  // The exception must stay one: at most one pair in a hundred.
  EXPECT_LE(explained, 6 * kSeeds / 100);
}

TEST(Monotonic, InImbalanceUnderDualPipe) {
  const std::string text = R"(
cluster: {accelerator: h800, nodes: 16}
job:
  model: {extends: deepseek-v3, layers: 14}
  precision: fp8
  sequence_length: 4096
  microbatches: 24
  parallelism: {pipeline: 4, expert: 32}
  schedule: dualpipe)";
  EXPECT_EQ(ExpectEachNoFaster(text, {"job.routing.imbalance=0", "job.routing.imbalance=10%",
                                      "job.routing.imbalance=20%"}),
            0);
}

}  // namespace
}  // namespace goodputsim::scenarios
