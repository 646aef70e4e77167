#include "scenarios/formats/failure_traces/trace_bound.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/timestamp.h"
#include "scenarios/formats/failure_traces/trace_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<std::optional<int64_t>> ParseTraceBound(const std::string& key,
                                                       const std::string& text,
                                                       std::optional<bool> dated) {
  if (text.empty()) return std::nullopt;
  if (double count = 0; dated == true && absl::SimpleAtod(text, &count)) {
    if (const std::optional<Timestamp> stamp = TimestampOfUnixTime(count))
      return stamp->microseconds;
  }
  const bool is_date = LooksLikeDate(text);
  if (dated.value_or(is_date) != is_date) {
    return BadInput(key, is_date
                             ? "the trace's times are offsets, not dates. Give one such as 30 d."
                             : "the trace's times are dates. Give one such as 2025-03-02.");
  }
  if (is_date) {
    const absl::StatusOr<Timestamp> stamp = ParseTimestamp(text);
    if (!stamp.ok()) return BadInput(key, stamp.status().message());
    return stamp->microseconds;
  }
  const absl::StatusOr<double> seconds = ParseQuantity(text, schema::TIME);
  if (!seconds.ok()) return BadInput(key, seconds.status().message());
  if (*seconds < 0 || *seconds > kLongestTraceSeconds) {
    return BadInput(key, Excerpt(text), " is out of range. Use 0 to 100 years.");
  }
  return std::llround(*seconds * 1e6);
}

}  // namespace

absl::StatusOr<TraceBounds> ParseTraceBounds(const std::string& section, const std::string& from,
                                             const std::string& to, std::optional<bool> dated) {
  TraceBounds bounds;
  ASSIGN_OR_RETURN(bounds.from_us, ParseTraceBound(section + ".from", from, dated));
  ASSIGN_OR_RETURN(bounds.to_us, ParseTraceBound(section + ".to", to, dated));
  if (bounds.from_us && bounds.to_us && *bounds.to_us <= *bounds.from_us)
    return BadInput(section + ".to", "the selection ends before it starts. Choose a later time.");
  return bounds;
}

}  // namespace goodputsim::scenarios
