#include "workloads/execution/route_writer.h"

#include <algorithm>

namespace goodputsim::workloads {

void TurnSum::Add(const topology::Cluster& cluster, std::span<const sim::LinkShare> paths) {
  const auto at = [](const auto& arrival) { return arrival.first; };
  arriving_.clear();
  for (const sim::LinkShare& share : paths) {
    if (cluster.links()[Index(share.link)].enters_switch && share.weight > 0)
      arriving_.emplace_back(cluster.EndsOf(share.link).to, share);
  }
  std::ranges::sort(arriving_, {},
                    [](const auto& one) { return std::pair(one.first, one.second.link); });
  for (const sim::LinkShare& share : paths) {
    if (!cluster.links()[Index(share.link)].leaves_switch || share.weight == 0) continue;
    const auto feeding =
        std::ranges::equal_range(arriving_, cluster.EndsOf(share.link).from, {}, at);
    double total = 0;
    for (const auto& [unused, before] : feeding) total += before.weight;
    for (const auto& [unused, before] : feeding) {
      if (before.link != share.link)
        weights_[{share.link, before.link}] += share.weight * before.weight / total;
    }
  }
}

std::vector<sim::Turn> TurnSum::Take() {
  std::vector<sim::Turn> turns;
  turns.reserve(weights_.size());
  for (const auto& [links, weight] : weights_) turns.push_back({links.second, links.first, weight});
  weights_.clear();
  std::ranges::sort(turns, {}, [](const sim::Turn& turn) { return std::pair(turn.to, turn.from); });
  return turns;
}

sim::RouteId RouteWriter::AddPhase(std::span<const sim::LinkShare> payload,
                                   std::vector<sim::Turn> turns, double scale,
                                   const ProtocolCosts& costs, double window_bytes, int32_t owner) {
  if (traffic_.system.congestion().model != sim::Congestion::Model::kNone)
    return Add(payload, std::move(turns), scale, costs, window_bytes, owner);
  scaled_.assign(payload.begin(), payload.end());
  for (sim::LinkShare& share : scaled_)
    share.weight = share.weight * scale / EfficiencyOf(cluster_, share.link, costs);
  return traffic_.system.Add(scaled_, owner);
}

sim::RouteId RouteWriter::Add(std::span<const sim::LinkShare> payload, std::vector<sim::Turn> turns,
                              double scale, const ProtocolCosts& costs, double window_bytes,
                              int32_t owner) {
  sum_.Clear();
  for (const sim::LinkShare& share : payload)
    sum_.Add(share.link, share.weight * scale / EfficiencyOf(cluster_, share.link, costs));
  const sim::RouteId route = traffic_.system.Add(sum_.shares(), owner);
  if (traffic_.system.congestion().model == sim::Congestion::Model::kNone) return route;

  // The loads of a very large exchange are drawn, and may miss a link that one of its pairs takes.
  const auto weight_on = [&](LinkId link) {
    sum_.Add(link, 0);
    return sum_.shares()[sum_.PositionOf(link)].weight;
  };
  std::erase_if(turns, [&](const sim::Turn& turn) {
    return weight_on(turn.from) == 0 || weight_on(turn.to) == 0;
  });
  for (auto first = turns.begin(), last = first; first != turns.end(); first = last) {
    double total = 0;
    for (; last != turns.end() && last->to == first->to; ++last) total += last->weight;
    const double factor = weight_on(first->to) / total;
    for (sim::Turn& turn : std::span(first, last)) turn.weight *= factor;
  }
  traffic_.system.SetPassage(window_bytes * costs.network_efficiency, turns);
  return route;
}

sim::RouteId RouteWriter::AddPath(std::span<const sim::LinkShare> payload, double scale,
                                  const ProtocolCosts& costs, double window_bytes, int32_t owner) {
  if (!TurnSum::IsNeeded(cluster_)) return Add(payload, {}, scale, costs, window_bytes, owner);
  turns_.Add(cluster_, payload);
  return Add(payload, turns_.Take(), scale, costs, window_bytes, owner);
}

}  // namespace goodputsim::workloads
