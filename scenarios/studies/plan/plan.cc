#include "scenarios/studies/plan/plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/places.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/studies/plan/crossings.h"
#include "scenarios/studies/plan/intervals.h"
#include "scenarios/studies/plan/phase_layouts.h"
#include "scenarios/studies/plan/search.h"
#include "scenarios/studies/time_parts.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kStoppedTooSoon[] =
    "goodputsim plan: it stopped before it had found a layout that runs. Give it longer.";

constexpr char kCloseLeaders[] = "The first two layouts differ by ";

bool SearchesInterval(const schema::Scenario& scenario, const Pins& pins) {
  return HasRun(scenario) && scenario.has_failures() && !pins.Holds("checkpoint.interval");
}

std::string WhyItLoses(const schema::PlanResult::Candidate& candidate,
                       const std::vector<schema::TimePart>& parts, const Metric& objective) {
  if (!candidate.summary().fits()) return "It does not fit in memory.";
  const double behind = candidate.behind_fraction();
  const bool tight = IsTight(candidate.summary());
  if (tight && behind < -1e-9) {
    return absl::StrCat("It would be ", FormatPercent(-behind),
                        " better, but its memory is tight.");
  }
  if (behind < 1e-9) return tight ? "It ties, but its memory is tight." : "It ties with the first.";
  return absl::StrCat(behind < 0.0005 ? "Under 0.1%" : FormatPercent(behind),
                      Is(objective.name, PlanObjective::kTime)   ? " slower"
                      : Is(objective.name, PlanObjective::kCost) ? " dearer"
                                                                 : " more energy",
                      parts.empty() ? "" : ": ", DescribeParts(parts), ".",
                      tight ? " Its memory is tight." : "");
}

schema::PlanResult::Candidate CandidateOf(const Trial& trial, const Trial& first,
                                          const Metric& objective) {
  schema::PlanResult::Candidate candidate;
  *candidate.mutable_scenario() = trial.result.scenario();
  *candidate.mutable_result() = trial.result;
  *candidate.mutable_layout() = LayoutOfResult(trial.result);
  *candidate.mutable_summary() = Summarise(trial.result);
  if (&trial == &first) return candidate;
  candidate.set_behind_fraction(first.score > 0 ? trial.score / first.score - 1 : 0);
  const std::vector<schema::TimePart> parts = TimeParts(trial.result, first.result);
  candidate.mutable_parts()->Add(parts.begin(), parts.end());
  candidate.set_model_error_fraction(ErrorOfDifference(trial.result, first.result));
  candidate.set_within_model_error(std::fabs(candidate.behind_fraction()) <
                                   candidate.model_error_fraction());
  candidate.set_loses_because(WhyItLoses(candidate, parts, objective));
  return candidate;
}

// Scores are for one step.
double CutoffOf(const LayoutSpace& space, const schema::Job& job, double deadline_s) {
  if (job.has_steps()) return deadline_s / static_cast<double>(job.steps());
  const auto tokens_per_step = static_cast<double>(job.global_batch()) *
                               static_cast<double>(space.on_one_rank().job().sequence_length());
  return deadline_s / std::ceil(job.tokens() / tokens_per_step);
}

// A small cluster's layouts are quick to simulate.
int64_t UsualMostSimulations(const LayoutSpace& space) {
  const schema::Cluster& cluster = space.on_one_rank().cluster();
  return std::clamp<int64_t>(300'000 / (cluster.nodes() * cluster.accelerators_per_node()), 300,
                             3000);
}

absl::StatusOr<SearchOutcome> FindLeaders(schema::Scenario scenario, const Pins& pins,
                                          const PlanRequest& request, const Trial* given,
                                          const Options& options) {
  if (SearchesInterval(scenario, pins)) scenario.mutable_checkpoint()->set_interval("daly");
  const Metric& objective = *FindMetric(request.objective);
  if (!KindOf(scenario.job()).derived) {
    SearchOutcome only;
    ASSIGN_OR_RETURN(Trial trial, TryScenario(std::move(scenario), objective, options));
    only.leaders.push_back(std::move(trial));
    only.counts.set_layouts(1);
    only.counts.set_simulated(1);
    return only;
  }
  const auto search = [&](const schema::Scenario& ordered, const Trial* own,
                          double cutoff) -> absl::StatusOr<SearchOutcome> {
    ASSIGN_OR_RETURN(const LayoutSpace space, LayoutSpace::Of(ordered, pins));
    SearchGoal goal = {&objective, static_cast<size_t>(request.leaders),
                       request.most_simulations.value_or(UsualMostSimulations(space))};
    goal.allows_tight = request.allows_tight;
    goal.stop = request.stop;
    goal.given = own;
    if (request.deadline_s) goal.cutoff = CutoffOf(space, ordered.job(), *request.deadline_s);
    goal.cutoff = std::min(goal.cutoff, cutoff);
    return SearchLayouts(space, goal, options);
  };
  if (!ChoosesCrossing(scenario, pins)) return search(scenario, given, SearchGoal().cutoff);
  return SearchEachCrossing(scenario, pins, static_cast<size_t>(request.leaders),
                            [&](const schema::Scenario& ordered, double cutoff) {
                              return search(ordered, nullptr, cutoff);
                            });
}

// The scenario's own layout may lie outside the searched ones, and a plan is never worse than it
// unless it is tight.
void AddGivenIfBetter(const Trial& given, const PlanRequest& request, std::vector<Trial>& leaders) {
  const auto same = [&](const Trial& leader) {
    return leader.result.step().time_s() == given.result.step().time_s();
  };
  if (!given.result.memory().fits() || std::ranges::any_of(leaders, same)) return;
  if (given.tight() && !request.allows_tight) return;
  if (std::ssize(leaders) < request.leaders || given.standing() < leaders.back().standing()) {
    leaders.push_back(given);
  }
}

// `first_score` is the best of the leaders before their intervals were tuned, like the bounds.
void WarnOfSearch(const SearchOutcome& outcome, double first_score, schema::PlanResult& plan) {
  const schema::PlanResult::Search& counts = outcome.counts;
  if (outcome.stopped_by) {
    const double gap = std::max(0.0, 1 - outcome.least_score_left / first_score);
    plan.mutable_search()->set_gap_fraction(gap);
    const int64_t simulations = counts.simulated() + counts.failed();
    plan.add_warnings(absl::StrCat(
        "The search stopped after ", FormatCount(simulations),
        simulations == 1 ? " simulation" : " simulations", ", with ", FormatCount(counts.left()),
        " layouts of this cluster left. ",
        gap > 0 ? absl::StrCat("None of them beats the first by more than ", FormatPercent(gap))
                : "None of them beats the first, but some may belong among the others",
        outcome.stopped_by == StopReason::kMaxSimulations ? ". Raise --max-simulations"
        : outcome.stopped_by == StopReason::kTimeLimit    ? ". Raise --time-limit"
                                                          : ". Let it run longer",
        ", or pin some keys."));
  }
  if (counts.failed() > 0) {
    plan.add_warnings(absl::StrCat(
        FormatCount(counts.failed()),
        " layouts could not run. The first: ", Places().Locate(outcome.first_failure).message()));
  }
}

// `leaders` are in order, and not empty.
void AddCandidates(const std::vector<Trial>& leaders, const absl::StatusOr<Trial>& given,
                   const Metric& objective, schema::PlanResult& plan) {
  plan.mutable_warnings()->MergeFrom(leaders[0].result.warnings());
  for (const Trial& trial : leaders)
    *plan.add_candidates() = CandidateOf(trial, leaders[0], objective);
  if (plan.candidates_size() > 1 && plan.candidates(1).within_model_error()) {
    const schema::PlanResult::Candidate& second = plan.candidates(1);
    plan.add_warnings(absl::StrCat(
        kCloseLeaders, FormatPercent(std::fabs(second.behind_fraction())),
        ", which is less than the model's error on that difference, ",
        FormatPercent(second.model_error_fraction()), ". Measure both before you choose."));
  }
  std::vector<size_t> coarse;
  for (size_t i = 0; i < leaders.size(); ++i) {
    if (leaders[i].step.coarse) coarse.push_back(i + 1);
  }
  if (!coarse.empty()) {
    plan.add_warnings(absl::StrCat("Tensor and expert traffic share links in ",
                                   coarse.size() > 1 ? "layouts " : "layout ",
                                   absl::StrJoin(coarse, ", "),
                                   ", which cannot come first and so were simulated only to "
                                   "about 2%. `run` simulates such a step in full."));
  }
  if (given.ok()) *plan.mutable_given() = CandidateOf(*given, leaders[0], objective);
}

absl::StatusOr<schema::PlanResult> PlanPhases(const schema::Scenario& written,
                                              const PlanRequest& request, const Options& options) {
  const Metric& objective = *FindMetric(request.objective);
  ASSIGN_OR_RETURN(PhaseLayouts layouts, LayOutPhases(written, request, options));
  std::vector<Trial> leaders;
  for (const schema::Scenario& scenario : layouts.scenarios) {
    ASSIGN_OR_RETURN(Trial trial, TryScenario(scenario, objective, options));
    leaders.push_back(std::move(trial));
  }
  const absl::StatusOr<Trial> given = TryScenario(written, objective, options);
  const auto beats_given = [&](const Trial& trial) {
    return trial.standing() <= given->standing();
  };
  if (given.ok() && given->result.memory().fits() && (request.allows_tight || !given->tight()) &&
      std::ranges::none_of(leaders, beats_given)) {
    leaders.push_back(*given);
  }
  std::erase_if(leaders, [&](const Trial& trial) {
    return request.deadline_s && Summarise(trial.result).time_s() > *request.deadline_s;
  });
  std::ranges::stable_sort(leaders, {}, &Trial::standing);
  if (std::ssize(leaders) > request.leaders) leaders.pop_back();

  schema::PlanResult& plan = layouts.of_main;
  // What it says of the main phase's own leaders no longer holds.
  const auto outdated = [&](const std::string& warning) {
    return warning.starts_with(kCloseLeaders) ||
           (plan.candidates_size() > 0 &&
            std::ranges::count(plan.candidates(0).result().warnings(), warning) > 0);
  };
  auto& warnings = *plan.mutable_warnings();
  warnings.erase(std::remove_if(warnings.begin(), warnings.end(), outdated), warnings.end());
  plan.clear_candidates();
  plan.clear_given();
  if (!leaders.empty()) AddCandidates(leaders, given, objective, plan);
  return std::move(plan);
}

}  // namespace

absl::StatusOr<schema::Scenario> WithGlobalBatch(schema::Scenario scenario, Warnings& warnings) {
  const schema::Job& job = scenario.job();
  if (!KindOf(job).derived || job.has_global_batch() || !job.phases().empty()) return scenario;
  if (!job.has_microbatches()) {
    return BadInput("job", "a plan needs job.global_batch, which every layout must share. Give it ",
                    "in sequences, such as 1024.");
  }
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
  const int64_t batch = std::llround(SequencesPerStep(resolved.scenario.job()));
  scenario.mutable_job()->set_global_batch(batch);
  warnings.push_back(absl::StrCat("Every layout keeps the global batch of ", FormatCount(batch),
                                  " sequences that job.microbatches gives."));
  return scenario;
}

absl::StatusOr<schema::PlanResult> Plan(const schema::Scenario& written, const PlanRequest& request,
                                        const Options& options) {
  if (!FindChoice<PlanObjective>(request.objective)) {
    return BadInput("--objective", "a plan ranks by time, cost or energy.");
  }
  if (options.traces_power) {
    Options untraced = options;
    untraced.traces_power = false;
    return Plan(written, request, untraced);
  }
  if (!written.job().phases().empty()) return PlanPhases(written, request, options);
  const Metric& objective = *FindMetric(request.objective);
  ASSIGN_OR_RETURN(const Pins pins, Pins::Of(request.pins));
  Warnings warnings;
  ASSIGN_OR_RETURN(const schema::Scenario scenario, WithGlobalBatch(written, warnings));
  if (!KindOf(scenario.job()).derived) {
    warnings.emplace_back(
        "The job has no model to lay out, so only the checkpoint interval is searched.");
  }
  absl::StatusOr<Trial> given = absl::CancelledError(kStoppedTooSoon);
  RunUnlessStopped(request.stop, options,
                   [&](const Options& own) { given = TryScenario(scenario, objective, own); });
  ASSIGN_OR_RETURN(SearchOutcome outcome,
                   FindLeaders(scenario, pins, request, given.ok() ? &*given : nullptr, options));
  std::vector<Trial>& leaders = outcome.leaders;
  if (given.ok()) AddGivenIfBetter(*given, request, leaders);
  const double first_score =
      leaders.empty() ? 0 : std::ranges::min_element(leaders, {}, &Trial::standing)->score;
  const std::optional<StopReason> untuned =
      SearchesInterval(scenario, pins)
          ? TuneIntervals(scenario, objective, request.stop, options, leaders)
          : std::nullopt;
  std::erase_if(leaders, [&](const Trial& trial) {
    return request.deadline_s && Summarise(trial.result).time_s() > *request.deadline_s;
  });
  std::ranges::stable_sort(leaders, {}, &Trial::standing);
  if (std::ssize(leaders) > request.leaders) leaders.pop_back();
  if (leaders.empty() && outcome.counts.simulated() == 0) RETURN_IF_ERROR(outcome.first_failure);
  // With its layout pinned, the scenario's own fault is the best account of why there is none.
  if (leaders.empty() && outcome.counts.layouts() == 0 && !request.deadline_s) {
    RETURN_IF_ERROR(given.status());
  }

  schema::PlanResult plan;
  plan.set_format(kFormatVersion);
  plan.set_version(kVersion);
  plan.mutable_warnings()->Add(warnings.begin(), warnings.end());
  plan.set_objective(scenario.job().has_duration() ? RateFor(objective).name : objective.name);
  plan.mutable_pinned()->Add(pins.keys().begin(), pins.keys().end());
  *plan.mutable_search() = outcome.counts;
  std::optional<StopReason> reason = outcome.stopped_by ? outcome.stopped_by : untuned;
  if (!reason && absl::IsCancelled(given.status())) reason = ReasonToStop(request.stop);
  if (reason) {
    plan.mutable_search()->set_stopped_by(NameOf(*reason));
    plan.mutable_search()->set_gap_fraction(0);
  }
  if (leaders.empty()) return plan;
  WarnOfSearch(outcome, first_score, plan);
  if (untuned) {
    plan.mutable_search()->set_intervals_left(true);
    plan.add_warnings(
        "The plan stopped before it had tried other checkpoint intervals for every leader. A "
        "better interval may gain more than a better layout. Let it run longer, or pin "
        "checkpoint.interval.");
  }
  AddCandidates(leaders, given, objective, plan);
  return plan;
}

absl::Status CheckHasWinner(const schema::PlanResult& plan) {
  if (!plan.candidates().empty()) return absl::OkStatus();
  if (plan.search().left() > 0) {
    return absl::CancelledError(kStoppedTooSoon);
  }
  return BadInput("job", "none of ", FormatCount(plan.search().layouts()),
                  " layouts fits in memory. Add nodes, take larger accelerators",
                  plan.pinned().empty() ? "" : ", pin fewer keys",
                  ", shorten the sequences, or try job.offload or job.lora.");
}

}  // namespace goodputsim::scenarios
