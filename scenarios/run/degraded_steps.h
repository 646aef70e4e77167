// The step time in a degraded state of the cluster, composed from a few simulated steps.
//
// A fault is simulated once for its class: the sort of part, what happened to it, and the role of
// the pipeline stage that it serves. Faults in one bundle, such as several uplinks of one switch,
// add to one another, so they are simulated together. A state is then composed as
//
//   step = step on that many replicas x (1 + largest compute delay + largest network delay)
//
// with each delay as a share of the healthy step: ranks wait for the slowest of their kind, and a
// slow device does not hide a slow network. A flapping link runs at the mean of the rates with and
// without it. Every entry of the cache depends on its key alone, so threads cannot change results.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/context/options.h"
#include "scenarios/run/job_hardware.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/step/step.h"
#include "sim/run/run_model.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

// The arguments must outlive it, and it the models that it makes.
class DegradedSteps {
 public:
  DegradedSteps(const schema::Scenario& scenario, const workloads::Network& network,
                const Step& step, const JobHardware& hardware, const Options& options);

  std::shared_ptr<const sim::PaceModel> MakePaceModel(
      std::shared_ptr<const sim::FailureModel> failures);

  // The plain path: the step with exactly these faults, over the healthy one. None may flap.
  absl::StatusOr<double> SimulateDirectly(const sim::FailureModel& failures,
                                          std::span<const sim::Impairment> impairments);

  // Call these when no run is under way.
  absl::Status status() const;  // The first step that could not be simulated.
  int64_t simulated() const { return std::ssize(cache_); }

 private:
  class Composer;

  // With a group of -1, the healthy job on `count` replicas.
  struct State {
    int group = -1;
    double slowdown = 0;  // 0: the parts are gone.
    int role = 0;
    int count = 0;

    friend auto operator<=>(const State&, const State&) = default;
  };
  struct Entry {
    std::once_flag once;
    absl::StatusOr<double> seconds;  // Infinite: the job is cut in two.
  };

  void ListRanks();
  int RoleOf(int group, int part);
  int StageOf(int group, int part) const;
  double FactorOf(const State& state);
  double SecondsOf(const State& state);
  absl::StatusOr<double> Simulate(const State& state);
  absl::StatusOr<double> SimulateScenario(const schema::Scenario& scenario, bool rewired) const;
  std::vector<int> PickParts(const State& state) const;
  void AddCondition(int group, int part, double slowdown, schema::Conditions& conditions) const;
  int ReplicasToSimulate(int replicas) const;

  const schema::Scenario& scenario_;
  const workloads::Network& network_;
  const Step& step_;
  const JobHardware& hardware_;
  Options options_;

  std::once_flag ranks_listed_;
  std::vector<int> rank_on_accelerator_;  // By position and accelerator in the node; -1 if idle.
  std::vector<int> role_of_stage_;        // The stage that stands for it.

  std::mutex mutex_;
  std::map<State, Entry> cache_;
};

}  // namespace goodputsim::scenarios
