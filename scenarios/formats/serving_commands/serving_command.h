// The commands of a script that start a server or a benchmark, each as one list of flags.
//
// A flag has one name however it was spelled: "-tp 4", "--tensor_parallel_size=4" and a line of a
// settings file all give "--tensor-parallel-size". The members of a map, in JSON or YAML, become
// flags of their own, as "--speculative-config.method". The model is the value of "--model".
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/node.h"
#include "scenarios/formats/launch_scripts/flag_table.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/formats/launch_scripts/launch.h"

namespace goodputsim::scenarios {

enum class ServingTool : uint8_t {
  kVllm,
  kSglang,
  kTensorRtLlm,
  kVllmBench,
  kBenchmarkScript,  // benchmark_serving.py, which came before `vllm bench`, and its copies.
  kSglangBench,
  kAiPerf,  // Also GenAI-Perf.
};

inline bool IsServer(ServingTool tool) { return tool <= ServingTool::kTensorRtLlm; }

struct ServingCommand {
  ServingTool tool = ServingTool::kVllm;
  int line = 0;
  Launch launch;                                        // With the options of its launchers.
  std::map<std::string, std::string> environment = {};  // Such as which accelerators it sees.
};

struct ServingDialect {
  FlagTable table;
  absl::string_view aliases;  // "other=name", for each.
};

// In engine_flag_tables.cc and benchmark_flag_tables.cc.
const ServingDialect& EngineDialect(ServingTool tool);
const ServingDialect& BenchmarkDialect(ServingTool tool);
const FlagTable& ServingFlagTable(ServingTool tool);

std::optional<ServingTool> ServingToolOf(const ShellCommand& command);

// The command must have a ServingToolOf. `script` is the result of FollowShellScript.
absl::StatusOr<ServingCommand> ReadServingCommand(const ShellCommand& command, const Launch& script,
                                                  const ImportRequest& request);

// YAML or JSON from a script, whose values keep their unknowns once RestoreUnknowns has seen them.
absl::StatusOr<Node> ParseWithUnknowns(absl::string_view text, const std::string& name);
std::string RestoreUnknowns(absl::string_view text);

}  // namespace goodputsim::scenarios
