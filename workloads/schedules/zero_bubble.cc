// ZB-H1 (Qi et al., 2024): 1F1B with each backward pass split in two. Stage s puts off its weight
// gradients by s passes, so they fill the time in which it would wait for the pipeline to drain.
// No stage holds more activations than the first stage of 1F1B.
#include <algorithm>
#include <deque>

#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

std::vector<Action> ZeroBubbleOrder(const PipelineShape& shape, int stage, size_t enough) {
  std::vector<Action> actions;
  std::deque<Action> put_off;
  for (const Action& action : OneForwardOneBackwardOrder(shape, stage, enough)) {
    if (action.kind == PassKind::kForward) {
      actions.push_back(action);
      continue;
    }
    actions.push_back({PassKind::kInputGradient, action.microbatch, action.chunk});
    put_off.push_back({PassKind::kWeightGradient, action.microbatch, action.chunk});
    if (put_off.size() > static_cast<size_t>(stage)) {
      actions.push_back(put_off.front());
      put_off.pop_front();
    }
  }
  actions.insert(actions.end(), put_off.begin(), put_off.end());
  return actions;
}

double ZeroBubbleSeconds(const PipelineShape& shape, const PassSeconds& pass) {
  const double f = pass.forward;
  const double b = pass.input_gradient;
  const double w = pass.weight_gradient;
  const double later_stages = shape.stages - 1;
  // The first stage waits for the first gradient, less the extra forward passes of interleaving.
  const int surplus = shape.microbatches - shape.stages;
  const double extra = shape.virtual_stages > 1 ? std::clamp(surplus, 0, shape.stages - 1) : 0;
  const double idle = std::max(later_stages * std::max(f + b - w, f), later_stages * b - extra * f);
  if (surplus >= 0) return idle / shape.virtual_stages;
  // Too few microbatches leave gaps. With virtual stages this is a lower bound: the last
  // microbatch's way through the whole model and back.
  const double m = shape.microbatches;
  const double round_trip = shape.positions() * (f + b) + (m - 1) * f + w;
  return std::max((idle - surplus * std::min(f, w)) / shape.virtual_stages,
                  round_trip / shape.virtual_stages - m * (f + b + w));
}

}  // namespace

Schedule ZeroBubble() {
  return {.name = "zero_bubble",
          .order = ZeroBubbleOrder,
          .bubble_seconds = ZeroBubbleSeconds,
          .splits_backward = true};
}

}  // namespace goodputsim::workloads
