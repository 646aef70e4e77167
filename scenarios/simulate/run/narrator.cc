#include "scenarios/simulate/run/narrator.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using EventKind = sim::RunEvent::Kind;

// In the order of EventKind.
constexpr std::array<const char*, 23> kEventWords = {
    "start",  "checkpoint", "fault",  "notice", "interrupt", "swap",   "vacant",  "repaired",
    "wait",   "restart",    "resume", "speed",  "healed",    "finish", "dropout", "discard",
    "rejoin", "quarantine", "move",   "trade",  "evict",     "found",  "due"};

// In the order of sim::Effect.
constexpr std::array<const char*, 8> kEffectPhrases = {"crashes",
                                                       "hangs",
                                                       "slows down",
                                                       "goes down",
                                                       "starts to flap",
                                                       "silently corrupts data",
                                                       "is due for maintenance",
                                                       "will be preempted"};

bool HasFault(EventKind kind) {
  using enum EventKind;
  return kind == kFault || kind == kNotice || kind == kHealed || kind == kEvict || kind == kFound ||
         kind == kDue;
}

std::string AsSentenceStart(std::string text) {
  text[0] = absl::ascii_toupper(text[0]);
  return text;
}

}  // namespace

schema::RunEvent Narrator::Tell(const sim::RunEvent& event) {
  schema::RunEvent told;
  told.set_time_s(event.time.seconds());
  told.set_kind(kEventWords[static_cast<size_t>(event.kind)]);
  told.set_step(event.step);
  if (event.node >= 0) told.add_nodes(event.node);
  if (event.donor >= 0) told.add_nodes(event.donor);
  if (HasFault(event.kind)) {
    const sim::Parts& parts = run_.faults.model->parts[KindOf(event).parts];
    for (const int node : parts.NodesOf(event.fault.part)) told.add_nodes(node);
  }
  if (event.cause >= 0) {
    told.set_cause(run_.faults.causes[event.cause].name);
    told.set_effect(WordFor(run_.faults.causes[event.cause].effect));
  }
  if (event.tier >= 0) told.set_tier(run_.tiers[event.tier].name);
  if (event.kind == EventKind::kInterrupt) told.set_steps_lost(event.count);
  if (event.kind == EventKind::kCheckpoint) told.set_count(event.count);
  if (event.kind == EventKind::kRepaired) told.set_repaired_from(in_repair_.begin()->second);
  told.set_saved_step(event.saved_step);
  told.set_cost_s(event.cost.seconds());
  if (event.kind == EventKind::kResume || event.kind == EventKind::kFinish) {
    const RunDuration lost_work = event.lost_work - resumed_.lost_work;
    const RunDuration down = event.down - resumed_.down;
    told.set_lost_work_s(lost_work.seconds());
    told.set_down_s(down.seconds());
    told.set_cost_s((lost_work + down).seconds());
  }
  told.set_step_time_s(event.step_time.seconds());
  told.set_replicas(event.replicas);
  told.set_nodes_down(event.nodes_down);
  told.set_interruptions(event.interruptions);
  told.set_caption(Caption(event, told));
  Remember(event);
  return told;
}

std::string Narrator::LogNote(const sim::RunEvent& event, const schema::RunEvent& told) const {
  if (event.kind == EventKind::kResume) {
    return absl::StrCat("Training resumes at ", PaceText(event), ". The outage cost ",
                        FormatSeconds(event.cost.seconds()), ".");
  }
  if (event.kind == EventKind::kInterrupt && event.cost == RunDuration())
    return absl::StrCat("The job stops at step ", FormatCount(event.step), " and loses no work.");
  if (event.kind == EventKind::kRepaired && event.node < 0)
    return "A repaired node joins the spares.";
  return told.caption();
}

void Narrator::Remember(const sim::RunEvent& event) {
  if (event.back) in_repair_.emplace(*event.back, event.node);
  switch (event.kind) {
    case EventKind::kFault:
    case EventKind::kFound:
    case EventKind::kDue:
      struck_at_ = event.time;
      break;
    case EventKind::kInterrupt:
      in_outage_ = restarting_ = true;
      break;
    case EventKind::kDiscard:
      in_outage_ = true;
      break;
    case EventKind::kResume:
      in_outage_ = restarting_ = false;
      resumed_ = event;
      break;
    case EventKind::kVacant:
      empty_positions_.insert(event.node);
      break;
    case EventKind::kTrade:
      empty_positions_.insert(event.donor);
      empty_positions_.erase(event.node);
      break;
    case EventKind::kRepaired:
      in_repair_.erase(in_repair_.begin());
      [[fallthrough]];
    case EventKind::kSwap:
      empty_positions_.erase(event.node);
      break;
    default:
      break;
  }
}

std::string Narrator::NodeName(int position) const {
  const auto host = run_.faults.host_names.find(position);
  if (host != run_.faults.host_names.end()) return "node " + host->second;
  return absl::StrCat("node ", run_.hardware.ClusterNodeAt(position));
}

std::string Narrator::PartName(const sim::RunEvent& event) const {
  const topology::PartGroup& group = run_.hardware.group(KindOf(event).parts);
  const int part = event.fault.part;
  if (group.component == Component::kJob) return "The job";
  if (group.component == Component::kNode) return AsSentenceStart(NodeName(part));
  if (group.per_node == 0)
    return absl::StrCat("The ", WordFor(group.component), " ", group.names[part]);
  return absl::StrCat(group.component == Component::kNic ? "NIC " : "Accelerator ",
                      part % group.per_node, " of ", NodeName(part / group.per_node));
}

std::string Narrator::PaceText(const sim::RunEvent& event) const {
  std::string text = FormatSeconds(event.step_time.seconds()) + " a step";
  const int all = run_.model.replica_map ? run_.model.replica_map->count() : run_.model.replicas;
  if (event.replicas < all) {
    absl::StrAppend(&text, " on ", FormatCount(event.replicas), " of ", FormatCount(all),
                    " replicas");
  }
  return text;
}

// An outage lasts until training resumes, however many failures strike meanwhile.
std::string Narrator::OutageText(const schema::RunEvent& told) const {
  std::string text = "The outage cost " + FormatSeconds(told.cost_s());
  if (told.lost_work_s() > 0 && told.down_s() > 0) {
    absl::StrAppend(&text, ": ", FormatSeconds(told.lost_work_s()), " of lost work and ",
                    FormatSeconds(told.down_s()), " down");
  }
  if (const int64_t stops = told.interruptions() - resumed_.interruptions; stops > 1)
    absl::StrAppend(&text, ", over ", FormatCount(stops), " stops");
  return text + ".";
}

std::string Narrator::FaultCaption(const sim::RunEvent& event, const schema::RunEvent& told) const {
  const sim::FaultKind& kind = KindOf(event);
  std::string text = PartName(event) + " ";
  if (event.kind == EventKind::kDue) {
    text += kind.effect == sim::Effect::kPreemption ? "is preempted" : "goes into maintenance";
  } else if (event.kind == EventKind::kFound) {
    text += "is found to have corrupted data";
  } else {
    text += kEffectPhrases[static_cast<size_t>(kind.effect)];
  }
  if (event.kind == EventKind::kNotice) {
    absl::StrAppend(&text, " in ",
                    FormatSeconds((event.fault.time + kind.delay - event.time).seconds()));
  }
  if (told.nodes_size() > 1)
    absl::StrAppend(&text, ", with ", FormatCount(told.nodes_size()), " nodes");
  if (told.cause() != told.effect()) absl::StrAppend(&text, " (", told.cause(), ")");
  const bool is_out = !told.nodes().empty() && std::ranges::all_of(told.nodes(), [&](int64_t node) {
    return empty_positions_.contains(static_cast<int>(node));
  });
  return text + (is_out ? ", but is out of service already." : ".");
}

std::string Narrator::InterruptCaption(const sim::RunEvent& event) const {
  const std::string step = "step " + FormatCount(event.step);
  const std::string cost = FormatSeconds(event.cost.seconds());
  if (event.cost == RunDuration()) {
    if (restarting_) return "The recovery starts again.";
    return absl::StrCat("The job stops at ", step,
                        struck_at_ == event.time ? "" : " to change its nodes,",
                        " and loses no work.");
  }
  if (event.from_peer) {
    return absl::StrCat("The job stops at ", step, ", which a live replica holds, and loses ", cost,
                        " of work.");
  }
  return absl::StrCat(restarting_ ? "The job falls further back to " : "The job falls back to ",
                      event.step == 0 ? "the start" : step, " and loses ",
                      restarting_ ? "another " : "", cost, " of work.");
}

std::string Narrator::RepairCaption(const sim::RunEvent& event, int from) const {
  return absl::StrCat(AsSentenceStart(NodeName(from)), " is repaired, and ",
                      event.node < 0       ? "joins the spares"
                      : event.node == from ? "takes its place again"
                                           : "takes the place of " + NodeName(event.node),
                      ".");
}

std::string Narrator::FinishCaption(const schema::RunEvent& told) const {
  const std::string text = "The run ends at step " + FormatCount(told.step());
  if (in_outage_) return absl::StrCat(text, ", with the job down. ", OutageText(told));
  if (told.cost_s() == 0) return text + ".";
  return absl::StrCat(text, ", and loses ", FormatSeconds(told.cost_s()), " of work on the next.");
}

std::string Narrator::Caption(const sim::RunEvent& event, const schema::RunEvent& told) const {
  switch (event.kind) {
    case EventKind::kStart:
      return absl::StrCat("The job starts on ", FormatCount(run_.model.nodes),
                          run_.model.nodes == 1 ? " node, at " : " nodes, at ", PaceText(event),
                          ".");
    case EventKind::kCheckpoint:
      return absl::StrCat("Step ", FormatCount(event.saved_step), " is saved (", told.tier(), ").");
    case EventKind::kFault:
    case EventKind::kNotice:
    case EventKind::kFound:
    case EventKind::kDue:
      return FaultCaption(event, told);
    case EventKind::kInterrupt:
      return InterruptCaption(event);
    case EventKind::kSwap:
      return absl::StrCat(event.back ? "A spare replaces " : "A spare fills the empty place of ",
                          NodeName(event.node), ".");
    case EventKind::kVacant:
      return absl::StrCat("No spare is left to replace ", NodeName(event.node), ".");
    case EventKind::kRepaired:
      return RepairCaption(event, static_cast<int>(told.repaired_from()));
    case EventKind::kWait:
      return event.nodes_down > 0 || !run_.model.replica_map ? "The job waits for a repair."
                                                             : "The job waits.";
    case EventKind::kRestart:
      return event.in_process ? "The job restarts in process." : "The job restarts.";
    case EventKind::kResume:
      return absl::StrCat("Training resumes at ", PaceText(event), ". ", OutageText(told));
    case EventKind::kSpeed:
      return absl::StrCat("The job goes on at ", PaceText(event), ".");
    case EventKind::kHealed:
      return PartName(event) + " is well again.";
    case EventKind::kEvict:
      return absl::StrCat(PartName(event), " is still degraded (", told.cause(),
                          "), so the job lets the node go.");
    case EventKind::kLeave:
      return absl::StrCat("Replica ", event.replica, " drops out, which leaves ",
                          FormatCount(event.replicas), ".");
    case EventKind::kDiscard:
      return absl::StrCat("The others discard their step, and lose ",
                          FormatSeconds(event.cost.seconds()), " of work.");
    case EventKind::kRejoin:
      return absl::StrCat("Replica ", event.replica, " rejoins with a peer's state.");
    case EventKind::kQuarantine:
      return AsSentenceStart(NodeName(event.node)) + " has failed too often, and is quarantined.";
    case EventKind::kMove:
      return absl::StrCat("The block of ", NodeName(event.node), " moves to another rack.");
    case EventKind::kTrade:
      return absl::StrCat("The replica of ", NodeName(event.donor),
                          " waits anyway, and gives it up to replace ", NodeName(event.node), ".");
    case EventKind::kFinish:
      break;
  }
  return FinishCaption(told);
}

}  // namespace goodputsim::scenarios
