// Reads a file as people save it, and gives UTF-8 with "\n" line ends.
//
// A byte-order mark, UTF-16 (with or without one), CRLF and CR are undone, and bytes that are not
// UTF-8 are taken as Windows-1252. Every error here and in this folder's other readers is a
// BadInput that names its own place.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/file_source.h"
#include "scenarios/files/text/limits.h"

namespace goodputsim::scenarios {

// The path "-" is standard input.
absl::StatusOr<std::string> ReadTextFile(const std::string& path,
                                         int64_t max_bytes = kMaxFileBytes);

// Refuses binary data. `name` stands in messages.
absl::StatusOr<std::string> DecodeText(std::string bytes, absl::string_view name);

// The length in bytes of the UTF-8 character that starts `text`, or 0 if it is malformed.
size_t CharacterLength(absl::string_view text);
// With U+FFFD for each byte that is not UTF-8.
std::string ReplaceMalformed(std::string text);

}  // namespace goodputsim::scenarios
