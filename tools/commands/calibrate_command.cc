#include "tools/commands/commands.h"

#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "scenarios/calibrate/calibrate.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/simulate/collective.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

constexpr char kDefaultCalibrationFile[] = "calibration.yaml";

std::string CalibrationView(const schema::Calibration& report, const Style& style) {
  std::string text;
  for (const schema::Calibration::Part& part : report.parts()) {
    TextTable errors({"", "rows", "median before", "after", "90th before", "after"}, "lrrrrr");
    for (int s = 0; s < part.after().slices_size(); ++s) {
      const schema::Accuracy::Slice& before = part.before().slices(s);
      const schema::Accuracy::Slice& after = part.after().slices(s);
      errors.Add({after.name(), FormatCount(after.rows()), FormatPercent(before.median_error()),
                  FormatPercent(after.median_error()), FormatPercent(before.p90_error()),
                  FormatPercent(after.p90_error())});
    }
    absl::StrAppend(
        &text,
        style.Bold(absl::StrCat("Median error on ", part.name(), ": ",
                                FormatPercent(part.before().slices(0).median_error()), " before, ",
                                FormatPercent(part.after().slices(0).median_error()), " after")),
        "\n", errors.Render(style), "\n");
  }
  TextTable changes({"setting", "before", "after"}, "lrr");
  for (const schema::Calibration::Change& change : report.changes())
    changes.Add({change.key(), change.before(), change.after()});
  return text + (changes.empty() ? "No setting moved.\n" : changes.Render(style));
}

// A file that the user did not name is replaced only if this command wrote it.
absl::Status CheckDefaultFile() {
  std::error_code ignored;
  if (std::filesystem::exists(kDefaultCalibrationFile, ignored) &&
      !absl::StartsWith(scenarios::ReadTextFile(kDefaultCalibrationFile).value_or(""),
                        scenarios::kCalibrationHeading)) {
    return BadInput("--out", kDefaultCalibrationFile,
                    " exists, and is not a calibration. Name another file with --out.");
  }
  return scenarios::CheckWritable(kDefaultCalibrationFile);
}

absl::Status RunCalibrate(Invocation& call) {
  if (!call.Has("out")) RETURN_IF_ERROR(CheckDefaultFile());
  scenarios::NcclLogHints hints{.op = call.Value("op")};
  ASSIGN_OR_RETURN(hints.ranks, call.Integer("ranks", 2, scenarios::kMaxRanks));
  ASSIGN_OR_RETURN(const scenarios::ScenarioDocument base, call.LoadDocument());
  ASSIGN_OR_RETURN(const scenarios::Calibrated calibrated,
                   scenarios::Calibrate(base, call.Values("FILE"), hints, call.options()));
  call.WarnAll(calibrated.report.warnings());
  if (!call.PrintData(calibrated.report, "changes"))
    call.out() << CalibrationView(calibrated.report, call.style());
  const std::string path = call.Value("out", kDefaultCalibrationFile);
  RETURN_IF_ERROR(scenarios::WriteWholeFile(path, calibrated.yaml));
  call.Note(
      absl::StrCat("Wrote ", path, ". To use it, begin a scenario with `extends: ", path, "`."));
  return absl::OkStatus();
}

}  // namespace

Command CalibrateCommand() {
  return {
      .name = "calibrate",
      .summary = "Fit latencies and efficiencies to your own measurements",
      .description =
          "Reads raw nccl-tests output and CSV tables of measured steps, reports the "
          "error before and after, and writes a file that a scenario can extend.",
      .positionals = {ScenarioPositional(),
                      {.name = "FILE",
                       .help = "An nccl-tests log, or a CSV table of steps",
                       .many = true}},
      .flags = {{.name = "out",
                 .value = "FILE.yaml",
                 .help = "Where to write the result. Default: calibration.yaml",
                 .output = true},
                {.name = "op",
                 .value = "OP",
                 .help = "The operation, for logs that do not name it",
                 .choices = scenarios::OperationNames()},
                {.name = "ranks",
                 .value = "N",
                 .help = "The number of ranks, for logs that do not show it"}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kThreads},
      .examples =
          {"goodputsim calibrate design.yaml all_reduce.log all_gather.log --out site.yaml"},
      .run = RunCalibrate,
  };
}

}  // namespace goodputsim::tools
