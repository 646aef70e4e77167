// Keeps a terminal alive through work that cannot tell how far it is, such as reading a long trace.
#pragma once

#include <thread>

#include "tools/terminal/console.h"

namespace goodputsim::tools {

// Pulses `console` until the thread is destroyed, but only while the process computes, so that it
// does not write over someone who types a scenario.
std::jthread StartHeartbeat(Console& console);

}  // namespace goodputsim::tools
