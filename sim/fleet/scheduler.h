// Decides which job runs when and where. It knows jobs' sizes, priorities and estimates, and never
// how long they will really run. All of a job starts at once, or none of it.
//
// Queues and nodes are in scheduler.cc. What a policy can do with them is in pass.cc, and how
// running jobs make room is in preemption.cc.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "sim/fleet/fair_share.h"
#include "sim/fleet/fleet_model.h"
#include "sim/fleet/fleet_outcome.h"
#include "sim/fleet/job_queue.h"
#include "sim/fleet/placement.h"
#include "sim/fleet/quotas.h"
#include "sim/fleet/reservation.h"

namespace goodputsim::sim {

// Carries out what the scheduler decides.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;
  virtual void Start(int job) = 0;
  // It has to call Release by the deadline: at once, if that is now.
  virtual void Preempt(int job, int by, RunDuration deadline) = 0;
  // It calls Resize when the job has saved and stopped.
  virtual void StopToResize(int job) = 0;
};

class JobScheduler {
 public:
  // Both must outlive it.
  JobScheduler(const FleetModel& model, Dispatcher& dispatcher);

  void SetTime(RunDuration now) { now_ = now; }
  // `estimate` is the time that the job is planned to take on its full size.
  Obstacle FindObstacle(int job, RunDuration estimate) const;
  void Submit(int job, RunDuration estimate);
  // Takes it from its nodes, or out of the queue.
  void Release(int job);
  // After Release, for a job that has ended.
  void Forget(int job) { entries_[job].allocation = {}; }
  // Changes the job's allocation, if it was stopped for that and has sound nodes.
  bool Resize(int job, RunDuration estimate);
  // Gives a running job a free node for a broken one, if there is one that suits it.
  std::optional<int32_t> Replace(int job, int32_t broken);
  void SetBroken(int node, bool broken);
  // Something has changed that may let a job start.
  void Wake();

  // Never() if there is nothing to do until something changes.
  RunDuration NextPass() const;
  void Schedule();

  // While the job waits, those that it had last.
  const Allocation& allocation(int job) const { return entries_[job].allocation; }
  // The first waiting job of each partition, with its estimate.
  std::vector<Waiting> Heads() const;

  int64_t longest_queue() const { return longest_queue_; }

  // The accelerators that are neither held, broken nor closed.
  struct Free {
    int64_t idle = 0;
    int64_t reserved = 0;
    int64_t stranded = 0;
  };
  Free CountFree() const;

 private:
  friend class Pass;

  struct Entry {
    enum class State : uint8_t { kOut, kWaiting, kRunning, kLeaving, kGrowing };

    Allocation allocation;
    Waiting waiting;
    RunDuration started;
    RunDuration expected_end;
    int32_t resizes_to = 0;      // Nodes, while it stops to shrink or grow.
    bool was_reclaimed = false;  // It has been stopped for a quota, in spite of its priority.
    State state = State::kOut;
  };

  struct Partition {
    NodeMap nodes;
    NodeMap empty;  // With nothing held or broken.
    JobQueue queue;
    absl::btree_set<std::pair<RunDuration, int32_t>> running = {};  // By expected end.
    std::vector<int32_t> elastic = {};                              // Of those.
    int32_t claimant = -1;  // It starts first, once all have left that make room for it.
    int32_t leaving = 0;
    bool changed = false;
    bool backfill_due = false;
    int64_t passes_to_rescore = 0;
    // The last pass's, for as long as all has gone as it expected.
    std::optional<Reservation> reservation = {};
  };

  const JobSort& SortOf(int job) const { return model_.sorts[model_.jobs[job].sort]; }
  int GroupOf(int job) const { return model_.jobs[job].group; }
  int PartitionIndex(int job) const { return rules_.groups[GroupOf(job)].partition; }
  Partition& PartitionOf(int job) { return partitions_[PartitionIndex(job)]; }
  // Its sizes count from 0, the largest.
  size_t CountSizes(int job) const { return std::max<size_t>(1, SortOf(job).sizes.size()); }
  Demand DemandOf(int job, size_t size) const;
  Demand LeastDemand(int job) const { return DemandOf(job, CountSizes(job) - 1); }
  RunDuration TimeOn(int job, int32_t nodes, RunDuration estimate) const;
  // The map without the nodes that close while the job would run. `scratch` may come to hold it.
  const NodeMap& OpenNodes(const NodeMap* map, int job, RunDuration from, RunDuration time,
                           std::optional<NodeMap>& scratch) const;
  bool FitsAt(const NodeMap& map, int job, RunDuration from, RunDuration estimate) const;
  // The most that the job can have now, of no more than `most` accelerators.
  std::optional<Offer> MakeOffer(const NodeMap& map, int job, int64_t most) const;
  void Occupy(int job, Offer offer);
  void Vacate(int job);
  double ScoreOf(int job) const;
  void Rescore(Partition& partition);
  void WakeAt(RunDuration time);

  // preemption.cc. The first returns false while jobs are leaving, when nothing else may start.
  bool MakeRoom(Partition& partition);
  bool StartNow(int job, bool claims);
  int64_t RoomWithoutBorrowing(int job) const;
  bool MayClaim(int job, std::optional<int64_t> blocked_priority) const;
  bool HasRunLongEnough(int job, RunDuration least);
  bool ShrinkOthers(Partition& partition, int job);
  bool MayStop(int job, int victim, bool by_priority, const Quotas& quotas) const;
  std::vector<int32_t> ChooseVictims(Partition& partition, int job, bool by_priority);
  void MarkLeaving(int job);
  void Grow(Partition& partition);

  const FleetModel& model_;
  const SchedulerRules& rules_;
  Dispatcher& dispatcher_;
  RunDuration now_;
  std::vector<Entry> entries_;
  std::vector<Partition> partitions_;
  std::vector<int32_t> lane_of_group_;
  Quotas quotas_;
  const Quotas unused_quotas_;
  FairShare fair_share_;
  std::vector<double> share_factors_;
  RunDuration scored_at_;
  int64_t longest_queue_ = 0;
  RunDuration wake_at_ = RunDuration::Never();
};

}  // namespace goodputsim::sim
