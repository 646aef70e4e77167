// Errors. Bad input is a Status that carries the scenario key at fault, to which the loader adds
// the file and line. A broken invariant is a GOODPUT_CHECK.
//
//   if (radix < 4) return BadInput("cluster.fabric.radix", radix, " is too small. Use 4 or more.");
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace goodputsim {

// Whole sentences for the user, in the order in which they arose.
using Warnings = std::vector<std::string>;

absl::Status BadInputStatus(absl::string_view key, absl::string_view message);

// An InvalidArgument status. The message gives the cause and the remedy, without the key. The key
// is a path such as "failures.sources[1].mttf", or empty if the message names its own place.
template <typename... Pieces>
absl::Status BadInput(absl::string_view key, const Pieces&... message) {
  return BadInputStatus(key, absl::StrCat(message...));
}

// The key given to BadInput, or "".
std::string KeyOf(const absl::Status& status);

[[noreturn]] void CheckFailed(const char* condition, const char* file, int line);

}  // namespace goodputsim

#define GOODPUT_CHECK(condition) \
  ((condition) ? void() : ::goodputsim::CheckFailed(#condition, __FILE__, __LINE__))

#define RETURN_IF_ERROR(expression)                             \
  do {                                                          \
    if (absl::Status failure_ = (expression); !failure_.ok()) { \
      return failure_;                                          \
    }                                                           \
  } while (false)

#define GOODPUT_JOIN_TOKENS(a, b) a##b
#define GOODPUT_JOIN(a, b) GOODPUT_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                                                \
  auto GOODPUT_JOIN(value_, __LINE__) = (expression);                                       \
  if (!GOODPUT_JOIN(value_, __LINE__).ok()) return GOODPUT_JOIN(value_, __LINE__).status(); \
  target = *std::move(GOODPUT_JOIN(value_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
