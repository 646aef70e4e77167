// From the `scheduler` section to its rules.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "absl/strings/match.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/fleet/choices.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"

namespace goodputsim::scenarios {
namespace {

constexpr int kMostListedGroups = 1000;
constexpr size_t kMostPartitions = 100;
constexpr int kMostWindows = 100;

std::vector<int32_t> ScaleUpDomainsOfNodes(const topology::Cluster& cluster) {
  std::vector<int32_t> groups;
  const auto domain_of = [&](int node) {
    return cluster.ScaleUpDomain(MakeId<AcceleratorId>(node * cluster.accelerators_per_node()));
  };
  for (int node = 0; node < cluster.nodes(); ++node)
    groups.push_back(node == 0 ? 0 : groups.back() + (domain_of(node) != domain_of(node - 1)));
  return groups;
}

std::vector<int32_t> Joined(std::vector<int32_t> groups, int64_t together) {
  for (int32_t& group : groups) group = static_cast<int32_t>(group / together);
  return groups;
}

absl::StatusOr<std::vector<std::vector<int32_t>>> LevelsOfBlocks(const ResolvedFleet& fleet) {
  const auto& sizes = fleet.scenario.scheduler().block_sizes();
  std::vector<std::vector<int32_t>> levels;
  std::vector<int32_t> nodes(fleet.model.nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (int i = 0; i < sizes.size(); ++i) {
    if (i > 0 && (sizes[i] <= sizes[i - 1] || sizes[i] % sizes[i - 1] != 0)) {
      return BadInput("scheduler.block_sizes", "each is a larger multiple of the one before, such ",
                      "as [18, 36, 72], but ", sizes[i], " follows ", sizes[i - 1], ".");
    }
    levels.push_back(Joined(nodes, sizes[i]));
  }
  if (levels.empty()) {
    std::vector<int32_t> domains = ScaleUpDomainsOfNodes(fleet.cluster());
    levels = {domains != nodes ? domains : fleet.levels.groups_of_nodes().front()};
    while (std::ranges::max(levels.back()) > 0) levels.push_back(Joined(levels.back(), 2));
  }
  if (std::ranges::max(levels.back()) > 0) levels.emplace_back(nodes.size(), 0);
  return levels;
}

absl::Status ResolvePlacementRules(ResolvedFleet& fleet) {
  const schema::Scheduler& given = fleet.scenario.scheduler();
  const auto kind = ChoiceOf<FleetPlacement>(given.placement());
  if (kind != FleetPlacement::kBlock && !given.block_sizes().empty()) {
    return BadInput("scheduler.block_sizes", "it applies to the placement block. Set ",
                    "scheduler.placement to that, or remove it.");
  }
  if (kind == FleetPlacement::kBestFit) return absl::OkStatus();
  sim::PlacementRules& rules = fleet.model.rules.placement;
  rules.kind = kind == FleetPlacement::kTree ? sim::PlacementRules::Kind::kTree
                                             : sim::PlacementRules::Kind::kBlock;
  std::vector<std::vector<int32_t>> levels = fleet.levels.groups_of_nodes();
  if (kind == FleetPlacement::kBlock) {
    ASSIGN_OR_RETURN(levels, LevelsOfBlocks(fleet));
  }
  for (std::vector<int32_t>& level : levels)
    rules.levels.push_back(sim::NodeLevel::Of(std::move(level)));
  return absl::OkStatus();
}

absl::StatusOr<int32_t> PartitionOn(const std::string& key, const std::string& hosts,
                                    std::map<std::vector<int32_t>, int32_t>& partitions,
                                    ResolvedFleet& fleet) {
  ASSIGN_OR_RETURN(std::vector<int32_t> nodes, NodesInList(fleet.cluster(), key, hosts));
  const auto [entry, added] = partitions.try_emplace(std::move(nodes), partitions.size() + 1);
  if (partitions.size() > kMostPartitions)
    return BadInput(key, "there are more than ", kMostPartitions, " partitions. Merge some.");
  std::vector<int32_t>& of_node = fleet.model.rules.partition_of_node;
  of_node.resize(fleet.model.nodes);
  for (const int32_t node : entry->first) {
    if (added && of_node[node] != 0) {
      return BadInput(key, fleet.cluster().NameOfNode(node), " is in another group's partition ",
                      "too. Give two groups the same nodes, or none in common.");
    }
    of_node[node] = entry->second;
  }
  return entry->second;
}

absl::Status ResolveGroups(ResolvedFleet& fleet) {
  const auto& groups = fleet.scenario.scheduler().groups();
  if (groups.size() > kMostListedGroups)
    return BadInput("scheduler.groups", "there are more than ", kMostListedGroups, ". Merge some.");
  std::map<std::vector<int32_t>, int32_t> partitions;
  const auto accelerators = [&](double nodes) {
    return std::llround(nodes * fleet.model.accelerators_per_node);
  };
  for (const schema::FleetGroup& group : groups) {
    const std::string key = absl::StrCat("scheduler.groups[", fleet.groups.size() - 1, "]");
    if (std::ranges::any_of(fleet.groups, [&](const std::string& other) {
          return absl::EqualsIgnoreCase(other, group.name());
        }))
      return BadInput(key + ".name", "it is empty, or another group has it. Give each its own.");
    if (!group.has_quota() && (group.has_borrow() || group.has_lend())) {
      return BadInput(key + (group.has_borrow() ? ".borrow" : ".lend"),
                      "it needs a quota. Give the group one, or remove it.");
    }
    if (group.lend() > group.quota())
      return BadInput(key + ".lend", "it is more than the group's quota. Lower it.");
    fleet.groups.push_back(group.name());
    sim::GroupRules& rules = fleet.model.rules.groups.emplace_back();
    if (group.has_share()) rules.share = group.share();
    if (group.has_quota()) rules.quota = {accelerators(group.quota())};
    if (group.has_borrow()) rules.quota->borrow = accelerators(group.borrow());
    if (group.has_lend()) rules.quota->lend = accelerators(group.lend());
    if (!group.has_hosts()) continue;
    ASSIGN_OR_RETURN(rules.partition,
                     PartitionOn(key + ".hosts", group.hosts(), partitions, fleet));
  }
  return absl::OkStatus();
}

absl::Status ResolveMaintenance(ResolvedFleet& fleet) {
  const auto& given = fleet.scenario.scheduler().maintenance();
  if (given.size() > kMostWindows) {
    return BadInput("scheduler.maintenance", "there are more than ", kMostWindows,
                    " windows. Use `every` for those that recur.");
  }
  std::vector<sim::MaintenanceWindow>& windows = fleet.model.rules.maintenance;
  for (const schema::Maintenance& one : given) {
    const std::string key = absl::StrCat("scheduler.maintenance[", windows.size(), "]");
    if (one.has_every() && one.every() <= one.duration())
      return BadInput(key + ".every",
                      "the nodes would never open. Make it longer than `duration`.");
    sim::MaintenanceWindow window = {RunDuration::Seconds(one.start()),
                                     RunDuration::Seconds(one.duration())};
    if (one.has_every()) window.every = RunDuration::Seconds(one.every());
    window.nodes.resize(fleet.model.nodes);
    std::iota(window.nodes.begin(), window.nodes.end(), 0);
    if (one.has_hosts()) {
      ASSIGN_OR_RETURN(window.nodes, NodesInList(fleet.cluster(), key + ".hosts", one.hosts()));
    }
    windows.push_back(std::move(window));
  }
  return absl::OkStatus();
}

sim::PreemptionRules PreemptionRulesOf(const schema::Preemption& given) {
  using enum PreemptsWhen;
  const PreemptsWhen when = given.has_when() ? ChoiceOf<PreemptsWhen>(given.when()) : kBoth;
  return {.by_priority = when == kPriority || when == kBoth,
          .by_quota = when == kQuota || when == kBoth,
          .grace = RunDuration::Seconds(given.grace()),
          .min_run = RunDuration::Seconds(given.min_run()),
          .cancels = Is(given.victims(), Victims::kCancel),
          .youngest_first = Is(given.order(), VictimOrder::kYoungest)};
}

sim::PriorityRules PriorityRulesOf(const schema::Scheduler& scheduler) {
  const schema::PriorityWeights& given = scheduler.weights();
  const bool has_shares = std::ranges::any_of(scheduler.groups(), &schema::FleetGroup::has_share);
  sim::PriorityRules rules = {
      .fair_share = given.has_fair_share() ? given.fair_share() : has_shares,
      .age = given.age(),
      .size = given.size()};
  if (given.has_half_life()) rules.half_life_s = given.half_life();
  if (given.has_max_age()) rules.max_age_s = given.max_age();
  return rules;
}

}  // namespace

absl::StatusOr<std::vector<int32_t>> NodesInList(const topology::Cluster& cluster,
                                                 const std::string& key, const std::string& list) {
  int64_t room = kMaxHostListNames;
  ASSIGN_OR_RETURN(const std::vector<int> listed, FindListedNodes(cluster, key, list, room));
  const std::set<int32_t> nodes(listed.begin(), listed.end());
  if (nodes.empty()) return BadInput(key, "it names no node. Write a list such as node[0-3].");
  return std::vector<int32_t>(nodes.begin(), nodes.end());
}

absl::Status ResolveScheduler(ResolvedFleet& fleet) {
  constexpr int64_t kConservativeDepth = 100;
  const schema::Scheduler& given = fleet.scenario.scheduler();
  sim::SchedulerRules& rules = fleet.model.rules;
  rules.policy = sim::FindSchedulingPolicy(given.policy());
  if (rules.policy == nullptr) return BadInput("scheduler.policy", "there is none such. Use fifo.");
  rules.period = RunDuration::Seconds(given.period());
  const schema::Backfill& backfill = given.backfill();
  if (rules.policy == &sim::kConservative) rules.backfill.depth = kConservativeDepth;
  if (backfill.has_depth()) rules.backfill.depth = backfill.depth();
  if (backfill.has_window()) rules.backfill.window = RunDuration::Seconds(backfill.window());
  rules.backfill.period = RunDuration::Seconds(backfill.period());
  rules.backfill.resolution = RunDuration::Seconds(backfill.resolution());
  rules.priorities = PriorityRulesOf(given);
  if (given.has_preemption()) rules.preemption = PreemptionRulesOf(given.preemption());
  rules.failed_jobs_keep_nodes = Is(given.on_failure(), OnFailure::kKeepNodes);
  rules.requeue_delay = RunDuration::Seconds(given.requeue_delay());
  rules.stops_at_limit = Is(given.at_limit(), AtLimit::kStop);
  RETURN_IF_ERROR(ResolvePlacementRules(fleet));
  RETURN_IF_ERROR(ResolveGroups(fleet));
  return ResolveMaintenance(fleet);
}

}  // namespace goodputsim::scenarios
