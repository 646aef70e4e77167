#include "scenarios/formats/serving_commands/import_serving.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/formats/launch_scripts/job_size.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "scenarios/formats/serving_commands/server_pools.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

struct ServingScript {
  Launch launch;
  std::vector<ServingCommand> servers = {};
  std::vector<ServingCommand> benchmarks = {};
};

absl::StatusOr<ServingScript> ReadServingScript(Launch launch, const ImportRequest& request) {
  ServingScript script = {std::move(launch)};
  // A command with no flag yet may be the first line of a list.
  const auto launches = [](const ShellCommand& command) {
    return ServingToolOf(command) && std::ranges::any_of(command.words, [](const auto& word) {
             return word.starts_with("--");
           });
  };
  size_t flags = 0;
  for (const ShellCommand& command : JoinBareFlags(script.launch.run, launches)) {
    if (!ServingToolOf(command)) continue;
    if (command.words.size() <= 2 * kMaxLaunchFlags) {
      ASSIGN_OR_RETURN(ServingCommand read, ReadServingCommand(command, script.launch, request));
      flags += read.launch.flags.size();
      (IsServer(read.tool) ? script.servers : script.benchmarks).push_back(std::move(read));
    }
    if (command.words.size() > 2 * kMaxLaunchFlags || flags > kMaxLaunchFlags ||
        script.servers.size() + script.benchmarks.size() > kMaxServingCommands) {
      return BadInput("", request.script.name, ":", command.line, ": it has more than ",
                      FormatCount(kMaxLaunchFlags), " settings, or ", kMaxServingCommands,
                      " servers and benchmarks. Keep only those of one service.");
    }
  }
  return script;
}

// One value of each holds for both pools.
constexpr const char* kKeysOfBothPools[] = {
    "model",         "precision",           "kv_precision",
    "max_batch",     "max_request_tokens",  "memory_fraction",
    "prefix_cache",  "engine.block_tokens", "engine.chunked_prefill",
    "engine.overlap"};

class ServingImporter {
 public:
  ServingImporter(ServingScript script, const ImportRequest& request)
      : script_(std::move(script)), request_(request) {}

  absl::StatusOr<Imported> Import() && {
    NameDraft(request_.script.name, "", draft_);
    for (const std::string& doubt : script_.launch.run.doubts) draft_.Unresolved(doubt);
    const ServerPools pools = SortIntoPools(script_.servers, script_.launch, request_, draft_);
    ReadPools(pools);
    Record(pools.other_records);
    ReadLoad();
    RETURN_IF_ERROR(ApplySettings(request_, draft_));
    draft_.AddCaveats("serving.model");
    return Imported{draft_.ToYaml(), draft_.Notes(), std::move(records_)};
  }

 private:
  void Record(const std::vector<schema::RecordCounts>& more) {
    records_.insert(records_.end(), more.begin(), more.end());
  }

  void ReadPools(const ServerPools& pools) {
    ServingCommand& server = script_.servers[pools.decode.first];
    const std::vector<LaunchFlag>& batch = script_.launch.flags;
    server.launch.flags.insert(server.launch.flags.begin(), batch.begin(), batch.end());
    FlagReader flags(server.launch, draft_);
    AcceleratorFlags(flags.For(FlagOwner::kSlurm), draft_);
    PowerCommands(script_.launch, draft_);

    // The prefill pool's keys are written first, and put aside.
    Draft prefill;
    if (pools.prefill) {
      const ServingCommand& other = script_.servers[pools.prefill->first];
      FlagReader other_flags(other.launch, draft_);
      ReadPool(other.tool, other_flags, pools.prefill->servers);
      Record(OtherFlags(other_flags, ServingFlagTable(other.tool), draft_));
      prefill = draft_;
      draft_.Remove("serving");
    }
    const ServerShape shape = ReadPool(server.tool, flags, pools.decode.servers);
    if (pools.prefill) WritePrefillPool(prefill);
    WriteCluster(flags.For(FlagOwner::kSlurm), shape);
    Record(OtherFlags(flags, ServingFlagTable(server.tool), draft_));
  }

  ServerShape ReadPool(ServingTool tool, FlagReader& flags, int64_t servers) {
    ServerShape shape = TranslateServer(tool, flags, request_, draft_);
    const int64_t replicas = SaturatedProduct({shape.replicas, servers});
    if (servers > 1 && draft_.Find("serving.replicas")) {
      draft_.Set("serving.replicas", replicas, absl::StrCat("in ", servers, " servers"));
      draft_.Assume("serving.router", "round_robin", "the servers' flags do not say");
    }
    accelerators_ += SaturatedProduct({replicas, shape.replica_accelerators});
    return shape;
  }

  void WritePrefillPool(const Draft& prefill) {
    draft_.CopyFrom(prefill, "serving.replicas", "serving.prefill.replicas");
    // Unset, these would be the decode pool's.
    for (const std::string degree : {"tensor", "pipeline", "expert"}) {
      draft_.CopyFrom(prefill, "serving.parallelism." + degree,
                      "serving.prefill.parallelism." + degree);
    }
    if (!draft_.Has("serving.prefill.parallelism")) {
      draft_.Set("serving.prefill.parallelism.tensor", 1, "the default");
    }
    draft_.CopyFrom(prefill, "serving.max_batch_tokens", "serving.prefill.max_batch_tokens");
    std::vector<std::string> keys(std::begin(kKeysOfBothPools), std::end(kKeysOfBothPools));
    if (!prefill.Has("serving.max_batch_tokens")) keys.emplace_back("max_batch_tokens");
    for (const std::string& key : keys) {
      const std::optional<std::string> own = prefill.Find("serving." + key);
      if (own == draft_.Find("serving." + key)) continue;
      draft_.NotModelled(
          absl::StrCat("the prefill servers' ", key, " ", own.value_or("by default")),
          "memory and time", "both pools have the decode servers'");
    }
  }

  SizeCount PerNode(const JobSize& slurm, const ServerShape& shape) const {
    SizeCount usual = UsualPerNode(request_, draft_);
    if (!usual.assumed) return usual;
    if (slurm.devices.value) return slurm.devices;
    if (shape.per_node > 0) return {shape.per_node, "--gpus_per_node"};
    if (const int64_t own = SaturatedProduct({shape.replica_accelerators, shape.replicas});
        shape.nodes > 1 && own % shape.nodes == 0) {
      return {own / shape.nodes, "the server's accelerators / --nnodes"};
    }
    const bool one_node = request_.nodes.value_or(slurm.nodes.value.value_or(1)) == 1;
    return one_node && accelerators_ <= usual.value
               ? SizeCount{accelerators_, "as the servers need"}
               : usual;
  }

  void WriteCluster(const FlagReader& slurm_flags, const ServerShape& shape) {
    JobSize slurm = SlurmSize(slurm_flags, std::nullopt);
    // A server's srun may take only a part of the job's nodes.
    const JobSize job = SlurmSize(FlagReader(script_.launch, draft_).For(FlagOwner::kSlurm), {});
    if (job.nodes.value) slurm.nodes = job.nodes;
    const SizeCount per_node = PerNode(slurm, shape);
    const int64_t each = per_node.value.value_or(1);
    SizeCount nodes = {(accelerators_ + each - 1) / each, "as the servers need"};
    if (slurm.nodes.value > nodes.value) nodes = slurm.nodes;
    if (request_.nodes) nodes = {request_.nodes, "--nodes"};
    WriteSize("cluster.nodes", nodes, draft_);
    WriteSize("cluster.accelerators_per_node", per_node, draft_);
    const int64_t total = SaturatedProduct({nodes.value.value_or(1), each});
    if (total - accelerators_ >= std::max(each, shape.replica_accelerators) &&
        !SettingOf(request_, "serving.replicas")) {
      draft_.Unresolved(absl::StrCat("the nodes have ", total,
                                     " accelerators, but the servers take ", accelerators_,
                                     "; if more run, set serving.replicas"));
    }
  }

  void ReadLoad() {
    for (const ServingCommand& benchmark : script_.benchmarks) {
      const ServingCommand& first = script_.benchmarks.front();
      if (&benchmark != &first) {
        draft_.Unresolved(absl::StrCat("line ", benchmark.line, " runs a benchmark too, but only ",
                                       "line ", first.line, " was taken"));
        Record(RecordsOfLeftOut(benchmark));
        continue;
      }
      FlagReader flags(benchmark.launch, draft_);
      BenchmarkLoad(benchmark.tool, flags, request_, draft_);
      Record(OtherFlags(flags, ServingFlagTable(benchmark.tool), draft_));
    }
    if (script_.benchmarks.empty()) {
      draft_.FillIn("serving.load.rate", "no benchmark gives the load; such as 10/s");
      draft_.FillIn("serving.load.input_tokens", "the mean length of a prompt");
      draft_.FillIn("serving.load.output_tokens", "the mean length of an answer");
    }
    if (SettingOf(request_, "serving.load.trace")) draft_.Remove("serving.load");
  }

  ServingScript script_;
  const ImportRequest& request_;
  Draft draft_;
  int64_t accelerators_ = 0;
  std::vector<schema::RecordCounts> records_;
};

}  // namespace

absl::StatusOr<Imported> ImportTrainingOrServing(const ImportRequest& request) {
  absl::StatusOr<Imported> training = ImportLaunch(request);
  if (training.ok() || std::ssize(request.script.text) > kMaxDocumentBytes) return training;
  absl::StatusOr<Launch> launch = FollowShellScript(request);
  if (!launch.ok()) return training;
  ASSIGN_OR_RETURN(ServingScript script, ReadServingScript(*std::move(launch), request));
  if (script.servers.empty()) return training;
  if (!request.deepspeed.name.empty()) {
    return BadInput("", request.deepspeed.name, ": a server has no use for a DeepSpeed file. ",
                    "For a model's config.json, use --set serving.model=FILE.");
  }
  return ServingImporter(std::move(script), request).Import();
}

}  // namespace goodputsim::scenarios
