// The flags of `vllm serve`, sglang.launch_server and trtllm-serve, with the keys of their files.
#include "scenarios/formats/serving_commands/serving_command.h"

namespace goodputsim::scenarios {
namespace {

constexpr absl::string_view kFittedKernels = "kernels cost what the engine's preset says";
constexpr absl::string_view kSeeKvCapacity = "see serving.kv_capacity_tokens";
constexpr absl::string_view kNoOffload = "weights and KV stay on the accelerator";
constexpr absl::string_view kArrivalOrder = "requests are scheduled by the preset's rules";
constexpr absl::string_view kEvenExperts = "each expert has one copy, and its place is fixed";
constexpr absl::string_view kEveryToken = "each token is sent at once";

// clang-format off
constexpr FlagGroup kVllmGroups[] = {
    {kModelled, "",
     "model config dtype quantization kv-cache-dtype tensor-parallel-size pipeline-parallel-size "
     "data-parallel-size enable-expert-parallel max-num-seqs max-num-batched-tokens max-model-len "
     "gpu-memory-utilization enable-prefix-caching block-size enable-chunked-prefill "
     "async-scheduling enforce-eager max-cudagraph-capture-size cudagraph-capture-sizes headless "
     "nnodes node-rank data-parallel-rank data-parallel-start-rank port"},
    {"shape, memory and time", "see serving.model",
     "hf-overrides hf-config-path rope-scaling disable-sliding-window runner=auto|generate "
     "convert=auto|none task=auto|generate quantization-config kv-cache-dtype-skip-layers "
     "mamba-cache-dtype=auto mamba-ssm-cache-dtype=auto kv-sharing-fast-prefill enable-lora"},
    {"memory", kSeeKvCapacity,
     "kv-cache-memory-bytes num-gpu-blocks-override watermark disable-hybrid-kv-cache-manager"},
    {"memory, traffic and time", kNoOffload,
     "cpu-offload-gb offload-group-size kv-offloading-size"},
    {"memory, traffic and time", "the layout is as the other flags give it",
     "decode-context-parallel-size=1 prefill-context-parallel-size=1 enable-elastic-ep"},
    {"memory, traffic and time", kEvenExperts,
     "enable-eplb num-redundant-experts expert-placement-strategy=linear"},
    {"traffic and time", kFittedKernels,
     "all2all-backend enable-dbo ubatch-size disable-custom-all-reduce"},
    {"time", kFittedKernels,
     "compilation-config compilation-config.* optimization-level=2 performance-mode=balanced "
     "attention-backend attention-config attention-config.* moe-backend=auto linear-backend=auto "
     "kernel-config kernel-config.* model-impl=auto|vllm mamba-backend additional-config "
     "worker-cls=auto logits-processors max-seq-len-to-capture"},
    {"time", kArrivalOrder,
     "scheduling-policy=fcfs scheduler-cls long-prefill-token-threshold max-num-scheduled-tokens "
     "max-num-active-seqs max-num-partial-prefills=1 max-long-partial-prefills=1 "
     "scheduler-reserve-full-isl=true prefill-schedule-interval=1 num-scheduler-steps=1 "
     "scheduler-delay-factor preemption-mode=recompute"},
    {"time", "see serving.queue_limit",
     "max-num-queued-reqs max-num-queued-tokens"},
    {"time", "see serving.speculation",
     "speculative-config speculative-config.*"},
    {"traffic and time", "see serving.prefill",
     "kv-transfer-config"},
    {"time", kEveryToken,
     "stream-interval=1"},
    {kHarmless, "",
     "host uds api-key served-model-name tokenizer tokenizer-mode tokenizer-revision revision "
     "code-revision trust-remote-code hf-token download-dir load-format config-format seed "
     "safetensors-load-strategy model-loader-extra-config ignore-patterns use-tqdm-on-load "
     "max-parallel-loading-workers skip-tokenizer-init generation-config "
     "override-generation-config "
     "max-logprobs logprobs-mode chat-template chat-template-content-format "
     "default-chat-template-kwargs trust-request-chat-template response-role reasoning-parser "
     "reasoning-parser-plugin reasoning-config enable-reasoning enable-auto-tool-choice "
     "tool-call-parser tool-parser-plugin tool-server structured-outputs-config "
     "guided-decoding-backend disable-log-stats disable-log-requests enable-log-requests "
     "enable-log-outputs max-log-len uvicorn-log-level disable-uvicorn-access-log log-level "
     "log-config-file logging-config aggregate-engine-logging otlp-traces-endpoint "
     "collect-detailed-traces kv-cache-metrics cudagraph-metrics enable-mfu-metrics "
     "enable-prompt-tokens-details enable-force-include-usage enable-request-id-headers "
     "enable-server-load-tracking profiler-config kv-events-config ssl-keyfile ssl-certfile "
     "ssl-ca-certs root-path middleware allowed-origins allow-credentials disable-fastapi-docs "
     "api-server-count distributed-executor-backend distributed-timeout-seconds master-addr "
     "master-port device-ids numa-bind data-parallel-size-local data-parallel-address "
     "data-parallel-rpc-port data-parallel-backend data-parallel-hybrid-lb "
     "data-parallel-external-lb eplb-config dbo-decode-token-threshold dbo-prefill-token-threshold "
     "kv-transfer-config.* kv-offloading-backend prefix-caching-hash-algo calculate-kv-scales "
     "swap-space disable-cascade-attn enable-sleep-mode shutdown-timeout max-loras max-lora-rank "
     "max-cpu-loras lora-modules limit-mm-per-prompt limit-mm-per-prompt.* language-model-only "
     "mm-processor-kwargs mm-processor-cache-gb mm-processor-cache-type mm-encoder-tp-mode "
     "media-io-kwargs allowed-local-media-path skip-mm-profiling"},
};

constexpr absl::string_view kVllmAliases =
    "tp=tensor-parallel-size pp=pipeline-parallel-size dp=data-parallel-size "
    "ep=enable-expert-parallel q=quantization n=nnodes r=node-rank "
    "dcp=decode-context-parallel-size pcp=prefill-context-parallel-size "
    "dpl=data-parallel-size-local dpn=data-parallel-rank dpr=data-parallel-start-rank "
    "dpa=data-parallel-address dpp=data-parallel-rpc-port dpb=data-parallel-backend "
    "asc=api-server-count cc=compilation-config sc=speculative-config ac=attention-config "
    "spec-method=speculative-config.method spec-model=speculative-config.model "
    "spec-tokens=speculative-config.num-speculative-tokens "
    "speculative-model=speculative-config.model "
    "num-speculative-tokens=speculative-config.num-speculative-tokens "
    "cuda-graph-sizes=cudagraph-capture-sizes "
    "compilation-config.cudagraph-capture-sizes=cudagraph-capture-sizes "
    "compilation-config.max-cudagraph-capture-size=max-cudagraph-capture-size";

constexpr FlagGroup kSglangGroups[] = {
    {kModelled, "",
     "model model-path config dtype quantization kv-cache-dtype tp-size tensor-parallel-size "
     "pp-size pipeline-parallel-size dp-size data-parallel-size ep-size expert-parallel-size "
     "enable-dp-attention enable-ep-moe enable-deepep-moe moe-a2a-backend max-running-requests "
     "max-queued-requests chunked-prefill-size max-prefill-tokens context-length "
     "mem-fraction-static disable-radix-cache page-size enable-mixed-chunk "
     "disable-overlap-schedule enable-prefill-delayer prefill-delayer-max-delay-passes "
     "cuda-graph-max-bs cuda-graph-bs disable-cuda-graph speculative-algorithm "
     "speculative-num-steps speculative-num-draft-tokens speculative-eagle-topk "
     "disaggregation-mode nnodes node-rank port"},
    {"shape, memory and time", "see serving.model",
     "json-model-override-args={} is-embedding enable-lora lora-paths torchao-config "
     "modelopt-quant enable-fp32-lm-head mamba-ssm-dtype"},
    {"memory", kSeeKvCapacity,
     "max-total-tokens swa-full-tokens-ratio disable-hybrid-swa-memory max-mamba-cache-size "
     "mamba-full-memory-ratio num-reserved-decode-tokens radix-eviction-policy=lru"},
    {"memory, traffic and time", kNoOffload,
     "cpu-offload-gb offload-group-size=-1 enable-hierarchical-cache enable-lmcache "
     "disaggregation-decode-enable-offload-kvcache kt-weight-path"},
    {"memory, traffic and time", "the layout is as the other flags give it",
     "attn-cp-size=1 moe-dp-size=1 moe-dense-tp-size enable-dp-lm-head pp-max-micro-batch-size "
     "pp-async-batch-depth enable-dsa-prefill-context-parallel"},
    {"memory, traffic and time", kEvenExperts,
     "enable-eplb ep-num-redundant-experts init-expert-location=trivial"},
    {"traffic and time", kFittedKernels,
     "deepep-mode=auto deepep-config enable-two-batch-overlap enable-single-batch-overlap "
     "disable-custom-all-reduce enable-symm-mem enable-torch-symm-mem enable-nccl-nvls "
     "enable-mscclpp enable-flashinfer-allreduce-fusion enable-aiter-allreduce-fusion"},
    {"time", kFittedKernels,
     "attention-backend prefill-attention-backend decode-attention-backend sampling-backend "
     "dsa-prefill-backend dsa-decode-backend nsa-prefill-backend nsa-decode-backend "
     "moe-runner-backend=auto fp8-gemm-backend=auto fp4-gemm-backend=auto enable-torch-compile "
     "disable-cuda-graph-padding disable-piecewise-cuda-graph disable-shared-experts-fusion "
     "disable-chunked-prefix-cache disable-flashinfer-autotune enable-deterministic-inference "
     "enable-fused-qk-norm-rope triton-attention-num-kv-splits=8 model-impl=auto|sglang "
     "speculative-attention-mode=prefill device=cuda"},
    {"time", kArrivalOrder,
     "schedule-policy=fcfs schedule-conservativeness=1 enable-priority-scheduling "
     "prefill-max-requests enable-dynamic-chunking scheduler-recv-interval=1 "
     "num-continuous-decode-steps=1 allow-auto-truncate"},
    {"time", "see serving.router",
     "load-balance-method=auto|round_robin"},
    {"time", kEveryToken,
     "stream-interval=1"},
    {kHarmless, "",
     "host api-key admin-api-key served-model-name weight-version tokenizer-path tokenizer-mode "
     "tokenizer-worker-num detokenizer-worker-num skip-tokenizer-init revision trust-remote-code "
     "download-dir load-format model-loader-extra-config quantization-param-path random-seed "
     "chat-template reasoning-parser tool-call-parser grammar-backend sampling-defaults "
     "enable-multimodal mm-attention-backend log-level log-level-http log-requests "
     "log-requests-level decode-log-interval show-time-cost enable-metrics enable-mfu-metrics "
     "enable-metrics-for-all-schedulers enable-cache-report enable-request-time-stats-logging "
     "enable-trace otlp-traces-endpoint kv-events-config crash-dump-folder watchdog-timeout "
     "soft-watchdog-timeout dist-timeout dist-init-addr nccl-init-addr nccl-port base-gpu-id "
     "gpu-id-step numa-node sleep-on-idle skip-server-warmup enable-p2p-check enable-memory-saver "
     "torch-compile-max-bs eplb-algorithm ep-dispatch-algorithm hicache-ratio hicache-size "
     "max-lora-rank max-loras-per-batch lora-backend speculative-draft-model-path "
     "speculative-draft-model-revision speculative-token-map disaggregation-transfer-backend "
     "disaggregation-bootstrap-port disaggregation-ib-device mooncake-ib-device"},
};

constexpr absl::string_view kSglangAliases =
    "model-path=model tp=tp-size tensor-parallel-size=tp-size pp=pp-size "
    "pipeline-parallel-size=pp-size dp=dp-size data-parallel-size=dp-size ep=ep-size "
    "expert-parallel-size=ep-size quant=quantization "
    "attention-context-parallel-size=attn-cp-size moe-data-parallel-size=moe-dp-size";

constexpr FlagGroup kTensorRtLlmGroups[] = {
    {kModelled, "",
     "model config dtype kv-cache-dtype tp-size pp-size ep-size enable-attention-dp gpus-per-node "
     "max-batch-size max-num-tokens max-seq-len free-gpu-memory-fraction enable-chunked-prefill "
     "disable-overlap-scheduler batch-wait-timeout-iters server-role port"},
    {"shape, memory and time", "see serving.model",
     "max-beam-width=1 model-kwargs.* sparse-attention-config.* lora-config.* quant-config.*"},
    {"memory", kSeeKvCapacity,
     "kv-cache-config.*"},
    {"memory, traffic and time", kNoOffload,
     "kv-cache-config.host-cache-size kv-connector-config.*"},
    {"memory, traffic and time", "the layout is as the other flags give it",
     "cp-size=1 cp-config.* cluster-size=1 moe-tensor-parallel-size=1 pp-partition "
     "enable-lm-head-tp-in-adp"},
    {"traffic and time", kFittedKernels,
     "allreduce-strategy=auto"},
    {"time", kFittedKernels,
     "backend=pytorch attn-backend=trtllm moe-config.* nvfp4-gemm-config.* torch-compile-config.* "
     "cuda-graph-config.* cuda-graph-config.enable-padding=true enable-autotuner=true "
     "enable-min-latency sampler-type=auto use-cute-dsl-blockscaling-mm "
     "use-cute-dsl-blockscaling-bmm enable-locality-domains env-overrides.* "
     "pytorch-backend-config.*"},
    {"time", kArrivalOrder,
     "scheduler-config.* attention-dp-config.* batch-wait-timeout-ms batch-wait-max-tokens-ratio "
     "max-input-len"},
    {"time", "see serving.speculation",
     "speculative-config.*"},
    {"time", kEveryToken,
     "stream-interval=1"},
    {kHarmless, "",
     "host log-level tokenizer custom-tokenizer skip-tokenizer-init revision hf-revision "
     "trust-remote-code load-format checkpoint-format served-model-name chat-template "
     "generation-config reasoning-parser tool-parser guided-decoding-backend middleware grpc "
     "num-postprocess-workers num-serve-frontends num-input-processor-workers "
     "postprocess-tokenizer-dir metadata-server-config-file disagg-cluster-uri report-addr "
     "otlp-traces-endpoint telemetry no-telemetry print-iter-log enable-iter-perf-stats "
     "enable-iter-req-stats return-perf-metrics perf-metrics-max-requests enable-energy-metrics "
     "enable-layerwise-nvtx-marker garbage-collection-gen0-threshold orchestrator-type "
     "enable-sleep-mode custom-module-dirs cache-transceiver-config.* "
     "kv-cache-config.event-buffer-max-size speculative-config.speculative-model "
     "speculative-config.speculative-model-dir"},
};

constexpr absl::string_view kTensorRtLlmAliases =
    "extra-llm-api-options=config tensor-parallel-size=tp-size pipeline-parallel-size=pp-size "
    "moe-expert-parallel-size=ep-size context-parallel-size=cp-size "
    "moe-cluster-parallel-size=cluster-size "
    "kv-cache-free-gpu-memory-fraction=free-gpu-memory-fraction "
    "kv-cache-config.free-gpu-memory-fraction=free-gpu-memory-fraction "
    "kv-cache-config.dtype=kv-cache-dtype";
// clang-format on

}  // namespace

const ServingDialect& EngineDialect(ServingTool tool) {
  static const auto* const kDialects = new std::map<ServingTool, ServingDialect>{
      {ServingTool::kVllm, {FlagTable(kVllmGroups), kVllmAliases}},
      {ServingTool::kSglang, {FlagTable(kSglangGroups), kSglangAliases}},
      {ServingTool::kTensorRtLlm, {FlagTable(kTensorRtLlmGroups), kTensorRtLlmAliases}}};
  return kDialects->at(tool);
}

}  // namespace goodputsim::scenarios
