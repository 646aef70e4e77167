#include "workloads/execution/traffic_builder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string>

#include "sim/base/status.h"
#include "workloads/execution/messages.h"

namespace goodputsim::workloads {
namespace {

// The rate at which `bytes` take at least `seconds`.
Bandwidth RateToLast(double bytes, double seconds) {
  return seconds > 0 ? Bandwidth(bytes / seconds) : Bandwidth::Unlimited();
}

}  // namespace

TrafficBuilder::TrafficBuilder(const topology::Cluster& cluster, const CollectiveLibrary& library,
                               Messages messages)
    : cluster_(cluster),
      library_(library),
      messages_(messages),
      sum_(cluster.links().size()),
      streamer_(sum_),
      writer_(cluster, sum_, traffic_),
      link_bytes_(cluster.links().size()) {
  TakeTraffic();
}

sim::Traffic TrafficBuilder::TakeTraffic() {
  sim::Traffic empty;
  empty.system = sim::FlowSystem(cluster_.links(), std::make_shared<topology::Cluster>(cluster_));
  empty.system.SetCongestion(cluster_.spec().fabric.congestion);
  return std::exchange(traffic_, std::move(empty));
}

std::vector<sim::AlgorithmUse> TrafficBuilder::algorithms() const {
  std::vector<sim::AlgorithmUse> uses;
  uses.reserve(algorithms_.size());
  for (const auto& [collective, name] : algorithms_)
    uses.push_back({collective, std::string(name)});
  return uses;
}

absl::Status TrafficBuilder::AddGroup(const GroupTransfers& group) {
  const uint32_t first_transfer = sim::NextIndex(traffic_.transfers);
  owner_ = static_cast<int32_t>(traffic_.system.route_count());
  patterns_.clear();
  RETURN_IF_ERROR(AddTransfers(group));
  traffic_.group_transfers.push_back({first_transfer, sim::NextIndex(traffic_.transfers)});
  for (const RoutedPattern& routed : patterns_) {
    for (const StreamedPhase& phase : routed.phases) {
      for (const sim::LinkShare& share : phase.payload)
        link_bytes_[Index(share.link)] += group.copies * routed.bytes * share.weight;
    }
  }
  return absl::OkStatus();
}

absl::Status TrafficBuilder::AddTransfers(const GroupTransfers& group) {
  const auto transfer_of = [&](const sim::PortUsage::Posts& posts) {
    return group.transfers[posts.transfer];
  };
  const auto is_send = [](const auto& one) { return one.collective == sim::Collective::kSend; };
  const auto is_empty = [](const auto& one) { return one.size.count() <= 0; };
  if (group.members.size() < 2 || std::ranges::all_of(group.posts, is_empty, transfer_of)) {
    for (const sim::PortUsage::Posts& posts : group.posts) AddEmptyTransfer(posts.transfer);
    return absl::OkStatus();
  }
  return std::ranges::all_of(group.posts, is_send, transfer_of) ? AddSends(group)
                                                                : AddCollectives(group);
}

// Most groups of a pipelined job are pairs. A send is one message, and needs no shape or pattern.
absl::Status TrafficBuilder::AddSends(const GroupTransfers& group) {
  const bool leaves_island =
      cluster_.ScaleUpDomain(group.members[0]) != cluster_.ScaleUpDomain(group.members[1]);
  const Bandwidth wire = leaves_island
                             ? NetworkBandwidthEach(cluster_, 1)
                             : cluster_.scale_up_bandwidth().Scaled(ScaleUpShare(cluster_, 2));
  const double gap_s = leaves_island ? cluster_.nic_gap().seconds() : 0;
  std::optional<std::pair<Protocol, int32_t>> routed;
  sim::Phase phase;
  Bandwidth window_rate;
  for (const sim::PortUsage::Posts& posts : group.posts) {
    AddEmptyTransfer(posts.transfer);
    const Bytes size = group.transfers[posts.transfer].size;
    const int32_t streams = group.transfers[posts.transfer].streams;
    if (size.count() <= 0) continue;
    if (const Protocol protocol = ChooseSendProtocol(size, leaves_island, wire, library_);
        routed != std::pair(protocol, streams)) {
      routed = {protocol, streams};
      const ProtocolCosts& costs = library_.costs(protocol);
      shares_.clear();
      ASSIGN_OR_RETURN(const GroupRoutes::Path path,
                       GroupRoutes(cluster_, costs, group.members).Route({0, 1}, 1, shares_));
      phase.latency = path.latency + Duration::Seconds(costs.setup_s +
                                                       (leaves_island ? costs.network_setup_s : 0));
      phase.route =
          writer_.AddPath(shares_, streams, costs, WindowBytes(protocol) / streams, owner_);
      window_rate = path.window_rate.Scaled(1.0 / streams);
    }
    phase.bytes = size.value() / streams;
    phase.max_rate = std::min(window_rate, RateToLast(phase.bytes, gap_s));
    AddPhase(phase);
    for (const sim::LinkShare& share : shares_)
      link_bytes_[Index(share.link)] += group.copies * posts.count * size.value() * share.weight;
  }
  return absl::OkStatus();
}

absl::Status TrafficBuilder::AddCollectives(const GroupTransfers& group) {
  if (patterns_.empty() && !(shape_ && HasShape(cluster_, group.members, *shape_))) {
    ASSIGN_OR_RETURN(shape_, ShapeOf(cluster_, group.members));
    methods_.clear();
    described_.clear();
  }
  const Shape& shape = *shape_;
  for (const sim::PortUsage::Posts& posts : group.posts) {
    const sim::Transfer& transfer = group.transfers[posts.transfer];
    if (transfer.size.count() <= 0) {
      AddEmptyTransfer(posts.transfer);
      continue;
    }
    const auto [known, is_new] = methods_.try_emplace(transfer);
    if (is_new) known->second = ChooseMethod(transfer, shape, library_);
    const Method& method = known->second;
    const bool stripes = !method.algorithm->in_rounds && method.algorithm != &kDirect;
    const GroupRoutes group_routes(cluster_, method.costs, group.members, transfer.skew,
                                   group.loads, {transfer.fan_out, &shape}, stripes);
    ASSIGN_OR_RETURN(RoutedPattern* const routed,
                     FindOrRoute(transfer, method, shape, group_routes));
    algorithms_.emplace(transfer.collective, method.algorithm->name);
    routed->bytes += posts.count * transfer.size.value();
    last_pattern_ = routed - patterns_.data();
    if (Drifts(*method.algorithm, transfer.collective)) {
      drifting_messages_ += group.copies * posts.count *
                            static_cast<double>(CountConnections(*routed->pattern, shape.members));
    }
    RETURN_IF_ERROR(AddTransfer(posts.transfer, transfer, method, *routed, group_routes));
  }
  return absl::OkStatus();
}

absl::StatusOr<TrafficBuilder::RoutedPattern*> TrafficBuilder::FindOrRoute(
    const sim::Transfer& transfer, const Method& method, const Shape& shape,
    const GroupRoutes& group_routes) {
  sim::Transfer kind = transfer;
  kind.size = Bytes();
  // A ring passes parts on in the same way, whether it gathers or reduces them.
  if (method.algorithm == &kRing && kind.collective == sim::Collective::kReduceScatter)
    kind.collective = sim::Collective::kAllGather;
  for (RoutedPattern& routed : patterns_) {
    if (routed.kind == kind && routed.algorithm == method.algorithm &&
        routed.protocol == method.protocol)
      return &routed;
  }
  const auto [described, is_new] = described_.try_emplace({method.algorithm, kind.collective});
  Pattern& pattern = described->second;
  if (is_new) method.algorithm->describe(kind.collective, shape, pattern);
  RoutedPattern& routed = patterns_.emplace_back(
      RoutedPattern{kind, method.algorithm, method.protocol, &pattern, {}, {}, {}});
  ASSIGN_OR_RETURN(routed.phases,
                   streamer_.Stream(pattern, group_routes,
                                    messages_ == Messages::kNone ? nullptr : &routed.paces));
  for (const StreamedPhase& phase : routed.phases) {
    routed.routes.push_back(writer_.AddPhase(phase.payload, phase.turns, 1 / phase.connection_share,
                                             method.costs, WindowBytes(method.protocol), owner_));
  }
  return &routed;
}

absl::Status TrafficBuilder::AddTransfer(int32_t index, const sim::Transfer& transfer,
                                         const Method& method, const RoutedPattern& routed,
                                         const GroupRoutes& group_routes) {
  AddEmptyTransfer(index);
  const double size = transfer.size.value();
  const Duration overhead = Duration::Seconds(method.overhead_s);
  for (size_t p = 0; p < routed.phases.size(); ++p) {
    const StreamedPhase& phase = routed.phases[p];
    const double bytes = size * phase.connection_share;
    const PhaseTiming::Time time = phase.timing.At(size);
    AddPhase({routed.routes[p], bytes, time.exposed + (p == 0 ? overhead : Duration()),
              RateToLast(bytes, time.least_drain_s)});
  }
  sim::RoutedTransfer& carried = traffic_.transfers.back();
  const bool by_message =
      messages_ == Messages::kAll ||
      (messages_ == Messages::kOfDrifting && Drifts(*method.algorithm, transfer.collective));
  if (!by_message || carried.phases.empty()) return absl::OkStatus();
  // Messages replace the phases. One empty phase stays, to wait out the overhead.
  traffic_.phases.resize(carried.phases.begin);
  traffic_.phases.push_back({traffic_.system.Add({}, writer_.next_owner()), 0, overhead});
  carried.phases.end = sim::NextIndex(traffic_.phases);
  ASSIGN_OR_RETURN(carried.connections,
                   AddMessages(*routed.pattern, routed.paces, group_routes, transfer.size,
                               WindowBytes(method.protocol), writer_));
  return absl::OkStatus();
}

void TrafficBuilder::AddEmptyTransfer(int32_t transfer) {
  const uint32_t phase = sim::NextIndex(traffic_.phases);
  const uint32_t connection = sim::NextIndex(traffic_.connections);
  traffic_.transfers.push_back({transfer, {phase, phase}, {connection, connection}, Duration()});
}

void TrafficBuilder::AddPhase(const sim::Phase& phase) {
  traffic_.phases.push_back(phase);
  sim::RoutedTransfer& carried = traffic_.transfers.back();
  ++carried.phases.end;
  carried.uncontended += phase.latency + traffic_.SoloTime(phase);
}

bool TrafficBuilder::Drifts(const Algorithm& algorithm, sim::Collective collective) const {
  if (!algorithm.in_rounds && !(&algorithm == &kDirect && IsRooted(collective))) return false;
  return shape_->island_count() > 1 || cluster_.has_faults() ||
         !std::has_single_bit(static_cast<unsigned>(shape_->members));
}

// NCCL's point-to-point chunks are a quarter of a ring's.
double TrafficBuilder::WindowBytes(Protocol protocol) const {
  const bool is_point_to_point = std::ranges::count(kPointToPointProtocols, protocol) > 0;
  return cluster_.spec().nic.window_bytes / (is_point_to_point ? 4 : 1);
}

std::vector<PhaseTiming> TrafficBuilder::LastTimings() const {
  std::vector<PhaseTiming> timings;
  if (last_pattern_ >= patterns_.size()) return timings;
  for (const StreamedPhase& phase : patterns_[last_pattern_].phases)
    timings.push_back(phase.timing);
  return timings;
}

absl::Status TrafficBuilder::AddBackground(const BackgroundFlow& flow) {
  const ProtocolCosts free;
  const std::array ends = {flow.from, flow.to};
  shares_.clear();
  ASSIGN_OR_RETURN(const GroupRoutes::Path path,
                   GroupRoutes(cluster_, free, ends).Route({0, 1}, 1, shares_));
  const double window_bytes = flow.windowed ? WindowBytes(Protocol::kPointToPoint) : INFINITY;
  traffic_.background.push_back(
      {writer_.AddPath(shares_, 1, free, window_bytes, writer_.next_owner()),
       sim::kEndlessBytes,
       {},
       flow.windowed ? std::min(flow.max_rate, path.window_rate) : flow.max_rate});
  return absl::OkStatus();
}

}  // namespace goodputsim::workloads
