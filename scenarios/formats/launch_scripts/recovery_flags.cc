// How each tool recovers from a failure, and how many checkpoints it keeps.
#include <optional>
#include <string>

#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/number.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

void ReadMegatronRecovery(FlagReader& flags, Draft& draft) {
  if (const char* flag = "--save-retain-interval"; flags.Has(flag)) {
    draft.Set("checkpoint.keep", 1, flag);
    flags.NotModelled(flag, "the cost of storage",
                      "checkpoint.keep_every takes a time, so multiply by the step time");
  }
  if (!flags.Has("--inprocess-restart")) return;
  draft.Set("recovery", "in-process", "--inprocess-restart");
  // The preset has 96 s for the default of 90.
  if (const auto timeout = flags.Number({"--inprocess-hard-timeout"});
      timeout.value > 0 && timeout.value != 90) {
    draft.Set("recovery.hang_timeout", WriteNumber(timeout.value.value_or(0) + 6) + " s",
              timeout.flag + ", and 6 s to stop the rank");
  }
  const std::optional<int64_t> active = flags.Count({"--inprocess-active-world-size"}).value;
  const int64_t ranks =
      SaturatedProduct({draft.FindCount("cluster.nodes").value_or(0),
                        draft.FindCount("cluster.accelerators_per_node").value_or(8)});
  if (active && *active < ranks) {
    flags.NotModelled("--inprocess-active-world-size", "memory, traffic and time",
                      "all ranks train; see recovery.in_process.spares");
  }
}

// Under torchft, a launch is one of `group_size` replicas, which all-reduce their gradients.
void ReadTitanFaultTolerance(FlagReader& flags, ClusterSize size, Draft& draft) {
  const char* flag = "--fault-tolerance.group-size";
  const int64_t replicas = flags.CountOr({flag}, 0, 0);
  const std::optional<int64_t> nodes = draft.FindCount("cluster.nodes");
  int64_t peers = size.ranks;
  for (const char* key : {"job.parallelism.tensor", "job.parallelism.pipeline"})
    peers /= draft.FindCount(key).value_or(1);
  if (replicas < 2 || !nodes || peers < 1 || SaturatedProduct({replicas, size.ranks}) > kMaxRanks) {
    return flags.NotModelled("--fault-tolerance.enable", "memory, traffic and time",
                             "it needs the launch's nodes and a group_size of 2 or more");
  }
  draft.Set("cluster.nodes", *nodes * replicas, absl::StrCat("one launch's nodes x ", flag));
  if (draft.Find("job.parallelism.zero") != "0" && !draft.Find("job.parallelism.shard_group"))
    draft.Set("job.parallelism.shard_group", peers, "each launch shards its own copy");
  if (const std::optional<int64_t> batch = draft.FindCount("job.global_batch")) {
    draft.Set("job.global_batch", SaturatedProduct({*batch, replicas}),
              absl::StrCat("one launch's batch x ", flag));
  }
  draft.Set("recovery.scope", "replica", "--fault-tolerance.enable");
  draft.Set("recovery.replicas", replicas, flag);
  flags.Copy("recovery.min_replicas", {"--fault-tolerance.min-replica-size"});
  if (flag = "--fault-tolerance.process-group"; flags.Word({flag}, "gloo") == "gloo") {
    draft.NotModelled(absl::StrCat(flag, " gloo, the default"), "time",
                      "replicas all-reduce as NCCL does");
  }
  if (flag = "--fault-tolerance.semi-sync-method"; !flags.Word({flag}, "").empty())
    flags.NotModelled(flag, "memory, traffic and time", "replicas all-reduce in every step");
}

void ReadTitanRecovery(FlagReader& flags, ClusterSize size, Draft& draft) {
  if (flags.Switch({"--fault-tolerance.enable"})) ReadTitanFaultTolerance(flags, size, draft);
  const FlagReader::Names saves = {"--checkpoint.enable", "--checkpoint.enable-checkpoint"};
  if (!flags.Switch(saves)) return;
  flags.NotModelled(flags.Find(saves, 0)->name, "a run's time",
                    "see checkpoint.interval, which takes a time");
  // 0 keeps all.
  const char* flag = "--checkpoint.keep-latest-k";
  if (const int64_t kept = flags.CountOr({flag}, 0, 0); kept > 0)
    draft.Set("checkpoint.keep", kept, flag);
}

}  // namespace

void RecoveryFlags(FlagReader& flags, ClusterSize size, Draft& draft) {
  const TrainingTool tool = flags.launch().tool;
  if (tool == TrainingTool::kMegatron) return ReadMegatronRecovery(flags, draft);
  if (tool == TrainingTool::kTorchtitan) return ReadTitanRecovery(flags, size, draft);
  const char* flag = "--save-total-limit";
  if (const int64_t kept = flags.CountOr({flag}, 0, -1); kept > 0)
    draft.Set("checkpoint.keep", kept, flag);
}

}  // namespace goodputsim::scenarios
