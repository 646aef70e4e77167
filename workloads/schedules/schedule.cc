#include "workloads/schedules/schedule.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace goodputsim::workloads {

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
  // The warm-up and one full round of the steady state, after which the pattern repeats.
  const size_t enough = size_t{8} * (shape.positions() + shape.stages);
  double held = 0;
  double peak = 0;
  for (const Action& action : schedule.order(shape, stage, enough)) {
    if (action.kind == PassKind::kForward) {
      held += held_by_chunk[action.chunk];
      peak = std::max(peak, held);
    } else if (action.kind != PassKind::kInputGradient) {
      held -= held_by_chunk[action.chunk];
    }
  }
  return peak;
}

double FillAndDrainSeconds(const PipelineShape& shape, const PassSeconds& pass) {
  // With fewer microbatches than stages, a stage also idles each time they go round the pipeline.
  const double gaps = std::max(0, shape.stages - shape.microbatches) * (shape.virtual_stages - 1.0);
  return (shape.stages - 1 + gaps) * (pass.forward + pass.backward()) / shape.virtual_stages;
}

}  // namespace goodputsim::workloads
