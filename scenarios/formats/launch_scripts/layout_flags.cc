// How the job is spread over its ranks.
#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scenarios/formats/launch_scripts/repeats.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kLayersKey[] = "job.parallelism.layers_per_stage";
constexpr char kChunksKey[] = "job.parallelism.virtual_stages";
constexpr int64_t kMostListedChunks = 10'000;

void SetLayerCounts(const std::vector<int64_t>& counts, const std::string& origin, Draft& draft) {
  draft.Set(kLayersKey, absl::StrCat("[", absl::StrJoin(counts, ", "), "]"), origin);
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
  if (std::ssize(counts) > stages) draft.Set(kChunksKey, std::ssize(counts) / stages, pattern.flag);
  SetLayerCounts(counts, pattern.flag, draft);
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
  const std::optional<int64_t> layers = flags.Count({"--num-layers", "--encoder-num-layers"}).value;
  const int64_t embedding = flags.Has("--account-for-embedding-in-pipeline-split") ? 1 : 0;
  const int64_t loss = flags.Has("--account-for-loss-in-pipeline-split") ? 1 : 0;
  const auto pattern = flags.Text({"--pipeline-model-parallel-layout"});
  const auto per_chunk = flags.Count({"--num-layers-per-virtual-pipeline-stage"});
  int64_t chunks =
      flags.Copy(kChunksKey, {"--num-virtual-stages-per-pipeline-rank"}).value.value_or(1);
  if (pattern.given()) return ReadLayoutPattern(pattern, stages.value_or(1), draft);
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

void ReadSharding(FlagReader& flags, std::optional<int64_t> peers, Draft& draft) {
  const std::string key = "job.parallelism.zero";
  const bool distributed = flags.Has("--use-distributed-optimizer");
  draft.Set(key, distributed ? 1 : 0,
            absl::StrCat(distributed ? "" : "no ", "--use-distributed-optimizer"));
  if (flags.Has("--use-torch-fsdp2")) draft.Set(key, 3, "--use-torch-fsdp2");
  const std::string strategy =
      flags.Word({"--data-parallel-sharding-strategy"}, "optim_grads_params");
  for (const char* fsdp : {"--use-megatron-fsdp", "--use-custom-fsdp"}) {
    if (!flags.Has(fsdp)) continue;
    const std::vector<std::string> stages = {"no_shard", "optim", "optim_grads"};
    draft.Set(key, std::ranges::find(stages, strategy) - stages.begin(), fsdp);
  }
  if (const auto stage = flags.Count({"--zero-stage"}, 0); stage.value) {
    draft.Set(key, *stage.value, stage.flag);
  }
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

}  // namespace

void LayoutFlags(FlagReader& flags, std::optional<int64_t> ranks, Draft& draft) {
  // nullopt if it is given but cannot be read.
  const auto degree = [&](const std::string& key, FlagReader::Names names) {
    const FlagReader::Reading<int64_t> count = flags.Count(names);
    if (count.value != 1) flags.Copy("job.parallelism." + key, names);
    return count.given() ? count.value : 1;
  };
  const std::optional<int64_t> tensor = degree("tensor", {"--tensor-model-parallel-size"});
  const std::optional<int64_t> context = degree("context", {"--context-parallel-size"});
  const std::optional<int64_t> stages = degree("pipeline", {"--pipeline-model-parallel-size"});
  degree("expert", {"--expert-model-parallel-size", "--moe-expert-parallel-size"});
  if (flags.Count({"--expert-tensor-parallel-size"}).given() && draft.Find("job.model.experts")) {
    flags.Copy("job.parallelism.expert_tensor", {"--expert-tensor-parallel-size"});
  }
  ReadPipeline(flags, stages, draft);
  ReadSharding(flags,
               ranks && tensor && stages ? std::optional(*ranks / *tensor / *stages) : std::nullopt,
               draft);
  if (const bool on = flags.Has("--sequence-parallel"); tensor != 1) {
    draft.SetSwitch("job.parallelism.sequence", on,
                    on ? "--sequence-parallel" : "no --sequence-parallel");
  }
  if (const std::string kind = flags.Word({"--cp-comm-type"}, "p2p");
      context != 1 && kind == "a2a") {
    draft.Set("job.parallelism.context_exchange", "all_to_all", "--cp-comm-type");
  } else if (context != 1 && kind != "p2p") {
    flags.NotModelled("--cp-comm-type", "keys go round a ring");
  }
  if (flags.Has("--use-tp-pp-dp-mapping")) {
    draft.Set("job.parallelism.order", "[tensor, context, pipeline, data]",
              "--use-tp-pp-dp-mapping");
  }
}

}  // namespace goodputsim::scenarios
