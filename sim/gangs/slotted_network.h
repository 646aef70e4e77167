// Carries the transfers of gangs. Flows enter and leave the network in whole slots of time, so that
// those of nearly the same moment share one solve.
//
// Only the moment at which a flow is felt by others is rounded, by at most half a slot. Its own
// time is counted from its true start, and is exact if it meets nobody. Times are in ticks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/gangs/fair_rates.h"
#include "sim/gangs/lone_flows.h"
#include "sim/gangs/slot_queue.h"
#include "sim/network/pause_solver.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class SlottedNetwork {
 public:
  // Each group of `traffic` is a carrier, of one transfer at a time. `traffic` has no connections,
  // and must outlive the network.
  SlottedNetwork(const Traffic& traffic, double slot_ticks);

  // Returns the end of a transfer that shares no link, and so is not simulated.
  std::optional<double> Begin(uint32_t carrier, int32_t transfer, double start);

  struct Ended {
    uint32_t carrier;
    double time;
  };
  // The next transfers to end, all in one slot. Empty when none is under way.
  std::span<const Ended> Next();
  // The moment before which no flow can enter any more.
  double now() const { return static_cast<double>(queue_.now() - 2 * stride_) * slot_ticks_; }
  // The time that the carrier's last phase would have taken alone.
  double alone(uint32_t carrier) const {
    return carriers_[carrier].latency + carriers_[carrier].solo_ticks;
  }
  int64_t flows() const { return flows_; }
  CongestionReport Report(Duration until) const {
    return pauses_ ? pauses_->Report(until.seconds()) : CongestionReport();
  }

 private:
  static constexpr int64_t kIdle = -1;

  struct alignas(64) Carrier {
    double due = 0;        // When its flow starts or ends, in the network's time.
    double offset = 0;     // From the network's time to its own.
    int64_t slot = kIdle;  // Of its entry in the queue, which may come early. Others are stale.
    // The current phase.
    double latency = 0;
    double solo_ticks = 0;
    float max_rate = 0;
    float rate = 0;  // 0 until the flow starts.
    uint32_t route = 0;
    int32_t transfer = -1;  // If that phase is all of one.
    Range phases;           // What is left of the transfer after it.
  };

  // Enters a flow in the solver.
  void Share(uint32_t route);
  int64_t SlotOf(double time) const;
  int64_t NextSlot() const { return (queue_.now() + stride_) & -stride_; }
  void Arm(uint32_t index, Carrier& carrier);
  void LoadPhase(Carrier& carrier);
  void Handle(uint32_t index);
  void Solve();
  void SetRate(uint32_t route, float rate);

  const Traffic& traffic_;
  double slot_ticks_;
  double slots_per_tick_;
  // Where flows take several times as long as alone, only every stride_-th slot is used.
  int64_t stride_ = 1;
  double solo_ticks_ = 0;
  double delay_ticks_ = 0;
  LoneFlows lone_;
  // One of these two solves the rates.
  std::optional<FairRates> rates_;
  std::optional<PauseSolver> pauses_;
  std::vector<const Phase*> phases_;  // By route, for pauses_: the one under way.
  SlotQueue queue_;
  std::vector<Carrier> carriers_;  // Those of the background flows come last, and are always idle.
  std::vector<uint32_t> carrier_of_;                 // By route.
  std::vector<std::optional<Duration>> fixed_time_;  // By transfer.
  std::vector<uint32_t> due_;
  std::vector<Ended> ended_;
  int64_t flows_ = 0;
};

}  // namespace goodputsim::sim
