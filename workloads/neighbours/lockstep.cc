#include "workloads/neighbours/lockstep.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "sim/base/hash.h"

namespace goodputsim::workloads {
namespace {

// Groups that are busy for less than this share of the step are alike wherever they lie.
constexpr double kLightShare = 0.015;
// A job with fewer ranks is quick enough as it is.
constexpr size_t kLeastRanksForLight = 32;

class LockstepFinder {
 public:
  LockstepFinder(const sim::Workload& workload, const RoutedTraffic& routed,
                 std::span<const AcceleratorId> placement, const SharedFabric& fabric)
      : workload_(workload),
        usage_(routed.usage),
        traffic_(routed.traffic),
        placement_(placement),
        fabric_(fabric),
        sum_(routed.traffic.system.links().size()) {}

  Lockstep Find() {
    for (const sim::Rank& rank : workload_.ranks) {
      ranks_.push_back(StableHash(rank.program, std::bit_cast<uint64_t>(rank.slowdown),
                                  std::bit_cast<uint64_t>(rank.load)));
    }
    for (size_t group = 0; group < workload_.group_count(); ++group)
      groups_.push_back(HashTransfers(group));
    const Lockstep coarse = Refine();
    std::vector<std::vector<uint32_t>> classes(coarse.groups.first.size());
    for (uint32_t group = 0; group < groups_.size(); ++group)
      classes[coarse.groups.class_of[group]].push_back(group);
    const double light_s =
        ranks_.size() < kLeastRanksForLight ? 0 : kLightShare * LeastStepSeconds(workload_);
    for (const std::vector<uint32_t>& alike : classes) {
      if (alike.size() == 1 || BusySeconds(alike) < light_s) continue;
      SplitByPlace(alike);
    }
    return Refine();
  }

 private:
  // Equal for groups whose flows can be added up.
  uint64_t HashTransfers(size_t group) const {
    const bool congests = traffic_.system.congestion().model != sim::Congestion::Model::kNone;
    const auto on_scale_up = [&](const sim::LinkShare& share) {
      return fabric_.cluster.IsScaleUp(share.link);
    };
    uint64_t hash = 0;
    std::optional<size_t> first_route;
    for (const sim::RoutedTransfer& routed :
         traffic_.group_transfers[group].Of(traffic_.transfers)) {
      if (!routed.connections.empty()) return StableHash(group);
      hash = StableHash(hash, routed.transfer);
      for (const sim::Phase& phase : routed.phases.Of(traffic_.phases)) {
        if (congests && !std::ranges::all_of(traffic_.system.shares(phase.route), on_scale_up))
          return StableHash(group);
        if (!first_route) first_route = Index(phase.route);
        hash = StableHash(hash, Index(phase.route) - *first_route, RoundedBits(phase.bytes));
      }
    }
    return hash;
  }

  // In a step, if the groups send at the same times.
  double BusySeconds(std::span<const uint32_t> groups) {
    sum_.Clear();
    double busy_s = 0;
    for (const uint32_t group : groups) {
      double own_s = 0;
      ForEachFlow(workload_, usage_, traffic_, group, [&](const sim::Phase& phase, double times) {
        own_s += times * (phase.latency + traffic_.SoloTime(phase)).seconds();
        for (const sim::LinkShare& share : traffic_.system.shares(phase.route)) {
          if (!fabric_.cluster.IsScaleUp(share.link))
            sum_.Add(share.link, times * phase.bytes * share.weight);
        }
      });
      busy_s = std::max(busy_s, own_s);
    }
    for (const auto [link, bytes] : sum_.shares())
      busy_s = std::max(busy_s, bytes / traffic_.system.links()[Index(link)].limit().bytes_per_s());
    return busy_s;
  }

  struct Place {
    double busy_s = 0;
    uint64_t nodes = 0;    // These two are hashes.
    uint64_t links = 0;    // Of those that set it apart from other groups on its nodes.
    bool spreads = false;  // Over cables of the fabric that can fill.
  };

  Place PlaceOf(size_t group) const {
    Place place;
    ForEachFlow(workload_, usage_, traffic_, group, [&](const sim::Phase& phase, double times) {
      place.busy_s += times * (phase.latency + traffic_.SoloTime(phase)).seconds();
      for (const auto [link, weight] : traffic_.system.shares(phase.route)) {
        const bool binds =
            fabric_.cluster.IsOnFabric(link) && traffic_.system.links()[Index(link)].can_bind;
        if (fabric_.has_background[Index(link)] || (binds && hashes_)) {
          place.links += StableHash(link, RoundedBits(weight));
        } else if (binds) {
          place.spreads = true;
        }
      }
    });
    const size_t per_node = fabric_.cluster.accelerators_per_node();
    for (const sim::Member& member : workload_.MembersOf(group))
      place.nodes = StableHash(place.nodes, Index(placement_[Index(member.rank)]) / per_node);
    return place;
  }

  // Groups on the same nodes stay together, even if a node's NICs are on two leaves.
  void SplitByPlace(std::span<const uint32_t> groups) {
    std::vector<Place> places;
    absl::flat_hash_set<uint64_t> spreading;
    for (const uint32_t group : groups) {
      places.push_back(PlaceOf(group));
      if (places.back().spreads) spreading.insert(places.back().nodes);
    }
    constexpr int kRoughPace = 20;
    for (size_t at = 0; at < groups.size(); ++at) {
      const auto [busy_s, nodes, links, spreads] = places[at];
      groups_[groups[at]] += spreading.contains(nodes)
                                 ? StableHash(links, nodes, PaceBits(busy_s) / kRoughPace)
                                 : StableHash(links, PaceBits(busy_s));
    }
  }

  // Ranks and groups mix in one another's colours, until no class splits any more.
  Lockstep Refine() {
    for (size_t classes = 0;;) {
      for (size_t group = 0; group < groups_.size(); ++group) {
        groups_[group] = Scramble(groups_[group]);
        for (const auto [rank, port] : workload_.MembersOf(group))
          groups_[group] += Scramble(ranks_[Index(rank)] + port * kHashStep);
      }
      for (uint64_t& rank : ranks_) rank = Scramble(rank);
      for (size_t group = 0; group < groups_.size(); ++group) {
        for (const auto [rank, port] : workload_.MembersOf(group))
          ranks_[Index(rank)] += Scramble(groups_[group] + port * kHashStep);
      }
      sim::Partition ranks = sim::PartitionBy(ranks_);
      if (std::exchange(classes, ranks.first.size()) == ranks.first.size())
        return {std::move(ranks), sim::PartitionBy(groups_)};
    }
  }

  const sim::Workload& workload_;
  const sim::Usage& usage_;
  const sim::Traffic& traffic_;
  std::span<const AcceleratorId> placement_;
  const SharedFabric& fabric_;
  const bool hashes_ = fabric_.cluster.spec().fabric.routing == topology::Routing::kEcmp;
  sim::ShareSum sum_;
  std::vector<uint64_t> ranks_;
  std::vector<uint64_t> groups_;
};

sim::Partition EachAlone(size_t count) {
  std::vector<uint32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return {all, all, std::vector<uint32_t>(count, 1)};
}

}  // namespace

Lockstep Lockstep::None(const sim::Workload& workload) {
  return {EachAlone(workload.ranks.size()), EachAlone(workload.group_count())};
}

Lockstep FindLockstep(const sim::Workload& workload, const RoutedTraffic& routed,
                      std::span<const AcceleratorId> placement, const SharedFabric& fabric) {
  return LockstepFinder(workload, routed, placement, fabric).Find();
}

double LeastStepSeconds(const sim::Workload& workload) {
  double least_s = 0;
  for (const sim::Program& program : workload.programs) {
    std::vector<double> block_s;
    for (const sim::Block& block : program.blocks) {
      block_s.push_back(0);
      for (const sim::Operation& operation : block.operations)
        block_s.back() += operation.time.seconds();
    }
    for (const std::vector<sim::Call>& stream : program.streams) {
      double stream_s = 0;
      for (const sim::Call& call : stream) stream_s += call.repeat * block_s[call.block];
      least_s = std::max(least_s, stream_s);
    }
  }
  return least_s;
}

}  // namespace goodputsim::workloads
