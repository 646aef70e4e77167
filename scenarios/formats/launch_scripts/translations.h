// From flags and DeepSpeed's keys to the keys of a scenario. Each is in the file of its name.
//
// Where a flag is absent, Megatron-LM's default counts and not goodputsim's, since the scenario
// must describe what the script would run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/flag_reader.h"

namespace goodputsim::scenarios {

// Returns the number of ranks, if the script says it. `nodes` replaces the script's.
std::optional<int64_t> ClusterFlags(FlagReader& flags, std::optional<int64_t> nodes, Draft& draft);
void ModelFlags(FlagReader& flags, Draft& draft);
void LayoutFlags(FlagReader& flags, std::optional<int64_t> ranks, Draft& draft);
void TrainingFlags(FlagReader& flags, bool with_deepspeed, Draft& draft);
// Reports every flag that none of the others asked for.
void OtherFlags(FlagReader& flags, Draft& draft);

// After the flags, which it overrides as DeepSpeed does. `name` stands in messages.
absl::Status DeepSpeedKeys(absl::string_view json, const std::string& name, Draft& draft);

}  // namespace goodputsim::scenarios
