// Simulates the step in degraded states of the cluster, once for each state up to symmetry.
//
// Data-parallel replicas are alike, so a state does not name parts. It says what sort of part is
// how badly off, which pipeline stage it serves, and which of the parts share a replica. Each entry
// of the cache depends on its key alone, so threads cannot change a result.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/run/run_model.h"
#include "topology/cluster/job_hardware.h"
#include "workloads/step/once_cache.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::workloads {

// Where in the job a part works. Both are -1 for a part that serves all of it.
struct PartRole {
  int stage = -1;
  int replica = -1;
  bool idle = false;
};

// Faults that are alike by symmetry, such as "two uplinks of a leaf of stage 3 are gone". It stands
// for one fault, or for `count` of them on the parts of one bundle.
struct FaultClass {
  int group = 0;        // Of JobHardware.
  double slowdown = 0;  // 0: the parts are gone.
  int stage = -1;
  int count = 1;
  bool in_other_replica = false;  // Than the state's other faults.

  friend auto operator<=>(const FaultClass&, const FaultClass&) = default;
};

// How a step differs from the prepared one, part by part.
struct Degradation {
  int replicas = 0;
  std::vector<topology::Fault> links = {};
  SlowRanks slow_ranks = {};

  friend auto operator<=>(const Degradation&, const Degradation&) = default;
};

// All runs of one step share its degraded forms, whatever their failures, checkpoints and recovery.
using SharedDegradedSteps = OnceCache<Degradation>;

// The arguments must outlive it. Each factor is a step time over the healthy one: at least 1, and
// infinite if the job is cut in two.
class DegradedSteps {
 public:
  // `healthy_step_s` is the mean over jitter.
  DegradedSteps(const PreparedStep& step, double healthy_step_s,
                const topology::JobHardware& hardware, SharedDegradedSteps& shared,
                ExecutionOptions options);

  const topology::JobHardware& hardware() const { return hardware_; }
  int replicas() const { return layout_.data; }
  double healthy_step_s() const { return healthy_step_s_; }

  // A long pipeline's stages are sampled: `stage` is the nearest that is simulated.
  PartRole RoleOf(int group, int part);
  double FactorOnReplicas(int replicas);
  // Over the step without faults on that many replicas.
  double FactorWith(std::vector<FaultClass> faults, int replicas);

  // The plain path: exactly these faults, none of which may flap. On fewer replicas a slow rank
  // or a NIC keeps its stage and its replica, which must remain.
  absl::StatusOr<double> SimulateDirectly(const sim::FailureModel& failures,
                                          std::span<const sim::Impairment> impairments,
                                          int replicas);

  // Call these when no run is under way.
  absl::Status status() const;  // The first step that could not be simulated.
  int64_t simulated() const { return std::ssize(cache_.entries()); }

 private:
  struct State {
    int replicas = 0;
    std::vector<FaultClass> faults;

    friend auto operator<=>(const State&, const State&) = default;
  };

  // A group's parts, bundle by bundle.
  using Bundles = std::vector<std::vector<std::pair<int, PartRole>>>;

  void ListRanks();
  Layout LayoutOn(int replicas) const;
  int RankServedBy(int group, int part, int ranks) const;
  PartRole ExactRoleOf(int group, int part, const Layout& layout) const;
  int SimulatedReplicas(int replicas) const;
  int MovedPart(int group, int part, int replicas) const;
  double FactorOf(const State& state);
  absl::StatusOr<double> Simulate(const State& state);
  absl::StatusOr<std::shared_ptr<const PreparedStep>> Prepare(
      const Degradation& degradation, const ExecutionOptions& options) const;
  absl::StatusOr<double> SimulateParts(const Degradation& degradation, bool rough) const;
  Bundles ListBundles(int group, const Layout& layout) const;
  std::vector<int> PickParts(const FaultClass& faults, const Layout& layout) const;
  void AddFault(topology::PartAddress address, double slowdown, Degradation& degradation) const;

  const PreparedStep& step_;
  const Layout& layout_;
  double healthy_step_s_;
  const topology::JobHardware& hardware_;
  SharedDegradedSteps& shared_;
  ExecutionOptions options_;

  std::once_flag ranks_listed_;
  std::vector<int> rank_on_accelerator_;  // By position and accelerator in the node; -1 if idle.

  OnceCache<State> cache_;
  mutable OnceCache<std::pair<int, int>, Bundles> bundles_;  // By group and number of replicas.
  // By the number of replicas. Null where it is not tiled, and so too large to keep.
  mutable OnceCache<int, std::shared_ptr<const PreparedStep>> tiled_steps_;
};

}  // namespace goodputsim::workloads
