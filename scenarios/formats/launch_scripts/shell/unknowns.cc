#include "scenarios/formats/launch_scripts/shell/unknowns.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace goodputsim::scenarios {

std::string Unknowns::Mark(const Unknown& unknown) {
  const auto [entry, is_new] = numbers_.try_emplace(unknown.cause, list_.size());
  if (is_new) list_.push_back(unknown);
  return kOpen + absl::StrCat(entry->second) + kClose;
}

const Unknown* Unknowns::In(absl::string_view text) const {
  const size_t open = text.find(kOpen);
  if (open == text.npos) return nullptr;
  text.remove_prefix(open + 1);
  size_t number = 0;
  const bool valid = absl::SimpleAtoi(text.substr(0, text.find(kClose)), &number);
  return valid && number < list_.size() ? &list_[number] : nullptr;
}

bool Unknowns::IsWhole(absl::string_view text) {
  return !text.empty() && text.front() == kOpen && text.find(kClose) == text.size() - 1;
}

std::string Unknowns::Shown(absl::string_view text) {
  std::string shown;
  bool in_mark = false;
  for (const char letter : text) {
    if (!in_mark) shown.push_back(letter == kOpen ? '?' : letter);
    in_mark = letter == kOpen || (in_mark && letter != kClose);
  }
  return shown;
}

}  // namespace goodputsim::scenarios
