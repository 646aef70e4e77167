// The parts of Compare for designs that are services.
#pragma once

#include "absl/status/status.h"
#include "scenarios/studies/compare.h"

namespace goodputsim::scenarios {

// Fills in what the design has by itself. One that does not fit in memory has the reason as its
// verdict, and no figures.
absl::Status SimulateServiceDesign(const schema::Scenario& scenario, const CompareRequest& request,
                                   const Options& options, schema::CompareResult::Design& design,
                                   Warnings& warnings);

// The share by which the model may be off on a difference in their speed: 0 if the two take the
// same steps, and otherwise the wider of their error bands.
double ErrorBetweenServices(const schema::Result& one, const schema::Result& other);

void SetServiceAgainst(const schema::CompareResult::Design& first,
                       schema::CompareResult::Design& design);

}  // namespace goodputsim::scenarios
