#include "tools/commands/commands.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "scenarios/files/serialize.h"
#include "scenarios/studies/compare.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/study_file.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/plan_flags.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

using scenarios::Node;

constexpr size_t kMostDesigns = 50;

// One for each scenario and each value of --vary, named as on the command line.
absl::StatusOr<std::vector<scenarios::Design>> LoadDesigns(Invocation& call) {
  const std::vector<std::string> sources = call.Values("SCENARIO");
  schema::Study::Varied varied;
  if (call.Has("vary")) {
    ASSIGN_OR_RETURN(varied, scenarios::ParseVaried(call.Value("vary")));
  }
  const size_t count = sources.size() * std::max(1, varied.values_size());
  if (count < 2) return BadInput("", "give a second scenario, or --vary PATH=A,B.");
  if (count > kMostDesigns) {
    return BadInput("", count, " designs are too many to compare. Use `goodputsim sweep`.");
  }
  std::vector<scenarios::Design> designs;
  for (const std::string& source : sources) {
    ASSIGN_OR_RETURN(scenarios::ScenarioDocument document, call.LoadDocument(source));
    ASSIGN_OR_RETURN(const PlanFlags flags, ReadPlanFlags(call, document.written()));
    RETURN_IF_ERROR(document.Apply(flags.settings));
    if (!call.Has("vary")) {
      ASSIGN_OR_RETURN(scenarios::LoadedScenario loaded, document.With());
      designs.push_back({source, std::move(loaded)});
    }
    for (const std::string& value : varied.values()) {
      ASSIGN_OR_RETURN(scenarios::LoadedScenario loaded,
                       document.With({{varied.path(), value, "--vary"}}));
      const bool speaks_for_itself =
          absl::ascii_isalpha(value[0]) && value != "true" && value != "false" && value != "null";
      const std::string key = varied.path().substr(varied.path().rfind('.') + 1);
      designs.push_back({absl::StrCat(sources.size() > 1 ? source + " " : "",
                                      speaks_for_itself ? "" : key + "=", value),
                         std::move(loaded)});
    }
  }
  return designs;
}

// As ToCsv would give it, with each difference in columns of its own.
std::string ComparisonCsv(const schema::CompareResult& comparison) {
  std::vector<Node> lines;
  for (const schema::CompareResult::Design& design : comparison.designs()) {
    Node& line = lines.emplace_back(scenarios::ToNode(design));
    for (const schema::CompareResult::Difference& difference : design.differences()) {
      Node columns = scenarios::ToNode(difference);
      std::erase_if(columns.children, [](const Node& column) { return column.key == "metric"; });
      line.Add("difference." + difference.metric(), std::move(columns));
    }
  }
  return scenarios::ToCsv(lines);
}

absl::Status RunCompareCommand(Invocation& call) {
  for (const std::string flag : {"pin", "max-simulations"}) {
    if (call.Has(flag) && !call.Has("plan")) return BadInput("--" + flag, "it needs --plan.");
  }
  if (call.Has("plan") && call.Has("per-message")) {
    return BadInput("--per-message", "a plan streams its collectives. Leave out one of the two.");
  }
  ASSIGN_OR_RETURN(const std::vector<scenarios::Design> designs, LoadDesigns(call));
  ASSIGN_OR_RETURN(PlanFlags flags, ReadPlanFlags(call, designs[0].loaded.value));
  scenarios::CompareRequest request = {.objective = call.Value("objective")};
  if (call.Has("plan")) {
    flags.request.leaders = 1;
    // Each design is tuned for what it is judged by, where a plan can aim at that.
    for (const std::string goal : {"cost", "energy"}) {
      if (request.objective.ends_with(goal)) flags.request.objective = goal;
    }
    // Tuning must not undo what is being compared.
    if (call.Has("vary")) {
      flags.request.pins.push_back(call.Value("vary").substr(0, call.Value("vary").find('=')));
    }
    request.plan = flags.request;
  }
  ASSIGN_OR_RETURN(const schema::CompareResult comparison,
                   scenarios::Compare(designs, request, call.options()));
  call.WarnAll(comparison.warnings());
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", ComparePage(comparison)));
  call.out() << (call.Has("json")  ? scenarios::ToJson(comparison)
                 : call.Has("csv") ? ComparisonCsv(comparison)
                                   : CompareView(comparison, call.style()));
  return absl::OkStatus();
}

}  // namespace

Command CompareCommand() {
  return {
      .name = "compare",
      .summary = "Put designs side by side, and say why they differ",
      .description =
          "Simulates each design on the same failures, and gives its difference from the first "
          "with "
          "a confidence interval and the parts of the time that account for it. --set applies to "
          "every design.",
      .positionals = {{.name = "SCENARIO",
                       .help = "The designs: files or examples. The first is the baseline.",
                       .many = true}},
      .flags = {{.name = "vary",
                 .value = "PATH=A,B",
                 .help = "Make a design of each value of this key."},
                {.name = "objective",
                 .value = "FIGURE",
                 .help = "What makes a design the best. Default: time, loss with a budget, "
                         "unit_cost for services, or wait for shared clusters.",
                 .choices = scenarios::MetricNames()},
                {.name = "plan", .help = "First give each design its best layout, as `plan` does."},
                PinFlag(),
                MaxSimulationsFlag()},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kReport, Common::kSeed,
                 Common::kReplications, Common::kThreads, Common::kNoFold, Common::kPerMessage},
      .examples = {"goodputsim compare today.yaml proposal.yaml --plan",
                   "goodputsim compare gpt3-175b-1k --vary cluster.fabric.kind=fat_tree,rail_only",
                   "goodputsim compare shared-backfill --vary scheduler.policy=fifo,easy"},
      .run = RunCompareCommand,
  };
}

}  // namespace goodputsim::tools
