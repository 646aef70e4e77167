#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>

#include "scenarios/report/draw.h"

namespace goodputsim::scenarios {
namespace {

double ToMilliseconds(double seconds) { return std::round(seconds * 1e3) / 1e3; }

bool IsCheckpoint(const schema::RunEvent& event) { return event.kind() == "checkpoint"; }

}  // namespace

schema::StoryDrawing DrawStory(std::span<const schema::RunEvent> events, size_t max_events) {
  schema::StoryDrawing story;
  if (events.empty()) return story;
  story.set_step_time_s(events.front().step_time_s());
  story.set_end_s(events.back().time_s());
  std::map<std::string, int32_t> numbers;
  const auto number = [&](const std::string& text) {
    const auto [entry, added] = numbers.try_emplace(text, story.texts_size());
    if (added) story.add_texts(text);
    return entry->second;
  };

  const auto checkpoints = static_cast<size_t>(std::ranges::count_if(events, IsCheckpoint));
  const size_t others = events.size() - checkpoints;
  const size_t room = std::max(max_events - std::min(others, max_events), max_events / 8 + 1);
  const size_t stride = std::max<size_t>(1, (checkpoints + room - 1) / room);
  size_t checkpoints_seen = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    if (static_cast<size_t>(story.time_s_size()) == max_events) {
      story.set_events_left_out(static_cast<int64_t>(events.size() - i));
      break;
    }
    const schema::RunEvent& event = events[i];
    if (IsCheckpoint(event)) {
      const bool marked = checkpoints_seen++ % stride == 0;
      story.set_checkpoints_left_out(story.checkpoints_left_out() + event.count() -
                                     (marked ? 1 : 0));
      if (!marked) continue;
    }
    story.add_time_s(ToMilliseconds(event.time_s()));
    story.add_kind(number(event.kind()));
    story.add_effect(number(event.effect()));
    story.add_caption(number(event.caption()));
    story.add_step(event.step());
    story.add_steps_lost(event.steps_lost());
    story.add_cost_s(ToMilliseconds(event.cost_s()));
    story.add_nodes_down(event.nodes_down());
    story.add_node_count(event.nodes_size());
    story.mutable_nodes()->MergeFrom(event.nodes());
  }
  return story;
}

}  // namespace goodputsim::scenarios
