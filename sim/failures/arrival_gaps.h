// The gaps between arrivals, which are gamma. Their burstiness is their standard deviation over
// their mean: 0 is evenly spaced, and 1 is Poisson.
#pragma once

#include <boost/random/gamma_distribution.hpp>

#include "sim/failures/time_distribution.h"

namespace goodputsim::sim {

// With a mean of 1.
inline double DrawGap(double burstiness, RandomStream& stream) {
  constexpr double kEvenBelow = 1e-6;
  if (burstiness == 1) return DrawUnitExponential(stream);
  if (burstiness < kEvenBelow) return 1;
  const double variance = burstiness * burstiness;
  return boost::random::gamma_distribution<double>(1 / variance, variance)(stream);
}

}  // namespace goodputsim::sim
