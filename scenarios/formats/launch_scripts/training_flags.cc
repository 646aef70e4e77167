// Megatron's batch and precision, and the length of the run.
#include <string>

#include "scenarios/files/text/number.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

void ReadBatchAndLength(FlagReader& flags, Draft& draft) {
  const std::optional<int64_t> sequence = flags.Require(
      "job.sequence_length", {"--seq-length", "--encoder-seq-length", "--max-position-embeddings"});
  if (!flags.Copy("job.micro_batch", {"--micro-batch-size"}).given()) {
    draft.Assume("job.micro_batch", 1, "there is no --micro-batch-size");
  }
  if (!flags.Copy("job.global_batch", {"--global-batch-size"}).given()) {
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
  if (with_deepspeed) {
    return draft.SetDefault(key, bf16 || fp16 ? "16-bit" : "fp32",
                            "DeepSpeed keeps the model's type");
  }
  draft.Set(key, fp16 && !bf16 ? "16-bit" : "fp32",
            fp16 && !bf16 ? "Megatron's default with --fp16" : "Megatron's default");
  if (flags.Word({"--main-grads-dtype"}, "fp32") != "fp32")
    draft.Set(key, "16-bit", "--main-grads-dtype");
  if (const char* flag = "--accumulate-allreduce-grads-in-fp32"; flags.Has(flag)) {
    draft.Set(key, "fp32", flag);
  }
  if (bf16 && flags.Has("--grad-reduce-in-bf16")) draft.Set(key, "16-bit", "--grad-reduce-in-bf16");
}

}  // namespace

void TrainingFlags(FlagReader& flags, bool deepspeed, Draft& draft) {
  if (flags.Has("--use-legacy-models") || deepspeed) {
    draft.Set("job.framework", "megatron_lm",
              deepspeed ? "Megatron-DeepSpeed" : "the legacy models");
  } else {
    draft.Set("job.framework", "megatron_core", "for a release before 2024, use megatron_lm");
  }
  ReadBatchAndLength(flags, draft);
  BatchSchedule(flags, draft);
  ReadPrecision(flags, deepspeed, draft);
  if (flags.Count({"--eval-iters"}, 0).value == 0) flags.Text({"--eval-interval"});  // Never, then.
}

}  // namespace goodputsim::scenarios
