#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tools/report/draw.h"

namespace goodputsim::tools {
namespace {

double ToMilliseconds(double seconds) { return std::round(seconds * 1e3) / 1e3; }

bool IsCheckpoint(const schema::RunEvent& event) { return event.kind() == "checkpoint"; }

std::span<const schema::RunEvent> FirstEvents(std::span<const schema::RunEvent> events,
                                              size_t max_events) {
  size_t seen = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    if (!IsCheckpoint(events[i]) && ++seen == max_events) return events.first(i + 1);
  }
  return events;
}

}  // namespace

schema::StoryDrawing DrawStory(std::span<const schema::RunEvent> events, size_t max_events,
                               size_t max_checkpoints) {
  schema::StoryDrawing story;
  if (events.empty()) return story;
  const std::span<const schema::RunEvent> told = FirstEvents(events, max_events);
  story.set_step_time_s(events.front().step_time_s());
  story.set_end_s(events.back().time_s());
  story.set_events_left_out(std::ssize(events) - std::ssize(told));
  std::map<std::string, int32_t> numbers;
  const auto number = [&](const std::string& text) {
    const auto [entry, added] = numbers.try_emplace(text, story.texts_size());
    if (added) story.add_texts(text);
    return entry->second;
  };

  schema::StoryDrawing::Checkpoints& marks = *story.mutable_checkpoints();
  const auto checkpoints = static_cast<size_t>(std::ranges::count_if(told, IsCheckpoint));
  const size_t stride = 1 + checkpoints / (max_checkpoints + 1);
  size_t seen = 0;
  int64_t written = 0;
  int64_t stops = 0;
  for (const schema::RunEvent& event : told) {
    if (IsCheckpoint(event)) {
      written += event.count();
      if (++seen % stride != 0) continue;
      marks.add_time_s(ToMilliseconds(event.time_s()));
      marks.add_step(event.step());
      marks.add_steps_since(event.step() - event.saved_step());
      marks.add_tier(number(event.tier()));
      continue;
    }
    story.add_time_s(ToMilliseconds(event.time_s()));
    story.add_kind(number(event.kind()));
    story.add_effect(number(event.effect()));
    story.add_caption(number(event.caption()));
    story.add_step(event.step());
    story.add_steps_lost(event.steps_lost());
    story.add_nodes_down(event.nodes_down());
    story.add_interruptions(
        static_cast<int32_t>(event.interruptions() - std::exchange(stops, event.interruptions())));
    if (event.has_repaired_from()) story.add_repaired_from(event.repaired_from());
    story.add_node_count(event.nodes_size());
    story.mutable_nodes()->MergeFrom(event.nodes());
  }
  story.set_checkpoints_left_out(written - marks.time_s_size());
  return story;
}

void DrawMap(const scenarios::StoryMap& map, schema::StoryDrawing& story) {
  // They rise, so the last tells whether any node is left out.
  if (!map.cluster_nodes.empty() && map.cluster_nodes.back() >= std::ssize(map.cluster_nodes))
    story.mutable_cluster_nodes()->Add(map.cluster_nodes.begin(), map.cluster_nodes.end());
  for (size_t position = 0; position < map.switches.size(); ++position) {
    const auto& switches = map.switches[position];
    if (position == 0 || switches != map.switches[position - 1])
      story.add_blocks()->mutable_switches()->Add(switches.begin(), switches.end());
    schema::StoryDrawing::Block& block = *story.mutable_blocks()->rbegin();
    block.set_nodes(block.nodes() + 1);
  }
}

}  // namespace goodputsim::tools
