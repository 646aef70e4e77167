#include "scenarios/formats/failure_traces/host_patterns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::string_view LeadingDigits(absl::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789"));
}

absl::StatusOr<std::vector<std::pair<uint64_t, uint64_t>>> ParseRanges(absl::string_view text) {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (absl::string_view range : absl::StrSplit(text, ',')) {
    const size_t dash = range.find('-');
    auto& [low, high] = ranges.emplace_back();
    if (!absl::SimpleAtoi(range.substr(0, dash), &low) ||
        !absl::SimpleAtoi(dash == absl::string_view::npos ? range : range.substr(dash + 1),
                          &high) ||
        high < low) {
      return BadInput("", "[", Excerpt(text), "] is not a list of ranges, such as [001-128,140].");
    }
  }
  return ranges;
}

}  // namespace

absl::StatusOr<HostPatterns> HostPatterns::Parse(absl::string_view list) {
  HostPatterns result;
  result.patterns_.emplace_back();
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ',' || absl::ascii_isspace(list[at])) {
      if (!result.patterns_.back().empty()) result.patterns_.emplace_back();
      continue;
    }
    Token& token = result.patterns_.back().emplace_back();
    token.letter = absl::ascii_tolower(list[at]);
    if (list[at] != '[') continue;
    const size_t close = list.find(']', at);
    if (close == absl::string_view::npos) return BadInput("", "a [ is not closed. Add the ].");
    ASSIGN_OR_RETURN(token.ranges, ParseRanges(list.substr(at + 1, close - at - 1)));
    at = close;
  }
  if (result.patterns_.front().empty()) return BadInput("", "the list is empty. Name some hosts.");
  return result;
}

// Tracks every length of the name that the tokens so far can cover, so no pattern is slow.
bool HostPatterns::MatchOne(const Pattern& pattern, absl::string_view host) {
  std::vector<bool> covered(host.size() + 1);
  covered[0] = true;
  for (const Token& token : pattern) {
    std::vector<bool> next(host.size() + 1);
    for (size_t at = 0; at <= host.size(); ++at) {
      if (token.letter == '*') {
        next[at] = covered[at] || (at > 0 && next[at - 1]);
      } else if (!covered[at] || at == host.size()) {
        continue;
      } else if (token.ranges.empty()) {
        next[at + 1] = token.letter == '?' || token.letter == absl::ascii_tolower(host[at]);
      } else {
        constexpr size_t kMostDigits = 19;
        const absl::string_view digits = LeadingDigits(host.substr(at, kMostDigits));
        uint64_t number = 0;
        if (!absl::SimpleAtoi(digits, &number)) continue;
        for (const auto& [low, high] : token.ranges) {
          if (low <= number && number <= high) next[at + digits.size()] = true;
        }
      }
    }
    covered = std::move(next);
  }
  return covered.back();
}

bool HostPatterns::Match(absl::string_view host) const {
  const absl::string_view label = host.substr(0, host.find('.'));
  return std::any_of(patterns_.begin(), patterns_.end(), [&](const Pattern& pattern) {
    return MatchOne(pattern, host) || (label != host && MatchOne(pattern, label));
  });
}

bool NaturallyBefore(absl::string_view a, absl::string_view b) {
  while (!a.empty() && !b.empty()) {
    const absl::string_view digits_a = LeadingDigits(a);
    const absl::string_view digits_b = LeadingDigits(b);
    if (digits_a.empty() || digits_b.empty()) {
      if (a[0] != b[0]) return a[0] < b[0];
    } else if (digits_a != digits_b) {
      return std::pair(digits_a.size(), digits_a) < std::pair(digits_b.size(), digits_b);
    }
    const size_t same = std::max<size_t>(1, digits_a.size());
    a.remove_prefix(same);
    b.remove_prefix(same);
  }
  return a.size() < b.size();
}

}  // namespace goodputsim::scenarios
