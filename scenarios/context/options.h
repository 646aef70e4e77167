// How to simulate, as opposed to what: nothing here belongs in a scenario.
#pragma once

#include <string>
#include <vector>

#include "sim/base/progress.h"

namespace goodputsim::scenarios {

struct Options {
  bool fold = true;
  bool per_message = false;
  int threads = 0;  // 0: one per core.
  ProgressCallback progress = nullptr;
};

// Whole sentences for the user, in the order in which they arose.
using Warnings = std::vector<std::string>;

}  // namespace goodputsim::scenarios
