// The flags of Megatron-LM from 2.6 to Megatron-Core 0.20, and of Megatron-DeepSpeed, with the
// further names that appear only among the printed arguments or in YAML.
#include "scenarios/formats/launch_scripts/flag_table.h"

namespace goodputsim::scenarios {
namespace {

// clang-format off
constexpr FlagGroup kMegatronGroups[] = {
    {"shape, memory, traffic and time", "the model is as the other flags give it",
     "decoder-num-layers decoder-seq-length encoder-tensor-model-parallel-size=0 "
     "encoder-pipeline-model-parallel-size=0 pipeline-model-parallel-split-rank "
     "heterogeneous-layers-config-path heterogeneous-layers-config-encoded-json "
     "enable-mhc-connections retro-add-retriever vision-pretraining mlp-type=standard "
     "num-experts-switch ict-head-size use-checkpoint-args use-mp-args-from-checkpoint-args "
     "model-parallel-size batch-size spec"},
    {"shape and memory", "",
     "vocab-extra-ids=0 mtp-use-repeated-layer mtp-hybrid-override-pattern mtp-hsm "
     "dsa-indexer-topk-freq=1 dsa-indexer-skip-topk-offset=0"},
    {"memory, traffic and time", "a plain training step is simulated",
     "perform-rl-step skip-train freeze-all-layers inference ds-inference kd mos logits-save-dir "
     "logits-load-dir fake-process-group mtp-detach-heads"},
    {"memory, traffic and time", "it moves nothing to the host; see job.offload",
     "fine-grained-activation-offloading remote-device=none "
     "ds-sequence-parallel-fpdt-offloading moe-paged-stash"},
    {"memory, traffic and time", "the layout is as the other flags give it",
     "outer-dp-sharding-strategy=no_shard enable-full-sharding-in-hsdp "
     "torch-fsdp2-no-reshard-after-forward hybrid-context-parallel standalone-embedding-stage "
     "mtp-standalone moe-extended-tp ds-sequence-parallel-fpdt megatron-fsdp-version=1 "
     "microbatch-group-size-per-virtual-pipeline-stage"},
    {"memory, traffic and time", "every step has the full batch and length",
     "decrease-batch-size-if-needed random-ltd "
     "data-efficiency-curriculum-learning phase-transition-iterations"},
    {"memory, traffic and time", "weights are held and gathered in 16 bits",
     "fp8-param-gather fp4-param-gather reuse-grad-buf-for-mxfp8-param-ag "
     "keep-fp8-transpose-cache keep-fp8-transpose-cache-when-using-custom-fsdp"},
    {"memory and time", "all matmuls of the layers have one precision",
     "no-fp8-wgrad disable-fp8-wgrad fp8-recipe=delayed fp4-recipe=nvfp4 fp8-output-proj "
     "first-last-layers-bf16 te-precision-config-file kitchen-config-file kitchen-recipe-number "
     "use-kitchen-attention fp8-quantizer-factory fp4-quantizer-factory fp8-dot-product-attention "
     "fp8-multi-head-attention"},
    {"memory and time", "optimizer state stays in fp32",
     "main-params-dtype=fp32 exp-avg-dtype=fp32 "
     "exp-avg-sq-dtype=fp32 megatron-fsdp-main-params-dtype=fp32"},
    {"memory, traffic and time", "types are as --bf16 or --fp16 gives them",
     "fp32-residual-connection megatron-fsdp-main-grads-dtype=auto "
     "megatron-fsdp-grad-comm-dtype=auto ddp-reduce-scatter-with-fp32-accumulation "
     "ddp-param-name-patterns-for-fp32-local-accumulation moe-dispatch-fwd-dtype=bf16 "
     "moe-combine-bwd-dtype=bf16 embedding-weights-in-fp32"},
    {"memory and time", "see job.framework.loss_memory",
     "fp16-lm-cross-entropy output-logit-dtype"},
    {"memory and traffic", "every rank keeps its own activations",
     "distribute-saved-activations distribute-checkpointed-activations partition-activations"},
    {"memory and time", "",
     "qk-layernorm qk-l2-norm qk-clip moe-apply-probs-on-input mlp-chunks-for-training=1 "
     "memory-centric-tiled-linear defer-embedding-wgrad-compute "
     "ep-overlap-early-attn-memory-release fsdp-double-buffer "
     "megatron-fsdp-max-pool-double-buffer empty-unused-memory-level=0 disable-mamba-mem-eff-path "
     "mamba-training-ssm-states-dtype disable-mem-efficient-ln no-contiguous-buffers-in-local-ddp "
     "dsa-indexer-loss-coeff dsa-indexer-use-sparse-loss dsa-kernel-backend=none "
     "scattered-embeddings split-transformers"},
    {"memory and time", "see job.schedule zero_bubble",
     "delay-wgrad-compute overlap-dispatch-backward-with-experts-wgrad"},
    {"memory, traffic and time", "see job.routing",
     "moe-expert-rank-capacity-factor moe-router-padding-for-fp8 "
     "moe-router-padding-for-quantization moe-hybridep-pad-uneven-dispatch-inputs "
     "moe-router-force-biased use-tutel"},
    {"traffic and time", "see job.collective_algorithm",
     "use-sharp use-nccl-ub symmetric-ar-type nccl-communicator-config-path "
     "distributed-backend=nccl pipeline-model-parallel-comm-backend"},
    {"traffic and time", "see job.bucket_parameters",
     "ddp-num-buckets suggested-communication-unit-size"},
    {"traffic and time", "",
     "hierarchical-context-parallel-sizes no-scatter-gather-tensors-in-pipeline "
     "use-ring-exchange-p2p ddp-impl=local"},
    {"time", "see job.overlap",
     "moe-shared-expert-overlap overlap-param-gather-with-optimizer-step "
     "overlap-p2p-communication-warmup-flush no-align-grad-reduce disable-align-grad-reduce "
     "no-align-param-gather no-delay-grad-reduce delay-param-gather tp-comm-overlap-cfg "
     "tp-comm-overlap-rs-dgrad no-tp-comm-bulk-wgrad disable-tp-comm-bulk-wgrad "
     "no-tp-comm-bulk-dgrad disable-tp-comm-bulk-dgrad no-tp-comm-overlap-ag "
     "disable-tp-comm-overlap-ag no-tp-comm-overlap-rs disable-tp-comm-overlap-rs "
     "no-tp-comm-split-ag disable-tp-comm-split-ag no-tp-comm-split-rs disable-tp-comm-split-rs "
     "high-priority-a2a-comm-stream high-priority-stream-groups create-all-gather-group "
     "megatron-fsdp-enable-fine-grained-param-gather moe-deepep-num-sms=20 "
     "moe-hybridep-num-sms=16 moe-flex-dispatcher-num-sms "
     "moe-flex-dispatcher-backend=deepep|hybridep moe-ncclep-zero-copy"},
    {"memory and time", "the usual kernels are fused; see job.framework.elementwise_traffic",
     "no-gradient-accumulation-fusion no-masked-softmax-fusion no-bias-gelu-fusion "
     "no-bias-swiglu-fusion no-bias-dropout-fusion no-rope-fusion disable-jit-fuser "
     "use-fused-weighted-squared-relu fused-residual-rmsnorm use-transformer-engine-op-fuser "
     "use-te-activation-func mla-down-proj-fusion openai-gelu onnx-safe"},
    {"time", "see job.framework.routing_time",
     "moe-permute-fusion moe-router-fusion moe-permute-fusion-into-hybridep "
     "moe-use-legacy-grouped-gemm moe-use-grouped-tensor use-grouped-gemm-for-shared-expert "
     "use-grouped-gemm-for-dense-mlp"},
    {"time", "attention spans the whole sequence",
     "reset-attention-mask dataloader-inter-document-masking sft"},
    {"time", "",
     "deterministic-mode batch-invariant-mode optimizer-cuda-graph "
     "disable-bf16-reduced-precision-matmul synchronize-each-layer train-sync-interval "
     "timing-log-level=0 gpu-sniff-test-interval check-weight-hash-across-dp-replicas-interval"},
    {"a run's time", "checkpoint.interval takes a time, so multiply by the step time",
     "save-interval persistent-save-interval non-persistent-save-interval"},
    {"a run's time and the cost of storage",
     "all checkpoints are kept; set checkpoint.keep to 1, and keep_every to this many step times",
     "save-retain-interval"},
    {kModelled, "",
     "async-save"},
    {"a run's time", "evaluation takes no time",
     "eval-interval"},
    {"a run's time", "see failures and recovery",
     "error-injection-rate=0 fault-injector-ranks fault-injector-num-ranks "
     "exit-interval exit-duration-in-mins"},
    {kModelled, "",
     "account-for-embedding-in-pipeline-split account-for-loss-in-pipeline-split "
     "accumulate-allreduce-grads-in-fp32 activations-checkpoint-method "
     "activations-checkpoint-num-layers attention-backend attention-dropout attention-output-gate "
     "bf16 checkpoint-activations checkpoint-num-layers context-parallel-size cp-comm-type "
     "cross-entropy-fusion-impl cross-entropy-loss-fusion cuda-graph-impl cuda-graph-modules "
     "cuda-graph-scope data-parallel-sharding-strategy ddp-bucket-size "
     "decoder-first-pipeline-num-layers decoder-last-pipeline-num-layers deepspeed "
     "deepspeed-config disable-bias-linear disable-moe-token-dropping disable-pad-vocab-size "
     "ds-sequence-parallel-size dsa-indexer-head-dim dsa-indexer-n-heads dsa-indexer-topk "
     "enable-cuda-graph enable-expert-tensor-parallelism enable-zbh1-pipeline encoder-num-layers "
     "encoder-seq-length eval-iters experimental-attention-variant expert-interval "
     "expert-model-parallel-size expert-tensor-parallel-num-weight-shards "
     "expert-tensor-parallel-size external-cuda-graph ffn-hidden-size flash-attention-version "
     "fp16 fp4-format fp8-e4m3 fp8-format fp8-hybrid gated-linear-unit global-batch-size "
     "grad-reduce-in-bf16 group-query-attention hidden-dropout hidden-size hybrid-attention-ratio "
     "hybrid-layer-pattern hybrid-mlp-ratio hybrid-override-pattern kv-channels kv-lora-rank "
     "linear-attention-freq linear-attention-type linear-conv-kernel-dim linear-key-head-dim "
     "linear-num-key-heads linear-num-value-heads linear-value-head-dim main-grads-dtype "
     "make-vocab-size-divisible-by mamba-head-dim mamba-num-groups mamba-num-heads "
     "mamba-state-dim max-position-embeddings micro-batch-size moe-expert-capacity-factor "
     "moe-expert-parallel-size moe-ffn-hidden-size moe-grouped-gemm moe-latent-size "
     "moe-layer-freq moe-layer-recompute moe-pad-expert-input-to-capacity moe-router-group-topk "
     "moe-router-num-groups moe-router-topk moe-shared-expert-intermediate-size "
     "moe-token-dispatcher-type moe-train-capacity-factor mtp-num-layers multi-latent-attention "
     "no-overlap-p2p-communication no-pad-vocab-size no-position-embedding num-attention-heads "
     "num-distributed-optimizer-instances num-experts num-key-value-heads num-layers "
     "num-layers-per-virtual-pipeline-stage num-query-groups num-virtual-stages-per-pipeline-rank "
     "optimizer overlap-grad-reduce overlap-moe-expert-parallel-comm overlap-p2p-communication "
     "overlap-param-gather padded-vocab-size pipeline-model-parallel-layout "
     "pipeline-model-parallel-size position-embedding-type q-lora-rank qk-head-dim "
     "qk-pos-emb-head-dim quick-geglu recompute-activations recompute-granularity "
     "recompute-method recompute-modules recompute-num-layers seq-length sequence-parallel "
     "step-batch-size-schedule swiglu tensor-model-parallel-size "
     "tensor-parallel-num-weight-shards tokenizer-model tokenizer-type topk tp-comm-overlap "
     "train-iters train-samples train-tokens transformer-impl untie-embeddings-and-output-weights "
     "use-custom-fsdp use-distributed-optimizer use-flash-attn use-flash-attn-builder "
     "use-flash-attn-triton use-flash-attn-v1 use-flash-attn-v2 use-legacy-models "
     "use-megatron-fsdp use-rotary-position-embeddings use-torch-fsdp2 use-tp-pp-dp-mapping "
     "v-head-dim virtual-pipeline-model-parallel-size vocab-file vocab-size window-attn-skip-freq "
     "window-size world-size yaml-cfg zero-stage no-pipeline-parallel checkpoint-in-cpu "
     "cpu-offloading cpu-offloading-num-layers cpu-optimizer optimizer-cpu-offload "
     "inprocess-restart rampup-batch-size use-precision-aware-optimizer"},
    {kHarmless, "",
     "activation-func activation-func-clamp-value activation-offload-fraction adam-beta1 "
     "adam-beta2 adam-eps add-qkv-bias adlr-autoresume adlr-autoresume-interval "
     "allow-ambiguous-pad-tokens aml-data-download-path app-tag-run-name app-tag-run-version "
     "apply-layernorm-1p apply-query-key-layer-scaling apply-residual-connection-post-layernorm "
     "apply-wd-to-qk-layernorm async-ckpt-cpu-priority async-ckpt-io-priority "
     "async-ckpt-use-cpu-shm async-strategy attention-softmax-in-fp32 auto-detect-ckpt-format "
     "barrier-with-l1-time batch-invariant-backend batch-p2p-comm batch-p2p-sync bert-binary-head "
     "bert-embedder-type bert-load bert-no-binary-head bias-activation-fusion "
     "biencoder-projection-dim biencoder-shared-query-context-model block-data-path "
     "cache-mla-latents calc-ft-timeouts calculate-per-token-loss chat-template "
     "check-for-large-grads check-for-spiky-loss ckpt-assume-constant-structure "
     "ckpt-convert-format ckpt-convert-save ckpt-convert-update-legacy-dist-opt-format "
     "ckpt-drop-redundant-extra-state ckpt-format ckpt-fully-parallel-load "
     "ckpt-fully-parallel-load-exchange-algo ckpt-fully-parallel-load-per-rank-objects "
     "ckpt-fully-parallel-load-process-group ckpt-fully-parallel-save "
     "ckpt-fully-parallel-save-deprecated ckpt-fully-parallel-save-process-group "
     "ckpt-pg-tensors-cache-create ckpt-pg-tensors-cache-path ckpt-step classes-fraction "
     "clip-grad config-logger-dir consumed-train-bins consumed-train-samples "
     "consumed-train-tokens consumed-valid-samples contigious-checkpointing "
     "cpu-offloading-activations cpu-offloading-retain-pinned-cpu-buffers cpu-offloading-weights "
     "cpu-torch-adam create-moe-param-group cuda-graph-warmup-steps curr-iteration data-args-path "
     "data-cache-path data-impl data-parallel-random-init data-parallel-size data-path "
     "data-per-class-fraction dataloader-defer-npy-index-mmap dataloader-fast-cache-load "
     "dataloader-type ddp-average-in-collective ddp-pad-buckets-for-high-nccl-busbw "
     "deallocate-pipeline-outputs decode-only-cuda-graphs decoupled-lr decoupled-min-lr deepscale "
     "deepscale-config deepspeed-activation-checkpointing deepspeed-mpi "
     "delay-offload-until-cuda-graph delta-offload-bytes-across-pp-ranks "
     "deprecated-use-mcore-models dino-bottleneck-size dino-freeze-last-layer "
     "dino-head-hidden-size dino-local-crops-number dino-local-img-size dino-norm-last-layer "
     "dino-teacher-temp dino-warmup-teacher-temp dino-warmup-teacher-temp-epochs "
     "disable-async-tensor-model-parallel-allreduce disable-chunked-prefill "
     "disable-ckpt-fully-parallel-save disable-ckpt-load-validate-sharding-integrity "
     "disable-clone-scatter-output-in-embedding disable-dsa-indexer-rotate-activation "
     "disable-dsa-indexer-scoring-relu disable-flight-recorder-dump-on-timeout "
     "disable-flight-recorder-extra-dump-on-exec disable-flight-recorder-include-only-active "
     "disable-gloo-process-groups disable-log-loss-scale-to-tensorboard disable-manual-gc-eval "
     "disable-moe-top2-2nd-expert-sampling disable-msc disable-msc-deprecated "
     "disable-save-tokenizer-assets disable-straggler-on-startup disable-strict-fsdp-dtensor-load "
     "disable-symmetric-registration disable-tokenizer-sentencepiece-ignore-extra-whitespaces "
     "disable-use-tokenizer-model-from-checkpoint-args dist-ckpt-format "
     "dist-ckpt-format-deprecated dist-ckpt-optim-fully-reshardable dist-ckpt-save-pre-mcore-014 "
     "dist-ckpt-strictness dist-ckpt-workers distrib-optim-fully-reshardable-mem-efficient "
     "distributed-timeout-minutes distributed-timeout-seconds-after-init do-test do-train "
     "do-valid ds-fused-adam ds-pipeline-enabled ds-sequence-parallel-fpdt-chunk-size "
     "dsa-indexer-k-norm-epsilon dsa-indexer-k-norm-fp32 dsa-indexer-rope-interleaved "
     "dump-param-to-param-group-map embedding-init-method embedding-init-method-std "
     "embedding-path enable-chunked-prefill enable-experimental enable-ft-package "
     "enable-gloo-process-groups enable-msc enable-one-logger enable-zbh1-exact-semantics "
     "end-weight-decay eod-mask-loss error-injection-type eval-global-batch-size "
     "eval-micro-batch-size evidence-data-path exit-on-missing-checkpoint exit-signal "
     "exit-signal-handler exit-signal-handler-for-dataloader exit-signal-handler-for-training "
     "expert-gtp-weight-remat-size fault-injector-delay-start-iteration "
     "fault-injector-fault-delay fault-injector-fault-probabilities fault-injector-fault-types "
     "fault-injector-mtti-seconds fault-injector-offset-seconds fault-injector-seed fim-data "
     "fim-eod-token fim-fragment-rate fim-middle-token fim-no-prefix fim-pad-token "
     "fim-prefix-token fim-rate fim-split-sample fim-spm-rate fim-suffix-token "
     "fine-grained-offloading-max-inflight-offloads finetune flash-decode "
     "flight-recorder-dump-path flight-recorder-include-stack-trace "
     "flight-recorder-trace-buffer-size force-ds-sequence-parallel fp8-amax-compute-algo "
     "fp8-amax-history-len fp8-interval fp8-margin fsdp-db-use-persist-buf-on-alloc-fail "
     "fsdp-manual-registration ft-num-warmup-iters full-validation gdp-cutedsl-kernel "
     "gdp-num-chunk-states-to-recompute gdp-num-householder glu-linear-offset "
     "grpo-clamp-eps-lower grpo-clamp-eps-upper grpo-default-temperature grpo-default-top-p "
     "grpo-entropy-term-weight grpo-filter-groups-with-same-reward grpo-group-size "
     "grpo-iterations grpo-kl-beta grpo-prompts-per-step gtp-expert-remat-nccl-ub "
     "gtp-remat-nccl-ub gtp-remat-opt-in-modules gtp-remat-reduce-scatter-with-fp32-accumulation "
     "gtp-weight-remat-size head-lr-mult hidden-size-teacher hysteresis ict-load img-dim img-h "
     "img-w indexer-batch-size indexer-log-interval inference-batch-times-seqlen-threshold "
     "inference-coordinator-port inference-cuda-graph-all-prefills "
     "inference-cuda-graph-max-tokens inference-cuda-graph-scope inference-disable-ep-consensus "
     "inference-disable-triton-nvls-kernels inference-dynamic-batching "
     "inference-dynamic-batching-async-sched-mode inference-dynamic-batching-block-size "
     "inference-dynamic-batching-buffer-guaranteed-fraction "
     "inference-dynamic-batching-buffer-overflow-factor inference-dynamic-batching-buffer-size-gb "
     "inference-dynamic-batching-chunk-size inference-dynamic-batching-cuda-graph-max-tokens "
     "inference-dynamic-batching-cuda-graph-mixed-prefill-count "
     "inference-dynamic-batching-cuda-graph-sizing-distribution "
     "inference-dynamic-batching-enable-prefix-caching inference-dynamic-batching-logprobs-mode "
     "inference-dynamic-batching-mamba-memory-ratio inference-dynamic-batching-max-requests "
     "inference-dynamic-batching-max-requests-override inference-dynamic-batching-max-tokens "
     "inference-dynamic-batching-max-tokens-override inference-dynamic-batching-num-cuda-graphs "
     "inference-dynamic-batching-paused-buffer-size-gb inference-dynamic-batching-prefix-caching "
     "inference-dynamic-batching-prefix-caching-coordinator-policy "
     "inference-dynamic-batching-prefix-caching-eviction-policy "
     "inference-dynamic-batching-prefix-caching-mamba-gb "
     "inference-dynamic-batching-prefix-caching-routing-alpha "
     "inference-dynamic-batching-sampling-backend "
     "inference-dynamic-batching-track-generated-token-events "
     "inference-dynamic-batching-track-paused-request-events "
     "inference-dynamic-batching-unified-memory-level inference-fuse-tp-communication "
     "inference-grouped-gemm-backend inference-logging-step-interval inference-max-batch-size "
     "inference-max-requests inference-max-seq-length inference-moe-disable-fused-quant-kernels "
     "inference-moe-token-dispatcher-type inference-rng-tracker inference-shards "
     "inference-text-gen-server-logging inference-use-synchronous-zmq-collectives "
     "inference-wandb-logging init-method init-method-std init-method-xavier-uniform "
     "init-model-with-meta-device initial-loss-scale inprocess-active-world-size "
     "inprocess-barrier-timeout inprocess-completion-timeout inprocess-empty-cuda-cache "
     "inprocess-granularity inprocess-hard-timeout inprocess-heartbeat-interval "
     "inprocess-heartbeat-timeout inprocess-last-call-wait inprocess-max-iterations "
     "inprocess-monitor-process-interval inprocess-monitor-thread-interval "
     "inprocess-progress-watchdog-interval inprocess-soft-timeout "
     "inprocess-termination-grace-time is-global-batch-size-explicitly-specified is-hybrid-model "
     "iter-per-epoch iteration iterations-to-skip kd-alpha-ce kd-beta-ce kd-temp kill-switch-file "
     "kitchen-attention-backend langrl-env-config langrl-external-server "
     "langrl-inference-server-conversation-template langrl-inference-server-type "
     "layernorm-epsilon layernorm-zero-centered-gamma lazy-mpu-init legacy-tokenizer lion-beta1 "
     "lion-beta2 load load-main-params-from-ckpt load-model-opt-format load-tag load-teacher "
     "local-rank log-batch-size-to-tensorboard log-device-memory-used log-energy log-interval "
     "log-learning-rate-to-tensorboard log-max-attention-logit log-memory-interval "
     "log-memory-to-tensorboard log-num-zeros-in-grad log-optimizer-states-to-tensorboard "
     "log-params-norm log-progress log-straggler log-throughput log-timers-to-tensorboard "
     "log-validation-ppl-to-tensorboard log-world-size-to-tensorboard logging-level "
     "logits-load-decode-threads logits-load-ignore-errors logits-load-kd-loss-alpha "
     "logits-load-msc-prefetch-depth logits-load-prefetch-factor logits-save-dtype "
     "logits-save-top-k logits-save-top-p logits-save-top-p-min-k loss-scale loss-scale-window lr "
     "lr-decay-iters lr-decay-samples lr-decay-style lr-decay-tokens lr-warmup-fraction "
     "lr-warmup-init lr-warmup-iters lr-warmup-samples lr-warmup-tokens lr-wsd-decay-iters "
     "lr-wsd-decay-samples lr-wsd-decay-style mamba-inference-conv-states-dtype "
     "mamba-inference-ssm-states-dtype manual-gc manual-gc-interval mask-factor mask-prob "
     "mask-type master-addr master-port max-seqlen-per-dp-cp-rank max-tokens-to-oom "
     "memory-efficient-layer-norm memory-snapshot-path merge-file metadata-path "
     "mhc-init-gating-factor mhc-num-residual-streams mhc-recompute-layer-num "
     "mhc-sinkhorn-iterations mid-level-dataset-surplus min-loss-scale min-lr "
     "min-offloaded-tensor-size mlp-chunks-for-prefill mmap-warmup mock-data model-type "
     "moe-aux-loss-coeff moe-enable-deepep moe-enable-routing-replay moe-eval-capacity-factor "
     "moe-hybridep-num-blocks-permute moe-hybridep-num-blocks-unpermute "
     "moe-hybridep-num-sms-preprocessing moe-input-jitter-eps moe-loss-coeff moe-min-capacity "
     "moe-mlp-glu-interleave-size moe-pad-experts-for-cuda-graph-inference "
     "moe-paged-stash-buffer-size-factor-cpu moe-paged-stash-buffer-size-factor-cuda "
     "moe-paged-stash-page-size moe-per-layer-logging moe-router-bias-update-rate "
     "moe-router-dtype moe-router-enable-expert-bias moe-router-force-load-balancing "
     "moe-router-load-balancing-type moe-router-pre-softmax moe-router-quantile-balancing-ema "
     "moe-router-score-function moe-router-topk-scaling-factor "
     "moe-routing-trace-capture-hidden-states moe-routing-trace-capture-logits "
     "moe-routing-trace-dump-weights moe-routing-trace-max-training-iters moe-routing-trace-path "
     "moe-shared-expert-gate moe-shared-expert-glu-interleave-size moe-single-grouped-bias "
     "moe-single-grouped-weight moe-token-drop-policy moe-token-dropping "
     "moe-top2-2nd-expert-sampling moe-upcycling-granularity moe-use-upcycling moe-z-loss-coeff "
     "mrope-section mscale mscale-all-dim mtp-loss-scaling-factor multiple-validation-sets "
     "muon-coefficient-type muon-extra-scale-factor muon-fp32-matmul-prec muon-momentum "
     "muon-nesterov muon-no-split-qkv muon-num-ns-steps muon-scalar-optimizer muon-scale-mode "
     "muon-split-qkv muon-tp-mode muon-use-nesterov muon-use-syrk mup-attn-scale-power "
     "mup-base-head-dim mup-base-hidden-size mup-embedding-mult mup-output-mult mup-width-mult "
     "nccl-all-reduce-for-prefill no-async-tensor-model-parallel-allreduce "
     "no-barrier-with-level-1-timing no-check-for-nan-in-loss-and-grad "
     "no-ckpt-fully-parallel-save no-ckpt-load-validate-sharding-integrity "
     "no-clone-scatter-output-in-embedding no-create-attention-mask-in-dataloader "
     "no-data-sharding no-dsa-indexer-rotate-activation no-dsa-indexer-scoring-relu "
     "no-flight-recorder-dump-on-timeout no-flight-recorder-extra-dump-on-exec "
     "no-flight-recorder-include-only-active no-gradient-reduce-div-fusion no-initialization "
     "no-load-lr-state no-load-optim no-load-rng no-log-learnig-rate-to-tensorboard "
     "no-log-loss-scale-to-tensorboard no-manual-gc-eval no-mmap-bin-files no-one-logger "
     "no-persist-layer-norm no-pin-cpu-grads no-pin-cpu-params "
     "no-query-key-layer-scaling no-rope-freq no-save-optim no-save-rng no-save-tokenizer-assets "
     "no-strict-fsdp-dtensor-load no-tokenizer-sentencepiece-ignore-extra-whitespaces "
     "no-use-layer-wise-param-layout no-use-tokenizer-model-from-checkpoint-args "
     "no-weight-decay-cond-type no-yarn-correction-range-round-to-int node-rank "
     "non-persistent-ckpt-type non-persistent-global-ckpt-dir non-persistent-local-ckpt-algo "
     "non-persistent-local-ckpt-dir norm-epsilon normalization null-tokenizer-eod-id "
     "null-tokenizer-pad-id num-attention-heads-teacher num-channels num-classes "
     "num-dataset-builder-threads num-experts-teacher num-floating-point-operations-so-far "
     "num-layers-at-end-in-bf16 num-layers-at-start-in-bf16 num-layers-teacher "
     "num-speculative-tokens num-workers nvtx-ranges object-storage-cache-path offload-modules "
     "offset-sampling-seed-by-dp-rank one-logger-async one-logger-entity one-logger-project "
     "one-logger-run-name optimizer-offload-fraction otel-enabled otel-service-name "
     "otel-span-groups output-bert-embeddings output-layer-init-method "
     "overlap-cpu-optimizer-d2h-h2d override-ckpt-iteration override-lr-scheduler "
     "override-opt-param-scheduler params-dtype patch-dim per-dataset-sequences-path "
     "per-split-data-args-path perform-initialization persist-layer-norm pipeline-dtype "
     "pretrained-checkpoint profile profile-backward profile-ranks profile-step-end "
     "profile-step-start profile-steps pytorch-profiler-collect-callstack "
     "pytorch-profiler-collect-chakra pytorch-profiler-collect-shapes qk-clip-alpha "
     "qk-clip-threshold query-in-block-prob rank record-memory-history record-shapes refit-method "
     "relative-attention-max-distance relative-attention-num-buckets renormalize-blend-weights "
     "repeated-dataloader replication replication-factor replication-jump rerun-mode "
     "reset-iteration reset-position-ids result-rejected-tracker-filename "
     "retriever-report-topk-accuracies retriever-score-scaling retriever-seq-length "
     "retro-attention-gate retro-cyclic-train-iters retro-encoder-attention-dropout "
     "retro-encoder-hidden-dropout retro-encoder-layers retro-no-verify-neighbor-count "
     "retro-num-neighbors retro-num-retrieved-chunks retro-project-dir retro-return-doc-ids "
     "retro-verify-neighbor-count retro-workdir return-data-index "
     "rl-calculate-intra-group-similarity rl-consumption-granularity rl-default-temperature "
     "rl-default-top-k rl-default-top-p rl-durable-rollout-bank rl-generation-batch-size "
     "rl-generation-lag rl-importance-sampling-truncation-coef "
     "rl-inference-expert-model-parallel-size rl-inference-expert-tensor-model-parallel-size "
     "rl-inference-logprobs-is-correction rl-inference-model-unified-memory-level "
     "rl-inference-parsers rl-inference-pipeline-model-parallel-size "
     "rl-inference-tensor-model-parallel-size rl-kv-cache-management-mode "
     "rl-max-inflight-requests rl-num-parallel-generation-batches rl-num-parallel-generations "
     "rl-offload-inference-model-weights-when-idle rl-offload-kv-cache-during-training "
     "rl-offload-optimizer-during-inference rl-parallel-generation-tasks rl-partial-rollouts "
     "rl-persist-cuda-graphs rl-profile rl-profile-dir rl-prompts-per-eval "
     "rl-remove-kv-cache-during-training rl-reset-cuda-graphs rl-rollout-bank-dir "
     "rl-rollout-bank-max-bytes rl-sequence-packing-algo rl-sequence-packing-bin-size "
     "rl-sequence-packing-max-sequences-per-bin rl-skip-bos-token rl-submission-granularity "
     "rl-training-cuda-graphs rl-use-sequence-packing rl-verify-model-weights-swap "
     "rope-scaling-factor rope-theta rope-type rotary-base rotary-interleaved rotary-percent "
     "rotary-position-embeddings-theta rotary-scaling-factor rotary-seq-len-interpolation-factor "
     "run-workload-inspector-server s3-cache-path sample-rate save save-activations-interval "
     "save-dgrads-interval save-params-interval "
     "save-tokens-per-expert-interval save-wgrads-interval seed sft-tokenizer-prompt-format "
     "sgd-momentum sharp-enabled-group short-seq-prob skipped-train-samples softmax-type "
     "special-tokens split squared-relu start-eval-at-iter start-weight-decay "
     "straggler-ctrlr-port straggler-minmax-count swin-backbone-type te-rng-tracker "
     "tensorboard-dir tensorboard-log-interval tensorboard-queue-size test-data-path test-mode "
     "tiktoken-num-special-tokens tiktoken-pattern tiktoken-special-tokens tile-factor "
     "timing-log-option titles-data-path tokenizer-hf-include-special-tokens "
     "tokenizer-hf-no-include-special-tokens tokenizer-hf-no-use-fast tokenizer-hf-use-fast "
     "tokenizer-metadata tokenizer-sentencepiece-legacy tokenizer-special-tokens "
     "tp-comm-atomic-ag tp-comm-atomic-rs tp-comm-bootstrap-backend train-data-exact-num-epochs "
     "train-data-path train-desc-path train-doc-idx-path train-idx-path train-sample-idx-path "
     "train-shuffle-idx-path transformer-pipeline-model-parallel-size trust-remote-code "
     "universal-checkpoint use-checkpoint-lr-scheduler use-checkpoint-opt-param-scheduler "
     "use-cpu-initialization use-dataset-only use-dist-ckpt use-dist-ckpt-deprecated "
     "use-gigatoken use-gloo-process-groups use-layer-wise-distributed-optimizer "
     "use-legacy-static-engine use-mcore-models use-mup use-one-sent-docs "
     "use-persistent-ckpt-worker use-pin-memory use-pytorch-profiler use-rope-scaling "
     "use-same-sampling-seed-across-dp-ranks use-torch-optimizer-for-cpu-offload valid-data-path "
     "validation-set-names verify-integrity vision-backbone-type vision-pretraining-type "
     "wandb-entity wandb-exp-name wandb-project wandb-save-dir warmup weight-decay "
     "weight-decay-incr-style wgrad-deferral-limit yarn-beta-fast yarn-beta-slow "
     "yarn-correction-range-round-to-int yarn-original-max-position-embeddings "
     "zero-allgather-bucket-size zero-contigious-gradients zero-reduce-bucket-size "
     "zero-reduce-scatter"},
};
// clang-format on

}  // namespace

const FlagTable& MegatronFlagTable() {
  static const FlagTable* const kTable = new FlagTable(kMegatronGroups);
  return *kTable;
}

}  // namespace goodputsim::scenarios
