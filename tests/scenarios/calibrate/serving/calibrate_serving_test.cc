// The benchmarks are synthetic: simulations of a site whose costs are known, with another seed.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "scenarios/calibrate/calibrate.h"
#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kService[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
serving:
  model: llama3-8b
  replicas: 1
  engine:
    extends: vllm
    costs: {request_time: 10 ms, step_time: 1 ms, sequence_time: 5 us, launch_time: 200 us,
            kernels: {weights: 1, arithmetic: 1, decode_attention: 1, latency: 1}}
)";

std::vector<Setting> SiteCosts() {
  return {
      {"seed", "77"},
      {"serving.engine.costs.request_time", "40 ms"},
      {"serving.engine.costs.kernels", "{weights: 1.3, arithmetic: 1.25, decode_attention: 1.5}"}};
}

std::string Clients(int clients, int input, int output) {
  return absl::StrCat("{concurrency: ", clients, ", requests: ", 4 * clients + 8,
                      ", input_tokens: ", input, ", output_tokens: ", output, "}");
}

schema::Result Serve(const std::string& scenario, std::vector<Setting> settings,
                     const std::string& load) {
  settings.push_back({"serving.load", "null"});
  settings.push_back({"serving.load", load});
  const absl::StatusOr<schema::Scenario> parsed = ParseScenario(scenario, settings);
  EXPECT_TRUE(parsed.ok()) << parsed.status();
  return SimulateService(ResolveService(parsed.value()).value(), Options(), kNoExtras).value();
}

// A line of `vllm bench serve --append-result`. `more` are further fields, each with its comma.
std::string Measure(const std::string& load, const std::string& more = "",
                    const std::vector<Setting>& site = SiteCosts()) {
  const schema::Result result = Serve(kService, site, load);
  const schema::Load& asked = result.scenario().serving().load();
  const schema::ServingResult& run = result.serving();
  return absl::StrCat(
      "{", more,
      asked.has_rate() ? absl::StrCat(R"("request_rate": )", asked.rate())
                       : absl::StrCat(R"("max_concurrency": )", asked.concurrency()),
      R"(, "duration": )", run.duration_s(), R"(, "completed": )", run.completed(),
      R"(, "total_input_tokens": )", run.input_tokens(), R"(, "total_output_tokens": )",
      run.output_tokens(), R"(, "mean_ttft_ms": )", run.ttft_s().mean() * 1e3,
      R"(, "mean_tpot_ms": )", run.tpot_s().mean() * 1e3, "}\n");
}

std::string Saved(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + name;
  std::ofstream(path) << text;
  return path;
}

absl::StatusOr<Calibrated> Fit(const std::string& runs, const std::vector<Setting>& settings = {},
                               int threads = 1, const std::string& scenario = kService) {
  return Calibrate({{Saved("service.yaml", scenario), Saved("runs.json", runs)}, settings},
                   {.threads = threads});
}

// The warnings, or the error.
std::string Said(const absl::StatusOr<Calibrated>& fit) {
  return fit.ok() ? absl::StrJoin(fit->report.warnings(), "\n")
                  : "error: " + std::string(fit.status().message());
}

testing::AssertionResult Says(const absl::StatusOr<Calibrated>& fit, absl::string_view words) {
  return testing::AssertionResult(absl::StrContains(Said(fit), words)) << Said(fit);
}

std::string VariedRuns() {
  return Measure(Clients(1, 128, 64)) + Measure(Clients(2, 4096, 32)) +
         Measure(Clients(16, 1024, 128)) + Measure(Clients(48, 4096, 256)) +
         Measure(Clients(64, 128, 128));
}

TEST(CalibrateServing, RecoversKnownCostsAndPredictsAnotherLoad) {
  const absl::StatusOr<Calibrated> fit = Fit(VariedRuns());
  ASSERT_TRUE(fit.ok()) << fit.status();
  EXPECT_EQ(Said(fit), "");
  const schema::ServingEngine engine = ParseScenario(fit->yaml).value().serving().engine();
  // Each lies at least twice as near to the site's value as it started.
  EXPECT_NEAR(engine.costs().request_time(), 0.04, 0.015);
  EXPECT_NEAR(engine.costs().kernels().weights(), 1.3, 0.15);
  EXPECT_NEAR(engine.costs().kernels().arithmetic(), 1.25, 0.125);
  EXPECT_NEAR(engine.costs().kernels().decode_attention(), 1.5, 0.25);
  EXPECT_EQ(absl::StrJoin(engine.calibrated_on(), ","), "h100-sxm");

  double largest = 0;
  for (const schema::Calibration::Benchmark& run : fit->report.benchmarks()) {
    for (const double tpot_s : {run.after().tpot_s(), run.held_out().tpot_s()})
      largest = std::max(largest, std::abs(tpot_s / run.measured().tpot_s() - 1));
  }
  EXPECT_NEAR(engine.calibration_error(), largest, 0.05 * largest);
  EXPECT_LT(largest, 0.08);

  const std::string other = "{rate: 6/s, requests: 300, input_tokens: 2000, output_tokens: 200}";
  const schema::ServingResult truth = Serve(kService, SiteCosts(), other).serving();
  const schema::ServingResult before = Serve(kService, {{"seed", "77"}}, other).serving();
  const schema::ServingResult after = Serve(fit->yaml, {{"seed", "77"}}, other).serving();
  EXPECT_LT(before.tpot_s().mean() / truth.tpot_s().mean(), 0.85);
  EXPECT_NEAR(after.tpot_s().mean() / truth.tpot_s().mean(), 1, 0.05);
  EXPECT_NEAR(after.ttft_s().mean() / truth.ttft_s().mean(), 1, 0.1);
}

TEST(CalibrateServing, FindsAHostThatIsSlowerThanTheKernels) {
  const std::vector<Setting> site = {{"serving.engine.costs.step_time", "20 ms"}};
  const absl::StatusOr<Calibrated> fit =
      Fit(Measure(Clients(1, 128, 64), "", site) + Measure(Clients(8, 2048, 64), "", site) +
          Measure(Clients(32, 512, 128), "", site));
  ASSERT_TRUE(fit.ok()) << fit.status();
  const schema::ServingEngine engine = ParseScenario(fit->yaml).value().serving().engine();
  EXPECT_NEAR(engine.costs().step_time(), 0.02, 0.001);
  EXPECT_NEAR(engine.costs().kernels().weights(), 1, 0.1);
}

TEST(CalibrateServing, LeavesCostsThatAreRight) {
  const absl::StatusOr<Calibrated> fit = Fit(Measure(Clients(8, 512, 64), "", {}));
  ASSERT_TRUE(fit.ok()) << fit.status();
  EXPECT_EQ(fit->report.changes_size(), 0);
  EXPECT_TRUE(Says(fit, "One load cannot"));
}

TEST(CalibrateServing, TheFileGivesWhatWasReportedForEachEngine) {
  const std::string load = Clients(8, 512, 64);
  for (const char* engine : {"null", "sglang", "tensorrt_llm"}) {
    const absl::StatusOr<Calibrated> fit = Fit(Measure(load), {{"serving.engine", engine}});
    ASSERT_TRUE(fit.ok()) << fit.status();
    const schema::Scenario written = ParseScenario(fit->yaml).value();
    EXPECT_EQ(written.serving().load().concurrency(), 8);
    const schema::Result result = Serve(fit->yaml, {}, load);
    EXPECT_DOUBLE_EQ(result.serving().tpot_s().mean(), fit->report.benchmarks(0).after().tpot_s());
    EXPECT_DOUBLE_EQ(result.serving().ttft_s().mean(), fit->report.benchmarks(0).after().ttft_s());
    // Another engine has none of it.
    EXPECT_EQ(ToJson(Serve(fit->yaml, {{"serving.engine", "vllm"}}, load).serving()),
              ToJson(Serve(kService, {{"serving.engine", "vllm"}}, load).serving()));
  }
}

TEST(CalibrateServing, RunsAtARateGiveTheSameBytesOnAnyThreads) {
  const std::string runs =
      Measure("{rate: 4/s, requests: 400, input_tokens: 512, output_tokens: {min: 10, max: 40}}") +
      Measure(Clients(4, 256, 32));
  const absl::StatusOr<Calibrated> fit = Fit(runs);
  ASSERT_TRUE(fit.ok()) << fit.status();
  EXPECT_LT(fit->report.parts(0).after().slices(0).p90_error(), 0.05);
  EXPECT_EQ(fit->yaml, Fit(runs, {}, 3).value().yaml);
}

TEST(CalibrateServing, AHeldOutRunDoesNotPredictItself) {
  std::vector<Setting> odd = SiteCosts();
  odd.push_back({"serving.engine.costs.kernels.decode_attention", "4"});
  const std::string twice = Measure(Clients(32, 4096, 256), "", odd);
  const absl::StatusOr<Calibrated> fit = Fit(Measure(Clients(1, 128, 64)) + twice + twice);
  ASSERT_TRUE(fit.ok()) << fit.status();
  const schema::Calibration::Benchmark& run = fit->report.benchmarks(1);
  EXPECT_NEAR(run.after().tpot_s() / run.measured().tpot_s(), 1, 0.05);
  EXPECT_LT(run.held_out().tpot_s() / run.measured().tpot_s(), 0.8);
  EXPECT_GT(ParseScenario(fit->yaml).value().serving().engine().calibration_error(), 0.2);
}

TEST(CalibrateServing, LeavesOutRunsOfOtherServices) {
  const std::string load = Clients(2, 256, 32);
  const std::pair<const char*, const char*> cases[] = {
      {R"("model_id": "meta-llama/Llama-3.1-70B",)", "serving.model has 8.03B"},
      {R"("backend": "sglang",)", "serving.engine is vllm"},
      {R"("gpu": "NVIDIA H200",)", "cluster.accelerator is h100-sxm"},
      {R"("accept_length": 2.5,)", "serving.speculation"},
      {R"("failed": 4,)", "20.0% of its requests failed"},
      {R"("dataset_name": "generated-shared-prefix",)", "share prefixes"}};
  for (const auto& [field, words] : cases) {
    const absl::StatusOr<Calibrated> alone = Fit(Measure(load, field));
    EXPECT_FALSE(alone.ok());
    EXPECT_TRUE(Says(alone, words));
  }
  const absl::StatusOr<Calibrated> mixed =
      Fit(Measure(load, R"("gpu": "8xH100", "model_id": "Qwen/Qwen3-8B-FP8",)") +
          Measure(load, cases[1].first));
  ASSERT_TRUE(mixed.ok()) << mixed.status();
  EXPECT_EQ(mixed->report.benchmarks_size(), 1);
  EXPECT_TRUE(Says(mixed, "runs.json:2: left out"));
  EXPECT_TRUE(Says(mixed, "serving.model is llama3-8b"));
  EXPECT_TRUE(Says(mixed, "serving.precision is bf16"));
}

// 14 GB of weights take 4.2 ms at 3.35 TB/s, and 4,096 tokens 58 ms at 989 TFLOP/s.
TEST(CalibrateServing, QuestionsTimesThatTheScenarioCannotGive) {
  const auto run = [](double ttft_ms, double tpot_ms) {
    return absl::StrCat(R"({"max_concurrency": 1, "completed": 10, "total_input_tokens": 40960, )",
                        R"("total_output_tokens": 1010, "mean_ttft_ms": )", ttft_ms,
                        R"(, "mean_tpot_ms": )", tpot_ms, R"(, "duration": )",
                        (ttft_ms + 100 * tpot_ms) / 100, "}");
  };
  EXPECT_TRUE(Says(Fit(run(150, 4)), "full memory bandwidth"));
  EXPECT_TRUE(Says(Fit(run(50, 8)), "prefix cache"));
  const std::vector<std::string> near_the_floor(6, run(150, 4.3));
  EXPECT_TRUE(Says(Fit(absl::StrJoin(near_the_floor, "\n")), "edge of its range"));
  EXPECT_TRUE(Says(Fit(run(400, 25)), "off by a factor"));
  EXPECT_TRUE(Says(Fit(run(30'000, 2000)), "no plausible costs"));
}

TEST(CalibrateServing, DoesNotFitTheQueueOfAnOverloadedRun) {
  const absl::StatusOr<Calibrated> fit =
      Fit(Measure("{rate: 40/s, requests: 150, input_tokens: 4096, output_tokens: 16}"));
  ASSERT_TRUE(fit.ok()) << fit.status();
  EXPECT_TRUE(Says(fit, "faster than they were served"));
  const schema::Calibration::Benchmark& run = fit->report.benchmarks(0);
  EXPECT_FALSE(run.measured().has_ttft_s());
  EXPECT_NEAR(run.after().output_tokens_per_s() / run.measured().output_tokens_per_s(), 1, 0.05);
}

// A request takes under a second and over a tenth, so by Little's law 1 a second keeps fewer than
// one in flight, and 1,000 a second would keep over 100.
TEST(CalibrateServing, TakesTheRateOrTheLimitThatSetThePace) {
  const absl::StatusOr<Calibrated> limited =
      Fit(Measure(Clients(4, 256, 32), R"("request_rate": 1000,)"));
  ASSERT_TRUE(limited.ok()) << limited.status();
  EXPECT_EQ(limited->report.benchmarks(0).load(), "4 clients, 256 in, 32 out");
  const absl::StatusOr<Calibrated> open =
      Fit(Measure("{rate: 1/s, requests: 20, input_tokens: 256, output_tokens: 32}",
                  R"("max_concurrency": 4,)"));
  ASSERT_TRUE(open.ok()) << open.status();
  EXPECT_EQ(open->report.benchmarks(0).load(), "1/s, 256 in, 32 out");
}

TEST(CalibrateServing, NamesWhatTheScenarioLacks) {
  const std::string runs = Measure(Clients(2, 256, 32));
  EXPECT_TRUE(Says(Fit(runs, {{"serving.replicas", "null"}}), "serving.replicas=1"));
  EXPECT_TRUE(Says(Fit(runs, {}, 1, "cluster: {accelerator: h200, nodes: 1}"), "with `serving`"));
  EXPECT_TRUE(Says(Fit(runs, {}, 1, runs), "with `serving`"));
  EXPECT_TRUE(Says(Fit(runs, {{"serving.synthetic", "{service_time: 1 s}"}}), "serving.model"));
  EXPECT_TRUE(Says(Fit(runs, {{"serving.kv_capacity_tokens", "64"}}), "rejects requests"));
  EXPECT_TRUE(Says(Fit("hello\n"), "holds no run"));
}

}  // namespace
}  // namespace goodputsim::scenarios
