#include "scenarios/studies/sweep/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// nullptr if the path names no key; loading it then says why.
const Field* FieldAt(absl::string_view path) {
  const google::protobuf::Descriptor* section = schema::Scenario::descriptor();
  const Field* field = nullptr;
  bool selects_item = false;
  for (const absl::string_view step :
       absl::StrSplit(path, absl::ByAnyChar(".[]"), absl::SkipWhitespace())) {
    if (std::exchange(selects_item, false)) continue;
    field = section == nullptr ? nullptr : FindField(*section, Trim(step));
    if (field == nullptr) return nullptr;
    section = field->message_type();
    selects_item = field->is_repeated();
  }
  return field;
}

std::vector<absl::string_view> SplitAtCommas(absl::string_view list) {
  std::vector<absl::string_view> items;
  size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    const char letter = list[i];
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      // An apostrophe within a word opens nothing.
      if (i == 0 || !absl::ascii_isalnum(list[i - 1])) quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth <= 0) {
      items.push_back(Trim(list.substr(start, i - start)));
      start = i + 1;
    }
  }
  items.push_back(Trim(list.substr(start)));
  return items;
}

absl::Status TooManyValues() {
  return BadInput("", "that is more than ", FormatCount(kMaxSweepPoints),
                  " values. Take larger steps.");
}

struct Range {
  double first = 0;
  double last = 0;
  double step = 0;  // 0: multiply instead.
  double factor = 2;
};

absl::StatusOr<Range> ParseRange(absl::string_view text, schema::Unit unit) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(':', 1));
  const std::pair<absl::string_view, absl::string_view> ends =
      absl::StrSplit(parts.first, absl::MaxSplits("..", 1));
  Range range;
  ASSIGN_OR_RETURN(range.first, ParseQuantity(Trim(ends.first), unit));
  ASSIGN_OR_RETURN(range.last, ParseQuantity(Trim(ends.second), unit));
  if (range.last < range.first) return BadInput("", "it runs backwards. Put the lesser end first.");
  const absl::string_view step = Trim(parts.second);
  if (absl::StartsWithIgnoreCase(step, "x") || absl::StartsWith(step, "*")) {
    ASSIGN_OR_RETURN(range.factor, ParseNumber(Trim(step.substr(1))));
    if (range.factor <= 1) return BadInput("", "the factor must be above 1, as in :x2.");
  } else if (absl::StrContains(text, ':')) {
    ASSIGN_OR_RETURN(range.step, ParseQuantity(step, unit));
    if (range.step <= 0) return BadInput("", "the step must be above 0.");
  }
  return range;
}

absl::StatusOr<std::vector<std::string>> ValuesOfRange(absl::string_view text, const Field& field) {
  const schema::Unit unit = OptionsOf(field).unit();
  const bool whole = field.cpp_type() == Field::CPPTYPE_INT64;
  ASSIGN_OR_RETURN(const Range range, ParseRange(text, unit));
  if (range.step == 0 && range.first <= 0 && !(whole && range.first == 0)) {
    return BadInput("", "it cannot grow from 0 by a factor. Give a step, as in A..B:STEP.");
  }
  std::vector<std::string> values;
  double value = range.first;
  for (int64_t count = 1; count <= kMaxSweepPoints; ++count) {
    const bool done = value >= range.last - (whole ? 0 : 1e-12 * std::fabs(range.last));
    // Twelve digits undo the rounding of 0.1 + 0.2.
    const double tidy = done ? range.last : whole ? value : RoundToDigits(value, 12);
    std::string written = whole ? absl::StrFormat("%.0f", tidy) : WriteQuantity(tidy, unit);
    if (values.empty() || values.back() != written) values.push_back(std::move(written));
    if (done) return values;
    value = range.step > 0 ? range.first + static_cast<double>(count) * range.step
            : value == 0   ? 1
                           : value * range.factor;
  }
  return TooManyValues();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandRange(absl::string_view path,
                                                     absl::string_view item) {
  const Field* field = FieldAt(path);
  const bool numeric = field != nullptr && (field->cpp_type() == Field::CPPTYPE_INT64 ||
                                            field->cpp_type() == Field::CPPTYPE_DOUBLE ||
                                            OptionsOf(*field).unit() != schema::PLAIN);
  if (!numeric || !absl::StrContains(item, "..") || absl::StartsWith(item, "[")) {
    return std::vector{std::string(item)};
  }
  absl::StatusOr<std::vector<std::string>> values = ValuesOfRange(item, *field);
  if (values.ok()) return values;
  return BadInput("", "the range ", Excerpt(item), ": ", values.status().message());
}

absl::StatusOr<std::vector<std::string>> ParseValues(absl::string_view path,
                                                     absl::string_view list) {
  std::vector<std::string> values;
  for (const absl::string_view item : SplitAtCommas(list)) {
    if (item.empty()) return BadInput("", "a value is missing. Write A,B,C or A..B.");
    if (!values.empty() && item.size() == 3 && item[0] == '0' &&
        std::ranges::all_of(item, absl::ascii_isdigit)) {
      return BadInput("", "a comma separates values. Write ", values.back(), item, " for ",
                      values.back(), ",", item, ".");
    }
    ASSIGN_OR_RETURN(const std::vector<std::string> more, ExpandRange(path, item));
    values.insert(values.end(), more.begin(), more.end());
    if (std::ssize(values) > kMaxSweepPoints) return TooManyValues();
  }
  return values;
}

}  // namespace goodputsim::scenarios
