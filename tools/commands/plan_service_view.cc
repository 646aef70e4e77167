#include "tools/commands/plan_service_view.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/studies/headlines.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using PlannedService = schema::ServicePlanResult::Candidate;

std::string FiguresOfService(const schema::Summary& summary) {
  std::vector<std::string> figures;
  for (const char* name :
       {"throughput", "unit_cost", "unit_energy", "attainment", "availability"}) {
    const scenarios::Metric& metric = *scenarios::FindMetric(name);
    if (metric.Of(summary))
      figures.push_back(absl::StrCat(metric.label, " ", metric.Format(summary)));
  }
  return absl::StrJoin(figures, ", ");
}

// A prefill pool has a line of its own. Columns that no row fills are left out.
std::string ServiceLeadersTable(const schema::ServicePlanResult& plan, const Style& style) {
  using Cells = std::vector<std::string>;
  const bool energy = plan.objective() == "energy";
  const bool model = plan.candidates(0).scenario().serving().has_model();
  const bool experts = plan.candidates(0).scenario().serving().model().experts() > 0;
  Cells header = {"",
                  "pool",
                  "replicas",
                  "spare",
                  "TP",
                  "PP",
                  "EP",
                  "tokens",
                  "TTFT p99",
                  "TPOT p99",
                  "margin",
                  "if slow",
                  energy ? "power" : "cost"};
  if (!model) header[8] = "latency p99";
  const auto cells_of = [&](const char* role, const schema::ServicePlanResult::Pool& pool,
                            int64_t spares) {
    const auto count = [](bool shown, int64_t value) { return shown ? FormatCount(value) : ""; };
    return Cells{"",
                 role,
                 FormatCount(pool.replicas()),
                 count(spares > 0, spares),
                 count(model, pool.tensor()),
                 count(model, pool.pipeline()),
                 count(experts, pool.expert()),
                 count(model, pool.max_batch_tokens())};
  };
  std::vector<std::pair<Cells, Tone>> lines;
  const auto add = [&](const std::string& name, const PlannedService& one, Tone tone) {
    const schema::ServicePlanResult::Layout& layout = one.layout();
    const auto figure = [&](const char* metric) {
      return scenarios::FindMetric(metric)->Format(one.summary());
    };
    Cells cells =
        cells_of(layout.has_prefill() ? "decode" : "", layout.pool(), layout.spare_replicas());
    cells[0] = name;
    cells.insert(
        cells.end(),
        {figure(model ? "ttft_p99" : "latency_p99"), figure("tpot_p99"),
         one.has_capacity_margin_fraction() ? FormatPercent(one.capacity_margin_fraction()) : "",
         !one.has_holds_at_slow_end() ? ""
         : one.holds_at_slow_end()    ? "holds"
                                      : "fails",
         energy ? scenarios::FormatPower(one.result().cost().mean_power_w())
                : figure("hourly_cost")});
    lines.emplace_back(std::move(cells), tone);
    if (!layout.has_prefill()) return;
    lines.emplace_back(cells_of("prefill", layout.prefill(), layout.spare_replicas()), tone)
        .first.resize(header.size());
  };
  for (int i = 0; i < plan.candidates_size(); ++i)
    add(absl::StrCat(i + 1), plan.candidates(i), i == 0 ? Tone::kGood : Tone::kPlain);
  if (plan.has_given()) add("given", plan.given(), Tone::kDim);
  for (auto column = std::ssize(header); column-- > 0;) {
    if (std::ranges::any_of(lines, [&](const auto& line) { return !line.first[column].empty(); }))
      continue;
    header.erase(header.begin() + column);
    for (auto& [cells, tone] : lines) cells.erase(cells.begin() + column);
  }
  TextTable table(header, "l" + std::string(header.size() - 1, 'r'));
  for (auto& [cells, tone] : lines) table.Add(std::move(cells), tone);
  const auto has = [&](const char* title) { return std::ranges::count(header, title) > 0; };
  const std::string legend =
      absl::StrCat(has("tokens") ? "tokens: in a step. " : "",
                   has("margin") ? "margin: the capacity that the load leaves. " : "",
                   has("if slow") ? "if slow: the limits, at the slow end of the error band." : "");
  return table.Render(style) + (legend.empty() ? "" : Wrap(legend, 2));
}

std::string ServiceReasons(const schema::ServicePlanResult& plan, const Style& style) {
  TextTable table;
  for (int i = 1; i < plan.candidates_size(); ++i)
    table.Add({absl::StrCat(i + 1), plan.candidates(i).loses_because()});
  if (plan.has_given()) table.Add({"given", plan.given().loses_because()});
  if (table.empty()) return "";
  return absl::StrCat("\n", style.Bold("Why each loses to the first"), "\n", table.Render(style));
}

std::string ServiceSearchSummary(const schema::ServicePlanResult& plan) {
  const schema::ServicePlanResult::Search& search = plan.search();
  return absl::StrCat(
      "Of ", Counted(search.layouts(), "layout", "layouts"), ", ", FormatCount(search.simulated()),
      search.simulated() == 1 ? " was" : " were", " simulated, ", FormatCount(search.pruned()),
      " ruled out by capacity or latency and ", FormatCount(search.too_large()), " by memory.",
      search.left() > 0 ? absl::StrCat(" ", FormatCount(search.left()), " were left.") : "",
      plan.pinned().empty() ? "" : " Pinned: " + absl::StrJoin(plan.pinned(), ", ") + ".");
}

}  // namespace

std::string ServicePlanView(const schema::ServicePlanResult& plan, const Style& style) {
  const PlannedService& winner = plan.candidates(0);
  const std::string slow_end = scenarios::SlowEndSentence(plan);
  return absl::StrCat(style.Bold(scenarios::ServicePlanHeadline(plan)), "\n",
                      Wrap(winner.layout().label(), 2), Wrap(FiguresOfService(winner.summary()), 2),
                      slow_end.empty() ? "" : Wrap(slow_end, 2), "\n",
                      ServiceLeadersTable(plan, style), ServiceReasons(plan, style), "\n",
                      Wrap(ServiceSearchSummary(plan)));
}

}  // namespace goodputsim::tools
