// NVIDIA Xid and SXid lines in a kernel log. All other lines are passed over.
//
//   Mar  2 04:06:49 gpu-a017 kernel: [512044.118302] NVRM: Xid (PCI:0000:4b:00): 79, ...
//   2025-03-03T13:04:58+0000 gpu-b203 kernel: NVRM: Xid (0000:cb:00): 63, ...
//   [Sun Feb 23 16:24:18 2025] NVRM: Xid ...          [512044.118302] NVRM: Xid ...
//   kern  :warn  : 2025-01-21T04:41:44,283302+00:00 NVRM: Xid ...
#include <algorithm>
#include <chrono>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kAbsent = absl::string_view::npos;
constexpr int64_t kOffTheBus = 79;

struct XidLine {
  int line = 0;
  absl::string_view prefix;  // The logger's.
  absl::string_view address;
  int64_t code = 0;
  bool of_switch = false;
  absl::string_view text;
};

// What the logger put before the driver's message.
struct LogPrefix {
  std::string date;  // Empty if there is only the time since boot.
  double uptime_s = -1;
  absl::string_view host = "localhost";
};

LogPrefix SplitPrefix(absl::string_view prefix) {
  LogPrefix result;
  std::vector<absl::string_view> words;
  size_t clock = kAbsent;
  for (absl::string_view word :
       absl::StrSplit(prefix, absl::ByAnyChar(" \t[]"), absl::SkipEmpty())) {
    // dmesg -x starts with facility and level, and a parallel shell with "host:".
    if (words.empty() && (word == "kern" || word[0] == ':' || word.back() == ':')) {
      if (word[0] != ':' && word.back() == ':' && word != "kernel:") {
        result.host = word.substr(0, word.size() - 1);
      }
      continue;
    }
    const size_t colon = word.find(':');
    if (clock == kAbsent && colon != kAbsent && colon > 0 && absl::ascii_isdigit(word[colon - 1]) &&
        colon + 1 < word.size()) {
      clock = words.size();
    }
    words.push_back(word);
  }
  if (clock == kAbsent) {
    for (absl::string_view word : words) {
      if (absl::StrContains(word, '.') && absl::SimpleAtod(word, &result.uptime_s)) break;
      result.uptime_s = -1;
    }
    return result;
  }
  // A year, a zone or AM and PM may follow the clock; then comes the host, if any.
  const auto continues_date = [](absl::string_view word) {
    return (word.size() == 4 && NodeIndexOf(word) >= 1970) || word[0] == '+' || word[0] == '-' ||
           word == "UTC" || word == "AM" || word == "PM";
  };
  size_t after = clock + 1;
  while (after < words.size() && continues_date(words[after])) ++after;
  result.date = absl::StrJoin(words.begin(), words.begin() + static_cast<ptrdiff_t>(after), " ");
  double uptime_s = 0;
  if (after < words.size() && words[after].back() != ':' &&
      !absl::SimpleAtod(words[after], &uptime_s)) {
    result.host = words[after];
  }
  return result;
}

// "0000:4b:00" of "PCI:0000:4b:00.0", or "" if the text holds no address.
absl::string_view FindPciAddress(absl::string_view text) {
  for (absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(" ()"))) {
    absl::ConsumePrefix(&word, "PCI:");
    word = word.substr(0, word.find('.'));
    if (std::count(word.begin(), word.end(), ':') >= 2) return word;
  }
  return {};
}

absl::StatusOr<std::vector<XidLine>> FindXidLines(absl::string_view text,
                                                  const FailureTraceBuilder& builder) {
  std::vector<XidLine> found;
  XidLine latest;  // A message may go on over lines that have neither prefix nor address.
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const size_t driver = line.find("NVRM:");
    const size_t mark =
        line.find(driver == kAbsent ? "SXid (" : "Xid (", driver == kAbsent ? 0 : driver);
    if (driver == kAbsent && mark == kAbsent) continue;
    const size_t message = std::min(driver, mark);
    latest.line = number;
    latest.of_switch = driver == kAbsent;
    latest.text = line.substr(message);
    if (!Trim(line.substr(0, message)).empty()) latest.prefix = line.substr(0, message);
    if (const absl::string_view address = FindPciAddress(latest.text); !address.empty()) {
      latest.address = address;
    }
    if (mark != kAbsent) {
      const size_t close = line.find("):", mark);
      const absl::string_view rest = close == kAbsent ? "" : Trim(line.substr(close + 2));
      if (!absl::SimpleAtoi(rest.substr(0, rest.find_first_of(", ")), &latest.code) ||
          latest.code < 0) {
        return builder.Error(number,
                             "this Xid line has no code after its address. If the log is "
                             "cut off there, remove the line.");
      }
      found.push_back(latest);
    } else if (absl::StrContains(latest.text, "fallen off the bus")) {
      latest.code = kOffTheBus;
      found.push_back(latest);
    }
  }
  return found;
}

int YearOf(Timestamp stamp) {
  using namespace std::chrono;  // NOLINT(google-build-using-namespace)
  const sys_time<microseconds> time{microseconds(stamp.microseconds)};
  return static_cast<int>(year_month_day(floor<days>(time)).year());
}

// Dates that name no year, as syslog's, take the one that puts them nearest to the line before.
class LogCalendar {
 public:
  LogCalendar(const std::vector<XidLine>& lines, const schema::Failures& settings) {
    for (const XidLine& line : lines) {
      const std::string date = SplitPrefix(line.prefix).date;
      if (order_ == DateOrder::kUnknown) order_ = OrderShownBy(date);
      if (started_ || settings.has_year()) continue;
      if (const absl::StatusOr<Timestamp> stamp = ParseTimestamp(date, order_); stamp.ok())
        Follow(*stamp);
    }
    if (settings.has_year()) {
      first_year_ = static_cast<int>(settings.year());
    } else if (const absl::StatusOr<Timestamp> from = ParseTimestamp(settings.from());
               from.ok() && !started_) {
      Follow(*from);
    }
  }

  absl::StatusOr<Timestamp> Read(const std::string& date) {
    const int year = started_ ? YearOf(previous_) : first_year_;
    absl::StatusOr<Timestamp> best = ParseTimestamp(date, order_, year);
    const auto distance_s = [&](const absl::StatusOr<Timestamp>& stamp) {
      if (!stamp.ok()) return HUGE_VAL;
      // Logs run forwards, so a step back must be short to count as one.
      const double ahead_s = started_ ? stamp->SecondsSince(previous_) : 0;
      return ahead_s < 0 ? -2 * ahead_s : ahead_s;
    };
    constexpr double kSurelyNearestSeconds = 100 * 86400;
    for (const int other : {year + 1, year - 1}) {
      if (distance_s(best) < kSurelyNearestSeconds) break;
      absl::StatusOr<Timestamp> stamp = ParseTimestamp(date, order_, other);
      if (distance_s(stamp) < distance_s(best)) best = std::move(stamp);
    }
    if (best.ok()) Follow(*best);
    return best;
  }

 private:
  void Follow(Timestamp stamp) {
    started_ = true;
    previous_ = stamp;
  }

  DateOrder order_ = DateOrder::kUnknown;
  int first_year_ = 2025;  // With no clue, only 29 February can tell years apart.
  bool started_ = false;
  Timestamp previous_;
};

absl::Status AddXidLine(const XidLine& line, LogCalendar& calendar, FailureTraceBuilder& builder) {
  const LogPrefix prefix = SplitPrefix(line.prefix);
  RawRecord record = {.line = line.line, .target = prefix.host};
  if (!prefix.date.empty()) {
    const absl::StatusOr<Timestamp> stamp = calendar.Read(prefix.date);
    if (!stamp.ok()) return builder.Error(line.line, stamp.status().message());
    record.time_us = stamp->microseconds;
  } else if (prefix.uptime_s >= 0 && prefix.uptime_s <= kLongestTraceSeconds) {
    record.time_us = std::llround(prefix.uptime_s * 1e6);
  } else {
    return builder.Error(line.line,
                         "this line has no time. Export the log with journalctl -k -o short-iso.");
  }
  RETURN_IF_ERROR(builder.UseClock(!prefix.date.empty(), line.line));
  builder.Cover(record.time_us);
  RecordFacts facts = {.reason = line.text};
  (line.of_switch ? facts.sxid : facts.xid) = line.code;
  record.severity = builder.map().Judge(facts).value_or(Verdict::kCrash);
  const std::string cause = absl::StrCat(line.of_switch ? "SXid " : "Xid ", line.code);
  const std::string device = absl::AsciiStrToLower(line.address);
  record.cause = cause;
  record.device = device;
  builder.AddJudged(record, record.severity);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadXidTrace(absl::string_view text, FailureTraceBuilder& builder) {
  builder.SetFormat("xid", FailureTraceBuilder::Merging::kWindow);
  builder.map().AddXidRules();
  ASSIGN_OR_RETURN(const std::vector<XidLine> lines, FindXidLines(text, builder));
  LogCalendar calendar(lines, builder.settings());
  for (const XidLine& line : lines) RETURN_IF_ERROR(AddXidLine(line, calendar, builder));
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
