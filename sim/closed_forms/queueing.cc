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

}  // namespace

double ErlangC(int64_t servers, double load) {
  const double busy = ErlangB(servers, load);
  return busy / (1 - load / static_cast<double>(servers) * (1 - busy));
}

LossQueue SolveLossQueue(int64_t servers, int64_t places, double load) {
  // Each further place adds one state, and scales the chances of the others down.
  const double utilisation = load / static_cast<double>(servers);
  double full = ErlangB(servers, load);
  double mean_waiting = 0;
  for (int64_t waiting = 1; waiting <= places - servers && full > 1e-300; ++waiting) {
    const double added = full * utilisation;
    mean_waiting = (mean_waiting + static_cast<double>(waiting) * added) / (1 + added);
    full = added / (1 + added);
  }
  return {full, mean_waiting / (load * (1 - full))};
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
