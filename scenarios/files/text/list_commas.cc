#include "scenarios/files/text/list_commas.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace goodputsim::scenarios {

void ListCommas::Add(absl::string_view item, size_t begin, size_t end) {
  const auto digit_at = [&](size_t at) {
    return at < item.size() && absl::ascii_isdigit(item[at]);
  };
  if (!run_.empty() && begin == end_ + 1 && absl::ascii_isdigit(run_.back()) && digit_at(0)) {
    absl::StrAppend(&run_, ",", item);
    ++run_items_;
    if (item[0] == '0' && digit_at(1) && !doubt_) doubt_ = run_;
  } else {
    spaced_ |= run_items_ > 0 && begin > end_ + 1;
    doubt_ = Doubt();
    run_ = std::string(item);
    run_items_ = 1;
  }
  end_ = end;
}

std::optional<std::string> ListCommas::Doubt() const {
  return !doubt_ && spaced_ && run_items_ == 2 ? run_ : doubt_;
}

}  // namespace goodputsim::scenarios
