#include "scenarios/formats/failure_traces/csv_columns.h"

#include <array>
#include <tuple>
#include <utility>

#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr std::array<std::pair<const char*, double>, 6> kUnitSuffixes = {
    {{"", 0}, {"_ms", 1e-3}, {"_s", 1}, {"_min", 60}, {"_h", 3600}, {"_d", 86400}}};

}  // namespace

absl::Status BindColumn(const Table& table, const std::vector<std::string>& headings, bool is_time,
                        CsvColumn& column, std::vector<std::string>& known) {
  for (const std::string& heading : headings) {
    for (const auto& [suffix, seconds] : kUnitSuffixes) {
      if (!is_time && seconds != 0) continue;
      known.push_back(heading + suffix);
      const std::optional<size_t> index = table.Find(known.back());
      if (!index) continue;
      if (column.index) {
        return BadInput("", table.name(), ": the columns ", table.columns()[*column.index], " and ",
                        known.back(), " mean the same. Keep one.");
      }
      column = {index, seconds};
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CsvTraceColumns> CsvTraceColumns::Find(const Table& table) {
  CsvTraceColumns found;
  const std::tuple<CsvColumn*, std::vector<std::string>, bool> wanted[] = {
      {&found.time, {"time", "timestamp"}, true},
      {&found.duration, {"duration", "repair"}, true},
      {&found.notice, {"notice"}, true},
      {&found.timeout, {"timeout"}, true},
      {&found.found_after, {"found_after"}, true},
      {&found.evict_after, {"evict_after"}, true},
      {&found.episode, {"episode"}, true},
      {&found.episode_gap, {"episode_gap"}, true},
      {&found.node, {"node", "host", "hostname", "node_id", "nodelist", "instance_id"}, false},
      {&found.cause, {"cause", "reason"}, false},
      {&found.component, {"component"}, false},
      {&found.part, {"part"}, false},
      {&found.effect, {"effect"}, false},
      {&found.slowdown, {"slowdown"}, false},
      {&found.down_share, {"down_share"}, false},
      {&found.event, {"event", "action"}, false}};
  std::vector<std::string> known;
  for (const auto& [column, headings, is_time] : wanted) {
    RETURN_IF_ERROR(BindColumn(table, headings, is_time, *column, known));
  }
  found.cost = {table.Find("cost_s"), 1};
  // For the reader's eye.
  known.insert(known.end(), {"step", "cost_s", "whole_outage_s", "nodes_down", "note", "notes",
                             "comment", "remarks"});
  RETURN_IF_ERROR(table.RefuseUnknownColumns(known));
  if (!found.time.index) return table.Require("time").status();
  if (!found.node.index && !found.component.index) return table.Require("node").status();
  return found;
}

std::vector<std::string> TimeHeadings() {
  std::vector<std::string> headings;
  for (const char* name : {"timestamp", "time"}) {
    for (const auto& [suffix, seconds] : kUnitSuffixes)
      headings.push_back(std::string(name) + suffix);
  }
  return headings;
}

std::optional<Component> ComponentNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "gpu") return Component::kAccelerator;
  if (name == "host") return Component::kNode;
  if (name == "cable") return Component::kLink;
  return FindChoice<Component>(name);
}

std::optional<sim::Effect> EffectNamed(absl::string_view word) {
  const std::string name = NormaliseName(word);
  if (name == "drain") return sim::Effect::kMaintenance;
  if (name == "sdc" || name == "silent_corruption") return sim::Effect::kCorruption;
  return FindChoice<sim::Effect>(name);
}

std::optional<bool> IsArrival(absl::string_view event) {
  for (const char* word : {"add", "added", "join", "joined"}) {
    if (event == word) return true;
  }
  for (const char* word : {"remove", "removed", "leave", "left", "preempt", "preempted"}) {
    if (event == word) return false;
  }
  return std::nullopt;
}

}  // namespace goodputsim::scenarios
