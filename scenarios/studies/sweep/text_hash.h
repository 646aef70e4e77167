// A hash that stands for a text, where a sweep has too many texts to keep.
#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// Of 64 bits on every platform. In a browser std::hash has 32, and 100,000 texts would collide.
uint64_t HashOfText(absl::string_view text);

}  // namespace goodputsim::scenarios
