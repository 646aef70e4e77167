#include "tools/commands/views.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using Candidate = schema::PlanResult::Candidate;
using scenarios::FindMetric;

std::string SizeHeadline(const schema::PlanResult& plan) {
  const schema::Cluster& cluster = plan.candidates(0).scenario().cluster();
  std::vector<std::string> limits;
  if (plan.has_max_power_w()) limits.push_back(scenarios::FormatPower(plan.max_power_w()));
  if (plan.has_max_capital_dollars()) {
    limits.push_back(scenarios::FormatDollars(plan.max_capital_dollars()));
  }
  const bool cut_short = !plan.search().stopped_by().empty() && !plan.search().has_gap_fraction();
  return absl::StrCat(
      plan.has_deadline_s() ? "Fewest nodes to finish in " + FormatSeconds(plan.deadline_s())
                            : "Fastest size",
      limits.empty() ? "" : " within ", absl::StrJoin(limits, " and "),
      cut_short ? ", of the sizes tried: " : ": ", FormatCount(cluster.nodes()), " (",
      FormatCount(cluster.nodes() * cluster.accelerators_per_node()), " accelerators)");
}

std::string WinnerHeadline(const schema::PlanResult& plan) {
  const schema::Summary& summary = plan.candidates(0).summary();
  const scenarios::Metric& objective = *FindMetric(plan.objective());
  const double gap = plan.search().gap_fraction();
  const bool untuned = plan.search().intervals_left();
  return absl::StrCat(
      gap > 0 || untuned ? "Best layout so far by " : "Best layout by ", objective.label, ": ",
      objective.Format(summary), summary.has_goodput() ? "" : " a step",
      gap > 0 ? absl::StrCat("; none is more than ", FormatPercent(gap), " better") : "",
      !untuned  ? ""
      : gap > 0 ? " at Daly's interval"
                : "; another checkpoint interval may do better");
}

std::string FiguresOf(const schema::Summary& summary) {
  std::vector<std::string> figures;
  for (const char* name : {"time", "step_time", "mfu", "goodput", "cost", "energy"}) {
    const scenarios::Metric& metric = *FindMetric(name);
    if (!metric.Of(summary) || (!summary.has_goodput() && &metric == FindMetric("time"))) continue;
    figures.push_back(absl::StrCat(metric.label, " ", metric.Format(summary)));
  }
  std::string text = absl::StrJoin(figures, ", ");
  if (summary.time_p05_s() < summary.time_p95_s()) {
    absl::StrAppend(&text, "\n9 in 10 real runs take ", FormatSeconds(summary.time_p05_s()), " to ",
                    FormatSeconds(summary.time_p95_s()));
  }
  if (summary.has_deadline_chance()) {
    absl::StrAppend(&text, "; ", scenarios::FormatChance(summary.deadline_chance()),
                    " chance of meeting the deadline");
  }
  return text;
}

std::string LeadersTable(const schema::PlanResult& plan, const Style& style) {
  const scenarios::Metric& objective = *FindMetric(plan.objective());
  const bool experts = plan.candidates(0).scenario().job().model().experts() > 0;
  const auto without_unused = [&](std::vector<std::string> cells) {
    if (!experts) cells.erase(cells.begin() + 5);
    return cells;
  };
  TextTable table(without_unused({"", "TP", "CP", "PP", "DP", "EP", "micro", "schedule", "virtual",
                                  "ZeRO", "recompute", "memory", objective.label}),
                  experts ? "lrrrrrrlrrlrr" : "lrrrrrlrrlrr");
  bool any_aligned = false;
  const auto add = [&](const std::string& name, const Candidate& one, Tone tone) {
    const schema::PlanResult::Layout& layout = one.layout();
    const bool aligned = scenarios::Is(layout.placement(), scenarios::PlacementKind::kAligned);
    any_aligned |= aligned;
    table.Add(
        without_unused(
            {aligned ? name + "*" : name, FormatCount(layout.tensor()),
             FormatCount(layout.context()), FormatCount(layout.pipeline()),
             FormatCount(layout.data()), FormatCount(layout.expert()),
             FormatCount(layout.micro_batch()), layout.pipeline() > 1 ? layout.schedule() : "",
             FormatCount(layout.virtual_stages()), FormatCount(layout.zero()), layout.recompute(),
             (scenarios::IsTight(one.summary()) ? "tight " : "") +
                 FindMetric("memory")->Format(one.summary()),
             objective.Format(one.summary())}),
        tone);
  };
  for (int i = 0; i < plan.candidates_size(); ++i) {
    add(absl::StrCat(i + 1), plan.candidates(i), i == 0 ? Tone::kGood : Tone::kPlain);
  }
  if (plan.has_given()) add("given", plan.given(), Tone::kDim);
  return table.Render(style) +
         (any_aligned ? Wrap("* With cluster.placement: aligned, which keeps groups whole.", 2)
                      : "");
}

std::string Reasons(const schema::PlanResult& plan, const Style& style) {
  TextTable table;
  for (int i = 1; i < plan.candidates_size(); ++i) {
    table.Add({absl::StrCat(i + 1), plan.candidates(i).loses_because()});
  }
  if (plan.has_given()) table.Add({"given", plan.given().loses_because()});
  if (table.empty()) return "";
  std::string text =
      absl::StrCat("\n", style.Bold("Why each loses to the first"), "\n", table.Render(style));
  std::vector<std::string> close;
  for (int i = 1; i < plan.candidates_size(); ++i) {
    const Candidate& one = plan.candidates(i);
    if (!one.within_model_error()) continue;
    close.push_back(absl::StrCat(i + 1, " (", FormatPercent(one.model_error_fraction()), ")"));
  }
  if (!close.empty()) {
    text +=
        Wrap(absl::StrCat("These gaps are smaller than the model's error on them, and may turn ",
                          "out either way: ", absl::StrJoin(close, ", "), "."),
             2);
  }
  return text;
}

std::string SizesTable(const schema::PlanResult& plan, const Style& style) {
  const std::vector<const scenarios::Metric*> metrics = {FindMetric(plan.objective()),
                                                         FindMetric("power"), FindMetric("price")};
  std::vector<std::string> header = {"nodes"};
  for (const scenarios::Metric* metric : metrics) header.emplace_back(metric->label);
  header.emplace_back();
  TextTable table(header, "rrrrl");
  for (const schema::PlanResult::Size& size : plan.sizes()) {
    std::vector<std::string> cells = {FormatCount(size.nodes())};
    for (const scenarios::Metric* metric : metrics) {
      cells.push_back(size.has_summary() ? metric->Format(size.summary()) : "");
    }
    cells.push_back(size.chosen() ? "Chosen." : size.note());
    table.Add(std::move(cells), size.chosen() ? Tone::kGood : Tone::kPlain);
  }
  return absl::StrCat("\n", style.Bold("Sizes tried"), "\n", table.Render(style));
}

std::string SearchSummary(const schema::PlanResult& plan) {
  const schema::PlanResult::Search& search = plan.search();
  return absl::StrCat(
      "Of ", FormatCount(search.layouts()), " layouts, ", FormatCount(search.simulated()),
      search.simulated() == 1 ? " was" : " were", " simulated, ", FormatCount(search.pruned()),
      " ruled out by lower bounds and ", FormatCount(search.too_large()), " by memory.",
      search.left() > 0 ? absl::StrCat(" ", FormatCount(search.left()), " were left.") : "",
      plan.pinned().empty() ? "" : " Pinned: " + absl::StrJoin(plan.pinned(), ", ") + ".");
}

}  // namespace

std::string PlanView(const schema::PlanResult& plan, const Style& style) {
  const Candidate& winner = plan.candidates(0);
  const bool laid_out = scenarios::KindOf(winner.scenario().job()).derived;
  std::string text = plan.sizes().empty() ? "" : style.Bold(SizeHeadline(plan)) + "\n";
  if (plan.has_budget()) absl::StrAppend(&text, BudgetView(plan.budget(), style), "\n");
  absl::StrAppend(&text, style.Bold(WinnerHeadline(plan)), "\n", Wrap(winner.layout().label(), 2),
                  Wrap(FiguresOf(winner.summary()), 2));
  if (laid_out) absl::StrAppend(&text, "\n", LeadersTable(plan, style));
  text += Reasons(plan, style);
  if (winner.result().phases_size() > 0)
    absl::StrAppend(&text, "\n", PhasesView(winner.result(), style));
  if (!plan.sizes().empty()) text += SizesTable(plan, style);
  if (laid_out) absl::StrAppend(&text, "\n", Wrap(SearchSummary(plan)));
  return text;
}

}  // namespace goodputsim::tools
