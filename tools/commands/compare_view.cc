#include "tools/commands/views.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/studies/headlines.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/time_parts.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using Design = schema::CompareResult::Design;
using scenarios::FindMetric;
using scenarios::Metric;

constexpr int kMostChangedKeys = 6;
constexpr int kMostTimeParts = 6;

bool ComparesFleets(const schema::CompareResult& comparison) {
  return scenarios::IsFleet(comparison.designs(0).summary());
}

std::vector<const Metric*> ShownFleetMetrics(const schema::CompareResult& comparison) {
  std::vector<const Metric*> shown;
  for (const char* name : {"wait", "wait_p50", "wait_p99", "utilisation", "goodput", "makespan",
                           "preemptions", "accelerators", "cost"}) {
    const Metric* metric = FindMetric(name);
    const auto has_it = [&](const Design& one) { return metric->Of(one.summary()) > 0.0; };
    if (std::ranges::any_of(comparison.designs(), has_it)) shown.push_back(metric);
  }
  const Metric* objective = FindMetric(comparison.objective());
  if (std::ranges::count(shown, objective) == 0) shown.push_back(objective);
  return shown;
}

std::vector<const Metric*> ShownMetrics(const schema::CompareResult& comparison) {
  if (ComparesFleets(comparison)) return ShownFleetMetrics(comparison);
  std::vector<schema::Summary> summaries;
  for (const Design& design : comparison.designs()) summaries.push_back(design.summary());
  const bool same_work = scenarios::DoTheSameWork(summaries);
  const bool has_run = std::ranges::any_of(summaries, &schema::Summary::has_goodput);
  std::vector<const Metric*> shown;
  for (const Metric& metric : scenarios::Metrics()) {
    const absl::string_view name = metric.name;
    const bool rate = name == "throughput" || name == "unit_cost" || name == "unit_energy";
    const bool blank = std::ranges::all_of(
        summaries, [&](const schema::Summary& one) { return metric.Of(one).value_or(0) == 0; });
    const bool repeats = (rate && same_work) || (name == "time" && !has_run);
    if (!blank && (!repeats || (rate && name == comparison.objective()))) shown.push_back(&metric);
  }
  return shown;
}

std::string SideBySide(const schema::CompareResult& comparison,
                       const std::vector<const Metric*>& metrics, const Style& style) {
  std::vector<std::string> header = {""};
  std::vector<std::string> fits = {"fits"};
  for (const Design& design : comparison.designs()) {
    header.push_back(design.name());
    fits.emplace_back(scenarios::IsTight(design.summary()) ? "tight"
                      : design.summary().fits()            ? "yes"
                                                           : "NO");
  }
  TextTable table(header, "l" + std::string(comparison.designs_size(), 'r'));
  for (const Metric* metric : metrics) {
    std::vector<std::string> cells = {metric->label};
    for (const Design& design : comparison.designs())
      cells.push_back(metric->Format(design.summary()));
    table.Add(std::move(cells));
  }
  if (std::ranges::count(fits, "yes") < comparison.designs_size()) {
    table.Add(fits, std::ranges::count(fits, "NO") > 0 ? Tone::kBad : Tone::kCaution);
  }
  std::vector<std::string> shortfalls = {"falls short"};
  bool any_short = false;
  for (const Design& design : comparison.designs()) {
    shortfalls.push_back(design.summary().fits() ? design.summary().shortfall() : "");
    any_short |= !shortfalls.back().empty();
  }
  if (any_short) table.Add(std::move(shortfalls), Tone::kBad);
  return table.Render(style);
}

std::string Signed(double value, const std::string& text) { return (value > 0 ? "+" : "") + text; }

std::string DifferenceTable(const Design& design, const std::vector<const Metric*>& metrics,
                            const Style& style) {
  const bool random = std::ranges::any_of(
      design.differences(), [](const auto& difference) { return difference.ci95() > 0; });
  const bool by_ratio = scenarios::IsFleet(design.summary());
  TextTable table({"difference", "", random ? "95% interval" : "", by_ratio ? "ratio" : ""},
                  "lrlr");
  const std::string& unit = design.summary().work_unit();
  for (const Metric* metric : metrics) {
    const auto found = std::ranges::find(design.differences(), metric->name,
                                         &schema::CompareResult::Difference::metric);
    if (found == design.differences().end() || found->mean() == 0) continue;
    const schema::CompareResult::Difference& difference = *found;
    const auto format = [&](double value) {
      // Differences in a share are often far below a tenth of a point.
      const bool share = metric == FindMetric("goodput") || metric == FindMetric("mfu") ||
                         metric == FindMetric("deadline_chance") ||
                         metric == FindMetric("utilisation") || metric == FindMetric("bubble") ||
                         metric == FindMetric("attainment") || metric == FindMetric("availability");
      return share ? absl::StrFormat("%.2f points", 100 * value) : metric->format(value, unit);
    };
    const std::string ratio = difference.has_ratio() ? FormatNumber(difference.ratio()) + " x" : "";
    table.Add(
        {metric->label, Signed(difference.mean(), format(difference.mean())),
         difference.ci95() > 0 ? "± " + format(difference.ci95()) : "",
         by_ratio ? ratio
                  : Signed(difference.relative() - 0.0005, FormatPercent(difference.relative()))},
        difference.significant() ? Tone::kPlain : Tone::kDim);
  }
  return table.empty() ? "" : "\n" + table.Render(style);
}

std::string PartsTable(const Design& design, const Style& style) {
  TextTable table({"time, by part", ""}, "lr");
  const auto matters = [&](double seconds) {
    return seconds != 0 && std::fabs(seconds) >= std::fabs(design.parts(0).seconds()) / 1000;
  };
  double rest_s = 0;
  for (int i = 0; i < design.parts_size(); ++i) {
    const schema::TimePart& part = design.parts(i);
    if (i < kMostTimeParts && matters(part.seconds())) {
      table.Add({part.name(), scenarios::FormatSignedSeconds(part.seconds())});
    } else {
      rest_s += part.seconds();
    }
  }
  if (matters(rest_s)) table.Add({"the rest", scenarios::FormatSignedSeconds(rest_s)});
  return table.empty() ? "" : "\n" + table.Render(style);
}

std::string AgainstFirst(const Design& design, const Design& first,
                         const std::vector<const Metric*>& metrics, const Style& style) {
  std::string text = absl::StrCat(
      "\n", style.Bold(design.name() + " against " + first.name()), "\n", Wrap(design.verdict(), 2),
      DifferenceTable(design, metrics, style), PartsTable(design, style));
  if (!design.changed_keys().empty()) text += "\n";
  for (int i = 0; i < std::min(design.changed_keys_size(), kMostChangedKeys); ++i) {
    text += Wrap(design.changed_keys(i), 2);
  }
  if (design.changed_keys_size() > kMostChangedKeys) {
    text += Wrap(absl::StrCat("and ", design.changed_keys_size() - kMostChangedKeys,
                              " more keys, which --json lists"),
                 2);
  }
  return text;
}

}  // namespace

std::string CompareView(const schema::CompareResult& comparison, const Style& style) {
  const std::vector<const Metric*> metrics = ShownMetrics(comparison);
  std::string text = absl::StrCat(Wrap(scenarios::CompareHeadline(comparison)), "\n",
                                  SideBySide(comparison, metrics, style));
  if (comparison.planned()) {
    TextTable layouts;
    for (const Design& design : comparison.designs())
      layouts.Add({design.name(), design.layout().label() + design.service_layout().label()});
    absl::StrAppend(&text, "\n", style.Bold("Planned layouts"), "\n", layouts.Render(style));
  }
  if (const Design& first = comparison.designs(0); !first.verdict().empty())
    absl::StrAppend(&text, "\n", style.Bold(first.name()), "\n", Wrap(first.verdict(), 2));
  for (int i = 1; i < comparison.designs_size(); ++i) {
    text += AgainstFirst(comparison.designs(i), comparison.designs(0), metrics, style);
  }
  return text;
}

}  // namespace goodputsim::tools
