#include "tools/fit_step/builtin_files.h"

#include <cmath>
#include <regex>

#include "google/protobuf/util/field_comparator.h"
#include "google/protobuf/util/message_differencer.h"
#include "scenarios/calibrate/calibrate_steps.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/simulate/step/error_band.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {

constexpr double kTolerance = 0.01;
constexpr char kRemedy[] = "Run: bazel run //tools/fit_step -- --write $PWD/scenarios/builtin";

std::vector<std::string> PresetsOf(const scenarios::Constant& constant) {
  return constant.presets.empty() ? scenarios::CatalogNames(constant.kind()) : constant.presets;
}

absl::Status ReplaceLine(const PresetValue& value, const std::string& path) {
  const scenarios::Constant& constant = value.constant;
  const std::regex line("(\n *" + constant.key() + "):[^\n]*");
  ASSIGN_OR_RETURN(const std::string text, scenarios::ReadTextFile(path));
  if (!std::regex_search(text, line)) {
    // A constant of all presets reaches this one through the preset that it extends.
    if (constant.presets.empty() && text.find("\nextends:") != std::string::npos)
      return absl::OkStatus();
    return BadInput("", path, ": add a line for ", constant.key(), ".");
  }
  const std::string written = absl::StrCat(
      "$1: ", scenarios::WriteConstant(value.value, constant.unit()), "  # ", value.origin);
  return scenarios::WriteWholeFile(path, std::regex_replace(text, line, written));
}

// One line for each run, so that a change reads well.
std::string TextOf(schema::StepFit fit) {
  std::string runs;
  for (const schema::StepFit::Run& run : fit.runs()) {
    absl::StrAppend(&runs, "runs { ", run.ShortDebugString(), " }\n");
  }
  fit.clear_runs();
  return absl::StrCat("# Written by tools/fit_step. See scenarios/schema/step_fit.proto.\n",
                      fit.DebugString(), runs);
}

}  // namespace

absl::Status WriteBuiltinFiles(const std::vector<PresetValue>& values, const schema::StepFit& fit,
                               const std::string& folder) {
  for (const PresetValue& value : values) {
    for (const std::string& preset : PresetsOf(value.constant)) {
      RETURN_IF_ERROR(ReplaceLine(
          value, absl::StrCat(folder, "/presets/", value.constant.kind(), "/", preset, ".yaml")));
    }
  }
  return scenarios::WriteWholeFile(folder + "/data/step_fit.textproto", TextOf(fit));
}

absl::Status CheckBuiltinFiles(const std::vector<PresetValue>& values, const schema::StepFit& fit) {
  for (const auto& [constant, value, origin] : values) {
    for (const std::string& preset : PresetsOf(constant)) {
      ASSIGN_OR_RETURN(
          const schema::Scenario shipped,
          scenarios::ParseScenario("cluster: {accelerator: h200}", {{constant.section(), preset}}));
      if (std::abs(constant.ValueIn(shipped) / value - 1) <= kTolerance) continue;
      return BadInput("", preset, " has ", constant.key(), " ", constant.ValueIn(shipped),
                      ", but the data give ", value, ". ", kRemedy);
    }
  }
  google::protobuf::util::DefaultFieldComparator numbers;
  numbers.set_float_comparison(google::protobuf::util::DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(kTolerance, 1e-3);
  std::string differences;
  google::protobuf::util::MessageDifferencer differencer;
  differencer.set_field_comparator(&numbers);
  differencer.ReportDifferencesToString(&differences);
  if (differencer.Compare(scenarios::RecordedStepFit(), fit)) return absl::OkStatus();
  return BadInput("", "data/step_fit.textproto is stale. ", kRemedy, "\n",
                  differences.substr(0, 2000));
}

}  // namespace goodputsim::tools
