#include "scenarios/simulate/run/degraded_steps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cluster/network.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int kMaxStagesSimulated = 32;
// Larger rings differ little, so all sizes with equally many microbatches share one step.
constexpr int kMaxReplicasSimulatedEach = 32;

// The rank with the same coordinates in a layout of fewer replicas.
int MovedRank(int rank, const workloads::Layout& full, const workloads::Layout& fewer) {
  int moved = 0;
  for (const workloads::Axis axis : full.order) {
    moved += full.Coordinate(rank, axis) % fewer.Degree(axis) * fewer.Stride(axis);
  }
  return moved;
}

}  // namespace

DegradedSteps::DegradedSteps(const schema::Scenario& scenario, const workloads::Network& network,
                             const Step& step, const topology::JobHardware& hardware,
                             SharedDegradedSteps& shared, Options options)
    : scenario_(scenario),
      network_(network),
      step_(step),
      hardware_(hardware),
      shared_(shared),
      options_(std::move(options)) {}

void DegradedSteps::ListRanks() {
  const int per_node = hardware_.cluster().accelerators_per_node();
  rank_on_accelerator_.assign(static_cast<size_t>(hardware_.nodes()) * per_node, -1);
  for (int rank = 0; rank < std::ssize(step_.placement); ++rank) {
    const auto accelerator = static_cast<int>(Index(step_.placement[rank]));
    rank_on_accelerator_[hardware_.PositionOf(accelerator / per_node) * per_node +
                         accelerator % per_node] = rank;
  }
}

workloads::Layout DegradedSteps::LayoutOn(int replicas) const {
  workloads::Layout layout = step_.layout;
  layout.data = replicas;
  return layout;
}

// A node or a switch serves its first rank, and a NIC the accelerator beside it. A shrunken job has
// the places of the first `ranks` ranks. -1 if the part serves none of them.
int DegradedSteps::RankServedBy(int group, int part, int ranks) const {
  const topology::PartGroup& parts = hardware_.group(group);
  const int position = parts.AnchorOf(part);
  const int per_node = hardware_.cluster().accelerators_per_node();
  const int nearest = parts.per_node > 0 ? part % parts.per_node * per_node / parts.per_node : 0;
  const int candidates = parts.component == Component::kAccelerator ? 1 : per_node;
  for (int i = 0; i < candidates; ++i) {
    const int rank = rank_on_accelerator_[position * per_node + (nearest + i) % per_node];
    if (rank >= 0 && rank < ranks) return rank;
  }
  return -1;
}

Duty DegradedSteps::ExactDutyOf(int group, int part, const workloads::Layout& layout) const {
  if (hardware_.group(group).AnchorOf(part) < 0) return {};
  const int rank = RankServedBy(group, part, layout.ranks());
  return rank < 0 ? Duty{.idle = true} : Duty{layout.StageOf(rank), layout.ReplicaOf(rank)};
}

Duty DegradedSteps::DutyOf(int group, int part) {
  if (scenario_.job().has_step_time()) return {};
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  Duty duty = ExactDutyOf(group, part, step_.layout);
  const int last = step_.layout.pipeline - 1;
  if (last >= kMaxStagesSimulated && duty.stage > 0 && duty.stage < last) {
    const int stride = (last + kMaxStagesSimulated - 1) / kMaxStagesSimulated;
    duty.stage = std::clamp(duty.stage / stride * stride + stride / 2, 1, last - 1);
  }
  return duty;
}

double DegradedSteps::FactorWith(std::vector<Damage> damage, int replicas) {
  // A slow job is slow throughout, and a measured step says nothing of its parts or its traffic.
  double plain = 1;
  std::erase_if(damage, [&](const Damage& one) {
    const bool unseen =
        scenario_.job().has_step_time() || hardware_.group(one.group).component == Component::kJob;
    if (unseen) plain = std::max(plain, one.slowdown);
    return unseen || one.slowdown == 1;
  });
  if (damage.empty()) return plain;
  if (damage.size() == 1) damage[0].in_other_replica = false;
  std::sort(damage.begin(), damage.end());
  const double damaged = FactorOf({SimulatedReplicas(replicas), std::move(damage)});
  return plain * std::max(1.0, damaged / FactorOnReplicas(replicas));
}

double DegradedSteps::FactorOnReplicas(int replicas) {
  const int full = step_.layout.data;
  if (replicas == full || scenario_.job().has_step_time())
    return static_cast<double>(full) / replicas;
  return FactorOf({SimulatedReplicas(replicas), {}});
}

int DegradedSteps::SimulatedReplicas(int replicas) const {
  const int full = step_.layout.data;
  if (replicas == full || replicas <= kMaxReplicasSimulatedEach) return replicas;
  const int64_t batch = std::max<int64_t>(1, step_.result.microbatches()) * full;
  const int64_t each = (batch + replicas - 1) / replicas;
  const int64_t multiple = step_.replica_multiple;
  const int64_t fewest = ((batch + each - 1) / each + multiple - 1) / multiple * multiple;
  return static_cast<int>(std::clamp<int64_t>(fewest, 1, replicas));
}

double DegradedSteps::FactorOf(const State& state) {
  const bool jitters = scenario_.conditions().jitter() > 0;
  return std::max(
      1.0, SecondsOf(state) / (jitters ? SecondsOf({step_.layout.data, {}}) : healthy_step_s()));
}

double DegradedSteps::SecondsOf(const State& state) {
  return cache_.SecondsOf(state, [&] { return Simulate(state); }).value_or(healthy_step_s());
}

absl::StatusOr<double> DegradedSteps::Simulate(const State& state) const {
  if (options_.progress) options_.progress("Simulating a degraded step", 0);
  schema::Scenario degraded = scenario_;
  bool rewired = false;
  std::set<std::pair<int, int>> picked;
  for (const Damage& damage : state.damage) {
    const bool in_network = CarriesTraffic(hardware_.group(damage.group).component);
    rewired = rewired || in_network;
    for (const int part : PickParts(damage, LayoutOn(state.replicas))) {
      if (in_network && !picked.emplace(damage.group, part).second) continue;
      AddCondition(damage.group, part, damage.slowdown, *degraded.mutable_conditions());
    }
  }
  if (state.replicas < step_.layout.data) {
    ASSIGN_OR_RETURN(degraded, WithReplicas(degraded, state.replicas));
  }
  return shared_.SecondsOf(
      absl::StrCat(state.replicas, " ", degraded.conditions().SerializeAsString()),
      [&] { return SimulateScenario(degraded, rewired); });
}

absl::StatusOr<double> DegradedSteps::SimulateScenario(const schema::Scenario& scenario,
                                                       bool rewired) const {
  if (!rewired) return StepSeconds(scenario, network_, options_);
  // The healthy step ran, so a step that fails with parts removed has lost a route.
  const absl::StatusOr<workloads::Network> network = BuildNetwork(scenario);
  absl::StatusOr<double> seconds =
      network.ok() ? StepSeconds(scenario, *network, options_) : network.status();
  if (absl::IsInvalidArgument(seconds.status())) return INFINITY;
  return seconds;
}

// The replicas that stand for all lie away from the ends, where rings leave a switch. Several parts
// are spread over their bundle, as chance would.
std::vector<int> DegradedSteps::PickParts(const Damage& damage,
                                          const workloads::Layout& layout) const {
  const topology::PartGroup& group = hardware_.group(damage.group);
  const int replica = (damage.in_other_replica ? 2 * layout.data : layout.data) / 3;
  std::map<int, std::vector<int>> bundles;
  for (int part = 0; part < hardware_.parts()[damage.group].count(); ++part) {
    bundles[group.BundleOf(part)].push_back(part);
  }
  std::vector<int> best;
  std::tuple<bool, int, int> least_distance;
  for (const auto& [bundle, parts] : bundles) {
    const auto count = static_cast<size_t>(damage.count);
    for (size_t first = 0; first < parts.size() && count <= parts.size(); ++first) {
      const Duty duty = ExactDutyOf(damage.group, parts[first], layout);
      const std::tuple distance(duty.idle, std::abs(duty.stage - damage.stage),
                                std::abs(duty.replica - replica));
      if (!best.empty() && distance >= least_distance) continue;
      least_distance = distance;
      best.clear();
      for (size_t i = 0; i < count; ++i)
        best.push_back(parts[(first + i * parts.size() / count) % parts.size()]);
    }
  }
  return best;
}

void DegradedSteps::AddCondition(int group, int part, double slowdown,
                                 schema::Conditions& conditions) const {
  const topology::PartGroup& parts = hardware_.group(group);
  const auto impair = [&](auto& condition) {
    if (slowdown > 0) return condition.set_slowdown(slowdown);
    condition.set_removed(true);
  };
  if (parts.component == Component::kSwitch) {
    conditions.add_switches()->set_switch_(parts.names[part]);
    return impair(*conditions.mutable_switches()->rbegin());
  }
  if (CarriesTraffic(parts.component)) {
    conditions.add_links()->set_link(
        parts.component == Component::kLink
            ? parts.names[part]
            : absl::StrCat("node", hardware_.ClusterNodeAt(parts.AnchorOf(part)), "/nic",
                           part % parts.per_node));
    return impair(*conditions.mutable_links()->rbegin());
  }
  const auto slow_down = [&](int accelerator) {
    const int rank = rank_on_accelerator_[accelerator];
    if (rank < 0) return;
    auto& slow_ranks = *conditions.mutable_slow_ranks();
    const auto found =
        std::find_if(slow_ranks.begin(), slow_ranks.end(),
                     [&](const schema::SlowRank& slow) { return slow.rank() == rank; });
    schema::SlowRank& slow = found == slow_ranks.end() ? *slow_ranks.Add() : *found;
    slow.set_rank(rank);
    slow.set_slowdown(std::max(slow.slowdown(), slowdown));
  };
  if (parts.component == Component::kAccelerator) return slow_down(part);
  const int per_node = hardware_.cluster().accelerators_per_node();
  for (const int position : hardware_.parts()[group].NodesOf(part)) {
    for (int at = 0; at < per_node; ++at) slow_down(position * per_node + at);
  }
}

// The accelerator, node or NIC that has this one's duty on fewer replicas.
int DegradedSteps::MovedPart(int group, int part, int replicas) const {
  const int parts_per_node = hardware_.group(group).per_node;
  if (parts_per_node == 0 || replicas == step_.layout.data) return part;
  const int rank = RankServedBy(group, part, step_.layout.ranks());
  if (rank < 0) return part;
  const int per_node = hardware_.cluster().accelerators_per_node();
  const auto accelerator =
      static_cast<int>(Index(step_.placement[MovedRank(rank, step_.layout, LayoutOn(replicas))]));
  return hardware_.PositionOf(accelerator / per_node) * parts_per_node +
         accelerator % per_node * parts_per_node / per_node;
}

absl::StatusOr<double> DegradedSteps::SimulateDirectly(const sim::FailureModel& failures,
                                                       std::span<const sim::Impairment> impairments,
                                                       int replicas) {
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  schema::Scenario degraded = scenario_;
  for (const sim::Impairment& impairment : impairments) {
    const sim::FaultKind& kind = failures.kinds[impairment.kind];
    GOODPUT_CHECK(kind.effect != sim::Effect::kFlap);
    AddCondition(kind.parts, MovedPart(kind.parts, impairment.part, replicas), kind.severity,
                 *degraded.mutable_conditions());
  }
  if (replicas < step_.layout.data) {
    ASSIGN_OR_RETURN(degraded, WithReplicas(degraded, replicas));
  }
  ASSIGN_OR_RETURN(const double seconds, SimulateScenario(degraded, true));
  return seconds / SecondsOf({step_.layout.data, {}});
}

absl::Status DegradedSteps::status() const {
  for (const auto& [state, entry] : cache_.entries()) {
    const absl::Status& status = entry.seconds.status();
    if (status.ok()) continue;
    if (state.replicas == step_.layout.data || !absl::IsInvalidArgument(status)) return status;
    return BadInput("recovery.when_empty", "the job cannot shrink to ", state.replicas,
                    " replicas: ", status.message());
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
