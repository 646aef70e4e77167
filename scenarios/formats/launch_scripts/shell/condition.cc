#include "scenarios/formats/launch_scripts/shell/condition.h"

#include <fnmatch.h>

#include <cstdint>
#include <map>

#include "absl/strings/numbers.h"

namespace goodputsim::scenarios {
namespace {

Truth IsEmpty(const std::string& text, const Unknowns& unknowns) {
  if (!Unknowns::IsWhole(text) || unknowns.In(text) == nullptr) return text.empty();
  return unknowns.In(text)->unset ? Truth(true) : std::nullopt;
}

Truth Compare(const std::string& left, const std::string& sign, const std::string& right,
              const Unknowns& unknowns) {
  if (sign == "=" || sign == "==" || sign == "!=") {
    const Truth equal =
        right.empty() ? IsEmpty(left, unknowns) : MatchesPattern(left, right, unknowns);
    return sign == "!=" ? Not(equal) : equal;
  }
  int64_t a = 0;
  int64_t b = 0;
  if (!absl::SimpleAtoi(left, &a) || !absl::SimpleAtoi(right, &b)) return std::nullopt;
  const std::map<std::string, bool> outcomes = {{"-eq", a == b}, {"-ne", a != b}, {"-lt", a < b},
                                                {"-le", a <= b}, {"-gt", a > b},  {"-ge", a >= b}};
  return outcomes.contains(sign) ? Truth(outcomes.at(sign)) : std::nullopt;
}

Truth EvaluateSimpleTest(std::span<const std::string> words, const Unknowns& unknowns) {
  const bool negated = words.size() > 1 && words[0] == "!";
  if (negated) words = words.subspan(1);
  Truth truth;
  if (words.size() == 1 || (words.size() == 2 && words[0] == "-n")) {
    truth = Not(IsEmpty(words.back(), unknowns));
  } else if (words.size() == 2 && words[0] == "-z") {
    truth = IsEmpty(words[1], unknowns);
  } else if (words.size() == 3) {
    truth = Compare(words[0], words[1], words[2], unknowns);
  }
  return negated ? Not(truth) : truth;
}

}  // namespace

Truth Not(Truth truth) { return truth ? Truth(!*truth) : truth; }
Truth Both(Truth a, Truth b) { return a == false || b == false ? Truth(false) : a ? b : a; }
Truth Either(Truth a, Truth b) { return Not(Both(Not(a), Not(b))); }

Truth MatchesPattern(const std::string& text, const std::string& pattern,
                     const Unknowns& unknowns) {
  constexpr size_t kLongestMatch = 256;  // Matching can take quadratic time.
  if (pattern == "*" || text == pattern) return true;
  if (unknowns.In(text) != nullptr || unknowns.In(pattern) != nullptr ||
      pattern.size() > kLongestMatch) {
    return std::nullopt;
  }
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

Truth EvaluateTest(std::span<const std::string> words, const Unknowns& unknowns) {
  Truth any = false;
  Truth all = true;
  size_t first = 0;
  for (size_t i = 0; i <= words.size(); ++i) {
    const bool is_or = i == words.size() || words[i] == "-o" || words[i] == "||";
    if (!is_or && words[i] != "-a" && words[i] != "&&") continue;
    all = Both(all, EvaluateSimpleTest(words.subspan(first, i - first), unknowns));
    first = i + 1;
    if (!is_or) continue;
    any = Either(any, all);
    all = true;
  }
  return any;
}

}  // namespace goodputsim::scenarios
