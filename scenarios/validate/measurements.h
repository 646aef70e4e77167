// Steps, kernels and memory against measurements, and the manual's claims about them. Each function
// adds tables and claims to the validation.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// Fitted steps are simulated here. Left-out ones are read from the record of tools/fit_step, and a
// claim holds that record against the simulated steps.
absl::Status MeasureSteps(const Options& options, schema::Validation& validation);
// Weak scaling, and the flagship example's band.
absl::Status MeasureScale(const Options& options, schema::Validation& validation);
absl::Status MeasureKernels(const Options& options, schema::Validation& validation);
absl::Status MeasureMemory(const Options& options, schema::Validation& validation);
// With `auto` and presets only, and with the presets that were fitted without each row's source.
absl::Status MeasureCollectives(const Options& options, schema::Validation& validation);
// Each of these is in the file of its name.
absl::Status MeasureCongestion(const Options& options, schema::Validation& validation);
absl::Status MeasureSites(const Options& options, schema::Validation& validation);
absl::Status MeasureRecovery(const Options& options, schema::Validation& validation);
absl::Status MeasureFineTuning(const Options& options, schema::Validation& validation);
absl::Status MeasureExpertTraffic(const Options& options, schema::Validation& validation);
absl::Status MeasureServing(const Options& options, schema::Validation& validation);
absl::Status MeasurePower(const Options& options, schema::Validation& validation);

// On the table's first slice.
void SetTargets(double median, double p90, schema::Accuracy& accuracy);
void AddClaim(const std::string& name, double value, std::optional<double> min,
              std::optional<double> max, schema::Validation& validation,
              const std::string& unit = "fraction");

}  // namespace goodputsim::scenarios
