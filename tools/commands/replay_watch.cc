#include "tools/commands/views.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "sim/base/format.h"

namespace goodputsim::tools {
namespace {

constexpr size_t kProgressColumns = 10;

bool BeginsEpisode(const schema::RunEvent& event) {
  return event.kind() == "fault" || event.kind() == "notice";
}

// After the first event, as when a switch takes down many nodes.
size_t CountSameForOtherNodes(std::span<const schema::RunEvent> events) {
  const schema::RunEvent& first = events.front();
  if (first.kind() != "swap" && first.kind() != "vacant" && first.kind() != "repaired") return 0;
  const auto other = std::ranges::find_if(events, [&](const schema::RunEvent& event) {
    return event.kind() != first.kind() || event.time_s() != first.time_s() ||
           event.nodes_size() != first.nodes_size();
  });
  return static_cast<size_t>(other - events.begin()) - 1;
}

// "day  3 04:11:52  ███         31%  "
std::string Margin(double time_s, double progress) {
  std::string bar = Bar(progress, kProgressColumns);
  bar.append(kProgressColumns - std::min(kProgressColumns, DisplayWidth(bar)), ' ');
  return absl::StrFormat("%s  %s %3d%%  ", DayAndTime(time_s), bar,
                         static_cast<int>(100 * progress));
}

Tone ToneOfEvent(const std::string& kind) {
  if (kind == "fault" || kind == "found" || kind == "vacant") return Tone::kBad;
  if (kind == "notice" || kind == "wait" || kind == "speed" || kind == "dropout" ||
      kind == "quarantine" || kind == "evict" || kind == "due")
    return Tone::kCaution;
  if (kind == "resume" || kind == "rejoin" || kind == "finish") return Tone::kGood;
  return kind == "checkpoint" || kind == "repaired" ? Tone::kDim : Tone::kPlain;
}

}  // namespace

std::string DayAndTime(double time_s) {
  const auto seconds = static_cast<int64_t>(time_s);
  return absl::StrFormat("day %3d %02d:%02d:%02d", seconds / 86400, seconds / 3600 % 24,
                         seconds / 60 % 60, seconds % 60);
}

void Watch(std::span<const schema::RunEvent> events, bool paced, const Style& style,
           std::ostream& out) {
  int64_t last_step = 1;
  for (const schema::RunEvent& event : events)
    last_step = std::max(last_step, event.step() + event.steps_lost());
  const auto episodes =
      static_cast<double>(std::count_if(events.begin(), events.end(), BeginsEpisode));
  const std::chrono::duration<double> pause(std::min(0.8, 30 / std::max(1.0, episodes)));

  const auto say = [&](const schema::RunEvent& event, const std::string& caption) {
    std::string margin =
        Margin(event.time_s(), static_cast<double>(event.step()) / static_cast<double>(last_step));
    const size_t width = DisplayWidth(margin);
    const std::string wrapped = Wrap(caption, 0, kTerminalColumns - width);
    for (absl::string_view line : absl::StrSplit(wrapped, '\n', absl::SkipEmpty())) {
      out << margin << style.Paint(ToneOfEvent(event.kind()), line) << '\n';
      margin.assign(width, ' ');
    }
  };
  // A row of checkpoints is told as its last.
  int64_t checkpoints = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const schema::RunEvent& event = events[i];
    if (event.kind() == "checkpoint") {
      checkpoints += event.count();
      if (i + 1 < events.size() && events[i + 1].kind() == "checkpoint") continue;
      say(event, checkpoints == 1
                     ? event.caption()
                     : absl::StrCat(FormatCount(checkpoints), " checkpoints. ", event.caption()));
      checkpoints = 0;
      continue;
    }
    if (const size_t more = CountSameForOtherNodes(events.subspan(i)); more > 1) {
      say(event, absl::StrCat(event.caption(), " The same for ", more, " more."));
      i += more;
      continue;
    }
    if (paced && BeginsEpisode(event)) {
      out.flush();
      std::this_thread::sleep_for(pause);
    }
    if (event.kind() != "restart") say(event, event.caption());
  }
}

}  // namespace goodputsim::tools
