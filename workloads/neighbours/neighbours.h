// The steps of jobs that share a fabric: each alone on the nodes that it got, and beside the
// others.
//
//   Neighbours neighbours({});
//   const int job = neighbours.AddJob(prepared);
//   ASSIGN_OR_RETURN(const int a, neighbours.Place(job, replicas, {0, 1, 2}));
//   ASSIGN_OR_RETURN(const int b, neighbours.Place(job, replicas, {3, 4, 5}));
//   ASSIGN_OR_RETURN(const std::vector<double> slowdowns, neighbours.Slowdowns({a, b}));
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::workloads {

struct NeighbourOptions {
  // Without execution.fold it takes the plain path: every placement is simulated in full, and all
  // jobs together, with no cache.
  ExecutionOptions execution = {};
  int threads = 0;  // 0: one per core. They change no result.
  // Until so much work is done, as NeighbourTally counts it, simulations take in more jobs and run
  // longer than they must. So a small cluster is simulated nearly as on the plain path.
  int64_t spare_work = 1'000'000;
};

struct NeighbourTally {
  int64_t placements = 0;      // That had to be simulated.
  int64_t neighbourhoods = 0;  // Sets of jobs that were simulated together.
  int64_t unsettled = 0;       // Those of them that were cut short or made rough, to save work.
  // Counted, not timed: all the work so far, in about the microseconds that it takes one core.
  int64_t work = 0;
};

// For one thread at a time.
class Neighbours {
 public:
  explicit Neighbours(NeighbourOptions options);
  ~Neighbours();

  // `reference` is the job on some nodes of the cluster, which is the same for all jobs.
  int AddJob(PreparedStep reference);
  // The job on so many replicas, whose ranks fill these ascending nodes in order. The same
  // arguments give the same number.
  absl::StatusOr<int> Place(int job, int replicas, std::span<const int32_t> nodes);
  // Its step there over the reference's, both without jitter. Exactly 1 in the reference's place.
  double FactorAlone(int placed) const;

  // For each, its mean step beside the others over its step alone: at least 1, and exactly 1 where
  // no link that it shares can fill. All start a step at one instant, and then run freely. Earlier
  // calls may change the figures, within their error: see contention.h.
  absl::StatusOr<std::vector<double>> Slowdowns(std::span<const int> placed);

  NeighbourTally tally() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace goodputsim::workloads
