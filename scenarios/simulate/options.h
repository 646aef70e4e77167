// How to simulate, as opposed to what: nothing here belongs in a scenario.
#pragma once

#include "sim/base/progress.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

struct Options {
  bool fold = true;
  bool per_message = false;
  int threads = 0;  // 0: one per core.
  ProgressCallback progress = nullptr;
  bool sketch = false;       // Accepts a step that is `optimistic` or `coarse`, if that is quicker.
  bool traces_power = true;  // Under a limit on power. It takes a second run of the step.
};

}  // namespace goodputsim::scenarios
