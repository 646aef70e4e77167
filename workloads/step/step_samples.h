// The time of a prepared step under its conditions. With jitter, it is a mean over sampled steps.
#pragma once

#include <array>

#include "sim/program/outcome.h"
#include "workloads/step/prepared_step.h"

namespace goodputsim::workloads {

// The totals of an outcome, or their mean over sampled steps.
struct StepTimes {
  static StepTimes Of(const sim::Outcome& outcome);
  void Add(const StepTimes& other, double weight);
  double& operator[](sim::Activity activity) { return activity_s[Index(activity)]; }
  double operator[](sim::Activity activity) const { return activity_s[Index(activity)]; }
  double compute_s() const;  // With recomputation and the optimizer.

  double time_s = 0;
  std::array<double, sim::kActivityCount> activity_s{};
  double critical_comm_s = 0;
  double transfer_s = 0;
  double uncontended_transfer_s = 0;
  bool optimistic = false;
  bool approximate = false;
  bool coarse = false;
};

struct StepSamples {
  int count = 1;
  StepTimes mean;
  double time_stddev_s = 0;
  StepTimes healthy;   // Without any condition.
  sim::Outcome first;  // With the timeline that was asked for.
};

// The samples do not depend on `threads`.
absl::StatusOr<StepSamples> SampleSteps(const PreparedStep& step, const ExecutionOptions& options,
                                        int threads);

}  // namespace goodputsim::workloads
