// A job from its first start to its end, as the cluster sees it. There are three kinds: one that
// only holds nodes (holder.cc), one that trains (trainer.cc), and a service (service_tenant.cc).
//
// A tenant stands still until the cluster advances it, which it does before each other call. It
// numbers its nodes from 0, in the order of its allocation.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "sim/fleet/fleet_model.h"
#include "sim/fleet/fleet_outcome.h"
#include "sim/run/job_state.h"

namespace goodputsim::sim {

// A fault of the cluster, with those of the tenant's nodes that it is on.
struct LocalFault {
  Fault fault;
  std::vector<int32_t> positions = {};
};

class Tenant {
 public:
  enum class Request : uint8_t { kNone, kFinished, kNodes, kGiveUp };

  Tenant(const FleetModel& model, int job, RunDuration now)
      : model_(model), job_(model.jobs[job]), sort_(model.sorts[job_.sort]), now_(now) {}
  virtual ~Tenant() = default;

  // With `its_turn`, what takes no time happens as well. Without, that waits for all faults at this
  // instant.
  void AdvanceTo(RunDuration now, bool its_turn);
  // The accelerators that count as the job's from now on, and of those the ones that it leaves
  // idle.
  void SetHeld(double accelerators, double unused);

  // `as_it_was`: it has the nodes that it left, and nobody has used them since.
  virtual absl::Status Start(const Allocation& allocation, bool as_it_was) = 0;
  // When it next has a request, or nodes to remove, if nothing happens to it before.
  virtual RunDuration NextEvent() const = 0;
  virtual Request TakeRequest() = 0;
  virtual std::vector<Hosting::Removal> TakeRemovals() { return {}; }
  // What the scheduler may plan with, on its full size.
  virtual RunDuration TimeLeft() const = 0;

  // Returns the work that was lost, if the fault has stopped the job. An announced fault comes
  // twice: as a notice, and when it is `due`.
  virtual std::optional<double> Meet(const LocalFault& fault, bool due) = 0;
  // A part that was degraded before the job came.
  virtual void Inherit(const LocalFault& /*fault*/) {}
  virtual bool IsBusy(const LocalFault& /*fault*/) { return true; }
  virtual void SetVacant(int position, bool vacant) = 0;
  // Of a service: a vacant position has another number, and those between move up.
  virtual void Renumber(int /*from*/, int /*to*/) {}
  virtual void SetSpares(int /*spares*/) {}

  // Set while it trains on its nodes.
  virtual std::optional<int> seat() const { return std::nullopt; }
  virtual void SetSlowdown(double /*slowdown*/) {}

  // It will be evicted then.
  virtual void Warn(RunDuration /*deadline*/) {}
  // Returns the work that was lost.
  virtual double Evict() = 0;
  // It saves, and then asks for nodes.
  virtual void StopSoon() = 0;
  // While it is queued, another job has taken one of its nodes.
  virtual void Displace() {}

  // Returns its time by parts. Call it once.
  virtual FleetTime Finish(JobOutcome& outcome, JobDetails& details) = 0;

 protected:
  // Moves from now_ to `until`, and adds to time_.
  virtual void Advance(RunDuration until, bool its_turn) = 0;
  RunDuration DelayOf(const Fault& fault) const { return sort_.delays[fault.kind]; }
  const FaultKind& KindOf(const Fault& fault) const {
    return model_.failures->model->kinds[fault.kind];
  }
  const Parts& PartsOf(const Fault& fault) const {
    return model_.failures->model->parts[KindOf(fault).parts];
  }

  const FleetModel& model_;
  const FleetJob& job_;
  const JobSort& sort_;
  RunDuration now_;
  double used_ = 0;
  FleetTime time_;

 private:
  double unused_ = 0;
};

inline void Tenant::AdvanceTo(RunDuration now, bool its_turn) {
  time_.stranded += unused_ * (now - now_).seconds();
  Advance(now, its_turn);
  now_ = now;
}

inline void Tenant::SetHeld(double accelerators, double unused) {
  used_ = accelerators - unused;
  unused_ = unused;
}

std::unique_ptr<Tenant> MakeHolder(const FleetModel& model, int job, RunDuration now);
std::unique_ptr<Tenant> MakeTrainer(const FleetModel& model, int job, RunDuration now);
std::unique_ptr<Tenant> MakeServiceTenant(const FleetModel& model, int job, RunDuration now);

// The time that a training job is planned to take, with its checkpoints.
RunDuration PlannedTrainingTime(const TrainingSort& sort, RunDuration work);

}  // namespace goodputsim::sim
