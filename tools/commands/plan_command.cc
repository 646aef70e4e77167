#include "tools/commands/commands.h"

#include <chrono>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/studies/budget/budget.h"
#include "scenarios/studies/plan/plan.h"
#include "scenarios/studies/plan/sizing.h"
#include "scenarios/studies/service_plan/service_plan.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/cli/signals.h"
#include "tools/commands/plan_flags.h"
#include "tools/commands/plan_service_view.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"
#include "tools/report/service_plan_page.h"

namespace goodputsim::tools {
namespace {

constexpr int64_t kMostLeaders = 100;

absl::StatusOr<std::optional<double>> ReadLimit(const Invocation& call, const std::string& flag,
                                                schema::Unit unit) {
  if (!call.Has(flag)) return std::optional<double>();
  const std::string text = call.Value(flag);
  const absl::StatusOr<double> value = scenarios::ParseQuantity(absl::StripPrefix(text, "$"), unit);
  if (!value.ok()) return BadInput("--" + flag, value.status().message());
  if (*value <= 0) return BadInput("--" + flag, "it must be above 0.");
  return std::optional(*value);
}

// The request that `plan` gets ends it early at the time limit, which counts from here, or at
// Ctrl-C.
template <typename Planner>
auto PlanUntilStopped(const Invocation& call, scenarios::PlanRequest request, const Planner& plan)
    -> decltype(plan(request)) {
  ASSIGN_OR_RETURN(const std::optional<double> limit_s,
                   ReadLimit(call, "time-limit", schema::TIME));
  const InterruptCatcher interrupt;
  const auto start = std::chrono::steady_clock::now();
  request.stop = [&]() -> std::optional<scenarios::StopReason> {
    if (interrupt.caught()) return scenarios::StopReason::kInterrupt;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (limit_s && elapsed.count() >= *limit_s) return scenarios::StopReason::kTimeLimit;
    return std::nullopt;
  };
  return plan(request);
}

absl::StatusOr<schema::PlanResult> PlanTraining(const schema::Scenario& scenario,
                                                const scenarios::PlanRequest& request,
                                                const scenarios::SizeLimits& limits,
                                                const Invocation& call) {
  const bool sizes = limits.deadline_s || limits.max_power_w || limits.max_capital_dollars;
  if (sizes && scenario.has_budget()) {
    return BadInput("budget", "it chooses the number of nodes itself. Leave out --deadline, ",
                    "--max-power and --max-price, and give budget.deadline, budget.max_nodes or ",
                    "cluster.site_power_limit.");
  }
  if (sizes) return scenarios::PlanSize(scenario, request, limits, call.options());
  ASSIGN_OR_RETURN(const scenarios::SpentBudget spent,
                   scenarios::SpendBudget(scenario, call.options(), request));
  ASSIGN_OR_RETURN(schema::PlanResult plan,
                   scenarios::Plan(spent.scenario, request, call.options()));
  spent.AddTo(plan);
  return plan;
}

template <typename Plan>
absl::Status PrintPlan(Invocation& call, const Plan& plan, std::string (*page)(const Plan&),
                       std::string (*view)(const Plan&, const Style&)) {
  call.WarnAll(plan.warnings());
  if (call.Has("report")) RETURN_IF_ERROR(call.WriteOutput("report", page(plan)));
  if (call.Has("out")) {
    const schema::Scenario& winner = plan.candidates(0).scenario();
    const bool json = call.Value("out").ends_with(".json");
    RETURN_IF_ERROR(
        call.WriteOutput("out", json ? scenarios::ToJson(winner) : scenarios::ToYaml(winner)));
    if (call.Value("out") == "-") return absl::OkStatus();
  }
  if (!call.PrintData(plan, "candidates")) call.out() << view(plan, call.style());
  return absl::OkStatus();
}

absl::Status ExecuteServicePlan(Invocation& call, const schema::Scenario& scenario,
                                scenarios::PlanRequest request) {
  for (const std::string flag : {"deadline", "max-power", "max-price", "replications"}) {
    if (call.Has(flag))
      return BadInput("--" + flag, "it applies to training, not to a service. Remove it.");
  }
  request.objective = call.Value("objective", "cost");
  const auto search = [&](const scenarios::PlanRequest& stoppable) {
    return scenarios::PlanService(scenario, stoppable, call.options());
  };
  ASSIGN_OR_RETURN(schema::ServicePlanResult plan, PlanUntilStopped(call, request, search));
  if (!plan.candidates().empty()) return PrintPlan(call, plan, ServicePlanPage, ServicePlanView);
  std::string why = *plan.warnings().rbegin();
  why[0] = absl::ascii_tolower(why[0]);
  plan.mutable_warnings()->RemoveLast();
  call.WarnAll(plan.warnings());
  return BadInput(scenario.serving().has_slo() ? "serving.slo" : "serving.load", why);
}

absl::Status ExecuteTrainingPlan(Invocation& call, const schema::Scenario& scenario,
                                 scenarios::PlanRequest request) {
  request.objective = call.Value("objective", "time");
  scenarios::SizeLimits limits;
  const bool dated = scenarios::LooksLikeDate(call.Value("deadline"));
  if (!dated) {
    ASSIGN_OR_RETURN(limits.deadline_s, ReadLimit(call, "deadline", schema::TIME));
  }
  ASSIGN_OR_RETURN(limits.max_power_w, ReadLimit(call, "max-power", schema::POWER));
  ASSIGN_OR_RETURN(limits.max_capital_dollars, ReadLimit(call, "max-price", schema::COUNT));
  if (dated) {
    ASSIGN_OR_RETURN(limits.deadline_s,
                     scenarios::SecondsUntil(scenario.job(), call.Value("deadline"), "--deadline"));
  }
  const auto search = [&](const scenarios::PlanRequest& stoppable) {
    return PlanTraining(scenario, stoppable, limits, call);
  };
  ASSIGN_OR_RETURN(const schema::PlanResult plan, PlanUntilStopped(call, request, search));
  RETURN_IF_ERROR(scenarios::CheckHasWinner(plan));
  return PrintPlan(call, plan, PlanPage, PlanView);
}

absl::Status ExecutePlan(Invocation& call) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> leaders, call.Integer("top", 1, kMostLeaders));
  ASSIGN_OR_RETURN(const scenarios::ScenarioDocument document, call.LoadDocument());
  if (scenarios::IsFleet(document.written())) {
    return BadInput("", "plan lays out one job or service. For a shared cluster, use sweep with ",
                    "--vary cluster.nodes=A..B or --vary scheduler.policy=fifo,easy, and plan ",
                    "each job by itself.");
  }
  ASSIGN_OR_RETURN(PlanFlags flags, ReadPlanFlags(call, document.written()));
  flags.request.leaders = static_cast<int>(leaders.value_or(scenarios::kUsualLeaders));
  ASSIGN_OR_RETURN(const scenarios::LoadedScenario loaded, document.With(flags.settings));
  const auto execute = loaded.value.has_serving() ? ExecuteServicePlan : ExecuteTrainingPlan;
  const absl::Status status = execute(call, loaded.value, flags.request);
  return KeyOf(status).empty() ? status : loaded.places.Locate(status);
}

}  // namespace

Command PlanCommand() {
  return {
      .name = "plan",
      .summary = "Find the layout that trains soonest, or that serves a load most cheaply",
      .description =
          "Searches the parallel degrees, microbatch, schedule, virtual stages, ZeRO stage, "
          "recomputation, placement and checkpoint interval. What the scenario says of them holds "
          "only where "
          "it is pinned. With a deadline or a limit, it searches the number of nodes too. For a "
          "service, it searches the degrees, the replicas, the spares, the tokens in a step and a "
          "separate prefill pool, for the least cost that meets serving.slo.",
      .positionals = {ScenarioPositional()},
      .flags = {PinFlag(),
                {.name = "objective",
                 .value = "FIGURE",
                 .help = "What to minimise. Default: time, or cost for a service.",
                 .choices = scenarios::WordsOf<scenarios::PlanObjective>()},
                {.name = "top", .value = "N", .help = "How many leaders to find. Default: 5."},
                {.name = "out",
                 .value = "FILE",
                 .help = "Write the winner as a scenario.",
                 .output = true},
                {.name = "deadline",
                 .value = "TIME",
                 .help =
                     "Find the fewest nodes whose mean run takes no longer, or ends by a date."},
                {.name = "max-power",
                 .value = "POWER",
                 .help = "Find the fastest size within this peak facility power, such as 10MW."},
                {.name = "max-price",
                 .value = "DOLLARS",
                 .help = "Find the fastest size within this purchase price, such as 250M."},
                MaxSimulationsFlag(),
                {.name = "time-limit",
                 .value = "TIME",
                 .help = "Stop after so long, such as 30s, with the best layout so far. Ctrl-C "
                         "does the same."}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kReport, Common::kSeed,
                 Common::kReplications, Common::kThreads, Common::kNoFold},
      .examples =
          {"goodputsim plan llama3-405b-16k --out best.yaml",
           "goodputsim plan design.yaml --pin job.schedule --pin tensor=8 --objective energy",
           "goodputsim plan gpt3-175b-1k --deadline 20d"},
      .run = ExecutePlan,
  };
}

}  // namespace goodputsim::tools
