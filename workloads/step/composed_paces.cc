#include "workloads/step/composed_paces.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

namespace goodputsim::workloads {
namespace {

constexpr size_t kFaultsTogether = 3;  // Of one replica: so many devices, and so many links.
constexpr size_t kLinkFaultsTried = 2;
constexpr double kSlightDelay = 0.003;

// A trace may give every row its own slowdown. Past this many, they are interpolated on a grid.
constexpr size_t kMaxExactSlowdowns = 16;
constexpr double kSlowdownGridRatio = 1.1;

struct WeighedFault {
  FaultClass sort;
  int replica = -1;
  double down_share = 1;  // Below 1 if it flaps.
  int index = -1;         // Among the impairments.
  double unbroken = 1;    // Its factor alone, if it did not flap.
  double alone = 1;
};

double MixRates(double up_factor, double down_factor, double down_share) {
  return down_share == 1 ? down_factor
                         : 1 / ((1 - down_share) / up_factor + down_share / down_factor);
}

void SortWorstFirst(std::vector<WeighedFault>& faults) {
  std::stable_sort(faults.begin(), faults.end(),
                   [](const WeighedFault& a, const WeighedFault& b) { return a.alone > b.alone; });
}

bool IsSlight(const WeighedFault& link) { return link.alone < 1 + kSlightDelay; }

// Adds the worst lasting faults of a replica. Ranks of one stage wait for one another, so only the
// worst of a stage matters.
void AddWorstOfReplica(const std::vector<WeighedFault>& faults, int replica,
                       std::vector<FaultClass>& classes) {
  for (const WeighedFault& fault : faults) {
    if (fault.replica != replica || fault.down_share < 1 || classes.size() == kFaultsTogether)
      continue;
    if (std::ranges::count(classes, fault.sort.stage, &FaultClass::stage) == 0) {
      classes.push_back(fault.sort);
    }
  }
}

class ComposedPaces final : public sim::PaceModel {
 public:
  ComposedPaces(DegradedSteps& steps, std::shared_ptr<const sim::FailureModel> failures)
      : steps_(steps), failures_(std::move(failures)) {
    std::set<double> slowdowns;
    for (const sim::FaultKind& kind : failures_->kinds) slowdowns.insert(SlowdownOf(kind));
    interpolates_ = slowdowns.size() > kMaxExactSlowdowns;
  }

  sim::Pace PaceOf(std::span<const sim::Impairment> impairments, int replicas) const override {
    std::vector<WeighedFault> devices;
    std::vector<WeighedFault> links;
    Weigh(impairments, devices, links);
    const SlowReplica slowest = FindSlowestReplica(devices, replicas);
    double factor = slowest.factor;
    for (size_t i = 0; i < std::min(links.size(), kLinkFaultsTried); ++i) {
      factor = std::max(factor, Combine(slowest, links[i], links, replicas));
      // Its own replica may overtake the slowest.
      if (links[i].replica == slowest.replica || IsSlight(links[i])) continue;
      const SlowReplica own = ReplicaOf(devices, links[i].replica, replicas);
      if (!own.classes.empty()) factor = std::max(factor, Combine(own, links[i], links, replicas));
    }
    const double shrunken = steps_.FactorOnReplicas(replicas);
    WeighedFault culprit;
    culprit.alone = shrunken > 1 ? shrunken : 0;
    for (const std::vector<WeighedFault>* faults : {&devices, &links}) {
      if (!faults->empty() && faults->front().alone > culprit.alone) culprit = faults->front();
    }
    return {RunDuration::Seconds(steps_.healthy_step_s() * shrunken * factor), culprit.index};
  }

 private:
  struct SlowReplica {
    int replica = -1;
    std::vector<FaultClass> classes;
    double factor = 1;
  };

  static double SlowdownOf(const sim::FaultKind& kind) {
    return kind.effect == sim::Effect::kSlow ? kind.severity : 0;
  }

  void Weigh(std::span<const sim::Impairment> impairments, std::vector<WeighedFault>& devices,
             std::vector<WeighedFault>& links) const {
    // By group, bundle and part: the least speed, with 0 for a part that is gone.
    std::map<std::tuple<int, int, int>, double> speeds;
    for (const sim::Impairment& one : impairments) {
      const sim::FaultKind& kind = failures_->kinds[one.kind];
      const topology::PartGroup& group = steps_.hardware().group(kind.parts);
      if (!CarriesTraffic(group.component) || kind.effect == sim::Effect::kFlap) continue;
      double& speed =
          speeds.try_emplace({kind.parts, group.BundleOf(one.part), one.part}, 1).first->second;
      speed = std::min(speed, SpeedOf(kind));
    }
    for (int index = 0; index < std::ssize(impairments); ++index) {
      const int part = impairments[index].part;
      const sim::FaultKind& kind = failures_->kinds[impairments[index].kind];
      const topology::PartGroup& group = steps_.hardware().group(kind.parts);
      const PartRole role = steps_.RoleOf(kind.parts, part);
      if (role.idle) continue;
      WeighedFault fault = {.sort = {kind.parts, SlowdownOf(kind), role.stage},
                            .replica = role.replica,
                            .down_share = kind.effect == sim::Effect::kFlap ? kind.severity : 1,
                            .index = index};
      // With it go the others of its bundle that are at least as badly off.
      const int bundle = group.BundleOf(part);
      const auto end = speeds.lower_bound({kind.parts, bundle + 1, 0});
      for (auto other = speeds.lower_bound({kind.parts, bundle, 0}); other != end; ++other) {
        if (std::get<2>(other->first) != part && other->second <= SpeedOf(kind)) ++fault.sort.count;
      }
      fault.unbroken = FactorWith({fault.sort}, steps_.replicas());
      fault.alone = MixRates(1, fault.unbroken, fault.down_share);
      (CarriesTraffic(group.component) ? links : devices).push_back(fault);
    }
    SortWorstFirst(devices);
    SortWorstFirst(links);
  }

  static double SpeedOf(const sim::FaultKind& kind) {
    return kind.effect == sim::Effect::kSlow ? 1 / kind.severity : 0;
  }

  SlowReplica ReplicaOf(const std::vector<WeighedFault>& devices, int replica, int replicas) const {
    SlowReplica slow = {.replica = replica, .classes = {}};
    AddWorstOfReplica(devices, replica, slow.classes);
    // A slow job is in every replica.
    if (replica >= 0) {
      std::vector<FaultClass> throughout;
      AddWorstOfReplica(devices, -1, throughout);
      slow.classes.insert(slow.classes.end(), throughout.begin(), throughout.end());
    }
    slow.factor = FactorWith(slow.classes, replicas);
    return slow;
  }

  SlowReplica FindSlowestReplica(const std::vector<WeighedFault>& devices, int replicas) const {
    SlowReplica slowest;
    std::set<int> seen;
    for (const WeighedFault& fault : devices) {
      if (!seen.insert(fault.replica).second) continue;
      SlowReplica slow = ReplicaOf(devices, fault.replica, replicas);
      if (slow.factor > slowest.factor) slowest = std::move(slow);
    }
    return slowest;
  }

  double Combine(const SlowReplica& slow, const WeighedFault& link, std::vector<WeighedFault> links,
                 int replicas) const {
    if (IsSlight(link) || std::isinf(link.unbroken)) {
      return MixRates(slow.factor, slow.factor + link.unbroken - 1, link.down_share);
    }
    std::erase_if(links, IsSlight);
    std::vector<FaultClass> classes = {link.sort};
    if (link.down_share == 1 && link.replica >= 0) AddWorstOfReplica(links, link.replica, classes);
    for (FaultClass& one : classes)
      one.in_other_replica = slow.replica >= 0 && link.replica != slow.replica;
    classes.insert(classes.end(), slow.classes.begin(), slow.classes.end());
    return MixRates(slow.factor, FactorWith(std::move(classes), replicas), link.down_share);
  }

  // On the grid, all slowdowns move together, as far as the first one does.
  double FactorWith(std::vector<FaultClass> classes, int replicas) const {
    if (!interpolates_) return steps_.FactorWith(std::move(classes), replicas);
    std::vector<FaultClass> above = classes;
    double share = -1;
    for (size_t i = 0; i < classes.size(); ++i) {
      const double slowdown = classes[i].slowdown;
      if (slowdown == 0) continue;
      const double power = std::floor(std::log(slowdown) / std::log(kSlowdownGridRatio));
      classes[i].slowdown = std::pow(kSlowdownGridRatio, power);
      above[i].slowdown = std::pow(kSlowdownGridRatio, power + 1);
      if (share < 0)
        share = (slowdown - classes[i].slowdown) / (above[i].slowdown - classes[i].slowdown);
    }
    const double low = steps_.FactorWith(std::move(classes), replicas);
    return share <= 0 || std::isinf(low)
               ? low
               : std::lerp(low, steps_.FactorWith(std::move(above), replicas), share);
  }

  DegradedSteps& steps_;
  std::shared_ptr<const sim::FailureModel> failures_;
  bool interpolates_ = false;
};

}  // namespace

std::shared_ptr<const sim::PaceModel> MakeComposedPaces(
    DegradedSteps& steps, std::shared_ptr<const sim::FailureModel> failures) {
  return std::make_shared<ComposedPaces>(steps, std::move(failures));
}

}  // namespace goodputsim::workloads
