#include "tools/commands/sweep_view.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/studies/headlines.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/text_hash.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FindMetric;
using scenarios::Metric;
using Row = schema::SweepResult::Row;

// Shown where they differ between points, as far as there is room.
constexpr const char* kFurtherMetrics[] = {"parameters",   "tokens",  "deadline_chance",
                                           "accelerators", "goodput", "step_time",
                                           "mfu",          "memory",  "price"};
constexpr const char* kFurtherServiceMetrics[] = {"attainment",   "ttft_p99",   "tpot_p99",
                                                  "availability", "throughput", "hourly_cost",
                                                  "capacity",     "ttft_p50",   "tpot_p50"};
constexpr const char* kFurtherFleetMetrics[] = {"wait_p99", "utilisation", "goodput",
                                                "makespan", "preemptions", "wait_p50"};

// The last word of a key, unless another key ends in it too or it says too little.
std::string ShortKey(const schema::SweepResult& sweep, const std::string& key) {
  const auto tail = [&](size_t before) { return key.substr(key.rfind('.', before) + 1); };
  const size_t dot = key.rfind('.');
  if (dot == std::string::npos || dot == 0) return key;
  const auto ends_alike = [&](const std::string& other) {
    return other.ends_with(key.substr(dot));
  };
  const bool vague = key.ends_with(".bandwidth") || key.ends_with(".latency");
  return vague || std::ranges::count_if(sweep.keys(), ends_alike) > 1 ? tail(dot - 1) : tail(dot);
}

bool IsNearlyFull(const Row& row) {
  return row.summary().near_saturation() && scenarios::Qualifies(row.summary());
}

// What the layout needs to know of all rows.
struct SweepSurvey {
  struct Column {
    size_t widest = 0;
    std::optional<std::string> first;
    bool differs = false;
  };

  explicit SweepSurvey(const scenarios::Sweep& sweep) : headline(sweep.head) {
    const schema::SweepResult& head = sweep.head;
    for (const std::string& key : head.keys())
      widest_values.push_back(DisplayWidth(ShortKey(head, key)));
    columns[FindMetric(head.objective())];
    for (const std::string& name : head.pareto_metrics()) columns[FindMetric(name)];
    for (const char* name : kFurtherMetrics) columns[FindMetric(name)];
    for (const char* name : kFurtherServiceMetrics) columns[FindMetric(name)];
    for (const char* name : kFurtherFleetMetrics) columns[FindMetric(name)];
    for (int64_t row = 0; row < sweep.rows->size(); ++row) Add(sweep.rows->Brief(row));
  }

  void Add(const Row& row) {
    headline.Add(row);
    for (int i = 0; i < row.values_size(); ++i) {
      widest_values[i] = std::max(widest_values[i], DisplayWidth(row.values(i)));
    }
    has_run |= row.summary().has_goodput();
    has_front |= row.pareto();
    has_service |= scenarios::IsService(row.summary());
    has_fleet |= scenarios::IsFleet(row.summary());
    has_full |= IsNearlyFull(row);
    if (!row.has_summary()) return;
    for (auto& [metric, column] : columns) {
      const std::string cell = metric->Format(row.summary());
      column.widest = std::max(column.widest, DisplayWidth(cell));
      if (!column.first) column.first = cell;
      column.differs |= cell != column.first;
    }
  }

  scenarios::SweepHeadline headline;
  std::vector<size_t> widest_values;  // By key, with its heading.
  std::map<const Metric*, Column> columns;
  bool has_run = false;
  bool has_front = false;
  bool has_service = false;
  bool has_fleet = false;
  bool has_full = false;
};

// Those that rank come first.
std::vector<const Metric*> ColumnsOf(const schema::SweepResult& head, const SweepSurvey& survey) {
  constexpr size_t kGap = 2;
  size_t width =
      survey.has_full ? std::size("  best, front, near full") : std::size("  impossible (1)");
  for (const size_t widest : survey.widest_values) width += widest + kGap;
  std::vector<const Metric*> columns;
  const auto add = [&](const Metric* metric, size_t room) {
    if (std::ranges::count(columns, metric) > 0) return;
    const size_t own =
        std::max(DisplayWidth(metric->label), survey.columns.at(metric).widest) + kGap;
    if (width + own > room) return;
    columns.push_back(metric);
    width += own;
  };
  add(FindMetric(head.objective()), SIZE_MAX);
  for (const std::string& name : head.pareto_metrics()) add(FindMetric(name), SIZE_MAX);
  using Names = std::span<const char* const>;
  for (const char* name : survey.has_fleet     ? Names(kFurtherFleetMetrics)
                          : survey.has_service ? Names(kFurtherServiceMetrics)
                                               : kFurtherMetrics) {
    const Metric* metric = FindMetric(name);
    const bool has_time = std::ranges::count(columns, FindMetric("time")) > 0;
    if (!survey.has_run && metric == FindMetric("step_time") && has_time) continue;
    if (survey.columns.at(metric).differs) add(metric, kTerminalColumns);
  }
  return columns;
}

std::string LabelOf(const Metric& metric, const SweepSurvey& survey) {
  return scenarios::LabelInSweep(metric, survey.has_run);
}

std::string MarkOf(const Row& row) {
  if (!row.summary().fits()) return "does not fit";
  if (!scenarios::Qualifies(row.summary())) return row.summary().shortfall();
  std::vector<std::string> marks;
  if (row.best()) marks.emplace_back("best");
  if (row.pareto()) marks.emplace_back("front");
  if (scenarios::IsTight(row.summary())) marks.emplace_back("tight");
  if (IsNearlyFull(row)) marks.emplace_back("near full");
  return absl::StrJoin(marks, ", ");
}

Tone ToneOf(const Row& row) {
  if (!scenarios::Qualifies(row.summary())) return Tone::kDim;
  return row.best() ? Tone::kGood : Tone::kPlain;
}

}  // namespace

void AppendSweepView(const scenarios::Sweep& sweep, const Style& style,
                     scenarios::SpooledText& text) {
  const schema::SweepResult& head = sweep.head;
  const scenarios::SweepRows& rows = *sweep.rows;
  const SweepSurvey survey(sweep);
  const std::vector<const Metric*> columns = ColumnsOf(head, survey);
  std::vector<std::string> header;
  for (const std::string& key : head.keys()) header.push_back(ShortKey(head, key));
  for (const Metric* metric : columns) header.push_back(LabelOf(*metric, survey));
  header.emplace_back();
  TextTable table(header, std::string(head.keys_size(), 'l') + std::string(columns.size(), 'r'));

  absl::flat_hash_map<uint64_t, size_t> reasons;  // By hash, since each point may have its own.
  const auto number_of_reason = [&](const Row& row) {
    return reasons.try_emplace(scenarios::HashOfText(row.error()), reasons.size() + 1)
        .first->second;
  };
  const auto cells_of = [&](const Row& row) {
    std::vector<std::string> cells(row.values().begin(), row.values().end());
    for (const Metric* metric : columns) {
      cells.push_back(row.has_summary() ? metric->Format(row.summary()) : "");
    }
    cells.push_back(row.has_summary() ? MarkOf(row)
                                      : absl::StrCat("impossible (", number_of_reason(row), ")"));
    return cells;
  };
  for (int64_t i = 0; i < rows.size(); ++i) table.Measure(cells_of(rows.Brief(i)));
  text.Append(absl::StrCat(Wrap(survey.headline.Text()), "\n", table.Render(style)));
  for (int64_t i = 0; i < rows.size(); ++i) {
    const Row row = rows.Brief(i);
    text.Append(table.RenderRow(cells_of(row), ToneOf(row), style));
  }
  text.Append("\n");

  if (survey.has_front) {
    const std::string axes = absl::StrJoin(head.pareto_metrics(), " and ",
                                           [&](std::string* out, const std::string& name) {
                                             *out += LabelOf(*FindMetric(name), survey);
                                           });
    text.Append(Wrap(absl::StrCat("front: on the Pareto front of ", axes, "."), 2));
  }
  if (survey.has_full)
    text.Append(Wrap("near full: near saturation, where small changes decide the waits.", 2));
  size_t given = 0;
  for (int64_t i = 0; i < rows.size() && given < reasons.size(); ++i) {
    const Row row = rows.Outcome(i);
    if (row.has_summary() || number_of_reason(row) <= given) continue;
    text.Append(Wrap(absl::StrCat("(", ++given, ") ", row.error()), 2));
  }
}

}  // namespace goodputsim::tools
