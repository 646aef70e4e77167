// Runs a study, and marks its best point and its Pareto front.
//
//   ASSIGN_OR_RETURN(const Points points, Points::Of(study));
//   ASSIGN_OR_RETURN(const Sweep sweep, RunSweep(points, {}, options));
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/studies/sweep/folder.h"
#include "scenarios/studies/sweep/points.h"

namespace goodputsim::scenarios {

// How much of its result a row holds, beside its summary. Less keeps a long sweep small in memory.
enum class RowDetail { kNone, kWithoutScenario, kWhole };

struct SweepRequest {
  Shard shard = {};
  const SweepFolder* folder = nullptr;  // Points are read from it, and new ones are kept there.
  RowDetail detail = RowDetail::kWhole;
};

struct Sweep {
  schema::SweepResult result;
  int64_t points_read = 0;
  int64_t steps_simulated = 0;
};

// Whether to fold and whether to send message by message is part of the study, not of `options`.
absl::StatusOr<Sweep> RunSweep(const Points& points, const SweepRequest& request,
                               const Options& options);

// A line for each row: its settings, its marks, its error, and the columns of `run --csv`.
std::string SweepCsv(const schema::SweepResult& sweep);

}  // namespace goodputsim::scenarios
