// Sorts the servers that a script starts into a pool that decodes and perhaps one for prompts.
// Servers of a pool with the same settings are its replicas. Any other is left out, and reported.
//
// A prefill pool is told by kv_role, --disaggregation-mode, --server_role, the ports after a
// proxy's --prefill... flag, or the file of `trtllm-serve disaggregated`. It keeps its own
// parallelism and tokens in a step. Other limits are the decode servers'.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/formats/serving_commands/serving_command.h"
#include "scenarios/formats/serving_commands/serving_keys.h"
#include "scenarios/schema/records.pb.h"

namespace goodputsim::scenarios {

struct ServerPool {
  size_t first = 0;  // The command that stands for all.
  int64_t servers = 1;
};

struct ServerPools {
  ServerPool decode;
  std::optional<ServerPool> prefill;
  std::vector<schema::RecordCounts> other_records;  // Of all but those two commands.
};

// Writes the keys of one server.
ServerShape TranslateServer(ServingTool tool, FlagReader& flags, const ImportRequest& request,
                            Draft& draft);

// There must be a server. Only doubts go into the draft.
ServerPools SortIntoPools(const std::vector<ServingCommand>& servers, const Launch& script,
                          const ImportRequest& request, Draft& draft);

// Counts all of a command's flags as skipped.
std::vector<schema::RecordCounts> RecordsOfLeftOut(const ServingCommand& command);

}  // namespace goodputsim::scenarios
