#include "tools/report/recording.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "sim/base/status.h"
#include "tools/report/ranks.h"

namespace goodputsim::tools {
namespace {

// Of the links from each rank to the next member of each of its groups, one for each tier and
// direction: an adaptive route may cross thousands that are alike.
absl::StatusOr<std::vector<LinkId>> LinksToCount(const workloads::PreparedStep& step,
                                                 const std::vector<RankId>& sorted_ranks) {
  const topology::Cluster& cluster = step.cluster();
  const std::span<const AcceleratorId> placement = step.site().placement;
  std::set<LinkId> links;
  for (size_t group = 0; group < step.workload().group_count(); ++group) {
    const auto members = step.workload().MembersOf(group);
    for (size_t i = 0; members.size() > 1 && i < members.size(); ++i) {
      if (!std::ranges::binary_search(sorted_ranks, members[i].rank)) continue;
      if (step.workload().PortOf(members[i]).receives_only) continue;
      const RankId next = members[(i + 1) % members.size()].rank;
      std::vector<sim::LinkShare> shares;
      RETURN_IF_ERROR(
          cluster.Route(placement[Index(members[i].rank)], placement[Index(next)], 0, 1, shares)
              .status());
      std::set<std::pair<int, bool>> taken;
      for (const sim::LinkShare& share : shares) {
        const topology::LinkPlace place = cluster.PlaceOf(share.link);
        if (taken.emplace(place.tier, place.upward).second) links.insert(share.link);
      }
    }
  }
  return std::vector<LinkId>(links.begin(), links.end());
}

}  // namespace

absl::StatusOr<sim::TimelineRequest> TimelineToRecord(const workloads::PreparedStep& step,
                                                      const Drawings& drawings) {
  if (!drawings.trace && !drawings.trace_ranks.empty()) {
    return BadInput("--trace-ranks", "it chooses the ranks of a trace. Add --trace FILE.json.");
  }
  sim::TimelineRequest request;
  if (step.job().opaque()) {
    if (!drawings.trace) return request;
    return BadInput("--trace",
                    "a job given as step_time has nothing inside its step to trace. "
                    "Describe it by model, synthetic or chakra.");
  }
  if (!drawings.report && !drawings.trace) return request;

  if (drawings.trace) {
    ASSIGN_OR_RETURN(request.ranks, TracedRanks(step.workload(), drawings.trace_ranks));
    ASSIGN_OR_RETURN(request.links, LinksToCount(step, request.ranks));
  }
  if (drawings.report) {
    std::vector<RankId> drawn = RepresentativeRanks(step.workload());
    drawn.resize(std::min(drawn.size(), kMaxRanksDrawn));
    request.ranks.insert(request.ranks.end(), drawn.begin(), drawn.end());
  }
  return request;
}

}  // namespace goodputsim::tools
