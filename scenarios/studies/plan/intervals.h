// Gives a plan's leaders better checkpoint intervals than the ones that they were ranked at.
//
// A search by simulation takes some twenty runs. A leader is spared it if two runs show that it
// would change nothing that matters: both a longer and a shorter interval are worse, and it cannot
// come first. The score is convex in the interval's logarithm, so with scores of 105, 100 and 103
// at equal ratios, no interval gives less than 95.
#pragma once

#include <optional>
#include <vector>

#include "scenarios/studies/plan/stop.h"
#include "scenarios/studies/plan/trial.h"

namespace goodputsim::scenarios {

// Each also tries the interval of `given`. Returns why not, unless all have had their turn.
std::optional<StopReason> TuneIntervals(const schema::Scenario& given, const Metric& objective,
                                        const StopCheck& stop, const Options& options,
                                        std::vector<Trial>& leaders);

}  // namespace goodputsim::scenarios
