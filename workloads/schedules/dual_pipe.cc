// DualPipe (DeepSeek-V3 technical report, 2024): half of the microbatches enter at each end, and
// every stage holds two chunks. In the steady state a forward pass of one direction is paired with
// a backward pass of the other, so each can hide the other's expert traffic. Weight gradients are
// put off while the pipeline fills and drains.
#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "workloads/schedules/schedule.h"

namespace goodputsim::workloads {
namespace {

// A stage's two directions: the one whose entrance is nearer, and the other.
enum Entrance : uint8_t { kNear, kFar };

class TwoWayOrder {
 public:
  TwoWayOrder(const PipelineShape& shape, int stage)
      : half_(shape.microbatches / 2), near_chunk_(stage < shape.stages / 2 ? 0 : 1) {}

  void Forward(Entrance entrance, bool fused = false) {
    actions_.push_back(Next(PassKind::kForward, entrance, forwards_));
    actions_.back().fused = fused;
  }
  void Backward(Entrance entrance, bool put_off_weights = false) {
    Action action = Next(PassKind::kBackward, entrance, backwards_);
    if (put_off_weights) {
      put_off_.push_back({PassKind::kWeightGradient, action.microbatch, action.chunk});
      action.kind = PassKind::kInputGradient;
    }
    actions_.push_back(action);
  }
  void Weights() {
    if (put_off_.empty()) return;
    actions_.push_back(put_off_.front());
    put_off_.pop_front();
  }

  size_t size() const { return actions_.size(); }
  std::vector<Action> Finish() {
    while (!put_off_.empty()) Weights();
    return std::move(actions_);
  }

 private:
  Action Next(PassKind kind, Entrance entrance, std::array<int, 2>& done) const {
    const int chunk = entrance == kNear ? near_chunk_ : 1 - near_chunk_;
    return {kind, chunk * half_ + done[chunk]++, chunk};
  }

  int half_;
  int near_chunk_;
  std::array<int, 2> forwards_{};
  std::array<int, 2> backwards_{};
  std::deque<Action> put_off_;
  std::vector<Action> actions_;
};

std::vector<Action> DualPipeOrder(const PipelineShape& shape, int stage, size_t enough) {
  const int outer = std::min(stage, shape.stages - 1 - stage) + 1;  // Stages out to the near end.
  const int inner = shape.stages / 2 - outer;                       // Stages in to the middle.
  TwoWayOrder order(shape, stage);
  for (int i = 0; i < 2 * inner; ++i) order.Forward(kNear);
  for (int i = 0; i < outer; ++i) {
    order.Forward(kNear);
    order.Forward(kFar);
  }
  for (int i = 0; i < inner; ++i) {
    order.Backward(kFar, /*put_off_weights=*/true);
    order.Weights();
    order.Forward(kFar);
  }
  for (int i = 0; i < shape.microbatches / 2 - shape.stages + outer; ++i) {
    if (order.size() >= enough) return order.Finish();
    // A middle stage runs its first pair apart, or the forward pass would wait for the gradient.
    order.Forward(kNear, /*fused=*/i > 0 || inner > 0);
    order.Backward(kFar);
    order.Forward(kFar, /*fused=*/true);
    order.Backward(kNear);
  }
  for (int i = 0; i < inner; ++i) {
    order.Backward(kFar);
    order.Forward(kFar, /*fused=*/true);
    order.Backward(kNear);
  }
  for (int i = 0; i < 2 * outer; ++i) {
    order.Backward(i % 2 == 0 ? kFar : kNear, /*put_off_weights=*/i >= outer);
  }
  for (int i = 0; i < inner; ++i) {
    order.Weights();
    order.Backward(kNear, /*put_off_weights=*/true);
  }
  return order.Finish();
}

// The report's (p/2 - 1)(F&B + B - 3W), where a fused F&B takes as long as F and B apart. It is
// exact when F, W and B - W are equal.
double DualPipeBubbleSeconds(const PipelineShape& shape, const PassSeconds& pass) {
  const double each = pass.forward + 2 * pass.backward() - 3 * pass.weight_gradient;
  return (shape.stages / 2.0 - 1) * each;
}

}  // namespace

Schedule DualPipe() {
  return {.name = "dualpipe",
          .order = DualPipeOrder,
          .bubble_seconds = DualPipeBubbleSeconds,
          .bidirectional = true,
          .splits_backward = true};
}

}  // namespace goodputsim::workloads
