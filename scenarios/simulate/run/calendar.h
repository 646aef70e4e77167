// Dates of a run that has job.start_date.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

// From the job's start to `date`. An error, under `key`, unless it has a start before that date.
absl::StatusOr<double> SecondsUntil(const schema::Job& job, const std::string& date,
                                    const std::string& key);

// The job must have a start.
std::string DateAfter(const schema::Job& job, double seconds);

// For a resolved scenario, whether its deadline is a time or a date.
std::optional<double> DeadlineSeconds(const schema::Scenario& resolved);

}  // namespace goodputsim::scenarios
