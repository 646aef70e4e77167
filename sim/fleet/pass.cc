#include "sim/fleet/pass.h"

#include <algorithm>
#include <utility>

#include "sim/fleet/maintenance.h"

namespace goodputsim::sim {

Pass::Pass(JobScheduler& scheduler, JobScheduler::Partition& partition, bool backfills)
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

std::optional<Offer> Pass::OfferFor(const Waiting& job) const {
  if (!MayFit(job)) return std::nullopt;
  std::optional<Offer> offer = scheduler_.MakeOffer(nodes(), job.job, QuotaRoom(job));
  for (const auto& [lane, deadline] : quota_deadlines_) {
    if (offer && lane == job.lane && offer->end > deadline) return std::nullopt;
  }
  return offer;
}

void Pass::Start(const Waiting& job, Offer offer) {
  started_.push_back(job);
  cursor_.NoteStarted();
  if (!has_reserved_) partition_.reservation.reset();
  scheduler_.Occupy(job.job, std::move(offer));
  scheduler_.dispatcher_.Start(job.job);
}

bool Pass::TryStart(const Waiting& job) {
  std::optional<Offer> offer = OfferFor(job);
  if (!offer) return false;
  Start(job, *std::move(offer));
  return true;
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

Reservation& Pass::Reserve(const Waiting& job) {
  constexpr int kMostOpeningsTried = 100;
  std::optional<Reservation>& kept = partition_.reservation;
  if (std::exchange(has_reserved_, true) ||
      (kept && kept->job == job.job && kept->time > now() && !kept->time.never())) {
    return *kept;
  }
  kept = {job.job, LeastDemand(job), now(), nodes(), &rules().placement};
  auto& [number, demand, time, then, placement] = *kept;
  const auto& running = partition_.running;
  auto next = running.begin();
  for (int openings = 0; !time.never();) {
    for (; next != running.end() && next->first <= time; ++next)
      then.Release(scheduler_.allocation(next->second));
    const bool has_enough = demand.accelerators() <= then.free_accelerators();
    if (has_enough && scheduler_.FitsAt(then, job.job, time, job.estimate)) break;
    const RunDuration opening = NextOpening(rules().maintenance, time);
    if (next != running.end()) {
      time = has_enough ? std::min(next->first, opening) : next->first;
    } else {
      time = ++openings < kMostOpeningsTried ? opening : RunDuration::Never();
    }
  }
  if (time > now() + rules().backfill.window) time = RunDuration::Never();
  std::optional<NodeMap> open;
  if (!time.never()) scheduler_.OpenNodes(&then, job.job, time, TimeOn(job, demand.nodes), open);
  if (open) then = *std::move(open);
  return *kept;
}

}  // namespace goodputsim::sim
