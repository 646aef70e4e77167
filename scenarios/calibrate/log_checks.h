// Holds a scenario against what a training log says of its own job.
//
// A contradiction in ranks, layout, batch, sequence length, hidden size, tokens a step, the kind of
// accelerator, or of 10% in parameters, is an error. A difference in framework, layers, sharding,
// compilation, recomputation, fp8 or memory capacity is a warning.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "scenarios/formats/training_logs/training_log.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// An error where they describe different jobs, and a warning where they may. `place` is the log's.
absl::Status CheckAgainstLog(const schema::Scenario& resolved, Trainer trainer,
                             const LoggedJob& logged, const std::string& place, Warnings& warnings);

}  // namespace goodputsim::scenarios
