// A job's run, stepped by a shared cluster that owns the clock, the faults and the spares.
//
// It is the state machine of a lone run. The host moves it up to each instant at which it has
// something to tell, and asks a copy when the job will next need the host. Times count from the
// job's first start.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/run/job_state.h"

namespace goodputsim::sim {

class HostedJob {
 public:
  // The model has no spares, crews, racks or quarantine, and must outlive the job. Its paces are
  // asked for the healthy step too. `host_cause` is the cause of the stops that the host makes.
  HostedJob(const RunModel& model, Hosting hosting, int host_cause);

  // Stops early when it needs the host. With `wholly`, phases of no length end as well; without,
  // they wait until all that happens at this instant has happened.
  void AdvanceTo(RunDuration until, bool wholly);
  // When to call AdvanceTo next, if nothing happens to the job before.
  RunDuration NextEvent() const;

  bool finished() const;
  bool TakeRequestForNodes() { return std::exchange(host().asks_for_nodes, false); }
  std::vector<Hosting::Removal> TakeRemovals() { return std::exchange(host().removals, {}); }
  std::vector<std::pair<int, int>> TakeTrades() { return std::exchange(host().trades, {}); }

  // Of an announced fault, Meet is the notice and Fail the stop.
  void Meet(const Fault& fault);
  void Fail(const Fault& announced);
  // A part that was degraded before the job came, with what is left of its repair.
  void Inherit(const Fault& fault);
  bool IsBusy(const Fault& fault) const { return state_.IsBusy(fault); }
  void Vacate(int position);
  void Fill(int position);
  void SetSpares(int spares);
  // The paces have another answer.
  void UpdatePace();

  // It loses what it has not saved to storage, and is queued.
  void Evict();
  // It saves at the end of its step, and then asks for nodes.
  void RequestStop();
  // Others have taken nodes of the queued job, or it goes elsewhere.
  void LoseMemory();
  // Before Restart, or at the start: the first `filled` positions have other, sound nodes.
  void Move(int filled, RunDuration healthy_step_time);
  void Restart();

  Breakdown parts() const { return state_.PartsSoFar(); }
  RunDuration unfinished_step() const { return state_.training_.unfinished_step(); }
  int64_t interruptions() const { return state_.outcome_.totals.interruptions; }
  int64_t steps() const { return state_.training_.FullSteps(state_.training_.done()); }

 private:
  Hosting& host() { return *state_.hosting_; }
  bool NeedsHost() const;
  void Run(RunDuration until, bool wholly, int64_t most_timers);

  JobState state_;
  int host_cause_;
};

}  // namespace goodputsim::sim
