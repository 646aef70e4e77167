#include "workloads/step/degraded_steps.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

constexpr int kMaxStagesSimulated = 32;
// A run meets many states, so all but the smallest are run in gangs.
constexpr double kExactEventsOfState = 5e4;
// Larger rings differ little, so all sizes with equally many microbatches share one step.
constexpr int kMaxReplicasSimulatedEach = 32;

// The rank with the same coordinates in a layout of fewer replicas.
int MovedRank(int rank, const Layout& full, const Layout& fewer) {
  int moved = 0;
  for (const Axis axis : full.order) {
    moved += full.Coordinate(rank, axis) % fewer.Degree(axis) * fewer.Stride(axis);
  }
  return moved;
}

}  // namespace

DegradedSteps::DegradedSteps(const PreparedStep& step, double healthy_step_s,
                             const topology::JobHardware& hardware, SharedDegradedSteps& shared,
                             ExecutionOptions options)
    : step_(step),
      layout_(step.job().layout()),
      healthy_step_s_(healthy_step_s),
      hardware_(hardware),
      shared_(shared),
      options_(std::move(options)) {}

void DegradedSteps::ListRanks() {
  const int per_node = hardware_.cluster().accelerators_per_node();
  rank_on_accelerator_.assign(static_cast<size_t>(hardware_.nodes()) * per_node, -1);
  for (int rank = 0; rank < std::ssize(step_.site().placement); ++rank) {
    const auto accelerator = static_cast<int>(Index(step_.site().placement[rank]));
    rank_on_accelerator_[hardware_.PositionOf(accelerator / per_node) * per_node +
                         accelerator % per_node] = rank;
  }
}

Layout DegradedSteps::LayoutOn(int replicas) const {
  Layout layout = layout_;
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
  const int candidates = parts.component == topology::Component::kAccelerator ? 1 : per_node;
  for (int i = 0; i < candidates; ++i) {
    const int rank = rank_on_accelerator_[position * per_node + (nearest + i) % per_node];
    if (rank >= 0 && rank < ranks) return rank;
  }
  return -1;
}

PartRole DegradedSteps::ExactRoleOf(int group, int part, const Layout& layout) const {
  if (hardware_.group(group).AnchorOf(part) < 0) return {};
  const int rank = RankServedBy(group, part, layout.ranks());
  return rank < 0 ? PartRole{.idle = true} : PartRole{layout.StageOf(rank), layout.ReplicaOf(rank)};
}

PartRole DegradedSteps::RoleOf(int group, int part) {
  if (step_.job().opaque()) return {};
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  PartRole role = ExactRoleOf(group, part, layout_);
  const int last = layout_.pipeline - 1;
  if (last >= kMaxStagesSimulated && role.stage > 0 && role.stage < last) {
    const int stride = (last + kMaxStagesSimulated - 1) / kMaxStagesSimulated;
    role.stage = std::clamp(role.stage / stride * stride + stride / 2, 1, last - 1);
  }
  return role;
}

double DegradedSteps::FactorWith(std::vector<FaultClass> faults, int replicas) {
  // A slow job is slow throughout, and a measured step says nothing of its parts or its traffic.
  double plain = 1;
  std::erase_if(faults, [&](const FaultClass& one) {
    const bool unseen =
        step_.job().opaque() || hardware_.group(one.group).component == topology::Component::kJob;
    if (unseen) plain = std::max(plain, one.slowdown);
    return unseen || one.slowdown == 1;
  });
  if (faults.empty()) return plain;
  if (faults.size() == 1) faults[0].in_other_replica = false;
  std::sort(faults.begin(), faults.end());
  const double with_faults = FactorOf({SimulatedReplicas(replicas), std::move(faults)});
  return plain * std::max(1.0, with_faults / FactorOnReplicas(replicas));
}

double DegradedSteps::FactorOnReplicas(int replicas) {
  const int full = layout_.data;
  if (replicas == full || step_.job().opaque()) return static_cast<double>(full) / replicas;
  return FactorOf({SimulatedReplicas(replicas), {}});
}

int DegradedSteps::SimulatedReplicas(int replicas) const {
  const int full = layout_.data;
  if (replicas == full || replicas <= kMaxReplicasSimulatedEach) return replicas;
  const int64_t batch = std::max<int64_t>(1, step_.job().strategy().microbatches) * full;
  const int64_t each = (batch + replicas - 1) / replicas;
  const int64_t multiple = step_.job().spec().ReplicaMultiple();
  const int64_t fewest = ((batch + each - 1) / each + multiple - 1) / multiple * multiple;
  return static_cast<int>(std::clamp<int64_t>(fewest, 1, replicas));
}

double DegradedSteps::FactorOf(const State& state) {
  // Both steps are without jitter, and what is rough about them cancels.
  return cache_
      .Of(state,
          [&]() -> absl::StatusOr<double> {
            ASSIGN_OR_RETURN(const double seconds, Simulate(state));
            ASSIGN_OR_RETURN(const double usual_s, Simulate({layout_.data, {}}));
            return std::max(1.0, seconds / usual_s);
          })
      .value_or(1);
}

absl::StatusOr<double> DegradedSteps::Simulate(const State& state) {
  if (options_.progress) options_.progress("Simulating a degraded step", 0);
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  Degradation degradation = {state.replicas};
  std::set<std::pair<int, int>> picked;
  for (const FaultClass& faults : state.faults) {
    const bool in_network = CarriesTraffic(hardware_.group(faults.group).component);
    for (const int part : PickParts(faults, LayoutOn(state.replicas))) {
      if (in_network && !picked.emplace(faults.group, part).second) continue;
      AddFault({faults.group, part}, faults.slowdown, degradation);
    }
  }
  return shared_.Of(degradation, [&] { return SimulateParts(degradation, /*rough=*/true); });
}

absl::StatusOr<std::shared_ptr<const PreparedStep>> DegradedSteps::Prepare(
    const Degradation& degradation, const ExecutionOptions& options) const {
  using Shared = std::shared_ptr<const PreparedStep>;
  const auto change = [&](const PreparedStep& from,
                          const std::vector<topology::Fault>& links) -> absl::StatusOr<Shared> {
    ASSIGN_OR_RETURN(PreparedStep step, from.Changed(degradation.replicas, links, options));
    return std::make_shared<const PreparedStep>(std::move(step));
  };
  Shared unbroken;
  // Jitter keeps a step from being tiled, but is left out here.
  if (options.rough && (step_.is_tiled() || step_.conditions().jitter > 0)) {
    ASSIGN_OR_RETURN(unbroken, tiled_steps_.Of(degradation.replicas, [&] {
      const absl::StatusOr<Shared> step = change(step_, {});
      return step.ok() && !(*step)->is_tiled() ? Shared() : step;
    }));
  }
  if (unbroken == nullptr && degradation.replicas == layout_.data)
    unbroken = Shared(Shared(), &step_);
  if (unbroken != nullptr && degradation.links.empty()) return unbroken;
  return change(unbroken != nullptr ? *unbroken : step_, degradation.links);
}

absl::StatusOr<double> DegradedSteps::SimulateParts(const Degradation& degradation,
                                                    bool rough) const {
  ExecutionOptions options = options_;
  options.rough = rough;
  options.most_exact_events = rough ? kExactEventsOfState : INFINITY;
  const auto step = Prepare(degradation, options);
  const absl::StatusOr<sim::Outcome> outcome =
      step.ok() ? (*step)->RunWith((*step)->RanksWith(degradation.slow_ranks), options)
                : step.status();
  if (outcome.ok()) return outcome->time.seconds();
  // The healthy step ran, so a step that fails with parts removed has lost a route.
  const absl::Status& status = outcome.status();
  if (!degradation.links.empty() && absl::IsInvalidArgument(status) &&
      KeyOf(status) != kReplicasKey)
    return INFINITY;
  return status;
}

DegradedSteps::Bundles DegradedSteps::ListBundles(int group, const Layout& layout) const {
  std::vector<std::pair<int, int>> parts;
  parts.reserve(hardware_.parts()[group].count());
  for (int part = 0; part < hardware_.parts()[group].count(); ++part)
    parts.emplace_back(hardware_.group(group).BundleOf(part), part);
  if (!std::ranges::is_sorted(parts)) std::ranges::sort(parts);
  Bundles bundles;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i == 0 || parts[i].first != parts[i - 1].first) bundles.emplace_back();
    bundles.back().emplace_back(parts[i].second, ExactRoleOf(group, parts[i].second, layout));
  }
  return bundles;
}

// The replicas that stand for all lie away from the ends, where rings leave a switch. Several parts
// are spread over their bundle, as chance would.
std::vector<int> DegradedSteps::PickParts(const FaultClass& faults, const Layout& layout) const {
  const int replica = (faults.in_other_replica ? 2 * layout.data : layout.data) / 3;
  const Bundles& bundles =
      *bundles_.Of({faults.group, layout.data}, [&] { return ListBundles(faults.group, layout); });
  std::vector<int> best;
  std::tuple<bool, int, int> least_distance;
  for (const auto& parts : bundles) {
    const auto count = static_cast<size_t>(faults.count);
    for (size_t first = 0; first < parts.size() && count <= parts.size(); ++first) {
      const PartRole role = parts[first].second;
      const std::tuple distance(role.idle, std::abs(role.stage - faults.stage),
                                std::abs(role.replica - replica));
      if (!best.empty() && distance >= least_distance) continue;
      least_distance = distance;
      best.clear();
      for (size_t i = 0; i < count; ++i)
        best.push_back(parts[(first + i * parts.size() / count) % parts.size()].first);
    }
  }
  return best;
}

void DegradedSteps::AddFault(topology::PartAddress address, double slowdown,
                             Degradation& degradation) const {
  const topology::Component component = hardware_.group(address.group).component;
  if (CarriesTraffic(component)) {
    return degradation.links.push_back(hardware_.FaultOn(address, slowdown > 0 ? 1 / slowdown : 0));
  }
  const auto slow_down = [&](int accelerator) {
    const int rank = rank_on_accelerator_[accelerator];
    if (rank >= 0) degradation.slow_ranks[rank] = std::max(degradation.slow_ranks[rank], slowdown);
  };
  if (component == topology::Component::kAccelerator) return slow_down(address.part);
  const int per_node = hardware_.cluster().accelerators_per_node();
  for (const int position : hardware_.parts()[address.group].NodesOf(address.part)) {
    for (int at = 0; at < per_node; ++at) slow_down(position * per_node + at);
  }
}

// The accelerator, node or NIC that has this one's role on fewer replicas.
int DegradedSteps::MovedPart(int group, int part, int replicas) const {
  const int parts_per_node = hardware_.group(group).per_node;
  if (parts_per_node == 0 || replicas == layout_.data) return part;
  const int rank = RankServedBy(group, part, layout_.ranks());
  if (rank < 0) return part;
  const int per_node = hardware_.cluster().accelerators_per_node();
  const auto accelerator =
      static_cast<int>(Index(step_.site().placement[MovedRank(rank, layout_, LayoutOn(replicas))]));
  return hardware_.PositionOf(accelerator / per_node) * parts_per_node +
         accelerator % per_node * parts_per_node / per_node;
}

absl::StatusOr<double> DegradedSteps::SimulateDirectly(const sim::FailureModel& failures,
                                                       std::span<const sim::Impairment> impairments,
                                                       int replicas) {
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  Degradation degradation = {replicas};
  for (const sim::Impairment& impairment : impairments) {
    const sim::FaultKind& kind = failures.kinds[impairment.kind];
    GOODPUT_CHECK(kind.effect != sim::Effect::kFlap);
    AddFault({kind.parts, MovedPart(kind.parts, impairment.part, replicas)}, kind.severity,
             degradation);
  }
  ASSIGN_OR_RETURN(const double seconds, SimulateParts(degradation, /*rough=*/false));
  ASSIGN_OR_RETURN(const double usual_s, SimulateParts({layout_.data}, /*rough=*/false));
  return seconds / usual_s;
}

absl::Status DegradedSteps::status() const {
  for (const auto& [state, entry] : cache_.entries()) {
    const absl::Status& status = entry.value.status();
    if (status.ok()) continue;
    if (state.replicas == layout_.data || !absl::IsInvalidArgument(status)) return status;
    return BadInput("recovery.when_empty", "the job cannot shrink to ", state.replicas,
                    " replicas: ", status.message());
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::workloads
