// FlowSystem::WithCongestedLinksOnly: the links and turns on which congestion can act.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/network/flow_system.h"

namespace goodputsim::sim {
namespace {

using TurnKey = std::pair<LinkId, LinkId>;

// The turns whose connections can together have more in flight than their port holds, as pairs of
// the link after the switch and the one before, sorted.
std::vector<TurnKey> FillableTurns(const FlowSystem& system) {
  struct Held {
    double total = 0;
    double of_last_owner = 0;
    int32_t last_owner = -1;
  };
  absl::flat_hash_map<TurnKey, Held> all;
  for (size_t f = 0; f < system.route_count(); ++f) {
    const auto route = MakeId<RouteId>(f);
    for (const Turn& turn : system.turns(route)) {
      Held& held = all[{turn.to, turn.from}];
      if (held.last_owner != system.owner(route)) held.of_last_owner = 0;
      held.last_owner = system.owner(route);
      const double bytes = turn.weight * system.window_bytes(route);
      if (bytes > held.of_last_owner)
        held.total += bytes - std::exchange(held.of_last_owner, bytes);
    }
  }
  std::vector<TurnKey> fillable;
  for (const auto& [key, held] : all) {
    if (held.total > system.congestion().buffer_bytes * system.links()[Index(key.second)].cables)
      fillable.push_back(key);
  }
  std::ranges::sort(fillable);
  return fillable;
}

// Adds the links to which a pause can spread from `kept`. Returns whether there are any.
bool SpreadUpstream(const std::vector<TurnKey>& fillable, std::vector<bool>& kept) {
  std::vector<LinkId> open;
  for (size_t l = 0; l < kept.size(); ++l) {
    if (kept[l]) open.push_back(MakeId<LinkId>(l));
  }
  bool pauses = false;
  while (!open.empty()) {
    const LinkId link = open.back();
    open.pop_back();
    for (const auto& [to, from] : std::ranges::equal_range(fillable, link, {}, &TurnKey::first)) {
      pauses = true;
      if (!kept[Index(from)]) open.push_back(from);
      kept[Index(from)] = true;
    }
  }
  return pauses;
}

}  // namespace

std::optional<FlowSystem> FlowSystem::WithCongestedLinksOnly() const {
  std::vector<bool> kept = ContendedLinks(/*as_pushed=*/true);
  std::vector<TurnKey> fillable;
  bool acts = false;
  if (congestion_.model == Congestion::Model::kPfc) {
    fillable = FillableTurns(*this);
    acts = SpreadUpstream(fillable, kept);
  } else {
    for (size_t l = 0; l < links_.size(); ++l) acts = acts || (kept[l] && links_[l].leaves_switch);
  }
  if (!acts) return std::nullopt;

  FlowSystem fewer = WithOnly(kept);
  fewer.congestion_ = congestion_;
  std::vector<LinkId> renumbered(links_.size());
  for (size_t l = 0; l < links_.size(); ++l) {
    renumbered[l] = MakeId<LinkId>(fewer.origins_.size());
    if (kept[l]) fewer.origins_.push_back(origin(MakeId<LinkId>(l)));
  }
  for (size_t f = 0; f < routes_.size(); ++f) {
    Passage& passage = fewer.passages_.emplace_back(passages_[f]);
    passage.first_turn = fewer.turns_.size();
    for (const Turn& turn : turns(MakeId<RouteId>(f))) {
      if (kept[Index(turn.to)] && std::ranges::binary_search(fillable, TurnKey(turn.to, turn.from)))
        fewer.turns_.push_back(
            {renumbered[Index(turn.from)], renumbered[Index(turn.to)], turn.weight});
    }
    passage.turns = fewer.turns_.size() - passage.first_turn;
  }
  return fewer;
}

}  // namespace goodputsim::sim
