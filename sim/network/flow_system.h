// Links, and the routes over them that are known before a simulation starts.
//
// A route is the set of links that one flow loads, with a weight on each: a single message has
// weight 1 on its path, a whole ring has a weight on every link of every hop. Knowing the routes
// shows which links can never fill, and lets a flow start without an allocation.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/congestion.h"
#include "sim/network/link.h"

namespace goodputsim::sim {

enum class RouteId : int32_t {};

class FlowSystem {
 public:
  FlowSystem() = default;
  explicit FlowSystem(std::vector<Link> links);
  // Over links that `keeper` keeps alive.
  FlowSystem(std::span<const Link> links, std::shared_ptr<const void> keeper)
      : links_(links), keeper_(std::move(keeper)) {}

  // `shares` names each link at most once. Routes with the same `owner` never carry flows at
  // the same time, and must be added one after another.
  RouteId Add(std::span<const LinkShare> shares, int32_t owner,
              Bandwidth max_rate = Bandwidth::Unlimited());

  // Comes before the first route.
  void SetCongestion(const Congestion& congestion) { congestion_ = congestion; }
  // For the last route, under a model of congestion: the most that a unit of its weight has in
  // flight, and how it passes the switches. The turns into a link sum to its weight there at most.
  void SetPassage(double window_bytes, std::span<const Turn> turns);

  const Congestion& congestion() const { return congestion_; }
  std::span<const Link> links() const { return links_; }
  // The link's number before any were dropped. Only under a model of congestion.
  LinkId origin(LinkId link) const { return origins_.empty() ? link : origins_[Index(link)]; }
  size_t route_count() const { return routes_.size(); }
  std::span<const LinkShare> shares(RouteId id) const {
    return {shares_.data() + begin_[Index(id)], shares_.data() + begin_[Index(id) + 1]};
  }
  int32_t owner(RouteId id) const { return routes_[Index(id)].owner; }
  // The rate of the flow when it has the network to itself.
  Bandwidth solo_rate(RouteId id) const { return routes_[Index(id)].solo_rate; }
  // Under a model of congestion. The rate at which its senders push, which knows nothing of the
  // links beyond the first switch.
  Bandwidth source_rate(RouteId id) const { return passages_[Index(id)].source_rate; }
  double window_bytes(RouteId id) const { return passages_[Index(id)].window_bytes; }
  std::span<const Turn> turns(RouteId id) const {
    const Passage& passage = passages_[Index(id)];
    return std::span(turns_).subspan(passage.first_turn, passage.turns);
  }
  Bandwidth SoloRateOn(const LinkShare& share) const {
    return links_[Index(share.link)].limit().Scaled(1 / share.weight);
  }
  // As solo_rate and source_rate, for a route that the system need not have.
  Bandwidth SoloRateOn(std::span<const LinkShare> shares) const;
  Bandwidth SourceRateOn(std::span<const LinkShare> shares) const;

  // The same routes with the same rates in every situation, over only the links that flows can
  // compete for. A link goes if it has room for all its routes at their solo rates, as a link of
  // 10 has for two routes that other links hold to 4 and 6. The links that stay are renumbered.
  // So do the links that a pause can reach. If congestion can change nothing, the system becomes
  // one without it, which allows the other shortcuts.
  FlowSystem WithContendedLinksOnly() const;
  // Likewise, without the links that cannot fill before another does: the same routes cross both,
  // and each loads the other at least as much.
  FlowSystem WithoutImpliedLinks() const;
  bool has_all_links() const { return has_all_links_; }

 private:
  struct alignas(16) Route {
    int32_t owner;
    Bandwidth solo_rate;
  };

  struct Passage {
    Bandwidth source_rate;
    double window_bytes = __builtin_inf();
    size_t first_turn = 0;
    size_t turns = 0;
  };

  // The links without room for all their routes, at their solo rates or as their senders push.
  std::vector<bool> ContendedLinks(bool as_pushed) const;
  // In congested_system.cc. Empty if congestion can change nothing.
  std::optional<FlowSystem> WithCongestedLinksOnly() const;
  FlowSystem WithOnly(const std::vector<bool>& kept) const;

  std::span<const Link> links_;
  std::shared_ptr<const void> keeper_;
  std::vector<Route> routes_;
  std::vector<LinkShare> shares_;
  std::vector<size_t> begin_ = {0};
  bool has_all_links_ = true;
  Congestion congestion_;
  std::vector<Passage> passages_;  // By route, under a model of congestion.
  std::vector<Turn> turns_;
  std::vector<LinkId> origins_;
};

// Adds up shares by link, in time proportional to the shares and not to the number of links.
class ShareSum {
 public:
  explicit ShareSum(size_t links) : position_(links, 0) {}

  void Add(LinkId link, double weight) {
    uint32_t& position = position_[Index(link)];
    if (position < shares_.size() && shares_[position].link == link) {
      shares_[position].weight += weight;
    } else {
      position = static_cast<uint32_t>(shares_.size());
      shares_.push_back({link, weight});
    }
  }
  // The link must have been added.
  size_t PositionOf(LinkId link) const { return position_[Index(link)]; }
  void Clear() { shares_.clear(); }
  // In order of first appearance.
  std::span<const LinkShare> shares() const { return shares_; }

 private:
  std::vector<uint32_t> position_;  // By link. Valid only if shares_ has that link there.
  std::vector<LinkShare> shares_;
};

}  // namespace goodputsim::sim
