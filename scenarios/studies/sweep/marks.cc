#include "scenarios/studies/sweep/marks.h"

#include <algorithm>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/studies/metrics.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Of the rows that fit, those with the least and the most work and time. Empty if none does.
std::vector<schema::Summary> ExtremesOf(const SweepRows& rows) {
  std::vector<schema::Summary> extremes;
  for (int64_t row = 0; row < rows.size(); ++row) {
    const schema::Summary summary = rows.Outcome(row).summary();
    if (!summary.fits()) continue;
    extremes.resize(4, summary);
    if (summary.work() < extremes[0].work()) extremes[0] = summary;
    if (summary.work() > extremes[1].work()) extremes[1] = summary;
    if (summary.time_s() < extremes[2].time_s()) extremes[2] = summary;
    if (summary.time_s() > extremes[3].time_s()) extremes[3] = summary;
  }
  return extremes;
}

// The front of all that was added. What is dominated is dropped from time to time.
class RunningFront {
 public:
  explicit RunningFront(std::span<const Metric* const> metrics) : metrics_(metrics) {}

  void Add(const schema::Summary& summary) {
    if (!Qualifies(summary) || !scores_.insert(ScoresOf(summary)).second) return;
    candidates_.push_back(summary);
    if (candidates_.size() >= prune_at_) Prune();
  }

  void Prune() {
    const std::vector<bool> on_front = ParetoFront(candidates_, metrics_);
    std::vector<schema::Summary> kept;
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (on_front[i]) {
        kept.push_back(std::move(candidates_[i]));
      } else {
        scores_.erase(ScoresOf(candidates_[i]));
      }
    }
    candidates_ = std::move(kept);
    prune_at_ = 2 * candidates_.size() + kCandidatesAtOnce;
  }

  // After a last Prune.
  bool Holds(const schema::Summary& summary) const {
    return Qualifies(summary) && scores_.contains(ScoresOf(summary));
  }

 private:
  static constexpr size_t kCandidatesAtOnce = 64;

  std::vector<double> ScoresOf(const schema::Summary& summary) const {
    std::vector<double> scores;
    for (const Metric* metric : metrics_) scores.push_back(metric->Score(summary));
    return scores;
  }

  std::span<const Metric* const> metrics_;
  std::vector<schema::Summary> candidates_;  // One for each of the scores.
  std::set<std::vector<double>> scores_;
  size_t prune_at_ = kCandidatesAtOnce;
};

// Of the rows that fit.
struct KindsOfRows {
  explicit KindsOfRows(const SweepRows& rows) {
    for (int64_t row = 0; row < rows.size(); ++row) {
      const schema::Summary summary = rows.Outcome(row).summary();
      if (!summary.fits()) continue;
      (IsFleet(summary) ? fleets : IsService(summary) ? services : jobs) = true;
      have_targets = have_targets || summary.has_meets_target();
      if (IsFleet(summary) && job_counts.size() < 2) job_counts.insert(summary.jobs());
    }
  }

  absl::Status CheckAlike() const {
    if (fleets && (services || jobs)) {
      return BadInput("", "some points are shared clusters and some are not. Sweep each kind by ",
                      "itself.");
    }
    if (!services || !jobs) return absl::OkStatus();
    return BadInput("", "some points are services and some are jobs. Sweep each kind by itself.");
  }

  bool jobs = false;
  bool services = false;
  bool fleets = false;
  bool have_targets = false;    // For their waits.
  std::set<double> job_counts;  // Two at most.
};

// The objective, and then the figures of the front.
std::vector<std::string> NamesToRankBy(const schema::Study& study, bool budgets,
                                       const KindsOfRows& kinds) {
  std::vector<std::string> names = {study.objective()};
  if (names[0].empty() && kinds.have_targets) names[0] = "cost";
  if (names[0].empty())
    names[0] = kinds.fleets ? "wait" : kinds.services ? "unit_cost" : budgets ? "loss" : "time";
  names.insert(names.end(), study.pareto_metrics().begin(), study.pareto_metrics().end());
  if (names.size() > 1) return names;
  if (kinds.fleets) return {names[0], "wait", "cost"};
  if (kinds.services) return {names[0], "latency_p99", "unit_cost"};
  return {names[0], names[0] == "loss" ? "loss" : "time", "cost"};
}

}  // namespace

absl::Status MarkRows(const schema::Study& study, SweepRows& rows, schema::SweepResult& head) {
  const std::vector<schema::Summary> extremes = ExtremesOf(rows);
  // A token of one budget's model is not worth that of another's, so totals stay.
  const bool budgets = !extremes.empty() && extremes[0].has_loss();
  const bool same_work = budgets || DoTheSameWork(extremes);
  const KindsOfRows kinds(rows);
  RETURN_IF_ERROR(kinds.CheckAlike());
  if (kinds.job_counts.size() > 1) head.add_warnings(kUnlikeFleetsWarning);
  const std::vector<std::string> names = NamesToRankBy(study, budgets, kinds);
  std::vector<const Metric*> metrics;
  for (const std::string& name : names) {
    const Metric* metric = FindMetric(name);
    if (metric == nullptr) return BadInput("", "there is no figure ", name, " to rank by.");
    metrics.push_back(kinds.fleets ? &ForFleet(*metric) : same_work ? metric : &RateFor(*metric));
  }
  const auto front_metrics = std::span(metrics).subspan(1);
  head.set_objective(metrics[0]->name);
  for (const Metric* metric : front_metrics) head.add_pareto_metrics(metric->name);

  const auto of_law = [](const schema::Study::Varied& varied) {
    return varied.path().starts_with("budget.scaling_law");
  };
  if (names[0] == "loss" && std::ranges::any_of(study.varied(), of_law)) {
    head.add_warnings(kUnlikeLawsWarning);
    return absl::OkStatus();
  }

  RunningFront front(front_metrics);
  double best_score = std::numeric_limits<double>::infinity();
  bool any_qualifies = false;
  for (int64_t row = 0; row < rows.size(); ++row) {
    const schema::Summary summary = rows.Outcome(row).summary();
    any_qualifies |= Qualifies(summary);
    front.Add(summary);
    if (const double score = metrics[0]->Score(summary); score < best_score) {
      best_score = score;
      rows.MarkBest(row);
    }
  }
  front.Prune();
  for (int64_t row = 0; row < rows.size(); ++row) {
    if (front.Holds(rows.Outcome(row).summary())) rows.MarkOnFront(row);
  }
  if ((kinds.services || kinds.fleets) && !any_qualifies) {
    head.add_warnings(kinds.fleets ? kNoFleetQualifies : kNoServiceQualifies);
  } else if (!rows.best() && !extremes.empty()) {
    head.add_warnings(absl::StrCat("No point is best, since none has a ", metrics[0]->label, "."));
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
