#include "sim/closed_forms/queueing.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>

namespace goodputsim::sim {
namespace {

// The chance that all servers are busy where nobody can wait.
double ErlangB(int64_t servers, double load) {
  double busy = 1;
  for (int64_t n = 1; n <= servers; ++n)
    busy = load * busy / (static_cast<double>(n) + load * busy);
  return busy;
}

// Of x^n and n x^n for n below a count, and the next power.
struct GeometricSums {
  double powers = 0;
  double moment = 0;
  double next = 1;
};

// By doubling, which unlike the textbook's quotient stays exact as x nears 1.
GeometricSums SumPowers(double x, int64_t count) {
  if (count == 0) return {};
  const int64_t half = count / 2;
  const GeometricSums low = SumPowers(x, half);
  const GeometricSums both = {
      low.powers * (1 + low.next),
      low.moment + low.next * (low.moment + static_cast<double>(half) * low.powers),
      low.next * low.next};
  if (count % 2 == 0) return both;
  return {both.powers + both.next, both.moment + static_cast<double>(count - 1) * both.next,
          both.next * x};
}

}  // namespace

double ErlangC(int64_t servers, double load) {
  const double busy = ErlangB(servers, load);
  return busy / (1 - load / static_cast<double>(servers) * (1 - busy));
}

LossQueue SolveLossQueue(int64_t servers, int64_t places, double load) {
  // The state in which n wait weighs ratio^n times the one in which the last server has just become
  // busy. Under overload, weights are taken from the full end, where they are largest.
  const double busy = ErlangB(servers, load);
  const double ratio = load / static_cast<double>(servers);
  const int64_t room = places - servers;
  const bool overloaded = ratio > 1;
  const GeometricSums sums = SumPowers(overloaded ? 1 / ratio : ratio, room);
  const double all = sums.powers + sums.next;
  const double moment = sums.moment + static_cast<double>(room) * sums.next;
  const double total = (1 - busy) * (overloaded ? sums.next : 1) + busy * all;
  const double loss = busy * (overloaded ? 1 : sums.next) / total;
  const double waiting =
      busy * (overloaded ? static_cast<double>(room) * all - moment : moment) / total;
  return {loss, waiting / (load * (1 - loss))};
}

double TwoChoicesResponse(double load) {
  double response = 0;
  for (int i = 1; i < 60; ++i) response += std::pow(load, std::ldexp(1, i) - 2);
  return response;
}

double AtLeastUp(int64_t needed, int64_t count, double availability) {
  if (needed <= 0 || needed > count) return needed <= 0 ? 1 : 0;
  return boost::math::ibeta(static_cast<double>(needed), static_cast<double>(count - needed + 1),
                            std::clamp(availability, 0.0, 1.0));
}

double SpeculativeYield(int64_t draft_tokens, double acceptance) {
  const auto most = static_cast<double>(draft_tokens + 1);
  return acceptance == 1 ? most : (1 - std::pow(acceptance, most)) / (1 - acceptance);
}

}  // namespace goodputsim::sim
