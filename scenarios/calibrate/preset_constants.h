// The constants of the built-in presets that are fitted to published runs, with their priors and
// physical ranges. Each belongs to accelerators or to frameworks, never to a model or a source.
#pragma once

#include <vector>

#include "scenarios/calibrate/constant_fit.h"

namespace goodputsim::scenarios {

std::vector<Constant> PresetConstants();

}  // namespace goodputsim::scenarios
