// Predicts each source's steps with constants that were fitted to the other sources.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/schema/framework.pb.h"

namespace goodputsim::tools {

struct Predicted {
  double seconds = 0;  // 0: there is no such prediction.
  schema::StepTraits traits = {};
};

struct LeftOutSource {
  std::string source;
  std::vector<double> values;  // Of the constants.
  std::vector<size_t> rows;    // The source's, among all.
  // For each of those rows.
  std::vector<Predicted> predicted;
  // The same after `calibrate` on the first, the middle and the last, for the other rows of a
  // source of six or more; and what that calibration recorded.
  std::vector<Predicted> calibrated;
  std::vector<schema::CalibratedStep> calibrated_on;
};

// `steps` were anchored at the priors, from which each fit starts.
absl::StatusOr<std::vector<LeftOutSource>> LeaveEachSourceOut(
    const std::vector<scenarios::AnchoredStep>& steps, const scenarios::FitRequest& request,
    const scenarios::Options& options);

}  // namespace goodputsim::tools
