#include "workloads/schedules/schedule.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace goodputsim::workloads {
namespace {

// The warm-up and one full round of the steady state, after which the pattern repeats.
std::vector<Action> UntilItRepeats(const Schedule& schedule, const PipelineShape& shape,
                                   int stage) {
  return schedule.order(shape, stage, size_t{8} * (shape.positions() + shape.stages));
}

}  // namespace

std::span<const Schedule> Schedules() {
  static const std::array kSchedules = {GPipe(), OneForwardOneBackward(), ZeroBubble(), DualPipe()};
  return kSchedules;
}

const Schedule* FindSchedule(absl::string_view name) {
  for (const Schedule& schedule : Schedules()) {
    if (schedule.name == name) return &schedule;
  }
  return nullptr;
}

double PeakHeld(const Schedule& schedule, const PipelineShape& shape, int stage,
                std::span<const double> held_by_chunk) {
  if (schedule.holds_every_microbatch) {
    return shape.microbatches * std::accumulate(held_by_chunk.begin(), held_by_chunk.end(), 0.0);
  }
  double held = 0;
  double peak = 0;
  for (const Action& action : UntilItRepeats(schedule, shape, stage)) {
    if (action.kind == PassKind::kForward) {
      held += held_by_chunk[action.chunk];
      peak = std::max(peak, held);
    } else if (action.kind != PassKind::kInputGradient) {
      held -= held_by_chunk[action.chunk];
    }
  }
  return peak;
}

std::vector<int> MostInFlight(const Schedule& schedule, const PipelineShape& shape, int stage) {
  std::vector<int> held(schedule.ChunksPerStage(shape));
  if (schedule.holds_every_microbatch) return std::vector<int>(held.size(), shape.microbatches);
  std::vector<int> most = held;
  int short_of_most = 0;
  for (const Action& action : UntilItRepeats(schedule, shape, stage)) {
    if (action.kind == PassKind::kInputGradient) continue;
    const int change = action.kind == PassKind::kForward ? 1 : -1;
    held[action.chunk] += change;
    short_of_most -= change;
    if (short_of_most >= 0) continue;
    short_of_most = 0;
    most = held;
  }
  return most;
}

double FillAndDrainSeconds(const PipelineShape& shape, const PassSeconds& pass) {
  // With fewer microbatches than stages, a stage also idles each time they go round the pipeline.
  const double gaps = std::max(0, shape.stages - shape.microbatches) * (shape.virtual_stages - 1.0);
  return (shape.stages - 1 + gaps) * (pass.forward + pass.backward()) / shape.virtual_stages;
}

}  // namespace goodputsim::workloads
