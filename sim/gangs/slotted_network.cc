#include "sim/gangs/slotted_network.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::sim {

SlottedNetwork::SlottedNetwork(const Traffic& traffic, double slot_ticks)
    : traffic_(traffic),
      slot_ticks_(slot_ticks),
      slots_per_tick_(1 / slot_ticks),
      lone_(traffic.system),
      carriers_(traffic.group_transfers.size()),
      carrier_of_(traffic.system.route_count()) {
  for (uint32_t carrier = 0; carrier < carriers_.size(); ++carrier) {
    for (const RoutedTransfer& routed : traffic.group_transfers[carrier].Of(traffic.transfers)) {
      fixed_time_.push_back(traffic.FixedTime(routed));
      for (const Phase& phase : routed.phases.Of(traffic.phases))
        carrier_of_[Index(phase.route)] = carrier;
    }
  }
  if (traffic.system.congestion().model == Congestion::Model::kPfc) {
    pauses_.emplace(traffic.system);
    phases_.resize(traffic.system.route_count());
  } else {
    rates_.emplace(traffic.system);
  }
  for (const Phase& flow : traffic.background) {
    const auto route = static_cast<uint32_t>(flow.route);
    const Bandwidth rate = std::min(flow.max_rate, traffic.system.solo_rate(flow.route));
    carrier_of_[route] = NextIndex(carriers_);
    carriers_.push_back({.max_rate = static_cast<float>(rate.bytes_per_s()), .phases = {}});
    if (pauses_) phases_[route] = &flow;
    if (!lone_.Start(route, [&](uint32_t other) { Share(other); })) Share(route);
  }
}

inline void SlottedNetwork::Share(uint32_t route) {
  if (!pauses_) return rates_->Add(route, carriers_[carrier_of_[route]].max_rate);
  pauses_->Add(MakeId<RouteId>(route), phases_[route]->max_rate, phases_[route]->bytes);
}

inline int64_t SlottedNetwork::SlotOf(double time) const {
  constexpr double kLastSlot = 0x1p62;
  const double nearest = time * slots_per_tick_ + 0.5 * static_cast<double>(stride_);
  return std::max(queue_.now(), static_cast<int64_t>(std::min(nearest, kLastSlot)) & -stride_);
}

inline void SlottedNetwork::Arm(uint32_t index, Carrier& carrier) {
  carrier.slot = SlotOf(carrier.due);
  queue_.Push(carrier.slot, index);
}

void SlottedNetwork::LoadPhase(Carrier& carrier) {
  const Phase& phase = traffic_.phases[carrier.phases.begin++];
  carrier.latency = static_cast<double>(phase.latency.ticks());
  carrier.solo_ticks = static_cast<double>(traffic_.SoloTime(phase).ticks());
  // Any finite rate serves a phase that takes no time.
  constexpr double kFastest = 1e30;
  carrier.max_rate =
      static_cast<float>(std::min({kFastest, phase.max_rate.bytes_per_s(),
                                   traffic_.system.solo_rate(phase.route).bytes_per_s()}));
  carrier.route = Index(phase.route);
  if (pauses_) phases_[carrier.route] = &phase;
}

std::optional<double> SlottedNetwork::Begin(uint32_t index, int32_t transfer, double start) {
  Carrier& carrier = carriers_[index];
  if (carrier.transfer != transfer) {
    const RoutedTransfer& routed = traffic_.TransferOf(index, transfer);
    if (const std::optional<Duration> fixed = fixed_time_[&routed - traffic_.transfers.data()])
      return start + static_cast<double>(fixed->ticks());
    carrier.phases = routed.phases;
    LoadPhase(carrier);
    carrier.transfer = carrier.phases.empty() ? transfer : -1;
  }
  carrier.due = start + carrier.latency;
  Arm(index, carrier);
  return std::nullopt;
}

inline void SlottedNetwork::Handle(uint32_t index) {
  Carrier& carrier = carriers_[index];
  if (carrier.slot != queue_.now()) return;
  if (carrier.rate == 0) {
    const double now = static_cast<double>(queue_.now()) * slot_ticks_;
    carrier.offset = carrier.due - now;
    carrier.due = now + carrier.solo_ticks;
    carrier.rate = carrier.max_rate;
    if (!lone_.Start(carrier.route, [&](uint32_t other) { Share(other); })) Share(carrier.route);
    ++flows_;
    solo_ticks_ += carrier.solo_ticks;
    // Even a flow that is shorter than a slot lasts until the next solve.
    carrier.slot = std::max(SlotOf(carrier.due), NextSlot());
    return queue_.Push(carrier.slot, index);
  }
  if (SlotOf(carrier.due) > queue_.now()) return Arm(index, carrier);
  if (!lone_.End(carrier.route))
    pauses_ ? pauses_->Remove(MakeId<RouteId>(carrier.route)) : rates_->Remove(carrier.route);
  carrier.rate = 0;
  carrier.slot = kIdle;
  if (carrier.phases.empty()) return ended_.push_back({index, carrier.due + carrier.offset});
  LoadPhase(carrier);
  carrier.due += carrier.offset + carrier.latency;
  Arm(index, carrier);
}

inline void SlottedNetwork::SetRate(uint32_t route, float rate) {
  const uint32_t index = carrier_of_[route];
  Carrier& carrier = carriers_[index];
  if (rate == 0 || carrier.rate == 0) return;  // It has ended within the slot, or never does.
  const double now = static_cast<double>(queue_.now()) * slot_ticks_;
  const double due = now + (carrier.due - now) * (std::exchange(carrier.rate, rate) / rate);
  delay_ticks_ += due - std::exchange(carrier.due, due);
  if (const int64_t slot = std::max(SlotOf(carrier.due), NextSlot()); slot < carrier.slot)
    queue_.Push(carrier.slot = slot, index);
}

void SlottedNetwork::Solve() {
  if (pauses_) {
    const Duration now = Duration::NearestTick(static_cast<double>(queue_.now()) * slot_ticks_);
    for (const RouteId route : pauses_->Solve(now.seconds()))
      SetRate(Index(route), static_cast<float>(pauses_->rate(route).bytes_per_s()));
  } else {
    for (const uint32_t route : rates_->Solve()) SetRate(route, rates_->rate(route));
  }
  constexpr double kLongestStride = 1024;
  if (delay_ticks_ <= 0 || solo_ticks_ == 0) return;
  const double slowdown = std::min(1 + delay_ticks_ / solo_ticks_, kLongestStride);
  stride_ = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(slowdown)));
}

std::span<const SlottedNetwork::Ended> SlottedNetwork::Next() {
  ended_.clear();
  while (ended_.empty()) {
    if (!queue_.TakeDue(due_)) {
      Solve();
      if (!queue_.Advance()) break;
      queue_.TakeDue(due_);
    }
    for (const uint32_t index : due_) Handle(index);
  }
  return ended_;
}

}  // namespace goodputsim::sim
