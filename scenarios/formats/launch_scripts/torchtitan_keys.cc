// torchtitan's layout, batch, precision and kernels. Older releases had the degrees of parallelism
// under [training] and [experimental].
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

using TitanCount = FlagReader::Reading<int64_t>;

constexpr int64_t kMostTitanChunks = 10'000;

struct TitanDegrees {
  explicit TitanDegrees(FlagReader& flags)
      : replicate(flags.Count({"--parallelism.data-parallel-replicate-degree",
                               "--training.data-parallel-replicate-degree"})),
        shard(flags.Count(
            {"--parallelism.data-parallel-shard-degree", "--training.data-parallel-shard-degree",
             "--training.data-parallel-degree"},
            -1)),
        tensor(flags.Count(
            {"--parallelism.tensor-parallel-degree", "--training.tensor-parallel-degree"})),
        context(flags.Count(
            {"--parallelism.context-parallel-degree", "--experimental.context-parallel-degree"})),
        pipeline(flags.Count(
            {"--parallelism.pipeline-parallel-degree", "--experimental.pipeline-parallel-degree"})),
        expert(flags.Count({"--parallelism.expert-parallel-degree"})),
        expert_tensor(flags.Count({"--parallelism.expert-tensor-parallel-degree"})) {}

  int64_t OfReplica() const {
    return SaturatedProduct(
        {tensor.value.value_or(1), context.value.value_or(1), pipeline.value.value_or(1)});
  }

  TitanCount replicate, shard, tensor, context, pipeline, expert, expert_tensor;
};

void ReadTitanSharding(FlagReader& flags, const TitanDegrees& degrees, ClusterSize size,
                       Draft& draft) {
  for (const TitanCount& count : {degrees.replicate, degrees.shard}) {
    if (!count.problem.empty()) return draft.FillIn("job.parallelism.shard_group", count.problem);
  }
  const int64_t replicas = degrees.replicate.value.value_or(1);
  // -1 takes all ranks that are left.
  const int64_t shards = degrees.shard.value > 0 ? degrees.shard.value.value_or(1)
                                                 : size.ranks / degrees.OfReplica() / replicas;
  const int64_t group = SaturatedProduct({shards, degrees.context.value.value_or(1)});
  if (group == 1 && replicas > 1) {
    draft.Set("job.parallelism.zero", 0, "replicas without shards");
    return draft.Set("job.framework.mixed_precision", "autocast", "replicas without shards");
  }
  const bool keeps = flags.Word({"--parallelism.fsdp-reshard-after-forward",
                                 "--training.fsdp-reshard-after-forward"},
                                "") == "never";
  draft.Set("job.parallelism.zero", keeps ? 2 : 3, keeps ? "FSDP that never reshards" : "FSDP");
  if (replicas == 1) return;
  const std::string origin = "shard degree x context degree";
  if (group > 0 && (size.known || degrees.shard.value > 0)) {
    draft.Set("job.parallelism.shard_group", group, origin);
  } else {
    draft.FillIn("job.parallelism.shard_group", origin + "; use --nodes");
  }
}

// The embedding and the output layer count as layers, and the first chunks take any that are over.
// Returns the number of chunks in all.
int64_t ReadTitanPipeline(FlagReader& flags, int64_t stages, Draft& draft) {
  const FlagReader::Names names = {"--parallelism.pipeline-parallel-schedule",
                                   "--experimental.pipeline-parallel-schedule"};
  const std::string schedule = flags.Word(names, "1f1b");
  const std::string flag = flags.Text(names).flag;
  const bool zero_bubble = absl::StrContains(schedule, "zerobubble");
  const bool single = schedule == "1f1b" || schedule == "gpipe" || zero_bubble;
  if (schedule == "gpipe" || zero_bubble) {
    draft.Set("job.schedule", zero_bubble ? "zero_bubble" : "gpipe", flag);
  }
  if (zero_bubble || (!single && schedule != "interleaved1f1b" && schedule != "interleaved_1f1b")) {
    flags.NotModelled(flag, "memory, traffic and time",
                      zero_bubble ? "each stage has one chunk" : "it is an interleaved 1F1B");
  }
  const int64_t first =
      flags.CountOr({"--parallelism.pipeline-parallel-first-stage-less-layers"}, 1, 0);
  const int64_t last =
      flags.CountOr({"--parallelism.pipeline-parallel-last-stage-less-layers"}, 1, 0);
  const int64_t each = flags.CountOr({"--parallelism.pipeline-parallel-layers-per-stage"}, 0);
  const std::optional<int64_t> layers = draft.FindCount("job.model.layers");
  const int64_t slots = layers.value_or(0) + first + last;
  const int64_t chunks = single               ? stages
                         : each > 0 && layers ? (slots + each - 1) / each
                                              : 2 * stages;
  if (chunks % stages != 0 || chunks > kMostTitanChunks || (!single && each > 0 && !layers)) {
    draft.FillIn("job.parallelism.virtual_stages",
                 "(layers + 2) / layers per stage / pipeline, which must be whole");
    return stages;
  }
  if (chunks > stages) draft.Set("job.parallelism.virtual_stages", chunks / stages, flag);
  if (!layers) return chunks;
  std::vector<int64_t> counts(chunks, slots / chunks);
  for (int64_t i = 0; i < slots % chunks; ++i) ++counts[i];
  counts.front() -= first;
  counts.back() -= last;
  draft.Set("job.parallelism.layers_per_stage", YamlList(counts), "as torchtitan divides them");
  return chunks;
}

// Under a pipeline, the local batch is cut into microbatches. Otherwise it is one.
void ReadTitanBatch(FlagReader& flags, const TitanDegrees& degrees, ClusterSize size,
                    Draft& draft) {
  flags.CopyOr("job.sequence_length", "--training.seq-len", 2048);
  const bool older =
      flags.Has("--training.batch-size") && !flags.Has("--training.local-batch-size");
  const char* local_flag = older ? "--training.batch-size" : "--training.local-batch-size";
  const int64_t local = flags.CopyOr("job.micro_batch", local_flag, 8);
  const int64_t stages = degrees.pipeline.value.value_or(1);
  int64_t micro = local;
  if (stages > 1 && absl::StartsWith(degrees.pipeline.flag, "--experimental")) {
    const char* flag = "--experimental.pipeline-parallel-microbatches";
    micro = std::max<int64_t>(1, local / flags.CountOr({flag}, stages));
    draft.Set("job.micro_batch", micro, "the batch / its microbatches");
  } else if (stages > 1 && draft.Find("job.micro_batch")) {
    micro = flags.CopyOr("job.micro_batch", "--parallelism.pipeline-parallel-microbatch-size", 1);
  }
  const TitanCount global = flags.Count({"--training.global-batch-size"}, -1);
  if (global.given() && global.value != -1) {
    flags.Copy("job.global_batch", {global.flag});
    if (stages > 1 && global.value > SaturatedProduct({local, size.ranks / degrees.OfReplica()})) {
      flags.NotModelled(global.flag, "traffic and time", "the pipeline fills only once in a step");
    }
  } else {
    draft.Set("job.microbatches", local / micro, "the local batch, with no accumulation");
  }
  flags.CopyOr("job.steps", "--training.steps", 10'000);
}

void ReadTitanPrecision(FlagReader& flags, Draft& draft) {
  const char* flag = "--training.mixed-precision-param";
  draft.Set("job.precision", flags.Word({flag}, "") == "float32" ? "fp32" : "bf16",
            absl::StrCat(flag, ", bfloat16 by default"));
  if (flag = "--training.mixed-precision-reduce"; flags.Word({flag}, "float32") != "float32") {
    draft.Set("job.gradient_precision", "16-bit", flag);
  }
  bool narrow = flags.Switch({"--float8.enable-float8-linear", "--training.enable-float8-linear"});
  const std::string oldest = flags.Word({"--training.fp8-linear"}, "");
  narrow |= !oldest.empty() && oldest != "false";
  bool narrow_experts = false;
  for (const std::string& converter : flags.List({"--model.converters"})) {
    if (converter == "float8" || converter == "mx" || converter == "quantize.linear.float8" ||
        converter == "quantize.linear.mx") {
      narrow = true;
    } else if (converter == "quantize.grouped_mm.float8" || converter == "quantize.grouped_mm.mx") {
      narrow_experts = true;
    } else {
      draft.NotModelled("the converter " + Excerpt(converter), "shape, memory and time", "");
    }
  }
  if (!narrow && !narrow_experts) return;
  draft.Set("job.precision", "fp8", "a float8 converter");
  if (narrow != narrow_experts && (narrow_experts || draft.Find("job.model.experts"))) {
    draft.NotModelled("float8 for only some matmuls", "memory and time", "all run in fp8");
  }
  for (const char* name : {"--quantize.linear.float8.enable-fsdp-float8-all-gather",
                           "--float8.enable-fsdp-float8-all-gather"}) {
    if (flags.Switch({name}))
      flags.NotModelled(name, "traffic and time", "weights are gathered in 16 bits");
  }
  for (const char* name : {"--quantize.linear.float8.emulate", "--float8.emulate"}) {
    if (flags.Switch({name})) flags.NotModelled(name, "time", "matmuls run in real fp8");
  }
  for (const char* name : {"--quantize.linear.float8.recipe-name", "--float8.recipe-name"}) {
    if (flags.Word({name}, "tensorwise") != "tensorwise") flags.NotModelled(name, "time", "");
  }
  for (const char* name : {"--quantize.linear.float8.filter-fqns", "--float8.filter-fqns"}) {
    std::vector<std::string> spared = flags.List({name});
    std::erase(spared, "router.gate");
    if (std::erase(spared, "output"); spared.empty()) continue;
    flags.NotModelled(name, "time", "only the output layer stays in 16 bits");
  }
}

void ReadTitanRecompute(FlagReader& flags, int64_t chunks, Draft& draft) {
  const std::string flag = "--activation-checkpoint.mode";
  const std::string mode = flags.Word({flag}, "selective");
  if (mode == "full" || mode == "none") return draft.Set("job.recompute", mode, flag);
  if (mode != "selective")
    return flags.NotModelled(flag, "memory and time", "nothing is recomputed");
  const char* option_flag = "--activation-checkpoint.selective-ac-option";
  const std::string option = flags.Word({option_flag}, "2");
  if (option == "op") return draft.Set("job.recompute", "selective", option_flag);
  int64_t period = 0;
  if (!absl::SimpleAtoi(option, &period) || period < 0) {
    return draft.FillIn("job.recompute", absl::StrCat(option_flag, " is neither op nor a count"));
  }
  const std::string origin =
      absl::StrCat("selective, for one layer in ", std::max<int64_t>(period, 1));
  draft.Set("job.recompute", "full", origin);
  if (period <= 1) return;
  if (const std::optional<int64_t> layers = draft.FindCount("job.model.layers")) {
    const int64_t share = SaturatedProduct({chunks, period});
    draft.Set("job.recompute_layers", (*layers + share / 2) / share, origin);
  } else {
    draft.FillIn("job.recompute_layers", absl::StrCat("a chunk's layers / ", period));
  }
}

void ReadTitanCompile(FlagReader& flags, Draft& draft) {
  const bool compiles = flags.Switch({"--compile.enable", "--training.compile"});
  const bool listed = flags.Has("--compile.components");
  const std::vector<std::string> parts = flags.List({"--compile.components"});
  const auto covers = [&](const char* part) {
    return compiles && (!listed || std::ranges::count(parts, part) > 0);
  };
  const char* origin = compiles ? "what is compiled" : "nothing is compiled";
  draft.SetSwitch("job.framework.compiled", covers("model"), origin);
  // Releases with the degrees under [training] did not compile the loss.
  draft.SetSwitch("job.framework.fused_loss",
                  covers("loss") && !flags.Has("--training.tensor-parallel-degree"), origin);
}

void ReadTitanOptimizer(FlagReader& flags, Draft& draft) {
  const char* flag = "--training.dtype";
  if (flags.Word({flag}, "float32") == "bfloat16" && draft.Find("job.precision") != "fp32") {
    draft.SetSwitch("job.master_weights", false, flag);
    if (!draft.Find("job.gradient_precision")) {
      draft.NotModelled("the reduction of bf16 gradients in fp32", "traffic and time",
                        "they are 16-bit both in memory and on the wire");
    }
  }
  const bool pipelined = draft.Find("job.parallelism.pipeline").has_value();
  if (flag = "--training.enable-cpu-offload"; flags.Switch({flag})) {
    AddOffload("optimizer", flag, draft);
    if (draft.Find("job.parallelism.zero") == "3" && !pipelined) AddOffload("weights", flag, draft);
  }
  if (flag = "--optimizer.early-step-in-backward"; flags.Switch({flag})) {
    if (pipelined || draft.Find("job.offload")) {
      flags.NotModelled(flag, "memory and time", "the optimizer runs after the backward pass");
    } else {
      draft.SetSwitch("job.optimizer_in_backward", true, flag);
    }
  }
}

}  // namespace

RankNeeds TorchtitanNeeds(FlagReader& flags) {
  const TitanDegrees degrees(flags);
  const int64_t replicas = degrees.replicate.value.value_or(1);
  const int64_t experts =
      SaturatedProduct({degrees.expert.value.value_or(1), degrees.expert_tensor.value.value_or(1),
                        degrees.pipeline.value.value_or(1)});
  RankNeeds needs = {SaturatedProduct({replicas, std::max(degrees.OfReplica(), experts)})};
  if (degrees.shard.value > 0) {
    needs.exact =
        SaturatedProduct({replicas, degrees.shard.value.value_or(1), degrees.OfReplica()});
    needs.origin = "the product of the degrees";
  }
  return needs;
}

void TorchtitanKeys(FlagReader& flags, ClusterSize size, Draft& draft) {
  const TitanDegrees degrees(flags);
  for (const auto& [key, degree] :
       {std::pair("tensor", degrees.tensor), std::pair("context", degrees.context),
        std::pair("pipeline", degrees.pipeline), std::pair("expert", degrees.expert)}) {
    if (degree.given() && degree.value != 1) {
      flags.Copy(absl::StrCat("job.parallelism.", key), {degree.flag});
    }
  }
  if (degrees.expert.value > 1) {
    flags.CopyOr("job.parallelism.expert_tensor", "--parallelism.expert-tensor-parallel-degree", 1);
    const char* flag = "--parallelism.expert-parallel-comm-backend";
    if (flags.Word({flag}, "") == "deepep") draft.SetSwitch("job.routing.deduplicate", true, flag);
  }
  ReadTitanSharding(flags, degrees, size, draft);
  const int64_t stages = degrees.pipeline.value.value_or(1);
  const int64_t chunks = stages > 1 ? ReadTitanPipeline(flags, stages, draft) : 1;
  if (degrees.tensor.value > 1 && flags.Switch({"--parallelism.enable-async-tensor-parallel",
                                                "--experimental.enable-async-tensor-parallel"})) {
    draft.SetSwitch("job.overlap.tensor", true, "asynchronous tensor parallelism");
  }
  if (degrees.context.value > 1 && flags.Word({"--parallelism.context-parallel-rotate-method",
                                               "--experimental.context-parallel-rotate-method"},
                                              "allgather") == "allgather") {
    draft.NotModelled("context parallelism by allgather, the default", "memory, traffic and time",
                      "keys go round a ring");
  }
  ReadTitanBatch(flags, degrees, size, draft);
  ReadTitanPrecision(flags, draft);
  ReadTitanRecompute(flags, chunks, draft);
  ReadTitanCompile(flags, draft);
  ReadTitanOptimizer(flags, draft);
}

}  // namespace goodputsim::scenarios
