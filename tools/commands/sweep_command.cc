#include "tools/commands/commands.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "scenarios/files/text/file_source.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/study_file.h"
#include "scenarios/studies/sweep/sweep.h"
#include "scenarios/studies/sweep/sweep_text.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/slurm.h"
#include "tools/commands/sweep_view.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

using scenarios::Points;
using scenarios::RowDetail;
using scenarios::SweepFolder;

constexpr int64_t kUsualShards = 16;
constexpr int64_t kMostShards = 100'000;
constexpr int64_t kMostWholeResultsInReport = 1'000;

bool NamesAFolder(const Invocation& call) {
  return scenarios::Files().IsFolder(call.Value("SCENARIO"));
}

absl::Status CheckSweepFlags(const Invocation& call) {
  for (const std::string flag : {"sbatch", "shards"}) {
    if (call.Has(flag) && !call.Has("slurm")) return BadInput("--" + flag, "it needs --slurm.");
  }
  if (call.Has("slurm") && call.Has("shard")) {
    return BadInput("--shard", "--slurm runs every shard. Use --shards N to say how many.");
  }
  if (call.Has("paired") && !call.Has("vary")) return BadInput("--paired", "it needs --vary.");
  if (!NamesAFolder(call)) {
    if (call.Has("out")) return absl::OkStatus();
    if (call.Has("merge")) return BadInput("--merge", "it needs --out DIR to merge into.");
    if (!call.Has("slurm")) return absl::OkStatus();
    return BadInput("--slurm", "it needs --out DIR, on a file system that the nodes share.");
  }
  for (const std::string flag : {"vary", "set", "seed", "replications", "no-fold", "per-message"}) {
    if (call.Has(flag)) {
      return BadInput("--" + flag, "the study in a folder cannot change. Start from its scenario, ",
                      "with another --out.");
    }
  }
  return absl::OkStatus();
}

// Before the flags that vary and rank.
absl::StatusOr<schema::Study> LoadStudy(Invocation& call) {
  const std::string source = call.Value("SCENARIO");
  if (NamesAFolder(call)) return SweepFolder::ReadStudy(source);
  schema::Study study;
  scenarios::ScenarioDocument base;
  if (scenarios::IsStudyFile(source)) {
    ASSIGN_OR_RETURN(study, scenarios::ReadStudyFile(source));
    base = scenarios::ScenarioDocument::FromMessage(study.base());
    RETURN_IF_ERROR(base.Apply(call.settings()));
  } else {
    ASSIGN_OR_RETURN(base, call.LoadDocument());
  }
  *study.mutable_base() = base.written();
  study.set_no_fold(!call.options().fold);
  study.set_per_message(call.options().per_message);
  return study;
}

absl::StatusOr<Points> PointsOfCall(Invocation& call) {
  ASSIGN_OR_RETURN(schema::Study study, LoadStudy(call));
  for (const std::string& text : call.Values("vary")) {
    ASSIGN_OR_RETURN(schema::Study::Varied varied, scenarios::ParseVaried(text));
    varied.set_paired(call.Has("paired"));
    *study.add_varied() = std::move(varied);
  }
  for (const scenarios::Setting& setting : call.settings()) {
    for (const schema::Study::Varied& varied : study.varied()) {
      if (!(setting.path + ".").starts_with(varied.path() + ".")) continue;
      call.Warn(absl::StrCat("Varying ", varied.path(), " may replace what --set gave ",
                             setting.path,
                             ". To hold a key within it, vary that key too, with one value."));
    }
  }
  if (call.Has("objective")) {
    RETURN_IF_ERROR(scenarios::SetObjective(call.Value("objective"), study));
  }
  if (call.Has("pareto")) {
    const absl::Status status = scenarios::SetParetoMetrics(call.Value("pareto"), study);
    if (!status.ok()) return BadInput("--pareto", status.message());
  }
  return Points::Of(std::move(study));
}

// The folder that keeps the points, with those of the other parts merged in.
absl::StatusOr<SweepFolder> GatherFolder(Invocation& call, const Points& points) {
  std::vector<std::string> paths = call.Values("merge");
  if (NamesAFolder(call) && call.Has("out")) paths.push_back(call.Value("SCENARIO"));
  std::vector<SweepFolder> parts;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(SweepFolder part, SweepFolder::Open(path, points.study()));
    parts.push_back(std::move(part));
  }
  ASSIGN_OR_RETURN(SweepFolder folder,
                   call.Has("out") ? SweepFolder::OpenOrCreate(call.Value("out"), points.study())
                                   : SweepFolder::OpenStored(call.Value("SCENARIO")));
  for (const SweepFolder& part : parts) {
    ASSIGN_OR_RETURN(const int64_t copied, folder.MergeFrom(part, points.size()));
    call.Note(absl::StrCat("Merged ", FormatCount(copied), " points from ", part.path(), "."));
  }
  return folder;
}

absl::Status SubmitToSlurm(Invocation& call, const Points& points, const SweepFolder& folder) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> shards, call.Integer("shards", 1, kMostShards));
  std::error_code error;
  return RunOnSlurm(folder,
                    {.program = std::filesystem::read_symlink("/proc/self/exe", error).string(),
                     .points = points.size(),
                     .shards = std::min(shards.value_or(kUsualShards), points.size()),
                     .sbatch_options = call.Values("sbatch"),
                     .note = [&](const std::string& sentence) { call.Note(sentence); },
                     .progress = call.options().progress});
}

RowDetail DetailFor(const Invocation& call, const Points& points) {
  if (call.Has("json") || (call.Has("report") && points.size() <= kMostWholeResultsInReport)) {
    return RowDetail::kWhole;
  }
  return call.Has("csv") ? RowDetail::kWithoutScenario : RowDetail::kNone;
}

absl::Status PrintSweep(Invocation& call, const scenarios::Sweep& sweep) {
  scenarios::SpooledText text;
  if (call.Has("json")) {
    scenarios::AppendSweepJson(sweep, text);
  } else if (call.Has("csv")) {
    scenarios::AppendSweepCsv(sweep, text);
  } else {
    AppendSweepView(sweep, call.style(), text);
  }
  RETURN_IF_ERROR(sweep.rows->status());
  return text.CopyTo(call.out());
}

absl::Status ExecuteSweep(Invocation& call) {
  RETURN_IF_ERROR(CheckSweepFlags(call));
  ASSIGN_OR_RETURN(const Points points, PointsOfCall(call));
  scenarios::SweepRequest request = {.detail = DetailFor(call, points)};
  if (call.Has("shard")) {
    ASSIGN_OR_RETURN(request.shard, scenarios::Shard::Parse(call.Value("shard")));
  }
  std::optional<SweepFolder> folder;
  if (call.Has("out") || NamesAFolder(call)) {
    ASSIGN_OR_RETURN(folder, GatherFolder(call, points));
    request.folder = &*folder;
    if (call.Has("slurm")) RETURN_IF_ERROR(SubmitToSlurm(call, points, *folder));
  }
  ASSIGN_OR_RETURN(const scenarios::Sweep sweep,
                   scenarios::RunSweep(points, request, call.options()));
  const scenarios::SweepRows& rows = *sweep.rows;
  if (folder) {
    call.Note(absl::StrCat(FormatCount(sweep.points_read), " of ", FormatCount(rows.size()),
                           " points were read from ", folder->path(), ", and ",
                           FormatCount(rows.size() - sweep.points_read), " were added."));
    if (!folder->outdated().empty())
      call.Note(absl::StrCat("The figures are the stored ones: ", folder->outdated(), "."));
  }
  call.WarnAll(sweep.head.warnings());
  if (call.Has("report")) {
    ASSIGN_OR_RETURN(const schema::SweepResult result, sweep.Whole());
    RETURN_IF_ERROR(call.WriteOutput("report", SweepPage(result, call.options())));
  }
  RETURN_IF_ERROR(PrintSweep(call, sweep));
  if (call.Has("shard")) return absl::OkStatus();
  for (int64_t row = 0; row < rows.size(); ++row) {
    if (rows.Outcome(row).has_summary()) return absl::OkStatus();
  }
  return BadInput("", "every point is impossible. The first: ", rows.Outcome(0).error());
}

}  // namespace

Command SweepCommand() {
  return {
      .name = "sweep",
      .summary = "See how the answer moves with some settings",
      .description =
          "Simulates every combination of the varied keys on the same failures, and marks the best "
          "point and the Pareto front. With --out each finished point is kept, and the same "
          "command, or `goodputsim sweep DIR`, goes on where it stopped. Rows wait in TMPDIR, "
          "which needs room for the output and about 5 kB a point.",
      .positionals = {{.name = "SCENARIO",
                       .help = "A scenario (a file, - or an example), a study file, or a sweep's "
                               "folder."}},
      .flags = {{.name = "vary",
                 .value = "PATH=VALUES",
                 .help = "A list A,B,C or a range: A..B doubles, A..B:STEP adds, A..B:x10 "
                         "multiplies.",
                 .many = true},
                {.name = "paired", .help = "Move the --vary keys together instead of in a grid."},
                {.name = "objective",
                 .value = "FIGURE",
                 .help = "What makes a point the best. Default: time; of a service, unit_cost; of "
                         "a shared cluster, wait.",
                 .choices = scenarios::MetricNames()},
                {.name = "pareto",
                 .value = "A,B",
                 .help = "The figures of the Pareto front. Default: time,cost; of a service, "
                         "latency_p99,unit_cost; of a shared cluster, wait,cost."},
                {.name = "out",
                 .value = "DIR",
                 .help = "Keep each finished point here, and resume."},
                {.name = "shard", .value = "I/N", .help = "Run only part I of N, counted from 1."},
                {.name = "merge",
                 .value = "DIR",
                 .help = "Take the finished points of another folder of this study.",
                 .many = true},
                {.name = "slurm", .help = "Run the shards as a Slurm job array, wait, and merge."},
                {.name = "shards", .value = "N", .help = "For --slurm: how many. Default: 16."},
                {.name = "sbatch",
                 .value = "OPTION",
                 .help = "For --slurm: passed on, as in --sbatch=--partition=cpu. Quotes work as "
                         "in a shell, but nothing is expanded. A shard has as many threads as "
                         "--cpus-per-task, and logs to DIR/slurm.",
                 .many = true}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kReport, Common::kSeed,
                 Common::kReplications, Common::kThreads, Common::kNoFold, Common::kPerMessage},
      .examples = {"goodputsim sweep llama3-405b-16k --vary checkpoint.interval=5min..2h",
                   "goodputsim sweep design.yaml --vary cluster.nodes=128,256 --vary "
                   "cluster.fabric.oversubscription=1,4 --csv",
                   "goodputsim sweep shared-backfill --vary cluster.nodes=56..80:8",
                   "goodputsim sweep study.yaml --out results --slurm --sbatch=--time=30"},
      .run = ExecuteSweep,
  };
}

}  // namespace goodputsim::tools
