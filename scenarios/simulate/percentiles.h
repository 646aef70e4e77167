// The mean and percentiles of some values.
#pragma once

#include <vector>

#include "scenarios/schema/serving_result.pb.h"

namespace goodputsim::scenarios {

// Between the two nearest values, as NumPy and the engines' benchmarks do. It reorders `values`.
schema::Percentiles PercentilesOf(std::vector<double>& values);

}  // namespace goodputsim::scenarios
