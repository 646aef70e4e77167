#include "sim/executor/recorder.h"

#include <algorithm>
#include <tuple>

namespace goodputsim::sim {

std::vector<WatchedLink> WatchLinks(const FlowSystem& system, std::span<const LinkId> links) {
  std::map<LinkId, std::vector<WatchedLink::Crossing>> crossings;
  for (const LinkId link : links) {
    if (Index(link) < system.links().size()) crossings[link];
  }
  for (size_t f = 0; !crossings.empty() && f < system.route_count(); ++f) {
    for (const LinkShare& share : system.shares(MakeId<RouteId>(f))) {
      const auto found = crossings.find(share.link);
      if (found == crossings.end()) continue;
      const double capacity = system.links()[Index(share.link)].capacity.bytes_per_s();
      found->second.push_back({MakeId<RouteId>(f), share.weight / capacity});
    }
  }
  std::vector<WatchedLink> watched;
  watched.reserve(crossings.size());
  for (auto& [link, list] : crossings) watched.push_back({link, std::move(list)});
  return watched;
}

Recorder::Recorder(const Workload& full, const Classes& classes, std::span<const RankId> ranks,
                   const std::vector<WatchedLink>& links)
    : full_(full),
      classes_(classes),
      links_(links),
      ranks_(ranks.begin(), ranks.end()),
      watched_(full.ranks.size()) {
  std::erase_if(ranks_, [&](RankId rank) { return Index(rank) >= full.ranks.size(); });
  std::ranges::sort(ranks_);
  ranks_.erase(std::unique(ranks_.begin(), ranks_.end()), ranks_.end());
  for (const RankId rank : ranks_) {
    const size_t type = classes.OfRank(Index(rank));
    watched_[type] = true;
    spans_[type];
    transfers_[type];
  }
  for (const WatchedLink& link : links) {
    for (const auto& crossing : link.crossings) rates_[classes.OfRoute(Index(crossing.route))];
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

FlowNetwork::RateObserver Recorder::RateObserver() {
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

Timeline Recorder::Finish(LegId last_leg) const {
  Timeline timeline;
  FinishRanks(last_leg, timeline);
  FinishLinks(timeline);
  return timeline;
}

void Recorder::FinishRanks(LegId last_leg, Timeline& timeline) const {
  std::vector<Leg> path;  // Latest first.
  for (LegId leg = last_leg; leg != kNoLeg; leg = legs_[leg].previous) path.push_back(legs_[leg]);
  std::map<std::pair<RankId, int32_t>, int32_t> group_of;
  for (size_t group = 0; group < full_.group_count(); ++group) {
    for (const Member& member : full_.MembersOf(group)) {
      if (std::ranges::binary_search(ranks_, member.rank)) {
        group_of[{member.rank, member.port}] = static_cast<int32_t>(group);
      }
    }
  }
  for (const RankId rank : ranks_) {
    const size_t type = classes_.OfRank(Index(rank));
    for (Span span : spans_.at(type)) {
      const Duration middle = Duration::FromTicks((span.start.ticks() + span.end.ticks()) / 2);
      const auto leg =
          std::ranges::partition_point(path, [&](const Leg& l) { return l.since > middle; });
      span.rank = rank;
      span.critical = span.stream == 0 && span.activity != Activity::kBubble && leg != path.end() &&
                      leg->program == full_.ranks[Index(rank)].program;
      timeline.spans.push_back(span);
    }
    for (TransferSpan span : transfers_.at(type)) {
      span.rank = rank;
      span.group = group_of.at({rank, span.port});
      timeline.transfers.push_back(span);
    }
  }
  std::ranges::stable_sort(timeline.spans, {},
                           [](const Span& s) { return std::pair(s.rank, s.stream); });
  std::ranges::sort(timeline.transfers, {},
                    [](const TransferSpan& s) { return std::tuple(s.rank, s.port, s.sequence); });
}

void Recorder::FinishLinks(Timeline& timeline) const {
  for (const WatchedLink& link : links_) {
    std::map<size_t, double> by_class;
    for (const auto& crossing : link.crossings) {
      by_class[classes_.OfRoute(Index(crossing.route))] += crossing.utilisation_per_rate;
    }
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
          {link.link, time, utilisation < kRounding ? 0 : std::min(utilisation, 1.0)});
    }
  }
}

}  // namespace goodputsim::sim
