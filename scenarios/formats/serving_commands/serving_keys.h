// From the flags of one command to keys under `serving`. Each is in the file of its name.
//
// Where a flag is absent, the engine's preset holds its default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/flag_reader.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/formats/serving_commands/serving_command.h"

namespace goodputsim::scenarios {

// What a server does that no key of its own says.
struct ServerShape {
  enum class Role : uint8_t { kBoth, kPrefill, kDecode };

  int64_t replica_accelerators = 1;
  int64_t replicas = 1;
  Role role = Role::kBoth;
  bool transfers_kv = false;
  bool joins_another = false;  // It is a further node of a server that another command starts.
  int64_t nodes = 0;           // If it says.
  int64_t per_node = 0;
  std::string port = {};
};

// Sets the model and the precisions, and tells whether the model has experts, if that is known.
std::optional<bool> ServedModel(FlagReader& flags, const ImportRequest& request, Draft& draft);

ServerShape VllmServer(FlagReader& flags, std::optional<bool> has_experts, Draft& draft);
ServerShape SglangServer(FlagReader& flags, std::optional<bool> has_experts,
                         const ImportRequest& request, Draft& draft);
ServerShape TensorRtLlmServer(FlagReader& flags, std::optional<bool> has_experts, Draft& draft);

// Sets serving.load, and serving.slo if the benchmark has limits.
void BenchmarkLoad(ServingTool tool, FlagReader& flags, const ImportRequest& request, Draft& draft);

// What the three engines share is in server_keys.cc.

// A degree of parallelism and the flags that it follows from, or the reason why it is not known.
struct ServerDegree {
  int64_t value = 1;
  std::string origin = {};
  std::string problem = {};

  static ServerDegree Of(FlagReader& flags, absl::string_view name);
  ServerDegree Times(const ServerDegree& other) const;
  ServerDegree Over(const ServerDegree& other) const;
};

struct ServerLayout {
  ServerDegree tensor, pipeline, expert, replicas;

  // Attention is data-parallel over `groups` groups of `tensor` ranks, which all share the experts.
  // Without experts, each group is a replica.
  void SplitAttention(const ServerDegree& groups, bool has_experts);
  ServerShape Write(Draft& draft) const;
};

// A count that may end in k, M or G: powers of 1,000 in lower case, and of 1,024 in upper case.
// "auto", "None" and -1 count as absent.
FlagReader::Reading<int64_t> ReadTokens(FlagReader& flags, absl::string_view name);
void WriteCount(const std::string& key, const FlagReader::Reading<int64_t>& count, Draft& draft);
void CopyMemoryFraction(FlagReader& flags, absl::string_view name, Draft& draft);
// If the flag is given. `negated`: it turns the key off.
void CopySwitch(const std::string& key, FlagReader& flags, absl::string_view name, bool negated,
                Draft& draft);
// From a largest batch, or else a list of batches. False if there is neither.
bool CopyLargestGraph(FlagReader& flags, FlagReader::Names largest, FlagReader::Names list,
                      Draft& draft);
// `method` is in lower case.
void WriteSpeculation(const std::string& method, const FlagReader::Reading<int64_t>& tokens,
                      Draft& draft);
// Whether the flag gives a rank above 0.
bool IsLaterRank(FlagReader& flags, absl::string_view name);

}  // namespace goodputsim::scenarios
