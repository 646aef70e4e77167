// The flags that become no key: those that matter but are not modelled, and those that do not.
#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

// Both tables hold the starts of names, and this one is looked at first.
constexpr std::pair<absl::string_view, absl::string_view> kUnmodelledFlags[] = {
    {"--save-interval", "checkpoint.interval takes a time, so multiply by the step time"},
    {"--async-save", "see checkpoint.mode"},
    {"--eval-interval", "evaluation takes no time"},
    {"--rampup-batch-size", "every step has the full batch"},
    {"--mtp-num-layers", "the extra prediction layers are left out"},
    {"--use-sharp", "see job.collective_algorithm in_network"},
    {"--fp8-param-gather", "weights are gathered in 16 bits"},
    {"--first-last-layers-bf16", "all layers have one precision"},
    {"--use-precision-aware-optimizer", "optimizer state stays in fp32"},
    {"--ddp-num-buckets", "see job.bucket_parameters"},
    {"--recompute-modules", "selective recomputation has a fixed set"},
    {"--distribute-saved-activations", "memory is overstated"},
    {"--moe-router-num-groups", "tokens may go to any node"},
    {"--moe-router-group-topk", "tokens may go to any node"},
    {"--moe-layer-recompute", "see job.recompute"},
    {"--moe-shared-expert-overlap", ""},
    {"--ds-sequence-parallel-size", "see job.parallelism.context and context_exchange"},
    {"--hierarchical-context-parallel-sizes", "keys go round one ring"},
    {"--microbatch-group-size-per-virtual-pipeline-stage", "a group has one for each stage"},
    {"--decoder-num-layers", "only one stack of layers is simulated"},
    {"--hybrid-", "every layer is a transformer layer"},
    {"--optimizer-cpu-offload", "nothing moves to the host"},
    {"--cpu-offloading", "nothing moves to the host"},
    {"--cpu-optimizer", "nothing moves to the host"},
    {"--fine-grained-activation-offloading", "nothing moves to the host"},
    {"--enable-cuda-graph", "see job.framework.launch_time"},
    {"--external-cuda-graph", "see job.framework.launch_time"},
    {"--cuda-graph-impl", "see job.framework.launch_time"},
    {"--reset-attention-mask", "attention spans the whole sequence"},
    {"--defer-embedding-wgrad-compute", ""},
    {"--delay-wgrad-compute", "see job.schedule zero_bubble"},
    {"--overlap-param-gather-with-optimizer-step", ""},
    {"--deterministic-mode", ""},
    {"--no-gradient-accumulation-fusion", "see job.framework.weight_traffic"},
    {"--no-bias-", "see job.framework.elementwise_traffic"},
    {"--no-masked-softmax-fusion", "see job.framework.elementwise_traffic"},
    {"--no-rope-fusion", "see job.framework.elementwise_traffic"},
};

// They shape the numbers, the data or the logs, or the framework's constants stand for them.
// clang-format off
constexpr absl::string_view kHarmlessFlags[] = {
    "--adam-", "--add-qkv-bias", "--apply-", "--attention-softmax", "--auto-detect", "--check-",
    "--ckpt-", "--clip-grad", "--cross-entropy-", "--data", "--ddp-average", "--decoupled-",
    "--deepspeed", "--disable-gloo", "--dist-ckpt", "--distributed-", "--empty-unused",
    "--end-weight", "--eod-mask", "--eval-", "--exit-", "--exp-avg", "--finetune", "--fp16-lm",
    "--fp8-", "--fp4-", "--hysteresis", "--init", "--layernorm-eps", "--learning-rate", "--load",
    "--local-rank", "--log", "--loss-scale", "--lr", "--main-", "--make-vocab", "--manual-gc",
    "--master-", "--max-position", "--merge-file", "--min-l", "--mmap", "--mock-data", "--moe-",
    "--mscale", "--mtp-loss", "--no-", "--node-rank", "--norm", "--num-dataset", "--num-workers",
    "--optimizer", "--output-dir", "--override-", "--pretrained-", "--profile", "--qk-layernorm",
    "--rdzv", "--reset-position", "--rope-", "--rotary-", "--save", "--seed", "--split",
    "--start-weight", "--tensorboard", "--test-data", "--tiktoken", "--timing-log", "--tokenizer",
    "--train-data", "--use-checkpoint", "--use-cpu-init", "--use-dist-ckpt", "--use-mcore",
    "--use-rope", "--valid-data", "--vocab-", "--wandb", "--warmup", "--weight-decay"};
// clang-format on

void ReportUnread(const LaunchFlag& flag, Draft& draft) {
  for (const auto& [start, why] : kUnmodelledFlags) {
    if (!absl::StartsWith(flag.name, start)) continue;
    draft.NotModelled(absl::StrCat(ShowFlag(flag), why.empty() ? "" : ": ", why));
    return;
  }
  if (std::ranges::none_of(kHarmlessFlags, [&](absl::string_view start) {
        return absl::StartsWith(flag.name, start);
      })) {
    draft.Unrecognised(ShowFlag(flag));
  }
}

}  // namespace

void OtherFlags(FlagReader& flags, Draft& draft) {
  const Launch& launch = flags.launch();
  std::set<std::string> reported;
  for (size_t i = 0; i < launch.flags.size(); ++i) {
    const LaunchFlag& flag = launch.flags[i];
    size_t accounted = flag.values.size();
    if (!flag.of_launcher && flags.ValuesRead(i)) {
      accounted = *flags.ValuesRead(i);
    } else if (!flag.of_launcher && !flag.name.empty() && reported.insert(flag.name).second) {
      ReportUnread(flag, draft);
    }
    // An unknown word that is no flag's value may be any number of flags.
    for (size_t v = flags.ValuesRead(i).value_or(0); v < flag.values.size(); ++v) {
      const Unknown* unknown = launch.run.unknowns.In(flag.values[v]);
      if (unknown == nullptr || !Unknowns::IsWhole(flag.values[v])) continue;
      if ((unknown->holds_flags || v >= accounted) && reported.insert(unknown->cause).second) {
        draft.Unresolved("further flags may come from " + unknown->cause);
      }
    }
  }
}

}  // namespace goodputsim::scenarios
