// What sort of step a scenario is, and how far two steps lie from each other.
//
// Another framework, architecture or kind of model is a distance of 1, as are 32 times the ranks,
// 16 times the sequence or 4 times the hidden size. Another accelerator, precision or attention
// kernel is a half.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/step_fit.pb.h"
#include "scenarios/schema/step_result.pb.h"

namespace goodputsim::scenarios {

// For a job with a model.
schema::StepTraits TraitsOf(const schema::Scenario& resolved, const schema::StepResult& step);

// Euclidean. Another framework counts 1, and so do 32 times the ranks or 4 times the hidden size.
double DistanceBetween(const schema::StepTraits& a, const schema::StepTraits& b);

// What the step has that none of the runs has, in words.
std::vector<std::string> UncoveredTraits(const schema::StepTraits& step,
                                         const schema::StepFit& measured);

}  // namespace goodputsim::scenarios
