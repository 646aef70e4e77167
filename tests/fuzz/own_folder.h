// Some inputs name further files to read. A fuzzer must not choose any outside its own folder.
#pragma once

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace goodputsim {

// A slash after a letter, as in "GB/s", cannot start a path. An escape or UTF-16 could hide one.
inline bool MayLeaveOwnFolder(absl::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '/' && (at == 0 || !absl::ascii_isalpha(text[at - 1]))) return true;
    if (text[at] == '\\' || text[at] == '\0' || text[at] == '~') return true;
    if (absl::StartsWith(text.substr(at), "..") &&
        (at == 0 || !absl::ascii_isalnum(text[at - 1]))) {
      return true;
    }
  }
  return false;
}

}  // namespace goodputsim
