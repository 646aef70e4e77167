// The flags of the Transformers Trainer and its example scripts, and the keys of torchtitan and of
// DeepSpeed. A DeepSpeed section that is listed stands for all its keys.
#include "scenarios/formats/launch_scripts/flag_table.h"

namespace goodputsim::scenarios {
namespace {

// clang-format off
constexpr FlagGroup kTrainerGroups[] = {
    {kModelled, "",
     "attn-implementation bf16 block-size cutoff-len ddp-bucket-cap-mb deepspeed deepspeed-config "
     "fp16 fsdp gradient-accumulation-steps gradient-checkpointing max-length max-seq-length "
     "max-steps model-max-length model-name-or-path optim per-device-train-batch-size tf32 "
     "no-gradient-checkpointing torch-compile torch-compile-backend use-liger-kernel use-peft "
     "use-lora lora-enable finetuning-type lora-target-modules lora-target dtype torch-dtype "
     "pure-bf16 activation-offloading"},
    {"memory, traffic and time", "no flag turns adapters on; see job.lora",
     "lora-r lora-rank load-in-4bit load-in-8bit bits quantization-bit q-lora"},
    {"memory and time", "only plain adapters are trained",
     "use-dora lora-modules-to-save lora-target-parameters additional-target lora-dropout "
     "lora-bias"},
    {"memory, traffic and time", "",
     "fsdp-config parallelism-config accelerator-config auto-find-batch-size use-cpu no-cuda "
     "ddp-backend=nccl config-overrides"},
    {"memory and time", "",
     "use-cache liger-kernel-config torch-empty-cache-steps torch-compile-mode=default "
     "label-smoothing-factor"},
    {"time", "every sequence has the full length",
     "packing group-by-length train-sampling-strategy=random|sequential padding-free"},
    {"time", "",
     "full-determinism ddp-find-unused-parameters debug no-skip-memory-metrics "
     "skip-memory-metrics=true"},
    {"a run's time", "it depends on the data; see job.tokens",
     "num-train-epochs"},
    {"a run's time", "checkpoint.interval takes a time, so multiply by the step time",
     "save-steps"},
    {"a run's time", "evaluation takes no time",
     "eval-strategy evaluation-strategy"},
    {kHarmless, "",
     "output-dir overwrite-output-dir learning-rate lr-scheduler-type lr-scheduler-kwargs "
     "warmup-steps warmup-ratio optim-args optim-target-modules weight-decay adam-beta1 "
     "adam-beta2 adam-epsilon average-tokens-across-devices max-grad-norm bf16-full-eval "
     "fp16-full-eval gradient-checkpointing-kwargs neftune-noise-alpha logging-strategy "
     "logging-steps logging-first-step logging-dir log-on-each-node no-log-on-each-node "
     "logging-nan-inf-filter no-logging-nan-inf-filter include-num-input-tokens-seen "
     "include-tokens-per-second log-level log-level-replica disable-tqdm report-to run-name "
     "project trackio-space-id eval-steps eval-delay per-device-eval-batch-size "
     "prediction-loss-only eval-on-start eval-do-concat-batches eval-use-gather-object "
     "eval-accumulation-steps include-for-metrics batch-eval-metrics save-only-model "
     "save-strategy save-on-each-node save-total-limit save-safetensors enable-jit-checkpoint "
     "push-to-hub hub-token hub-private-repo hub-model-id hub-strategy hub-always-push "
     "hub-revision load-best-model-at-end metric-for-best-model greater-is-better "
     "ignore-data-skip restore-callback-states-from-checkpoint seed data-seed "
     "dataloader-drop-last dataloader-num-workers dataloader-pin-memory no-dataloader-pin-memory "
     "dataloader-persistent-workers dataloader-prefetch-factor remove-unused-columns "
     "no-remove-unused-columns label-names length-column-name ddp-broadcast-buffers ddp-timeout "
     "do-train do-eval do-predict resume-from-checkpoint local-rank "
     "fsdp-transformer-layer-cls-to-wrap config-name tokenizer-name cache-dir use-fast-tokenizer "
     "model-revision token trust-remote-code low-cpu-mem-usage dataset-name dataset-config-name "
     "data-path train-file validation-file validation-split-percentage max-train-samples "
     "max-eval-samples streaming overwrite-cache preprocessing-num-workers keep-linebreaks "
     "lora-alpha lora-task-type use-rslora bnb-4bit-quant-type bnb-4bit-quant-storage "
     "use-bnb-nested-quant double-quant quant-type"},
};

constexpr FlagGroup kTorchtitanGroups[] = {
    {kModelled, "",
     "activation-checkpoint.mode activation-checkpoint.selective-ac-option compile.components "
     "compile.enable experimental.context-parallel-degree "
     "experimental.context-parallel-rotate-method experimental.enable-async-tensor-parallel "
     "experimental.pipeline-parallel-degree experimental.pipeline-parallel-microbatches "
     "experimental.pipeline-parallel-schedule float8.emulate float8.enable-float8-linear "
     "float8.enable-fsdp-float8-all-gather float8.filter-fqns float8.recipe-name job.config-file "
     "model.converters model.flavor model.name parallelism.context-parallel-degree "
     "parallelism.context-parallel-rotate-method parallelism.data-parallel-replicate-degree "
     "parallelism.data-parallel-shard-degree parallelism.enable-async-tensor-parallel "
     "parallelism.expert-parallel-comm-backend parallelism.expert-parallel-degree "
     "parallelism.expert-tensor-parallel-degree parallelism.fsdp-reshard-after-forward "
     "parallelism.pipeline-parallel-degree parallelism.pipeline-parallel-first-stage-less-layers "
     "parallelism.pipeline-parallel-last-stage-less-layers "
     "parallelism.pipeline-parallel-layers-per-stage "
     "parallelism.pipeline-parallel-microbatch-size parallelism.pipeline-parallel-schedule "
     "parallelism.tensor-parallel-degree quantize.linear.float8.emulate "
     "quantize.linear.float8.enable-fsdp-float8-all-gather quantize.linear.float8.filter-fqns "
     "quantize.linear.float8.recipe-name training.batch-size training.compile "
     "training.data-parallel-degree training.data-parallel-replicate-degree "
     "training.data-parallel-shard-degree training.enable-float8-linear training.fp8-linear "
     "training.fsdp-reshard-after-forward training.global-batch-size training.local-batch-size "
     "training.mixed-precision-param training.mixed-precision-reduce training.seq-len "
     "training.steps training.tensor-parallel-degree training.enable-cpu-offload training.dtype "
     "optimizer.early-step-in-backward fault-tolerance.enable checkpoint.enable "
     "checkpoint.enable-checkpoint"},
    {"shape, memory, traffic and time", "code of your own is not read",
     "job.custom-config-module experimental.custom-import experimental.custom-args-module "
     "experimental.custom-model-path"},
    {"memory and time", "the optimizer is a fused AdamW",
     "optimizer.name=adamw|adam optimizer.implementation=fused optimizer.fused=true"},
    {"memory, traffic and time", "the output layer and the loss are split among the tensor ranks",
     "parallelism.disable-loss-parallel training.disable-loss-parallel "
     "training.enable-loss-parallel=true"},
    {"memory, traffic and time", "stages are as even as can be",
     "parallelism.module-fqns-per-model-part parallelism.pipeline-parallel-split-points "
     "experimental.pipeline-parallel-split-points parallelism.pipeline-parallel-schedule-csv "
     "experimental.pipeline-parallel-schedule-csv"},
    {"memory, traffic and time", "a plain training step is simulated",
     "comm.mode=default memory-estimation.enable memory-estimation.enabled "
     "checkpoint.create-seed-checkpoint"},
    {"time", "",
     "compile.backend=inductor parallelism.enable-compiled-autograd "
     "experimental.enable-compiled-autograd parallelism.context-parallel-load-balancer=headtail "
     "debug.deterministic training.deterministic activation-checkpoint.early-stop "
     "activation-checkpoint.debug model.norm-type=rmsnorm"},
    {"a run's time", "evaluation takes no time",
     "validation.enable validation.enabled"},
    {kHarmless, "",
     "job.dump-folder job.description job.print-config job.print-args job.save-config-file "
     "job.use-for-integration-test profiling.enable-profiling profiling.save-traces-folder "
     "profiling.profile-freq profiling.profiler-active profiling.profiler-warmup "
     "profiling.enable-memory-snapshot profiling.save-memory-snapshot-folder metrics.log-freq "
     "metrics.enable-tensorboard metrics.disable-color-printing metrics.enable-color-printing "
     "metrics.save-tb-folder metrics.save-for-all-ranks metrics.rank-0-only metrics.enable-wandb "
     "model.hf-assets-path model.tokenizer-path model.print-after-conversion optimizer.lr "
     "optimizer.beta1 optimizer.beta2 optimizer.eps optimizer.weight-decay "
     "lr-scheduler.warmup-steps lr-scheduler.total-steps lr-scheduler.decay-ratio "
     "lr-scheduler.decay-type lr-scheduler.min-lr-factor lr-scheduler.lr-min training.dataset "
     "training.dataset-path training.max-norm training.gc-freq training.gc-debug training.seed "
     "training.warmup-steps training.debug-moe-force-load-balance training.dataloader.num-workers "
     "training.dataloader.persistent-workers training.dataloader.pin-memory "
     "training.dataloader.prefetch-factor validation.dataloader.num-workers "
     "validation.dataloader.persistent-workers validation.dataloader.pin-memory "
     "validation.dataloader.prefetch-factor parallelism.pipeline-parallel-expert-parallel-overlap "
     "experimental.pipeline-parallel-split-mode checkpoint.folder checkpoint.interval "
     "checkpoint.interval-type checkpoint.initial-load-path checkpoint.initial-load-model-only "
     "checkpoint.initial-load-model-weights-only checkpoint.initial-load-in-hf "
     "checkpoint.initial-load-in-hf-quantized checkpoint.last-save-model-only "
     "checkpoint.last-save-model-weights-only checkpoint.model-weights-only "
     "checkpoint.last-save-in-hf checkpoint.export-dtype checkpoint.async-mode "
     "checkpoint.keep-latest-k checkpoint.load-step checkpoint.exclude-from-loading "
     "checkpoint.enable-first-step-checkpoint checkpoint.enable-ft-dataloader-checkpoints "
     "checkpoint.load-only activation-checkpoint.per-op-sac-force-recompute-mm-shapes-by-fqns "
     "activation-checkpoint.memory-budget activation-checkpoint.visualize-memory-budget-pareto "
     "activation-checkpoint.preserve-rng-state activation-checkpoint.determinism-check "
     "float8.precompute-float8-dynamic-scale-for-fsdp float8.force-recompute-fp8-weight-in-bwd "
     "float8.scaling-type-input float8.scaling-type-weight float8.scaling-type-grad-output "
     "quantize.linear.float8.precompute-float8-dynamic-scale-for-fsdp mx.recipe-name "
     "mx.filter-fqns mx.mxfp8-dim1-cast-kernel-choice mx.use-fp8-dim1-cast-triton-kernel "
     "mx.moe-fqns-prototype quantize.linear.mx.recipe-name quantize.linear.mx.filter-fqns "
     "quantize.linear.mx.mxfp8-dim1-cast-kernel-choice float8.moe-fqns-prototype "
     "quantize.grouped-mm.float8.fqns quantize.grouped-mm.mx.fqns "
     "quantize.grouped-mm.mx.recipe-name comm.init-timeout-seconds comm.train-timeout-seconds "
     "comm.trace-buf-size comm.save-traces-folder comm.save-traces-file-prefix "
     "memory-estimation.disable-fake-mode fault-tolerance.process-group "
     "fault-tolerance.process-group-timeout-ms fault-tolerance.replica-id "
     "fault-tolerance.group-size fault-tolerance.min-replica-size "
     "fault-tolerance.semi-sync-method fault-tolerance.sync-steps validation.dataset "
     "validation.dataset-path validation.local-batch-size validation.seq-len validation.freq "
     "validation.steps debug.seed debug.deterministic-warn-only debug.moe-force-load-balance"},
};

constexpr FlagGroup kDeepSpeedGroups[] = {
    {"memory, traffic and time", "an offloaded optimizer updates every weight in every step",
     "zero_optimization.zenflow"},
    {"memory, traffic and time", "there is no second copy of the weights",
     "zero_optimization.zero_hpz_partition_size=0|1"},
    {"traffic and time", "transfers keep their size; see job.compression",
     "zero_optimization.zero_quantized_weights "
     "zero_optimization.zero_quantized_nontrainable_weights "
     "zero_optimization.zero_quantized_gradients zero_optimization.zeropp_loco_param "
     "sparse_gradients"},
    {"traffic and time", "stages 1 and 2 all-reduce each bucket, and stage 3 reduce-scatters",
     "zero_optimization.use_multi_rank_bucket_allreduce=true "
     "zero_optimization.reduce_scatter=true"},
    {"traffic and time", "",
     "zero_optimization.allgather_partitions=true "
     "zero_optimization.mics_hierarchical_params_gather "
     "zero_optimization.stage3_use_all_reduce_for_fetch_params "
     "zero_optimization.stage3_allgather_sequential "
     "zero_optimization.stage3_module_granularity_threshold disable_allgather"},
    {"memory and time", "see job.parallelism.prefetch",
     "zero_optimization.stage3_prefetch_bucket_size=5e7"},
    {"memory, traffic and time", "all weights are sharded, and dropped after each pass",
     "zero_optimization.stage3_max_live_parameters=1e9 "
     "zero_optimization.stage3_max_reuse_distance=1e9 "
     "zero_optimization.stage3_param_persistence_threshold=1e5 "
     "zero_optimization.stage3_model_persistence_threshold zero_optimization.leaf_module"},
    {"memory and time", "",
     "zero_optimization.contiguous_gradients=true zero_optimization.allgather_bucket_size=5e8 "
     "zero_optimization.sub_group_size=1e9 zero_optimization.memory_efficient_linear=true "
     "amp torch_autocast compile graph_harvesting "
     "activation_checkpointing.synchronize_checkpoint_boundary"},
    {"memory and traffic", "every rank keeps its own activations",
     "activation_checkpointing.partition_activations"},
    {"memory, traffic and time", "every step runs the whole model on the full batch and length",
     "curriculum_learning data_efficiency progressive_layer_drop sparse_attention "
     "compression_training eigenvalue elasticity autotuning hybrid_engine"},
    {"memory, traffic and time", "stages are as even as can be",
     "pipeline.partition=best|uniform"},
    {kHarmless, "",
     "optimizer.params optimizer.legacy_fusion scheduler checkpoint comms_logger csv_monitor "
     "tensorboard wandb comet flops_profiler aio dump_state steps_per_print wall_clock_breakdown "
     "memory_breakdown log_level gradient_clipping gradient_predivide_factor "
     "gradient_allreduce_op prescale_gradients dataloader_drop_last zero_allow_untested_optimizer "
     "zero_force_ds_cpu_optimizer fp16.auto_cast fp16.loss_scale fp16.initial_scale_power "
     "fp16.loss_scale_window fp16.hysteresis fp16.consecutive_hysteresis fp16.min_loss_scale "
     "bf16.immediate_grad_update bf16.check_grad_overflow "
     "activation_checkpointing.contiguous_memory_optimization "
     "activation_checkpointing.number_checkpoints activation_checkpointing.profile "
     "pipeline.seed_layers zero_optimization.round_robin_gradients "
     "zero_optimization.load_from_fp32_weights zero_optimization.elastic_checkpoint "
     "zero_optimization.ignore_unused_parameters zero_optimization.cpu_offload_use_pin_memory "
     "zero_optimization.stage3_gather_16bit_weights_on_model_save "
     "zero_optimization.stage3_gather_fp16_weights_on_model_save "
     "zero_optimization.gather_16bit_weights_on_model_save "
     "zero_optimization.log_trace_cache_warnings"},
};
// clang-format on

}  // namespace

const FlagTable& TrainerFlagTable() {
  static const FlagTable* const kTable = new FlagTable(kTrainerGroups);
  return *kTable;
}

const FlagTable& TorchtitanKeyTable() {
  static const FlagTable* const kTable = new FlagTable(kTorchtitanGroups);
  return *kTable;
}

const FlagTable& DeepSpeedKeyTable() {
  static const FlagTable* const kTable = new FlagTable(kDeepSpeedGroups);
  return *kTable;
}

}  // namespace goodputsim::scenarios
