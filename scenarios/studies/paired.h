// Differences between two designs, replication by replication.
//
// Replication i meets the same failures in both designs, so its luck cancels in the difference,
// whose confidence interval is then far narrower than either design's own.
#pragma once

#include <vector>

#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/metrics.h"

namespace goodputsim::scenarios {

// A design's figures, as means and for each replication.
struct Sampled {
  schema::Summary mean;
  std::vector<schema::Summary> samples;  // Just one where nothing is random.
  double step_ci95_fraction = 0;         // Under jitter the step time is itself an estimate.
};
Sampled SamplesOf(const Simulation& simulation, const SimulatedStep& step);

// The design's figure less the baseline's. Both must have that figure.
schema::CompareResult::Difference PairedDifference(const Metric& metric, const Sampled& design,
                                                   const Sampled& baseline);

// With each time scaled to the time for the baseline's work, for runs that differ in their work.
Sampled ForSameWork(Sampled design, const Sampled& baseline);

}  // namespace goodputsim::scenarios
