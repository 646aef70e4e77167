// Which jobs have to be simulated with a job, for its slowdown to come out right.
//
// Each other job has a weight: about how much of the job's step hangs on it. That of a job in
// contact starts from the delay that it causes as one of a pair. One that disturbs much of that
// job's sending has much of its weight, and so on. Jobs of little weight stay out.
#pragma once

#include <span>
#include <vector>

#include "workloads/neighbours/contacts.h"

namespace goodputsim::workloads {

// One end of a contact.
struct Influence {
  int from;
  Effect effect;
  double pair_delay;  // As a share of the step, if the two are alone together.
};

// Ascending, with the tenant. `influences` are by the tenant that feels them. If `thorough`, it is
// all that contacts lead to.
std::vector<int> NeighbourhoodOf(int tenant, std::span<const std::vector<Influence>> influences,
                                 bool thorough);

// For each of the sets, one to simulate that holds it. Sets that overlap much get the same.
std::vector<std::vector<int>> ShareSimulations(size_t tenants, std::vector<std::vector<int>> sets);

}  // namespace goodputsim::workloads
