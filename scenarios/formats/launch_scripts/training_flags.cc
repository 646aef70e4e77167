// The batch, the precision, the kernels, overlap and the length of the run.
#include <string>

#include "scenarios/files/text/number.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

void CopySwitch(FlagReader& flags, const std::string& key, const std::string& flag, Draft& draft) {
  draft.SetSwitch(key, flags.Has(flag), flags.Has(flag) ? flag : "no " + flag);
}

void ReadBatchAndLength(FlagReader& flags, Draft& draft) {
  const std::optional<int64_t> sequence = flags.Require(
      "job.sequence_length",
      {"--seq-length", "--encoder-seq-length", "--max-seq-length", "--max-position-embeddings"});
  if (!flags.Copy("job.micro_batch", {"--micro-batch-size", "--per-device-train-batch-size"})
           .given()) {
    draft.Assume("job.micro_batch", 1, "there is no --micro-batch-size");
  }
  if (!flags.Copy("job.global_batch", {"--global-batch-size"}).given() &&
      !flags.Copy("job.microbatches", {"--gradient-accumulation-steps"}).given()) {
    draft.Set("job.microbatches", 1, "no --global-batch-size");
  }
  // A length that cannot be read is no reason to refuse the step.
  const int64_t steps = flags.CountOr({"--train-iters"}, 0);
  const int64_t samples = flags.CountOr({"--train-samples"}, 0);
  const int64_t tokens = flags.CountOr({"--train-tokens"}, 0);
  if (tokens > 0) {
    draft.Set("job.tokens", tokens, "--train-tokens");
  } else if (steps > 0) {
    draft.Set("job.steps", steps, "--train-iters");
  } else if (samples > 0 && sequence) {
    draft.Set("job.tokens",
              WriteNumber(static_cast<double>(samples) * static_cast<double>(*sequence)),
              "--train-samples x --seq-length");
  } else if (samples > 0) {
    draft.Unresolved("--train-samples needs the sequence length, so one step is simulated");
  }
}

void ReadPrecision(FlagReader& flags, bool with_deepspeed, Draft& draft) {
  const bool bf16 = flags.Has("--bf16");
  const bool fp16 = flags.Has("--fp16");
  draft.Set("job.precision",
            bf16   ? "bf16"
            : fp16 ? "fp16"
                   : "fp32",
            bf16   ? "--bf16"
            : fp16 ? "--fp16"
                   : "neither --bf16 nor --fp16");
  for (const char* flag : {"--fp8-format", "--fp8-hybrid", "--fp8-e4m3", "--fp4-format"}) {
    if (flags.Has(flag)) draft.Set("job.precision", std::string(flag).substr(2, 3), flag);
  }
  const std::string key = "job.gradient_precision";
  if (bf16 && !with_deepspeed) draft.Set(key, "fp32", "Megatron's default with --bf16");
  if (flags.Has("--grad-reduce-in-bf16")) draft.Set(key, "16-bit", "--grad-reduce-in-bf16");
  if (const char* flag = "--accumulate-allreduce-grads-in-fp32"; flags.Has(flag)) {
    draft.Set(key, "fp32", flag);
  }
}

void ReadRecompute(FlagReader& flags, Draft& draft) {
  const std::string key = "job.recompute";
  const FlagReader::Reading<std::string> given = flags.Text({"--recompute-granularity"});
  if (given.given()) {
    const std::string word = given.value ? flags.Word({given.flag}, "") : "";
    if (word == "full" || word == "selective") {
      draft.Set(key, word, given.flag);
    } else {
      draft.FillIn(key,
                   given.value ? given.flag + " is neither full nor selective" : given.problem);
    }
  }
  if (flags.Has("--recompute-activations")) draft.Set(key, "selective", "--recompute-activations");
  for (const char* flag : {"--checkpoint-activations", "--gradient-checkpointing"}) {
    if (flags.Has(flag)) draft.Set(key, "full", flag);
  }
  const int64_t layers = flags.CountOr({"--recompute-num-layers", "--checkpoint-num-layers"}, 1);
  if (flags.Word({"--recompute-method"}, "") == "block") {
    flags.NotModelled("--recompute-method", "every layer is recomputed, so the step is overstated");
  } else if (layers > 1) {
    flags.NotModelled("--recompute-num-layers", "the input of every layer is kept");
  }
}

void ReadKernels(FlagReader& flags, bool legacy, Draft& draft) {
  const std::string key = "job.flash_attention";
  const bool engine = flags.Word({"--transformer-impl"}, legacy ? "local" : "") != "local";
  draft.SetSwitch(key, engine, engine ? "Transformer Engine's choice" : "no --use-flash-attn");
  for (const char* flag : {"--use-flash-attn", "--use-flash-attn-v1", "--use-flash-attn-v2",
                           "--use-flash-attn-triton"}) {
    if (flags.Has(flag)) draft.SetSwitch(key, true, flag);
  }
  if (const std::string backend = flags.Word({"--attention-backend"}, "auto"); backend != "auto") {
    draft.SetSwitch(key, backend != "unfused" && backend != "local", "--attention-backend");
  }
  const auto attention = flags.Number({"--attention-dropout"});
  const auto hidden = flags.Number({"--hidden-dropout"});
  draft.SetSwitch("job.dropout", attention.value != 0 || hidden.value != 0,
                  "--attention-dropout and --hidden-dropout, 0.1 by default");
}

void ReadOverlap(FlagReader& flags, Draft& draft) {
  CopySwitch(flags, "job.overlap.gradient", "--overlap-grad-reduce", draft);
  CopySwitch(flags, "job.overlap.parameter", "--overlap-param-gather", draft);
  if (draft.Find("job.parallelism.zero") == "3") {
    draft.SetSwitch("job.overlap.gradient", true, "FSDP does so");
    draft.SetSwitch("job.overlap.parameter", true, "FSDP does so");
  }
  CopySwitch(flags, "job.overlap.tensor", "--tp-comm-overlap", draft);
  const bool interleaved = draft.Find("job.parallelism.virtual_stages").value_or("1") != "1";
  const char* serial = "--no-overlap-p2p-communication";
  draft.SetSwitch("job.overlap.pipeline", !flags.Has(serial) && interleaved,
                  flags.Has(serial) ? serial : "Megatron does so only with virtual stages");
  if (const char* flag = "--overlap-moe-expert-parallel-comm"; flags.Has(flag)) {
    draft.SetSwitch("job.overlap.expert", true, flag);
  }
  flags.Copy("job.bucket_parameters", {"--ddp-bucket-size"});
}

void ReadRouting(FlagReader& flags, Draft& draft) {
  const std::string flag = "--moe-token-dispatcher-type";
  const std::string dispatcher = flags.Word({flag}, "allgather");
  const auto capacity = flags.Number({"--moe-expert-capacity-factor"});
  const char* pad = "--moe-pad-expert-input-to-capacity";
  if (!draft.Find("job.model.experts")) return;
  draft.SetSwitch("job.routing.deduplicate", dispatcher == "flex",
                  flag + (dispatcher == "flex" ? " flex" : " is not flex"));
  if (dispatcher == "allgather" && draft.Find("job.parallelism.expert")) {
    draft.NotModelled(flag + " allgather, the default: tokens go by all-to-all");
  }
  if (capacity.value) {
    draft.Set("job.routing.capacity_factor", WriteNumber(*capacity.value), capacity.flag);
    CopySwitch(flags, "job.routing.pad", pad, draft);
  } else if (capacity.given()) {
    draft.FillIn("job.routing.capacity_factor", capacity.problem);
  }
}

}  // namespace

void TrainingFlags(FlagReader& flags, bool with_deepspeed, Draft& draft) {
  const bool megatron = flags.Has("--num-layers") || flags.Has("--hidden-size") ||
                        flags.Has("--micro-batch-size") || flags.Has("--seq-length");
  const bool legacy = flags.Has("--use-legacy-models") || with_deepspeed;
  if (!megatron && with_deepspeed) {
    draft.Set("job.framework", "deepspeed", "DeepSpeed without Megatron");
  } else if (legacy) {
    draft.Set("job.framework", "megatron_lm",
              with_deepspeed ? "Megatron-DeepSpeed" : "--use-legacy-models");
  } else {
    draft.Set("job.framework", "megatron_core", "for a release before 2024, use megatron_lm");
  }
  ReadBatchAndLength(flags, draft);
  ReadPrecision(flags, with_deepspeed, draft);
  ReadRecompute(flags, draft);
  if (!megatron && with_deepspeed) return;
  if (!legacy && !flags.Has("--recompute-modules") &&
      (flags.Has("--recompute-activations") ||
       flags.Word({"--recompute-granularity"}, "") == "selective")) {
    flags.NotModelled(flags.Has("--recompute-activations") ? "--recompute-activations"
                                                           : "--recompute-granularity",
                      "under flash attention Megatron saves next to nothing by it, so memory is "
                      "understated: set job.recompute to none");
  }
  ReadKernels(flags, legacy, draft);
  ReadOverlap(flags, draft);
  ReadRouting(flags, draft);
}

}  // namespace goodputsim::scenarios
