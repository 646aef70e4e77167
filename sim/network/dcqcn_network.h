// The network in which switches mark packets and senders adjust their rates, by the fluid model of
// Zhu et al. (SIGCOMM 2015).
//
// A link that leaves a switch has a queue, which grows by what its flows send beyond its capacity.
// The queue sets the chance of a mark, and a sender sees the largest on its route, a feedback time
// later. It cuts its rate R by alpha / 2 on a mark, and otherwise climbs back towards a target T.
// A flow ends when its last byte is sent and has passed the longest queue on its route. Its window
// bounds the queues, as pauses would; how pauses spread is left out, as in the paper's model. All
// other links, such as a sender's own, are shared max-min fairly.
//
// The senders' state advances in ticks, but only for flows that meet a queue or are still
// recovering. Once no flow has started or ended for ten times alpha's memory, nor for as long as a
// sender takes to climb to its full rate, rates are set to the model's fixed point until one does.
// That is the max-min share. Endless streams start there.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/engine/engine.h"
#include "sim/network/dcqcn_sender.h"
#include "sim/network/flow_system.h"
#include "sim/network/incremental_solver.h"
#include "sim/network/network.h"
#include "sim/network/tally.h"

namespace goodputsim::sim {

class DcqcnNetwork final : public Network {
 public:
  // Becomes the model of `engine`. The engine and `system` must outlive the network.
  DcqcnNetwork(Engine& engine, const FlowSystem& system, RateObserver observer = nullptr);
  DcqcnNetwork(const DcqcnNetwork&) = delete;

  void Start(RouteId route, double bytes, Bandwidth max_rate, Event drained) override;
  RouteId Start(std::span<const LinkShare> shares, double bytes, Bandwidth max_rate,
                Event drained) override;
  void Cancel(RouteId route) override;
  bool NeedsAllFlows() const override { return observer_ != nullptr; }
  CongestionReport Report(Duration until) override;

  double QueueBytes(LinkId link) const { return queues_[Index(link)].BytesAt(engine_.now()); }

 private:
  static constexpr int32_t kTick = INT32_MAX;

  struct Queue {
    double BytesAt(Duration time) const;

    double capacity = 0;
    double cables = 1;
    double offered = 0;
    double bytes = 0;  // At `since`.
    Duration since;
    double peak_bytes = 0;
    std::vector<int32_t> flows;
    bool watched = false;
  };
  struct Flow {
    enum class State : uint8_t { kIdle, kSending, kQueued };

    std::vector<LinkShare> queues;
    double source_rate = 0;
    double solo_rate = 0;
    double window_bytes = 0;

    State state = State::kIdle;
    double bytes = 0;  // Left to send at `since`.
    double rate = 0;
    double max_rate = 0;
    double ceiling = 0;  // Its share of the links without a queue.
    Duration since;
    Event drained;
    EventId timer{};
    bool has_timer = false;
    bool in_solvers = false;

    DcqcnSender sender;
    bool controlled = false;
    // The worst on its route, in the tick under way.
    double marks = 0;
    double delay_s = 0;
    int32_t cause = -1;
  };

  void ScheduleNextEvents() override;
  bool Advance(int32_t subject) override;
  void SetQueues(std::span<const LinkShare> shares, Flow& flow) const;
  void Stop(RouteId route);
  void SetTimer(RouteId route, Duration time);
  void SetRate(RouteId route, double rate);
  void Tick();
  void ReadQueues();
  void Settle();
  void SettleStreams();

  Engine& engine_;
  const FlowSystem& system_;
  const DcqcnSettings settings_;
  RateObserver observer_;
  const Duration tick_;
  const Duration memory_;
  double settling_s_;
  IncrementalSolver hosts_;   // Over the links without a queue.
  IncrementalSolver shares_;  // Over all. It is solved only to settle.
  std::vector<Queue> queues_;
  std::vector<Flow> flows_;
  std::vector<int32_t> watched_;     // Queues that hold bytes, or are offered too much.
  std::vector<int32_t> controlled_;  // Flows whose senders' state advances.
  std::vector<RouteId> new_streams_;
  Duration last_change_;
  bool unsolved_ = false;
  bool ticking_ = false;
  bool settled_ = false;
  Tally marking_;
  Tally lost_;
};

}  // namespace goodputsim::sim
