#include "scenarios/simulate/run/story.h"

#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/text/csv_writer.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using EventKind = sim::RunEvent::Kind;

// Past this, the checkpoints between two faults share an event.
constexpr double kMaxCheckpointEvents = 50'000;

// In the order of EventKind.
constexpr std::array<const char*, 20> kEventWords = {
    "start",    "checkpoint", "fault",   "notice",     "interrupt", "swap",   "vacant",
    "repaired", "wait",       "restart", "resume",     "speed",     "healed", "finish",
    "dropout",  "discard",    "rejoin",  "quarantine", "move",      "trade"};

// In the order of sim::Effect.
constexpr std::array<const char*, 8> kEffectPhrases = {"crashes",
                                                       "hangs",
                                                       "slows down",
                                                       "goes down",
                                                       "starts to flap",
                                                       "silently corrupts data",
                                                       "is due for maintenance",
                                                       "will be preempted"};

const std::vector<std::string>& LogColumns() {
  static const std::vector<std::string> kColumns = {
      "time_s",   "event",      "node",          "component",     "part",
      "cause",    "effect",     "duration_s",    "slowdown",      "down_share",
      "notice_s", "timeout_s",  "found_after_s", "evict_after_s", "step",
      "cost_s",   "nodes_down", "note",          "episode_s",     "episode_gap_s"};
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

class Narrator {
 public:
  explicit Narrator(const PreparedRun& run) : run_(run), failures_(*run.faults.model) {}

  schema::RunEvent Tell(const sim::RunEvent& event) const {
    schema::RunEvent told;
    told.set_time_s(event.time.seconds());
    told.set_kind(kEventWords[static_cast<size_t>(event.kind)]);
    told.set_step(event.step);
    if (event.node >= 0) told.add_nodes(event.node);
    if (event.donor >= 0) told.add_nodes(event.donor);
    if (HasFault(event)) {
      for (const int node : PartsOf(event).NodesOf(event.fault.part)) told.add_nodes(node);
    }
    if (event.cause >= 0) {
      told.set_cause(run_.faults.causes[event.cause].name);
      told.set_effect(WordFor(run_.faults.causes[event.cause].effect));
    }
    if (event.tier >= 0) told.set_tier(run_.tiers[event.tier].name);
    if (event.kind == EventKind::kInterrupt) told.set_steps_lost(event.count);
    if (event.kind == EventKind::kCheckpoint) told.set_count(event.count);
    told.set_saved_step(event.saved_step);
    told.set_cost_s(event.cost.seconds());
    told.set_step_time_s(event.step_time.seconds());
    told.set_replicas(event.replicas);
    told.set_nodes_down(event.nodes_down);
    told.set_caption(Caption(event, told));
    return told;
  }

  LogRow RowOf(const sim::RunEvent& event, const schema::RunEvent& told) const {
    LogRow row = {{"time_s", LogSeconds(event.time)},
                  {"event", told.kind()},
                  {"cause", told.cause()},
                  {"step", absl::StrCat(event.step)},
                  {"nodes_down", absl::StrCat(event.nodes_down)},
                  {"note", told.caption()}};
    if (event.cost > RunDuration()) row["cost_s"] = LogSeconds(event.cost);
    if (event.node >= 0) row["node"] = absl::StrCat(run_.hardware.ClusterNodeAt(event.node));
    if (event.kind == EventKind::kFault || event.kind == EventKind::kNotice) AddFault(event, row);
    return row;
  }

 private:
  static bool HasFault(const sim::RunEvent& event) {
    return event.kind == EventKind::kFault || event.kind == EventKind::kNotice ||
           event.kind == EventKind::kHealed;
  }
  const sim::FaultKind& KindOf(const sim::RunEvent& event) const {
    return failures_.kinds[event.fault.kind];
  }
  const sim::Parts& PartsOf(const sim::RunEvent& event) const {
    return failures_.parts[KindOf(event).parts];
  }

  void AddFault(const sim::RunEvent& event, LogRow& row) const {
    const sim::FaultKind& kind = KindOf(event);
    const topology::PartGroup& group = run_.hardware.group(kind.parts);
    const int part = event.fault.part;
    row["node"] = group.per_node > 0
                      ? absl::StrCat(run_.hardware.ClusterNodeAt(part / group.per_node))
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
    const schema::Recovery& recovery = run_.scenario.recovery();
    const schema::CauseRecovery& own =
        RecoveryOfCause(recovery, run_.faults.causes[kind.cause].name);
    const double usual_s = own.has_detection() ? own.detection() : recovery.hang_timeout();
    if (kind.effect == sim::Effect::kHang && kind.delay != sim::OnFaultClock(usual_s)) {
      row["timeout_s"] = LogSeconds(kind.delay);
    }
  }

  std::string NodeName(int position) const {
    const auto host = run_.faults.host_names.find(position);
    if (host != run_.faults.host_names.end()) return "node " + host->second;
    return absl::StrCat("node ", run_.hardware.ClusterNodeAt(position));
  }

  std::string PartName(const sim::RunEvent& event) const {
    const topology::PartGroup& group = run_.hardware.group(KindOf(event).parts);
    const int part = event.fault.part;
    if (group.component == Component::kJob) return "The job";
    if (group.component == Component::kNode) return "N" + NodeName(part).substr(1);
    if (group.per_node == 0)
      return absl::StrCat("The ", WordFor(group.component), " ", group.names[part]);
    return absl::StrCat(group.component == Component::kNic ? "NIC " : "Accelerator ",
                        part % group.per_node, " of ", NodeName(part / group.per_node));
  }

  std::string PaceText(const sim::RunEvent& event) const {
    std::string text = FormatSeconds(event.step_time.seconds()) + " a step";
    const int all = run_.model.replica_map ? run_.model.replica_map->count() : run_.model.replicas;
    if (event.replicas < all) {
      absl::StrAppend(&text, " on ", FormatCount(event.replicas), " of ", FormatCount(all),
                      " replicas");
    }
    return text;
  }

  std::string FaultCaption(const sim::RunEvent& event, const schema::RunEvent& told) const {
    std::string text = absl::StrCat(PartName(event), " ",
                                    kEffectPhrases[static_cast<size_t>(KindOf(event).effect)]);
    if (event.kind == EventKind::kNotice) {
      absl::StrAppend(
          &text, " in ",
          FormatSeconds((event.fault.time + KindOf(event).delay - event.time).seconds()));
    }
    if (told.nodes_size() > 1)
      absl::StrAppend(&text, ", with ", FormatCount(told.nodes_size()), " nodes");
    if (told.cause() != told.effect()) absl::StrAppend(&text, " (", told.cause(), ")");
    return text + ".";
  }

  std::string Caption(const sim::RunEvent& event, const schema::RunEvent& told) const {
    const std::string step = FormatCount(event.step);
    const std::string cost = FormatSeconds(event.cost.seconds());
    switch (event.kind) {
      case EventKind::kStart:
        return absl::StrCat("The job starts on ", FormatCount(run_.model.nodes),
                            run_.model.nodes == 1 ? " node, at " : " nodes, at ", PaceText(event),
                            ".");
      case EventKind::kCheckpoint:
        return absl::StrCat("Step ", FormatCount(event.saved_step), " is saved (", told.tier(),
                            ").");
      case EventKind::kFault:
      case EventKind::kNotice:
        return FaultCaption(event, told);
      case EventKind::kInterrupt:
        if (event.cost == RunDuration())
          return absl::StrCat("The job stops at step ", step, " and loses no work.");
        if (event.from_peer) {
          return absl::StrCat("The job stops at step ", step,
                              ", which a live replica holds, and loses ", cost, " of work.");
        }
        return absl::StrCat("The job falls back to ",
                            event.step == 0 ? "the start" : "step " + step, " and loses ", cost,
                            " of work.");
      case EventKind::kSwap:
        return absl::StrCat("A spare replaces ", NodeName(event.node), ".");
      case EventKind::kVacant:
        return absl::StrCat("No spare is left to replace ", NodeName(event.node), ".");
      case EventKind::kRepaired:
        return event.node < 0
                   ? "A repaired node joins the spares."
                   : absl::StrCat("A repaired node takes the place of ", NodeName(event.node), ".");
      case EventKind::kWait:
        return event.nodes_down > 0 || !run_.model.replica_map ? "The job waits for a repair."
                                                               : "The job waits.";
      case EventKind::kRestart:
        return event.in_process ? "The job restarts in process." : "The job restarts.";
      case EventKind::kResume:
        return absl::StrCat("Training resumes at ", PaceText(event), ". The outage cost ", cost,
                            ".");
      case EventKind::kSpeed:
        return absl::StrCat("The job goes on at ", PaceText(event), ".");
      case EventKind::kHealed:
        return PartName(event) + " is well again.";
      case EventKind::kLeave:
        return absl::StrCat("Replica ", event.replica, " drops out, which leaves ",
                            FormatCount(event.replicas), ".");
      case EventKind::kDiscard:
        return absl::StrCat("The others discard their step, and lose ", cost, " of work.");
      case EventKind::kRejoin:
        return absl::StrCat("Replica ", event.replica, " rejoins with a peer's state.");
      case EventKind::kQuarantine:
        return absl::StrCat("N", NodeName(event.node).substr(1),
                            " has failed too often, and is quarantined.");
      case EventKind::kMove:
        return absl::StrCat("The block of ", NodeName(event.node), " moves to another rack.");
      case EventKind::kTrade:
        return absl::StrCat("The replica of ", NodeName(event.donor),
                            " waits anyway, and gives it up to replace ", NodeName(event.node),
                            ".");
      case EventKind::kFinish:
        break;
    }
    return absl::StrCat("The run ends at step ", step, ".");
  }

  const PreparedRun& run_;
  const sim::FailureModel& failures_;
};

// Closed-form intervals follow from these, so a replay needs them to save at the same steps.
std::string MtbfRow(const char* event, double mtbf_s, const char* note) {
  return WriteLogRow({{"time_s", "0"},
                      {"event", event},
                      {"duration_s", std::isfinite(mtbf_s) ? WriteNumber(mtbf_s) : ""},
                      {"note", note}});
}

// A slow part that leaves with a crashed node changes the pace of a job that does not go on.
bool IsPaceOfStoppedJob(const std::vector<sim::RunEvent>& log, size_t index) {
  if (log[index].kind != EventKind::kSpeed) return false;
  for (size_t i = index; i < log.size() && log[i].time == log[index].time; ++i) {
    if (log[i].kind == EventKind::kInterrupt || log[i].kind == EventKind::kLeave) return true;
  }
  return false;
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
  const Narrator narrator(run);
  story.events.reserve(log.size());
  for (size_t i = 0; i < log.size(); ++i) {
    if (IsPaceOfStoppedJob(log, i)) continue;
    story.events.push_back(narrator.Tell(log[i]));
    story.csv += WriteLogRow(narrator.RowOf(log[i], story.events.back()));
  }
  return story;
}

}  // namespace goodputsim::scenarios
