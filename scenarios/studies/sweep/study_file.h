// Studies, from a file and from flags.
//
//   scenario: design.yaml            # A file, from this file's folder, or an example.
//   set: {replications: 50}
//   vary:                            # A grid.
//     cluster.nodes: 128..1024
//   paired:                          # These move together, as one further axis.
//     job.parallelism.tensor: [4, 8]
//     job.parallelism.pipeline: [16, 8]
//   objective: cost
//   pareto: [time, cost]
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/sweep_folder.pb.h"

namespace goodputsim::scenarios {

// Whether this is a file with a study's keys, and so not a scenario.
bool IsStudyFile(const std::string& path);

absl::StatusOr<schema::Study> ReadStudyFile(const std::string& path);

// From one `--vary PATH=A,B,C`.
absl::StatusOr<schema::Study::Varied> ParseVaried(absl::string_view path_equals_values);

// These replace the study's own. Errors have no place.
absl::Status SetObjective(absl::string_view name, schema::Study& study);
absl::Status SetParetoMetrics(absl::string_view names_with_commas, schema::Study& study);

}  // namespace goodputsim::scenarios
