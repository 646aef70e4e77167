#include "sim/failures/time_distribution.h"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/lognormal_distribution.hpp>
#include <boost/random/weibull_distribution.hpp>
#include <cmath>
#include <numbers>

#include "sim/base/units.h"

namespace goodputsim::sim {
namespace {

namespace policies = boost::math::policies;
using QuietDoubles = policies::policy<policies::promote_double<false>,
                                      policies::overflow_error<policies::ignore_error>,
                                      policies::domain_error<policies::ignore_error>,
                                      policies::evaluation_error<policies::ignore_error>>;

double NormalBelow(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// Takes the logarithm of whichever of the two chances is known more precisely.
double HazardOf(double failed, double survived) {
  return failed < 0.5 ? -std::log1p(-failed) : -std::log(survived);
}

}  // namespace

TimeDistribution::TimeDistribution(Family family, double mean_s, double shape)
    : family_(mean_s > 0 ? family : Family::kFixed), mean_s_(mean_s), shape_(shape) {
  if (family_ == Family::kWeibull) scale_s_ = mean_s / std::tgamma(1 + 1 / shape);
  if (family_ == Family::kLognormal) scale_s_ = mean_s * std::exp(-shape * shape / 2);
}

[[gnu::noinline]] double TimeDistribution::DrawShaped(RandomStream& stream) const {
  return family_ == Family::kWeibull
             ? boost::random::weibull_distribution<double>(shape_, scale_s_)(stream)
             : scale_s_ * boost::random::lognormal_distribution<double>(0, shape_)(stream);
}

// In the steady state the remaining life has the density S(t) / mean, S being a new part's chance
// of survival. Both integrals have closed forms.
double TimeDistribution::CumulativeHazard(double seconds, bool new_part) const {
  if (family_ == Family::kWeibull) {
    const double hazard = std::pow(seconds / scale_s_, shape_);
    if (new_part) return hazard;
    // So young that the power may underflow, and that S is 1.
    if (hazard < 1e-12) return -std::log1p(-seconds / mean_s_);
    if (hazard > 1e3) return INFINITY;
    return HazardOf(boost::math::gamma_p(1 / shape_, hazard, QuietDoubles()),
                    boost::math::gamma_q(1 / shape_, hazard, QuietDoubles()));
  }
  const double z = std::log(seconds / scale_s_) / shape_;
  if (new_part) return HazardOf(NormalBelow(z), NormalBelow(-z));
  const double outlived = seconds / mean_s_ * NormalBelow(-z);
  return HazardOf(NormalBelow(z - shape_) + outlived, NormalBelow(shape_ - z) - outlived);
}

FirstFailureTimes::FirstFailureTimes(const TimeDistribution& lifetime, bool new_parts)
    : lifetime_(lifetime), new_parts_(new_parts) {
  using Family = TimeDistribution::Family;
  if (lifetime.family() != Family::kWeibull && lifetime.family() != Family::kLognormal) return;
  constexpr double kLogStep = 0.01;
  const double first = std::log(1e-6);
  const auto points =
      static_cast<int>((std::log(RunDuration::Never().seconds()) - first) / kLogStep);
  for (int point = 0; point <= points; ++point) {
    const double log_seconds = first + point * kLogStep;
    const double log_hazard = std::log(lifetime.CumulativeHazard(std::exp(log_seconds), new_parts));
    if (!std::isfinite(log_hazard)) continue;
    if (!log_hazards_.empty() && log_hazard <= log_hazards_.back()) continue;
    log_hazards_.push_back(log_hazard);
    log_seconds_.push_back(log_seconds);
  }
}

double FirstFailureTimes::SecondsAt(double cumulative_hazard) const {
  if (lifetime_.family() == TimeDistribution::Family::kFixed) {
    return lifetime_.mean_s() * (new_parts_ ? 1 : -std::expm1(-cumulative_hazard));
  }
  const double log_hazard = std::log(cumulative_hazard);
  const auto above =
      static_cast<size_t>(std::upper_bound(log_hazards_.begin(), log_hazards_.end(), log_hazard) -
                          log_hazards_.begin());
  if (above == log_hazards_.size()) return INFINITY;
  if (above == 0) return std::exp(log_seconds_[0]);
  const double share =
      (log_hazard - log_hazards_[above - 1]) / (log_hazards_[above] - log_hazards_[above - 1]);
  return std::exp(std::lerp(log_seconds_[above - 1], log_seconds_[above], share));
}

}  // namespace goodputsim::sim
