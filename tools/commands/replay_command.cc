#include "tools/commands/commands.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/run_fleet.h"
#include "tools/commands/trace_flags.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

// A checkpoint preset, an interval, or settings such as
// "checkpoint.interval=1h,recovery.spare_nodes=4".
absl::StatusOr<std::vector<scenarios::Setting>> PolicySettings(const std::string& text) {
  if (!absl::StrContains(text, '=')) {
    const bool is_preset = scenarios::FindInCatalog("checkpoint", text) != nullptr;
    return std::vector<scenarios::Setting>{
        {is_preset ? "checkpoint" : "checkpoint.interval", text, "--policy"}};
  }
  std::vector<scenarios::Setting> settings;
  for (absl::string_view piece : absl::StrSplit(text, ',')) {
    if (!absl::StrContains(piece, '=') && !settings.empty()) {
      // The comma was one within a value.
      absl::StrAppend(&settings.back().value, ",", piece);
      continue;
    }
    piece = scenarios::Trim(piece);
    if (!absl::StartsWith(piece, "checkpoint") && !absl::StartsWith(piece, "recovery")) {
      return BadInput("--policy", "a policy sets keys of checkpoint and recovery, not ",
                      scenarios::Excerpt(piece), ". To vary others, use sweep.");
    }
    ASSIGN_OR_RETURN(settings.emplace_back(), scenarios::ParseSetting(piece));
    settings.back().place = "--policy";
  }
  return settings;
}

absl::Status PutUnderTrace(const Invocation& call, schema::Scenario& scenario) {
  RETURN_IF_ERROR(ApplyTraceFlags(call, *scenario.mutable_failures()));
  if (call.Has("repeat")) scenario.mutable_failures()->set_repeat(true);
  if (scenarios::HasTrace(scenario.failures())) return absl::OkStatus();
  return BadInput("", "replay needs a trace. Name one after the scenario, such as synthetic-year, ",
                  "or set failures.trace. For random failures, use run",
                  call.Has("jobs") ? " with --set job_trace=FILE." : ".");
}

// In quotes, a file's name is read as it is, whatever it starts with.
std::vector<scenarios::Setting> JobsSetting(const Invocation& call) {
  if (!call.Has("jobs")) return {};
  const std::string quoted = absl::StrReplaceAll(call.Value("jobs"), {{"'", "''"}});
  return {{"job_trace.file", absl::StrCat("'", quoted, "'"), "--jobs"}};
}

absl::StatusOr<schema::Scenario> LoadReplayScenario(Invocation& call) {
  ASSIGN_OR_RETURN(const scenarios::ScenarioDocument document, call.LoadDocument());
  ASSIGN_OR_RETURN(scenarios::LoadedScenario loaded, document.With(JobsSetting(call)));
  schema::Scenario scenario = std::move(loaded.value);
  if (call.Has("jobs") && (scenario.has_job() || scenario.has_serving())) {
    return BadInput("--jobs", "the scenario gives its whole cluster to one `",
                    scenario.has_job() ? "job" : "serving",
                    "`. Move that into `jobs`, or remove it.");
  }
  if (scenarios::IsFleet(scenario)) {
    RETURN_IF_ERROR(PutUnderTrace(call, scenario));
    return scenario;
  }
  if (scenario.has_serving()) {
    return BadInput("serving", "replay needs a training job. To put a service under a trace, use ",
                    "run with --set failures.trace=FILE.");
  }
  if (call.Has("policy")) scenario.clear_policies();
  for (const std::string& text : call.Values("policy")) {
    ASSIGN_OR_RETURN(const std::vector<scenarios::Setting> settings, PolicySettings(text));
    ASSIGN_OR_RETURN(const scenarios::LoadedScenario variant, document.With(settings));
    schema::Policy& policy = *scenario.add_policies();
    policy.set_name(text);
    if (variant.value.has_checkpoint()) *policy.mutable_checkpoint() = variant.value.checkpoint();
    if (variant.value.has_recovery()) *policy.mutable_recovery() = variant.value.recovery();
  }
  RETURN_IF_ERROR(PutUnderTrace(call, scenario));
  const bool has_phases = !scenario.job().phases().empty();
  if (has_phases && (call.Has("watch") || call.Has("events") || call.Has("report"))) {
    return BadInput("job.phases",
                    "a story is of one step time, and phases have several. Leave out --watch, "
                    "--events and --report, or replay one phase by itself.");
  }
  if (!scenarios::HasRun(scenario) && !has_phases) {
    return BadInput("job", "a replay needs a run. Give job.tokens, job.steps or job.duration.");
  }
  return scenario;
}

absl::Status Replay(Invocation& call) {
  if (call.Has("watch") && (call.Has("json") || call.Has("csv"))) {
    return BadInput("--watch", "it prints text. For the events as data, use --events FILE.csv.");
  }
  ASSIGN_OR_RETURN(schema::Scenario scenario, LoadReplayScenario(call));
  if (scenarios::IsFleet(scenario)) return RunFleet(call, scenario);
  ASSIGN_OR_RETURN(const scenarios::Resolved resolved, scenarios::Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(const scenarios::SimulatedStep step,
                   scenarios::SimulateOneStep(resolved, call.options()));
  scenarios::RunRequest request;
  if (call.Has("watch") || call.Has("events") || call.Has("report")) request.story_of = 0;
  ASSIGN_OR_RETURN(const scenarios::Simulation simulation,
                   scenarios::SimulateFromStep(resolved, step, call.options(), request));
  GOODPUT_CHECK(simulation.run.has_value());
  const scenarios::RunStory& story = simulation.run->story;
  call.WarnAll(simulation.result.warnings());
  if (call.Has("events")) RETURN_IF_ERROR(call.WriteOutput("events", story.csv));
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", ReplayPage(simulation)));
  if (call.Has("watch")) {
    Watch(story.events, call.style().colour, call.style(), call.out());
    call.out() << "\n";
  }
  if (!call.PrintData(simulation.result)) call.out() << RunView(simulation.result, call.style());
  return absl::OkStatus();
}

}  // namespace

Command ReplayCommand() {
  std::vector<Flag> flags = FailureTraceFlags();
  flags.push_back({.name = "jobs",
                   .value = "FILE",
                   .help = "A trace of the jobs that share the cluster, as job_trace.file"});
  flags.push_back({.name = "repeat", .help = "Start the trace again if the run outlasts it"});
  flags.push_back(
      {.name = "policy",
       .value = "POLICY",
       .help =
           "Also try a checkpoint preset, an interval, or KEY=VALUE,... of checkpoint and recovery",
       .many = true});
  flags.push_back({.name = "watch", .help = "Tell what happens, event by event"});
  flags.push_back(
      {.name = "events", .value = "FILE.csv", .help = "Write the event log", .output = true});
  return {.name = "replay",
          .summary = "Show what a failure trace would have done to a job or a shared cluster",
          .description =
              "Runs the scenario under the trace's faults in place of its own failure sources. "
              "TRACE may "
              "be left out if the scenario names one. One job's event log from --events is a trace "
              "too.",
          .positionals = {ScenarioPositional(), FailureTracePositional(false)},
          .flags = std::move(flags),
          .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kReport, Common::kSeed,
                     Common::kReplications, Common::kThreads, Common::kNoFold},
          .examples = {"goodputsim replay trace-policies",
                       "goodputsim replay shared-cluster synthetic-year --nodes 512",
                       "goodputsim replay llama3-405b-16k synthetic-year --nodes 512 --policy 1h "
                       "--policy async"},
          .run = [](Invocation& call) { return BlameTraceFlag(call, Replay(call)); }};
}

}  // namespace goodputsim::tools
