// How each tool recovers from a failure, and how it saves and keeps checkpoints.
//
// Intervals in steps are reported and left out, since the step time is not yet known. So is
// --save-retain-interval, and all checkpoints are then kept. To model it, set checkpoint.keep to 1,
// and both interval and keep_every to their steps times the step time. Under torchtitan's fault
// tolerance a launch is one replica, so the cluster has group_size times its nodes.
#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/number.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

// With replication, `factor` ranks that lie `jump` apart hold each other's local checkpoints.
void ReadMegatronLocalCheckpoints(FlagReader& flags, Draft& draft) {
  constexpr int64_t kMostCopies = 64;
  const char* type = "--non-persistent-ckpt-type";
  // The interval is left unread, since it is reported as not modelled.
  const bool saves = std::ranges::any_of(flags.launch().flags, [](const LaunchFlag& flag) {
    return flag.name == "--non-persistent-save-interval" && flag.skipped.empty();
  });
  if (!saves || flags.Word({type}, "") != "local") return;
  const int64_t per_node =
      std::max<int64_t>(1, draft.FindCount("cluster.accelerators_per_node").value_or(8));
  const bool replicates = flags.Has("--replication");
  const int64_t factor = replicates ? flags.CountOr({"--replication-factor"}, 2) : 1;
  const int64_t jump = replicates ? flags.CountOr({"--replication-jump"}, per_node) : per_node;
  // Copies within one node are lost together.
  const int64_t nodes = std::min(factor, SaturatedProduct({factor, jump}) / per_node);
  draft.Set("checkpoint.tiers",
            absl::StrCat("[{name: local, mode: peer_memory, copies: ",
                         std::clamp<int64_t>(nodes, 1, kMostCopies),
                         jump > per_node ? "" : ", peers: adjacent", "}]"),
            absl::StrCat(type, replicates ? " and --replication" : ", and no --replication"));
  flags.NotModelled(type, "a run's time",
                    "local checkpoints go to memory in the background, and not to a disk");
}

void ReadMegatronRecovery(FlagReader& flags, Draft& draft) {
  if (const char* flag = "--async-save"; flags.Has(flag))
    draft.Set("checkpoint.mode", "async", flag);
  ReadMegatronLocalCheckpoints(flags, draft);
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
  const char* flag = "--checkpoint.async-mode";
  if (absl::StartsWith(flags.Word({flag}, "disabled"), "async"))
    draft.Set("checkpoint.mode", "async", flag);
  // 0 keeps all.
  flag = "--checkpoint.keep-latest-k";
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
