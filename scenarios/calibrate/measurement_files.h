// Reads the files that `calibrate` is given, and tells their kinds apart by what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/calibrate_collectives.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/formats/nccl_tests/nccl_log.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "scenarios/formats/training_logs/training_log.h"
#include "scenarios/schema/records.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

struct MeasurementFiles {
  bool is_service() const { return scenario && scenario->written().has_serving(); }

  // What the first file was, unless it was a training log.
  std::optional<ScenarioDocument> scenario;
  std::optional<NamedText> launch;

  std::vector<NamedNcclRun> collectives;
  std::vector<Table> step_tables;
  std::vector<TrainingLog> training_logs;
  std::vector<ServingBenchmark> benchmarks;
  std::vector<schema::RecordCounts> records;
  Warnings warnings;
};

// A scenario, the name of an example, a launch file or a training log.
absl::Status ReadFirstFile(const std::string& path, MeasurementFiles& files);
// The output of nccl-tests; for a job, a training log or a table of steps; for a service, a
// benchmark.
absl::Status ReadMeasurementFile(const std::string& path, const NcclLogHints& hints,
                                 MeasurementFiles& files);

}  // namespace goodputsim::scenarios
