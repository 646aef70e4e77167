// Exports a workload as a Chakra trace: PREFIX.0.et and so on, and PREFIX.groups.json.
//
// It is one step, in the format of version 0.0.4. Slow ranks, mixed nodes and uneven expert loads
// are worked into the durations, but not jitter or the stall for input. Other simulators see whole
// microseconds and plain exchanges. All files are written, or none.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "sim/program/program.h"

namespace goodputsim::scenarios {

// Writes all the files or none, and returns a sentence that says what it wrote. An export that is
// too large, or that has nowhere to go, is refused before any work.
absl::StatusOr<std::string> ExportChakraTrace(const sim::Workload& workload,
                                              const std::string& prefix);

}  // namespace goodputsim::scenarios
