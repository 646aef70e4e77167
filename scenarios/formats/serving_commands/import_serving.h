// Writes a scenario from a script that starts servers of vLLM, SGLang or TensorRT-LLM, and perhaps
// a benchmark against them. Nothing is executed.
//
//   ASSIGN_OR_RETURN(const Imported imported,
//                    ImportTrainingOrServing({.script = {"serve.sh", "vllm serve my/model"}}));
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "scenarios/formats/launch_scripts/import.h"

namespace goodputsim::scenarios {

// Commands of one script that start a server or a benchmark.
inline constexpr size_t kMaxServingCommands = 256;

// As ImportLaunch, unless the file launches no training and starts a server.
absl::StatusOr<Imported> ImportTrainingOrServing(const ImportRequest& request);

}  // namespace goodputsim::scenarios
