// Fits the constants of the accelerator and framework presets to timed kernels and measured steps,
// and the error band to the misses on each source when it is left out.
//
//   bazel run //tools/fit_step -- --write $PWD/scenarios/builtin
//
// Kernels that were timed on one H200 give the efficiencies of matmuls, attention and memory, and
// the costs of starting a kernel and a tile. Each ran back to back for a quarter of a second, by
// when the card is at its power limit; two matmuls held for six seconds were no slower. Other
// accelerators take those, scaled by their best matmul rate over their peak. Measured steps give
// the remainder, within the priors and ranges of scenarios/calibrate/preset_constants.cc, under a
// Student-t loss on the log of the error. The V100's attention constants are estimates, as is
// FlashAttention-2's on Blackwell.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/text/csv_writer.h"
#include "scenarios/files/text/output_file.h"
#include "sim/base/status.h"
#include "tools/cli/signals.h"
#include "tools/fit_step/preset_fit.h"

namespace goodputsim::tools {
namespace {

using scenarios::MeasuredStep;

struct FitStepFlags {
  std::string builtin_folder;
  bool check = false;
  std::vector<std::string> set_aside;
  std::string score_file;
  scenarios::Options options;
};

void PrintFit(const PresetFit& fit) {
  std::cout << absl::StrFormat("%-26s %10s %7s %9s %11s\n", "run", "measured", "fitted", "left out",
                               "calibrated");
  for (const schema::StepFit::Run& run : fit.record.runs()) {
    const auto error = [&](double seconds) {
      return seconds > 0 ? absl::StrFormat("%+.1f%%", 100 * (seconds / run.measured_s() - 1)) : "";
    };
    std::cout << absl::StrFormat("%-26s %8.3f s %7s %9s %11s\n", run.id(), run.measured_s(),
                                 error(run.fitted_s()), error(run.left_out().time_s()),
                                 error(run.calibrated().time_s()));
  }
  for (const auto& [constant, value, origin] : fit.values) {
    std::cout << absl::StrFormat(
        "%-30s %-20s %9s  %s\n", constant.key(),
        constant.presets.empty() ? "all" : absl::StrJoin(constant.presets, " "),
        scenarios::WriteConstant(value, constant.unit()), origin);
  }
}

absl::Status ScoreSetAside(const std::vector<MeasuredStep>& steps, const FitStepFlags& flags) {
  ASSIGN_OR_RETURN(const std::vector<double> seconds, SimulateMeasuredSteps(steps, flags.options));
  std::string text = scenarios::CsvRow({"id", "predicted_s"});
  for (size_t i = 0; i < steps.size(); ++i) {
    text += scenarios::CsvRow({steps[i].id, absl::StrFormat("%.4g", seconds[i])});
  }
  return scenarios::WriteWholeFile(flags.score_file, text);
}

absl::Status FitStep(const FitStepFlags& flags) {
  ASSIGN_OR_RETURN(std::vector<MeasuredStep> steps, scenarios::PublishedSteps());
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> memory_runs, scenarios::PublishedMemoryRuns());
  const std::vector<MeasuredStep> further = FurtherSteps(steps, memory_runs);
  steps.insert(steps.end(), further.begin(), further.end());
  const auto tail = std::ranges::stable_partition(steps, [&](const MeasuredStep& step) {
    return std::ranges::count(flags.set_aside, step.source) == 0;
  });
  const std::vector<MeasuredStep> set_aside(tail.begin(), tail.end());
  steps.erase(tail.begin(), tail.end());

  ASSIGN_OR_RETURN(const PresetFit fit, FitPresets(steps, flags.options));
  if (flags.check) return CheckBuiltinFiles(fit.values, fit.record);
  PrintFit(fit);
  if (!flags.score_file.empty()) RETURN_IF_ERROR(ScoreSetAside(fit.Apply(set_aside), flags));
  if (flags.builtin_folder.empty()) return absl::OkStatus();
  return WriteBuiltinFiles(fit.values, fit.record, flags.builtin_folder);
}

}  // namespace
}  // namespace goodputsim::tools

int main(int argc, char** argv) try {
  goodputsim::tools::CleanUpOnSignals();
  goodputsim::tools::FitStepFlags flags;
  CLI::App app("Fits the accelerator and framework presets, and the error band, to measurements.");
  app.add_option("--write", flags.builtin_folder, "The scenarios/builtin folder to update.");
  app.add_flag("--check", flags.check, "Only check that the built-in files hold this fit.");
  CLI::Option* set_aside =
      app.add_option("--set-aside", flags.set_aside, "Sources to keep out of all fits and output.");
  app.add_option("--score", flags.score_file, "Write their predictions to this file.")
      ->needs(set_aside);
  app.add_flag("--hold-out")->description("Has no effect: each source is always left out in turn.");
  app.add_option("--threads", flags.options.threads, "Default: one for each core.");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = goodputsim::tools::FitStep(flags);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
