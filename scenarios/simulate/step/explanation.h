// Where a step's time went, and why the Fleet Law says otherwise.
#pragma once

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "workloads/step/step_samples.h"

namespace goodputsim::scenarios {

// `job` is the section that the step was prepared from.
schema::StepResult ExplainStep(const workloads::PreparedStep& step,
                               const workloads::StepSamples& samples, const schema::Job& job);

}  // namespace goodputsim::scenarios
