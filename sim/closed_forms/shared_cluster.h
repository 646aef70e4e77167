// Closed forms for a shared cluster. Its queue of equal gangs is Erlang's, in queueing.h.
#pragma once

#include <cstdint>

namespace goodputsim::sim {

// The effective training time ratio: productive time over wall time, queueing included. It is exact
// for exponential failures, of which none strikes while the job waits.
struct EttrProblem {
  double mtbf_s = 0;
  double interval_s = 0;
  double write_s = 0;
  double restart_s = 0;
  double wait_s = 0;  // After each failure.
};
double ExactEttr(const EttrProblem& problem);

// The fewest spares that cover the nodes in repair, which are Poisson, for this share of the time.
int64_t SparesToCover(double mean_in_repair, double cover);

}  // namespace goodputsim::sim
