#include "sim/executor/transport.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace goodputsim::sim {

Transport::Transport(const Traffic& traffic, FlowNetwork::RateObserver observer)
    : traffic_(traffic),
      observed_(observer != nullptr),
      network_(traffic.system, std::move(observer)),
      groups_(traffic.group_transfers.size()),
      connections_(traffic.connections.size()),
      dependant_begin_(traffic.connections.size() + 2),
      dependants_(traffic.inputs.size()) {
  for (const RoutedTransfer& routed : traffic.transfers) {
    bool fixed = routed.connections.empty();
    Duration time;
    for (const Phase& phase : routed.phases.Of(traffic.phases)) {
      fixed = fixed && IsPrivate(phase);
      time += phase.latency + SoloTime(phase);
    }
    fixed_time_.push_back(fixed ? std::optional(time) : std::nullopt);
  }
  // A counting sort, whose running offsets end as the beginnings.
  for (const Input& input : traffic.inputs) ++dependant_begin_[input.connection + 2];
  std::partial_sum(dependant_begin_.begin(), dependant_begin_.end(), dependant_begin_.begin());
  for (uint32_t c = 0; c < connections_.size(); ++c) {
    for (const Input& input : traffic.connections[c].inputs.Of(traffic.inputs)) {
      dependants_[dependant_begin_[input.connection + 1]++] = c;
    }
  }
}

bool Transport::IsPrivate(const Phase& phase) const {
  return !observed_ && traffic_.system.shares(phase.route).empty();
}

Duration Transport::SoloTime(const Phase& phase) const {
  const Bandwidth rate = std::min(phase.max_rate, traffic_.system.solo_rate(phase.route));
  return Duration::Seconds(phase.bytes / rate.bytes_per_s());
}

Transport::Begun Transport::Begin(uint32_t group, int32_t transfer, Duration start) {
  Progress& progress = groups_[group];
  if (!progress.one_phase || progress.transfer != transfer) {
    const std::span<const RoutedTransfer> transfers =
        traffic_.group_transfers[group].Of(traffic_.transfers);
    const auto routed =
        std::ranges::lower_bound(transfers, transfer, {}, &RoutedTransfer::transfer);
    GOODPUT_CHECK(routed != transfers.end() && routed->transfer == transfer);
    const auto index = static_cast<uint32_t>(&*routed - traffic_.transfers.data());
    if (fixed_time_[index]) return {routed->uncontended, fixed_time_[index]};
    GOODPUT_CHECK(!routed->phases.empty());
    progress = {
        .current = traffic_.phases[routed->phases.begin],
        .uncontended = routed->uncontended,
        .transfer = transfer,
        .routed = index,
        .phase = routed->phases.begin,
        .one_phase = routed->phases.end == routed->phases.begin + 1 && routed->connections.empty()};
  }
  network_.SetAlarm(start + progress.current.latency, TokenOf(Signal::kLatencyOver, group));
  return {progress.uncontended, std::nullopt};
}

std::span<const uint32_t> Transport::PrefetchUpcoming() {
  upcoming_routes_.clear();
  upcoming_groups_.clear();
  const std::span<const FlowNetwork::Token> tokens = network_.Upcoming();
  const auto of_group = [](FlowNetwork::Token token) {
    return SignalOf(token) == Signal::kLatencyOver || SignalOf(token) == Signal::kPhaseDrained;
  };
  for (const FlowNetwork::Token token : tokens) {
    if (of_group(token)) Prefetch(token >> kSignalBits);
  }
  for (const FlowNetwork::Token token : tokens) {
    if (!of_group(token)) continue;
    upcoming_routes_.push_back(groups_[token >> kSignalBits].current.route);
    if (SignalOf(token) == Signal::kPhaseDrained) upcoming_groups_.push_back(token >> kSignalBits);
  }
  network_.Prefetch(upcoming_routes_);
  return upcoming_groups_;
}

bool Transport::Step(std::optional<uint32_t>& finished) {
  const std::optional<FlowNetwork::Token> token = network_.Next();
  if (!token) return false;
  const uint32_t index = *token >> kSignalBits;
  switch (SignalOf(*token)) {
    case Signal::kLatencyOver: {
      const Phase& phase = groups_[index].current;
      network_.Start(phase.route, phase.bytes, phase.max_rate,
                     TokenOf(Signal::kPhaseDrained, index));
      ++flows_;
      break;
    }
    case Signal::kPhaseDrained:
      if (OnPhaseDrained(index)) finished = index;
      break;
    case Signal::kMessageDrained:
      connections_[index].draining = false;
      network_.SetAlarm(now() + traffic_.connections[index].message.latency,
                        TokenOf(Signal::kMessageArrived, index));
      SendWhatIsReady(index);
      break;
    case Signal::kMessageArrived:
      if (OnMessageArrived(index)) finished = connections_[index].group;
      break;
  }
  return true;
}

bool Transport::OnPhaseDrained(uint32_t group) {
  Progress& progress = groups_[group];
  if (progress.one_phase) return true;
  const RoutedTransfer& routed = traffic_.transfers[progress.routed];
  if (++progress.phase < routed.phases.end) {
    progress.current = traffic_.phases[progress.phase];
    network_.SetAlarm(now() + progress.current.latency, TokenOf(Signal::kLatencyOver, group));
    return false;
  }
  progress.open_connections = routed.connections.end - routed.connections.begin;
  for (uint32_t c = routed.connections.begin; c < routed.connections.end; ++c) {
    connections_[c] = {.group = group, .free_at = now()};
  }
  for (uint32_t c = routed.connections.begin; c < routed.connections.end; ++c) SendWhatIsReady(c);
  return routed.connections.empty();
}

bool Transport::OnMessageArrived(uint32_t connection) {
  ConnectionState& state = connections_[connection];
  ++state.arrived;
  for (uint32_t d = dependant_begin_[connection]; d < dependant_begin_[connection + 1]; ++d) {
    SendWhatIsReady(dependants_[d]);
  }
  return state.arrived == traffic_.connections[connection].messages &&
         --groups_[state.group].open_connections == 0;
}

void Transport::SendWhatIsReady(uint32_t index) {
  const Connection& connection = traffic_.connections[index];
  const Phase& message = connection.message;
  ConnectionState& state = connections_[index];
  while (!state.draining && state.sent < connection.messages) {
    for (const Input& input : connection.inputs.Of(traffic_.inputs)) {
      const int32_t needed =
          std::min(state.sent + input.lead, traffic_.connections[input.connection].messages);
      if (connections_[input.connection].arrived < needed) return;
    }
    ++state.sent;
    ++flows_;
    if (IsPrivate(message)) {
      state.free_at = std::max(state.free_at, now()) + SoloTime(message);
      network_.SetAlarm(state.free_at + message.latency, TokenOf(Signal::kMessageArrived, index));
    } else {
      state.draining = true;
      network_.Start(message.route, message.bytes, message.max_rate,
                     TokenOf(Signal::kMessageDrained, index));
    }
  }
}

}  // namespace goodputsim::sim
