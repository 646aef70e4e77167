// Keeps the timeline of chosen ranks and links while their classes are simulated.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/executor/folding.h"
#include "sim/network/flow_system.h"
#include "sim/network/network.h"
#include "sim/program/outcome.h"
#include "sim/program/program.h"

namespace goodputsim::sim {

// By link, the routes that cross it, each with the utilisation that a unit of its rate causes.
// They are noted before links are dropped and folded.
using WatchedLinks = std::map<LinkId, std::vector<std::pair<size_t, double>>>;
WatchedLinks WatchLinks(const FlowSystem& system, std::span<const LinkId> links);

// Ranks, routes and ports in the calls below are those of the simulated system, folded or not.
class Recorder {
 public:
  // The critical path is a chain of legs, each on the ranks of one program.
  using LegId = int32_t;
  static constexpr LegId kNoLeg = -1;

  Recorder(const Workload& full, const Classes& classes, std::span<const RankId> ranks,
           const WatchedLinks& links);

  bool Watches(size_t rank) const { return watched_[rank]; }
  void AddSpan(const Span& span);
  void AddTransfer(const TransferSpan& span) { transfers_[Index(span.rank)].push_back(span); }
  // Empty if no link is watched.
  Network::RateObserver RateObserver();
  // The path that ends with `leg` goes on in `program` from `time`.
  LegId Continue(LegId leg, int32_t program, Duration time);

  Timeline Finish(LegId last_leg);

 private:
  struct Leg {
    LegId previous;
    int32_t program;
    Duration since;
  };

  void AddLinks(Timeline& timeline) const;

  const Workload& full_;
  const Classes& classes_;
  const WatchedLinks& links_;
  std::set<RankId> ranks_;
  std::vector<bool> watched_;
  std::map<size_t, std::vector<Span>> spans_;
  std::map<size_t, std::vector<TransferSpan>> transfers_;
  std::map<size_t, std::vector<std::pair<Duration, double>>> rates_;
  std::vector<Leg> legs_;
};

}  // namespace goodputsim::sim
