#include "scenarios/simulate/run/calendar.h"

#include <algorithm>
#include <cmath>

#include "scenarios/files/text/timestamp.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<double> SecondsUntil(const schema::Job& job, const std::string& date,
                                    const std::string& key) {
  const absl::StatusOr<Timestamp> end = ParseTimestamp(date);
  if (!end.ok()) return BadInput(key, end.status().message());
  if (!job.has_start_date()) {
    return BadInput(key, "a date needs a start to count from. Add job.start_date, such as ",
                    "2027-01-04, or give a time, such as 60 d.");
  }
  const absl::StatusOr<Timestamp> start = ParseTimestamp(job.start_date());
  if (!start.ok()) return BadInput("job.start_date", start.status().message());
  if (*end > *start) return end->SecondsSince(*start);
  return BadInput(key, date, " is not after job.start_date, ", job.start_date(),
                  ". Correct one of them.");
}

std::string DateAfter(const schema::Job& job, double seconds) {
  // A very wide band on a very long run must not overflow.
  constexpr double kLongestSeconds = 1e11;
  const Timestamp start = ParseTimestamp(job.start_date()).value_or(Timestamp());
  return WriteTimestamp(
      {start.microseconds + std::llround(std::min(seconds, kLongestSeconds)) * 1'000'000});
}

std::optional<double> DeadlineSeconds(const schema::Scenario& resolved) {
  const schema::Recovery& recovery = resolved.recovery();
  if (recovery.has_deadline()) return recovery.deadline();
  if (!recovery.has_deadline_date()) return std::nullopt;
  return SecondsUntil(resolved.job(), recovery.deadline_date(), "").value();
}

}  // namespace goodputsim::scenarios
