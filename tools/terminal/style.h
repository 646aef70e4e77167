// Text for a terminal of 100 columns.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace goodputsim::tools {

inline constexpr size_t kTerminalColumns = 100;

// Each method neutralises its text, and colours it only if `colour` is set.
struct Style {
  bool colour = false;

  std::string Bold(absl::string_view text) const;
  std::string Dim(absl::string_view text) const;
  std::string Good(absl::string_view text) const;
  std::string Caution(absl::string_view text) const;
  std::string Bad(absl::string_view text) const;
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

}  // namespace goodputsim::tools
