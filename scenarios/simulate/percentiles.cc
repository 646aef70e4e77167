#include "scenarios/simulate/percentiles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace goodputsim::scenarios {

schema::Percentiles PercentilesOf(std::vector<double>& values) {
  schema::Percentiles result;
  if (values.empty()) return result;
  double* const first = values.data();
  double* const last = first + values.size();
  result.set_mean(std::accumulate(first, last, 0.0) / static_cast<double>(values.size()));
  double* sorted_to = first;
  const auto next = [&](double share) {
    const double place = share * static_cast<double>(values.size() - 1);
    double* const below = first + static_cast<ptrdiff_t>(place);
    std::nth_element(sorted_to, below, last);
    sorted_to = below;
    const double above = below + 1 == last ? *below : *std::min_element(below + 1, last);
    return std::lerp(*below, above, place - std::floor(place));
  };
  result.set_p50(next(0.5));
  result.set_p90(next(0.9));
  result.set_p99(next(0.99));
  return result;
}

}  // namespace goodputsim::scenarios
