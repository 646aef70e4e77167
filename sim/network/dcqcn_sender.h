// One sender in DCQCN's fluid model: equations 7 to 9 of Zhu et al. (SIGCOMM 2015).
//
// With a chance p of a mark on each packet, m(x) = 1 - (1 - p)^x is the chance of one among x
// packets, and h(x) = p / ((1 - p)^-x - 1) the increase events for each packet, if one comes after
// x without a mark. k(x) counts those that follow the fast recoveries. R is in packets a second:
//
//   alpha' = g / period (m(period R) - alpha)
//   T'     = -(T - R) m(cut R) / cut + increase R (k(counter) + k(timer R))
//   R'     = -R alpha m(cut R) / (2 cut) + (T - R) R (h(counter) + h(timer R)) / 2
#pragma once

#include <array>

#include "sim/network/congestion.h"

namespace goodputsim::sim {

class DcqcnSender {
 public:
  // The feedback time is this many ticks.
  static constexpr int kTicksOfFeedback = 4;

  DcqcnSender() = default;
  // At the full rate, as a new connection is.
  explicit DcqcnSender(double line_rate)
      : line_rate_(line_rate), rate_(line_rate), target_(line_rate) {}

  // One tick, in which it sends at `sending` and a packet is marked with the chance `marks`.
  void Advance(const DcqcnSettings& settings, double sending, double marks);
  // As after a long time at this rate.
  void Settle(const DcqcnSettings& settings, double rate);

  double rate() const { return rate_; }
  double line_rate() const { return line_rate_; }
  // Whether it is back at the full rate, and no mark is on its way.
  bool recovered() const;

 private:
  struct Feedback {
    double sending = 0;
    double marks = 0;
  };

  double line_rate_ = 0;
  double rate_ = 0;
  double target_ = 0;
  double alpha_ = 1;
  std::array<Feedback, kTicksOfFeedback> on_the_way_{};
  int next_ = 0;
};

}  // namespace goodputsim::sim
