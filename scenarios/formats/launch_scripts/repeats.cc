#include "scenarios/formats/launch_scripts/repeats.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace goodputsim::scenarios {

std::optional<std::string> ExpandRepeats(absl::string_view pattern) {
  constexpr size_t kLongest = 30'000;
  if (pattern.size() > kLongest) return std::nullopt;
  std::string text;
  std::vector<size_t> open;  // Where each open bracket's text starts.
  size_t last = 0;           // Where the text that "*" would repeat starts.
  while (!pattern.empty()) {
    const char letter = pattern[0];
    pattern.remove_prefix(1);
    if (letter == '(' || letter == '[') {
      open.push_back(last = text.size());
    } else if (letter == ')' || letter == ']') {
      if (open.empty()) return std::nullopt;
      last = open.back();
      open.pop_back();
    } else if (letter == '*') {
      const size_t digits = std::min(pattern.find_first_not_of(" 0123456789"), pattern.size());
      size_t times = 0;
      if (!absl::SimpleAtoi(pattern.substr(0, digits), &times) || times > kLongest) return {};
      pattern.remove_prefix(digits);
      const std::string unit = text.substr(last);
      if (last + unit.size() * times > kLongest) return std::nullopt;
      text.resize(last);
      for (size_t i = 0; i < times && !unit.empty(); ++i) text += unit;
    } else if (!absl::StrContains(" +,\\\"'", letter)) {
      last = text.size();
      text.push_back(letter);
    }
  }
  return open.empty() ? std::optional(text) : std::nullopt;
}

}  // namespace goodputsim::scenarios
