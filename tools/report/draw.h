// The data behind a report's pictures, cut down to a size that does not grow with the cluster.
#pragma once

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "scenarios/schema/run_result.pb.h"
#include "scenarios/simulate/run/simulate_run.h"
#include "scenarios/simulate/step/step.h"
#include "tools/report/drawings.pb.h"

namespace goodputsim::tools {

// `simulated` was recorded with TimelineToRecord. Each of passes, waits and transfers keeps to
// `max_spans`: beyond that, those of one kind within a stretch of time become one span of their
// total length, so the picture keeps its proportions. No lanes for a job given as step_time.
schema::TimelineDrawing DrawTimeline(const scenarios::SimulatedStep& simulated, size_t max_spans);

// Each row has at most `max_cells`. No tiers if the step moved nothing.
schema::FabricDrawing DrawFabric(const scenarios::SimulatedStep& simulated, size_t max_cells);

// Beyond `max_events` that are not checkpoints, the story is cut short. Beyond `max_checkpoints`
// in what is left, those are thinned evenly.
schema::StoryDrawing DrawStory(std::span<const schema::RunEvent> events, size_t max_events,
                               size_t max_checkpoints);
// Adds where the job's nodes are.
void DrawMap(const scenarios::StoryMap& map, schema::StoryDrawing& story);

}  // namespace goodputsim::tools
