// The flags of the Transformers Trainer and of accelerate. They hold no model's shape.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kFp32InMebibyte = (int64_t{1} << 20) / 4;

// TRL's settings extend the Trainer's, but default to bf16 and recomputation (0.22 and later).
bool LooksLikeTrl(const Launch& launch) {
  const std::string& program = launch.program;
  const std::string file = program.substr(program.rfind('/') + 1);
  const auto among = [](absl::string_view word, std::initializer_list<absl::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  return absl::StartsWith(program, "trl.") || absl::StrContains(program, "trl/") ||
         among(file, {"sft.py", "dpo.py", "grpo.py", "kto.py", "rloo.py", "reward.py"}) ||
         std::ranges::any_of(launch.flags, [&](const LaunchFlag& flag) {
           return among(flag.name, {"--use-peft", "--dataset-text-field", "--packing-strategy",
                                    "--dataset-train-split", "--completion-only-loss",
                                    "--assistant-only-loss", "--no-gradient-checkpointing"});
         });
}

void AssumeTrlDefaults(FlagReader& flags, Draft& draft) {
  const char* why = "the program seems to be TRL's, whose default it is";
  if (!flags.Has("--bf16") && !flags.Switch({"--fp16"}) && draft.Find("job.precision") != "bf16" &&
      draft.Find("job.precision") != "fp8") {
    draft.Assume("job.precision", "bf16", why);
  }
  if (!flags.Has("--gradient-checkpointing") && !flags.Has("--no-gradient-checkpointing") &&
      !draft.Find("job.recompute")) {
    draft.Assume("job.recompute", "full", why);
  }
}

void ReadTrainerBatch(FlagReader& flags, FlagReader& accelerate, Draft& draft) {
  flags.Require("job.sequence_length", {"--max-seq-length", "--block-size", "--max-length",
                                        "--model-max-length", "--cutoff-len"});
  if (flags.launch().tool == TrainingTool::kTrainer) {
    flags.CopyOr("job.micro_batch", "--per-device-train-batch-size", 8);
  } else {
    draft.Assume("job.micro_batch", 1, "no flag gives it");
  }
  const char* steps = "--gradient-accumulation-steps";
  (flags.Has(steps) ? flags : accelerate).CopyOr("job.microbatches", steps, 1);
  if (const int64_t length = flags.CountOr({"--max-steps"}, -1, -1); length > 0) {
    draft.Set("job.steps", length, "--max-steps");
  }
}

void ReadTrainerPrecision(FlagReader& flags, FlagReader& accelerate, Draft& draft) {
  const std::string key = "job.precision";
  draft.Set(key, "fp32", "neither --bf16 nor --fp16");
  if (flags.Switch({"--tf32"})) draft.Set(key, "tf32", "--tf32");
  const std::string mixed = accelerate.Word({"--mixed-precision"}, "no");
  if (mixed == "fp16" || mixed == "bf16" || mixed == "fp8")
    draft.Set(key, mixed, "--mixed-precision");
  if (flags.Switch({"--fp16"})) draft.Set(key, "fp16", "--fp16");
  if (flags.Switch({"--bf16"})) draft.Set(key, "bf16", "--bf16");
}

void ReadTrainerKernels(FlagReader& flags, FlagReader& accelerate, Draft& draft) {
  if (flags.Switch({"--gradient-checkpointing"})) {
    draft.Set("job.recompute", "full", "--gradient-checkpointing");
  } else if (const char* flag = "--fsdp-activation-checkpointing"; accelerate.Switch({flag})) {
    draft.Set("job.recompute", "full", flag);
  }
  if (flags.Switch({"--torch-compile"}) || flags.Text({"--torch-compile-backend"}).given() ||
      accelerate.Word({"--dynamo-backend"}, "no") != "no") {
    draft.SetSwitch("job.framework.compiled", true, "torch.compile");
  }
  if (const char* flag = "--use-liger-kernel"; flags.Switch({flag})) {
    draft.SetSwitch("job.framework.fused_kernels", true, flag);
    draft.SetSwitch("job.framework.fused_loss", true, flag);
    flags.NotModelled(flag, "memory", "all logits are held at once");
  }
  const char* flag = "--attn-implementation";
  const std::string attention = flags.Word({flag}, "sdpa");
  if (attention == "eager") {
    draft.SetSwitch("job.flash_attention", false, flag);
    draft.SetSwitch("job.dropout", false, "as in most models' configs");
  } else if (attention == "flash_attention_2" || attention == "flash_attention_3") {
    draft.Set("job.framework.attention_kernels", "flash" + attention.substr(attention.size() - 1),
              flag);
  } else if (attention != "sdpa") {
    flags.NotModelled(flag, "time", "see job.framework.attention_kernels");
  }
}

// The Trainer's --fsdp options, or accelerate's strategy. Empty without FSDP.
std::vector<std::string> FsdpOptions(FlagReader& flags, FlagReader& accelerate) {
  std::vector<std::string> options = flags.List({"--fsdp"});
  if (options.empty() && flags.Has("--fsdp")) options = {"full_shard"};
  std::erase(options, "false");
  if (options.empty() && (accelerate.Switch({"--use-fsdp"}) ||
                          accelerate.Word({"--distributed-type"}, "") == "fsdp")) {
    options = {
        accelerate.Word({"--fsdp-sharding-strategy", "--fsdp-reshard-after-forward"}, "true")};
  }
  return options;
}

void ReadTrainerSharding(FlagReader& flags, FlagReader& accelerate, ClusterSize size,
                         Draft& draft) {
  const std::vector<std::string> options = FsdpOptions(flags, accelerate);
  const auto has = [&](std::initializer_list<absl::string_view> words) {
    return std::ranges::find_first_of(options, words) != options.end();
  };
  // accelerate also numbers the strategies, from 1.
  if (options.empty() || has({"no_shard", "3"})) {
    draft.Set("job.parallelism.zero", 0, "plain DDP");
    const int64_t size_in_mib = flags.CountOr({"--ddp-bucket-cap-mb"}, 25);
    return draft.Set("job.bucket_parameters", SaturatedProduct({size_in_mib, kFp32InMebibyte}),
                     "--ddp-bucket-cap-mb, 25 by default");
  }
  const bool keeps = has({"shard_grad_op", "hybrid_shard_zero2", "false", "2", "5"});
  draft.Set("job.parallelism.zero", keeps ? 2 : 3, "FSDP");
  draft.Set("job.framework.mixed_precision", "fsdp", "FSDP");
  if (has({"hybrid_shard", "hybrid_shard_zero2", "4", "5"})) {
    draft.Set("job.parallelism.shard_group", size.per_node, "FSDP shards within a node");
  }
}

}  // namespace

void TrainerFlags(FlagReader& flags, ClusterSize size, bool deepspeed, Draft& draft) {
  FlagReader accelerate = flags.For(FlagOwner::kAccelerate);
  const std::optional<std::string> model = flags.Text({"--model-name-or-path"}).value;
  draft.FillIn("job.model",
               absl::StrCat("no flag gives its shape; name a preset or ",
                            model ? "the config.json of " + Excerpt(*model) : "a config.json"));
  deepspeed |= accelerate.Switch({"--use-deepspeed"}) ||
               accelerate.Word({"--distributed-type"}, "") == "deepspeed";
  draft.Set("job.framework", deepspeed ? "deepspeed" : "huggingface",
            deepspeed ? "DeepSpeed without Megatron" : "the Trainer");
  ReadTrainerBatch(flags, accelerate, draft);
  ReadTrainerPrecision(flags, accelerate, draft);
  ReadTrainerKernels(flags, accelerate, draft);
  if (LooksLikeTrl(flags.launch())) AssumeTrlDefaults(flags, draft);
  if (!deepspeed) {
    ReadTrainerSharding(flags, accelerate, size, draft);
  } else if (const auto stage = accelerate.Count({"--zero-stage"}, 0); stage.value) {
    draft.Set("job.parallelism.zero", *stage.value, stage.flag);
  } else {
    draft.Assume("job.parallelism.zero", 2, "no DeepSpeed file gives the stage");
  }
  FineTuningFlags(flags, deepspeed, draft);
}

}  // namespace goodputsim::scenarios
