#include "sim/executor/recorder.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace goodputsim::sim {

WatchedLinks WatchLinks(const FlowSystem& system, std::span<const LinkId> links) {
  WatchedLinks watched;
  for (const LinkId link : links) {
    if (Index(link) < system.links().size()) watched[link];
  }
  for (size_t route = 0; !watched.empty() && route < system.route_count(); ++route) {
    for (const LinkShare& share : system.shares(MakeId<RouteId>(route))) {
      const auto found = watched.find(share.link);
      if (found == watched.end()) continue;
      const double capacity = system.links()[Index(share.link)].capacity.bytes_per_s();
      found->second.emplace_back(route, share.weight / capacity);
    }
  }
  return watched;
}

Recorder::Recorder(const Workload& full, const Classes& classes, std::span<const RankId> ranks,
                   const WatchedLinks& links)
    : full_(full), classes_(classes), links_(links), watched_(full.ranks.size()) {
  for (const RankId rank : ranks) {
    if (Index(rank) >= full.ranks.size()) continue;
    ranks_.insert(rank);
    watched_[classes.OfRank(Index(rank))] = true;
  }
  for (const auto& [link, routes] : links) {
    for (const auto& [route, per_rate] : routes) rates_[classes.OfRoute(route)];
  }
}

void Recorder::AddSpan(const Span& span) {
  if (span.end <= span.start) return;
  std::vector<Span>& spans = spans_[Index(span.rank)];
  const auto label = [](const Span& s) {
    return std::tie(s.stream, s.activity, s.call.block, s.call.microbatch, s.call.chunk);
  };
  if (!spans.empty() && spans.back().end == span.start && label(spans.back()) == label(span)) {
    spans.back().end = span.end;
  } else {
    spans.push_back(span);
  }
}

Network::RateObserver Recorder::RateObserver() {
  if (rates_.empty()) return nullptr;
  return [this](RouteId route, Duration time, Bandwidth rate) {
    const auto found = rates_.find(Index(route));
    if (found != rates_.end()) found->second.emplace_back(time, rate.bytes_per_s());
  };
}

Recorder::LegId Recorder::Continue(LegId leg, int32_t program, Duration time) {
  if (leg != kNoLeg && legs_[leg].program == program) return leg;
  legs_.push_back({leg, program, time});
  return static_cast<LegId>(legs_.size() - 1);
}

Timeline Recorder::Finish(LegId last_leg) {
  Timeline timeline;
  std::vector<Leg> path;  // Latest first.
  for (LegId leg = last_leg; leg != kNoLeg; leg = legs_[leg].previous) path.push_back(legs_[leg]);
  std::map<std::pair<RankId, int32_t>, int32_t> group_of;
  for (size_t group = 0; group < full_.group_count(); ++group) {
    for (const Member& member : full_.MembersOf(group)) {
      if (!ranks_.contains(member.rank)) continue;
      group_of[{member.rank, member.port}] = static_cast<int32_t>(group);
    }
  }
  for (const RankId rank : ranks_) {
    const size_t type = classes_.OfRank(Index(rank));
    for (Span span : spans_[type]) {
      const Duration middle = Duration::FromTicks((span.start.ticks() + span.end.ticks()) / 2);
      const auto leg =
          std::ranges::partition_point(path, [&](const Leg& l) { return l.since > middle; });
      span.rank = rank;
      span.critical = span.stream == 0 && span.activity != Activity::kBubble && leg != path.end() &&
                      leg->program == full_.ranks[Index(rank)].program;
      timeline.spans.push_back(span);
    }
    for (TransferSpan span : transfers_[type]) {
      span.rank = rank;
      span.group = group_of.at({rank, span.port});
      timeline.transfers.push_back(span);
    }
  }
  std::ranges::stable_sort(timeline.spans, {},
                           [](const Span& s) { return std::pair(s.rank, s.stream); });
  std::ranges::sort(timeline.transfers, {},
                    [](const TransferSpan& s) { return std::tuple(s.rank, s.port, s.sequence); });
  AddLinks(timeline);
  return timeline;
}

void Recorder::AddLinks(Timeline& timeline) const {
  for (const auto& [link, routes] : links_) {
    std::map<size_t, double> by_class;
    for (const auto& [route, per_rate] : routes) by_class[classes_.OfRoute(route)] += per_rate;
    std::map<Duration, double> steps = {{Duration(), 0}};
    for (const auto& [route, utilisation_per_rate] : by_class) {
      double before = 0;
      for (const auto& [time, rate] : rates_.at(route)) {
        steps[time] += (rate - before) * utilisation_per_rate;
        before = rate;
      }
    }
    constexpr double kRounding = 1e-9;
    double utilisation = 0;
    for (const auto& [time, step] : steps) {
      utilisation += step;
      if (time > Duration() && std::abs(step) < kRounding) continue;
      timeline.links.push_back(
          {link, time, utilisation < kRounding ? 0 : std::min(utilisation, 1.0)});
    }
  }
}

}  // namespace goodputsim::sim
