// Lifetimes and repair times, given by their mean and a shape.
#pragma once

#include <boost/random/exponential_distribution.hpp>
#include <cstdint>
#include <vector>

#include "sim/base/random.h"

namespace goodputsim::sim {

inline double DrawUnitExponential(RandomStream& stream) {
  return boost::random::exponential_distribution<double>()(stream);
}

class TimeDistribution {
 public:
  enum class Family : uint8_t { kExponential, kWeibull, kLognormal, kFixed };

  // Always zero.
  TimeDistribution() = default;
  // `shape` is Weibull's k or the lognormal's sigma.
  TimeDistribution(Family family, double mean_s, double shape = 1);

  Family family() const { return family_; }
  double mean_s() const { return mean_s_; }
  TimeDistribution Stretched(double factor) const { return {family_, mean_s_ * factor, shape_}; }

  double Draw(RandomStream& stream) const {
    if (family_ == Family::kExponential) return mean_s_ * DrawUnitExponential(stream);
    return family_ == Family::kFixed ? mean_s_ : DrawShaped(stream);
  }

  // -ln of the chance that a part lasts another `seconds`: a new part, or one met at a random
  // moment of a long series of replacements. For Weibull and lognormal lifetimes only.
  double CumulativeHazard(double seconds, bool new_part) const;

 private:
  double DrawShaped(RandomStream& stream) const;

  Family family_ = Family::kFixed;
  double mean_s_ = 0;
  double shape_ = 1;
  double scale_s_ = 0;  // Weibull's lambda, or the lognormal's median.
};

// The inverse of CumulativeHazard, from a table in steps of 1% that is interpolated in logarithms.
class FirstFailureTimes {
 public:
  FirstFailureTimes(const TimeDistribution& lifetime, bool new_parts);

  // Infinite beyond the range of the run's clock.
  double SecondsAt(double cumulative_hazard) const;

 private:
  TimeDistribution lifetime_;
  bool new_parts_;
  std::vector<double> log_hazards_;
  std::vector<double> log_seconds_;
};

}  // namespace goodputsim::sim
