// Simulates the step in degraded states of the cluster, once for each state up to symmetry.
//
// Data-parallel replicas are alike, so a state does not name parts. It says what sort of part is
// how badly off, which pipeline stage it serves, and which of the parts share a replica. Each entry
// of the cache depends on its key alone, so threads cannot change a result.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/run/once_cache.h"
#include "scenarios/simulate/step/step.h"
#include "sim/run/run_model.h"
#include "topology/cluster/job_hardware.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// Where in the job a part works. Both are -1 for a part that serves all of it.
struct Duty {
  int stage = -1;
  int replica = -1;
  bool idle = false;
};

// One fault, or several on the parts of one bundle.
struct Damage {
  int group = 0;
  double slowdown = 0;  // 0: the parts are gone.
  int stage = -1;
  int count = 1;
  bool in_other_replica = false;  // Than the state's other damage.

  friend auto operator<=>(const Damage&, const Damage&) = default;
};

// The arguments must outlive it. Each factor is a step time over the healthy one: at least 1, and
// infinite if the job is cut in two.
class DegradedSteps {
 public:
  DegradedSteps(const schema::Scenario& scenario, const workloads::Network& network,
                const Step& step, const topology::JobHardware& hardware,
                SharedDegradedSteps& shared, Options options);

  const topology::JobHardware& hardware() const { return hardware_; }
  int replicas() const { return step_.layout.data; }
  double healthy_step_s() const { return step_.result.time_s(); }

  // A long pipeline's stages are sampled: `stage` is the nearest that is simulated.
  Duty DutyOf(int group, int part);
  double FactorOnReplicas(int replicas);
  // Over the undamaged step on that many replicas.
  double FactorWith(std::vector<Damage> damage, int replicas);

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
    std::vector<Damage> damage;

    friend auto operator<=>(const State&, const State&) = default;
  };

  void ListRanks();
  workloads::Layout LayoutOn(int replicas) const;
  int RankServedBy(int group, int part, int ranks) const;
  Duty ExactDutyOf(int group, int part, const workloads::Layout& layout) const;
  int SimulatedReplicas(int replicas) const;
  int MovedPart(int group, int part, int replicas) const;
  double FactorOf(const State& state);
  double SecondsOf(const State& state);
  absl::StatusOr<double> Simulate(const State& state) const;
  absl::StatusOr<double> SimulateScenario(const schema::Scenario& scenario, bool rewired) const;
  std::vector<int> PickParts(const Damage& damage, const workloads::Layout& layout) const;
  void AddCondition(int group, int part, double slowdown, schema::Conditions& conditions) const;

  const schema::Scenario& scenario_;
  const workloads::Network& network_;
  const Step& step_;
  const topology::JobHardware& hardware_;
  SharedDegradedSteps& shared_;
  Options options_;

  std::once_flag ranks_listed_;
  std::vector<int> rank_on_accelerator_;  // By position and accelerator in the node; -1 if idle.

  OnceCache<State> cache_;
};

}  // namespace goodputsim::scenarios
