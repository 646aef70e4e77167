// failures.incidents: failures at stated times, beside those of the sources or the trace.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "sim/base/status.h"
#include "topology/cluster/job_hardware.h"

namespace goodputsim::scenarios {

std::string CauseOf(const schema::Incident& incident);

// What can be told without the cluster.
absl::Status CheckIncidents(const schema::Scenario& scenario);

// The rates of `setup` stay as they are, and so do the intervals that follow from them.
absl::Status AddIncidents(const schema::Scenario& scenario, topology::JobHardware& hardware,
                          FaultSetup& setup, Warnings& warnings);

// `end_s` is that of the longest replication.
void WarnOfLateIncidents(const schema::Failures& failures, double end_s, Warnings& warnings);

}  // namespace goodputsim::scenarios
