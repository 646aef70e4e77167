#include "tools/commands/views.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FindMetric;
using scenarios::Metric;
using Row = schema::SweepResult::Row;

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

// With the gap before it.
template <typename CellOf>
size_t ColumnWidth(const schema::SweepResult& sweep, absl::string_view heading, CellOf cell_of) {
  size_t widest = DisplayWidth(heading);
  for (const Row& row : sweep.rows()) widest = std::max(widest, DisplayWidth(cell_of(row)));
  return widest + 2;
}

// Those that rank come first, and then others that differ between points, as far as there is room.
std::vector<const Metric*> ColumnsOf(const schema::SweepResult& sweep) {
  size_t width = std::size("  impossible (1)");
  for (int i = 0; i < sweep.keys_size(); ++i) {
    width += ColumnWidth(sweep, ShortKey(sweep, sweep.keys(i)),
                         [&](const Row& row) { return row.values(i); });
  }
  std::vector<const Metric*> columns;
  const auto add = [&](const Metric* metric, size_t room) {
    if (std::ranges::count(columns, metric) > 0) return;
    const size_t own = ColumnWidth(sweep, metric->label, [&](const Row& row) {
      return row.has_summary() ? metric->Format(row.summary()) : "";
    });
    if (width + own > room) return;
    columns.push_back(metric);
    width += own;
  };
  add(FindMetric(sweep.objective()), SIZE_MAX);
  for (const std::string& name : sweep.pareto_metrics()) add(FindMetric(name), SIZE_MAX);
  const bool has_run =
      std::ranges::any_of(sweep.rows(), [](const Row& row) { return row.summary().has_goodput(); });
  for (const char* name : {"deadline_chance", "goodput", "step_time", "mfu", "memory", "price"}) {
    const Metric* metric = FindMetric(name);
    if (!has_run && metric == FindMetric("step_time") && sweep.objective() == "time") continue;
    const Row* first = nullptr;
    for (const Row& row : sweep.rows()) {
      if (!row.has_summary()) continue;
      if (first == nullptr) first = &row;
      if (metric->Format(row.summary()) == metric->Format(first->summary())) continue;
      add(metric, kTerminalColumns);
      break;
    }
  }
  return columns;
}

std::string LabelOf(const Metric& metric, const schema::SweepResult& sweep) {
  const bool per_step = std::ranges::none_of(
      sweep.rows(), [](const Row& row) { return row.summary().has_goodput(); });
  const absl::string_view name = metric.name;
  if (per_step && name == "time") return "step time";
  const bool total = name == "cost" || name == "energy" || name == "carbon";
  return absl::StrCat(metric.label, per_step && total ? "/step" : "");
}

std::string SweepHeadline(const schema::SweepResult& sweep) {
  const std::string count = sweep.rows_size() == sweep.points()
                                ? Counted(sweep.points(), "point", "points")
                                : absl::StrCat("this shard's ", FormatCount(sweep.rows_size()),
                                               " of ", FormatCount(sweep.points()), " points");
  const auto best = std::ranges::find_if(sweep.rows(), &Row::best);
  if (best == sweep.rows().end()) return absl::StrCat("No best among ", count, ".");
  std::vector<std::string> settings;
  settings.reserve(sweep.keys_size());
  for (int i = 0; i < sweep.keys_size(); ++i) {
    settings.push_back(absl::StrCat(sweep.keys(i), "=", best->values(i)));
  }
  const Metric& objective = *FindMetric(sweep.objective());
  return absl::StrCat("Best of ", count, " by ", LabelOf(objective, sweep), ": ",
                      objective.Format(best->summary()), ", with ", absl::StrJoin(settings, ", "));
}

std::string MarkOf(const Row& row) {
  if (!row.summary().fits()) return "does not fit";
  std::vector<std::string> marks;
  if (row.best()) marks.emplace_back("best");
  if (row.pareto()) marks.emplace_back("front");
  if (scenarios::IsTight(row.summary())) marks.emplace_back("tight");
  return absl::StrJoin(marks, ", ");
}

Tone ToneOf(const Row& row) {
  if (!row.summary().fits()) return Tone::kDim;
  return row.best() ? Tone::kGood : Tone::kPlain;
}

}  // namespace

std::string SweepView(const schema::SweepResult& sweep, const Style& style) {
  const std::vector<const Metric*> columns = ColumnsOf(sweep);
  std::vector<std::string> header;
  for (const std::string& key : sweep.keys()) header.push_back(ShortKey(sweep, key));
  for (const Metric* metric : columns) header.push_back(LabelOf(*metric, sweep));
  header.emplace_back();
  TextTable table(header, std::string(sweep.keys_size(), 'l') + std::string(columns.size(), 'r'));

  std::map<std::string, size_t> reason_numbers;
  std::string reasons;
  for (const Row& row : sweep.rows()) {
    std::vector<std::string> cells(row.values().begin(), row.values().end());
    for (const Metric* metric : columns) {
      cells.push_back(row.has_summary() ? metric->Format(row.summary()) : "");
    }
    if (row.has_summary()) {
      cells.push_back(MarkOf(row));
    } else {
      const auto [entry, added] =
          reason_numbers.try_emplace(row.error(), reason_numbers.size() + 1);
      cells.push_back(absl::StrCat("impossible (", entry->second, ")"));
      if (added) reasons += Wrap(absl::StrCat("(", entry->second, ") ", row.error()), 2);
    }
    table.Add(std::move(cells), ToneOf(row));
  }

  std::string text = absl::StrCat(Wrap(SweepHeadline(sweep)), "\n", table.Render(style), "\n");
  if (std::ranges::any_of(sweep.rows(), &Row::pareto)) {
    const std::string axes = absl::StrJoin(sweep.pareto_metrics(), " and ",
                                           [&](std::string* out, const std::string& name) {
                                             *out += LabelOf(*FindMetric(name), sweep);
                                           });
    text += Wrap(absl::StrCat("front: on the Pareto front of ", axes, "."), 2);
  }
  return text + reasons;
}

}  // namespace goodputsim::tools
