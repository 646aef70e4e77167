// Text for a terminal of 100 columns.
#pragma once

#include <cstddef>
#include <string>

#include <cstdint>
#include "absl/strings/string_view.h"

namespace goodputsim::tools {

inline constexpr size_t kTerminalColumns = 100;

enum class Tone { kPlain, kBold, kDim, kGood, kCaution, kBad };

// Each method makes its text Printable, and colours it only if `colour` is set.
struct Style {
  bool colour = false;

  std::string Paint(Tone tone, absl::string_view text) const;
  std::string Bold(absl::string_view text) const { return Paint(Tone::kBold, text); }
};

// Users' text with control characters spelled out ("\x1b"), so that it cannot steer the terminal.
std::string Printable(absl::string_view text);

// The columns that the text takes.
size_t DisplayWidth(absl::string_view text);

// Printable lines of at most `columns`, each indented and ending in "\n". Line breaks are kept,
// and a word too long for a line stays whole.
std::string Wrap(absl::string_view text, size_t indent = 0, size_t columns = kTerminalColumns);

// A bar of `fraction` times `columns` blocks, for a breakdown.
std::string Bar(double fraction, size_t columns = 30);

// "1 switch", "1,024 switches".
std::string Counted(int64_t count, const char* one, const char* many);

}  // namespace goodputsim::tools
