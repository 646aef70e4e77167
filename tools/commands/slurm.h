// Runs a sweep's shards as Slurm job arrays, each writing into the sweep's folder.
//
// sbatch is started without a shell, and the job script is a constant: paths reach it only as
// arguments. Whether a shard succeeded is judged by its points in the folder, not by Slurm's word.
//
// Slurm's default MaxArraySize allows 1,000 shards. More go in arrays of 1,000, five at a time, or
// fewer if sbatch refuses one, so the command must stay running to submit them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "scenarios/studies/sweep/folder.h"
#include "sim/base/progress.h"

namespace goodputsim::tools {

struct SlurmRequest {
  std::string program;  // goodputsim, by a path that the compute nodes have too.
  int64_t points = 0;
  int64_t shards = 1;
  std::vector<std::string> sbatch_options = {};  // "--partition=cpu", "-t 10 -A physics".
  std::function<void(const std::string& sentence)> note = {};
  ProgressCallback progress = {};
};

// Submits the shards that lack points, and waits. The error names those that still do.
absl::Status RunOnSlurm(const scenarios::SweepFolder& folder, const SlurmRequest& request);

// "1-3,7", from ascending numbers.
std::string FormatRanges(const std::vector<int64_t>& numbers);

}  // namespace goodputsim::tools
