#include "sim/executor/transport.h"

#include <algorithm>
#include <numeric>

#include "sim/base/status.h"

namespace goodputsim::sim {

Transport::Transport(const Traffic& traffic, Engine& engine, Network& network)
    : traffic_(traffic),
      engine_(engine),
      network_(network),
      all_flows_(network.NeedsAllFlows()),
      groups_(traffic.group_transfers.size()),
      connections_(traffic.connections.size()),
      dependant_begin_(traffic.connections.size() + 2),
      dependants_(traffic.inputs.size()) {
  for (const RoutedTransfer& routed : traffic.transfers) {
    const bool enters = all_flows_ && !routed.phases.empty();
    fixed_time_.push_back(enters ? std::nullopt : traffic.FixedTime(routed));
  }
  // A counting sort by input. Entry c + 1 runs from the start of c to its end, where c + 1 starts.
  for (const Input& input : traffic.inputs) ++dependant_begin_[input.connection + 2];
  std::partial_sum(dependant_begin_.begin(), dependant_begin_.end(), dependant_begin_.begin());
  for (uint32_t c = 0; c < connections_.size(); ++c) {
    for (const Input& input : traffic.connections[c].inputs.Of(traffic.inputs)) {
      dependants_[dependant_begin_[input.connection + 1]++] = c;
    }
  }
  for (const Phase& flow : traffic.background)
    network.Start(flow.route, flow.bytes, flow.max_rate, {kBackgroundDrained, 0});
}

Transport::Begun Transport::Begin(uint32_t group, int32_t transfer, Duration start) {
  Progress& progress = groups_[group];
  if (!progress.one_phase || progress.transfer != transfer) {
    const RoutedTransfer* const routed = &traffic_.TransferOf(group, transfer);
    const auto index = static_cast<uint32_t>(routed - traffic_.transfers.data());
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
  ++under_way_;
  engine_.SetTimer(start + progress.current.latency, {kLatencyOver, group});
  return {progress.uncontended, std::nullopt};
}

void Transport::Handle(Event event, std::optional<uint32_t>& finished) {
  const uint32_t index = event.index;
  switch (event.kind) {
    case kLatencyOver: {
      const Phase& phase = groups_[index].current;
      network_.Start(phase.route, phase.bytes, phase.max_rate, {kPhaseDrained, index});
      ++flows_;
      break;
    }
    case kPhaseDrained:
      if (OnPhaseDrained(index)) finished = index;
      break;
    case kMessageDrained:
      connections_[index].draining = false;
      engine_.SetTimer(now() + traffic_.connections[index].message.latency,
                       {kMessageArrived, index});
      SendWhatIsReady(index);
      break;
    case kMessageArrived:
      if (OnMessageArrived(index)) finished = connections_[index].group;
      break;
    default:  // The caller's own.
      break;
  }
  if (finished) --under_way_;
}

bool Transport::OnPhaseDrained(uint32_t group) {
  Progress& progress = groups_[group];
  if (progress.one_phase) return true;
  const RoutedTransfer& routed = traffic_.transfers[progress.routed];
  if (++progress.phase < routed.phases.end) {
    progress.current = traffic_.phases[progress.phase];
    engine_.SetTimer(now() + progress.current.latency, {kLatencyOver, group});
    return false;
  }
  const auto [first, end] = routed.connections;
  progress.open_connections = end - first;
  for (uint32_t c = first; c < end; ++c) connections_[c] = {.group = group, .free_at = now()};
  for (uint32_t c = first; c < end; ++c) SendWhatIsReady(c);
  return routed.connections.empty();
}

bool Transport::OnMessageArrived(uint32_t connection) {
  ConnectionState& state = connections_[connection];
  ++state.arrived;
  const Range dependants = {dependant_begin_[connection], dependant_begin_[connection + 1]};
  for (const uint32_t dependant : dependants.Of(dependants_)) SendWhatIsReady(dependant);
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
      state.free_at = std::max(state.free_at, now()) + traffic_.SoloTime(message);
      engine_.SetTimer(state.free_at + message.latency, {kMessageArrived, index});
    } else {
      state.draining = true;
      network_.Start(message.route, message.bytes, message.max_rate, {kMessageDrained, index});
    }
  }
}

}  // namespace goodputsim::sim
