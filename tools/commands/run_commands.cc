#include "tools/commands/commands.h"

#include "scenarios/formats/chakra/export_trace.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/serving/service.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/step.h"
#include "scenarios/studies/budget/budget.h"
#include "scenarios/studies/levers.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/run_fleet.h"
#include "tools/commands/views.h"
#include "tools/report/chrome_trace.h"
#include "tools/report/recording.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

// Refuses flags that cannot be served, before anything is simulated.
absl::StatusOr<scenarios::RunRequest> RequestFromFlags(const Invocation& call,
                                                       const schema::Scenario& resolved) {
  if (call.Has("trace-ranks") && !call.Has("trace")) {
    return BadInput("--trace-ranks", "there is no trace to put them in. Add --trace FILE.json.");
  }
  scenarios::RunRequest request = call.Has("report") ? RunToRecord() : scenarios::RunRequest();
  if (!call.Has("events")) return request;
  if (!scenarios::HasRun(resolved)) {
    return BadInput("--events",
                    "one step has no events to log. Set job.tokens, job.steps or job.duration.");
  }
  if (!resolved.job().phases().empty()) {
    return BadInput("--events", "a log is of one step time, and job.phases have several. Run the ",
                    "phase that you want by itself.");
  }
  request.story_of = 0;
  return request;
}

absl::Status WriteRunFiles(Invocation& call, const scenarios::SimulatedStep& step,
                           const scenarios::Simulation& simulation) {
  if (call.Has("events")) RETURN_IF_ERROR(call.WriteOutput("events", simulation.run->story.csv));
  if (call.Has("trace")) {
    ASSIGN_OR_RETURN(const std::string trace, ChromeTrace(step, call.Value("trace-ranks")));
    RETURN_IF_ERROR(call.WriteOutput("trace", trace));
  }
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", RunPage(step, simulation)));
  return absl::OkStatus();
}

absl::Status RunService(Invocation& call, const schema::Scenario& scenario) {
  for (const char* flag :
       {"levers", "events", "trace", "trace-ranks", "chakra-out", "replications", "per-message"}) {
    if (!call.Has(flag)) continue;
    return BadInput(absl::StrCat("--", flag),
                    "it applies to training, not to a service. Remove it.");
  }
  ASSIGN_OR_RETURN(const scenarios::ResolvedService service, scenarios::ResolveService(scenario));
  ASSIGN_OR_RETURN(
      schema::Result result,
      scenarios::SimulateService(service, call.options(), {.report = call.Has("report")}));
  const std::string page = call.Has("report") ? ServicePage(result) : "";
  result.mutable_serving()->clear_timeline();
  result.mutable_serving()->clear_outage_events();
  result.mutable_serving()->clear_curve();
  call.WarnAll(result.warnings());
  if (!call.PrintData(result)) call.out() << ResultView(result, call.style());
  return call.Has("report") ? call.WriteOutput("report", page) : absl::OkStatus();
}

absl::Status RunScenario(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  if (scenarios::IsFleet(scenario)) return RunFleet(call, scenario);
  if (scenario.has_serving()) return RunService(call, scenario);
  ASSIGN_OR_RETURN(const scenarios::SpentBudget spent,
                   scenarios::SpendBudget(scenario, call.options()));
  ASSIGN_OR_RETURN(const scenarios::Resolved resolved, scenarios::Resolve(spent.scenario));
  ASSIGN_OR_RETURN(const scenarios::RunRequest request, RequestFromFlags(call, resolved.scenario));
  ASSIGN_OR_RETURN(workloads::PreparedStep prepared,
                   scenarios::PrepareStep(resolved, call.options(), call.Has("trace")));
  ASSIGN_OR_RETURN(const auto timeline,
                   TimelineToRecord(prepared, {call.Has("report"), call.Has("trace"),
                                               call.Value("trace-ranks")}));
  if (call.Has("chakra-out")) {
    ASSIGN_OR_RETURN(const std::string note,
                     scenarios::ExportChakraTrace(prepared.workload(), call.Value("chakra-out")));
    call.Note(note);
  }
  ASSIGN_OR_RETURN(
      const scenarios::SimulatedStep step,
      scenarios::SimulateStep(resolved.scenario, std::move(prepared), call.options(), timeline));
  ASSIGN_OR_RETURN(scenarios::Simulation simulation,
                   scenarios::SimulateFromStep(resolved, step, call.options(), request));
  if (call.Has("levers")) {
    for (schema::Lever& lever : scenarios::RankLevers(resolved, step, simulation, call.options())) {
      *simulation.result.add_levers() = std::move(lever);
    }
  }

  spent.AddTo(simulation.result);
  call.WarnAll(simulation.result.warnings());
  if (!call.PrintData(simulation.result)) call.out() << ResultView(simulation.result, call.style());
  return WriteRunFiles(call, step, simulation);
}

absl::Status CheckScenario(Invocation& call) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, call.LoadScenario());
  Warnings warnings;
  RETURN_IF_ERROR(scenario.has_budget() && !scenarios::IsFleet(scenario)
                      ? scenarios::CheckBudget(scenario)
                      : scenarios::Check(scenario, warnings));
  call.WarnAll(warnings);
  if (call.PrintData(scenario)) return absl::OkStatus();
  call.out() << Wrap(
      absl::StrCat(call.Value("SCENARIO"), " is valid.",
                   scenario.has_job() || scenario.has_serving() || scenarios::IsFleet(scenario)
                       ? ""
                       : " It has no job, so it serves `collective` and `topology` only."));
  return absl::OkStatus();
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .summary = "Simulate a training run, a service or a shared cluster: time, goodput and cost",
      .description =
          "Prints the Fleet Law, Young-Daly and Daly figures beside the simulated ones, or for a "
          "service or a shared cluster those of queueing theory.",
      .positionals = {ScenarioPositional()},
      .flags = {{.name = "levers",
                 .help = "Improve one thing at a time, and rank them by the time saved. Where they "
                         "apply: twice a bandwidth, no oversubscription, half the failure rate or "
                         "restart time, asynchronous checkpoints, aligned placement, no power "
                         "limit, fp8 tokens to experts, recovery by replica, quarantine"},
                {.name = "events",
                 .value = "FILE.csv",
                 .help = "Write the first replication's event log. `replay` reads that of one job",
                 .output = true},
                {.name = "trace-ranks",
                 .value = "LIST",
                 .help = "Ranks to trace: 0,8,16-23 or all. Default: one of each pipeline stage"},
                {.name = "chakra-out",
                 .value = "PREFIX",
                 .help = "Write the step as Chakra traces, PREFIX.RANK.et"}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kReplications,
                 Common::kThreads, Common::kNoFold, Common::kPerMessage, Common::kReport,
                 Common::kChromeTrace},
      .examples = {"goodputsim run llama3-405b-16k", "goodputsim run llama3-405b-16k --levers",
                   "goodputsim run llama3-405b-16k --set checkpoint.interval=1h --json",
                   "goodputsim run serve-llama3-70b --set serving.load.rate=60/s",
                   "goodputsim run shared-cluster --report cluster.html"},
      .run = RunScenario};
}

Command CheckCommand() {
  return {.name = "check",
          .summary = "Check a scenario without simulating it",
          .description = "With --json, prints the scenario with every default filled in.",
          .positionals = {ScenarioPositional()},
          .common = {Common::kSet, Common::kJson},
          .examples = {"goodputsim check llama3-405b-16k"},
          .run = CheckScenario};
}

}  // namespace goodputsim::tools
