#include "scenarios/run/composed_paces.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

namespace goodputsim::scenarios {
namespace {

constexpr size_t kDevicesTogether = 3;
constexpr size_t kLinkFaultsTried = 2;
constexpr double kSlightDelay = 0.003;

// A trace may give every row its own slowdown. Past this many, they are interpolated on a grid.
constexpr size_t kMaxExactSlowdowns = 16;
constexpr double kSlowdownGridRatio = 1.1;

struct WeighedFault {
  Damage damage;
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
    const SlowestReplica slowest = FindSlowestReplica(devices);
    double factor = slowest.factor;
    for (size_t i = 0; i < std::min(links.size(), kLinkFaultsTried); ++i) {
      factor = std::max(factor, Combine(slowest, links[i]));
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
  struct SlowestReplica {
    int replica = -1;
    std::vector<Damage> damage;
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
      const PartGroup& group = steps_.hardware().group(kind.parts);
      if (!CarriesTraffic(group.component) || kind.effect == sim::Effect::kFlap) continue;
      double& speed =
          speeds.try_emplace({kind.parts, group.BundleOf(one.part), one.part}, 1).first->second;
      speed = std::min(speed, SpeedOf(kind));
    }
    for (int index = 0; index < std::ssize(impairments); ++index) {
      const int part = impairments[index].part;
      const sim::FaultKind& kind = failures_->kinds[impairments[index].kind];
      const PartGroup& group = steps_.hardware().group(kind.parts);
      const Duty duty = steps_.DutyOf(kind.parts, part);
      if (duty.idle) continue;
      WeighedFault fault = {.damage = {kind.parts, SlowdownOf(kind), duty.stage},
                            .replica = duty.replica,
                            .down_share = kind.effect == sim::Effect::kFlap ? kind.severity : 1,
                            .index = index};
      // With it go the others of its bundle that are at least as badly off.
      const int bundle = group.BundleOf(part);
      const auto end = speeds.lower_bound({kind.parts, bundle + 1, 0});
      for (auto other = speeds.lower_bound({kind.parts, bundle, 0}); other != end; ++other) {
        if (std::get<2>(other->first) != part && other->second <= SpeedOf(kind))
          ++fault.damage.count;
      }
      fault.unbroken = FactorWith({fault.damage});
      fault.alone = MixRates(1, fault.unbroken, fault.down_share);
      (CarriesTraffic(group.component) ? links : devices).push_back(fault);
    }
    SortWorstFirst(devices);
    SortWorstFirst(links);
  }

  static double SpeedOf(const sim::FaultKind& kind) {
    return kind.effect == sim::Effect::kSlow ? 1 / kind.severity : 0;
  }

  SlowestReplica FindSlowestReplica(const std::vector<WeighedFault>& devices) const {
    std::map<int, std::vector<Damage>> by_replica;
    for (const WeighedFault& fault : devices) {
      std::vector<Damage>& damage = by_replica[fault.replica];
      // Ranks of one stage wait for one another, so only the slowest matters.
      const bool hidden = std::any_of(damage.begin(), damage.end(), [&](const Damage& worse) {
        return worse.stage == fault.damage.stage;
      });
      if (!hidden && damage.size() < kDevicesTogether) damage.push_back(fault.damage);
    }
    SlowestReplica slowest;
    double throughout = 1;
    for (const auto& [replica, damage] : by_replica) {
      const double factor = FactorWith(damage);
      if (replica < 0) {
        throughout = factor;
      } else if (factor > slowest.factor) {
        slowest = {replica, damage, factor};
      }
    }
    // A slow job is in every replica.
    if (throughout > 1) slowest.damage.push_back(by_replica[-1].front());
    slowest.factor *= throughout;
    return slowest;
  }

  double Combine(const SlowestReplica& slowest, const WeighedFault& link) const {
    if (link.alone < 1 + kSlightDelay || std::isinf(link.unbroken)) {
      return MixRates(slowest.factor, slowest.factor + link.unbroken - 1, link.down_share);
    }
    std::vector<Damage> damage = slowest.damage;
    damage.push_back(link.damage);
    damage.back().in_other_replica = link.replica != slowest.replica;
    return MixRates(slowest.factor, FactorWith(std::move(damage)), link.down_share);
  }

  // On the grid, all slowdowns move together, as far as the first one does.
  double FactorWith(std::vector<Damage> damage) const {
    if (!interpolates_) return steps_.FactorWith(std::move(damage));
    std::vector<Damage> above = damage;
    double share = -1;
    for (size_t i = 0; i < damage.size(); ++i) {
      const double slowdown = damage[i].slowdown;
      if (slowdown == 0) continue;
      const double power = std::floor(std::log(slowdown) / std::log(kSlowdownGridRatio));
      damage[i].slowdown = std::pow(kSlowdownGridRatio, power);
      above[i].slowdown = std::pow(kSlowdownGridRatio, power + 1);
      if (share < 0)
        share = (slowdown - damage[i].slowdown) / (above[i].slowdown - damage[i].slowdown);
    }
    const double low = steps_.FactorWith(std::move(damage));
    return share <= 0 || std::isinf(low)
               ? low
               : std::lerp(low, steps_.FactorWith(std::move(above)), share);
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

}  // namespace goodputsim::scenarios
