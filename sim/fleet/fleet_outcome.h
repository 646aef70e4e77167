// What one replication of a shared cluster gives.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sim/base/units.h"
#include "sim/fleet/node_map.h"
#include "sim/run/node_pool.h"

namespace goodputsim::sim {

// In accelerator-seconds. Each job counts its own, and the cluster what no job holds.
struct FleetTime {
  double held() const { return useful + slowed + checkpoint + lost_work + preempted + recovery; }

  double useful = 0;
  double slowed = 0;
  double checkpoint = 0;
  double lost_work = 0;
  double preempted = 0;
  double recovery = 0;
  double idle = 0;
  double reserved = 0;
  double stranded = 0;
  double broken = 0;
  double maintenance = 0;
};

// Each part under its key in a result.
inline constexpr std::pair<const char*, double FleetTime::*> kFleetTimeKeys[] = {
    {"useful", &FleetTime::useful},
    {"slowed", &FleetTime::slowed},
    {"checkpoint", &FleetTime::checkpoint},
    {"lost_work", &FleetTime::lost_work},
    {"preempted", &FleetTime::preempted},
    {"recovery", &FleetTime::recovery},
    {"idle", &FleetTime::idle},
    {"reserved", &FleetTime::reserved},
    {"stranded", &FleetTime::stranded},
    {"broken", &FleetTime::broken},
    {"maintenance", &FleetTime::maintenance}};

// Why a job can never start.
enum class Obstacle : uint8_t { kNone, kSize, kHosts, kBlocks, kQuota, kMaintenance, kBrokenNodes };

struct JobOutcome {
  enum class Ending : uint8_t { kFinished, kNeverStarts, kCancelled, kTimedOut, kGivenUp };

  bool started() const { return !start.never(); }

  RunDuration start = RunDuration::Never();
  RunDuration finish;
  RunDuration requeued;
  double useful_s = 0;  // At its full size.
  double held = 0;      // In accelerator-seconds, as is the next.
  double useful = 0;
  int32_t preemptions = 0;
  int32_t failures = 0;
  int32_t resizes = 0;
  Ending ending = Ending::kFinished;
  Obstacle obstacle = Obstacle::kNone;
};

// A replica of a service stops, is found to be gone, and is back. Since the service's first start.
struct ReplicaOutage {
  int32_t replica = 0;
  RunDuration stop;
  RunDuration noticed;
  RunDuration back = RunDuration::Never();
};

// Of a training job or a service.
struct JobDetails {
  std::vector<int32_t> first_nodes = {};
  int64_t steps = 0;
  double step_s = 0;  // The means over all steps that it computed.
  double alone_s = 0;
  std::vector<ReplicaOutage> outages = {};
};

struct FleetEvent {
  enum class Kind : uint8_t {
    kSubmit,
    kStart,
    kNotice,
    kResize,
    kFailure,
    // With these six a job leaves its nodes, if it has any.
    kRequeue,
    kPreempt,
    kFinish,
    kCancel,
    kTimeout,
    kGiveUp,
    // These are of nodes.
    kFault,
    kVacant,
    kRepaired,
    kClose,
    kOpen,
  };

  Kind kind = Kind::kSubmit;
  int32_t job = -1;
  Allocation nodes = {};
  int32_t cause = -1;  // Of a fault or failure. Else the job that preempts, or -1 for maintenance.
  double lost_s = 0;
  RunDuration time = {};
};

struct FleetCause {
  int64_t faults = 0;
  int64_t jobs_stopped = 0;
  int64_t most_jobs_stopped = 0;
};

struct FleetOutcome {
  enum class Ending : uint8_t { kFinished, kTooLong, kTooManyFaults };

  Ending ending = Ending::kFinished;
  int32_t unfinished_job = -1;  // If it was given up: one that had not ended.
  RunDuration makespan;
  FleetTime time;
  std::vector<JobOutcome> jobs;
  std::map<int32_t, JobDetails> details;  // By job.
  std::vector<FleetCause> causes;
  PoolUsage pool;
  std::vector<double> seconds_by_nodes_down;
  double uncovered_s = 0;             // While some node lacked a spare.
  std::vector<int32_t> busiest_jobs;  // Under failures: their nodes, when the most were held.
  double worst_slowdown = 1;
  int64_t longest_queue = 0;
  int64_t work = 0;  // Counted, not timed: about the microseconds that it took.
  std::vector<FleetEvent> events;
};

}  // namespace goodputsim::sim
