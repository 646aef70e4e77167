#include "sim/gangs/bundled_traffic.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "sim/gangs/surroundings.h"

namespace goodputsim::sim {
namespace {

// Strands whose times differ by less than this share are alike.
constexpr double kAlike = 0.002;
// A slot is at most so small a part of the mean flow, and of all the flows of the mean group.
constexpr double kSlotsPerFlow = 32;
constexpr double kSlotsPerGroup = 4096;
// Traffic within layers follows other transfers so closely that it would often enter late.
constexpr double kFinerForLayers = 4;

// Sets what follows from the number of transfers and their times alone.
void CountTransfers(const Workload& workload, const Usage& usage, const Traffic& traffic,
                    BundledTraffic& bundled) {
  double flows = 0;
  double flow_ticks = 0;
  double groups = 0;
  double finer = 1;
  for (size_t group = 0; group < workload.group_count(); ++group) {
    double ticks = 0;
    const double flows_before = flows;
    for (const auto [transfer, count] : PostsOf(workload, usage, group)) {
      const RoutedTransfer& routed = traffic.TransferOf(group, transfer);
      ticks += count * static_cast<double>(routed.uncontended.ticks());
      for (const Phase& phase : routed.phases.Of(traffic.phases)) {
        if (traffic.system.shares(phase.route).empty()) continue;
        flows += count;
        flow_ticks += count * static_cast<double>(traffic.SoloTime(phase).ticks());
      }
    }
    if (flows > flows_before) ++groups;
    for (const Member& member : workload.MembersOf(group)) {
      const Activity activity = workload.PortOf(member).activity;
      bundled.uncontended_ticks[Index(activity)] +=
          workload.ranks[Index(member.rank)].count * ticks;
      if (flows > flows_before && activity != Activity::kPipelineComm &&
          activity != Activity::kDataComm)
        finer = kFinerForLayers;
    }
  }
  const double slots = finer * std::max({1.0, flows * kSlotsPerFlow, groups * kSlotsPerGroup});
  bundled.slot_ticks = std::max(1.0, flow_ticks / slots);
}

class Bundler {
 public:
  explicit Bundler(const Traffic& traffic)
      : traffic_(traffic), sum_(traffic.system.links().size()) {
    bundled_.system =
        traffic.MayMerge() ? FlowSystem(traffic.system.links(), nullptr) : traffic.system;
    bundled_.background = traffic.background;
  }

  bool CarrySameTransfers(std::span<const uint32_t> groups) const {
    return std::ranges::all_of(groups, [&](uint32_t group) {
      return std::ranges::equal(TransfersOf(group), TransfersOf(groups.front()), {},
                                &RoutedTransfer::transfer, &RoutedTransfer::transfer);
    });
  }

  bool AreAlike(std::span<const uint32_t> groups, double tolerance) const {
    const auto alike = [&](const RoutedTransfer& one, const RoutedTransfer& other) {
      const double gap_s = (one.uncontended - other.uncontended).seconds();
      return std::abs(gap_s) <= tolerance * one.uncontended.seconds() &&
             std::ranges::equal(one.phases.Of(traffic_.phases), other.phases.Of(traffic_.phases),
                                {}, &Phase::bytes, &Phase::bytes);
    };
    return std::ranges::all_of(groups, [&](uint32_t group) {
      return std::ranges::equal(TransfersOf(group), TransfersOf(groups.front()), alike);
    });
  }

  // For sends, which have one route.
  bool SlowEachOther(std::span<const uint32_t> groups) {
    const FlowSystem& system = traffic_.system;
    sum_.Clear();
    for (const uint32_t group : groups) {
      if (TransfersOf(group).empty()) continue;
      for (const Phase& phase : TransfersOf(group).back().phases.Of(traffic_.phases)) {
        for (const LinkShare& share : system.shares(phase.route))
          sum_.Add(share.link, share.weight * system.solo_rate(phase.route).bytes_per_s());
      }
    }
    return std::ranges::any_of(sum_.shares(), [&](const LinkShare& load) {
      return load.weight > (1 + kAlike) * system.links()[Index(load.link)].capacity.bytes_per_s();
    });
  }

  // One carrier for these groups.
  void AddCarrier(std::span<const uint32_t> groups) {
    routes_.clear();
    const uint32_t first_transfer = NextIndex(bundled_.transfers);
    for (size_t t = 0; t < TransfersOf(groups.front()).size(); ++t) {
      RoutedTransfer merged = TransfersOf(groups.front())[t];
      const uint32_t phases = merged.phases.size();
      merged.phases = {NextIndex(bundled_.phases), NextIndex(bundled_.phases) + phases};
      for (uint32_t p = 0; p < phases; ++p) bundled_.phases.push_back(MergePhase(groups, t, p));
      bundled_.transfers.push_back(merged);
    }
    bundled_.group_transfers.push_back({first_transfer, NextIndex(bundled_.transfers)});
  }

  uint32_t carriers() const { return NextIndex(bundled_.group_transfers); }

  Traffic Finish() && {
    if (traffic_.MayMerge())
      bundled_.system = bundled_.system.WithoutImpliedLinks().WithContendedLinksOnly();
    return std::move(bundled_);
  }

 private:
  std::span<const RoutedTransfer> TransfersOf(uint32_t group) const {
    return traffic_.group_transfers[group].Of(traffic_.transfers);
  }

  Phase MergePhase(std::span<const uint32_t> groups, size_t transfer, uint32_t index) {
    Phase merged;
    std::vector<RouteId> parts;
    parts.reserve(groups.size());
    for (const uint32_t group : groups) {
      const Phase& phase = traffic_.phases[TransfersOf(group)[transfer].phases.begin + index];
      merged.bytes = phase.bytes;
      merged.latency = std::max(merged.latency, phase.latency);
      merged.max_rate = std::min(merged.max_rate, phase.max_rate);
      parts.push_back(phase.route);
    }
    const auto [entry, added] = routes_.try_emplace(std::move(parts));
    if (added) entry->second = MergeRoutes(entry->first);
    merged.route = entry->second;
    return merged;
  }

  RouteId MergeRoutes(std::span<const RouteId> parts) {
    // Then there is one part, or they cross no link.
    if (!traffic_.MayMerge()) return parts.front();
    sum_.Clear();
    Bandwidth rate = Bandwidth::Unlimited();
    for (const RouteId part : parts) {
      rate = std::min(rate, traffic_.system.solo_rate(part));
      for (const LinkShare& share : traffic_.system.shares(part))
        sum_.Add(share.link, share.weight);
    }
    return bundled_.system.Add(sum_.shares(), static_cast<int32_t>(carriers()), rate);
  }

  const Traffic& traffic_;
  Traffic bundled_;
  ShareSum sum_;
  std::map<std::vector<RouteId>, RouteId> routes_;  // Of the current carrier, by their parts.
};

}  // namespace

std::optional<BundledTraffic> Bundle(const Workload& workload, const Usage& usage,
                                     const Gangs& gangs, const Traffic& traffic, Merging merging) {
  Bundler bundler(traffic);
  BundledTraffic bundled;
  Surroundings surroundings(gangs, traffic);
  const auto travels_as_one = [&](const Gangs::Bundle& bundle) {
    const std::span<const uint32_t> groups = bundle.groups.Of(gangs.groups);
    // A group without members is a bundle of its own.
    if (groups.size() == 1) return true;
    if (surroundings.MeetNobody(groups)) return bundler.AreAlike(groups, 0);
    if (merging == Merging::kNone || !bundler.AreAlike(groups, kAlike)) return false;
    const auto is_in_step = [&](Gangs::End end) { return gangs.gangs[end.gang].in_step; };
    if (!std::ranges::all_of(bundle.ends.Of(gangs.ends), is_in_step)) return false;
    return bundle.activity == Activity::kPipelineComm
               ? surroundings.HaveSameRivals(groups) && !bundler.SlowEachOther(groups)
               : surroundings.HaveSameLoads(groups) && !surroundings.MeetEachOther(groups);
  };
  const auto may_try = [&](const Gangs::Bundle& bundle) {
    const std::span<const uint32_t> groups = bundle.groups.Of(gangs.groups);
    return merging == Merging::kOnTrial && bundle.ends.size() == 1 &&
           bundle.activity == Activity::kTensorComm && bundler.AreAlike(groups, 0) &&
           !surroundings.MeetEachOther(groups);
  };
  for (const Gangs::Bundle& bundle : gangs.bundles) {
    const std::span<const uint32_t> groups = bundle.groups.Of(gangs.groups);
    if (!bundler.CarrySameTransfers(groups)) return std::nullopt;
    const uint32_t first = bundler.carriers();
    if (travels_as_one(bundle)) {
      if (groups.size() > 1 && bundle.activity == Activity::kContextComm &&
          surroundings.MeetOtherContexts(groups))
        bundled.crowded.push_back(first);
      bundler.AddCarrier(groups);
    } else if (may_try(bundle)) {
      bundled.on_trial.push_back(first);
      bundler.AddCarrier(groups);
    } else {
      for (const uint32_t& group : groups) bundler.AddCarrier({&group, 1});
    }
    bundled.carriers.push_back({first, bundler.carriers()});
  }
  bundled.traffic = std::move(bundler).Finish();
  CountTransfers(workload, usage, traffic, bundled);
  return bundled;
}

}  // namespace goodputsim::sim
