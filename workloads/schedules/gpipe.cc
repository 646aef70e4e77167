// GPipe (Huang et al., 2019): every forward pass, then every backward pass. With virtual stages,
// all microbatches finish one chunk before the next begins.
#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

std::vector<Action> GPipeOrder(const PipelineShape& shape, int /*stage*/, size_t /*enough*/) {
  std::vector<Action> actions;
  const auto sweep = [&](PassKind kind, int chunk) {
    for (int i = 0; i < shape.microbatches; ++i) actions.push_back({kind, i, chunk});
  };
  for (int chunk = 0; chunk < shape.virtual_stages; ++chunk) sweep(PassKind::kForward, chunk);
  for (int chunk = shape.virtual_stages; chunk-- > 0;) sweep(PassKind::kBackward, chunk);
  return actions;
}

}  // namespace

Schedule GPipe() {
  return {.name = "gpipe",
          .order = GPipeOrder,
          .bubble_seconds = FillAndDrainSeconds,
          .holds_every_microbatch = true};
}

}  // namespace goodputsim::workloads
