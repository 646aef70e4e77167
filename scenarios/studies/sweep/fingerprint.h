// Tells whether two studies have the same rows.
#pragma once

#include <string>

#include "scenarios/schema/sweep_folder.pb.h"

namespace goodputsim::scenarios {

// Sixteen hexadecimal digits, from the base scenario, the varied keys and the way to simulate.
// A file that any of them names counts by its contents, not by its path. The study's name and how
// it ranks do not count.
std::string FingerprintOf(const schema::Study& study);

}  // namespace goodputsim::scenarios
