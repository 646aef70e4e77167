#include "tools/commands/commands.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "scenarios/calibrate/calibrate.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/simulate/collective.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

constexpr char kDefaultCalibrationFile[] = "calibration.yaml";

// More measurements than this are summarised.
constexpr int kMostListedPoints = 16;

std::string SlicesTable(const schema::Calibration::Part& part, const Style& style) {
  TextTable errors({"", "rows", "median before", "after", "90th before", "after"}, "lrrrrr");
  for (int s = 0; s < part.after().slices_size(); ++s) {
    const schema::Accuracy::Slice& before = part.before().slices(s);
    const schema::Accuracy::Slice& after = part.after().slices(s);
    errors.Add({after.name(), FormatCount(after.rows()), FormatPercent(before.median_error()),
                FormatPercent(after.median_error()), FormatPercent(before.p90_error()),
                FormatPercent(after.p90_error())});
  }
  return errors.Render(style);
}

std::string PointsTable(const schema::Calibration::Part& part, const Style& style) {
  const auto figure = [](double seconds, double bytes) {
    return bytes > 0 ? FormatBinaryBytes(bytes) : FormatSeconds(seconds);
  };
  TextTable points({"", "measured", "before", "after"}, "lrrr");
  for (int p = 0; p < part.after().points_size(); ++p) {
    const schema::Accuracy::Point& before = part.before().points(p);
    const schema::Accuracy::Point& after = part.after().points(p);
    points.Add({after.id(), figure(after.measured_s(), after.measured_bytes()),
                figure(before.predicted_s(), before.predicted_bytes()),
                figure(after.predicted_s(), after.predicted_bytes())});
  }
  return points.Render(style);
}

// Each run's figure for one part.
std::string BenchmarksTable(const schema::Calibration& report,
                            const schema::Calibration::Part& part, const Style& style) {
  const auto figure = [&](const schema::Calibration::ServingFigures& figures) -> std::string {
    if (part.name() == "throughput") return FormatNumber(figures.output_tokens_per_s());
    const double seconds = part.name() == "per-token latency" ? figures.tpot_s() : figures.ttft_s();
    return seconds > 0 ? FormatSeconds(seconds) : "";
  };
  const auto fitting = [&](std::vector<std::string> cells) {
    if (!part.has_held_out()) cells.pop_back();
    return cells;
  };
  TextTable runs(fitting({part.name() == "throughput" ? "output tokens/s" : "mean", "measured",
                          "before", "after", "held out"}),
                 "lrrrr");
  for (const schema::Calibration::Benchmark& run : report.benchmarks()) {
    if (figure(run.measured()).empty()) continue;
    runs.Add(fitting({run.load(), figure(run.measured()), figure(run.before()), figure(run.after()),
                      figure(run.held_out())}));
  }
  return runs.Render(style);
}

std::string PartTable(const schema::Calibration& report, const schema::Calibration::Part& part,
                      const Style& style) {
  if (part.name() == "collectives" || part.after().points_size() > kMostListedPoints)
    return SlicesTable(part, style);
  return report.benchmarks().empty() ? PointsTable(part, style)
                                     : BenchmarksTable(report, part, style);
}

std::string CalibrationView(const schema::Calibration& report, const Style& style) {
  std::string text;
  for (const schema::Calibration::Part& part : report.parts()) {
    const std::string held_out =
        part.has_held_out()
            ? ", " + FormatPercent(part.held_out().slices(0).median_error()) + " held out"
            : "";
    absl::StrAppend(&text,
                    style.Bold(absl::StrCat(
                        "Median error on ", part.name(), ": ",
                        FormatPercent(part.before().slices(0).median_error()), " before, ",
                        FormatPercent(part.after().slices(0).median_error()), " after", held_out)),
                    "\n", PartTable(report, part, style), "\n");
  }
  TextTable changes({"setting", "before", "after"}, "lrr");
  for (const schema::Calibration::Change& change : report.changes())
    changes.Add({change.key(), change.before(), change.after()});
  absl::StrAppend(&text, changes.empty() ? "No setting moved.\n" : changes.Render(style), "\n");
  for (const schema::RecordCounts& records : report.records()) {
    text += Wrap(absl::StrCat(records.file(), " has ", scenarios::DescribeRecords(records)));
  }
  return text;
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
  scenarios::CalibrationRequest request = {call.Values("FILE"), call.settings()};
  request.paths.insert(request.paths.begin(), call.Value("SCENARIO"));
  for (const auto& [flag, key] :
       {std::pair("nodes", "cluster.nodes"), std::pair("accelerator", "cluster.accelerator")}) {
    if (!call.Has(flag)) continue;
    request.settings.insert(request.settings.begin(),
                            {key, call.Value(flag), absl::StrCat("--", flag)});
  }
  request.hints.op = call.Value("op");
  ASSIGN_OR_RETURN(request.hints.ranks, call.Integer("ranks", 2, scenarios::kMaxRanks));
  ASSIGN_OR_RETURN(const scenarios::Calibrated calibrated,
                   scenarios::Calibrate(request, call.options()));
  const std::string path = call.Value("out", kDefaultCalibrationFile);
  call.WarnAll(calibrated.report.warnings());
  if (!call.PrintData(calibrated.report, "changes"))
    call.out() << CalibrationView(calibrated.report, call.style());
  RETURN_IF_ERROR(scenarios::WriteWholeFile(path, calibrated.yaml));
  call.Note(absl::StrCat("Wrote ", path, ". To use it, ",
                         calibrated.has_job ? "`goodputsim run " + path + "`, or " : "",
                         "begin a scenario with `extends: ", path, "`."));
  return absl::OkStatus();
}

}  // namespace

Command CalibrateCommand() {
  return {
      .name = "calibrate",
      .summary = "Fit steps, memory, collectives and serving to your own measurements",
      .description =
          "Reads Megatron's and torchtitan's logs, nccl-tests output, CSV tables of measured "
          "steps, and the results of vLLM's, SGLang's and AIPerf's serving benchmarks. It reports "
          "the error before and after, and writes a file to run or to extend. A "
          "Megatron log that prints its arguments needs no scenario.",
      .positionals =
          {{.name = "SCENARIO",
            .help = "A scenario, a launch script, a torchtitan TOML, or a Megatron log"},
           {.name = "FILE",
            .help = "A training log, an nccl-tests log, a CSV table of steps, or a benchmark",
            .required = false,
            .many = true}},
      .flags = {{.name = "out",
                 .value = "FILE.yaml",
                 .help = "Where to write the result. Default: calibration.yaml",
                 .output = true},
                {.name = "accelerator", .value = "NAME", .help = "A preset, such as a100-80gb"},
                {.name = "nodes", .value = "N", .help = "The number of nodes that ran the job"},
                {.name = "op",
                 .value = "OP",
                 .help = "The operation, for nccl-tests logs that do not name it",
                 .choices = scenarios::OperationNames()},
                {.name = "ranks",
                 .value = "N",
                 .help = "The number of ranks, for nccl-tests logs that do not show it"}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kThreads},
      .examples =
          {"goodputsim calibrate train.log --set cluster.accelerator=h100-sxm --out site.yaml",
           "goodputsim calibrate llama3_8b.toml train.log --out site.yaml",
           "goodputsim calibrate design.yaml all_reduce.log all_gather.log --out site.yaml",
           "goodputsim calibrate service.yaml 4_clients.json 64_clients.json --out site.yaml"},
      .run = RunCalibrate,
  };
}

}  // namespace goodputsim::tools
