#include "sim/network/flow_system.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "sim/base/hash.h"

namespace goodputsim::sim {

FlowSystem::FlowSystem(std::vector<Link> links) {
  auto kept = std::make_shared<const std::vector<Link>>(std::move(links));
  links_ = *kept;
  keeper_ = std::move(kept);
}

RouteId FlowSystem::Add(std::span<const LinkShare> shares, int32_t owner, Bandwidth max_rate) {
  if (shares_.empty()) shares_.reserve(shares.size());
  if (congestion_.model != Congestion::Model::kNone)
    passages_.push_back({std::min(max_rate, SourceRateOn(shares))});
  for (const LinkShare& share : shares) {
    if (share.weight <= 0) continue;
    shares_.push_back(share);
    max_rate = std::min(max_rate, SoloRateOn(share));
  }
  begin_.push_back(shares_.size());
  routes_.push_back({owner, max_rate});
  return MakeId<RouteId>(routes_.size() - 1);
}

Bandwidth FlowSystem::SoloRateOn(std::span<const LinkShare> shares) const {
  Bandwidth rate = Bandwidth::Unlimited();
  for (const LinkShare& share : shares) rate = std::min(rate, SoloRateOn(share));
  return rate;
}

Bandwidth FlowSystem::SourceRateOn(std::span<const LinkShare> shares) const {
  Bandwidth rate = Bandwidth::Unlimited();
  for (const LinkShare& share : shares) {
    if (share.weight > 0 && !links_[Index(share.link)].leaves_switch)
      rate = std::min(rate, SoloRateOn(share));
  }
  return rate;
}

void FlowSystem::SetPassage(double window_bytes, std::span<const Turn> turns) {
  passages_.back() = {passages_.back().source_rate, window_bytes, turns_.size(), turns.size()};
  turns_.insert(turns_.end(), turns.begin(), turns.end());
}

FlowSystem FlowSystem::WithContendedLinksOnly() const {
  if (congestion_.model != Congestion::Model::kNone) {
    if (std::optional<FlowSystem> congested = WithCongestedLinksOnly())
      return *std::move(congested);
  }
  return WithOnly(ContendedLinks(/*as_pushed=*/false));
}

std::vector<bool> FlowSystem::ContendedLinks(bool as_pushed) const {
  // The most that a link can be asked to carry: the sum over owners of each one's largest load.
  struct Demand {
    double total = 0;
    double of_last_owner = 0;
    int32_t last_owner = -1;
  };
  std::vector<Demand> demands(links_.size());
  for (size_t f = 0; f < routes_.size(); ++f) {
    const Bandwidth rate = as_pushed ? passages_[f].source_rate : routes_[f].solo_rate;
    for (const LinkShare& share : shares(MakeId<RouteId>(f))) {
      Demand& demand = demands[Index(share.link)];
      if (demand.last_owner != routes_[f].owner) demand.of_last_owner = 0;
      demand.last_owner = routes_[f].owner;
      const double load = share.weight * rate.bytes_per_s();
      if (load > demand.of_last_owner) {
        demand.total += load - demand.of_last_owner;
        demand.of_last_owner = load;
      }
    }
  }

  constexpr double kRounding = 1e-10;
  std::vector<bool> contended(links_.size());
  for (size_t l = 0; l < links_.size(); ++l)
    contended[l] = demands[l].total > links_[l].limit().bytes_per_s() * (1 + kRounding);
  return contended;
}

FlowSystem FlowSystem::WithoutImpliedLinks() const {
  // Bounds the work for each link. More than so many are rarely implied by one another.
  constexpr size_t kMostCompared = 16;
  constexpr double kRounding = 1e-12;
  std::vector<uint64_t> users(links_.size());
  std::vector<size_t> begin(links_.size() + 2);
  for (const LinkShare& share : shares_) ++begin[Index(share.link) + 2];
  std::partial_sum(begin.begin(), begin.end(), begin.begin());
  std::vector<double> rates(shares_.size());  // By link, and then by route.
  for (size_t f = 0; f < routes_.size(); ++f) {
    for (const LinkShare& share : shares(MakeId<RouteId>(f))) {
      users[Index(share.link)] += StableHash(f);
      rates[begin[Index(share.link) + 1]++] = SoloRateOn(share).bytes_per_s();
    }
  }
  const auto implies = [&](size_t tight, size_t loose) {
    const auto of = [&](size_t l) {
      return std::span(rates).subspan(begin[l], begin[l + 1] - begin[l]);
    };
    return std::ranges::equal(of(tight), of(loose),
                              [](double a, double b) { return a <= b * (1 + kRounding); });
  };
  absl::flat_hash_map<uint64_t, absl::InlinedVector<size_t, 1>> tightest;  // By users.
  std::vector<bool> kept(links_.size());
  for (size_t l = 0; l < links_.size(); ++l) {
    auto& others = tightest[users[l]];
    if (std::ranges::any_of(others, [&](size_t other) { return implies(other, l); })) continue;
    for (const size_t other : others) kept[other] = !implies(l, other);
    others.erase(
        std::remove_if(others.begin(), others.end(), [&](size_t other) { return !kept[other]; }),
        others.end());
    if (others.size() == kMostCompared) others.erase(others.begin());
    others.push_back(l);
    kept[l] = true;
  }
  return WithOnly(kept);
}

FlowSystem FlowSystem::WithOnly(const std::vector<bool>& kept) const {
  std::vector<Link> links;
  std::vector<LinkId> renumbered(links_.size());
  for (size_t l = 0; l < links_.size(); ++l) {
    if (!kept[l]) continue;
    renumbered[l] = MakeId<LinkId>(links.size());
    links.push_back(links_[l]);
  }
  FlowSystem fewer(std::move(links));
  fewer.has_all_links_ = false;
  fewer.routes_ = routes_;
  fewer.begin_.reserve(begin_.size());
  for (size_t f = 0; f < routes_.size(); ++f) {
    for (const LinkShare& share : shares(MakeId<RouteId>(f))) {
      if (kept[Index(share.link)])
        fewer.shares_.push_back({renumbered[Index(share.link)], share.weight});
    }
    fewer.begin_.push_back(fewer.shares_.size());
  }
  return fewer;
}

}  // namespace goodputsim::sim
