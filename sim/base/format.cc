#include "sim/base/format.h"

#include <cmath>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace goodputsim {
namespace {

struct Scale {
  double from;  // The smallest value shown in this unit.
  double size;
  const char* suffix;
};

// `scales` runs from large to small; the last one takes what is left.
std::string InBestUnit(double value, std::initializer_list<Scale> scales) {
  const Scale* best = scales.begin();
  // 0.9995 of a unit rounds to 1.00 of it.
  while (best + 1 != scales.end() && std::fabs(value) < best->from * 0.9995) ++best;
  const double scaled = value / best->size;
  const bool whole = best->size == 1 && best + 1 == scales.end() && scaled == std::floor(scaled);
  return absl::StrCat(whole ? absl::StrCat(scaled) : FormatNumber(scaled), best->suffix);
}

}  // namespace

std::string FormatCount(int64_t count) {
  std::string text = absl::StrCat(count);
  const int first_digit = count < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3)
    text.insert(text.begin() + at, ',');
  return text;
}

std::string FormatNumber(double value) {
  const double size = std::fabs(value);
  if (size == 0) return "0";
  if (!(size < 1e15) || size < 1e-4) return absl::StrFormat("%.3g", value);
  if (size >= 99.95) return FormatCount(std::llround(value));
  return absl::StrFormat("%.*f", 2 - static_cast<int>(std::floor(std::log10(size / 0.9995))),
                         value);
}

std::string FormatLargeCount(double count) {
  return InBestUnit(
      count, {{1e12, 1e12, "T"}, {1e9, 1e9, "B"}, {1e6, 1e6, "M"}, {1e3, 1e3, "k"}, {0, 1, ""}});
}

std::string FormatSeconds(double seconds) {
  constexpr double kDay = 86400;
  if (seconds == 0) return "0 s";
  if (std::isinf(seconds)) return "never";
  return InBestUnit(seconds, {{730 * kDay, 365 * kDay, " years"},
                              {2 * kDay, kDay, " days"},
                              {7200, 3600, " h"},
                              {120, 60, " min"},
                              {1, 1, " s"},
                              {1e-3, 1e-3, " ms"},
                              {1e-6, 1e-6, " us"},
                              {0, 1e-9, " ns"}});
}

std::string FormatBytes(double bytes) {
  return InBestUnit(bytes, {{1e15, 1e15, " PB"},
                            {1e12, 1e12, " TB"},
                            {1e9, 1e9, " GB"},
                            {1e6, 1e6, " MB"},
                            {1e3, 1e3, " kB"},
                            {0, 1, " B"}});
}

std::string FormatBinaryBytes(double bytes) {
  return InBestUnit(bytes, {{0x1p40, 0x1p40, " TiB"},
                            {0x1p30, 0x1p30, " GiB"},
                            {0x1p20, 0x1p20, " MiB"},
                            {0x1p10, 0x1p10, " KiB"},
                            {0, 1, " B"}});
}

std::string FormatBandwidth(double bytes_per_s) { return FormatBytes(bytes_per_s) + "/s"; }

std::string FormatPercent(double fraction) {
  const std::string text = absl::StrFormat("%.1f%%", 100 * fraction);
  return text == "-0.0%" ? "0.0%" : text;
}

}  // namespace goodputsim
