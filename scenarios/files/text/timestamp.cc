// A timestamp is split into the clock time, which its colons give away, the zone after it, and
// the remaining numbers and words, which make the date in whatever order they came.
#include "scenarios/files/text/timestamp.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr auto kMonthNames =
    std::to_array<const char*>({"january", "february", "march", "april", "may", "june", "july",
                                "august", "september", "october", "november", "december"});
constexpr auto kWeekdayNames = std::to_array<const char*>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
// Abbreviations with one meaning, and their hours east of UTC.
constexpr auto kZones = std::to_array<std::pair<const char*, int>>({{"z", 0},
                                                                    {"utc", 0},
                                                                    {"gmt", 0},
                                                                    {"cet", 1},
                                                                    {"cest", 2},
                                                                    {"eet", 2},
                                                                    {"eest", 3},
                                                                    {"jst", 9},
                                                                    {"kst", 9},
                                                                    {"est", -5},
                                                                    {"edt", -4},
                                                                    {"cdt", -5},
                                                                    {"mst", -7},
                                                                    {"mdt", -6},
                                                                    {"pst", -8},
                                                                    {"pdt", -7}});

struct Digits {
  int value = 0;
  size_t count = 0;
};

struct DateParts {
  std::array<Digits, 3> numbers;
  size_t count = 0;
  int named_month = 0;
  bool dotted = false;  // 2.3.2025, which is day first wherever it is written.
  bool has_clock = false;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int microsecond = 0;
  int zone_minutes = 0;
};

bool StartsWithDigit(absl::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

Digits TakeDigits(absl::string_view& text, size_t most) {
  Digits digits;
  for (; digits.count < most && StartsWithDigit(text); ++digits.count, text.remove_prefix(1)) {
    digits.value = digits.value * 10 + (text[0] - '0');
  }
  return digits;
}

// "04:11", "4:11:52.5" or "041152".
bool TakeClock(absl::string_view& text, DateParts& parts) {
  if (std::exchange(parts.has_clock, true)) return false;
  parts.hour = TakeDigits(text, 2).value;
  absl::ConsumePrefix(&text, ":");
  const Digits minute = TakeDigits(text, 2);
  parts.minute = minute.value;
  if (absl::ConsumePrefix(&text, ":") || StartsWithDigit(text)) {
    const Digits second = TakeDigits(text, 2);
    if (second.count != 2) return false;
    parts.second = second.value;
    if (text.size() > 1 && (text[0] == '.' || text[0] == ',') && StartsWithDigit(text.substr(1))) {
      text.remove_prefix(1);
      Digits fraction = TakeDigits(text, 6);
      for (; fraction.count < 6; ++fraction.count) fraction.value *= 10;
      parts.microsecond = fraction.value;
      while (StartsWithDigit(text)) text.remove_prefix(1);
    }
  }
  return minute.count == 2 && !StartsWithDigit(text);
}

// "+01:00", "-0800" or "+2".
bool TakeOffset(absl::string_view& text, DateParts& parts) {
  const int sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(1);
  const Digits hours = TakeDigits(text, 2);
  absl::ConsumePrefix(&text, ":");
  const int minutes = TakeDigits(text, 2).value;
  parts.zone_minutes = sign * (hours.value * 60 + minutes);
  return hours.count > 0 && hours.value <= 14 && minutes < 60;
}

bool TakeWord(absl::string_view& text, DateParts& parts) {
  size_t length = 0;
  while (length < text.size() && absl::ascii_isalpha(text[length])) ++length;
  const std::string word = absl::AsciiStrToLower(text.substr(0, length));
  text.remove_prefix(length);
  if (word == "t") return TakeClock(text, parts);
  if (word == "am" || word == "pm") {
    if (!parts.has_clock || parts.hour > 12) return false;
    parts.hour = parts.hour % 12 + (word == "pm" ? 12 : 0);
    return true;
  }
  for (const auto& [zone, hours] : kZones) {
    if (word != zone) continue;
    if (parts.zone_minutes == 0) parts.zone_minutes = 60 * hours;
    return true;
  }
  const auto abbreviated = [&](const char* name) {
    return length >= 3 && absl::StartsWith(name, word);
  };
  if (const auto month = std::ranges::find_if(kMonthNames, abbreviated);
      month != kMonthNames.end()) {
    return std::exchange(parts.named_month, static_cast<int>(month - kMonthNames.begin()) + 1) == 0;
  }
  return std::ranges::any_of(kWeekdayNames, abbreviated) || word == "st" || word == "nd" ||
         word == "rd" || word == "th" || word == "at" || word == "of";
}

bool TakeNumber(absl::string_view& text, DateParts& parts) {
  absl::string_view rest = text;
  const Digits digits = TakeDigits(rest, 9);
  if (digits.count <= 2 && absl::StartsWith(rest, ":")) return TakeClock(text, parts);
  text = rest;
  if (digits.count == 8 && parts.count == 0) {
    parts.numbers = {
        {{digits.value / 10'000, 4}, {digits.value / 100 % 100, 2}, {digits.value % 100, 2}}};
    parts.count = 3;
    return true;
  }
  if (digits.count > 4 || digits.count == 3 || parts.count == 3) return false;
  if (parts.count == 0) parts.dotted = absl::StartsWith(rest, ".");
  parts.numbers[parts.count++] = digits;
  return true;
}

std::optional<DateParts> SplitTimestamp(absl::string_view text) {
  DateParts parts;
  for (text = Trim(text); !text.empty();) {
    bool understood = true;
    if (StartsWithDigit(text)) {
      understood = TakeNumber(text, parts);
    } else if (absl::ascii_isalpha(text[0])) {
      understood = TakeWord(text, parts);
    } else if (parts.has_clock && (parts.count == 3 || parts.named_month > 0) &&
               (text[0] == '+' || text[0] == '-')) {
      understood = TakeOffset(text, parts);
    } else if (!absl::ConsumePrefix(&text, "\u00A0") && !absl::ConsumePrefix(&text, "\u202F")) {
      understood = absl::StrContains(" \t-/.,_[]()", text[0]);
      text.remove_prefix(1);
    }
    if (!understood) return std::nullopt;
  }
  const bool whole =
      parts.named_month == 0 ? parts.count == 3 : parts.count == 1 || parts.count == 2;
  return whole ? std::optional(parts) : std::nullopt;
}

DateOrder OrderOfParts(const DateParts& parts) {
  if (parts.named_month != 0 || parts.numbers[0].count == 4) return DateOrder::kUnknown;
  if (parts.numbers[0].value > 12) return DateOrder::kDayFirst;
  return parts.numbers[1].value > 12 ? DateOrder::kMonthFirst : DateOrder::kUnknown;
}

int FullYear(Digits year) {
  return year.count == 4 ? year.value : year.value + (year.value < 70 ? 2000 : 1900);
}

// Year, month and day.
absl::StatusOr<std::array<int, 3>> ArrangeDate(const DateParts& parts, absl::string_view text,
                                               DateOrder order, std::optional<int> year) {
  const auto& [first, second, third] = parts.numbers;
  if (parts.named_month != 0) {
    if (parts.count == 1) {
      if (!year) return BadInput("", Excerpt(text), " has no year. Write it as 2025-03-02 04:11.");
      return std::array{*year, parts.named_month, first.value};
    }
    if (first.count == 4) return std::array{first.value, parts.named_month, second.value};
    return std::array{FullYear(second), parts.named_month, first.value};
  }
  if (first.count == 4) return std::array{first.value, second.value, third.value};
  const DateOrder shown = OrderOfParts(parts);
  if (order != DateOrder::kUnknown && shown != DateOrder::kUnknown && shown != order) {
    return BadInput("", Excerpt(text), " has day and month in another order than the other dates. ",
                    "Write all dates as YYYY-MM-DD.");
  }
  if (order == DateOrder::kUnknown) order = shown;
  if (order == DateOrder::kUnknown && !parts.dotted && first.value != second.value) {
    return BadInput("", Excerpt(text), " is ambiguous: the day or the month may come first. ",
                    "Write dates as YYYY-MM-DD.");
  }
  if (order == DateOrder::kMonthFirst)
    return std::array{FullYear(third), first.value, second.value};
  return std::array{FullYear(third), second.value, first.value};
}

}  // namespace

absl::StatusOr<Timestamp> ParseTimestamp(absl::string_view text, DateOrder order,
                                         std::optional<int> year) {
  const std::optional<DateParts> parts = SplitTimestamp(text);
  if (!parts) {
    return BadInput("", Excerpt(text), " is not a date in a known spelling. ",
                    "Write it as 2025-03-02 04:11:52, with +01:00 after it for a zone.");
  }
  ASSIGN_OR_RETURN(const auto fields, ArrangeDate(*parts, text, order, year));
  const auto date = std::chrono::year(fields[0]) / fields[1] / fields[2];
  const int clock_s = (parts->hour * 60 + parts->minute) * 60 + parts->second;
  if (fields[1] > 12 || fields[2] > 31 || !date.ok() || parts->minute > 59 || parts->second > 60 ||
      clock_s > 86'400) {
    return BadInput("", Excerpt(text), " is not a date and time that exists. Check its fields.");
  }
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const int64_t seconds = days * 86'400 + clock_s - int64_t{60} * parts->zone_minutes;
  return Timestamp{seconds * 1'000'000 + parts->microsecond};
}

std::optional<Timestamp> TimestampOfUnixTime(double count) {
  constexpr double kYear2100Seconds = 4'102'444'800;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (count >= 1e9 * per_second && count < kYear2100Seconds * per_second)
      return Timestamp{std::llround(count * (1e6 / per_second))};
  }
  return std::nullopt;
}

std::optional<Timestamp> TimestampOfSerialDay(double days) {
  constexpr double kYear1970 = 25'569;
  constexpr double kYear2000 = 36'526;
  constexpr double kYear2100 = 73'051;
  if (days < kYear2000 || days >= kYear2100) return std::nullopt;
  // Spreadsheets keep milliseconds; further digits are rounding.
  return Timestamp{std::llround((days - kYear1970) * 86'400e3) * 1000};
}

std::string WriteTimestamp(Timestamp time) {
  const std::chrono::sys_time<std::chrono::microseconds> moment{
      std::chrono::microseconds(time.microseconds)};
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(std::chrono::floor<std::chrono::seconds>(moment - day));
  std::string text =
      absl::StrFormat("%04d-%02d-%02d", static_cast<int>(date.year()),
                      static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (clock.to_duration().count() == 0) return text;
  return absl::StrFormat("%sT%02d:%02d:%02dZ", text, clock.hours().count(), clock.minutes().count(),
                         clock.seconds().count());
}

DateOrder OrderShownBy(absl::string_view text) {
  // The quick exit, as every cell of a table comes here: d/m/y starts with one or two digits.
  absl::string_view rest = text;
  if (TakeDigits(rest, 2).count == 0 || rest.size() < 5 || !absl::StrContains("/-.", rest[0])) {
    return DateOrder::kUnknown;
  }
  const std::optional<DateParts> parts = SplitTimestamp(text);
  return parts ? OrderOfParts(*parts) : DateOrder::kUnknown;
}

bool LooksLikeDate(absl::string_view text) {
  text = Trim(text);
  if (std::ranges::all_of(text, absl::ascii_isdigit)) return false;
  if (SplitTimestamp(text)) {
    // Neither 1.5e-3 nor 12345678.5 gets here, but -12345678 does.
    return text[0] != '-' && !absl::EndsWith(text, ".");
  }
  const size_t digits = TakeDigits(text, 4).count;
  return digits > 0 && text.size() > 1 && (text[0] == '-' || text[0] == '/') &&
         StartsWithDigit(text.substr(1)) && text.find(text[0], 1) != absl::string_view::npos;
}

}  // namespace goodputsim::scenarios
