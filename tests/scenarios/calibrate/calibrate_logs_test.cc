// Calibrating to training logs. All logs here are synthetic.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/calibrate/calibrate.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/memory_fit.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::scenarios {
namespace logs_test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr double kMiB = 1 << 20;
constexpr char kMegatronJob[] = R"(
cluster: {accelerator: h100-sxm, nodes: 2}
job: {model: llama3-8b, sequence_length: 4096, global_batch: 64, parallelism: {tensor: 2, pipeline: 2}})";
constexpr char kTitanJob[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
job: {model: llama3-8b, framework: torchtitan, sequence_length: 8192, global_batch: 8,
      recompute: selective, parallelism: {zero: 3}})";
constexpr char kWorld[] =
    "using world size: 16, data-parallel size: 4, context-parallel size: 1, "
    "tensor-model-parallel size: 2, pipeline-model-parallel size: 2\n";

std::string Save(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

schema::Result ResultOf(const std::string& yaml, const std::vector<Setting>& settings = {}) {
  return Simulate(ParseScenario(yaml, settings).value(), {}).value();
}

std::string Iterations(double seconds, int batch = 64) {
  std::string log;
  for (int step = 10; step <= 50; step += 10) {
    absl::StrAppendFormat(
        &log,
        " iteration %d/ 50 | elapsed time per iteration (ms): %.1f | global batch size: %d |\n",
        step, (step == 10 ? 3e3 : 1e3) * seconds, batch);
  }
  return log;
}

std::string MemoryLine(int rank, int step, double allocated, double reserved) {
  return absl::StrFormat(
      "[Rank %d] (after %d iterations) memory (MB) | max allocated: %.2f | max reserved: %.2f\n",
      rank, step, allocated / kMiB, reserved / kMiB);
}

// A site whose steps take a fifth longer, and whose activations are 30% larger.
double SiteExcess(const schema::MemoryResult::Stage& stage) {
  return 0.3 * stage.breakdown_bytes().activations();
}

std::string MegatronSiteLog() {
  const schema::Result usual = ResultOf(kMegatronJob);
  std::string log = kWorld + Iterations(1.2 * usual.step().time_s());
  for (const int rank : {9, 0}) {
    const schema::MemoryResult::Stage& stage = usual.memory().stages(rank / 8);
    log += MemoryLine(rank, 10, stage.allocated_bytes() + SiteExcess(stage),
                      stage.reserved_bytes() + SiteExcess(stage));
  }
  return log;
}

// A rank's 8,192 tokens take two seconds.
std::string TitanLog(const std::string& start = "") {
  std::string log = start;
  for (int minute = 1; minute <= 5; ++minute) {
    absl::StrAppendFormat(&log,
                          "[titan] 2026-01-02 03:%02d:00,000 - root - INFO - step: %d  loss: 7.0  "
                          "memory: 55.00GiB(69.53%%)  tps: 4,096  mfu: 24.00%%\n",
                          minute, 30 * minute);
  }
  return log;
}

absl::StatusOr<Calibrated> FitTo(const std::string& job, const std::string& log,
                                 const std::vector<Setting>& settings = {}) {
  return Calibrate({{Save("job.yaml", job), Save("train.log", log)}, settings}, {});
}

TEST(MemoryFit, ScalesEachPartByItsOwnFactor) {
  schema::MemoryFit fit;
  fit.set_state_factor(1.5);
  fit.set_working_factor(2);
  fit.set_cache_factor(3);
  const workloads::MemoryFootprint plain = {2, 4, 4, 5, /*allocated_bytes=*/17, 18};
  const workloads::MemoryFootprint fitted = WithMemoryFit(plain, fit);
  EXPECT_EQ(fitted.activation_bytes, 10);
  EXPECT_EQ(fitted.allocated_bytes, 1.5 * 10 + 2 * 7);
  EXPECT_EQ(fitted.reserved_bytes, 29 + 3 * 1);
  EXPECT_EQ(WithMemoryFit(plain, {}).reserved_bytes, 18);
}

TEST(LogCalibration, FitsTheStepAndEachStagesOwnMemory) {
  const Calibrated fit = FitTo(kMegatronJob, MegatronSiteLog()).value();
  const schema::Result usual = ResultOf(kMegatronJob);
  const schema::Result fitted = ResultOf(fit.yaml);
  EXPECT_NEAR(fitted.step().time_s() / usual.step().time_s(), 1.2, 0.012);
  EXPECT_TRUE(fitted.step().error_band().calibrated());
  const schema::Calibration::Part& memory = fit.report.parts(1);
  ASSERT_EQ(memory.before().points_size(), 4);
  EXPECT_THAT(memory.before().points(3).id(), HasSubstr("stage 1, reserved"));
  EXPECT_EQ(memory.before().points(3).predicted_bytes(), usual.memory().stages(1).reserved_bytes());
  const schema::Accuracy::Point& fullest = memory.after().points(1);
  EXPECT_NEAR(fullest.predicted_bytes() / fullest.measured_bytes(), 1, 0.01);
}

TEST(LogCalibration, CarriesMemoryToOtherBatchesAndToTheVerdict) {
  const std::string site = FitTo(kMegatronJob, MegatronSiteLog())->yaml;
  for (const auto& [micro_batch, bound] : {std::pair("1", 0.01), {"2", 0.03}}) {
    const std::vector<Setting> settings = {{"job.micro_batch", micro_batch}};
    const schema::MemoryResult::Stage usual = ResultOf(kMegatronJob, settings).memory().stages(0);
    EXPECT_NEAR(ResultOf(site, settings).memory().stages(0).reserved_bytes() /
                    (usual.reserved_bytes() + SiteExcess(usual)),
                1, bound);
  }
  const schema::MemoryResult usual = ResultOf(kMegatronJob).memory();
  EXPECT_EQ(usual.verdict(), "fits");
  // The activations alone then fill the accelerator.
  const Setting larger = {
      "job.framework.memory_fit.working_factor",
      absl::StrCat(usual.capacity_bytes() / usual.breakdown_bytes().activations())};
  EXPECT_EQ(ResultOf(kMegatronJob, {larger}).memory().verdict(), "does_not_fit");
}

TEST(LogCalibration, TakesAPeakFromBeforeAdamsMomentsAsABound) {
  const schema::MemoryResult::Stage usual = ResultOf(kMegatronJob).memory().stages(0);
  const auto fit_to = [&](double more) {
    return FitTo(kMegatronJob, kWorld + Iterations(2) +
                                   MemoryLine(0, 1, usual.allocated_bytes() + more,
                                              usual.reserved_bytes() + more))
        ->report;
  };
  const schema::Calibration within = fit_to(-usual.breakdown_bytes().optimizer() * 2 / 3);
  EXPECT_EQ(within.parts_size(), 1);
  EXPECT_THAT(within.warnings(), Contains(HasSubstr("only bounds the peak")));
  EXPECT_THAT(fit_to(5e9).parts(1).after().points(0).id(), HasSubstr("at least"));
}

TEST(LogCalibration, TurnsTokensASecondIntoAStepTime) {
  const schema::Calibration report = FitTo(kTitanJob, TitanLog())->report;
  EXPECT_EQ(report.parts(0).after().points(0).measured_s(), 2);
  EXPECT_EQ(report.parts(1).after().points(0).measured_bytes(), 55 * 1024 * kMiB);
  EXPECT_LT(report.parts(1).after().slices(0).median_error(), 0.01);
}

TEST(LogCalibration, RefusesALogOfAnotherJob) {
  const auto error = [](const std::string& job, const std::string& log,
                        const std::vector<Setting>& settings = {}) {
    return std::string(FitTo(job, log, settings).status().message());
  };
  EXPECT_THAT(error(kMegatronJob, Iterations(2, 128)),
              AllOf(HasSubstr("train.log:2"), HasSubstr("--set job.global_batch=128")));
  EXPECT_THAT(error(kMegatronJob, kWorld + Iterations(2), {{"cluster.nodes", "4"}}),
              HasSubstr("16 ranks, not 32"));
  EXPECT_THAT(error(kMegatronJob, Iterations(2) + MemoryLine(16, 10, 1e10, 1e10)),
              HasSubstr("rank 16"));
  EXPECT_THAT(error(kTitanJob, TitanLog(), {{"job.global_batch", "16"}}),
              HasSubstr("8,192 tokens"));
  EXPECT_THAT(
      error(kTitanJob, TitanLog("Model llama3 70B size: 70,553,706,496 total parameters\n")),
      HasSubstr("70.6B parameters"));
  EXPECT_THAT(error(kTitanJob, TitanLog("CUDA capacity: NVIDIA H200 with 139.72GiB memory\n")),
              HasSubstr("--set cluster.accelerator=h200"));
  EXPECT_THAT(
      FitTo(kTitanJob, TitanLog("Applied full activation checkpointing\n"))->report.warnings(),
      Contains(HasSubstr("--set job.recompute=full")));
}

TEST(LogCalibration, FitsTheMemoryColumnsOfATable) {
  const schema::Calibration report =
      FitTo(kTitanJob, "# Synthetic\nstep_time_ms,peak_reserved_gib\n2000,55\n")->report;
  EXPECT_LT(report.parts(1).after().slices(0).median_error(), 0.01);
  EXPECT_EQ(report.records(0).total(), 3);
  EXPECT_EQ(report.records(0).read(), 1);
}

constexpr char kFlags[] =
    "--num-layers 24 --hidden-size 2048 --num-attention-heads 16 --seq-length 2048 "
    "--max-position-embeddings 2048 --vocab-size 50304 --micro-batch-size 2 --global-batch-size 64 "
    "--tensor-model-parallel-size 2 --pipeline-model-parallel-size 2 --bf16";

TEST(CalibrateCommand, TakesALaunchScriptAndWritesAScenarioThatRuns) {
  const std::string out = testing::TempDir() + "/from_script.yaml";
  const std::string log = Save("train.log", kWorld + Iterations(0.4));
  const std::string script = Save("train.sh", absl::StrCat("python pretrain_gpt.py ", kFlags));
  const tools::Transcript said =
      tools::DispatchCaptured(tools::AllCommands(), {"calibrate", script, log, "--out", out});
  ASSERT_EQ(said.exit_code, 0) << said.err;
  EXPECT_THAT(said.out, AllOf(HasSubstr("400 ms"), HasSubstr("warm-up")));
  EXPECT_THAT(said.err, AllOf(HasSubstr("assumed"), HasSubstr("cluster.accelerator"),
                              HasSubstr("goodputsim run")));
  const schema::Result result = Simulate(LoadScenario(out)->value, {}).value();
  EXPECT_EQ(result.scenario().cluster().nodes(), 2);
  EXPECT_NEAR(result.step().time_s(), 0.4, 0.004);

  EXPECT_THAT(
      tools::DispatchCaptured(tools::AllCommands(), {"calibrate", script, log, "--out", log}).err,
      HasSubstr("is also an input"));
  EXPECT_THAT(tools::DispatchCaptured(tools::AllCommands(), {"calibrate", log, "--out", out}).err,
              HasSubstr("no block of Megatron's arguments"));
}

std::string LogWithArguments(int ranks, int tensor, double seconds) {
  std::string log = "------------------------ arguments ------------------------\n";
  const std::pair<std::string, std::string> arguments[] = {
      {"bf16", "True"},
      {"global_batch_size", "64"},
      {"hidden_size", "2048"},
      {"micro_batch_size", "2"},
      {"num_attention_heads", "16"},
      {"num_layers", "24"},
      {"seq_length", "2048"},
      {"tensor_model_parallel_size", absl::StrCat(tensor)},
      {"vocab_size", "50304"},
      {"world_size", absl::StrCat(ranks)}};
  for (const auto& [name, value] : arguments) {
    absl::StrAppend(&log, "0:   ", name, " ", std::string(48 - name.size(), '.'), " ", value, "\n");
  }
  return log + "-------------------- end of arguments ---------------------\n" +
         Iterations(seconds);
}

TEST(LogCalibration, FitsLogsTogetherThatPrintTheirOwnArguments) {
  const std::vector<std::string> logs = {Save("a.log", LogWithArguments(16, 1, 0.30)),
                                         Save("b.log", LogWithArguments(8, 2, 0.70))};
  const Calibrated fit = Calibrate({logs, {{"cluster.accelerator", "h200"}}}, {}).value();
  EXPECT_EQ(fit.report.parts(0).after().points_size(), 2);
  const schema::Result first = ResultOf(fit.yaml);
  EXPECT_EQ(first.scenario().cluster().accelerator().name(), "h200");
  EXPECT_EQ(first.scenario().cluster().nodes(), 2);
  EXPECT_NEAR(first.step().time_s() / fit.report.parts(0).after().points(0).predicted_s(), 1, 1e-3);

  const std::string cluster =
      Save("cluster.yaml", "cluster: {accelerator: b200, nodes: 64, accelerators_per_node: 4}");
  const schema::Result on_site = ResultOf(Calibrate({{cluster, logs[0]}}, {}).value().yaml);
  EXPECT_EQ(on_site.scenario().cluster().accelerator().name(), "b200");
  EXPECT_EQ(on_site.scenario().cluster().nodes(), 4);
}

TEST(LogCalibration, WarnsWhereTorchtitansSetUpDiffers) {
  const auto warnings = [](const std::string& start, const std::vector<Setting>& settings = {}) {
    return absl::StrJoin(FitTo(kTitanJob, TitanLog(start), settings).value().report.warnings(),
                         " ");
  };
  EXPECT_THAT(warnings("Building 2-D device mesh with ['dp_replicate', 'dp_shard'], [2, 4]\n"
                       "Applied HSDP to the model\n"),
              AllOf(HasSubstr("job.parallelism.shard_group=4"), HasSubstr("job.recompute=none"),
                    HasSubstr("job.framework.compiled=false")));
  EXPECT_THAT(warnings("Building 1-D device mesh with ['dp_replicate'], [8]\n"),
              HasSubstr("job.parallelism.zero=0"));
  EXPECT_THAT(warnings("Building 1-D device mesh with ['dp_shard'], [8]\n"
                       "Applied selective activation checkpointing to the model\n"
                       "Compiling each TransformerBlock with torch.compile\n"
                       "Applied FSDP to the model\n",
                       {{"job.recompute", "full"}, {"job.recompute_layers", "16"}}),
              testing::Not(HasSubstr("Other layouts")));
}

TEST(LogCalibration, TakesTheStageThatDeepSpeedPrints) {
  std::string log = LogWithArguments(16, 1, 0.3);
  log.insert(log.find('\n') + 1,
             "  deepspeed ....................................... True\n"
             "  zero_stage ...................................... 1.0\n");
  log += "[INFO] [config.py:1:print]   zero_optimization_stage ...... 2\n";
  EXPECT_EQ(ResultOf(Calibrate({{Save("a.log", log)}, {}}, {}).value().yaml)
                .scenario()
                .job()
                .parallelism()
                .zero(),
            2);
}

TEST(LogCalibration, TakesATorchtitanTomlAndTheLogsRanks) {
  const std::string toml = Save("llama3_8b.toml",
                                "[model]\nname = \"llama3\"\nflavor = \"8B\"\n"
                                "[training]\nlocal_batch_size = 1\nseq_len = 8192\n");
  const std::string log =
      Save("titan.log", TitanLog("Building 1-D device mesh with ['dp_shard'], [32]\n"));
  const schema::Result result = ResultOf(Calibrate({{toml, log}}, {}).value().yaml);
  EXPECT_EQ(result.scenario().cluster().nodes(), 4);
  EXPECT_NEAR(result.step().time_s(), 2, 0.02);
}

}  // namespace logs_test
}  // namespace goodputsim::scenarios
