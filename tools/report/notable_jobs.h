// The jobs of a shared cluster that the terminal and the page have room for.
#pragma once

#include <cstddef>
#include <vector>

#include "scenarios/schema/fleet_result.pb.h"

namespace goodputsim::tools {

// Up to `most` places in fleet.jobs, in rising order: the job that waited longest, and then those
// that held the most accelerator-time. Up to half are kept for jobs that train or serve.
std::vector<int> NotableJobs(const schema::FleetResult& fleet, size_t most);

}  // namespace goodputsim::tools
