#include "workloads/step/busy_shares.h"

#include <algorithm>
#include <map>
#include <utility>

namespace goodputsim::workloads {

std::vector<RankId> RankOfEachProgram(const sim::Workload& workload) {
  constexpr size_t kMostRanks = 64;
  const size_t every = (workload.programs.size() + kMostRanks - 1) / kMostRanks;
  std::vector<bool> taken(workload.programs.size());
  std::vector<RankId> ranks;
  for (size_t rank = 0; rank < workload.ranks.size(); ++rank) {
    const size_t program = workload.ranks[rank].program;
    if (program % every != 0 || taken[program]) continue;
    taken[program] = true;
    ranks.push_back(MakeId<RankId>(rank));
  }
  return ranks;
}

std::vector<double> BusyShares(const sim::Outcome& outcome, int slices) {
  std::map<RankId, std::vector<std::pair<double, double>>> computing;  // In slices.
  const double slice_s = outcome.time.seconds() / slices;
  if (slice_s == 0) return {};
  for (const sim::Span& span : outcome.timeline.spans) {
    auto& stretches = computing[span.rank];
    if (sim::kActivities[Index(span.activity)].effort != sim::ActivityRow::kComputes) continue;
    stretches.emplace_back(span.start.seconds() / slice_s, span.end.seconds() / slice_s);
  }
  if (computing.empty()) return {};
  std::vector<double> shares(slices);
  for (auto& [rank, stretches] : computing) {
    std::ranges::sort(stretches);
    double counted = 0;  // Streams of one rank may compute at once.
    for (const auto& [start, end] : stretches) {
      counted = std::max(counted, start);
      for (int slice = static_cast<int>(counted); counted < end && slice < slices; ++slice) {
        const double next = std::min<double>(end, slice + 1);
        shares[slice] += (next - counted) / static_cast<double>(computing.size());
        counted = next;
      }
    }
  }
  return shares;
}

}  // namespace goodputsim::workloads
