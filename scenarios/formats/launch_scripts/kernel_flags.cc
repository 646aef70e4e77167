// Megatron's kernels, what it recomputes, and which traffic it overlaps.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

void CopySwitch(FlagReader& flags, const std::string& key, const std::string& flag, Draft& draft) {
  draft.SetSwitch(key, flags.Has(flag), flags.Has(flag) ? flag : "no " + flag);
}

void ReadRecomputedParts(FlagReader& flags, bool selective, Draft& draft) {
  constexpr std::pair<absl::string_view, absl::string_view> kParts[] = {
      {"core_attn", "attention"},
      {"layernorm", "norms"},
      {"moe_act", "expert_activations"},
      {"mla_up_proj", "projections"},
      {"mlp", "mlp"},
      {"shared_experts", "shared_experts"},
      {"moe", "experts"}};
  std::vector<std::string> modules;
  if (selective) modules = flags.List({"--recompute-modules"});
  const bool listed = !modules.empty();
  if (!listed) modules = {"core_attn"};
  if (flags.Has("--moe-layer-recompute")) modules.emplace_back("moe");
  std::vector<absl::string_view> parts;
  for (const auto& [name, part] : kParts) {
    if (std::erase(modules, name) > 0) parts.push_back(part);
  }
  for (const std::string& name : modules) {
    draft.NotModelled("--recompute-modules " + Excerpt(name), "memory and time", "it is kept");
  }
  if (parts.empty()) return draft.Remove("job.recompute");
  draft.Set("job.recompute_parts", YamlList(parts),
            listed ? "--recompute-modules" : "the default of --recompute-modules");
}

void ReadFullRecompute(FlagReader& flags, Draft& draft) {
  const FlagReader::Reading<int64_t> layers = flags.Count(
      {"--checkpoint-num-layers", "--activations-checkpoint-num-layers", "--recompute-num-layers"},
      0);
  if (flags.Word({"--recompute-method", "--activations-checkpoint-method"}, "") != "block") {
    if (layers.value > 1) {
      flags.NotModelled(layers.flag, "memory", "the input of every layer is kept");
    }
  } else if (layers.value == 0) {
    draft.Set("job.recompute", "none", layers.flag + " 0");
  } else if (layers.given()) {
    flags.Copy("job.recompute_layers", {layers.flag});
  } else {
    draft.FillIn("job.recompute_layers", "there is no --recompute-num-layers");
  }
}

void ReadRecompute(FlagReader& flags, Draft& draft) {
  const std::string key = "job.recompute";
  const FlagReader::Reading<std::string> given = flags.Text({"--recompute-granularity"});
  const std::string word = given.value ? flags.Word({given.flag}, "") : "";
  if (word == "full" || word == "selective") {
    draft.Set(key, word, given.flag);
  } else if (given.given()) {
    draft.FillIn(key, given.value ? given.flag + " is neither full nor selective" : given.problem);
  }
  if (flags.Has("--recompute-activations")) draft.Set(key, "selective", "--recompute-activations");
  for (const char* flag : {"--checkpoint-activations", "--activations-checkpoint-method"}) {
    if (flags.Has(flag)) draft.Set(key, "full", flag);
  }
  if (draft.Find(key) == "full") return ReadFullRecompute(flags, draft);
  const bool selective = draft.Find(key) == "selective";
  if (!selective && !flags.Has("--moe-layer-recompute")) return;
  if (!selective) draft.Set(key, "selective", "--moe-layer-recompute");
  ReadRecomputedParts(flags, selective, draft);
}

// Megatron-Core ignores --use-flash-attn. Only the legacy models act on it.
void ReadAttentionKernel(FlagReader& flags, bool deepspeed, Draft& draft) {
  const std::string key = "job.flash_attention";
  const bool legacy = deepspeed || flags.Has("--use-legacy-models");
  const bool engine = flags.Word({"--transformer-impl"}, deepspeed ? "local" : "") != "local";
  draft.SetSwitch(key, engine,
                  engine   ? "Transformer Engine's choice"
                  : legacy ? "no --use-flash-attn"
                           : "--transformer-impl local, whatever --use-flash-attn says");
  for (const char* flag : {"--use-flash-attn", "--use-flash-attn-v1", "--use-flash-attn-v2",
                           "--use-flash-attn-triton", "--use-flash-attn-builder"}) {
    if (legacy && flags.Has(flag)) draft.SetSwitch(key, true, flag);
  }
  const std::string kernels = "job.framework.attention_kernels";
  if (legacy && flags.Has("--use-flash-attn-triton")) {
    draft.Set(kernels, "portable", "--use-flash-attn-triton");
  }
  if (!engine) return;
  const std::string backend = flags.Word({"--attention-backend"}, "auto");
  if (backend != "auto") {
    draft.SetSwitch(key, backend != "unfused" && backend != "local", "--attention-backend");
  }
  if (backend == "fused") draft.Set(kernels, "cudnn", "--attention-backend");
  const char* flag = "--flash-attention-version";
  if (const std::string version = flags.Word({flag}, ""); version == "2" || version == "3") {
    draft.Set(kernels, "flash" + version, flag);
  } else if (backend == "flash") {
    flags.NotModelled("--attention-backend", "time", "see job.framework.attention_kernels");
  }
}

void ReadFusions(FlagReader& flags, Draft& draft) {
  const auto attention = flags.Number({"--attention-dropout"});
  const auto hidden = flags.Number({"--hidden-dropout"});
  draft.SetSwitch("job.dropout", attention.value != 0 || hidden.value != 0,
                  "--attention-dropout and --hidden-dropout, 0.1 by default");
  if (const char* flag = "--cross-entropy-loss-fusion"; flags.Has(flag)) {
    draft.SetSwitch("job.framework.fused_loss", true, flag);
    if (flags.Word({"--cross-entropy-fusion-impl"}, "native") == "native") {
      flags.NotModelled(flag, "memory", "its native form may still copy the logits to fp32");
    }
  }
  // Megatron turns these off by itself where they do not apply, and prints that.
  if (!draft.Find("job.model.bias") || draft.Find("job.model.gated_mlp")) {
    flags.Has("--no-bias-gelu-fusion");
  }
  if (!flags.Has("--use-rotary-position-embeddings") &&
      flags.Text({"--position-embedding-type"}).value != "rope") {
    flags.Has("--no-rope-fusion");
  }
}

void ReadCudaGraphs(FlagReader& flags, Draft& draft) {
  std::string flag = flags.Word({"--cuda-graph-impl"}, "none") != "none" ? "--cuda-graph-impl" : "";
  for (const char* older : {"--enable-cuda-graph", "--external-cuda-graph"}) {
    if (flags.Has(older)) flag = older;
  }
  if (flag.empty()) return;
  const std::vector<std::string> parts = flags.List({"--cuda-graph-modules", "--cuda-graph-scope"});
  const auto covers = [&](absl::string_view part) {
    return std::ranges::any_of(parts,
                               [&](const auto& one) { return absl::StrContains(one, part); });
  };
  if (parts.empty() || covers("full") ||
      (covers("attn") && covers("mlp") && !draft.Find("job.model.experts"))) {
    draft.SetSwitch("job.framework.cuda_graphs", true, flag);
    flags.NotModelled(flag, "memory", "the graphs' own buffers are left out");
  } else {
    flags.NotModelled(flag, "memory and time", "graphs of parts of a layer save no launches");
  }
}

void ReadOverlap(FlagReader& flags, bool deepspeed, Draft& draft) {
  CopySwitch(flags, "job.overlap.gradient", "--overlap-grad-reduce", draft);
  CopySwitch(flags, "job.overlap.parameter", "--overlap-param-gather", draft);
  if (draft.Find("job.parallelism.zero") == "3") {
    draft.SetSwitch("job.overlap.gradient", true, "FSDP does so");
    draft.SetSwitch("job.overlap.parameter", true, "FSDP does so");
  }
  CopySwitch(flags, "job.overlap.tensor", "--tp-comm-overlap", draft);
  const bool interleaved = draft.Find("job.parallelism.virtual_stages").value_or("1") != "1";
  const char* serial = "--no-overlap-p2p-communication";
  const bool wanted = deepspeed ? flags.Has("--overlap-p2p-communication") : !flags.Has(serial);
  draft.SetSwitch("job.overlap.pipeline", wanted && interleaved,
                  wanted || !interleaved ? "Megatron does so only with virtual stages" : serial);
  if (!interleaved) flags.Has("--no-align-param-gather");  // Megatron sets it by itself then.
  if (const char* flag = "--overlap-moe-expert-parallel-comm"; flags.Has(flag)) {
    draft.SetSwitch("job.overlap.expert", true, flag);
  }
  flags.Copy("job.bucket_parameters", {"--ddp-bucket-size"});
}

// DeepSpeed's experts drop tokens beyond their capacity, and fill what is left of it.
void ReadDeepSpeedRouting(FlagReader& flags, Draft& draft) {
  if (flags.Has("--disable-moe-token-dropping")) return;
  const char* flag = "--moe-train-capacity-factor";
  draft.Set("job.routing.capacity_factor", WriteNumber(flags.Number({flag}).value.value_or(1)),
            absl::StrCat(flag, ", 1 by default"));
}

// MXFP8 has a byte of scale for every 32 values, which comes to the same as DeepEP's format.
void ReadDispatchPrecision(FlagReader& flags, Draft& draft) {
  const char* forward = "--moe-dispatch-fwd-dtype";
  const char* backward = "--moe-combine-bwd-dtype";
  const bool tokens = flags.Word({forward}, "bf16") == "mxfp8";
  const bool gradients = flags.Word({backward}, "bf16") == "mxfp8";
  if (tokens && gradients) {
    draft.Set("job.routing.dispatch_precision", "fp8", absl::StrCat(forward, " and ", backward));
  } else if (tokens || gradients) {
    flags.NotModelled(tokens ? forward : backward, "traffic and time",
                      "tokens and gradients both go in 16 bits");
  }
}

void ReadRouting(FlagReader& flags, Draft& draft) {
  const std::string flag = "--moe-token-dispatcher-type";
  const std::string dispatcher = flags.Word({flag}, "allgather");
  draft.SetSwitch("job.routing.deduplicate", dispatcher == "flex",
                  flag + (dispatcher == "flex" ? " flex" : " is not flex"));
  ReadDispatchPrecision(flags, draft);
  const int64_t ranks = draft.FindCount("job.parallelism.expert").value_or(1);
  if (dispatcher == "allgather" && ranks > 1) {
    draft.NotModelled(flag + " allgather, the default", "memory, traffic and time",
                      "tokens go by all-to-all");
  }
  if (!flags.Has("--moe-grouped-gemm") && draft.FindCount("job.model.experts") > ranks) {
    flags.NotModelled("--moe-grouped-gemm", "time", "a rank's experts run as one grouped matmul");
  }
  const auto capacity = flags.Number({"--moe-expert-capacity-factor"});
  if (capacity.value > 0) {
    draft.Set("job.routing.capacity_factor", WriteNumber(capacity.value.value_or(1)),
              capacity.flag);
    CopySwitch(flags, "job.routing.pad", "--moe-pad-expert-input-to-capacity", draft);
  } else if (capacity.given() && !capacity.value) {
    draft.FillIn("job.routing.capacity_factor", capacity.problem);
  }
}

}  // namespace

void KernelFlags(FlagReader& flags, bool deepspeed, Draft& draft) {
  ReadRecompute(flags, draft);
  ReadAttentionKernel(flags, deepspeed, draft);
  ReadFusions(flags, draft);
  ReadCudaGraphs(flags, draft);
  ReadOverlap(flags, deepspeed, draft);
  if (!draft.Find("job.model.experts") && !draft.Find("job.parallelism.expert")) return;
  deepspeed ? ReadDeepSpeedRouting(flags, draft) : ReadRouting(flags, draft);
}

}  // namespace goodputsim::scenarios
