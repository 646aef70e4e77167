// All that the simulation of a shared cluster depends on.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/progress.h"
#include "sim/base/units.h"
#include "sim/fleet/scheduler_rules.h"
#include "sim/run/run_model.h"

namespace goodputsim::sim {

// A training job on some nodes.
struct Seat {
  int id = 0;
  double alone_s = 0;  // Its step there, without neighbours or faults.
};

// The fleet's questions to the layers above. They may remember their answers.
class StepModel {
 public:
  virtual ~StepModel() = default;
  virtual absl::StatusOr<Seat> SeatOn(int sort, std::span<const int32_t> nodes) = 0;
  // The step over the seat's. Parts in nodes count over the seat's nodes, and others over the
  // cluster. Infinite if the job is cut in two.
  virtual double FactorOf(int seat, std::span<const Impairment> impairments, int replicas) = 0;
  // For each: its step beside the others over its step alone.
  virtual absl::StatusOr<std::vector<double>> Slowdowns(std::span<const int> seats) = 0;
};

struct TrainingSort {
  // On its full size. Its `failures` give only the kinds, which are the cluster's, with the job's
  // own delays.
  RunModel run;
  bool keeps_nodes = false;  // It gets over a failure without the scheduler, if it can.
  // Where a job's runtime gives its length: it takes the nearest number of steps, or, if it has no
  // steps of its own, steps of about a second that make up the runtime exactly.
  enum class Length : uint8_t { kOwn, kNearestSteps, kExactRuntime } length = Length::kOwn;
};

struct ServiceSort {
  std::vector<std::vector<int32_t>> positions;  // By replica.
  std::vector<int32_t> accelerators;            // By replica.
  std::vector<RunDuration> recovery;            // By replica, once it has its nodes again.
};

// What the jobs of one stream or trace have in common.
struct JobSort {
  std::optional<TrainingSort> training = {};
  std::optional<ServiceSort> service = {};
  std::vector<RunDuration> delays = {};  // As FaultKind::delay, by kind.
  int32_t used_accelerators = 0;         // If that is fewer than it asks for.
  bool holds_failures = false;           // Faults pass it by.
  bool preemptible = true;
  bool is_recorded = false;  // It is never stopped at its limit.
  int32_t segment = 0;
  std::vector<int32_t> hosts = {};  // Ascending.
  // Of an elastic job: the numbers of nodes that it can run on, falling from its full size.
  std::vector<int32_t> sizes = {};
  RunDuration grow_after = {};
};

struct FleetJob {
  RunDuration submit;
  RunDuration runtime;                       // Without faults, stalls or neighbours.
  RunDuration limit = RunDuration::Never();  // Never(): it has none, and is planned as it will run.
  int64_t priority = 0;
  int64_t accelerators = 1;
  int32_t group = 0;
  int32_t sort = 0;
};

struct FleetFailures {
  std::shared_ptr<const FailureModel> model;  // On all nodes of the cluster.
  // Of the component job: each job has a stream of its own, whose kinds are these of `model`. If it
  // is null, such a fault in the model's stream strikes the largest job.
  std::shared_ptr<const FaultModel> own_faults = nullptr;
  std::vector<int32_t> own_kinds = {};
  int accelerator_parts = -1;  // The sort of part that is an accelerator.
  // Whether a job on these nodes sends through a part that has no nodes of its own.
  std::function<bool(int sort, int part, std::span<const int32_t> nodes)> carries = nullptr;
  std::optional<int> spares = {};
  std::optional<int> repair_crews = {};
  std::optional<QuarantinePolicy> quarantine = {};
  double idle_rate = 1;
};

struct FleetModel {
  int nodes = 1;
  int accelerators_per_node = 1;
  std::vector<JobSort> sorts = {JobSort()};
  std::vector<FleetJob> jobs = {};  // Ties go by this order.
  SchedulerRules rules = {};
  std::optional<FleetFailures> failures = {};
  StepModel* steps = nullptr;  // Needed only by training jobs.
  bool contends = true;
  uint64_t seed = 1;
  int64_t max_faults = 5'000'000;
  ProgressCallback progress = nullptr;
};

}  // namespace goodputsim::sim
