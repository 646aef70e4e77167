// How Megatron's job is spread over its ranks.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/formats/launch_scripts/repeats.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kLayersKey[] = "job.parallelism.layers_per_stage";
constexpr char kChunksKey[] = "job.parallelism.virtual_stages";
constexpr int64_t kMostListedChunks = 10'000;

void SetLayerCounts(const std::vector<int64_t>& counts, const std::string& origin, Draft& draft) {
  draft.Set(kLayersKey, YamlList(counts), origin);
}

void SetChunks(const std::vector<int64_t>& counts, int64_t stages, const std::string& origin,
               Draft& draft) {
  if (std::ssize(counts) > stages) draft.Set(kChunksKey, std::ssize(counts) / stages, origin);
  SetLayerCounts(counts, origin, draft);
}

// "M-M*|M-M-/MM": a hybrid's chunks, and after a slash its prediction modules.
bool ReadHybridChunks(FlagReader& flags, int64_t stages, Draft& draft) {
  const auto pattern = flags.Text({"--hybrid-layer-pattern", "--hybrid-override-pattern"});
  std::string layers = pattern.value.value_or("");
  layers = layers.substr(0, layers.find('/'));
  if (!absl::StrContains(layers, '|')) return false;
  std::vector<int64_t> counts;
  for (const absl::string_view chunk : absl::StrSplit(layers, '|'))
    counts.push_back(std::ssize(chunk));
  SetChunks(counts, stages, pattern.flag, draft);
  return true;
}

// "Ett|tt|tL": chunks in model order, with a t for each layer.
void ReadLayoutPattern(const FlagReader::Reading<std::string>& pattern, int64_t stages,
                       Draft& draft) {
  const std::optional<std::string> text = ExpandRepeats(pattern.value.value_or("("));
  if (!text) {
    return draft.FillIn(kLayersKey,
                        pattern.value ? pattern.flag + " is malformed" : pattern.problem);
  }
  std::vector<int64_t> counts;
  for (const absl::string_view chunk : absl::StrSplit(*text, '|')) {
    counts.push_back(std::ranges::count(chunk, 't'));
  }
  SetChunks(counts, stages, pattern.flag, draft);
}

void ReadUnevenEnds(FlagReader& flags, std::optional<int64_t> layers, int64_t stages,
                    Draft& draft) {
  const auto first = flags.Count({"--decoder-first-pipeline-num-layers"}, 0);
  const auto last = flags.Count({"--decoder-last-pipeline-num-layers"}, 0);
  if (!first.given() && !last.given()) return;
  const std::string origin =
      absl::StrCat(first.flag, first.given() && last.given() ? " and " : "", last.flag);
  if (!layers || !first.problem.empty() || !last.problem.empty() || stages > kMostListedChunks) {
    return draft.FillIn(kLayersKey, "a list that follows " + origin);
  }
  const int64_t middle = stages - (first.given() ? 1 : 0) - (last.given() ? 1 : 0);
  const int64_t rest = *layers - first.value.value_or(0) - last.value.value_or(0);
  std::vector<int64_t> counts(stages, middle > 0 ? rest / middle : 0);
  if (first.value) counts.front() = *first.value;
  if (last.value) counts.back() = *last.value;
  SetLayerCounts(counts, origin, draft);
}

void ReadPipeline(FlagReader& flags, std::optional<int64_t> stages, Draft& draft) {
  const std::optional<int64_t> layers = draft.FindCount("job.model.layers");
  const int64_t embedding = flags.Has("--account-for-embedding-in-pipeline-split") ? 1 : 0;
  const int64_t loss = flags.Has("--account-for-loss-in-pipeline-split") ? 1 : 0;
  const auto pattern = flags.Text({"--pipeline-model-parallel-layout"});
  const auto per_chunk = flags.Count({"--num-layers-per-virtual-pipeline-stage"});
  int64_t chunks = flags
                       .Copy(kChunksKey, {"--num-virtual-stages-per-pipeline-rank",
                                          "--virtual-pipeline-model-parallel-size"})
                       .value.value_or(1);
  if (pattern.given()) return ReadLayoutPattern(pattern, stages.value_or(1), draft);
  if (ReadHybridChunks(flags, stages.value_or(1), draft)) return;
  if (per_chunk.given() && stages != 1) {
    const int64_t slots = layers.value_or(0) + embedding + loss;
    if (!per_chunk.value) {
      draft.FillIn(kChunksKey, per_chunk.problem);
    } else if (!layers || !stages || slots % *stages != 0 ||
               slots / *stages % *per_chunk.value != 0) {
      draft.FillIn(kChunksKey, absl::StrCat("layers / pipeline / ", *per_chunk.value, " (",
                                            per_chunk.flag, "), which must be whole"));
    } else {
      chunks = slots / *stages / *per_chunk.value;
      draft.Set(kChunksKey, chunks, "layers / pipeline / " + per_chunk.flag);
    }
  }
  ReadUnevenEnds(flags, stages ? layers : std::nullopt, stages.value_or(1), draft);
  // The usual split already spares the last chunk first, and the first chunk next.
  if (embedding > loss && layers && stages && chunks <= kMostListedChunks / *stages) {
    std::vector<int64_t> counts(*stages * chunks, (*layers + 1) / (*stages * chunks));
    --counts.front();
    SetLayerCounts(counts, "--account-for-embedding-in-pipeline-split", draft);
  }
}

void ReadSharding(FlagReader& flags, std::optional<int64_t> peers, bool deepspeed, Draft& draft) {
  const std::string key = "job.parallelism.zero";
  const bool distributed = flags.Has("--use-distributed-optimizer");
  draft.Set(key, distributed ? 1 : 0,
            absl::StrCat(distributed ? "" : "no ", "--use-distributed-optimizer"));
  if (flags.Text({"--optimizer"}).value == "dist_muon") draft.Set(key, 1, "--optimizer dist_muon");
  if (const char* flag = "--use-layer-wise-distributed-optimizer"; flags.Has(flag))
    draft.Set(key, 1, flag);
  if (flags.Has("--use-torch-fsdp2")) draft.Set(key, 3, "--use-torch-fsdp2");
  const std::string strategy =
      flags.Word({"--data-parallel-sharding-strategy"}, "optim_grads_params");
  for (const char* fsdp : {"--use-megatron-fsdp", "--use-custom-fsdp"}) {
    if (!flags.Has(fsdp)) continue;
    const std::vector<std::string> stages = {"no_shard", "optim", "optim_grads"};
    draft.Set(key, std::ranges::find(stages, strategy) - stages.begin(), fsdp);
  }
  if (const auto stage = flags.Count({"--zero-stage"}, 0); stage.value && deepspeed) {
    draft.Set(key, *stage.value, stage.flag);
  }
  flags.Has("--no-pipeline-parallel");  // It chooses DeepSpeed's optimizer.
  const char* flag = "--num-distributed-optimizer-instances";
  const int64_t instances = flags.CountOr({flag}, 1);
  if (instances == 1) return;
  if (peers && *peers % instances == 0) {
    draft.Set("job.parallelism.shard_group", *peers / instances, absl::StrCat("peers / ", flag));
  } else {
    draft.FillIn("job.parallelism.shard_group",
                 absl::StrCat("data x context / ", instances, " (", flag, ")"));
  }
}

void ReadContextExchange(FlagReader& flags, Draft& draft) {
  const std::string key = "job.parallelism.context_exchange";
  const std::vector<std::string> kinds = flags.List({"--cp-comm-type"});
  const auto all_are = [&](const char* kind) {
    return std::ranges::count(kinds, kind) == std::ssize(kinds);
  };
  if (const char* flag = "--ds-sequence-parallel-size"; flags.Count({flag}).value > 1) {
    draft.Set(key, "all_to_all", flag);
  } else if (!kinds.empty() && all_are("a2a")) {
    draft.Set(key, "all_to_all", "--cp-comm-type");
  } else if (!all_are("p2p")) {
    flags.NotModelled("--cp-comm-type", "memory, traffic and time", "keys go round a ring");
  }
}

}  // namespace

RankNeeds MegatronNeeds(FlagReader& flags) {
  const auto degree = [&](FlagReader::Names names, int64_t fallback = 1) {
    return flags.Count(names).value.value_or(fallback);
  };
  const int64_t tensor = degree({"--tensor-model-parallel-size"});
  const int64_t dense = SaturatedProduct(
      {tensor, degree({"--context-parallel-size", "--ds-sequence-parallel-size"})});
  const int64_t experts =
      SaturatedProduct({degree({"--expert-model-parallel-size", "--moe-expert-parallel-size"}),
                        degree({"--expert-tensor-parallel-size"}, tensor)});
  return {SaturatedProduct({std::max(dense, experts), degree({"--pipeline-model-parallel-size"})}),
          flags.Count({"--world-size"}).value, "world_size"};
}

void LayoutFlags(FlagReader& flags, ClusterSize size, bool deepspeed, Draft& draft) {
  // nullopt if it is given but cannot be read.
  const auto degree = [&](const std::string& key, FlagReader::Names names) {
    const FlagReader::Reading<int64_t> count = flags.Count(names);
    if (count.value != 1) flags.Copy("job.parallelism." + key, names);
    return count.given() ? count.value : 1;
  };
  const std::optional<int64_t> tensor = degree("tensor", {"--tensor-model-parallel-size"});
  const std::optional<int64_t> context =
      degree("context", {"--context-parallel-size", "--ds-sequence-parallel-size"});
  const std::optional<int64_t> stages = degree("pipeline", {"--pipeline-model-parallel-size"});
  degree("expert", {"--expert-model-parallel-size", "--moe-expert-parallel-size"});
  if (draft.Find("job.model.experts") || draft.Find("job.parallelism.expert")) {
    const bool splits = !deepspeed || flags.Has("--enable-expert-tensor-parallelism");
    const std::string key = "job.parallelism.expert_tensor";
    if (!flags.Copy(key, {"--expert-tensor-parallel-size"}).given() && tensor > 1) {
      draft.Set(key, splits ? tensor.value_or(1) : 1, "Megatron's default");
    }
  }
  // Megatron sets these to the tensor degrees by itself, and prints that.
  for (const auto& [shards, ranks] :
       {std::pair("--tensor-parallel-num-weight-shards", tensor),
        std::pair("--expert-tensor-parallel-num-weight-shards",
                  std::optional(flags.Count({"--expert-tensor-parallel-size"})
                                    .value.value_or(tensor.value_or(1))))}) {
    if (const auto count = flags.Count({shards}); count.given() && count.value != ranks) {
      flags.NotModelled(shards, "memory, traffic and time",
                        "weights are split only among tensor ranks");
    }
  }
  ReadPipeline(flags, stages, draft);
  ReadSharding(
      flags,
      size.known && tensor && stages ? std::optional(size.ranks / *tensor / *stages) : std::nullopt,
      deepspeed, draft);
  if (const char* flag = "--enable-zbh1-pipeline"; flags.Has(flag))
    draft.Set("job.schedule", "zero_bubble", flag);
  if (const bool on = flags.Has("--sequence-parallel"); tensor != 1) {
    draft.SetSwitch("job.parallelism.sequence", on,
                    on ? "--sequence-parallel" : "no --sequence-parallel");
  }
  if (context != 1) ReadContextExchange(flags, draft);
  if (flags.Has("--use-tp-pp-dp-mapping")) {
    draft.Set("job.parallelism.order", "[tensor, context, pipeline, data]",
              "--use-tp-pp-dp-mapping");
  }
}

}  // namespace goodputsim::scenarios
