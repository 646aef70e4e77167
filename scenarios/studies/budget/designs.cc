#include "scenarios/studies/budget/designs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenarios/files/catalog.h"
#include "scenarios/files/load.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/run/calendar.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/resolve_model_job.h"
#include "scenarios/studies/budget/model_family.h"
#include "scenarios/studies/budget/scaling_law.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Weights in 16 bits, their master copy and Adam's two moments.
constexpr double kCheckpointBytesPerParameter = 14;
// A layout that is 1% slower raises the loss by about a part in 10,000.
constexpr int64_t kSimulationsForDesign = 8;

schema::Scenario StepOnly(schema::Scenario scenario) {
  scenario.clear_failures();
  scenario.clear_checkpoint();
  scenario.clear_recovery();
  scenario.clear_policies();
  scenario.mutable_job()->clear_start_date();
  return scenario;
}

double TokensInStep(const schema::Job& job) {
  return static_cast<double>(job.global_batch()) * static_cast<double>(job.sequence_length());
}

absl::Status CheckSpendable(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  const schema::Budget& budget = scenario.budget();
  if (!budget.has_deadline() && !budget.has_deadline_date() && !budget.has_dollars()) {
    return BadInput("budget", "it has no limit. Add deadline: 90 d, or dollars: 50M, or both.");
  }
  if (job.kind_case() != schema::Job::KIND_NOT_SET && !job.has_model()) {
    return BadInput("budget", "it chooses the model, so the job cannot give its own times. Give ",
                    "job.model, whose proportions are kept, or budget.mfu.");
  }
  if (job.has_lora()) {
    return BadInput("job.lora", "a scaling law is for training a whole model. Remove one of them.");
  }
  if (!job.phases().empty()) {
    return BadInput("job.phases",
                    "a budget chooses the tokens of a run in one phase. Remove them.");
  }
  if (!job.has_global_batch() || !job.has_sequence_length()) {
    return BadInput(scenario.has_job() ? "job" : "budget",
                    "a budget needs job.global_batch and job.sequence_length, which every design ",
                    "shares. Give them, such as 2048 and 8192.");
  }
  if (FixesNodeCount(scenario.cluster().fabric())) {
    return BadInput("cluster.fabric",
                    "it fixes the number of nodes, which a budget chooses. Use a ",
                    "fabric that can grow, such as rail_optimized.");
  }
  return absl::OkStatus();
}

// With its deadline as a time, and a law that bears a preset's name only if it has its figures.
absl::StatusOr<schema::Budget> ResolveBudget(schema::Budget budget, const schema::Job& job) {
  if (budget.has_deadline_date()) {
    ASSIGN_OR_RETURN(const double deadline_s,
                     SecondsUntil(job, budget.deadline_date(), "budget.deadline_date"));
    budget.clear_deadline_date();
    budget.set_deadline(deadline_s);
  }
  constexpr char kPresets[] = "scaling_law";
  if (!budget.has_scaling_law()) {
    ASSIGN_OR_RETURN(*budget.mutable_scaling_law(),
                     ParseSection<schema::ScalingLaw>("besiroglu", kPresets));
  }
  schema::ScalingLaw& law = *budget.mutable_scaling_law();
  if (FindInCatalog(kPresets, law.name()) == nullptr) return budget;
  ASSIGN_OR_RETURN(const auto preset, ParseSection<schema::ScalingLaw>(law.name(), kPresets));
  if (preset.SerializeAsString() != law.SerializeAsString())
    law.set_name(law.name() + " with your changes");
  return budget;
}

}  // namespace

absl::StatusOr<BudgetDesigns> BudgetDesigns::Of(schema::Scenario scenario, PlanRequest request,
                                                const Options& options) {
  RETURN_IF_ERROR(CheckSpendable(scenario));
  schema::Job& job = *scenario.mutable_job();
  if (!job.has_model()) {
    ASSIGN_OR_RETURN(*job.mutable_model(), ParseSection<schema::Model>("llama3-70b", "model"));
  }
  ASSIGN_OR_RETURN(*job.mutable_model(), PatternOfFamily(job.model()));
  job.clear_length();
  BudgetDesigns designs;
  ASSIGN_OR_RETURN(designs.budget_, ResolveBudget(scenario.budget(), job));
  scenario.clear_budget();
  designs.scenario_ = std::move(scenario);
  request.objective = WordFor(PlanObjective::kTime);
  request.leaders = 1;
  request.allows_tight = false;
  request.most_simulations = request.most_simulations.value_or(kSimulationsForDesign);
  designs.request_ = std::move(request);
  designs.options_ = options;
  designs.options_.traces_power = false;
  return designs;
}

BudgetDesigns::Limit BudgetDesigns::LimitOn(double seconds, double dollars) const {
  Limit limit = budget_.has_deadline() ? Limit{budget_.deadline() / seconds, "deadline"}
                                       : Limit{scenario_.cost().lifetime() / seconds, "lifetime"};
  if (budget_.has_dollars() && budget_.dollars() < limit.share * dollars)
    limit = {budget_.dollars() / dollars, "dollars"};
  return limit;
}

absl::StatusOr<BudgetCluster> BudgetDesigns::ClusterOf(std::optional<int64_t> nodes) const {
  schema::Scenario busy;
  *busy.mutable_cluster() = scenario_.cluster();
  *busy.mutable_cost() = scenario_.cost();
  *busy.mutable_recovery() = scenario_.recovery();
  busy.mutable_recovery()->clear_deadline_date();
  busy.mutable_cluster()->clear_placement();
  if (nodes) busy.mutable_cluster()->set_nodes(*nodes);
  busy.mutable_job()->set_step_time(1);
  RETURN_IF_ERROR(Complete(busy, Places()));
  ASSIGN_OR_RETURN(const schema::Result result, Simulate(busy, options_));
  const schema::Cluster& cluster = result.scenario().cluster();
  const schema::PeakFlops& peak = cluster.accelerator().peak_flops();
  const double each = scenario_.job().has_precision()
                          ? PeakFlops(cluster.accelerator(), scenario_.job().precision())
                          : std::max(peak.bf16(), peak.fp16());
  if (each == 0) {
    return BadInput("cluster.accelerator", "a budget needs its peak rate in the job's precision. ",
                    "Give peak_flops, or another job.precision.");
  }
  const double dollars_per_s = result.cost().dollars() / result.cost().time_s();
  return BudgetCluster{cluster, each * static_cast<double>(result.ranks()), dollars_per_s,
                       LimitOn(1, dollars_per_s).share};
}

absl::StatusOr<schema::Scenario> BudgetDesigns::WithAssumedStep(
    double parameters, const BudgetCluster& cluster) const {
  const schema::Job& given = scenario_.job();
  schema::Scenario scenario = scenario_;
  scenario.mutable_cluster()->set_nodes(cluster.resolved.nodes());
  schema::Job& job = *scenario.mutable_job() = schema::Job();
  job.set_step_time(kFlopsPerParameterAndToken * parameters * TokensInStep(given) /
                    (cluster.peak_flops * budget_.mfu()));
  job.set_global_batch(given.global_batch());
  job.set_sequence_length(given.sequence_length());
  if (given.has_start_date()) job.set_start_date(given.start_date());
  if (!scenario.checkpoint().has_size())
    scenario.mutable_checkpoint()->set_size(kCheckpointBytesPerParameter * parameters);
  RETURN_IF_ERROR(Complete(scenario, Places()));
  return scenario;
}

absl::StatusOr<schema::Scenario> BudgetDesigns::WithPlannedStep(double parameters, int64_t nodes,
                                                                double& step_s) const {
  schema::Scenario scenario = scenario_;
  scenario.mutable_cluster()->set_nodes(nodes);
  *scenario.mutable_job()->mutable_model() = ModelOfSize(scenario_.job().model(), parameters);
  ASSIGN_OR_RETURN(const schema::PlanResult plan, Plan(StepOnly(scenario), request_, options_));
  if (plan.candidates().empty()) return BadInput("budget", "no layout fits in memory.");
  const schema::Scenario& winner = plan.candidates(0).scenario();
  *scenario.mutable_job() = winner.job();
  *scenario.mutable_cluster()->mutable_placement() = winner.cluster().placement();
  if (scenario_.job().has_start_date())
    scenario.mutable_job()->set_start_date(scenario_.job().start_date());
  step_s = plan.candidates(0).summary().step_time_s();
  return scenario;
}

void BudgetDesigns::Describe(const schema::Result& result, double share,
                             BudgetDesign& design) const {
  const schema::RunResult& run = result.run();
  schema::BudgetResult::Design& figures = design.figures;
  figures.set_tokens(share * run.steps().mean() * result.step().tokens());
  figures.set_loss(LossOf(budget_.scaling_law(), figures.parameters(), figures.tokens()));
  figures.set_goodput(run.failure_free_s() / run.wall_time_s().mean());
  figures.set_time_s(share * run.wall_time_s().mean());
  figures.set_dollars(share * result.cost().dollars());
  if (result.has_model()) {
    figures.set_mfu(result.step().mfu());
    design.flops = share * run.steps().mean() * result.step().model_flops();
  } else {
    figures.set_mfu(budget_.mfu() * result.scenario().job().step_time() / result.step().time_s());
    design.flops = kFlopsPerParameterAndToken * figures.parameters() * figures.tokens();
  }
}

absl::StatusOr<BudgetDesign> BudgetDesigns::Try(double parameters, int64_t nodes) const {
  ASSIGN_OR_RETURN(const BudgetCluster cluster, ClusterOf(nodes));
  BudgetDesign design;
  double step_s = 0;
  if (budget_.has_mfu()) {
    ASSIGN_OR_RETURN(design.scenario, WithAssumedStep(parameters, cluster));
    step_s = design.scenario.job().step_time();
  } else {
    ASSIGN_OR_RETURN(design.scenario, WithPlannedStep(parameters, nodes, step_s));
    parameters = ParametersOf(design.scenario.job().model());
  }
  design.figures.set_parameters(parameters);
  design.figures.set_nodes(nodes);
  schema::Scenario trial = design.scenario;
  trial.clear_policies();
  trial.mutable_job()->set_steps(std::max<int64_t>(1, std::llround(cluster.seconds / step_s)));
  ASSIGN_OR_RETURN(const schema::Result result, Simulate(trial, options_));
  const Limit limit = LimitOn(result.run().wall_time_s().mean(), result.cost().dollars());
  Describe(result, limit.share, design);
  if (design.figures.tokens() < result.step().tokens())
    return BadInput("budget", "it does not last for one step. Raise it.");
  design.limited_by = limit.name;
  return design;
}

absl::StatusOr<BudgetDesign> BudgetDesigns::Confirm(BudgetDesign design) const {
  schema::Job& job = *design.scenario.mutable_job();
  const schema::Recovery& recovery = design.scenario.recovery();
  if (budget_.has_deadline() && !recovery.has_deadline() && !recovery.has_deadline_date())
    design.scenario.mutable_recovery()->set_deadline(budget_.deadline());
  // The first run corrects the estimate either way. Each later one is shorter by a growing margin.
  double steps = design.figures.tokens() / TokensInStep(job);
  for (double margin = 0; steps >= 1; margin = std::max(1e-5, 4 * margin)) {
    job.set_tokens(std::floor(steps) * TokensInStep(job));
    schema::Scenario trial = design.scenario;
    trial.clear_policies();
    ASSIGN_OR_RETURN(const schema::Result result, Simulate(trial, options_));
    const Limit limit = LimitOn(result.run().wall_time_s().mean(), result.cost().dollars());
    if (limit.share >= 1 && (margin > 0 || limit.share < 1.001)) {
      Describe(result, 1, design);
      return design;
    }
    steps = std::floor(steps) * limit.share * (1 - margin);
  }
  return BadInput("budget", "it does not last for one step. Raise it.");
}

}  // namespace goodputsim::scenarios
