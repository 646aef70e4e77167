// The state machine behind SimulateReplication. Its phases are in replication.cc, what each kind
// of fault does is in effects.cc, how nodes come and go is in job_nodes.cc, how replicas do is in
// job_replicas.cc, and the shortcut from crash to crash is in routine_cycles.cc. HostedJob lets a
// shared cluster step it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/checkpoints/peer_copies.h"
#include "sim/checkpoints/training.h"
#include "sim/run/node_history.h"
#include "sim/run/node_pool.h"
#include "sim/run/replica_set.h"
#include "sim/run/replication.h"

namespace goodputsim::sim {

// What a job and the shared cluster that hosts it have to tell each other.
struct Hosting {
  // A node that the job itself has found to be bad.
  struct Removal {
    int position = 0;
    RunDuration back;
    int32_t kind = 0;      // Of the fault.
    bool evicted = false;  // It is back when it would have healed, and needs no crew.
    bool follows = false;  // One repair brings back this node and the one before.
  };

  bool keeps_nodes = false;     // It restarts without the scheduler, if it has enough of them.
  bool waits_in_place = false;  // It never gives them up.
  bool may_restart = false;     // The scheduler has placed it since it last stopped.
  bool stop_wanted = false;
  bool queued = false;
  bool asks_for_nodes = false;  // It has just come to be queued.
  bool host_removes = false;    // The fault in hand is the cluster's, which replaces the nodes.
  std::vector<Removal> removals = {};
  std::vector<std::pair<int, int>> trades = {};  // Positions that have swapped their nodes.
};

class JobState {
 public:
  JobState(const RunModel& model, uint64_t replication, std::vector<RunEvent>* log);
  RunOutcome Run(FaultStream& faults) &&;

 private:
  friend class HostedJob;

  enum class Phase : uint8_t { kDetection, kWaiting, kRestart, kLoad, kWarmup, kTraining, kDone };

  struct Timer {
    enum class Action : uint8_t {
      kHeal,
      kEpisode,
      kRejoin,
      kSave,
      kFail,
      kFindCorruption,
      kEvict,
      kGrow
    };

    RunDuration time;
    Action action = Action::kHeal;
    Fault fault = {};
    int64_t handle = 0;  // Of the degraded part, the corruption, or the launch that is to grow.
    int64_t sequence = 0;

    bool operator>(const Timer& other) const {
      return std::tie(time, action, sequence) > std::tie(other.time, other.action, other.sequence);
    }
  };

  struct DegradedPart {
    int64_t handle = 0;
    Fault fault;
    RunDuration heals_at;
    bool eviction_due = false;
    bool between_episodes = false;
  };

  // Phases.
  RunDuration NextTimerOrRepair();
  void AdvanceTo(RunDuration until);
  void Settle();
  void Train(RunDuration until);
  bool EndPhase();
  void Enter(Phase phase, RunDuration length);
  bool TryRestart();
  bool WaitsForHost(int replicas);
  void Resume();
  // Stops the whole job. With `from_peer`, it keeps the state that a live replica still has.
  void Interrupt(int cause, RunDuration detection, const Relaunch& relaunch,
                 bool from_peer = false);
  void BeginOutage(int cause);
  Relaunch FullRelaunch() const { return {model_.recovery.restart, model_.recovery.warmup}; }
  Relaunch RelaunchAfter(int cause, bool lost_node) const;
  void TallySlowness(RunDuration computed);
  void AdaptIntervals(int64_t interruptions, RunDuration gap);
  RunDuration& TimeIn(Phase phase) { return time_in_phase_[static_cast<size_t>(phase)]; }
  RunDuration TimeIn(Phase phase) const { return time_in_phase_[static_cast<size_t>(phase)]; }
  Breakdown PartsSoFar() const;
  void Finish();

  // Routine cycles.
  bool IsInRoutineOutage() const {
    return phase_ == Phase::kDetection && has_routine_ && !AwaitsRepairs() && in_use_.empty() &&
           blocked_until_ <= now_;
  }
  static bool HasRoutine(const RunModel& model);
  // Meets up to `most` faults before `limit`, and returns how many.
  int64_t RunRoutineCycles(FaultStream& faults, RunDuration limit, int64_t most);
  Phase SpendPartOfOutage(int64_t ticks, int64_t detection, int64_t load);
  class SteadyTier;
  class AnyTiers;
  template <typename Tiers>
  int64_t RunCycles(FaultStream& faults, RunDuration limit, int64_t most);

  // Nodes.
  bool AwaitsRepairs() const {
    return pool_.vacancies() > 0 || !degraded_.empty() || log_ != nullptr || pool_.has_racks();
  }
  void TakeBackNodes();
  void UseReturnedNode();
  void LogMoves(int cause);
  // The empty positions that racks have just filled, but for those that have their own events.
  void LogFills(std::span<const int> told);
  // Returns whether the job lost a node.
  bool SendToRepair(const Fault& fault);
  bool Quarantine(const Fault& fault, RunDuration back);
  void RemoveNodes(std::span<const int> nodes, RunDuration back, int cause);
  bool InUse(int node) const {
    if (replica_set_ && !replica_set_->ServesMember(node)) return false;
    return in_use_.empty() ? !pool_.is_empty(node) : in_use_[node];
  }
  bool Concerns(const Fault& fault) const;
  int PossibleReplicas() const;
  bool GrowthPays() const;
  void ChooseNodesInUse();

  // Replicas. All of these need replica_set_.
  void StrikeReplicas(const Fault& fault, bool concerned, RunDuration detection,
                      const Relaunch& relaunch);
  bool OthersGoOn(int cause, std::span<const int> struck) const;
  void LeaveReplicas(std::span<const int> replicas, int cause, RunDuration detection,
                     const Relaunch& relaunch);
  void TradeNodes();
  void RestartAbsentReplicas();
  bool GatherReplicas();
  void JoinReadyReplicas();
  void DiscardStep();
  bool EndRegroupingPhase();
  void EvictByReplica();

  // Effects.
  bool Strikes(const Fault& fault) const;
  bool IsBusy(const Fault& fault) const {
    return interrupted_at_ == now_ || (phase_ >= Phase::kWarmup && Concerns(fault));
  }
  void OnFault(const Fault& fault);
  void SaveBefore(const Fault& announced);
  void OnTimer(const Timer& timer);
  void FailHardware(const Fault& fault, RunDuration detection);
  void Degrade(const Fault& fault);
  void Heal(int64_t handle);
  void ToggleEpisode(int64_t handle);
  bool CanEvict(const DegradedPart& part) const {
    return part.eviction_due && pool_.has_spare_for(NodesOf(part.fault)[0]);
  }
  void Evict(std::vector<DegradedPart>::iterator part);
  bool EvictOne();
  void ReviewPlannedStop();
  void UpdatePace();
  void SetTimer(Timer timer);

  const FaultKind& KindOf(const Fault& fault) const { return failures_.kinds[fault.kind]; }
  const Parts& PartsOf(const Fault& fault) const { return failures_.parts[KindOf(fault).parts]; }
  std::span<const int32_t> NodesOf(const Fault& fault) const {
    return PartsOf(fault).NodesOf(fault.part);
  }

  // Takes a function, so that a run without a log does not even build the event.
  template <typename MakeEvent>
  void Log(MakeEvent make_event) {
    if (log_ != nullptr) Record(make_event());
  }
  void LogFault(RunEvent::Kind kind, const Fault& fault) {
    Log([&] { return RunEvent{.kind = kind, .fault = fault, .cause = KindOf(fault).cause}; });
  }
  void Record(RunEvent event);
  void RecordLandings();

  const RunModel& model_;
  const FailureModel& failures_;
  uint64_t replication_;
  bool has_routine_;
  bool tracks_nodes_;
  std::vector<RunEvent>* log_;
  std::vector<Landing> landings_;
  Training training_;
  NodePool pool_;
  std::vector<std::pair<int, PeerCopies>> memory_tiers_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  int64_t next_handle_ = 0;

  RunDuration now_;
  Phase phase_ = Phase::kTraining;
  RunDuration phase_end_;
  std::array<RunDuration, static_cast<size_t>(Phase::kTraining)> time_in_phase_ = {};
  RunDuration blocked_until_;  // By a fault of the whole job.
  RunDuration interrupted_at_ = RunDuration::Never();
  RunDuration outage_cost_;
  int outage_cause_ = 0;
  int planned_stop_cause_ = 0;
  Relaunch relaunch_;  // Of the outage under way.

  std::optional<ReplicaSet> replica_set_;
  bool regrouping_ = false;  // The phases are a stall of replicas that keep their state.
  RunDuration noticed_at_;   // The latest loss of a replica.
  int last_struck_ = -1;     // By a fault that names no node.
  int64_t fallbacks_ = 0;    // To a checkpoint.
  RunDuration fell_back_at_;
  NodeHistory history_;

  int replicas_;
  int launched_replicas_;
  std::vector<bool> in_use_;  // Which positions a shrunken job uses. Empty at full size.
  int shortage_cause_ = 0;
  int64_t launches_ = 0;
  bool growth_planned_ = false;
  bool growth_due_ = false;
  RunDuration failed_at_;
  std::vector<int> failed_nodes_;  // The nodes that went down at that instant.

  std::vector<DegradedPart> degraded_;
  std::vector<Impairment> impairments_;  // Those of degraded_ that the job feels.
  bool cut_off_ = false;
  int slowness_cause_ = 0;
  std::vector<double> slowness_by_cause_;

  std::optional<Hosting> hosting_;
  RunOutcome outcome_;
};

}  // namespace goodputsim::sim
