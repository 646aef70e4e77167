// The parts of Compare for designs that are shared clusters.
#pragma once

#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/metrics.h"

namespace goodputsim::scenarios {

// Fills in what the design has by itself.
void SetFleetDesign(schema::Result result, schema::CompareResult::Design& design);

void SetFleetAgainst(const schema::CompareResult::Design& first,
                     schema::CompareResult::Design& design);

// Of designs that fall short, of jobs that differ, and of a lead in
// `objective` that may be chance. The best design must have been marked.
void WarnOfFleets(const Metric& objective, schema::CompareResult& comparison);

}  // namespace goodputsim::scenarios
