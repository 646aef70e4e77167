#include "scenarios/files/text/quantity.h"

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include <algorithm>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Powers of ten shift the decimal exponent, so that 15.6T is rounded once and not twice.
struct UnitScale {
  const char* name = "";
  int shift = 0;
  double factor = 1;
};

constexpr double kDay = 86'400;
constexpr auto kTimeUnits = std::to_array<UnitScale>({{"y", 0, 365 * kDay},
                                                      {"d", 0, kDay},
                                                      {"h", 0, 3600},
                                                      {"min", 0, 60},
                                                      {"s"},
                                                      {"ms", -3},
                                                      {"us", -6},
                                                      {"ns", -9},
                                                      {"ps", -12}});
constexpr auto kTimeWords = std::to_array<UnitScale>({{"year", 0, 365 * kDay},
                                                      {"yr", 0, 365 * kDay},
                                                      {"week", 0, 7 * kDay},
                                                      {"day", 0, kDay},
                                                      {"hour", 0, 3600},
                                                      {"hr", 0, 3600},
                                                      {"minute", 0, 60},
                                                      {"min", 0, 60},
                                                      {"second"},
                                                      {"sec"},
                                                      {"millisecond", -3},
                                                      {"msec", -3},
                                                      {"microsecond", -6},
                                                      {"usec", -6},
                                                      {"\u00B5s", -6},
                                                      {"\u03BCs", -6},
                                                      {"nanosecond", -9},
                                                      {"nsec", -9}});
constexpr auto kCountUnits = std::to_array<UnitScale>({{"T", 12}, {"B", 9}, {"M", 6}, {"k", 3}});
constexpr auto kFractionUnits = std::to_array<UnitScale>({{"%", -2}});
constexpr auto kPowerUnits = std::to_array<UnitScale>({{"GW", 9}, {"MW", 6}, {"kW", 3}, {"W"}});
constexpr auto kFlopUnits = std::to_array<UnitScale>(
    {{"PFLOP/s", 15}, {"TFLOP/s", 12}, {"GFLOP/s", 9}, {"MFLOP/s", 6}, {"FLOP/s"}});
constexpr auto kByteUnits = std::to_array<UnitScale>({{"PB", 15},
                                                      {"TB", 12},
                                                      {"GB", 9},
                                                      {"MB", 6},
                                                      {"kB", 3},
                                                      {"TiB", 0, 0x1p40},
                                                      {"GiB", 0, 0x1p30},
                                                      {"MiB", 0, 0x1p20},
                                                      {"KiB", 0, 0x1p10},
                                                      {"B"}});
constexpr auto kBandwidthUnits = std::to_array<UnitScale>(
    {{"PB/s", 15}, {"TB/s", 12}, {"GB/s", 9}, {"MB/s", 6}, {"kB/s", 3}, {"B/s"}});

struct QuantityKind {
  schema::Unit unit = schema::PLAIN;
  const char* name = "number";
  std::span<const UnitScale> units = {};  // Those that are written, largest first.
  const char* example = "#";              // With "#" for the number.
};

constexpr QuantityKind kQuantityKinds[] = {
    {schema::COUNT, "count", kCountUnits, "#, #k, #M, #B or #T"},
    {schema::TIME, "time", kTimeUnits, "# us, # ms, # s, # min, # h or # d"},
    {schema::BYTES, "size", kByteUnits, "# B, # MB, # GB or # GiB"},
    {schema::BANDWIDTH, "bandwidth", kBandwidthUnits, "# Gb/s or # GB/s"},
    {schema::FLOP_RATE, "FLOP rate", kFlopUnits, "# TFLOP/s"},
    {schema::POWER, "power", kPowerUnits, "# W, # kW or # MW"},
    {schema::FRACTION, "fraction", kFractionUnits, "#%"},
    {schema::RATE, "rate", {}, "#/s, #/min or #/h"},
};

QuantityKind QuantityKindOf(schema::Unit unit) {
  const auto* kind = std::ranges::find(kQuantityKinds, unit, &QuantityKind::unit);
  return kind == std::end(kQuantityKinds) ? QuantityKind() : *kind;
}

std::optional<UnitScale> LookUpUnit(std::span<const UnitScale> units, absl::string_view name) {
  for (const UnitScale& unit : units) {
    if (absl::EqualsIgnoreCase(name, unit.name)) return unit;
  }
  return std::nullopt;
}

bool ConsumeAnyCase(absl::string_view& text, absl::string_view suffix) {
  if (!absl::EndsWithIgnoreCase(text, suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// "", "k", "M", "Gi" and so on.
std::optional<UnitScale> PrefixScale(absl::string_view prefix) {
  if (prefix.empty()) return UnitScale();
  const bool binary = prefix.size() == 2 && ConsumeAnyCase(prefix, "i");
  const size_t index = absl::string_view("kmgtpe").find(absl::ascii_tolower(prefix[0]));
  if (prefix.size() != 1 || index == absl::string_view::npos) return std::nullopt;
  const int power = static_cast<int>(index) + 1;
  return binary ? UnitScale{"", 0, std::ldexp(1, 10 * power)} : UnitScale{"", 3 * power};
}

// A size or a rate. "B" means bytes and "b" bits only if the writer evidently minds letter case.
std::optional<UnitScale> DataScale(absl::string_view name, bool rate, bool& ambiguous) {
  const bool shouted = absl::EndsWith(name, "PS");
  const bool per_s = absl::EndsWith(name, "ps");
  if (rate && !ConsumeAnyCase(name, "/s") && !ConsumeAnyCase(name, "ps") &&
      !ConsumeAnyCase(name, "/sec")) {
    return std::nullopt;
  }
  bool bits = ConsumeAnyCase(name, "bit") || ConsumeAnyCase(name, "bits");
  bool doubt = false;
  if (!bits && !ConsumeAnyCase(name, "byte") && !ConsumeAnyCase(name, "bytes")) {
    const bool small_b = absl::EndsWith(name, "b");
    if (!ConsumeAnyCase(name, "b")) return std::nullopt;
    const bool capital = !name.empty() && absl::ascii_isupper(name[0]);
    // Nobody gives a size in bits, so "80 gb" is bytes; "80 Gb" says otherwise, and is refused.
    bits = rate && small_b;
    doubt =
        rate ? shouted || (small_b && !capital && !per_s) : small_b && name.size() == 1 && capital;
  }
  std::optional<UnitScale> scale = PrefixScale(name);
  if (scale && bits) scale->factor /= 8;
  ambiguous = scale && doubt;
  return scale;
}

std::optional<UnitScale> TimeScale(absl::string_view name) {
  std::optional<UnitScale> scale = LookUpUnit(kTimeUnits, name);
  if (!scale) scale = LookUpUnit(kTimeWords, name);
  return scale || !ConsumeAnyCase(name, "s") ? scale : LookUpUnit(kTimeWords, name);
}

// "/s", "k/min", "req/s", "requests per hour", "rps".
std::optional<UnitScale> RateScale(absl::string_view name) {
  const std::string plain = absl::StrReplaceAll(name, {{"per ", "/"},
                                                       {"requests", ""},
                                                       {"req", ""},
                                                       {"rps", "/s"},
                                                       {"RPS", "/s"},
                                                       {"qps", "/s"},
                                                       {"QPS", "/s"},
                                                       {" ", ""}});
  const std::vector<absl::string_view> parts = absl::StrSplit(plain, '/');
  if (parts.size() != 2) return std::nullopt;
  const auto count = parts[0].empty() ? UnitScale() : LookUpUnit(kCountUnits, parts[0]);
  const std::optional<UnitScale> time = TimeScale(parts[1]);
  if (!count || !time) return std::nullopt;
  return UnitScale{"", count->shift - time->shift, 1 / time->factor};
}

std::optional<UnitScale> ScaleOf(absl::string_view name, schema::Unit unit, bool& ambiguous) {
  if (unit == schema::BYTES || unit == schema::BANDWIDTH) {
    return DataScale(name, unit == schema::BANDWIDTH, ambiguous);
  }
  if (unit == schema::FLOP_RATE) {
    const bool flops = ConsumeAnyCase(name, "flop/s") || ConsumeAnyCase(name, "flops") ||
                       ConsumeAnyCase(name, "flops/s");
    return flops ? PrefixScale(name) : std::nullopt;
  }
  if (unit == schema::RATE) return RateScale(name);
  if (unit == schema::POWER && name[0] == 'm') return std::nullopt;  // Milli or mega?
  return unit == schema::TIME ? TimeScale(name) : LookUpUnit(QuantityKindOf(unit).units, name);
}

absl::string_view TakeAnyOf(absl::string_view& text, absl::string_view characters) {
  const absl::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

// "26:30:00", or with a fraction of a second.
std::optional<double> ClockSeconds(absl::string_view text) {
  if (text.find_first_not_of("0123456789:.") != text.npos) return std::nullopt;
  const std::vector<absl::string_view> parts = absl::StrSplit(text, ':');
  uint32_t hours = 0;
  uint32_t minutes = 0;
  double seconds = 0;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &hours) ||
      !absl::SimpleAtoi(parts[1], &minutes) || !absl::SimpleAtod(parts[2], &seconds) ||
      minutes >= 60 || seconds >= 60) {
    return std::nullopt;
  }
  return 3600.0 * hours + 60.0 * minutes + seconds;
}

// A time in parts, largest first: "1h30m", "1:30:00", Slurm's "2-01:30:00", Python's "2 days,
// 1:30:00".
std::optional<double> CompoundSeconds(absl::string_view text) {
  double seconds = 0;
  double last_unit_s = HUGE_VAL;
  for (int parts = 0; !text.empty() || parts < 2; ++parts) {
    if (const std::optional<double> clock = ClockSeconds(text); clock && last_unit_s >= kDay) {
      return seconds + *clock;
    }
    uint32_t count = 0;
    if (!absl::SimpleAtoi(TakeAnyOf(text, "0123456789"), &count)) return std::nullopt;
    const size_t length = std::min(text.find_first_of("0123456789,"), text.size());
    absl::string_view name = Trim(text.substr(0, length));
    text.remove_prefix(length);
    TakeAnyOf(text, ", ");
    if (name == "m") name = "min";
    if (name == "-" && ClockSeconds(text)) name = "d";
    bool ambiguous = false;
    const std::optional<UnitScale> unit = ScaleOf(name, schema::TIME, ambiguous);
    if (!unit || unit->shift != 0 || unit->factor >= last_unit_s) return std::nullopt;
    last_unit_s = unit->factor;
    seconds += count * unit->factor;
  }
  return seconds;
}

bool NeedsUnit(schema::Unit unit) {
  return unit != schema::PLAIN && unit != schema::COUNT && unit != schema::FRACTION;
}

}  // namespace

std::string QuantityExample(absl::string_view number, schema::Unit unit) {
  return absl::StrReplaceAll(QuantityKindOf(unit).example, {{"#", Excerpt(number)}});
}

const char* NameOfQuantity(schema::Unit unit) { return QuantityKindOf(unit).name; }

absl::StatusOr<double> ParseQuantity(absl::string_view text, schema::Unit unit, DecimalMark mark) {
  text = Trim(text);
  if (unit == schema::PLAIN || text.empty()) return ParseNumber(text, mark);
  const absl::string_view number = LeadingNumber(text);
  if (number.empty()) {
    return BadInput("", Excerpt(text), " does not start with a number. Write a value such as ",
                    QuantityExample("10", unit), ".");
  }
  const absl::string_view name = Trim(absl::StripPrefix(text.substr(number.size()), "\u202F"));
  if (name.empty()) {
    if (unit == schema::COUNT && mark == DecimalMark::kUnknown) mark = DecimalMark::kPoint;
    absl::StatusOr<double> value = ParseNumber(number, mark);
    if (!NeedsUnit(unit) || (value.ok() && *value == 0)) return value;
    return BadInput("", Excerpt(number), " needs a unit, such as ", QuantityExample(number, unit),
                    ".");
  }
  bool ambiguous = false;
  const std::optional<UnitScale> scale = ScaleOf(name, unit, ambiguous);
  if (!scale && unit == schema::TIME) {
    if (const std::optional<double> seconds = CompoundSeconds(text)) return *seconds;
    if (name[0] == ':' && name.size() == 3) {
      return BadInput("", Excerpt(text), " is ambiguous: it may be hours and minutes, or minutes ",
                      "and seconds. Write H:MM:SS, or a number with a unit.");
    }
  }
  if (!scale) {
    return BadInput("", Excerpt(text), " has the unit \"", Excerpt(name),
                    "\", which does not fit here. Write ", QuantityExample(number, unit), ".");
  }
  if (ambiguous) {
    const std::string prefix = absl::AsciiStrToUpper(name.substr(0, name.find_first_of("bB")));
    const std::string stem = absl::StrCat(Excerpt(number), " ", prefix);
    return BadInput(
        "", Excerpt(text), " is ambiguous: it may mean bits or bytes. Write ", stem,
        unit == schema::BYTES ? "B for bytes." : "b/s for bits or " + stem + "B/s for bytes.");
  }
  ASSIGN_OR_RETURN(const double value, ParseNumber(number, mark, scale->shift));
  if (!std::isfinite(value * scale->factor)) return BadInput("", Excerpt(text), " is too large.");
  return value * scale->factor;
}

std::string WriteQuantity(double value, schema::Unit unit) {
  const std::span<const UnitScale> units = QuantityKindOf(unit).units;
  if (unit == schema::RATE) return WriteNumber(value) + "/s";
  const bool bare = !NeedsUnit(unit);
  std::string best = WriteNumber(value);
  if (unit == schema::COUNT && std::abs(value) < 1e6) return best;
  for (const UnitScale& scale : units) {
    if (scale.shift == 0 && scale.factor == 1) absl::StrAppend(&best, " ", scale.name);
  }
  // The fewest digits win, and among equals the largest unit.
  size_t fewest = unit == schema::FRACTION && value < 1 ? 8 : WriteNumber(value).size() + 1;
  for (const UnitScale& scale : units) {
    const double scaled = value / (scale.factor * std::pow(10, scale.shift));
    if (std::abs(scaled) < (unit == schema::FRACTION ? 1e-3 : 1)) continue;
    const std::string number = absl::StrFormat("%.15g", scaled);
    // "1e+15 ns" is short, but nobody would write a million seconds so.
    if (number.size() >= fewest || absl::StrContains(number, 'e')) continue;
    const std::string text = absl::StrCat(number, bare ? "" : " ", scale.name);
    if (const auto again = ParseQuantity(text, unit); again.ok() && *again == value) {
      best = text;
      fewest = number.size();
    }
  }
  return best;
}

}  // namespace goodputsim::scenarios
