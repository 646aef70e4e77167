// Closed forms for queues. Times are in units of the mean service time, and `load` is the arrival
// rate times that. The names are Kendall's: M is Poisson or exponential, D fixed, and the number
// counts the servers.
#pragma once

#include <cstdint>

namespace goodputsim::sim {

// The chance that a request of M/M/c has to wait. The load is below the number of servers.
double ErlangC(int64_t servers, double load);
inline double ErlangWait(int64_t servers, double load) {
  return ErlangC(servers, load) / (static_cast<double>(servers) - load);
}

// M/G/1 (Pollaczek and Khinchine), with the service time's variance over its mean squared: 1 for
// M/M/1, and 0 for M/D/1.
inline double PollaczekKhinchineWait(double load, double service_variation) {
  return load * (1 + service_variation) / (2 * (1 - load));
}

// M/M/c/K: an arrival that finds `places` requests in the system is lost. Any load will do.
struct LossQueue {
  double loss = 0;
  double wait = 0;  // Of those that get in.
};
LossQueue SolveLossQueue(int64_t servers, int64_t places, double load);

// The response time when each request joins the shorter of two random queues, among very many with
// this load each (Mitzenmacher; Vvedenskaya, Dobrushin and Karpelevich).
double TwoChoicesResponse(double load);

// The chance that at least `needed` of `count` independent replicas are up.
double AtLeastUp(int64_t needed, int64_t count, double availability);

// The tokens that a step yields with so many guesses (Leviathan, Kalman and Matias).
double SpeculativeYield(int64_t draft_tokens, double acceptance);

}  // namespace goodputsim::sim
