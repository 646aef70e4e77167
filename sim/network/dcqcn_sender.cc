#include "sim/network/dcqcn_sender.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace goodputsim::sim {

void DcqcnSender::Advance(const DcqcnSettings& settings, double sending, double marks) {
  constexpr double kLeastShare = 1e-4;
  const double tick_s = settings.feedback_s / kTicksOfFeedback;
  const Feedback seen = std::exchange(on_the_way_[next_], {sending, marks});
  next_ = (next_ + 1) % kTicksOfFeedback;
  const double packets = (seen.sending > 0 ? seen.sending : sending) / settings.packet_bytes;

  double cuts = 0;  // These are events a second.
  double marked_periods = 0;
  double recoveries = 0;
  double increases = 0;
  const double log_unmarked = std::log1p(-std::min(seen.marks, 1 - 1e-9));
  if (seen.marks > 0) {
    cuts = -std::expm1(settings.cut_interval_s * packets * log_unmarked) / settings.cut_interval_s;
    marked_periods = -std::expm1(settings.alpha_period_s * packets * log_unmarked);
  }
  for (const double between :
       {settings.counter_bytes / settings.packet_bytes, settings.timer_s * packets}) {
    const double exponent = between * log_unmarked;
    if (exponent < -40) continue;
    const double events =
        packets * (seen.marks > 0 ? seen.marks / std::expm1(-exponent) : 1 / between);
    recoveries += events;
    increases += events * (seen.marks > 0 ? std::exp(settings.fast_recoveries * exponent) : 1);
  }

  // No share of a difference exceeds all of it, however short an interval is against the tick.
  const double gap = target_ - rate_;
  const double cut = std::min(0.9, alpha_ * cuts * tick_s / 2);
  rate_ += gap * std::min(1.0, recoveries * tick_s / 2) - rate_ * cut;
  target_ +=
      settings.increase_bytes_per_s * increases * tick_s - gap * std::min(1.0, cuts * tick_s);
  alpha_ +=
      std::min(1.0, settings.gain * tick_s / settings.alpha_period_s) * (marked_periods - alpha_);
  rate_ = std::clamp(rate_, kLeastShare * line_rate_, line_rate_);
  target_ = std::clamp(target_, rate_, line_rate_);
}

// Where marks are rare, with e increases and c cuts a second, the equations are at rest for
// alpha = c period, T - R = increase e / c, and R alpha c = (T - R) e.
void DcqcnSender::Settle(const DcqcnSettings& settings, double rate) {
  const double increases = 1 / settings.timer_s + rate / settings.counter_bytes;
  const double cuts = std::cbrt(settings.increase_bytes_per_s * increases * increases /
                                (rate * settings.alpha_period_s));
  rate_ = rate;
  target_ = std::min(line_rate_, rate + settings.increase_bytes_per_s * increases / cuts);
  alpha_ = std::min(1.0, cuts * settings.alpha_period_s);
}

bool DcqcnSender::recovered() const {
  return rate_ >= 0.999 * line_rate_ &&
         std::ranges::all_of(on_the_way_, [](const Feedback& one) { return one.marks == 0; });
}

}  // namespace goodputsim::sim
