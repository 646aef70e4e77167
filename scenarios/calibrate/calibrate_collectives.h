// Fits a cluster's collective library to the user's own nccl-tests runs.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/nccl_tests/nccl_log.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

struct NamedNcclRun {
  std::string file;
  NcclRun run;
};

struct CollectiveCalibration {
  schema::CollectiveLibrary before;
  schema::CollectiveLibrary after;
  schema::Calibration::Part errors;
};

// `scenario` has its cluster resolved.
absl::StatusOr<CollectiveCalibration> CalibrateCollectives(const schema::Scenario& scenario,
                                                           const std::vector<NamedNcclRun>& runs,
                                                           Warnings& warnings);

}  // namespace goodputsim::scenarios
