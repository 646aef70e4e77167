// A step in the Chrome trace format, which Perfetto opens.
//
// A rank is a process. Its threads are its streams, where each pass holds its compute and its
// waits, and its ports, which hold transfers. An arrow joins the ends of a transfer between two
// traced ranks. The last process has a counter for each recorded link.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/simulate/step/step.h"

namespace goodputsim::tools {

// `simulated` was recorded with TimelineToRecord, for the same `trace_ranks`.
absl::StatusOr<std::string> ChromeTrace(const scenarios::SimulatedStep& simulated,
                                        absl::string_view trace_ranks);

}  // namespace goodputsim::tools
