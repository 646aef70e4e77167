// A training job: the run of a lone job (sim/run/hosted_job.h), on the cluster's clock and nodes.
//
// Its healthy step is the quickest that it has had alone on its full size. What a step takes beyond
// that, for neighbours, faults or a worse place, counts as slowed.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "sim/base/status.h"
#include "sim/fleet/tenant.h"
#include "sim/run/hosted_job.h"

namespace goodputsim::sim {
namespace {

class Trainer final : public Tenant, private PaceModel {
 public:
  Trainer(const FleetModel& model, int job, RunDuration now)
      : Tenant(model, job, now), run_(sort_.training->run) {
    ListParts();
    run_.paces = {std::shared_ptr<void>(), static_cast<const PaceModel*>(this)};
    const double runtime_s = job_.runtime.seconds();
    if (sort_.training->length == TrainingSort::Length::kNearestSteps) {
      run_.steps = std::max<int64_t>(1, std::llround(runtime_s / run_.step_time.seconds()));
    } else if (sort_.training->length == TrainingSort::Length::kExactRuntime) {
      run_.steps = std::max<int64_t>(1, std::llround(runtime_s));
      scale_ = std::max(runtime_s, 1e-9) / static_cast<double>(run_.steps);
      run_.step_time = run_.step_time.Scaled(scale_);
    }
  }

  absl::Status Start(const Allocation& allocation, bool as_it_was) override {
    if (window_left_) run_.window = now_ - began_ + *std::exchange(window_left_, std::nullopt);
    if (!as_it_was) RETURN_IF_ERROR(MoveTo(allocation));
    if (placed_before_) hosted_->Restart();
    placed_before_ = placed_ = true;
    return absl::OkStatus();
  }

  RunDuration NextEvent() const override { return began_ + hosted_->NextEvent(); }

  Request TakeRequest() override {
    if (hosted_->finished()) return Request::kFinished;
    if (!hosted_->TakeRequestForNodes()) return Request::kNone;
    placed_ = false;
    return Request::kNodes;
  }

  std::vector<Hosting::Removal> TakeRemovals() override {
    std::vector<Hosting::Removal> removals = hosted_->TakeRemovals();
    for (Hosting::Removal& removal : removals) {
      removal.position =
          static_cast<int>(std::ranges::find(roles_, removal.position) - roles_.begin());
      removal.back += began_;
    }
    return removals;
  }

  RunDuration TimeLeft() const override {
    if (window_left_) return *window_left_;
    if (!run_.window.never()) return began_ + run_.window - now_;
    return PlannedTrainingTime(*sort_.training,
                               run_.step_time.Times(run_.steps - hosted_->steps())) +
           run_.recovery.restart + run_.tiers.back().load + run_.recovery.warmup;
  }

  std::optional<double> Meet(const LocalFault& fault, bool due) override {
    const int64_t interruptions = hosted_->interruptions();
    due ? hosted_->Fail(OwnFault(fault)) : hosted_->Meet(OwnFault(fault));
    const double lost_s = Account(time_.lost_work);
    return hosted_->interruptions() > interruptions ? std::optional(lost_s) : std::nullopt;
  }

  void Inherit(const LocalFault& fault) override {
    hosted_->Inherit(OwnFault(fault));
    Account(time_.lost_work);
  }

  bool IsBusy(const LocalFault& fault) override { return hosted_->IsBusy(OwnFault(fault)); }

  void SetVacant(int position, bool vacant) override {
    if (position >= run_.nodes) return;
    vacant ? hosted_->Vacate(roles_[position]) : hosted_->Fill(roles_[position]);
    Account(time_.lost_work);
  }

  void SetSpares(int spares) override { hosted_->SetSpares(spares); }

  std::optional<int> seat() const override {
    return placed_ ? std::optional(seat_.id) : std::nullopt;
  }

  void SetSlowdown(double slowdown) override {
    slowdown_ = slowdown;
    hosted_->UpdatePace();
  }

  void Warn(RunDuration deadline) override {
    hosted_->Meet({.time = deadline - began_, .repair = {}, .kind = eviction_kind_});
  }

  double Evict() override {
    hosted_->Evict();
    if (!run_.window.never())
      window_left_ = began_ + std::exchange(run_.window, RunDuration::Never()) - now_;
    placed_ = resizing_ = false;
    return Account(time_.preempted);
  }

  void StopSoon() override {
    resizing_ = true;
    interruptions_before_resizing_ = hosted_->interruptions();
    hosted_->RequestStop();
  }

  void Displace() override {
    hosted_->LoseMemory();
    Account(time_.lost_work);
  }

  FleetTime Finish(JobOutcome& outcome, JobDetails& details) override {
    outcome.useful_s = parts_.useful.seconds();
    // A window may end within a step.
    const double unfinished = Undo(hosted_->unfinished_step().seconds());
    time_.useful -= unfinished;
    time_.lost_work += unfinished;
    // Fewer nodes than its full size may be used better than those would have been.
    const double kept = time_.useful;
    const auto full = static_cast<double>(sort_.used_accelerators > 0 ? sort_.used_accelerators
                                                                      : job_.accelerators);
    time_.useful = std::min(kept, full * outcome.useful_s);
    time_.slowed = kept - time_.useful;
    details.steps = hosted_->steps();
    details.alone_s = steps_ > 0 ? alone_steps_s_ / steps_ : seat_.alone_s;
    details.step_s = steps_ > 0 ? steps_s_ / steps_ : seat_.alone_s * slowdown_;
    return time_;
  }

 private:
  // The cluster's kinds of fault, on the job's nodes, and one for the notice of an eviction.
  void ListParts() {
    const FailureModel& kinds = *run_.failures;
    failures_ = std::make_shared<FailureModel>();
    failures_->kinds = kinds.kinds;
    failures_->causes = kinds.causes + 1;
    if (model_.failures) {
      for (const Parts& parts : model_.failures->model->parts) {
        const bool in_nodes = parts.count() > 0 && parts.NodeOf(0) >= 0;
        failures_->parts.push_back(in_nodes
                                       ? Parts::InNodes(run_.nodes, parts.count() / model_.nodes)
                                       : Parts(parts.place()));
      }
    }
    cluster_parts_.resize(failures_->parts.size());
    eviction_kind_ = static_cast<int32_t>(failures_->kinds.size());
    failures_->kinds.push_back({.cause = kinds.causes,
                                .parts = static_cast<int>(failures_->parts.size()),
                                .effect = Effect::kPreemption,
                                .delay = {}});
    failures_->parts.push_back(Parts::WholeJob());
    if (!run_.recovery.causes.empty()) {
      const Relaunch full = {run_.recovery.restart, run_.recovery.warmup};
      run_.recovery.causes.push_back({.node_stays = full, .node_lost = full});
    }
    run_.failures = failures_;
  }

  // Parts outside nodes are listed as the job meets them, once for each set of its nodes.
  Fault OwnFault(const LocalFault& local) {
    Fault fault = local.fault;
    fault.time -= began_;
    const int sort = KindOf(fault).parts;
    std::vector<int32_t> roles;
    for (const int32_t position : local.positions) roles.push_back(roles_[position]);
    if (const Parts& parts = PartsOf(fault); parts.NodeOf(fault.part) >= 0) {
      const int per_node = parts.count() / model_.nodes;
      fault.part = roles[0] * per_node + fault.part % per_node;
      return fault;
    }
    const auto [entry, added] =
        own_parts_.try_emplace({sort, fault.part, roles}, failures_->parts[sort].count());
    if (added) {
      failures_->parts[sort].Add(roles);
      cluster_parts_[sort].push_back(fault.part);
    }
    fault.part = entry->second;
    return fault;
  }

  Pace PaceOf(std::span<const Impairment> impairments, int replicas) const override {
    std::vector<Impairment> in_cluster(impairments.begin(), impairments.end());
    for (Impairment& one : in_cluster) {
      const std::vector<int32_t>& parts = cluster_parts_[failures_->kinds[one.kind].parts];
      if (!parts.empty()) one.part = parts[one.part];
    }
    const double factor = model_.steps->FactorOf(seat_.id, in_cluster, replicas);
    return {RunDuration::Seconds(seat_.alone_s * factor * slowdown_)};
  }

  absl::Status MoveTo(const Allocation& allocation) {
    ASSIGN_OR_RETURN(seat_, model_.steps->SeatOn(job_.sort, allocation.nodes));
    seat_.alone_s *= scale_;
    slowdown_ = 1;
    const int nodes = std::min(run_.nodes, static_cast<int>(allocation.nodes.size()));
    const RunDuration alone = RunDuration::Seconds(seat_.alone_s);
    if (nodes == run_.nodes) run_.step_time = hosted_ ? std::min(run_.step_time, alone) : alone;
    if (!hosted_) {
      // One that can run short on the whole cluster would only wait longer in the queue.
      const bool stays = (run_.recovery.shrink || run_.recovery.starts_short) &&
                         sort_.sizes.empty() && run_.nodes == model_.nodes;
      hosted_.emplace(run_,
                      Hosting{.keeps_nodes = sort_.training->keeps_nodes,
                              .waits_in_place = stays || model_.rules.failed_jobs_keep_nodes},
                      failures_->causes - 1);
    } else if (!resizing_ || hosted_->interruptions() != interruptions_before_resizing_ + 1) {
      Displace();
    }
    resizing_ = false;
    roles_.resize(nodes);
    std::iota(roles_.begin(), roles_.end(), 0);
    hosted_->Move(nodes, run_.step_time);
    parts_ = hosted_->parts();
    return absl::OkStatus();
  }

  void Advance(RunDuration until, bool its_turn) override {
    hosted_->AdvanceTo(until - began_, its_turn);
    Account(time_.lost_work);
  }

  // Books what has changed since the last call. Returns the work that was lost meanwhile.
  double Account(double& lost) {
    for (const auto& [one, other] : hosted_->TakeTrades())
      std::iter_swap(std::ranges::find(roles_, one), std::ranges::find(roles_, other));
    const Breakdown before = std::exchange(parts_, hosted_->parts());
    // The step under way counts as kept until it is lost.
    const RunDuration lost_now = parts_.lost_work - hosted_->unfinished_step();
    const double lost_s = (lost_now - std::exchange(lost_, lost_now)).seconds();
    const auto computed = [](const Breakdown& all) {
      return all.useful + all.degraded + all.lost_work;
    };
    const double computed_s = (computed(parts_) - computed(before)).seconds();
    if (computed_s > 0 && kept_.back().accelerators != used_) kept_.push_back({used_});
    kept_.back().seconds += computed_s;
    const double undone = Undo(lost_s);
    time_.useful += used_ * computed_s - undone;
    lost += undone;
    time_.checkpoint += used_ * (parts_.checkpoint - before.checkpoint).seconds();
    time_.recovery += used_ * (parts_.down() - before.down()).seconds();
    steps_ += computed_s / (seat_.alone_s * slowdown_);
    steps_s_ += computed_s;
    alone_steps_s_ += computed_s / slowdown_;
    return lost_s;
  }

  // Takes back the latest work, and returns the accelerator-seconds that went into it.
  double Undo(double seconds) {
    double undone = 0;
    for (; kept_.size() > 1 && kept_.back().seconds < seconds; kept_.pop_back()) {
      undone += kept_.back().accelerators * kept_.back().seconds;
      seconds -= kept_.back().seconds;
    }
    kept_.back().seconds -= seconds;
    return undone + kept_.back().accelerators * seconds;
  }

  // Work on one number of accelerators.
  struct Stretch {
    double accelerators = 0;
    double seconds = 0;
  };

  RunModel run_;
  std::shared_ptr<FailureModel> failures_;
  int32_t eviction_kind_ = 0;
  std::map<std::tuple<int, int32_t, std::vector<int32_t>>, int32_t> own_parts_;
  std::vector<std::vector<int32_t>> cluster_parts_;  // By sort and own part, if it is listed.
  std::optional<HostedJob> hosted_;
  RunDuration began_ = now_;
  double scale_ = 1;  // On the sort's step.

  // Of a job with a duration, whose clock stands still while it is preempted.
  std::optional<RunDuration> window_left_;

  Seat seat_;
  double slowdown_ = 1;
  std::vector<int32_t> roles_;  // By position: the job's own number, which trades may change.
  bool placed_ = false;
  bool placed_before_ = false;
  // It keeps what it has in memory, unless something else stops it first.
  bool resizing_ = false;
  int64_t interruptions_before_resizing_ = 0;

  Breakdown parts_;
  RunDuration lost_;
  std::vector<Stretch> kept_ = {Stretch()};
  double steps_ = 0;
  double steps_s_ = 0;
  double alone_steps_s_ = 0;
};

}  // namespace

RunDuration PlannedTrainingTime(const TrainingSort& sort, RunDuration work) {
  const RunModel& run = sort.run;
  if (!run.window.never()) return run.window;
  RunDuration time = work;
  for (const TierPolicy& tier : run.tiers) {
    const auto saves =
        static_cast<int64_t>(work.seconds() / tier.UsedIntervalSeconds(run.step_time.seconds()));
    if (saves > 0) time += tier.stall.Times(saves) + tier.first_stall;
  }
  return time;
}

std::unique_ptr<Tenant> MakeTrainer(const FleetModel& model, int job, RunDuration now) {
  return std::make_unique<Trainer>(model, job, now);
}

}  // namespace goodputsim::sim
