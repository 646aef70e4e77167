// Runs a study, and marks its best point and its Pareto front.
//
//   ASSIGN_OR_RETURN(const Points points, Points::Of(study));
//   ASSIGN_OR_RETURN(const Sweep sweep, RunSweep(points, {}, options));
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/sweep/folder.h"
#include "scenarios/studies/sweep/points.h"
#include "scenarios/studies/sweep/rows.h"

namespace goodputsim::scenarios {

struct SweepRequest {
  Shard shard = {};
  const SweepFolder* folder = nullptr;  // Points are read from it, and new ones are kept there.
  RowDetail detail = RowDetail::kWhole;
};

struct Sweep {
  // With all its rows, in memory.
  absl::StatusOr<schema::SweepResult> Whole() const;

  schema::SweepResult head = {};  // Without rows.
  std::unique_ptr<SweepRows> rows;
  int64_t points_read = 0;
  int64_t steps_simulated = 0;
};

// Whether to fold and whether to send message by message is part of the study, not of `options`.
// `points` must outlive the sweep.
absl::StatusOr<Sweep> RunSweep(const Points& points, const SweepRequest& request,
                               const Options& options);

}  // namespace goodputsim::scenarios
