// With data-parallel attention, SGLang's --tp-size counts all ranks of a stage, and its limits are
// divided among the --dp-size groups. Without, --dp-size starts whole copies.
#include <algorithm>

#include "scenarios/files/load.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

// `groups` is 1 without data-parallel attention.
ServerShape SglangLayout(FlagReader& flags, const ServerDegree& groups, bool has_experts,
                         Draft& draft) {
  const ServerDegree ranks = ServerDegree::Of(flags, "--tp-size");
  ServerLayout layout;
  layout.pipeline = ServerDegree::Of(flags, "--pp-size");
  ServerDegree expert = ServerDegree::Of(flags, "--ep-size");
  if (flags.Switch({"--enable-ep-moe"}) || flags.Switch({"--enable-deepep-moe"}) ||
      flags.Word({"--moe-a2a-backend"}, "none") != "none") {
    expert = ranks;
  }
  if (groups.origin.empty()) {
    layout.tensor = ranks;
    layout.replicas = ServerDegree::Of(flags, "--dp-size");
    if (has_experts) layout.expert = expert;
    return layout.Write(draft);
  }
  layout.tensor = ranks.Over(groups);
  layout.SplitAttention(groups, has_experts);
  if (has_experts) layout.expert = ranks;
  if (!has_experts || expert.value < ranks.value) {
    flags.NotModelled("--enable-dp-attention", "traffic and time",
                      has_experts ? "SGLang slices the experts, but here ranks hold whole ones"
                                  : "each group is taken as a replica");
  }
  return layout.Write(draft);
}

// The preset's, which depends on the accelerator's memory.
int64_t DefaultSglangChunk(const ImportRequest& request, const Draft& draft) {
  const std::string name = SettingOf(request, "cluster.accelerator")
                               .value_or(draft.Find("cluster.accelerator").value_or("h100-sxm"));
  const auto part = ParseSection<schema::Accelerator>(name, "accelerator");
  const auto engine = ParseSection<schema::ServingEngine>("sglang", "engine").value();
  for (const schema::EngineLimits& limits : engine.limits()) {
    if (part.ok() && part->memory() < limits.memory_below() && limits.has_max_batch_tokens()) {
      return limits.max_batch_tokens();
    }
  }
  return engine.max_batch_tokens();
}

void WriteForEachGroup(const std::string& key, FlagReader::Reading<int64_t> count,
                       const ServerDegree& groups, Draft& draft) {
  if (count.value && !groups.problem.empty()) return draft.FillIn(key, groups.problem);
  if (count.value && groups.value > 1) {
    count = {count.flag + " / --dp-size", std::max<int64_t>(1, *count.value / groups.value)};
  }
  WriteCount(key, count, draft);
}

void SglangLimits(FlagReader& flags, const ServerDegree& groups, const ImportRequest& request,
                  Draft& draft) {
  WriteForEachGroup("serving.max_batch", ReadTokens(flags, "--max-running-requests"), groups,
                    draft);
  const char* chunk_flag = "--chunked-prefill-size";
  const int64_t longest = ReadTokens(flags, "--max-prefill-tokens").value.value_or(0);
  if (flags.Count({chunk_flag}, -1).value.value_or(1) <= 0) {
    draft.SetSwitch("serving.engine.chunked_prefill", false, chunk_flag);
    draft.Set("serving.max_batch_tokens", longest > 0 ? longest : 16384, "--max-prefill-tokens");
    return flags.NotModelled(chunk_flag, "time",
                             "SGLang gives a longer prompt a step to itself, but here it must fit "
                             "serving.max_batch_tokens");
  }
  FlagReader::Reading<int64_t> chunk = ReadTokens(flags, chunk_flag);
  if (!chunk.given() && groups.value > 1) {
    chunk = {absl::StrCat("the default of ", chunk_flag), DefaultSglangChunk(request, draft)};
  }
  WriteForEachGroup("serving.max_batch_tokens", chunk, groups, draft);
  if (longest > 0 &&
      longest < chunk.value.value_or(DefaultSglangChunk(request, draft)) / groups.value) {
    flags.NotModelled("--max-prefill-tokens", "time", "a step takes a whole chunk");
  }
}

void SglangSpeculation(FlagReader& flags, Draft& draft) {
  const std::string method = flags.Word({"--speculative-algorithm"}, "none");
  if (method == "none") return;
  FlagReader::Reading<int64_t> tokens = flags.Count({"--speculative-num-steps"});
  // These are verified, and include the last token that is certain.
  const FlagReader::Reading<int64_t> verified = flags.Count({"--speculative-num-draft-tokens"}, 2);
  if (!tokens.given() && verified.value) tokens = {verified.flag + " - 1", *verified.value - 1};
  WriteSpeculation(method, tokens, draft);
  if (flags.CountOr({"--speculative-eagle-topk"}, 1) > 1) {
    flags.NotModelled("--speculative-eagle-topk", "time", "the guesses form a chain, not a tree");
  }
}

}  // namespace

ServerShape SglangServer(FlagReader& flags, std::optional<bool> has_experts,
                         const ImportRequest& request, Draft& draft) {
  draft.Set("serving.engine", "sglang");
  ServerDegree groups = ServerDegree::Of(flags, "--dp-size");
  if (!flags.Switch({"--enable-dp-attention"}) || (groups.value == 1 && groups.problem.empty())) {
    groups = {};
  }
  ServerShape shape = SglangLayout(flags, groups, has_experts.value_or(true), draft);
  SglangLimits(flags, groups, request, draft);
  WriteCount("serving.max_request_tokens", ReadTokens(flags, "--context-length"), draft);
  CopyMemoryFraction(flags, "--mem-fraction-static", draft);
  CopySwitch("serving.prefix_cache", flags, "--disable-radix-cache", true, draft);
  WriteCount("serving.queue_limit", ReadTokens(flags, "--max-queued-requests"), draft);
  WriteCount("serving.engine.block_tokens", ReadTokens(flags, "--page-size"), draft);
  CopySwitch("serving.engine.mixed_steps", flags, "--enable-mixed-chunk", false, draft);
  CopySwitch("serving.engine.overlap", flags, "--disable-overlap-schedule", true, draft);
  if (const char* flag = "--enable-prefill-delayer"; flags.Switch({flag})) {
    draft.Set("serving.engine.prefill_wait_steps",
              flags.CountOr({"--prefill-delayer-max-delay-passes"}, 30), flag);
  }
  CopyLargestGraph(flags, {"--cuda-graph-max-bs"}, {"--cuda-graph-bs"}, draft);
  if (const char* flag = "--disable-cuda-graph"; flags.Switch({flag})) {
    draft.Set("serving.engine.largest_graph", 0, flag);
  }
  SglangSpeculation(flags, draft);

  const std::string mode = flags.Word({"--disaggregation-mode"}, "null");
  if (mode == "prefill") shape.role = ServerShape::Role::kPrefill;
  if (mode == "decode") shape.role = ServerShape::Role::kDecode;
  shape.transfers_kv = shape.role != ServerShape::Role::kBoth;
  shape.joins_another = IsLaterRank(flags, "--node-rank");
  shape.nodes = flags.CountOr({"--nnodes"}, 0);
  shape.port = flags.Text({"--port"}).value.value_or("30000");
  return shape;
}

}  // namespace goodputsim::scenarios
