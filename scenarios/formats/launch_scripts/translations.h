// From flags and DeepSpeed's keys to the keys of a scenario. Each is in the file of its name.
//
// Where a flag is absent, the tool's own default counts and not goodputsim's, since the scenario
// must describe what the launch would run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/launch_scripts/draft.h"
#include "scenarios/formats/launch_scripts/flag_reader.h"
#include "scenarios/formats/launch_scripts/flag_table.h"
#include "scenarios/formats/launch_scripts/import.h"
#include "scenarios/schema/records.pb.h"

namespace goodputsim::scenarios {

// What the program's own settings say of the number of ranks.
struct RankNeeds {
  int64_t least = 1;
  std::optional<int64_t> exact = {};
  std::string origin = {};  // Of `exact`.
};

struct ClusterSize {
  int64_t ranks = 1;
  int64_t per_node = 1;
  bool known = false;  // Otherwise it is assumed.
};

// The first keys of a scenario that comes from these files, and the last. In import.cc.
void NameDraft(const std::string& file, const std::string& other_file, Draft& draft);
absl::Status ApplySettings(const ImportRequest& request, Draft& draft);
// What the request's last --set gives this key. In cluster_flags.cc.
std::optional<std::string> SettingOf(const ImportRequest& request, absl::string_view path);

// Adds a word to job.offload. In optimizer_flags.cc.
void AddOffload(const std::string& what, const std::string& origin, Draft& draft);

void AcceleratorFlags(FlagReader flags, Draft& draft);
void PowerCommands(const Launch& launch, Draft& draft);
ClusterSize ClusterFlags(FlagReader& flags, const ImportRequest& request, const RankNeeds& needs,
                         Draft& draft);

// Megatron-LM, or with `deepspeed` Megatron-DeepSpeed.
RankNeeds MegatronNeeds(FlagReader& flags);  // In layout_flags.cc.
void ModelFlags(FlagReader& flags, bool deepspeed, Draft& draft);
void LayerFlags(FlagReader& flags, bool deepspeed, Draft& draft);
void LayoutFlags(FlagReader& flags, ClusterSize size, bool deepspeed, Draft& draft);
void TrainingFlags(FlagReader& flags, bool deepspeed, Draft& draft);
void KernelFlags(FlagReader& flags, bool deepspeed, Draft& draft);
void OptimizerFlags(FlagReader& flags, Draft& draft);
// After the batch and the length of the run.
void BatchSchedule(FlagReader& flags, Draft& draft);

// The Transformers Trainer, or a program of which less is known, and accelerate.
void TrainerFlags(FlagReader& flags, ClusterSize size, bool deepspeed, Draft& draft);
// After its precision and sharding: adapters, the optimizer and offload.
void FineTuningFlags(FlagReader& flags, bool deepspeed, Draft& draft);

RankNeeds TorchtitanNeeds(FlagReader& flags);  // In torchtitan_keys.cc.
void TorchtitanModel(FlagReader& flags, Draft& draft);
void TorchtitanKeys(FlagReader& flags, ClusterSize size, Draft& draft);

// After the tool's other flags.
void RecoveryFlags(FlagReader& flags, ClusterSize size, Draft& draft);

// Reports every flag that none of the others asked for, and counts all, for each file.
// `table` is that of the program's flags.
std::vector<schema::RecordCounts> OtherFlags(const FlagReader& flags, const FlagTable& table,
                                             Draft& draft);

// After the flags, which it overrides as DeepSpeed does. `flagged`: the flags settle "auto".
absl::StatusOr<schema::RecordCounts> DeepSpeedKeys(const NamedText& file, ClusterSize size,
                                                   bool flagged, Draft& draft);
// After both. Under DeepSpeed's pipeline engine, bf16 without ZeRO has an optimizer of its own.
void FollowBf16Optimizer(FlagReader& flags, Draft& draft);

}  // namespace goodputsim::scenarios
