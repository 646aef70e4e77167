// Fits the error band to the misses on sources that were left out.
//
// A shape's three terms are the likeliest under Student-t errors, and its ends are set so that one
// miss in twenty lies beyond each. The band that a run is checked against comes from a shape, and
// from neighbours, that owe nothing to its own source.
#pragma once

#include <vector>

#include "scenarios/schema/step_fit.pb.h"
#include "tools/fit_step/left_out.h"

namespace goodputsim::tools {

// `fit` has its runs, with their measured and fitted times. This adds their predictions, the two
// shapes and the correlation length.
void FitBands(const std::vector<LeftOutSource>& sources, schema::StepFit& fit);

}  // namespace goodputsim::tools
