#include "scenarios/files/text/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <cstdlib>
#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

size_t CountDigits(absl::string_view text, size_t from) {
  size_t end = from;
  while (end < text.size() && text[end] >= '0' && text[end] <= '9') ++end;
  return end - from;
}

// The bytes taken by a separator that can only group digits.
size_t GroupGap(absl::string_view text) {
  for (const char* gap : {" ", "_", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (absl::StartsWith(text, gap)) return absl::string_view(gap).size();
  }
  return 0;
}

struct Numeral {
  size_t length = 0;  // 0: the text does not start with a number.
  bool negative = false;
  std::string mantissa;  // Digits, points and commas.
  int exponent = 0;
};

Numeral ScanNumeral(absl::string_view text) {
  Numeral numeral;
  size_t at = absl::StartsWith(text, "\u2212") ? 3 : 0;
  if (!text.empty() && (text[0] == '-' || text[0] == '+')) at = 1;
  numeral.negative = at > 0 && text[0] != '+';
  while (at < text.size()) {
    if (const size_t digits = CountDigits(text, at)) {
      numeral.mantissa.append(text.data() + at, digits);
      at += digits;
    } else if ((text[at] == '.' || text[at] == ',') && CountDigits(text, at + 1) > 0) {
      numeral.mantissa.push_back(text[at++]);
    } else if (const size_t gap = GroupGap(text.substr(at));
               gap > 0 && !numeral.mantissa.empty() && CountDigits(text, at + gap) == 3) {
      at += gap;
    } else {
      break;
    }
  }
  if (numeral.mantissa.empty()) return numeral;
  if (at < text.size() && text[at] == '.' && numeral.mantissa.find('.') == kNowhere) ++at;
  if (at + 1 < text.size() && absl::ascii_tolower(text[at]) == 'e') {
    const size_t start = at + (text[at + 1] == '-' || text[at + 1] == '+' ? 2 : 1);
    if (const size_t digits = CountDigits(text, start)) {
      for (const char digit : text.substr(start, digits)) {
        numeral.exponent = std::min(numeral.exponent * 10 + (digit - '0'), 100'000);
      }
      if (text[at + 1] == '-') numeral.exponent = -numeral.exponent;
      at = start + digits;
    }
  }
  numeral.length = at;
  return numeral;
}

// Whether `whole` is digits in threes, as in 1,234,567.
bool IsGrouped(absl::string_view whole, char separator) {
  size_t at = CountDigits(whole, 0);
  if (at == 0 || at > 3 || whole[0] == '0') return false;
  while (at < whole.size() && whole[at] == separator && CountDigits(whole, at + 1) == 3) at += 4;
  return at == whole.size();
}

// kUnknown for "12", and for "1,234" and "1.234", which can be read both ways.
DecimalMark MarkOfMantissa(absl::string_view mantissa) {
  const size_t last = mantissa.find_last_of(".,");
  if (last == kNowhere) return DecimalMark::kUnknown;
  const bool point = mantissa[last] == '.';
  if (!IsGrouped(mantissa, mantissa[last])) {
    return point ? DecimalMark::kPoint : DecimalMark::kComma;
  }
  if (mantissa.find(mantissa[last]) == last) return DecimalMark::kUnknown;
  return point ? DecimalMark::kComma : DecimalMark::kPoint;
}

// Leaves digits and at most one point. False if the separators make no sense.
bool RemoveGrouping(std::string& mantissa, DecimalMark mark) {
  const char decimal = mark == DecimalMark::kComma ? ',' : '.';
  const char grouping = mark == DecimalMark::kComma ? '.' : ',';
  const size_t split = mantissa.find(decimal);
  if (split != kNowhere && mantissa.find_first_of(".,", split + 1) != kNowhere) return false;
  if (mantissa.find(grouping) != kNowhere) {
    if (!IsGrouped(absl::string_view(mantissa).substr(0, split), grouping)) return false;
    std::erase(mantissa, grouping);
  }
  std::replace(mantissa.begin(), mantissa.end(), ',', '.');
  return true;
}

// Ratios and shapes are often written as on a slide: 3:1, 8x8.
std::string RemedyForNonNumber(absl::string_view text) {
  const bool digits_around =
      !text.empty() && absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back());
  if (digits_around && absl::EndsWith(text, ":1")) {
    return absl::StrCat("Write the ratio as ", Excerpt(text.substr(0, text.size() - 2)), ".");
  }
  if (digits_around && absl::StrContains(text, 'x') &&
      text.find_first_not_of("0123456789x ") == text.npos && !absl::StartsWith(text, "0x")) {
    return absl::StrCat("For a shape, write a list: [",
                        Excerpt(absl::StrReplaceAll(text, {{" ", ""}, {"x", ", "}})), "].");
  }
  return "Write one such as 12, 0.5 or 1e6.";
}

absl::StatusOr<Numeral> ReadNumeral(absl::string_view text, DecimalMark mark) {
  text = Trim(text);
  if (text.empty()) return BadInput("", "the value is empty. Give a number.");
  Numeral numeral = ScanNumeral(text);
  if (const DecimalMark shown = MarkOfMantissa(numeral.mantissa); shown != DecimalMark::kUnknown) {
    mark = shown;
  }
  const bool whole_text = numeral.length == text.size();
  if (whole_text && mark == DecimalMark::kUnknown && numeral.mantissa.find(',') != kNowhere) {
    return BadInput("", Excerpt(text),
                    " is ambiguous: the comma may mark decimals or thousands. Write ",
                    Excerpt(absl::StrReplaceAll(text, {{",", "."}})), " or ",
                    Excerpt(absl::StrReplaceAll(text, {{",", ""}})), ".");
  }
  if (!whole_text || !RemoveGrouping(numeral.mantissa, mark)) {
    return BadInput("", Excerpt(text), " is not a number. ", RemedyForNonNumber(text));
  }
  return numeral;
}

}  // namespace

absl::StatusOr<double> ParseNumber(absl::string_view text, DecimalMark mark, int shift) {
  ASSIGN_OR_RETURN(Numeral numeral, ReadNumeral(text, mark));
  std::string& digits = numeral.mantissa;
  if (numeral.exponent + shift != 0) absl::StrAppend(&digits, "e", numeral.exponent + shift);
  double value = 0;
  if (absl::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
    return BadInput("", Excerpt(text), " is too large or too small a number. Check its exponent.");
  }
  return numeral.negative && value != 0 ? -value : value;
}

absl::StatusOr<int64_t> ParseInteger(absl::string_view text, DecimalMark mark) {
  // A whole number has no use for three decimals, so "16,384" is not ambiguous here.
  if (mark == DecimalMark::kUnknown) mark = DecimalMark::kPoint;
  ASSIGN_OR_RETURN(const Numeral numeral, ReadNumeral(text, mark));
  const std::string digits = (numeral.negative ? "-" : "") + numeral.mantissa;
  if (numeral.exponent == 0 && digits.find('.') == kNowhere) {
    int64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc()) {
      return value;
    }
  }
  ASSIGN_OR_RETURN(const double value, ParseNumber(text, mark));
  if (std::abs(value) >= 0x1p63) return BadInput("", Excerpt(text), " is too large for 64 bits.");
  if (value != std::floor(value)) return BadInput("", Excerpt(text), " is not a whole number.");
  return static_cast<int64_t>(value);
}

absl::string_view LeadingNumber(absl::string_view text) {
  return text.substr(0, ScanNumeral(text).length);
}

DecimalMark MarkShownBy(absl::string_view text) {
  if (text.find_first_of(".,") == kNowhere) return DecimalMark::kUnknown;
  Numeral numeral = ScanNumeral(text);
  const DecimalMark mark = MarkOfMantissa(numeral.mantissa);
  // A date or an address such as 2.3.2025 proves nothing.
  return RemoveGrouping(numeral.mantissa, mark) ? mark : DecimalMark::kUnknown;
}

std::string WriteNumber(double value) {
  if (value == 0) return "0";
  const bool plain = std::abs(value) >= 1e-4 && std::abs(value) < 1e16;
  std::array<char, 48> buffer;
  const auto written =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                    plain ? std::chars_format::fixed : std::chars_format::scientific);
  return std::string(buffer.data(), written.ptr);
}

double RoundToDigits(double value, int digits) {
  return std::strtod(absl::StrFormat("%.*g", digits, value).c_str(), nullptr);
}

}  // namespace goodputsim::scenarios
