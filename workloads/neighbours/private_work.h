// Shortens programs by working out once what a rank does without anybody else.
//
// A port is private if its rank is the group's only member, as a merged tensor group's is, if its
// transfers take fixed times, and if each is waited for before the rank waits for anything else or
// leaves the block. Computing and such transfers add up to one delay. No time changes.
#pragma once

#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"

namespace goodputsim::workloads {

// `usage` is that of the programs as they were.
void CollapsePrivateWork(const sim::Usage& usage, const sim::Traffic& traffic,
                         sim::Workload& workload);

}  // namespace goodputsim::workloads
