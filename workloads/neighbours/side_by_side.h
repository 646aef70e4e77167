// Runs placed steps on one clock and one network. All begin at once, and each job begins its next
// step when its last has ended, until every job's mean step is steady.
//
// A mean over n steps is steady if no step has ended further from its place on an even grid than
// the tolerance's share of the whole time, so that the steps that are missing from a cycle cannot
// move it by more. Nor may the steps keep growing or shrinking, as they do while two jobs of almost
// the same period drift out of phase.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

// Steps are those of the slowest job.
struct Horizon {
  int least_steps = 1;
  int most_steps = 1;
  double tolerance = 0;
  int64_t most_work = 0;  // As in NeighbourTally. Two steps are run whatever they take.
  // Up to this much, it goes on to many more steps and a far smaller tolerance: jobs that have not
  // met for a while may yet do so.
  int64_t spare_work = 0;
};

struct MeanSteps {
  std::vector<double> seconds;  // With the waits for input.
  bool settled = true;
  int64_t work = 0;
};

// `traffic` is from JoinTraffic. Only the jobs that are `asked` for have to be steady: by default,
// all.
absl::StatusOr<MeanSteps> RunSideBySide(std::span<const PlacedStep* const> steps,
                                        const sim::Traffic& traffic, const Horizon& horizon,
                                        const std::vector<bool>& asked = {});

}  // namespace goodputsim::workloads
