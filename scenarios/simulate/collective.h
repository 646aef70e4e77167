// Times one collective on a scenario's cluster, at several sizes, as nccl-tests does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/collective_result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "sim/base/units.h"
#include "sim/program/program.h"

namespace goodputsim::scenarios {

struct CollectiveRequest {
  std::string op = "all_reduce";
  std::vector<Bytes> sizes = {};
  std::string algorithm = "";         // Empty: the job's, or else auto.
  std::optional<int64_t> ranks = {};  // Unset: the whole cluster.
  bool ring_against_tree = true;      // Also find the crossover, where the operation has both.
};

// Errors in the request have the flag as their key: "--ranks".
absl::StatusOr<schema::CollectiveResult> SimulateCollective(schema::Scenario scenario,
                                                            const CollectiveRequest& request,
                                                            const Options& options);

// "1GB", "1MB,1GB" or "8B..8GiB", which doubles.
absl::StatusOr<std::vector<Bytes>> ParseSizes(absl::string_view text);

std::vector<std::string> OperationNames();
std::vector<std::string> AlgorithmNames();  // With "auto".

// Bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
double BusFactor(absl::string_view op, int64_t ranks);

// Operations by name.
absl::StatusOr<sim::Collective> ParseOperation(absl::string_view name);

}  // namespace goodputsim::scenarios
