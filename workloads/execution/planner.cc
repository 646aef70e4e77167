#include "workloads/execution/planner.h"

#include <algorithm>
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

Planner::Planner(const topology::Cluster& cluster, const CollectiveLibrary& library,
                 bool per_message)
    : cluster_(cluster),
      library_(library),
      per_message_(per_message),
      streamer_(cluster),
      sum_(cluster.links().size()),
      link_bytes_(cluster.links().size()) {
  traffic_.system = sim::FlowSystem({cluster.links().begin(), cluster.links().end()});
}

std::vector<sim::AlgorithmUse> Planner::algorithms() const {
  std::vector<sim::AlgorithmUse> uses;
  uses.reserve(algorithms_.size());
  for (const auto& [collective, name] : algorithms_)
    uses.push_back({collective, std::string(name)});
  return uses;
}

absl::Status Planner::AddGroup(const GroupTransfers& group) {
  const uint32_t first_plan = sim::NextIndex(traffic_.plans);
  owner_ = static_cast<int32_t>(traffic_.system.footprint_count());
  shape_.reset();
  routed_.clear();
  RETURN_IF_ERROR(AddPlans(group));
  traffic_.group_plans.push_back({first_plan, sim::NextIndex(traffic_.plans)});
  for (const Routed& routed : routed_) {
    algorithms_.emplace(routed.kind.collective, routed.algorithm->name);
    for (const StreamedStage& stage : routed.stages) {
      for (const sim::LinkShare& share : stage.payload)
        link_bytes_[Index(share.link)] += routed.bytes * share.weight;
    }
  }
  return absl::OkStatus();
}

absl::Status Planner::AddPlans(const GroupTransfers& group) {
  const auto transfer_of = [&](const sim::PortUsage::Posts& posts) {
    return group.transfers[posts.transfer];
  };
  const auto is_send = [](const sim::Transfer& transfer) {
    return transfer.collective == sim::Collective::kSend;
  };
  const auto is_empty = [](const sim::Transfer& transfer) { return transfer.size.count() <= 0; };
  if (group.members.size() < 2 || std::ranges::all_of(group.posts, is_empty, transfer_of)) {
    for (const sim::PortUsage::Posts& posts : group.posts) AddEmptyPlan(posts.transfer);
    return absl::OkStatus();
  }
  return std::ranges::all_of(group.posts, is_send, transfer_of) ? AddSends(group)
                                                                : AddCollectives(group);
}

// Most groups of a pipelined job are pairs. A send is one message, and needs no shape or pattern.
absl::Status Planner::AddSends(const GroupTransfers& group) {
  const bool leaves_island =
      cluster_.ScaleUpDomain(group.members[0]) != cluster_.ScaleUpDomain(group.members[1]);
  const Bandwidth wire =
      leaves_island ? NetworkBandwidthEach(cluster_, 1) : cluster_.scale_up_bandwidth();
  const double gap_s = leaves_island ? cluster_.nic_gap().seconds() : 0;
  std::optional<Protocol> routed;
  sim::Phase phase;
  for (const sim::PortUsage::Posts& posts : group.posts) {
    AddEmptyPlan(posts.transfer);
    const Bytes size = group.transfers[posts.transfer].size;
    if (size.count() <= 0) continue;
    if (const Protocol protocol = ChooseSendProtocol(size, leaves_island, wire, library_);
        routed != protocol) {
      routed = protocol;
      const ProtocolCosts& costs = library_.costs(protocol);
      const Wiring wiring(cluster_, costs, group.members);
      route_.clear();
      ASSIGN_OR_RETURN(phase.latency, wiring.Route({0, 1}, 1, route_));
      phase.latency +=
          Duration::Seconds(costs.setup_s + (leaves_island ? costs.network_setup_s : 0));
      phase.footprint = AddFootprint(route_, 1, wiring);
    }
    phase.bytes = size.value();
    phase.max_rate = RateToLast(phase.bytes, gap_s);
    AddPhase(phase);
    for (const sim::LinkShare& share : route_)
      link_bytes_[Index(share.link)] += posts.count * phase.bytes * share.weight;
  }
  return absl::OkStatus();
}

absl::Status Planner::AddCollectives(const GroupTransfers& group) {
  if (!shape_) {
    ASSIGN_OR_RETURN(shape_, ShapeOf(cluster_, group.members));
  }
  const Shape& shape = *shape_;
  for (const sim::PortUsage::Posts& posts : group.posts) {
    const sim::Transfer& transfer = group.transfers[posts.transfer];
    if (transfer.size.count() <= 0) {
      AddEmptyPlan(posts.transfer);
      continue;
    }
    const Method method = ChooseMethod(transfer, shape, library_);
    const Wiring wiring(cluster_, method.costs, group.members, transfer.skew, group.loads);
    ASSIGN_OR_RETURN(Routed* const routed, FindOrRoute(transfer, method, shape, wiring));
    routed->bytes += posts.count * transfer.size.value();
    RETURN_IF_ERROR(AddPlan(posts.transfer, transfer, method, *routed, wiring));
  }
  return absl::OkStatus();
}

absl::StatusOr<Planner::Routed*> Planner::FindOrRoute(const sim::Transfer& transfer,
                                                      const Method& method, const Shape& shape,
                                                      const Wiring& wiring) {
  const sim::Transfer kind = {transfer.collective, Bytes(), transfer.skew};
  for (Routed& routed : routed_) {
    if (routed.kind == kind && routed.algorithm == method.algorithm &&
        routed.protocol == method.protocol)
      return &routed;
  }
  Routed& routed =
      routed_.emplace_back(Routed{kind, method.algorithm, method.protocol, {}, {}, {}});
  method.algorithm->describe(transfer.collective, shape, routed.pattern);
  ASSIGN_OR_RETURN(routed.stages, streamer_.Stream(routed.pattern, wiring));
  for (const StreamedStage& stage : routed.stages) {
    routed.footprints.push_back(AddFootprint(stage.payload, 1 / stage.connection_share, wiring));
  }
  return &routed;
}

absl::Status Planner::AddPlan(int32_t index, const sim::Transfer& transfer, const Method& method,
                              const Routed& routed, const Wiring& wiring) {
  AddEmptyPlan(index);
  const double size = transfer.size.value();
  const Duration overhead = Duration::Seconds(method.overhead_s);
  for (size_t s = 0; s < routed.stages.size(); ++s) {
    const StreamedStage& stage = routed.stages[s];
    const double bytes = size * stage.connection_share;
    AddPhase(
        {routed.footprints[s], bytes, stage.latency + (s == 0 ? overhead : Duration()),
         RateToLast(bytes, std::max(size * stage.seconds_per_byte, stage.gap_time.seconds()))});
  }
  sim::Plan& plan = traffic_.plans.back();
  if (!per_message_ || plan.phases.empty()) return absl::OkStatus();
  // The messages take the place of the phases, but for the overhead.
  traffic_.phases.resize(plan.phases.begin);
  traffic_.phases.push_back({traffic_.system.Add({}, owner_), 0, overhead});
  plan.phases.end = sim::NextIndex(traffic_.phases);
  ASSIGN_OR_RETURN(plan.connections,
                   AddMessages(routed.pattern, wiring, transfer.size, sum_, traffic_));
  return absl::OkStatus();
}

void Planner::AddEmptyPlan(int32_t transfer) {
  const uint32_t phase = sim::NextIndex(traffic_.phases);
  const uint32_t connection = sim::NextIndex(traffic_.connections);
  traffic_.plans.push_back({transfer, {phase, phase}, {connection, connection}, Duration()});
}

void Planner::AddPhase(const sim::Phase& phase) {
  traffic_.phases.push_back(phase);
  sim::Plan& plan = traffic_.plans.back();
  ++plan.phases.end;
  const Bandwidth rate = std::min(phase.max_rate, traffic_.system.solo_rate(phase.footprint));
  plan.uncontended += phase.latency + Duration::Seconds(phase.bytes / rate.bytes_per_s());
}

sim::FootprintId Planner::AddFootprint(std::span<const sim::LinkShare> payload, double scale,
                                       const Wiring& wiring) {
  sum_.Clear();
  for (const sim::LinkShare& share : payload)
    sum_.Add(share.link, share.weight * scale / wiring.Efficiency(share.link));
  return traffic_.system.Add(sum_.shares(), owner_);
}

}  // namespace goodputsim::workloads
