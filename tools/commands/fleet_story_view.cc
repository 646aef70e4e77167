// A shared cluster's story, as lines of text and as a table.
#include "tools/commands/fleet_view.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"

#include "absl/strings/str_split.h"
#include "scenarios/files/text/csv_writer.h"
#include "scenarios/files/text/number.h"
#include "sim/base/format.h"
#include "tools/commands/views.h"

namespace goodputsim::tools {
namespace {

using FleetEvent = schema::FleetStory::Event;

constexpr int kMostRunsInCaption = 6;

// "node3", "node[0-3,8]": a spreadsheet would take "1-3" for a date.
std::string NodeListOf(const FleetEvent& event, int most_runs) {
  const auto& runs = event.node_runs();
  if (runs.empty()) return "";
  if (runs.size() == 2 && runs[0] == runs[1]) return absl::StrCat("node", runs[0]);
  std::string list;
  for (int i = 0; i < runs.size() && i / 2 < most_runs; i += 2) {
    absl::StrAppend(&list, i > 0 ? "," : "", runs[i]);
    if (runs[i + 1] > runs[i]) absl::StrAppend(&list, "-", runs[i + 1]);
  }
  return absl::StrCat("node[", list, runs.size() / 2 > most_runs ? ",...]" : "]");
}

int64_t NodeCountOf(const FleetEvent& event) {
  int64_t count = 0;
  for (int i = 0; i < event.node_runs_size(); i += 2)
    count += event.node_runs(i + 1) - event.node_runs(i) + 1;
  return count;
}

std::string CaptionOfNodes(const FleetEvent& event) {
  const std::string nodes = NodeListOf(event, kMostRunsInCaption);
  const std::string& kind = event.kind();
  if (kind == "fault")
    return absl::StrCat("Fault", nodes.empty() ? "" : " on ", nodes, ": ", event.cause(), ".");
  return absl::StrCat(kind == "vacant"     ? "No spare for "
                      : kind == "repaired" ? "Back in service: "
                      : kind == "close"    ? "Closed for maintenance: "
                                           : "Open again: ",
                      nodes, ".");
}

std::string CaptionOfJob(const FleetEvent& event, const schema::FleetStory::Job& job,
                         bool started) {
  static const std::map<std::string, std::string> kPhrases = {{"submit", "joins the queue"},
                                                              {"start", "starts"},
                                                              {"notice", "is told to make way"},
                                                              {"resize", "now runs"},
                                                              {"failure", "fails"},
                                                              {"requeue", "queues again"},
                                                              {"preempt", "is preempted"},
                                                              {"finish", "finishes"},
                                                              {"cancel", "is cancelled"},
                                                              {"timeout", "reaches its time limit"},
                                                              {"give_up", "is given up"}};
  const std::string& kind = event.kind();
  if (kind == "give_up" && !started) return job.name() + " can never start.";
  const auto phrase = kPhrases.find(kind);
  std::string text =
      absl::StrCat(job.name(), " ", phrase == kPhrases.end() ? kind : phrase->second);
  if (kind == "submit")
    absl::StrAppend(&text, " for ", Counted(job.accelerators(), "accelerator", "accelerators"));
  if (kind == "start" || kind == "resize")
    absl::StrAppend(&text, " on ", NodeListOf(event, kMostRunsInCaption));
  if (!event.cause().empty())
    absl::StrAppend(&text, kind == "failure" ? " by " : " for ", event.cause());
  if (event.lost_s() > 0)
    absl::StrAppend(&text, ", and loses ", FormatSeconds(event.lost_s()), " of work");
  return text + ".";
}

Tone ToneOfFleetEvent(const std::string& kind) {
  if (kind == "fault" || kind == "failure" || kind == "vacant" || kind == "give_up")
    return Tone::kBad;
  if (kind == "notice" || kind == "preempt" || kind == "cancel" || kind == "timeout" ||
      kind == "close")
    return Tone::kCaution;
  if (kind == "finish") return Tone::kGood;
  return kind == "submit" ? Tone::kDim : Tone::kPlain;
}

}  // namespace

void WatchFleet(const schema::FleetStory& story, bool paced, const Style& style,
                std::ostream& out) {
  const auto faults =
      static_cast<double>(std::ranges::count(story.events(), "fault", &FleetEvent::kind));
  const std::chrono::duration<double> pause(std::min(0.8, 30 / std::max(1.0, faults)));
  std::vector<bool> started(story.jobs_size());
  for (const FleetEvent& event : story.events()) {
    if (event.kind() == "start") started[event.job()] = true;
    if (paced && event.kind() == "fault") {
      out.flush();
      std::this_thread::sleep_for(pause);
    }
    std::string margin = DayAndTime(event.time_s()) + "  ";
    const std::string wrapped = Wrap(
        event.has_job()
            ? CaptionOfJob(event, story.jobs(static_cast<int>(event.job())), started[event.job()])
            : CaptionOfNodes(event),
        0, kTerminalColumns - margin.size());
    for (const absl::string_view line : absl::StrSplit(wrapped, '\n', absl::SkipEmpty())) {
      out << margin << style.Paint(ToneOfFleetEvent(event.kind()), line) << '\n';
      margin.assign(margin.size(), ' ');
    }
  }
}

std::string FleetEventsCsv(const schema::FleetStory& story) {
  std::string csv = scenarios::CsvRow({"time_s", "event", "job", "name", "group", "accelerators",
                                       "node_count", "nodes", "cause", "lost_s"});
  const auto count = [](int64_t value) { return value > 0 ? absl::StrCat(value) : ""; };
  for (const FleetEvent& event : story.events()) {
    const schema::FleetStory::Job& job = event.has_job()
                                             ? story.jobs(static_cast<int>(event.job()))
                                             : schema::FleetStory::Job::default_instance();
    csv += scenarios::CsvRow(
        {scenarios::WriteNumber(event.time_s()), event.kind(),
         event.has_job() ? absl::StrCat(event.job()) : "", job.name(), job.group(),
         count(event.kind() == "submit" ? job.accelerators() : event.accelerators()),
         count(NodeCountOf(event)), NodeListOf(event, event.node_runs_size()), event.cause(),
         event.lost_s() > 0 ? scenarios::WriteNumber(event.lost_s()) : ""});
  }
  return csv;
}

}  // namespace goodputsim::tools
