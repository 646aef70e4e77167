#include "tools/commands/views.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/headlines.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using Candidate = schema::PlanResult::Candidate;
using scenarios::FindMetric;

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
  const std::string close = scenarios::CloseLayoutsSentence(plan);
  return absl::StrCat("\n", style.Bold("Why each loses to the first"), "\n", table.Render(style),
                      close.empty() ? "" : Wrap(close, 2));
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
  std::string text = plan.sizes().empty() ? "" : style.Bold(scenarios::SizeHeadline(plan)) + "\n";
  if (plan.has_budget()) absl::StrAppend(&text, BudgetView(plan.budget(), style), "\n");
  absl::StrAppend(&text, style.Bold(scenarios::PlanHeadline(plan)), "\n",
                  Wrap(winner.layout().label(), 2), Wrap(FiguresOf(winner.summary()), 2));
  if (laid_out) absl::StrAppend(&text, "\n", LeadersTable(plan, style));
  text += Reasons(plan, style);
  if (winner.result().phases_size() > 0)
    absl::StrAppend(&text, "\n", PhasesView(winner.result(), style));
  if (!plan.sizes().empty()) text += SizesTable(plan, style);
  if (laid_out) absl::StrAppend(&text, "\n", Wrap(SearchSummary(plan)));
  return text;
}

}  // namespace goodputsim::tools
