// The shape of the model.
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/repeats.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

// Returns the inner width, if it is known.
std::optional<int64_t> ReadMlp(FlagReader& flags, std::optional<int64_t> hidden, Draft& draft) {
  const bool swiglu = flags.Has("--swiglu");
  const bool gated = flags.Has("--quick-geglu") || swiglu;
  const FlagReader::Reading<int64_t> ffn = flags.Copy("job.model.ffn", {"--ffn-hidden-size"});
  std::optional<int64_t> width = ffn.value;
  if (!ffn.given() && hidden) {
    width = swiglu ? 8 * *hidden / 3 / 64 * 64 : 4 * *hidden;
    draft.Set("job.model.ffn", *width, swiglu ? "Megatron's default with --swiglu" : "4 x hidden");
  } else if (!ffn.given() && swiglu) {
    draft.FillIn("job.model.ffn", "8/3 x hidden, rounded down to a multiple of 64");
  }
  if (gated) draft.SetSwitch("job.model.gated_mlp", true, swiglu ? "--swiglu" : "--quick-geglu");
  return width;
}

void ReadLatentAttention(FlagReader& flags, Draft& draft) {
  const auto copy = [&](const std::string& key, absl::string_view flag, int64_t fallback) {
    const std::string path = "job.model.latent_attention." + key;
    const FlagReader::Reading<int64_t> count = flags.Copy(path, {flag});
    if (!count.given()) draft.Set(path, fallback, absl::StrCat("the default of ", flag));
    return count.value.value_or(fallback);
  };
  copy("q_rank", "--q-lora-rank", 0);
  copy("kv_rank", "--kv-lora-rank", 32);
  const int64_t rope = copy("rope_dim", "--qk-pos-emb-head-dim", 64);
  copy("v_head_dim", "--v-head-dim", 128);
  draft.Set("job.model.head_dim", flags.CountOr({"--qk-head-dim"}, 128) + rope,
            "--qk-head-dim + --qk-pos-emb-head-dim");
}

void ReadAttention(FlagReader& flags, Draft& draft) {
  flags.Require("job.model.heads", {"--num-attention-heads"});
  if (flags.Has("--group-query-attention")) {
    if (!flags.Copy("job.model.kv_heads", {"--num-query-groups"}).given()) {
      draft.Set("job.model.kv_heads", 1, "the default of --num-query-groups");
    }
  } else if (flags.Count({"--num-query-groups"}).given()) {
    draft.Unresolved("--num-query-groups has no effect without --group-query-attention");
  }
  flags.Copy("job.model.kv_heads", {"--num-key-value-heads"});
  flags.Copy("job.model.head_dim", {"--kv-channels"});
  if (flags.Has("--multi-latent-attention")) ReadLatentAttention(flags, draft);

  // "4095,0" is how many keys a query sees before and after its own.
  const std::string window = flags.Word({"--window-size"}, "");
  const size_t first = std::min(window.find_first_not_of("( "), window.size());
  if (int32_t before = 0;
      absl::SimpleAtoi(window.substr(first, window.find(',') - first), &before)) {
    if (before >= 0) draft.Set("job.model.sliding_window", int64_t{before} + 1, "--window-size");
    flags.Copy("job.model.full_attention_period", {"--window-attn-skip-freq"});
  } else if (!window.empty()) {
    draft.Unresolved(absl::StrCat("--window-size ", Excerpt(window), " is not like 4095,0"));
  }
}

// The vocabulary is the tokenizer's, of which the flags give only the name.
std::pair<int64_t, std::string> GuessVocabulary(FlagReader& flags) {
  constexpr std::pair<const char*, int64_t> kSizes[] = {
      {"llama3", 128256}, {"llama2", 32000},      {"mixtral", 32000}, {"mistral", 32000},
      {"qwen", 151936},   {"deepseekv3", 129280}, {"gpt2", 50257}};
  for (const char* name : {"--tokenizer-model", "--tokenizer-type", "--vocab-file"}) {
    for (const LaunchFlag& flag : flags.launch().flags) {
      if (flag.name != name || flag.values.empty()) continue;
      std::string letters = absl::AsciiStrToLower(Unknowns::Shown(flag.values[0]));
      std::erase_if(letters, [](char letter) { return !absl::ascii_isalnum(letter); });
      for (const auto& [word, size] : kSizes) {
        if (!absl::StrContains(letters, word)) continue;
        return {size, absl::StrCat("padded from ", size, ", as ", name, " names ", word)};
      }
    }
  }
  return {50257, "GPT-2's, as there is no --vocab-size; use --set job.model.vocab=N"};
}

void ReadVocabulary(FlagReader& flags, Draft& draft) {
  const std::string key = "job.model.vocab";
  const auto bounded = [](int64_t count) { return std::min<int64_t>(count, 1 << 24); };
  const int64_t multiple = bounded(flags.CountOr({"--make-vocab-size-divisible-by"}, 128)) *
                           bounded(flags.Count({"--tensor-model-parallel-size"}).value.value_or(1));
  const auto padded = [&](int64_t size) { return (size + multiple - 1) / multiple * multiple; };
  const FlagReader::Reading<int64_t> size = flags.Copy(key, {"--vocab-size"});
  if (size.value && padded(*size.value) != *size.value) {
    draft.Set(key, padded(*size.value),
              absl::StrCat("--vocab-size ", *size.value, ", padded to a multiple of ", multiple));
  }
  if (!flags.Copy(key, {"--padded-vocab-size"}).given() && !size.given()) {
    const auto [guess, why] = GuessVocabulary(flags);
    draft.Assume(key, padded(guess), why);
  }
  const char* untie = "--untie-embeddings-and-output-weights";
  draft.SetSwitch("job.model.tied_embeddings", !flags.Has(untie),
                  absl::StrCat(flags.Has(untie) ? "" : "no ", untie));

  const bool rotary = flags.Has("--use-rotary-position-embeddings");
  const bool none = flags.Has("--no-position-embedding");
  const std::string positions = flags.Word({"--position-embedding-type"}, "learned_absolute");
  if (positions == "learned_absolute" && !rotary && !none) {
    flags.Copy("job.model.learned_positions", {"--max-position-embeddings"});
  }
}

// An integer is a period. A list has a 1 for each layer with experts.
void ReadExpertLayers(FlagReader& flags, Draft& draft) {
  const FlagReader::Reading<std::string> given = flags.Text({"--moe-layer-freq"});
  if (!given.value || given.value->find_first_of("[(") == std::string::npos) {
    if (given.value == "1") return;
    flags.Copy("job.model.expert_period", {"--moe-layer-freq", "--expert-interval"});
    return;
  }
  const std::string layers = ExpandRepeats(*given.value).value_or("?");
  const size_t first = layers.find('1');
  if (layers.find_first_not_of("01") != std::string::npos || first == std::string::npos) {
    return draft.FillIn("job.model.dense_layers", "--moe-layer-freq is not a list of 0 and 1");
  }
  const size_t dense = std::ranges::count(layers, '0');
  const size_t period = layers.size() / (layers.size() - dense);
  if (dense > first && layers.substr(period) == layers.substr(0, layers.size() - period) &&
      layers.size() == period * (layers.size() - dense)) {
    return draft.Set("job.model.expert_period", period, given.flag);
  }
  draft.Set("job.model.dense_layers", dense, given.flag);
  if (dense > first) flags.NotModelled(given.flag, "all its dense layers are put first");
}

void ReadExperts(FlagReader& flags, std::optional<int64_t> ffn, Draft& draft) {
  // Megatron-DeepSpeed writes a dense model as one expert.
  const FlagReader::Reading<int64_t> experts = flags.Count({"--num-experts"}, 0);
  if (!experts.given() || experts.value.value_or(2) <= 1) return;
  flags.Copy("job.model.experts", {"--num-experts"});
  if (!flags.Copy("job.model.top_k", {"--moe-router-topk", "--topk"}).given()) {
    draft.Set("job.model.top_k", 2, "the default of --moe-router-topk");
  }
  const auto own = flags.Copy("job.model.expert_ffn", {"--moe-ffn-hidden-size"});
  const std::optional<int64_t> width = own.given() ? own.value : ffn;
  const auto shared = flags.Count({"--moe-shared-expert-intermediate-size"});
  if (shared.value && width > 0) {
    const double count = static_cast<double>(*shared.value) / static_cast<double>(*width);
    draft.Set("job.model.shared_experts", std::llround(count), shared.flag + " / expert_ffn");
    if (*shared.value % *width != 0) flags.NotModelled(shared.flag, "rounded to whole experts");
  } else if (shared.given()) {
    draft.FillIn("job.model.shared_experts", shared.flag + " / expert_ffn, which are not known");
  }
  ReadExpertLayers(flags, draft);
}

}  // namespace

void ModelFlags(FlagReader& flags, Draft& draft) {
  const FlagReader::Names layers = {"--num-layers", "--encoder-num-layers"};
  if (!flags.Count(layers).given() && !flags.Count({"--hidden-size"}).given()) {
    return draft.FillIn("job.model", "no flag gives its shape; name a preset or a config.json");
  }
  flags.Require("job.model.layers", layers);
  const std::optional<int64_t> hidden = flags.Require("job.model.hidden", {"--hidden-size"});
  const std::optional<int64_t> ffn = ReadMlp(flags, hidden, draft);
  ReadAttention(flags, draft);
  ReadVocabulary(flags, draft);
  if (!flags.Has("--disable-bias-linear")) {
    draft.SetSwitch("job.model.bias", true, "no --disable-bias-linear");
  }
  ReadExperts(flags, ffn, draft);
}

}  // namespace goodputsim::scenarios
