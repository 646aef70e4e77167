// Where a step's time went, and why the Fleet Law says otherwise.
#pragma once

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "workloads/step/step_samples.h"

namespace goodputsim::scenarios {

// `job` is the section that the step was prepared from.
schema::StepResult ExplainStep(const workloads::PreparedStep& step,
                               const workloads::StepSamples& samples, const schema::Job& job);

// A model's Fleet Law, without programs or routes: usually within a few percent of the simulation.
absl::StatusOr<schema::StepResult::FleetLaw> EstimateFleetLaw(const schema::Scenario& resolved,
                                                              const workloads::Network& network);

// The errors are those of published runs whose source was left out of the fit, which
// tools/fit_step writes to builtin/data/step_error_band.csv.
absl::StatusOr<schema::StepResult::ErrorBand> ErrorBandOf(const schema::Scenario& resolved,
                                                          double step_s);

}  // namespace goodputsim::scenarios
