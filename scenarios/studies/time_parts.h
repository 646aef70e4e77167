// Which parts of the time account for the difference between two results.
#pragma once

#include <string>
#include <vector>

#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/study_result.pb.h"

namespace goodputsim::scenarios {

// The parts of the steps that were kept, and the run's losses: the design's less the baseline's,
// for the baseline's work. They sum to the difference in time. The largest comes first.
std::vector<schema::TimePart> TimeParts(const schema::Result& design,
                                        const schema::Result& baseline);

// "pipeline bubble +3.10 days, recomputation +1.00 days, tensor communication -5.00 h": the few
// parts that matter.
std::string DescribeParts(const std::vector<schema::TimePart>& parts);

// "+3.10 days".
std::string FormatSignedSeconds(double seconds);

}  // namespace goodputsim::scenarios
