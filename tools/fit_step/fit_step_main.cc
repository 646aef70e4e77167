// Fits the constants of the accelerator and framework presets to the published training runs, and
// reports the error with each source left out of the fit in turn.
//
//   bazel run //tools/fit_step -- [--hold-out] [--write $PWD/scenarios/builtin]
#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/status.h"
#include "tools/cli/signals.h"

namespace goodputsim::tools {
namespace {

using scenarios::Constant;
using scenarios::MeasuredStep;

struct FitStepFlags {
  bool hold_out = false;
  std::string builtin_folder;
  scenarios::Options options;
};

void PrintSlices(const schema::Accuracy& accuracy) {
  std::cout << absl::StrFormat("\n%-32s %5s %7s %7s\n", accuracy.name(), "rows", "median", "p90");
  for (const schema::Accuracy::Slice& slice : accuracy.slices()) {
    std::cout << absl::StrFormat("  %-12s %-17s %5d %6.1f%% %6.1f%%\n", slice.by(), slice.name(),
                                 slice.rows(), 100 * slice.median_error(), 100 * slice.p90_error());
  }
}

void PrintConstants(const std::vector<Constant>& constants, const std::vector<double>& values) {
  for (size_t j = 0; j < constants.size(); ++j) {
    const Constant& constant = constants[j];
    std::cout << absl::StrFormat(
        "%-30s %-20s %9s  prior %s\n", constant.path.substr(constant.path.rfind('.') + 1),
        constant.presets.empty() ? "all" : absl::StrJoin(constant.presets, " "),
        scenarios::WriteConstant(values[j], constant.unit()),
        scenarios::WriteConstant(constant.prior, constant.unit()));
  }
}

// Each fit starts from the priors, so it owes nothing to the source that is left out.
absl::StatusOr<std::vector<double>> SimulateHeldOut(const std::vector<MeasuredStep>& steps,
                                                    const scenarios::FitRequest& from_priors,
                                                    const scenarios::Options& options) {
  std::set<std::string> sources;
  for (const MeasuredStep& step : steps) sources.insert(step.source);
  std::vector<double> seconds(steps.size());
  for (const std::string& source : sources) {
    scenarios::FitRequest request = from_priors;
    request.rounds = 1;
    request.simulated_s.clear();
    std::vector<MeasuredStep> kept;
    std::vector<MeasuredStep> left_out;
    for (size_t i = 0; i < steps.size(); ++i) {
      (steps[i].source == source ? left_out : kept).push_back(steps[i]);
      if (steps[i].source != source) request.simulated_s.push_back(from_priors.simulated_s[i]);
    }
    ASSIGN_OR_RETURN(const std::vector<double> values, FitConstants(kept, request, options));
    ASSIGN_OR_RETURN(
        const std::vector<double> own,
        SimulateMeasuredSteps(WithConstants(left_out, request.constants, values), options));
    for (size_t i = 0, next = 0; i < steps.size(); ++i) {
      if (steps[i].source == source) seconds[i] = own[next++];
    }
  }
  return seconds;
}

// Replaces the constant's line in each preset that shares it.
absl::Status WriteToPresets(const Constant& constant, double value, const std::string& folder) {
  const std::string kind = constant.of_accelerator() ? "accelerator" : "framework";
  const std::string key = constant.path.substr(constant.path.rfind('.') + 1);
  const std::regex line("(\n *" + key + "):[^\n]*");
  for (const std::string& preset :
       constant.presets.empty() ? scenarios::CatalogNames(kind) : constant.presets) {
    const std::string path = absl::StrCat(folder, "/presets/", kind, "/", preset, ".yaml");
    ASSIGN_OR_RETURN(const std::string text, scenarios::ReadTextFile(path));
    if (!std::regex_search(text, line)) return BadInput("", path, ": add a line for ", key, ".");
    const std::string written = absl::StrCat(
        "$1: ", scenarios::WriteConstant(value, constant.unit()), "  # Fitted to published steps.");
    RETURN_IF_ERROR(scenarios::WriteWholeFile(path, std::regex_replace(text, line, written)));
  }
  return absl::OkStatus();
}

absl::Status FitStep(const FitStepFlags& flags) {
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> steps, scenarios::PublishedSteps());
  const std::vector<Constant> constants = scenarios::PresetConstants();
  scenarios::FitRequest request = {.constants = constants, .start = {}};
  for (const Constant& constant : constants) request.start.push_back(constant.prior);
  ASSIGN_OR_RETURN(
      request.simulated_s,
      SimulateMeasuredSteps(WithConstants(steps, constants, request.start), flags.options));
  ASSIGN_OR_RETURN(std::vector<double> values, FitConstants(steps, request, flags.options));
  for (double& value : values) value = scenarios::RoundToDigits(value, 3);
  ASSIGN_OR_RETURN(const std::vector<double> fitted_s,
                   SimulateMeasuredSteps(WithConstants(steps, constants, values), flags.options));
  for (size_t i = 0; i < steps.size(); ++i) {
    std::cout << absl::StrFormat("%-20s measured %8.3f s, simulated %8.3f s, %+5.1f%%\n",
                                 steps[i].id, steps[i].seconds, fitted_s[i],
                                 100 * (fitted_s[i] / steps[i].seconds - 1));
  }
  PrintConstants(constants, values);
  PrintSlices(CompareSteps("With the priors", steps, request.simulated_s));
  PrintSlices(CompareSteps("Fitted to all sources", steps, fitted_s));
  for (size_t j = 0; j < constants.size() && !flags.builtin_folder.empty(); ++j) {
    RETURN_IF_ERROR(WriteToPresets(constants[j], values[j], flags.builtin_folder));
  }
  if (!flags.hold_out) return absl::OkStatus();

  ASSIGN_OR_RETURN(const std::vector<double> held_out_s,
                   SimulateHeldOut(steps, request, flags.options));
  const schema::Accuracy held_out = CompareSteps("With the source left out", steps, held_out_s);
  PrintSlices(held_out);
  if (flags.builtin_folder.empty()) return absl::OkStatus();
  return scenarios::WriteWholeFile(
      flags.builtin_folder + "/data/step_error_band.csv",
      absl::StrFormat("median_error,p90_error\n%.3f,%.3f\n", held_out.slices(0).median_error(),
                      held_out.slices(0).p90_error()));
}

}  // namespace
}  // namespace goodputsim::tools

int main(int argc, char** argv) try {
  goodputsim::tools::CleanUpOnSignals();
  goodputsim::tools::FitStepFlags flags;
  CLI::App app("Fits the accelerator and framework presets to the published training runs.");
  app.add_flag("--hold-out", flags.hold_out, "Also fit with each source left out in turn.");
  app.add_option("--write", flags.builtin_folder, "The scenarios/builtin folder to update.");
  app.add_option("--threads", flags.options.threads, "Default: one for each core.");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = goodputsim::tools::FitStep(flags);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
