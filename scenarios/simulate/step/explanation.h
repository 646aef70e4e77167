// Where a step's time went, and why the Fleet Law says otherwise.
#pragma once

#include <array>
#include <optional>

#include "scenarios/schema/job.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "sim/program/outcome.h"
#include "workloads/training/step_estimate.h"

namespace goodputsim::scenarios {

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
};

// How long a step of `step_s` waits for its batch.
double InputStallSeconds(const schema::Job& job, double step_s);

schema::StepResult::FleetLaw FleetLawOf(const workloads::StepEstimate& estimate,
                                        const schema::Job& job);

// `healthy` is the same step without conditions. The executor counts all waiting for a pipeline
// neighbour as bubble; what exceeds the healthy bubble is put down to stragglers.
schema::StepResult ExplainStep(StepTimes times, const StepTimes& healthy,
                               const std::optional<workloads::StepEstimate>& estimate,
                               const schema::Job& job);

}  // namespace goodputsim::scenarios
