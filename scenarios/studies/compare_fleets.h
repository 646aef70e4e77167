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

schema::CompareResult::Difference FleetDifference(const Metric& metric,
                                                  const schema::CompareResult::Design& design,
                                                  const schema::CompareResult::Design& first);

// Of designs that fall short, and of jobs that differ.
void WarnOfFleets(schema::CompareResult& comparison);

}  // namespace goodputsim::scenarios
