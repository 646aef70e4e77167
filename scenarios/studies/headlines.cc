#include "scenarios/studies/headlines.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

std::string CountOf(int64_t count, const char* noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace

std::string CompareHeadline(const schema::CompareResult& comparison) {
  const auto best =
      std::ranges::find_if(comparison.designs(), &schema::CompareResult::Design::best);
  for (const std::string& warning : comparison.warnings()) {
    if (warning.starts_with("None is best")) return warning;
  }
  if (best == comparison.designs().end())
    return "No design is best: none fits, or has that figure.";
  const Metric& objective = *FindMetric(comparison.objective());
  std::vector<std::string> tied;
  for (const schema::CompareResult::Design& other : comparison.designs()) {
    if (!other.best() && Tie(objective, best->summary(), other.summary()))
      tied.push_back(other.name());
  }
  const bool is_total = &RateFor(objective) != &objective;
  const bool for_one_step = is_total && !best->summary().has_goodput();
  return absl::StrCat("Best by ", objective.label, ": ", best->name(), ", ",
                      objective.Format(best->summary()), for_one_step ? " a step" : "",
                      tied.empty() ? "" : " (a tie with " + absl::StrJoin(tied, " and ") + ")");
}

std::string SizeHeadline(const schema::PlanResult& plan) {
  const schema::Cluster& cluster = plan.candidates(0).scenario().cluster();
  std::vector<std::string> limits;
  if (plan.has_max_power_w()) limits.push_back(FormatPower(plan.max_power_w()));
  if (plan.has_max_capital_dollars()) {
    limits.push_back(FormatDollars(plan.max_capital_dollars()));
  }
  const bool cut_short = !plan.search().stopped_by().empty() && !plan.search().has_gap_fraction();
  return absl::StrCat(
      plan.has_deadline_s() ? "Fewest nodes to finish in " + FormatSeconds(plan.deadline_s())
                            : "Fastest size",
      limits.empty() ? "" : " within ", absl::StrJoin(limits, " and "),
      cut_short ? ", of the sizes tried: " : ": ", FormatCount(cluster.nodes()), " (",
      FormatCount(cluster.nodes() * cluster.accelerators_per_node()), " accelerators)");
}

std::string PlanHeadline(const schema::PlanResult& plan) {
  const schema::Summary& summary = plan.candidates(0).summary();
  const Metric& objective = *FindMetric(plan.objective());
  const double gap = plan.search().gap_fraction();
  const bool untuned = plan.search().intervals_left();
  const bool tie =
      plan.candidates_size() > 1 && Tie(objective, summary, plan.candidates(1).summary());
  return absl::StrCat(
      gap > 0 || untuned ? "Best layout so far by " : "Best layout by ", objective.label, ": ",
      objective.Format(summary), summary.has_goodput() ? "" : " a step", tie ? " (a tie)" : "",
      gap > 0 ? absl::StrCat("; none is more than ", FormatPercent(gap), " better") : "",
      !untuned  ? ""
      : gap > 0 ? " at Daly's interval"
                : "; another checkpoint interval may do better");
}

std::string CloseLayoutsSentence(const schema::PlanResult& plan) {
  std::vector<std::string> close;
  for (int i = 1; i < plan.candidates_size(); ++i) {
    const schema::PlanResult::Candidate& one = plan.candidates(i);
    if (!one.within_model_error()) continue;
    close.push_back(absl::StrCat(i + 1, " (", FormatPercent(one.model_error_fraction()), ")"));
  }
  if (close.empty()) return "";
  return absl::StrCat("These layouts trail the first by less than the model's error on the gap, ",
                      "which may turn out either way: ", absl::StrJoin(close, ", "), ".");
}

std::string ServicePlanHeadline(const schema::ServicePlanResult& plan) {
  const schema::ServicePlanResult::Candidate& winner = plan.candidates(0);
  const bool energy = plan.objective() == "energy";
  return absl::StrCat(
      energy ? "Least energy" : "Cheapest", plan.search().stopped_by().empty() ? "" : " so far",
      winner.scenario().serving().has_slo() ? " within the limits: " : " that is stable: ",
      energy ? FormatPower(winner.result().cost().mean_power_w())
             : FindMetric("hourly_cost")->Format(winner.summary()),
      " on ", CountOf(winner.layout().accelerators(), "accelerator"));
}

std::string SlowEndSentence(const schema::ServicePlanResult& plan) {
  const schema::ServicePlanResult::Candidate& winner = plan.candidates(0);
  if (!winner.has_holds_at_slow_end()) return "";
  if (winner.holds_at_slow_end()) return "It holds at the slow end of the error band too.";
  const std::string opening = "At the slow end of the error band it does not hold";
  if (!plan.has_at_slow_end()) {
    return opening +
           (plan.search().stopped_by().empty() ? ", even with four times the replicas." : ".");
  }
  const schema::ServicePlanResult::Layout& layout = plan.at_slow_end();
  return absl::StrCat(
      opening, ". There it takes ", FormatCount(layout.pool().replicas()),
      layout.has_prefill()
          ? absl::StrCat(" decode and ", FormatCount(layout.prefill().replicas()), " prefill")
          : "",
      " replicas, or ", FormatCount(layout.accelerators()), " accelerators.");
}

std::string LabelInSweep(const Metric& metric, bool has_run) {
  const absl::string_view name = metric.name;
  if (!has_run && name == "time") return "step time";
  const bool total = name == "cost" || name == "energy" || name == "carbon";
  return absl::StrCat(metric.label, !has_run && total ? "/step" : "");
}

SweepHeadline::SweepHeadline(const schema::SweepResult& head)
    : head_(head), objective_(*FindMetric(head.objective())) {}

void SweepHeadline::Add(const schema::SweepResult::Row& row) {
  ++rows_;
  has_run_ |= row.summary().has_goodput();
  if (row.best()) best_ = row;
  if (leader_ && Tie(objective_, *leader_, row.summary())) {
    ++level_with_leader_;
  } else if (!leader_ || objective_.Score(row.summary()) < objective_.Score(*leader_)) {
    leader_ = row.summary();
    level_with_leader_ = 0;
  }
}

std::string SweepHeadline::Text() const {
  const std::string count = rows_ == head_.points()
                                ? CountOf(head_.points(), "point")
                                : absl::StrCat("this shard's ", FormatCount(rows_), " of ",
                                               FormatCount(head_.points()), " points");
  if (!best_) return absl::StrCat("No best among ", count, ".");
  std::vector<std::string> settings;
  settings.reserve(head_.keys_size());
  for (int i = 0; i < head_.keys_size(); ++i)
    settings.push_back(absl::StrCat(head_.keys(i), "=", best_->values(i)));
  return absl::StrCat("Best of ", count, " by ", LabelInSweep(objective_, has_run_), ": ",
                      objective_.Format(best_->summary()), ", with ", absl::StrJoin(settings, ", "),
                      level_with_leader_ > 0
                          ? " (a tie with " + CountOf(level_with_leader_, "other point") + ")"
                          : "");
}

}  // namespace goodputsim::scenarios
