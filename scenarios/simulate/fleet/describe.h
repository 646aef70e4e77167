// The parts of a shared cluster's result, each in the file of its name.
#pragma once

#include "scenarios/schema/result.pb.h"
#include "scenarios/simulate/fleet/replications.h"

namespace goodputsim::scenarios {

inline double ShareOf(double part, double whole) { return whole > 0 ? part / whole : 0; }

// summarise.cc: waits, node-time, goodput and cost.
void SummariseFleet(const ResolvedFleet& fleet, const FleetSums& sums, schema::Result& result);
// `time` is a sum over so many replications.
schema::FleetBreakdown BreakdownOf(const sim::FleetModel& model, const sim::FleetTime& time,
                                   int64_t replications);
// list_jobs.cc
absl::Status ListJobs(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result);
void ListUnserved(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result);
// saturation.cc: the load, stability, sensitivity and Erlang's form. It needs the summary.
absl::Status JudgeSaturation(ResolvedFleet& fleet, const FleetSums& sums,
                             schema::FleetResult& result);
// spares.cc: with the causes of failure.
void DescribeSpares(ResolvedFleet& fleet, const FleetSums& sums, schema::FleetResult& result);
// story.cc
schema::FleetStory StoryOf(const ResolvedFleet& fleet, const sim::FleetOutcome& outcome,
                           bool complete);

}  // namespace goodputsim::scenarios
