#include "scenarios/formats/launch_scripts/shell/quoting.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "scenarios/files/text/limits.h"

namespace goodputsim::scenarios {

size_t ShellNameLength(absl::string_view text) {
  if (text.empty() || absl::ascii_isdigit(text[0])) return 0;
  const auto in_name = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  return std::find_if_not(text.begin(), text.end(), in_name) - text.begin();
}

size_t ShellUnitLength(absl::string_view text) {
  std::string closers;
  for (size_t i = 0; i < text.size() && closers.size() <= kMaxNesting; ++i) {
    const char letter = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    const char closer = closers.empty() ? '\0' : closers.back();
    if (!closers.empty() && letter == closer) {
      closers.pop_back();
    } else if (closer == '\'') {
      continue;
    } else if (letter == '\\') {
      ++i;
    } else if (letter == '$' && (next == '(' || next == '{')) {
      closers.push_back(text[++i] == '(' ? ')' : '}');
    } else if (letter == '`' || (closer != '"' && (letter == '"' || letter == '\''))) {
      closers.push_back(letter);
    } else if (letter == '(' && (closers.empty() || closer == ')')) {
      closers.push_back(')');
    }
    if (closers.empty()) return std::min(i + 1, text.size());
  }
  return 0;
}

}  // namespace goodputsim::scenarios
