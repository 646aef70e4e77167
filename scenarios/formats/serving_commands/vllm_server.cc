// vLLM takes tensor x data x pipeline accelerators. Its limits hold for each data-parallel rank.
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

ServerShape VllmLayout(FlagReader& flags, std::optional<bool> has_experts, Draft& draft) {
  ServerLayout layout;
  layout.tensor = ServerDegree::Of(flags, "--tensor-parallel-size");
  layout.pipeline = ServerDegree::Of(flags, "--pipeline-parallel-size");
  const ServerDegree data = ServerDegree::Of(flags, "--data-parallel-size");
  const bool expert_parallel = flags.Switch({"--enable-expert-parallel"});
  if (!expert_parallel && data.value == 1 && data.problem.empty()) return layout.Write(draft);
  layout.SplitAttention(data, has_experts.value_or(expert_parallel));
  if (!expert_parallel && has_experts == true) {
    flags.NotModelled("--data-parallel-size", "traffic and time",
                      "vLLM slices each expert over all ranks, but here they hold whole experts");
  } else if (!expert_parallel && !has_experts) {
    draft.Unresolved(
        "the ranks of --data-parallel-size were taken as replicas, which holds only without "
        "experts; import again with --set serving.model=FILE");
  }
  if (layout.replicas.value > 1) {
    draft.Assume("serving.router", "least_loaded", "as vLLM balances its data-parallel ranks");
  }
  return layout.Write(draft);
}

void VllmGraphs(FlagReader& flags, Draft& draft) {
  const std::string key = "serving.engine.largest_graph";
  CopyLargestGraph(flags, {"--max-cudagraph-capture-size"}, {"--cudagraph-capture-sizes"}, draft);
  const char* flag = "--compilation-config.cudagraph-mode";
  const std::string mode = flags.Word({flag}, "full_and_piecewise");
  if (mode == "none" || mode == "0") {
    draft.Set(key, 0, flag);
  } else if (mode != "full_and_piecewise") {
    flags.NotModelled(flag, "time", "graphs are as vLLM captures them by default");
  }
  if (flags.Switch({"--enforce-eager"})) draft.Set(key, 0, "--enforce-eager");
}

void VllmSpeculation(FlagReader& flags, Draft& draft) {
  const std::string model = flags.Word({"--speculative-config.model"}, "");
  const std::string method = flags.Word({"--speculative-config.method"}, "");
  const auto tokens = flags.Count({"--speculative-config.num-speculative-tokens"});
  if (model.empty() && method.empty() && !tokens.given()) return;
  // Without a method, the draft model's name tells it. With neither, the model drafts for itself.
  WriteSpeculation(!method.empty()                     ? method
                   : absl::StrContains(model, "ngram") ? "ngram"
                   : model.empty()                     ? "mtp"
                                                       : model,
                   tokens, draft);
}

}  // namespace

ServerShape VllmServer(FlagReader& flags, std::optional<bool> has_experts, Draft& draft) {
  draft.Set("serving.engine", "vllm");
  ServerShape shape = VllmLayout(flags, has_experts, draft);
  WriteCount("serving.max_batch", ReadTokens(flags, "--max-num-seqs"), draft);
  WriteCount("serving.max_batch_tokens", ReadTokens(flags, "--max-num-batched-tokens"), draft);
  WriteCount("serving.max_request_tokens", ReadTokens(flags, "--max-model-len"), draft);
  CopyMemoryFraction(flags, "--gpu-memory-utilization", draft);
  CopySwitch("serving.prefix_cache", flags, "--enable-prefix-caching", false, draft);
  WriteCount("serving.engine.block_tokens", ReadTokens(flags, "--block-size"), draft);
  CopySwitch("serving.engine.chunked_prefill", flags, "--enable-chunked-prefill", false, draft);
  CopySwitch("serving.engine.overlap", flags, "--async-scheduling", false, draft);
  VllmGraphs(flags, draft);
  VllmSpeculation(flags, draft);

  const std::string role = flags.Word({"--kv-transfer-config.kv-role"}, "");
  shape.transfers_kv = !role.empty();
  if (role == "kv_producer") shape.role = ServerShape::Role::kPrefill;
  if (role == "kv_consumer") shape.role = ServerShape::Role::kDecode;
  shape.joins_another = flags.Switch({"--headless"});
  for (const char* rank : {"--node-rank", "--data-parallel-rank", "--data-parallel-start-rank"}) {
    shape.joins_another |= IsLaterRank(flags, rank);
  }
  shape.nodes = flags.CountOr({"--nnodes"}, 0);
  shape.port = flags.Text({"--port"}).value.value_or("8000");
  return shape;
}

}  // namespace goodputsim::scenarios
