#include "scenarios/simulate/run/story.h"

#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/text/csv_writer.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/narrator.h"
#include "scenarios/simulate/run/recovery_choices.h"

namespace goodputsim::scenarios {
namespace {

// Past this, the checkpoints between two faults share an event.
constexpr double kMaxCheckpointEvents = 50'000;
// Past this, a page has no room to draw a square for each.
constexpr int kMostNodesWithSwitches = 4096;

const std::vector<std::string>& LogColumns() {
  static const std::vector<std::string> kColumns = {
      "time_s",        "event",         "node",          "component",  "part",       "cause",
      "effect",        "duration_s",    "slowdown",      "down_share", "notice_s",   "timeout_s",
      "found_after_s", "evict_after_s", "step",          "cost_s",     "nodes_down", "note",
      "episode_s",     "episode_gap_s", "whole_outage_s"};
  return kColumns;
}

using LogRow = std::map<std::string, std::string>;

std::string WriteLogRow(const LogRow& row) {
  std::vector<std::string> cells;
  for (const std::string& column : LogColumns()) {
    const auto cell = row.find(column);
    cells.push_back(cell == row.end() ? "" : cell->second);
  }
  return CsvRow(cells);
}

// Exact to the microsecond, and so for every fault.
std::string LogSeconds(RunDuration time) {
  if (time.never()) return "";
  const int64_t microseconds = (time.ticks() + 500) / 1000;
  std::string text = absl::StrFormat("%d.%06d", microseconds / 1'000'000, microseconds % 1'000'000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

void AddFaultToRow(const PreparedRun& run, const sim::RunEvent& event, LogRow& row) {
  const sim::FaultKind& kind = run.faults.model->kinds[event.fault.kind];
  const topology::PartGroup& group = run.hardware.group(kind.parts);
  const int part = event.fault.part;
  row["node"] = group.per_node > 0 ? absl::StrCat(run.hardware.ClusterNodeAt(part / group.per_node))
                                   : group.names[part];
  if (group.per_node > 1) row["part"] = absl::StrCat(part % group.per_node);
  row["component"] = WordFor(group.component);
  row["effect"] = WordFor(kind.effect);
  row["duration_s"] = LogSeconds(event.fault.repair);
  row["evict_after_s"] = LogSeconds(kind.evict_after);
  if (kind.effect == sim::Effect::kSlow) row["slowdown"] = WriteNumber(kind.severity);
  if (!kind.episode.never()) {
    row["episode_s"] = LogSeconds(kind.episode);
    row["episode_gap_s"] = LogSeconds(kind.episode_gap);
  }
  if (kind.effect == sim::Effect::kFlap) row["down_share"] = WriteNumber(kind.severity);
  if (kind.effect == sim::Effect::kCorruption) row["found_after_s"] = LogSeconds(kind.delay);
  if (sim::IsAnnounced(kind.effect))
    row["notice_s"] = LogSeconds(event.fault.time + kind.delay - event.time);
  // The usual timeout is left to the policy under which the log is replayed.
  const schema::Recovery& recovery = run.scenario.recovery();
  const schema::CauseRecovery& own = RecoveryOfCause(recovery, run.faults.causes[kind.cause].name);
  const double usual_s = own.has_detection() ? own.detection() : recovery.hang_timeout();
  if (kind.effect == sim::Effect::kHang && kind.delay != sim::OnFaultClock(usual_s)) {
    row["timeout_s"] = LogSeconds(kind.delay);
  }
}

LogRow RowOf(const PreparedRun& run, const sim::RunEvent& event, const schema::RunEvent& told,
             std::string note) {
  LogRow row = {{"time_s", LogSeconds(event.time)},
                {"event", told.kind()},
                {"cause", told.cause()},
                {"step", absl::StrCat(event.step)},
                {"nodes_down", absl::StrCat(event.nodes_down)},
                {"note", std::move(note)}};
  // Of a resume, this counts from the latest stop, and the next from the first.
  if (event.cost > RunDuration()) row["cost_s"] = LogSeconds(event.cost);
  if (const double whole_s = told.lost_work_s() + told.down_s(); whole_s > 0)
    row["whole_outage_s"] = LogSeconds(RunDuration::Seconds(whole_s));
  if (event.node >= 0) row["node"] = absl::StrCat(run.hardware.ClusterNodeAt(event.node));
  if (event.kind == sim::RunEvent::Kind::kFault || event.kind == sim::RunEvent::Kind::kNotice)
    AddFaultToRow(run, event, row);
  return row;
}

// Closed-form intervals follow from these, so a replay needs them to save at the same steps.
std::string MtbfRow(const char* event, double mtbf_s, const char* note) {
  return WriteLogRow({{"time_s", "0"},
                      {"event", event},
                      {"duration_s", std::isfinite(mtbf_s) ? WriteNumber(mtbf_s) : ""},
                      {"note", note}});
}

// A slow part that leaves with a crashed node changes the pace of a job that does not go on.
bool IsPaceOfStoppedJob(const std::vector<sim::RunEvent>& log, size_t index) {
  if (log[index].kind != sim::RunEvent::Kind::kSpeed) return false;
  for (size_t i = index; i < log.size() && log[i].time == log[index].time; ++i) {
    if (log[i].kind == sim::RunEvent::Kind::kInterrupt ||
        log[i].kind == sim::RunEvent::Kind::kLeave)
      return true;
  }
  return false;
}

StoryMap MapOf(const topology::JobHardware& hardware) {
  StoryMap map;
  for (int position = 0; position < hardware.nodes(); ++position)
    map.cluster_nodes.push_back(hardware.ClusterNodeAt(position));
  if (hardware.nodes() > kMostNodesWithSwitches) return map;
  map.switches.resize(hardware.nodes());
  for (int index = 0; index < hardware.domains().switches(); ++index) {
    const topology::FabricPart part = hardware.domains().Switch(index);
    for (const NodeId node : part.nodes) {
      const int position = hardware.PositionOf(static_cast<int>(Index(node)));
      if (position >= 0) map.switches[position].push_back(part.name);
    }
  }
  return map;
}

}  // namespace

RunStory TellStory(const PreparedRun& run, int replication) {
  sim::RunModel model = run.model;
  double checkpoints = 0;
  for (size_t tier = 0; tier < run.tiers.size(); ++tier)
    checkpoints += run.job.work_s / run.IntervalSeconds(tier);
  if (checkpoints <= kMaxCheckpointEvents) model.stride = sim::Stride::kCheckpoint;
  std::vector<sim::RunEvent> log;
  sim::SimulateReplication(model, replication, &log);

  RunStory story;
  const FailureRates& rates = run.faults.rates;
  story.csv = CsvRow(LogColumns()) +
              MtbfRow("mtbf", rates.mtbf_s, "The MTBF that intervals are planned for.");
  if (rates.memory_mtbf_s) {
    story.csv +=
        MtbfRow("memory_mtbf", *rates.memory_mtbf_s, "The same for storage behind memory.");
  }
  if (rates.state_mtbf_s) {
    story.csv += MtbfRow("state_mtbf", *rates.state_mtbf_s, "The same behind live replicas.");
  }
  for (size_t tier = 0; tier < run.tiers.size(); ++tier) {
    if (!run.tiers[tier].rule.searched) continue;
    const sim::TierPolicy& policy = run.model.tiers[tier];
    story.csv += WriteLogRow(
        {{"time_s", "0"},
         {"event", "interval"},
         {"part", absl::StrCat(tier)},
         {"duration_s", std::isfinite(policy.interval_s) ? WriteNumber(policy.interval_s) : ""},
         {"cost_s", LogSeconds(policy.stall)},
         {"note", "The best interval that was found for this tier and stall."}});
  }
  story.map = MapOf(run.hardware);
  Narrator narrator(run);
  story.events.reserve(log.size());
  for (size_t i = 0; i < log.size(); ++i) {
    if (IsPaceOfStoppedJob(log, i)) continue;
    const schema::RunEvent& told = story.events.emplace_back(narrator.Tell(log[i]));
    story.csv += WriteLogRow(RowOf(run, log[i], told, narrator.LogNote(log[i], told)));
  }
  return story;
}

}  // namespace goodputsim::scenarios
