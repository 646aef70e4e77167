// Conservative backfill, as Slurm does it: each pass plans the queue anew, in order. A job starts
// now or reserves its earliest time, and no later job may take what an earlier one has reserved.
//
// The plan counts whole nodes and accelerators over time, and does not name them. So that blocks
// and shared nodes cannot starve the first job, that one has an exact reservation as well.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "sim/fleet/maintenance.h"
#include "sim/fleet/pass.h"

namespace goodputsim::sim {
namespace {

struct Amount {
  int64_t nodes = 0;
  int64_t accelerators = 0;
};

// What is free, as a function of time.
class FreeProfile {
 public:
  explicit FreeProfile(const Pass& pass) : resolution_(pass.rules().backfill.resolution) {
    NodeMap paper = pass.nodes();
    steps_.push_back({pass.now(), {paper.whole_nodes(), paper.free_accelerators()}});
    pass.ForEachRunning([&](RunDuration end, const Allocation& allocation) {
      paper.Release(allocation);
      end = RoundUp(std::max(end, pass.now() + RunDuration::FromTicks(1)), resolution_);
      if (end > steps_.back().from) steps_.push_back({end, {}});
      steps_.back().free = {paper.whole_nodes(), paper.free_accelerators()};
    });
    for (const MaintenanceWindow& window : pass.rules().maintenance) Close(window, paper);
  }

  bool HasRoomNow(RunDuration end, Amount amount) const {
    return FirstShortage(0, end, amount) == steps_.size();
  }

  // Never() if there is no room at any time.
  RunDuration Earliest(RunDuration length, Amount amount) const {
    for (size_t first = 0; first < steps_.size();) {
      const size_t shortage = FirstShortage(first, steps_[first].from + length, amount);
      if (shortage == steps_.size()) return steps_[first].from;
      first = shortage + 1;
    }
    return RunDuration::Never();
  }

  void Subtract(RunDuration from, RunDuration until, Amount amount) {
    const size_t first = Split(from);
    const size_t end = Split(RoundUp(until, resolution_));
    for (size_t i = first; i < end; ++i) {
      steps_[i].free.nodes -= amount.nodes;
      steps_[i].free.accelerators -= amount.accelerators;
    }
  }

 private:
  struct Step {
    RunDuration from;
    Amount free;
  };

  void Close(const MaintenanceWindow& window, const NodeMap& emptied) {
    constexpr int kMostOccurrences = 32;
    const int64_t nodes =
        std::ranges::count_if(window.nodes, [&](int node) { return emptied.FreeOn(node) > 0; });
    const RunDuration now = steps_.front().from;
    RunDuration start = NextOccurrence(window, now);
    for (int i = 0; i < kMostOccurrences && !start.never(); ++i, start += window.every)
      Subtract(std::max(start, now), start + window.length, {nodes, nodes * emptied.per_node()});
  }

  size_t FirstShortage(size_t first, RunDuration end, Amount amount) const {
    for (size_t i = first; i < steps_.size() && (i == first || steps_[i].from < end); ++i) {
      const Amount& free = steps_[i].free;
      if (std::max<int64_t>(free.nodes, 0) < amount.nodes ||
          free.accelerators < amount.accelerators)
        return i;
    }
    return steps_.size();
  }

  // The step that begins then.
  size_t Split(RunDuration time) {
    auto at = std::ranges::lower_bound(steps_, time, {}, &Step::from);
    if (at == steps_.end() || at->from != time) at = steps_.insert(at, {time, std::prev(at)->free});
    return at - steps_.begin();
  }

  RunDuration resolution_;
  std::vector<Step> steps_;
};

void Plan(const Pass& pass, const Waiting& job, FreeProfile& profile) {
  const Demand demand = pass.LeastDemand(job);
  const Amount amount = {demand.each == pass.nodes().per_node() ? demand.nodes : 0,
                         demand.accelerators()};
  const RunDuration length = pass.TimeOn(job, demand.nodes);
  const RunDuration start = profile.Earliest(length, amount);
  if (!start.never() && start <= pass.now() + pass.rules().backfill.window)
    profile.Subtract(start, start + length, amount);
}

void ScheduleConservative(Pass& pass) {
  const Waiting* head = pass.StartInOrder(pass.backfills());
  if (head == nullptr || !pass.backfills()) return;
  // Nothing is planned until a job turns up that could start.
  std::vector<const Waiting*> unplanned = {head};
  std::optional<FreeProfile> profile;
  while (const Waiting* job = pass.nodes().free_accelerators() > 0 ? pass.Next() : nullptr) {
    if (!pass.HasQuotaFor(*job)) {
      pass.ReserveQuota(*job);
      continue;
    }
    const bool may_start = pass.MayFit(*job) && pass.Reserve(*head).MayAdmit(*job, pass.now());
    std::optional<Offer> offer = may_start ? pass.OfferFor(*job) : std::nullopt;
    if (offer) {
      if (!profile) profile.emplace(pass);
      for (const Waiting* earlier : std::exchange(unplanned, {})) Plan(pass, *earlier, *profile);
      const Allocation& allocation = offer->allocation;
      const bool opens_nodes = pass.nodes().FreeOn(allocation.nodes[0]) == pass.nodes().per_node();
      const Amount amount = {opens_nodes ? std::ssize(allocation.nodes) : 0,
                             allocation.accelerators()};
      if (profile->HasRoomNow(offer->end, amount) && pass.Reserve(*head).Admit(*offer)) {
        profile->Subtract(pass.now(), offer->end, amount);
        pass.Start(*job, *std::move(offer));
        continue;
      }
    }
    unplanned.push_back(job);
  }
}

}  // namespace

const SchedulingPolicy kConservative = {.name = "conservative", .schedule = ScheduleConservative};

}  // namespace goodputsim::sim
