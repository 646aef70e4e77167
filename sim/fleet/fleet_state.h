// The state behind SimulateFleet. Its loop and its accounts are in fleet.cc, what happens to jobs
// is in fleet_jobs.cc, and what faults and repairs do is in fleet_faults.cc.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <tuple>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/fleet/fleet.h"
#include "sim/fleet/scheduler.h"
#include "sim/fleet/tenant.h"
#include "sim/run/node_history.h"

namespace goodputsim::sim {

class FleetState final : private Dispatcher {
 public:
  FleetState(const FleetModel& model, uint64_t replication, int64_t most_events);
  absl::StatusOr<FleetOutcome> Run() &&;
  Obstacle FindObstacle(int job) const { return scheduler_.FindObstacle(job, EstimateOf(job)); }

 private:
  using EventKind = FleetEvent::Kind;
  using Ending = JobOutcome::Ending;

  struct Timer {
    // In their order within an instant.
    enum class Action : uint8_t {
      kJobsTurn,
      kLimit,
      kEndOfGrace,
      kOpen,
      kClose,
      kAnnouncedFault,
      kOwnFaultIsDue,
      kOwnFault,
      kRequeue
    };

    bool operator>(const Timer& other) const {
      return std::tie(time, action, subject, version) >
             std::tie(other.time, other.action, other.subject, other.version);
    }

    RunDuration time;
    Action action = Action::kJobsTurn;
    int32_t subject = 0;  // A job, a window of maintenance, or an announced fault.
    int32_t version = 0;  // A timer of a job is void once that has moved on.
  };

  // A job from its first start to its end.
  struct Resident {
    std::unique_ptr<Tenant> tenant;
    // Its nodes. A queued job has them until another takes one, and goes on meeting their faults.
    Allocation allocation = {};
    bool placed = false;
    int32_t vacancies = 0;
    int32_t turn = 0;     // The version of kJobsTurn.
    int32_t attempt = 0;  // That of kLimit, kEndOfGrace and kRequeue.
    int32_t preempted_by = -1;
    double slowdown = 1;
    RunDuration queued_at = {};
    // What it had left when maintenance last stopped it, and how often in a row that was no less.
    RunDuration left_at_closure = RunDuration::Never();
    int32_t fruitless_attempts = 0;
    std::unique_ptr<FaultStream> own_faults = nullptr;
    std::vector<Fault> announced = {};  // Of those.
  };

  struct Struck {
    int32_t job = 0;
    LocalFault fault;
  };

  // The loop.
  void Arrive();
  RunDuration NextTime();
  void PassTimeUntil(RunDuration time);
  void OnTimer(const Timer& timer);
  void SetTimer(const Timer& timer);
  void SetClosed(int window, bool closed);
  // Returns whether it dropped any.
  bool DropHopelessJobs(bool nothing_will_change);
  bool WaitsInVain();
  void Log(FleetEvent event);
  bool logs() const { return std::ssize(outcome_.events) < most_events_; }

  // Jobs.
  void Start(int job) override;
  void Preempt(int job, int by, RunDuration deadline) override;
  void StopToResize(int job) override;
  const JobSort& SortOf(int job) const { return model_.sorts[model_.jobs[job].sort]; }
  RunDuration EstimateOf(int job) const;
  void Submit(int job);
  // A job has to be brought up to date before anything is done to it, and replanned after.
  Tenant& UpToDate(int job);
  void Replan(int job);
  void TakeTurn(int job);
  void MoveIn(int job);
  void Enter(int job, int node);
  void Displace(int job);
  void MoveOut(int job);
  void Unplace(int job);
  void Requeue(int job, RunDuration delay);
  void Evict(int job, int by);
  bool NeverGetsPastMaintenance(int job);
  void End(int job, Ending ending);
  void UpdateHeld(int job);
  void WarnOfMaintenance(int job);
  void UpdateSlowdowns();

  // Faults.
  const FaultKind& KindOf(const Fault& fault) const { return failures_->model->kinds[fault.kind]; }
  const Parts& PartsOf(const Fault& fault) const {
    return failures_->model->parts[KindOf(fault).parts];
  }
  bool IsLasting(const Fault& fault) const;
  std::optional<LocalFault> AsMetBy(int job, const Fault& fault, bool takes_node = false) const;
  std::vector<Struck> JobsStruckBy(const Fault& fault) const;
  bool ComesToPass(const Fault& fault, const std::vector<Struck>& struck);
  void OnFault(const Fault& fault);
  void Strike(const Fault& fault, const std::vector<Struck>& struck, bool due);
  void SendToRepair(const Fault& fault, const std::vector<Struck>& struck);
  void RemoveNode(int node, RunDuration back, int32_t kind, const std::vector<Struck>& stopped);
  void RemoveFoundNodes(int job);
  void SetVacant(int node, bool vacant);
  void MoveStrandedReplicas();
  void TakeBackNodes();
  void TellOfSpares();
  void InheritFaults(int job);
  void PlanOwnFault(int job);
  void OnOwnFault(int job);
  void OnOwnFaultDue(int job);

  const FleetModel& model_;
  const FleetFailures* failures_;
  uint64_t replication_;
  int64_t most_events_;
  JobScheduler scheduler_;
  RunDuration now_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::vector<int32_t> arrivals_;  // The jobs to come, the last first.
  int64_t unfinished_;
  absl::Status status_;

  std::vector<std::unique_ptr<Resident>> residents_;  // By job.
  // Kept only where faults or maintenance need them.
  bool tracks_nodes_;
  std::vector<absl::InlinedVector<int32_t, 1>> jobs_on_node_;
  std::set<int32_t> jobs_with_nodes_;
  std::set<int32_t> trainers_;  // That are placed.
  bool trainers_changed_ = false;
  int64_t held_ = 0;
  int64_t most_held_ = 0;
  std::vector<int16_t> closures_;  // By node.
  int64_t closed_nodes_ = 0;

  NodePool pool_;
  NodeHistory history_;
  std::unique_ptr<FaultStream> faults_;
  int64_t faults_met_ = 0;
  int lost_for_good_ = 0;  // Nodes in a quarantine without end.
  std::vector<Fault> degraded_;
  std::map<int32_t, Fault> announced_;
  std::set<int32_t> failed_now_;  // A node that dies twice at one instant takes one spare.
  bool evicts_ = false;           // Some job may swap a slow node, if there is a spare.
  int told_spares_ = -1;

  FleetOutcome outcome_;
};

}  // namespace goodputsim::sim
