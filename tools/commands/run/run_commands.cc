#include "tools/commands/run/run_commands.h"

#include "scenarios/run/resolve_run.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/commands/run/result_view.h"

namespace goodputsim::tools {
namespace {

absl::Status RunScenario(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  ASSIGN_OR_RETURN(const scenarios::Resolved resolved, scenarios::Resolve(scenario));
  scenarios::RunRequest request;
  if (call.Has("events")) {
    if (!scenarios::HasRun(resolved.scenario)) {
      return BadInput("--events",
                      "one step has no events to log. Set job.tokens, job.steps or job.duration.");
    }
    request.story_of = 0;
  }
  ASSIGN_OR_RETURN(const scenarios::SimulatedStep step,
                   scenarios::SimulateOneStep(resolved.scenario, call.options()));
  ASSIGN_OR_RETURN(scenarios::Simulation simulation,
                   scenarios::SimulateFromStep(resolved, step, call.options(), request));
  const schema::Result& result = simulation.result;

  call.WarnAll(result.warnings());
  if (!call.PrintData(result)) call.out() << ResultView(result, call.style());
  if (call.Has("events")) RETURN_IF_ERROR(call.WriteOutput("events", simulation.run->story.csv));
  return absl::OkStatus();
}

absl::Status CheckScenario(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  ASSIGN_OR_RETURN(const scenarios::Resolved resolved, scenarios::Check(scenario));
  call.WarnAll(resolved.warnings);
  if (call.PrintData(resolved.scenario)) return absl::OkStatus();
  call.out() << Wrap(absl::StrCat(
      call.Value("SCENARIO"), " is valid.",
      scenario.has_job() ? "" : " It has no job, so it serves `collective` and `topology` only."));
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> RunCommands() {
  return {
      {.name = "run",
       .summary = "Simulate a step and the whole run: time, memory, goodput and cost",
       .description =
           "Prints the Fleet Law, Young-Daly and Daly figures beside the simulated ones.",
       .positionals = {ScenarioPositional()},
       .flags = {{.name = "events",
                  .value = "FILE.csv",
                  .help = "Write the first replication's event log, which `replay` reads",
                  .output = true}},
       .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed, Common::kReplications,
                  Common::kThreads, Common::kNoFold, Common::kPerMessage},
       .examples = {"goodputsim run llama3-405b-16k",
                    "goodputsim run llama3-405b-16k --set checkpoint.interval=1h --json"},
       .run = RunScenario},
      {.name = "check",
       .summary = "Check a scenario without simulating it",
       .description = "With --json, prints the scenario with every default filled in.",
       .positionals = {ScenarioPositional()},
       .common = {Common::kSet, Common::kJson},
       .examples = {"goodputsim check llama3-405b-16k"},
       .run = CheckScenario}};
}

}  // namespace goodputsim::tools
