// TensorRT-LLM's --tp_size counts all ranks of a stage. With data-parallel attention each of them
// has requests of its own, and the limits hold for each.
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

ServerShape TensorRtLayout(FlagReader& flags, bool has_experts, Draft& draft) {
  const ServerDegree ranks = ServerDegree::Of(flags, "--tp-size");
  const ServerDegree expert = ServerDegree::Of(flags, "--ep-size");
  ServerLayout layout;
  layout.pipeline = ServerDegree::Of(flags, "--pp-size");
  if (const char* flag = "--enable-attention-dp"; flags.Switch({flag})) {
    layout.SplitAttention(ranks, has_experts);
    layout.tensor = {1, flag};
    if (has_experts && expert.value < ranks.value) {
      flags.NotModelled(flag, "traffic and time",
                        "TensorRT-LLM slices the experts, but here ranks hold whole ones");
    }
  } else {
    layout.tensor = ranks;
    if (has_experts) layout.expert = expert;
    if (has_experts && expert.value > ranks.value && ranks.problem.empty()) {
      layout.expert.problem = "--ep-size is more than --tp-size, which counts all ranks";
    }
  }
  return layout.Write(draft);
}

void TensorRtGraphs(FlagReader& flags, Draft& draft) {
  const std::string key = "serving.engine.largest_graph";
  const bool listed = CopyLargestGraph(flags, {"--cuda-graph-config.max-batch-size"},
                                       {"--cuda-graph-config.batch-sizes"}, draft);
  if (flags.Word({"--cuda-graph-config"}, "") == "none") {
    draft.Set(key, 0, "cuda_graph_config is null");
  } else if (!listed) {
    draft.SetDefault(key, 128, "the default of cuda_graph_config");
  }
}

void TensorRtAdmission(FlagReader& flags, Draft& draft) {
  const char* flag = "--scheduler-config.capacity-scheduler-policy";
  const std::string policy = flags.Word({flag}, "guaranteed_no_evict");
  if (policy == "max_utilization") {
    draft.Set("serving.engine.admission", "prompt", flag);
  } else if (policy != "guaranteed_no_evict") {
    flags.NotModelled(flag, "time", "see serving.engine.admission");
  }
}

}  // namespace

ServerShape TensorRtLlmServer(FlagReader& flags, std::optional<bool> has_experts, Draft& draft) {
  draft.Set("serving.engine", "tensorrt_llm");
  ServerShape shape = TensorRtLayout(flags, has_experts.value_or(true), draft);
  WriteCount("serving.max_batch", ReadTokens(flags, "--max-batch-size"), draft);
  WriteCount("serving.max_batch_tokens", ReadTokens(flags, "--max-num-tokens"), draft);
  WriteCount("serving.max_request_tokens", ReadTokens(flags, "--max-seq-len"), draft);
  CopyMemoryFraction(flags, "--free-gpu-memory-fraction", draft);
  CopySwitch("serving.prefix_cache", flags, "--kv-cache-config.enable-block-reuse", false, draft);
  WriteCount("serving.engine.block_tokens", ReadTokens(flags, "--kv-cache-config.tokens-per-block"),
             draft);
  CopySwitch("serving.engine.chunked_prefill", flags, "--enable-chunked-prefill", false, draft);
  CopySwitch("serving.engine.overlap", flags, "--disable-overlap-scheduler", true, draft);
  WriteCount("serving.engine.prefill_wait_steps", flags.Count({"--batch-wait-timeout-iters"}, 0),
             draft);
  TensorRtGraphs(flags, draft);
  TensorRtAdmission(flags, draft);
  if (const std::string method = flags.Word({"--speculative-config.decoding-type"}, "");
      !method.empty()) {
    WriteSpeculation(method,
                     flags.Count({"--speculative-config.max-draft-len",
                                  "--speculative-config.num-nextn-predict-layers"}),
                     draft);
  }

  const std::string role = flags.Word({"--server-role"}, "");
  if (role == "context") shape.role = ServerShape::Role::kPrefill;
  if (role == "generation") shape.role = ServerShape::Role::kDecode;
  shape.transfers_kv = flags.Text({"--cache-transceiver-config.backend"}).given() || !role.empty();
  shape.per_node = flags.CountOr({"--gpus-per-node"}, 0);
  shape.port = flags.Text({"--port"}).value.value_or("8000");
  return shape;
}

}  // namespace goodputsim::scenarios
