// One pass of a policy over a partition's queue. Strict order is just
//
//   while (const Waiting* job = pass.Next()) {
//     if (!pass.TryStart(*job)) return;
//   }
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/fleet/scheduler.h"

namespace goodputsim::sim {

// To a multiple of the period, unless that is 0.
RunDuration RoundUp(RunDuration time, RunDuration period);

class Pass {
 public:
  Pass(JobScheduler& scheduler, JobScheduler::Partition& partition, bool backfills);
  Pass(const Pass&) = delete;
  ~Pass();

  RunDuration now() const { return scheduler_.now_; }
  const SchedulerRules& rules() const { return scheduler_.rules_; }
  const NodeMap& nodes() const { return partition_.nodes; }
  // Whether backfill is due in this pass.
  bool backfills() const { return backfills_; }

  // The next job in order, or null.
  const Waiting* Next() { return cursor_.Next(); }
  bool HasQuotaFor(const Waiting& job) const { return job.least <= QuotaRoom(job); }
  // For the last job, which its quota holds up: no later one of its group starts, or only those
  // that end before its quota has room for it.
  void CloseGroup() { cursor_.CloseLane(); }
  void ReserveQuota(const Waiting& job);

  // By counts alone.
  bool MayFit(const Waiting& job) const {
    const int64_t per_node = nodes().per_node();
    return job.least <=
           (job.least < per_node ? nodes().free_accelerators() : nodes().whole_nodes() * per_node);
  }
  // Where the last job could start now, if anywhere.
  std::optional<Offer> OfferFor(const Waiting& job) const;
  void Start(const Waiting& job, Offer offer);
  bool TryStart(const Waiting& job);
  // Starts jobs in order, and returns the first that lacks nodes, if any does.
  const Waiting* StartInOrder(bool backfills_groups);

  // For the first blocked job. Whatever starts after this has to have been admitted by it.
  Reservation& Reserve(const Waiting& job);

  Demand LeastDemand(const Waiting& job) const { return scheduler_.LeastDemand(job.job); }
  RunDuration TimeOn(const Waiting& job, int32_t nodes) const {
    return scheduler_.TimeOn(job.job, nodes, job.estimate);
  }
  // Calls visit(end, allocation) for each running job, by expected end. A job that has run over
  // its time is expected to end now.
  template <typename Visit>
  void ForEachRunning(Visit visit) const {
    for (const auto& [end, job] : partition_.running)
      visit(std::max(end, now()), scheduler_.allocation(job));
  }

 private:
  int64_t QuotaRoom(const Waiting& job) const {
    return job.lane == 0 ? INT64_MAX : scheduler_.quotas_.Room(scheduler_.GroupOf(job.job));
  }

  JobScheduler& scheduler_;
  JobScheduler::Partition& partition_;
  bool backfills_;
  bool has_reserved_ = false;
  JobQueue::Cursor cursor_;
  absl::InlinedVector<Waiting, 4> started_;
  std::vector<std::pair<int32_t, RunDuration>> quota_deadlines_;  // By lane.
};

}  // namespace goodputsim::sim
