#include "scenarios/files/text/spelling.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kNoBreakSpace[] = "\u00A0";
constexpr size_t kLongestExcerpt = 60;

// Insertions, deletions, changes and swaps of neighbours.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

absl::string_view Trim(absl::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

std::string NormaliseName(absl::string_view name) {
  std::string normal;
  bool gap = false;
  for (name = Trim(name); !name.empty(); name.remove_prefix(1)) {
    if (absl::StartsWith(name, kNoBreakSpace)) {
      name.remove_prefix(1);
      gap = true;
    } else if (absl::ascii_isalnum(name[0]) || !absl::ascii_isascii(name[0])) {
      if (gap && !normal.empty()) normal.push_back('_');
      normal.push_back(absl::ascii_tolower(name[0]));
      gap = false;
    } else {
      gap = true;
    }
  }
  return normal;
}

std::string DidYouMean(absl::string_view word, const std::vector<std::string>& candidates) {
  if (word.size() > kLongestExcerpt) return "";
  const std::string typed = NormaliseName(word);
  const std::string* best = nullptr;
  const size_t too_far = std::min<size_t>(typed.size() / 3, 3) + 1;
  size_t least = too_far;
  std::vector<std::string> longer;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestExcerpt) continue;
    const std::string normal = NormaliseName(candidate);
    if (typed.size() >= 3 && absl::StrContains(normal, typed)) longer.push_back(candidate);
    if (const size_t distance = EditDistance(typed, normal); distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  // "h100" is one letter from "h200", but more likely short for "h100-sxm".
  if (least > 0 && !longer.empty() && longer.size() <= 4) {
    return absl::StrCat(" Did you mean ", absl::StrJoin(longer, " or "), "?");
  }
  return best == nullptr ? "" : absl::StrCat(" Did you mean ", *best, "?");
}

std::string SuggestOrList(absl::string_view word, const std::vector<std::string>& candidates) {
  std::string suggestion = DidYouMean(word, candidates);
  if (!suggestion.empty() || candidates.empty()) return suggestion;
  return absl::StrCat(" Use one of: ", absl::StrJoin(candidates, ", "), ".");
}

std::string Excerpt(absl::string_view text) {
  if (text.empty()) return "\"\"";
  size_t length = std::min(text.size(), kLongestExcerpt);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string excerpt(text.substr(0, length));
  std::replace_if(excerpt.begin(), excerpt.end(), absl::ascii_iscntrl, ' ');
  return length < text.size() ? excerpt + "..." : excerpt;
}

}  // namespace goodputsim::scenarios
