// Output files that are written whole or not at all.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// A BadInput that says why, if WriteWholeFile could not succeed. Leaves nothing behind.
absl::Status CheckWritable(const std::string& path);

// Writes a file beside `path` and renames it, so that an earlier file survives a full disk or
// Ctrl-C and no partial one stays behind. A device or a pipe is written directly.
absl::Status WriteWholeFile(const std::string& path, absl::string_view contents);

}  // namespace goodputsim::scenarios
