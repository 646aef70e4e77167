// Output files that are written whole or not at all.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

// A BadInput that says why, if WriteWholeFile could not succeed. Leaves nothing behind.
absl::Status CheckWritable(const std::string& path);

// Writes a file beside `path` and renames it, so that an earlier file survives a full disk or
// AbandonOutput and no partial one stays behind. A device or a pipe is written directly.
absl::Status WriteWholeFile(const std::string& path, absl::string_view contents);

// A hidden name in `folder`. The file or folder made there goes with this object.
class TemporaryPath {
 public:
  TemporaryPath(const std::filesystem::path& folder, absl::string_view suffix);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  const std::filesystem::path path;
};

// For a process that is about to be ended: removes what lies at each TemporaryPath, and stops for
// good every thread that goes on to write a file.
void AbandonOutput();
// Makes AbandonOutput wait. Hold it to create a temporary, and for renames that belong together.
[[nodiscard]] std::unique_lock<std::mutex> HoldOutput();

}  // namespace goodputsim::scenarios
