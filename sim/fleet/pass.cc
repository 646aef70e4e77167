#include "sim/fleet/pass.h"

#include <algorithm>
#include <utility>

#include "sim/fleet/maintenance.h"

namespace goodputsim::sim {

Pass::Pass(Scheduler& scheduler, Scheduler::Partition& partition, bool backfills)
    : scheduler_(scheduler),
      partition_(partition),
      backfills_(backfills),
      cursor_(partition.queue, scheduler.rules_.backfill.depth) {}

Pass::~Pass() {
  for (const Waiting& job : started_) partition_.queue.Remove(job);
}

void Pass::ReserveQuota(const Waiting& job) {
  if (std::ranges::count(quota_deadlines_, job.lane, &std::pair<int32_t, RunDuration>::first) > 0)
    return;
  Quotas paper = scheduler_.quotas_;
  RunDuration deadline = RunDuration::Never();
  for (const auto& [end, other] : partition_.running) {
    paper.Use(scheduler_.GroupOf(other), -scheduler_.allocation(other).accelerators());
    if (paper.Room(scheduler_.GroupOf(job.job)) < job.least) continue;
    deadline = end;
    break;
  }
  quota_deadlines_.emplace_back(job.lane, deadline);
}

std::optional<Pass::Offer> Pass::OfferFor(const Waiting& job) const {
  if (job.least > nodes().free_accelerators()) return std::nullopt;
  std::optional<Offer> offer = scheduler_.MakeOffer(nodes(), job.job, QuotaRoom(job));
  for (const auto& [lane, deadline] : quota_deadlines_) {
    if (offer && lane == job.lane && offer->end > deadline) return std::nullopt;
  }
  return offer;
}

void Pass::Start(const Waiting& job, Offer offer) {
  started_.push_back(job);
  cursor_.NoteStarted();
  scheduler_.Occupy(job.job, std::move(offer));
  scheduler_.dispatcher_.Start(job.job);
}

bool Pass::TryStart(const Waiting& job) {
  std::optional<Offer> offer = OfferFor(job);
  if (offer) Start(job, *std::move(offer));
  return offer.has_value();
}

const Waiting* Pass::StartInOrder(bool backfills_groups) {
  while (const Waiting* job = Next()) {
    if (!HasQuotaFor(*job)) {
      backfills_groups ? ReserveQuota(*job) : CloseGroup();
    } else if (!TryStart(*job) && !scheduler_.FitsAt(nodes(), job->job, now(), job->estimate)) {
      return job;
    }
  }
  return nullptr;
}

Reservation::Reservation(const Pass& pass, const Waiting& job)
    : pass_(pass), demand_(pass.LeastDemand(job)), time_(pass.now()), then_(pass.nodes()) {
  constexpr int kMostOpeningsTried = 100;
  const Scheduler& scheduler = pass.scheduler_;
  const auto& running = pass.partition_.running;
  auto next = running.begin();
  for (int openings = 0; !time_.never();) {
    for (; next != running.end() && next->first <= time_; ++next)
      then_.Release(scheduler.allocation(next->second));
    if (scheduler.FitsAt(then_, job.job, time_, job.estimate)) break;
    const RunDuration opening = NextOpening(pass.rules().maintenance, time_);
    if (next != running.end()) {
      // Nodes that open help only a job for which enough are free.
      const bool may_help = demand_.accelerators() <= then_.free_accelerators();
      time_ = may_help ? std::min(next->first, opening) : next->first;
    } else {
      time_ = ++openings < kMostOpeningsTried ? opening : RunDuration::Never();
    }
  }
  if (time_ > pass.now() + pass.rules().backfill.window) time_ = RunDuration::Never();
  if (time_.never()) return;
  std::optional<NodeMap> open;
  scheduler.OpenNodes(then_, job.job, time_, pass.TimeOn(job, demand_.nodes), open);
  if (open) then_ = *std::move(open);
}

bool Reservation::Admit(const Pass::Offer& offer) {
  if (offer.end <= time_) return true;
  then_.Take(offer.allocation);
  if (Fits(pass_.rules().placement, then_, demand_)) return true;
  then_.Release(offer.allocation);
  return false;
}

}  // namespace goodputsim::sim
