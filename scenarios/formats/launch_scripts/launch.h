// Finds the training command in a script, and its flags.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/shell/dry_run.h"

namespace goodputsim::scenarios {

struct LaunchFlag {
  std::string name;  // With its dashes, in lower case, and with "-" for "_".
  std::vector<std::string> values = {};
  bool of_launcher = false;  // It stands before the Python program, or in an #SBATCH line.
};

struct Launch {
  // In order, #SBATCH lines first. Words that follow no flag are the values of one without a name.
  std::vector<LaunchFlag> flags;
  bool found = false;  // Whether any is a flag of Megatron-LM or DeepSpeed.
  DryRun run;
};

// Slurm's variables are added to `surroundings` from the script's #SBATCH lines.
absl::StatusOr<Launch> ReadLaunch(absl::string_view text, const std::string& name,
                                  ShellSurroundings surroundings);

// The accelerators that a --gres or --gpus-per-node value asks for: "gpu:h100:8" gives "8".
std::string CountOfResource(absl::string_view value);

}  // namespace goodputsim::scenarios
