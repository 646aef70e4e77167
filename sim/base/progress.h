// How long work tells its caller where it stands.
#pragma once

#include <functional>

#include "absl/strings/string_view.h"

namespace goodputsim {

// Called with an activity ("Simulating the step") and the share of it that is done, from any
// thread, at most some hundreds of times a second. May be empty.
using ProgressCallback = std::function<void(absl::string_view activity, double fraction)>;

}  // namespace goodputsim
