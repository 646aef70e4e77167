// Steps against builtin/data/training_runs.csv.
//
// Its `assumed` column lists what a source leaves unsaid. docs/validation.md says where they are
// published. Step times are printed ones, or follow from tokens or FLOPs a second; those of
// llama3-paper (Table 4) are good to about 4%, and mlperf's (v3.1, v4.0, v5.0) are the median
// logged step. dgxc is v25.04.01 and v25.05.04, and megatron-2021 Tables 1 and 2. one-h200 ran
// Transformers 5.17 and PyTorch 2.11 with random weights. The predictions in set_aside_steps.csv
// are never renewed.
//
// `bazel run //tools/fit_step` prints each row's error. Large misses with a likely cause:
//
//   torchao on B200          too fast  The cards ran under a power limit that is not stated.
//   llama3-paper             too fast  Meta's own software, simulated as megatron_core.
//   internevo, wide ZeRO     too fast  The time grows in proportion to the ranks, unlike a ring's.
//   megatron-2024, tensor 8  too slow  The microbatch is assumed, and too short to hide traffic.
//   automodel with experts   too slow  It has fused kernels that `pytorch` lacks.
//   deepseek                 too fast  The row lacks multi-token prediction and uneven routing.
//
// Single rows of vtrain, ultrascale and megatron-kwai are a fifth or more too fast, for no known
// reason. The only DeepSpeed runs are of Megatron-DeepSpeed.
#include "scenarios/validate/measurements.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/error_band.h"
#include "sim/base/status.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {
namespace {

using SecondsById = std::map<std::string, double>;
using Predictions = std::map<std::string, schema::StepFit::Prediction>;

// For those of the steps that have a prediction.
schema::Accuracy CompareKnown(const std::string& name, std::vector<MeasuredStep> steps,
                              const SecondsById& predicted) {
  std::erase_if(steps, [&](const MeasuredStep& step) { return !predicted.contains(step.id); });
  std::vector<double> seconds;
  seconds.reserve(steps.size());
  for (const MeasuredStep& step : steps) seconds.push_back(predicted.at(step.id));
  return CompareSteps(name, steps, seconds);
}

// Adds the table of errors and the claims on the band, and returns the table.
schema::Accuracy& AddRecorded(const std::string& what, const std::vector<MeasuredStep>& steps,
                              const Predictions& predictions, schema::Validation& validation) {
  SecondsById seconds;
  std::vector<double> half_widths;
  double held = 0;
  for (const MeasuredStep& step : steps) {
    const auto found = predictions.find(step.id);
    if (found == predictions.end()) continue;
    const schema::StepFit::Prediction& prediction = found->second;
    seconds[step.id] = prediction.time_s();
    half_widths.push_back((prediction.high_s() - prediction.low_s()) / 2 / prediction.time_s());
    if (step.seconds >= prediction.low_s() && step.seconds <= prediction.high_s()) ++held;
  }
  std::ranges::sort(half_widths);
  const bool none = half_widths.empty();
  AddClaim("Steps inside their band, " + what,
           none ? 0 : held / static_cast<double>(half_widths.size()), 0.85, 0.95, validation);
  AddClaim("Median half-width of that band", none ? 1 : sim::Quantile(half_widths, 0.5), {}, 0.2,
           validation);
  return *validation.add_accuracy() = CompareKnown("Training steps, " + what, steps, seconds);
}

absl::StatusOr<SecondsById> SetAsidePredictions() {
  constexpr char kFile[] = "data/set_aside_steps.csv";
  ASSIGN_OR_RETURN(const Table table, Table::Parse(BuiltinFiles().at(kFile), kFile, {"id"}));
  SecondsById seconds;
  for (size_t row = 0; row < table.rows(); ++row) {
    ASSIGN_OR_RETURN(seconds[std::string(table.cell(row, 0))], table.Number(row, 1));
  }
  return seconds;
}

absl::StatusOr<schema::StepResult> StepOf(const schema::Scenario& scenario,
                                          const Options& options) {
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  return step.result;
}

}  // namespace

absl::Status MeasureSteps(const Options& options, schema::Validation& validation) {
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> steps, PublishedSteps());
  ASSIGN_OR_RETURN(const std::vector<double> seconds, SimulateMeasuredSteps(steps, options));
  SetTargets(0.045, 0.13,
             *validation.add_accuracy() = CompareSteps("Training steps", steps, seconds));

  SecondsById recorded;
  Predictions left_out;
  Predictions calibrated;
  for (const schema::StepFit::Run& run : RecordedStepFit().runs()) {
    recorded[run.id()] = run.fitted_s();
    left_out[run.id()] = run.left_out();
    if (run.has_calibrated()) calibrated[run.id()] = run.calibrated();
  }
  SetTargets(0.07, 0.20, AddRecorded("each source left out", steps, left_out, validation));
  ASSIGN_OR_RETURN(const SecondsById set_aside, SetAsidePredictions());
  *validation.add_accuracy() = CompareKnown("Training steps, set aside", steps, set_aside);
  SetTargets(0.045, 0.13, AddRecorded("calibrated on three", steps, calibrated, validation));
  double drift = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    drift = std::max(drift, std::abs(recorded[steps[i].id] / seconds[i] - 1));
  }
  AddClaim("Largest change of a simulated step since the last fit", drift, {}, 0.002, validation);
  for (const schema::StepFit::Dependence& one : RecordedStepFit().dependences()) {
    validation.add_one_source_constants(absl::StrCat(
        one.key(), one.presets().empty() ? "" : " of " + absl::StrJoin(one.presets(), ", "), ": ",
        one.source()));
  }

  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> memory_runs, PublishedMemoryRuns());
  const std::vector<MeasuredStep> further = FurtherSteps(steps, memory_runs);
  ASSIGN_OR_RETURN(const std::vector<double> further_s, SimulateMeasuredSteps(further, options));
  *validation.add_accuracy() = CompareSteps("Transformers steps on one H200", further, further_s);
  return absl::OkStatus();
}

absl::Status MeasureScale(const Options& options, schema::Validation& validation) {
  // MLPerf Training 3.1 on Eos: 1.608 s on 512 nodes and 1.619 s on 1,024.
  constexpr double kMeasuredGrowth = 0.007;
  constexpr double kAllowedPoints = 0.015;
  constexpr char kWeakScaling[] = R"(
cluster: {accelerator: h100-sxm}
job:
  model: gpt3-175b
  precision: fp8
  sequence_length: 2048
  microbatches: 16
  parallelism: {tensor: 4, pipeline: 8, virtual_stages: 12}
)";
  std::vector<double> seconds;
  for (const char* nodes : {"512", "1024"}) {
    ASSIGN_OR_RETURN(const auto scenario, ParseScenario(kWeakScaling, {{"cluster.nodes", nodes}}));
    ASSIGN_OR_RETURN(const schema::StepResult step, StepOf(scenario, options));
    seconds.push_back(step.time_s());
  }
  AddClaim("Growth of GPT-3's step from 512 to 1,024 nodes", seconds[1] / seconds[0] - 1,
           kMeasuredGrowth - kAllowedPoints, kMeasuredGrowth + kAllowedPoints, validation);

  // The Llama 3 report, arXiv 2407.21783, Table 4.
  constexpr double kPublishedLlamaSeconds = 6.72;
  ASSIGN_OR_RETURN(const LoadedScenario example, LoadScenario("llama3-405b-16k"));
  ASSIGN_OR_RETURN(const schema::StepResult step, StepOf(example.value, options));
  AddClaim("Llama 3 405B's published step, in the example's band", kPublishedLlamaSeconds,
           step.error_band().low_s(), step.error_band().high_s(), validation, "s");
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
