#include "workloads/neighbours/placed_step.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/base/hash.h"
#include "sim/executor/folding.h"
#include "topology/cluster/likeness.h"
#include "workloads/neighbours/joint_traffic.h"
#include "workloads/neighbours/lockstep.h"
#include "workloads/neighbours/longer_layers.h"
#include "workloads/neighbours/private_work.h"

namespace goodputsim::workloads {
namespace {

// Makes a step's traffic from that on the cluster's links: one flow for each class of groups.
class TrafficMerger {
 public:
  // `own_nodes` is by node. Without `reduces`, every link that is used stays a link of its own.
  TrafficMerger(const sim::Traffic& full, const SharedFabric& fabric, std::vector<bool> own_nodes,
                bool reduces, PlacedStep& step)
      : full_(full),
        fabric_(fabric),
        own_nodes_(std::move(own_nodes)),
        reduces_(reduces),
        congests_(full.system.congestion().model != sim::Congestion::Model::kNone),
        step_(step),
        sum_(full.system.links().size()),
        used_(full.system.links().size()) {}

  void Merge(const sim::Partition& groups) {
    std::vector<std::vector<uint32_t>> classes(groups.first.size());
    for (uint32_t group = 0; group < groups.class_of.size(); ++group)
      classes[groups.class_of[group]].push_back(group);
    for (const std::vector<uint32_t>& alike : classes) AddGroup(alike);
    for (sim::Phase flow : full_.background) {
      flow.route = AddRoute({&flow.route, 1});
      step_.traffic.background.push_back(flow);
    }
    WriteSystem(ChooseLinks());
  }

 private:
  struct Route {
    sim::RouteId first;  // Of those that it stands for.
    sim::Range shares;   // Their links are places in used_.
    Bandwidth rate;      // Alone or, under a model of congestion, as its senders push.
  };
  struct UsedLink {
    double peak = 0;
    double of_last_owner = 0;
    int32_t last_owner = -1;
    uint64_t users = 0;  // A hash of its routes and their weights.
    std::optional<LinkId> own;
    bool is_first = false;  // Of those that `own` stands for.
  };

  void AddGroup(std::span<const uint32_t> alike) {
    sim::Traffic& traffic = step_.traffic;
    const uint32_t first_transfer = sim::NextIndex(traffic.transfers);
    absl::flat_hash_map<sim::RouteId, sim::RouteId> merged;
    const sim::Range transfers = full_.group_transfers[alike.front()];
    for (uint32_t t = 0; t < transfers.size(); ++t) {
      sim::RoutedTransfer routed = full_.transfers[transfers.begin + t];
      const uint32_t first_phase = sim::NextIndex(traffic.phases);
      for (uint32_t p = 0; p < routed.phases.size(); ++p) {
        sim::Phase phase = full_.phases[routed.phases.begin + p];
        routes_in_hand_.clear();
        for (const uint32_t group : alike) {
          const sim::Phase& other =
              full_
                  .phases[full_.transfers[full_.group_transfers[group].begin + t].phases.begin + p];
          phase.latency = std::max(phase.latency, other.latency);
          phase.max_rate = std::min(phase.max_rate, other.max_rate);
          routes_in_hand_.push_back(other.route);
        }
        const auto [entry, added] = merged.try_emplace(phase.route);
        if (added) entry->second = AddRoute(routes_in_hand_);
        phase.route = entry->second;
        traffic.phases.push_back(phase);
      }
      routed.phases = {first_phase, sim::NextIndex(traffic.phases)};
      routed.connections = AddConnections(routed.connections);
      traffic.transfers.push_back(routed);
    }
    traffic.group_transfers.push_back({first_transfer, sim::NextIndex(traffic.transfers)});
  }

  sim::Range AddConnections(sim::Range connections) {
    sim::Traffic& traffic = step_.traffic;
    const uint32_t first = sim::NextIndex(traffic.connections);
    for (sim::Connection connection : connections.Of(full_.connections)) {
      connection.message.route = AddRoute({&connection.message.route, 1});
      const uint32_t first_input = sim::NextIndex(traffic.inputs);
      for (const sim::Input& input : connection.inputs.Of(full_.inputs))
        traffic.inputs.push_back({input.connection - connections.begin + first, input.lead});
      connection.inputs = {first_input, sim::NextIndex(traffic.inputs)};
      traffic.connections.push_back(connection);
    }
    return {first, sim::NextIndex(traffic.connections)};
  }

  sim::RouteId AddRoute(std::span<const sim::RouteId> alike) {
    const sim::FlowSystem& system = full_.system;
    Bandwidth rate = Bandwidth::Unlimited();
    sum_.Clear();
    for (const sim::RouteId route : alike) {
      rate = std::min(rate, congests_ ? system.source_rate(route) : system.solo_rate(route));
      for (const auto [link, weight] : system.shares(route)) {
        if (congests_ || system.links()[Index(link)].can_bind) sum_.Add(link, weight);
      }
    }
    if (alike.size() > 1) rate = std::min(rate, system.SoloRateOn(sum_.shares()));
    if (routes_.empty() || system.owner(routes_.back().first) != system.owner(alike.front()))
      ++owner_;
    owners_.push_back(owner_);
    const uint32_t first_share = sim::NextIndex(shares_);
    for (const auto [link, weight] : sum_.shares()) {
      used_.Add(link, 0);
      const size_t place = used_.PositionOf(link);
      if (place == links_.size()) links_.emplace_back();
      UsedLink& used = links_[place];
      if (std::exchange(used.last_owner, owner_) != owner_) used.of_last_owner = 0;
      const double load = weight * rate.bytes_per_s();
      if (load > used.of_last_owner) used.peak += load - std::exchange(used.of_last_owner, load);
      used.users = Scramble(used.users + routes_.size() * kHashStep) + RoundedBits(weight);
      shares_.push_back({MakeId<LinkId>(place), weight});
    }
    routes_.push_back({alike.front(), {first_share, sim::NextIndex(shares_)}, rate});
    return MakeId<sim::RouteId>(routes_.size() - 1);
  }

  std::vector<sim::Link> ChooseLinks() {
    const topology::Cluster& cluster = fabric_.cluster;
    const topology::NodeLinks node_links(cluster);
    std::vector<sim::Link> links;
    absl::flat_hash_map<uint64_t, LinkId> alike;
    for (size_t place = 0; place < links_.size(); ++place) {
      UsedLink& used = links_[place];
      const LinkId id = used_.shares()[place].link;
      const sim::Link& link = cluster.links()[Index(id)];
      const double capacity = link.capacity.bytes_per_s();
      const bool of_own_node = node_links.Holds(id) && own_nodes_[node_links.PlaceOf(id).node];
      const bool is_open = !of_own_node || fabric_.has_background[Index(id)];
      const bool is_distinct = !reduces_ || (congests_ && !cluster.IsScaleUp(id));
      constexpr double kRounding = 1e-10;
      if (!is_open && !is_distinct && used.peak <= capacity * (1 + kRounding)) continue;
      const uint64_t hash =
          is_distinct ? place : StableHash(used.users, RoundedBits(capacity), is_open);
      const auto [entry, added] = alike.try_emplace(hash, MakeId<LinkId>(links.size()));
      if (added) {
        links.push_back(link);
        step_.demands.push_back({.peak = used.peak / link.limit().bytes_per_s(),
                                 .is_scale_up = cluster.IsScaleUp(id) && !is_open});
      }
      used.own = entry->second;
      used.is_first = added;
      if (is_open) step_.open_links.push_back({id, entry->second, of_own_node});
    }
    return links;
  }

  void WriteSystem(std::vector<sim::Link> links) {
    sim::FlowSystem& system = step_.traffic.system;
    system = sim::FlowSystem(std::move(links));
    system.SetCongestion(full_.system.congestion());
    const auto own = [&](LinkId link) { return links_[used_.PositionOf(link)].own.value(); };
    std::vector<sim::LinkShare> shares;
    std::vector<sim::Turn> turns;
    for (size_t index = 0; index < routes_.size(); ++index) {
      const Route& route = routes_[index];
      shares.clear();
      for (const auto [place, weight] : route.shares.Of(shares_)) {
        const UsedLink& used = links_[Index(place)];
        if (used.is_first) shares.push_back({*used.own, weight});
      }
      system.Add(shares, owners_[index], route.rate);
      if (!congests_) continue;
      turns.clear();
      for (const sim::Turn& turn : full_.system.turns(route.first))
        turns.push_back({own(turn.from), own(turn.to), turn.weight});
      system.SetPassage(full_.system.window_bytes(route.first), turns);
    }
  }

  const sim::Traffic& full_;
  const SharedFabric& fabric_;
  const std::vector<bool> own_nodes_;
  const bool reduces_;
  const bool congests_;
  PlacedStep& step_;
  sim::ShareSum sum_;
  sim::ShareSum used_;  // Numbers the links that are used.
  std::vector<UsedLink> links_;
  std::vector<Route> routes_;
  std::vector<int32_t> owners_;
  std::vector<sim::LinkShare> shares_;
  std::vector<sim::RouteId> routes_in_hand_;
  int32_t owner_ = -1;
};

void AddTimesOfLinks(PlacedStep& step) {
  const sim::FlowSystem& system = step.traffic.system;
  const auto add = [&](const sim::Phase& phase, double times) {
    const double solo_s = times * step.traffic.SoloTime(phase).seconds();
    for (const sim::LinkShare& share : system.shares(phase.route)) {
      LinkDemand& demand = step.demands[Index(share.link)];
      demand.full_s += times * phase.bytes / system.SoloRateOn(share).bytes_per_s();
      demand.crossed_s += solo_s;
    }
  };
  for (size_t group = 0; group < step.workload.group_count(); ++group)
    ForEachFlow(step.workload, step.usage, step.traffic, group, add);
  for (const sim::Phase& flow : step.traffic.background) add(flow, 1);
}

// The reference's network with only its own streams, which follow its ranks to their new places.
Network NetworkAt(const PreparedStep& reference, std::span<const AcceleratorId> placement) {
  Network network = {reference.cluster(), reference.network().library};
  const int per_node = network.cluster.accelerators_per_node();
  const std::span<const AcceleratorId> before = reference.site().placement;
  absl::flat_hash_map<int, int> nodes;
  for (size_t rank = 0; rank < std::min(before.size(), placement.size()); ++rank)
    nodes[static_cast<int>(before[rank]) / per_node] = static_cast<int>(placement[rank]) / per_node;
  for (BackgroundFlow flow : reference.network().background) {
    if (flow.purpose == BackgroundFlow::Purpose::kOther) continue;
    AcceleratorId& end = flow.purpose == BackgroundFlow::Purpose::kInput ? flow.to : flow.from;
    const auto node = nodes.find(static_cast<int>(end) / per_node);
    if (node == nodes.end()) continue;
    end = MakeId<AcceleratorId>(node->second * per_node + static_cast<int>(end) % per_node);
    if (network.cluster.ScaleUpDomain(flow.from) != network.cluster.ScaleUpDomain(flow.to))
      network.background.push_back(flow);
  }
  return network;
}

int64_t CountShares(const sim::FlowSystem& system) {
  int64_t shares = 0;
  for (size_t route = 0; route < system.route_count(); ++route)
    shares += std::ssize(system.shares(MakeId<sim::RouteId>(route)));
  return shares;
}

uint64_t HashPrograms(const PlacedStep& step) {
  const sim::Workload& workload = step.workload;
  uint64_t hash = 0;
  if (step.input) {
    hash = StableHash(RoundedBits(step.input->read_s), RoundedBits(step.input->latency_s),
                      step.input->prefetch);
  }
  for (const sim::Program& program : workload.programs) {
    for (const sim::Port& port : program.ports) hash = StableHash(hash, port.receives_only);
    for (const sim::Block& block : program.blocks) {
      hash = StableHash(hash, block.operations.size());
      for (const sim::Operation& one : block.operations) {
        hash = StableHash(hash, one.kind, one.scales_with_load, one.target, one.argument,
                          one.time.ticks());
      }
    }
    for (const std::vector<sim::Call>& stream : program.streams) {
      hash = StableHash(hash, stream.size());
      for (const sim::Call& call : stream) hash = StableHash(hash, call.block, call.repeat);
    }
  }
  for (const int32_t transfer : step.usage.canonical_transfer) hash = StableHash(hash, transfer);
  for (const sim::Rank& rank : workload.ranks)
    hash = StableHash(hash, rank.program, RoundedBits(rank.slowdown), RoundedBits(rank.load));
  for (const auto [rank, port] : workload.members) hash = StableHash(hash, rank, port);
  for (const int64_t begin : workload.group_begin) hash = StableHash(hash, begin);
  return hash;
}

void ShortenPrograms(PlacedStep& step) {
  CollapsePrivateWork(step.usage, step.traffic, step.workload);
  step.usage = sim::CountUsage(step.workload).value();
  step.programs_hash = HashPrograms(step);
}

}  // namespace

size_t PlacedStep::Bytes() const {
  constexpr size_t kOfAnItem = 64;
  size_t items = workload.ranks.size() + workload.group_count() + traffic.phases.size() +
                 traffic.connections.size() + traffic.system.route_count() + demands.size();
  size_t small_items = CountShares(traffic.system) + open_links.size() + workload.members.size();
  for (const sim::Program& program : workload.programs) {
    items += program.ports.size() + program.blocks.size();
    for (const sim::Block& block : program.blocks) small_items += block.operations.size();
    for (const std::vector<sim::Call>& stream : program.streams) small_items += stream.size();
  }
  return items * kOfAnItem + small_items * sizeof(sim::Operation);
}

absl::StatusOr<SharedFabric> SharedFabric::Of(const Network& network) {
  const topology::Cluster& cluster = network.cluster;
  const size_t links = cluster.links().size();
  SharedFabric fabric = {cluster, {}, std::vector<bool>(links)};
  Network others = network;
  std::erase_if(others.background, [](const BackgroundFlow& flow) {
    return flow.purpose != BackgroundFlow::Purpose::kOther;
  });
  ASSIGN_OR_RETURN(const RoutedTraffic routed,
                   RouteTraffic({}, others, {}, {.watches_links = true}));
  TrafficMerger(routed.traffic, fabric, std::vector<bool>(cluster.nodes()), /*reduces=*/false,
                fabric.background)
      .Merge({});
  for (const PlacedStep::OpenLink& open : fabric.background.open_links)
    fabric.has_background[Index(open.link)] = true;
  return fabric;
}

absl::StatusOr<PlacedStep> PlaceStep(const PreparedStep& reference, const Job& job,
                                     std::span<const AcceleratorId> placement,
                                     const SharedFabric& fabric, const ExecutionOptions& options) {
  const Network network = NetworkAt(reference, placement);
  Warnings known;  // From the reference.
  ASSIGN_OR_RETURN(sim::Workload workload, job.Build({network, placement}, known));
  reference.conditions().SetSlowdowns(job, placement, {}, workload.ranks);
  ASSIGN_OR_RETURN(RoutedTraffic routed,
                   RouteTraffic(workload, network, placement,
                                {.per_message = options.per_message, .watches_links = true}));
  const Lockstep lockstep =
      options.fold ? FindLockstep(workload, routed, placement, fabric) : Lockstep::None(workload);
  std::vector<bool> own_nodes(fabric.cluster.nodes());
  for (const AcceleratorId place : placement)
    own_nodes[Index(place) / fabric.cluster.accelerators_per_node()] = true;

  PlacedStep step;
  step.work = CountShares(routed.traffic.system) / 10 + std::ssize(fabric.has_background) / 100;
  step.input = job.spec().input;
  step.workload = sim::FoldWorkload(workload, lockstep.ranks, lockstep.groups);
  step.usage = std::move(routed.usage);
  TrafficMerger(routed.traffic, fabric, std::move(own_nodes), options.fold, step)
      .Merge(lockstep.groups);
  AddTimesOfLinks(step);
  if (options.fold) ShortenPrograms(step);
  return step;
}

std::optional<PlacedStep> WithFreeScaleUp(const PlacedStep& step) {
  const sim::FlowSystem& system = step.traffic.system;
  if (std::ranges::none_of(step.demands, &LinkDemand::is_scale_up)) return std::nullopt;
  PlacedStep free = step;
  free.traffic.system = sim::FlowSystem({system.links().begin(), system.links().end()});
  free.traffic.system.SetCongestion(system.congestion());
  LinkMap kept(step.demands.size());
  for (size_t link = 0; link < kept.size(); ++link) {
    if (!step.demands[link].is_scale_up) kept[link] = {MakeId<LinkId>(link)};
  }
  AppendRoutes(system, kept, free.traffic.system);
  ShortenPrograms(free);
  return free;
}

std::optional<PlacedStep> WithLongerLayers(const PlacedStep& step) {
  PlacedStep longer = step;
  if (!LengthenLayers(longer)) return std::nullopt;
  longer.usage = sim::CountUsage(longer.workload).value();
  longer.programs_hash = HashPrograms(longer);
  return longer;
}

}  // namespace goodputsim::workloads
