#include "scenarios/run/degraded_steps.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/network/network.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int kNoStage = -1;
constexpr int kIdle = -2;

// A trace may give every row its own slowdown. Past this many, they are interpolated on a grid.
constexpr size_t kMaxExactSlowdowns = 16;
constexpr double kSlowdownGridRatio = 1.1;

}  // namespace

class DegradedSteps::Composer final : public sim::PaceModel {
 public:
  Composer(DegradedSteps& steps, std::shared_ptr<const sim::FailureModel> failures)
      : steps_(steps), failures_(std::move(failures)) {
    std::set<double> slowdowns;
    for (const sim::FaultKind& kind : failures_->kinds) {
      if (kind.effect == sim::Effect::kSlow) slowdowns.insert(kind.severity);
    }
    interpolates_ = slowdowns.size() > kMaxExactSlowdowns;
  }

  sim::Pace PaceOf(std::span<const sim::Impairment> impairments, int replicas) const override {
    const double shrunken = steps_.FactorOf({.count = steps_.ReplicasToSimulate(replicas)});
    double compute = 0;
    double network = 0;
    double largest = shrunken - 1;
    sim::Pace pace = {.step_time = {},
                      .culprit = largest > 0 ? -1 : static_cast<int>(impairments.size()) - 1};
    for (int i = 0; i < std::ssize(impairments); ++i) {
      const double delay = FactorOf(impairments[i], impairments) - 1;
      const Component component =
          steps_.hardware_.group(failures_->kinds[impairments[i].kind].parts).component;
      double& worst = CarriesTraffic(component) ? network : compute;
      worst = std::max(worst, delay);
      if (delay <= largest) continue;
      largest = delay;
      pace.culprit = i;
    }
    pace.step_time =
        RunDuration::Seconds(steps_.step_.result.time_s() * shrunken * (1 + compute + network));
    return pace;
  }

 private:
  static double SlowdownOf(const sim::FaultKind& kind) {
    return kind.effect == sim::Effect::kSlow ? kind.severity : 0;
  }

  // How many different parts of this one's bundle are at least as badly off.
  int CountInBundle(const sim::Impairment& one, std::span<const sim::Impairment> all) const {
    const sim::FaultKind& kind = failures_->kinds[one.kind];
    const PartGroup& group = steps_.hardware_.group(kind.parts);
    if (!CarriesTraffic(group.component)) return 1;
    std::set<int> others;
    for (const sim::Impairment& other : all) {
      const sim::FaultKind& other_kind = failures_->kinds[other.kind];
      if (other_kind.parts != kind.parts || other.part == one.part ||
          group.BundleOf(other.part) != group.BundleOf(one.part) ||
          other_kind.effect == sim::Effect::kFlap) {
        continue;
      }
      const double slowdown = SlowdownOf(other_kind);
      if (slowdown == 0 || (SlowdownOf(kind) > 0 && slowdown >= SlowdownOf(kind)))
        others.insert(other.part);
    }
    return 1 + static_cast<int>(others.size());
  }

  double FactorOf(const sim::Impairment& one, std::span<const sim::Impairment> all) const {
    const sim::FaultKind& kind = failures_->kinds[one.kind];
    State state = {kind.parts, SlowdownOf(kind), steps_.RoleOf(kind.parts, one.part),
                   CountInBundle(one, all)};
    if (state.role == kIdle) return 1;
    if (kind.effect == sim::Effect::kFlap) {
      return 1 / (1 - kind.severity + kind.severity / steps_.FactorOf(state));
    }
    if (kind.effect != sim::Effect::kSlow || !interpolates_) return steps_.FactorOf(state);
    const double below = std::floor(std::log(kind.severity) / std::log(kSlowdownGridRatio));
    const double low = state.slowdown = std::pow(kSlowdownGridRatio, below);
    const double at_low = steps_.FactorOf(state);
    const double high = state.slowdown = std::pow(kSlowdownGridRatio, below + 1);
    return std::lerp(at_low, steps_.FactorOf(state), (kind.severity - low) / (high - low));
  }

  DegradedSteps& steps_;
  std::shared_ptr<const sim::FailureModel> failures_;
  bool interpolates_ = false;
};

DegradedSteps::DegradedSteps(const schema::Scenario& scenario, const workloads::Network& network,
                             const Step& step, const JobHardware& hardware, const Options& options)
    : scenario_(scenario), network_(network), step_(step), hardware_(hardware), options_(options) {
  options_.progress = nullptr;
  options_.threads = 1;
}

std::shared_ptr<const sim::PaceModel> DegradedSteps::MakePaceModel(
    std::shared_ptr<const sim::FailureModel> failures) {
  return std::make_shared<Composer>(*this, std::move(failures));
}

// The first and the last stage have roles of their own. Those between share one if they hold
// equally many layers, and the middle one of them stands for all.
void DegradedSteps::ListRanks() {
  const int per_node = hardware_.cluster().accelerators_per_node();
  rank_on_accelerator_.assign(static_cast<size_t>(hardware_.nodes()) * per_node, -1);
  for (int rank = 0; rank < std::ssize(step_.placement); ++rank) {
    const auto accelerator = static_cast<int>(Index(step_.placement[rank]));
    rank_on_accelerator_[hardware_.PositionOf(accelerator / per_node) * per_node +
                         accelerator % per_node] = rank;
  }
  const int stages = step_.layout.pipeline;
  std::map<std::tuple<bool, bool, int64_t>, std::vector<int>> alike;
  for (int stage = 0; stage < stages; ++stage) {
    const int64_t layers =
        step_.result.layers_per_stage_size() == stages ? step_.result.layers_per_stage(stage) : 0;
    alike[{stage == 0, stage == stages - 1, layers}].push_back(stage);
  }
  role_of_stage_.resize(stages);
  for (const auto& [likeness, members] : alike) {
    for (const int stage : members) role_of_stage_[stage] = members[members.size() / 2];
  }
}

int DegradedSteps::RoleOf(int group, int part) {
  if (scenario_.job().has_step_time()) return kNoStage;
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  const int stage = StageOf(group, part);
  return stage < 0 ? stage : role_of_stage_[stage];
}

int DegradedSteps::StageOf(int group, int part) const {
  const PartGroup& parts = hardware_.group(group);
  const int position = parts.AnchorOf(part);
  if (position < 0) return kNoStage;
  const int per_node = hardware_.cluster().accelerators_per_node();
  const bool one_device = parts.component == Component::kAccelerator;
  const int first = one_device ? part : position * per_node;
  for (int at = first; at < first + (one_device ? 1 : per_node); ++at) {
    if (rank_on_accelerator_[at] >= 0) return step_.layout.StageOf(rank_on_accelerator_[at]);
  }
  return kIdle;
}

// Large rings differ little in size, so all counts with equally many microbatches share one step.
int DegradedSteps::ReplicasToSimulate(int replicas) const {
  constexpr int kAlwaysExact = 32;
  const int full = step_.layout.data;
  if (replicas == full || replicas <= kAlwaysExact || scenario_.job().has_step_time())
    return replicas;
  const int64_t batch = std::max<int64_t>(1, step_.result.microbatches()) * full;
  const int64_t each = (batch + replicas - 1) / replicas;
  const int64_t multiple = step_.replica_multiple;
  const int64_t fewest = ((batch + each - 1) / each + multiple - 1) / multiple * multiple;
  return static_cast<int>(std::min<int64_t>(fewest, replicas));
}

double DegradedSteps::FactorOf(const State& state) {
  const State healthy = {.count = step_.layout.data};
  if (state == healthy || state.slowdown == 1) return 1;
  const bool measured = scenario_.job().has_step_time();
  if (state.group < 0) {
    if (measured) return static_cast<double>(healthy.count) / state.count;
  } else if (const Component component = hardware_.group(state.group).component;
             component == Component::kJob || measured) {
    // A measured step says nothing of its traffic, so only a slowdown can tell.
    return std::max(1.0, state.slowdown);
  }
  const double healthy_s =
      scenario_.conditions().jitter() > 0 ? SecondsOf(healthy) : step_.result.time_s();
  return std::max(1.0, SecondsOf(state) / healthy_s);
}

double DegradedSteps::SecondsOf(const State& state) {
  Entry* entry = nullptr;
  {
    const std::lock_guard lock(mutex_);
    entry = &cache_[state];
  }
  std::call_once(entry->once, [&] { entry->seconds = Simulate(state); });
  return entry->seconds.value_or(step_.result.time_s());
}

absl::StatusOr<double> DegradedSteps::Simulate(const State& state) {
  if (state.group < 0) {
    if (state.count == step_.layout.data) return SimulateScenario(scenario_, false);
    ASSIGN_OR_RETURN(const schema::Scenario smaller, WithReplicas(scenario_, state.count));
    return SimulateScenario(smaller, false);
  }
  schema::Scenario degraded = scenario_;
  for (const int part : PickParts(state)) {
    AddCondition(state.group, part, state.slowdown, *degraded.mutable_conditions());
  }
  return SimulateScenario(degraded, CarriesTraffic(hardware_.group(state.group).component));
}

absl::StatusOr<double> DegradedSteps::SimulateScenario(const schema::Scenario& scenario,
                                                       bool rewired) const {
  if (!rewired) return StepSeconds(scenario, network_, options_);
  // The healthy step ran, so a step that fails with parts removed has lost a route.
  const absl::StatusOr<workloads::Network> network = BuildNetwork(scenario);
  const absl::StatusOr<double> seconds =
      network.ok() ? StepSeconds(scenario, *network, options_) : network.status();
  if (absl::IsInvalidArgument(seconds.status())) return INFINITY;
  return seconds;
}

// Parts of the first bundle that has enough in that role, spread over it as chance would.
std::vector<int> DegradedSteps::PickParts(const State& state) const {
  const PartGroup& group = hardware_.group(state.group);
  std::map<int, std::vector<int>> bundles;
  for (int part = 0; part < hardware_.parts()[state.group].count(); ++part) {
    bundles[group.BundleOf(part)].push_back(part);
  }
  std::vector<int> best;
  int best_distance = INT32_MAX;
  for (const auto& [bundle, parts] : bundles) {
    if (std::ssize(parts) < state.count) continue;
    for (size_t first = 0; first < (state.count == 1 ? parts.size() : 1); ++first) {
      const int stage = StageOf(state.group, parts[first]);
      const int distance = stage == kIdle ? INT32_MAX : std::abs(stage - state.role);
      if (distance >= best_distance) continue;
      best_distance = distance;
      best.clear();
      for (int i = 0; i < state.count; ++i)
        best.push_back(parts[first + i * parts.size() / state.count]);
    }
    if (best_distance == 0) break;
  }
  return best;
}

void DegradedSteps::AddCondition(int group, int part, double slowdown,
                                 schema::Conditions& conditions) const {
  const PartGroup& parts = hardware_.group(group);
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

absl::StatusOr<double> DegradedSteps::SimulateDirectly(
    const sim::FailureModel& failures, std::span<const sim::Impairment> impairments) {
  std::call_once(ranks_listed_, [&] { ListRanks(); });
  schema::Scenario degraded = scenario_;
  for (const sim::Impairment& impairment : impairments) {
    const sim::FaultKind& kind = failures.kinds[impairment.kind];
    GOODPUT_CHECK(kind.effect != sim::Effect::kFlap);
    AddCondition(kind.parts, impairment.part, kind.severity, *degraded.mutable_conditions());
  }
  ASSIGN_OR_RETURN(const double seconds, SimulateScenario(degraded, true));
  return seconds / SecondsOf({.count = step_.layout.data});
}

absl::Status DegradedSteps::status() const {
  for (const auto& [state, entry] : cache_) {
    if (entry.seconds.ok()) continue;
    if (state.group >= 0 || !absl::IsInvalidArgument(entry.seconds.status()))
      return entry.seconds.status();
    return BadInput("recovery.when_empty", "the job cannot shrink to ", state.count,
                    " replicas: ", entry.seconds.status().message());
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
