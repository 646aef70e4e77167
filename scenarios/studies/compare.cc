#include "scenarios/studies/compare.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/studies/budget/budget.h"
#include "scenarios/studies/compare_fleets.h"
#include "scenarios/studies/compare_services.h"
#include "scenarios/studies/fleet_point.h"
#include "scenarios/studies/paired.h"
#include "scenarios/studies/plan/layout_space.h"
#include "scenarios/studies/time_parts.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using ComparedDesign = schema::CompareResult::Design;

// Fills in what the design has by itself.
absl::StatusOr<Sampled> SimulateDesign(schema::Scenario scenario, const CompareRequest& request,
                                       const Options& options, ComparedDesign& design,
                                       Warnings& warnings) {
  ASSIGN_OR_RETURN(const SpentBudget spent, SpendBudget(scenario, options, request.plan));
  scenario = spent.scenario;
  if (request.plan && !spent.result) {
    ASSIGN_OR_RETURN(const schema::PlanResult plan, Plan(scenario, *request.plan, options));
    warnings.assign(plan.warnings().begin(), plan.warnings().end());
    if (plan.candidates().empty()) {
      warnings.emplace_back("No layout fits in memory, so it keeps its own.");
    } else {
      scenario = plan.candidates(0).scenario();
    }
  }
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(const SimulatedStep step, SimulateOneStep(resolved, options));
  ASSIGN_OR_RETURN(Simulation simulation, SimulateFromStep(resolved, step, options));
  spent.AddTo(simulation.result);
  *design.mutable_result() = simulation.result;
  *design.mutable_summary() = Summarise(simulation.result);
  *design.mutable_layout() = LayoutOfResult(simulation.result);
  for (const std::string& warning : simulation.result.warnings()) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  return SamplesOf(simulation, step);
}

std::string Verdict(const ComparedDesign& design, const ComparedDesign& first,
                    const schema::CompareResult::Difference& time) {
  if (!design.summary().fits()) return "It does not fit in memory, so it cannot run.";
  if (design.summary().has_loss() && first.summary().has_loss()) {
    const schema::BudgetResult::Design& own = design.result().budget().chosen();
    return absl::StrFormat(
        "It trains %s parameters on %s tokens. Its loss is %.4f, and that of %s %.4f.",
        FormatLargeCount(own.parameters()), FormatLargeCount(own.tokens()), own.loss(),
        first.name(), first.summary().loss());
  }
  if (std::fabs(time.relative()) < 1e-9)
    return absl::StrCat("It takes as long as ", first.name(), ".");
  const double share = std::fabs(time.relative());
  const bool scaled = design.summary().work_unit() == first.summary().work_unit() &&
                      design.summary().work() != first.summary().work();
  std::string text = absl::StrCat("It takes ", FormatSeconds(std::fabs(time.mean())),
                                  time.ci95() > 0 ? " ± " + FormatSeconds(time.ci95()) : "", " (",
                                  share < 0.0005 ? "under 0.1%" : FormatPercent(share),
                                  time.mean() > 0 ? ") longer" : ") less", " than ", first.name(),
                                  scaled ? " for the same work" : "",
                                  first.summary().fits() ? "." : ", which does not fit in memory.");
  if (IsTight(design.summary())) text += " Its memory is tight.";
  if (!time.significant()) {
    return text + " The difference is within the confidence interval: it may be chance.";
  }
  if (!design.within_model_error()) return text;
  return absl::StrCat(text, " The difference is smaller than the model's error band for it, ",
                      FormatPercent(design.model_error_fraction()),
                      ": measure before you decide on it.");
}

void AddDifferences(const Sampled& own, const Sampled& base, const ComparedDesign& first,
                    ComparedDesign& design) {
  const bool same_unit = own.mean.work_unit() == base.mean.work_unit();
  for (const Metric& metric : Metrics()) {
    const bool per_work = absl::StrContains(metric.field, "work");
    if (!metric.Of(own.mean) || !metric.Of(base.mean) || (per_work && !same_unit)) continue;
    *design.add_differences() = PairedDifference(metric, own, base);
  }
  // Budgets choose different models, whose times for the same tokens say nothing.
  if (!own.mean.has_loss() && !base.mean.has_loss()) {
    const std::vector<schema::TimePart> parts = TimeParts(design.result(), first.result());
    design.mutable_parts()->Add(parts.begin(), parts.end());
  }
  for (std::string& line : ChangedKeys(first.result().scenario(), design.result().scenario())) {
    design.add_changed_keys(std::move(line));
  }
  const schema::CompareResult::Difference time =
      PairedDifference(*FindMetric("time"), ForSameWork(own, base), base);
  design.set_model_error_fraction(ErrorOfDifference(design.result(), first.result()));
  design.set_within_model_error(std::fabs(time.relative()) < design.model_error_fraction());
  design.set_verdict(Verdict(design, first, time));
}

// A warning that holds for every design stands once, without names.
void AddDesignWarnings(const std::vector<Warnings>& by_design, schema::CompareResult& comparison) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::string>> names;
  for (int i = 0; i < comparison.designs_size(); ++i) {
    for (const std::string& warning : by_design[i]) {
      if (!names.contains(warning)) order.push_back(warning);
      names[warning].push_back(comparison.designs(i).name());
    }
  }
  for (const std::string& warning : order) {
    const bool all = names[warning].size() == by_design.size();
    comparison.add_warnings((all ? "" : absl::StrJoin(names[warning], ", ") + ": ") + warning);
  }
}

void WarnOfUnlikeJobs(schema::CompareResult& comparison) {
  std::set<double> batches;
  std::set<int64_t> seeds;
  std::set<bool> runs;
  for (const ComparedDesign& design : comparison.designs()) {
    const schema::Job& job = design.result().scenario().job();
    if (HasMeaningfulBatch(job)) batches.insert(SequencesPerStep(job));
    if (design.result().run().replications() > 1) seeds.insert(design.result().seed());
    runs.insert(design.result().has_run());
  }
  if (batches.size() > 1) comparison.add_warnings(kGlobalBatchWarning);
  if (seeds.size() > 1) {
    comparison.add_warnings(
        "The designs have different seeds, so they meet different failures and the confidence "
        "intervals are wider than need be. Give --seed.");
  }
  if (runs.size() > 1) {
    comparison.add_warnings(
        "Some designs are a whole run and some a single step, which no failure slows. Give all "
        "the same job.tokens, job.steps or job.duration.");
  }
}

// The share by which the loss falls for a small share of further tokens, over that share.
double LossPerTokens(const schema::BudgetResult& budget) {
  const schema::ScalingLaw& law = budget.given().scaling_law();
  return law.beta() * law.b() / std::pow(budget.chosen().tokens(), law.beta()) /
         budget.chosen().loss();
}

// Verdicts speak of time and of the first design, but the best may be another, and by another
// figure. Zero where the model's error on a step does not move the figure.
double ErrorOfLead(const ComparedDesign& best, const ComparedDesign& other,
                   const Metric& objective) {
  for (const char* fixed : {"price", "power", "memory", "goodput", "deadline_chance",
                            "accelerators", "hourly_cost", "availability", "bubble"}) {
    if (&objective == FindMetric(fixed)) return 0;
  }
  // Under a given rate, the cost of a token does not follow the speed of a step.
  if (best.result().serving().has_offered_requests_per_s() &&
      absl::StrContains(objective.field, "work")) {
    return 0;
  }
  if (IsService(best.summary())) return ErrorBetweenServices(other.result(), best.result());
  const double error = ErrorOfDifference(other.result(), best.result());
  return &objective == FindMetric("loss") ? error * LossPerTokens(best.result().budget()) : error;
}

// Differences are paired with the first design only. Between two others, their intervals against
// it are taken as independent.
bool LeadMayBeChance(const ComparedDesign& best, const ComparedDesign& other,
                     const Metric& objective) {
  const auto against_first = [&](const ComparedDesign& design) {
    const auto found = std::ranges::find(design.differences(), objective.name,
                                         &schema::CompareResult::Difference::metric);
    return found == design.differences().end() ? schema::CompareResult::Difference() : *found;
  };
  const auto one = against_first(best);
  const auto two = against_first(other);
  return std::fabs(one.mean() - two.mean()) < std::hypot(one.ci95(), two.ci95());
}

void MarkBest(const std::vector<schema::Summary>& summaries, const Metric& objective,
              schema::CompareResult& comparison) {
  if (const std::optional<size_t> best = BestOf(summaries, objective))
    comparison.mutable_designs(static_cast<int>(*best))->set_best(true);
  for (std::string& doubt : DoubtsAboutLead(comparison)) comparison.add_warnings(std::move(doubt));
}

absl::Status CompareServices(const std::vector<Design>& designs, const CompareRequest& request,
                             const Metric& objective, const Options& options,
                             schema::CompareResult& comparison) {
  std::vector<schema::Summary> summaries;
  std::vector<Warnings> warnings;
  for (const Design& given : designs) {
    ComparedDesign& design = *comparison.add_designs();
    design.set_name(given.name);
    RETURN_IF_ERROR(given.loaded.places.Locate(SimulateServiceDesign(
        given.loaded.value, request, options, design, warnings.emplace_back())));
    if (!summaries.empty()) SetServiceAgainst(comparison.designs(0), design);
    summaries.push_back(design.summary());
  }
  AddDesignWarnings(warnings, comparison);
  std::set<std::string> units;
  for (const schema::Summary& summary : summaries) {
    if (summary.fits()) units.insert(summary.work_unit());
  }
  comparison.set_objective(objective.name);
  if (units.size() > 1 && absl::StrContains(objective.field, "work")) {
    comparison.add_warnings(
        "None is best, since some services count tokens and some only requests. Give all "
        "serving.load.output_tokens, or rank by hourly_cost.");
    return absl::OkStatus();
  }
  MarkBest(summaries, objective, comparison);
  if (std::ranges::none_of(summaries, Qualifies)) comparison.add_warnings(kNoServiceQualifies);
  return absl::OkStatus();
}

absl::Status CompareFleets(const std::vector<Design>& designs, const CompareRequest& request,
                           const Metric& objective, const Options& options,
                           schema::CompareResult& comparison) {
  if (request.plan) {
    return BadInput("--plan", "it lays out one job or service, not the jobs of a shared cluster. ",
                    "Remove it.");
  }
  std::vector<schema::Summary> summaries;
  std::vector<Warnings> warnings;
  for (const Design& given : designs) {
    absl::StatusOr<schema::Result> result = SimulateFleetPoint(given.loaded.value, options);
    RETURN_IF_ERROR(given.loaded.places.Locate(result.status()));
    warnings.emplace_back(result->warnings().begin(), result->warnings().end());
    ComparedDesign& design = *comparison.add_designs();
    design.set_name(given.name);
    SetFleetDesign(*std::move(result), design);
    if (!summaries.empty()) SetFleetAgainst(comparison.designs(0), design);
    summaries.push_back(design.summary());
  }
  AddDesignWarnings(warnings, comparison);
  comparison.set_objective(objective.name);
  MarkBest(summaries, objective, comparison);
  WarnOfFleets(comparison);
  return absl::OkStatus();
}

absl::Status CheckOneKind(const std::vector<Design>& designs) {
  const auto shares = [](const Design& one) { return IsFleet(one.loaded.value); };
  const bool fleets = shares(designs[0]);
  if (const auto other = std::ranges::find(designs, !fleets, shares); other != designs.end()) {
    return BadInput("", (fleets ? designs[0] : *other).name, " is a shared cluster and ",
                    (fleets ? *other : designs[0]).name,
                    " is not. Compare shared clusters with one another: a lone job may stand in ",
                    "`jobs`.");
  }
  const auto serves = [](const Design& one) { return one.loaded.value.has_serving(); };
  const bool services = serves(designs[0]);
  if (const auto other = std::ranges::find(designs, !services, serves); other != designs.end()) {
    return BadInput("", (services ? designs[0] : *other).name, " is a service and ",
                    (services ? *other : designs[0]).name,
                    " is not. Compare services with services, and jobs with jobs.");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> DoubtsAboutLead(const schema::CompareResult& comparison) {
  const auto best = std::ranges::find_if(comparison.designs(), &ComparedDesign::best);
  if (best == comparison.designs().end()) return {};
  const Metric& objective = *FindMetric(comparison.objective());
  const bool fleets = IsFleet(best->summary());
  std::vector<std::string> doubts;
  for (const ComparedDesign& other : comparison.designs()) {
    const double score = objective.Score(other.summary());
    if (std::isinf(score) || Tie(objective, best->summary(), other.summary())) continue;
    const std::string leads = absl::StrCat(best->name(), " leads ", other.name(), " in ",
                                           objective.label, " by less than the ");
    const double error = fleets ? 0 : ErrorOfLead(*best, other, objective);
    if (std::fabs(std::log(score / objective.Score(best->summary()))) < error) {
      doubts.push_back(
          absl::StrCat(leads, "model's error on that difference, ", FormatPercent(error), "."));
    } else if (fleets ? !FleetDifference(objective, other, *best).significant()
                      : LeadMayBeChance(*best, other, objective)) {
      doubts.push_back(leads + "confidence interval.");
    }
  }
  return doubts;
}

absl::StatusOr<schema::CompareResult> Compare(const std::vector<Design>& designs,
                                              const CompareRequest& request,
                                              const Options& options) {
  if (designs.size() < 2) return BadInput("", "a comparison needs two designs or more.");
  RETURN_IF_ERROR(CheckOneKind(designs));
  const bool fleets = IsFleet(designs[0].loaded.value);
  const bool services = designs[0].loaded.value.has_serving();
  const bool budgets =
      std::ranges::all_of(designs, [](const Design& one) { return one.loaded.value.has_budget(); });
  const bool have_targets = std::ranges::any_of(
      designs, [](const Design& one) { return one.loaded.value.scheduler().has_target_wait(); });
  const Metric* objective = FindMetric(!request.objective.empty() ? request.objective
                                       : have_targets             ? "cost"
                                       : fleets                   ? "wait"
                                       : services                 ? "unit_cost"
                                       : budgets                  ? "loss"
                                                                  : "time");
  if (objective == nullptr) return BadInput("--objective", "there is no such figure. Use time.");
  schema::CompareResult comparison;
  comparison.set_format(kFormatVersion);
  comparison.set_version(kVersion);
  comparison.set_planned(request.plan.has_value());
  if (fleets) {
    RETURN_IF_ERROR(CompareFleets(designs, request, ForFleet(*objective), options, comparison));
    return comparison;
  }
  if (services) {
    RETURN_IF_ERROR(CompareServices(designs, request, RateFor(*objective), options, comparison));
    return comparison;
  }
  Sampled baseline;
  std::vector<schema::Summary> summaries;
  std::vector<Warnings> warnings;
  for (const Design& given : designs) {
    ComparedDesign& design = *comparison.add_designs();
    design.set_name(given.name);
    absl::StatusOr<Sampled> sampled =
        SimulateDesign(given.loaded.value, request, options, design, warnings.emplace_back());
    RETURN_IF_ERROR(given.loaded.places.Locate(sampled.status()));
    if (summaries.empty()) {
      baseline = *std::move(sampled);
    } else {
      AddDifferences(*sampled, baseline, comparison.designs(0), design);
    }
    summaries.push_back(design.summary());
  }
  AddDesignWarnings(warnings, comparison);
  WarnOfUnlikeJobs(comparison);

  const auto other_unit = [&](const auto& one) {
    return one.work_unit() != summaries[0].work_unit();
  };
  if (std::ranges::any_of(summaries, other_unit)) {
    comparison.add_warnings(
        "Some jobs count tokens and some only steps, so their work may differ.");
  } else if (!budgets && !DoTheSameWork(summaries)) {
    objective = &RateFor(*objective);
  }
  comparison.set_objective(objective->name);
  const auto law_of = [](const ComparedDesign& design) {
    return design.result().budget().given().scaling_law().SerializeAsString();
  };
  if (budgets && objective == FindMetric("loss") &&
      std::ranges::count(comparison.designs(), law_of(comparison.designs(0)), law_of) <
          comparison.designs_size()) {
    comparison.add_warnings(kUnlikeLawsWarning);
    return comparison;
  }
  MarkBest(summaries, *objective, comparison);
  return comparison;
}

}  // namespace goodputsim::scenarios
