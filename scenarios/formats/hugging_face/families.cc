#include "scenarios/formats/hugging_face/families.h"

#include <array>

namespace goodputsim::scenarios {
namespace {

void ReadWindow(ConfigReader& config, schema::Model& model) {
  model.set_sliding_window(config.Count({"sliding_window"}, 0));
}

void ReadMistral(ConfigReader& config, schema::Model& model) {
  model.set_kv_heads(config.Count({"num_key_value_heads"}, 8));
  // Null means no window; a missing key means the default.
  model.set_sliding_window(config.Mentions("sliding_window") ? config.Count({"sliding_window"}, 0)
                                                             : 4096);
}

void ReadMixtral(ConfigReader& config, schema::Model& model) {
  model.set_experts(config.Count({"num_local_experts", "num_experts"}));
  model.set_top_k(config.Count({"num_experts_per_tok", "experts_per_token"}));
  ReadWindow(config, model);
}

void ReadGptOss(ConfigReader& config, schema::Model& model) {
  ReadMixtral(config, model);
  model.set_head_dim(config.Count({"head_dim"}, 64));
  model.set_full_attention_period(2);
}

void ReadQwen(ConfigReader& config, schema::Model& model) {
  if (!config.Flag({"use_sliding_window"}, false)) return;
  const int64_t full_layers = config.Count({"max_window_layers"}, 0);
  if (full_layers == 0) ReadWindow(config, model);
  if (full_layers > 0 && full_layers < model.layers()) {
    model.add_caveats("Its last layers use a sliding window, and are priced with full attention.");
  }
}

void ReadQwen3(ConfigReader& config, schema::Model& model) {
  ReadQwen(config, model);
  model.set_head_dim(config.Count({"head_dim"}, 128));
}

void ReadQwenExperts(ConfigReader& config, schema::Model& model) {
  ReadQwen(config, model);
  model.set_experts(config.Count({"num_experts", "num_local_experts"}));
  model.set_top_k(config.Count({"num_experts_per_tok"}));
  model.set_expert_ffn(config.Count({"moe_intermediate_size"}));
  model.set_expert_period(config.Count({"decoder_sparse_step"}, 1));
  const int64_t shared = config.Count({"shared_expert_intermediate_size"}, 0);
  model.set_shared_experts((shared + model.expert_ffn() / 2) / model.expert_ffn());
  if (shared % model.expert_ffn() != 0) {
    model.add_caveats("Its shared expert is rounded to a whole number of routed experts' widths.");
  }
  if (const Node* dense = config.Find({"mlp_only_layers"}); dense && !dense->children.empty()) {
    model.set_dense_layers(static_cast<int64_t>(dense->children.size()));
    model.add_caveats("Its mlp_only_layers are taken to be the leading layers.");
  }
}

void ReadDeepSeekExperts(ConfigReader& config, schema::Model& model) {
  if (config.Count({"num_nextn_predict_layers"}, 0) > 0) {
    model.add_caveats("Its multi-token prediction layers are left out.");
  }
  model.set_experts(config.Count({"n_routed_experts"}, 0));
  if (model.experts() == 0) return;
  model.set_top_k(config.Count({"num_experts_per_tok"}));
  model.set_expert_ffn(config.Count({"moe_intermediate_size"}));
  model.set_shared_experts(config.Count({"n_shared_experts"}, 0));
  model.set_dense_layers(config.Count({"first_k_dense_replace"}, 0));
  model.set_expert_period(config.Count({"moe_layer_freq"}, 1));
}

void ReadDeepSeek(ConfigReader& config, schema::Model& model) {
  ReadDeepSeekExperts(config, model);
  schema::LatentAttention& latent = *model.mutable_latent_attention();
  latent.set_q_rank(config.Count({"q_lora_rank"}, 0));
  latent.set_kv_rank(config.Count({"kv_lora_rank"}));
  latent.set_rope_dim(config.Count({"qk_rope_head_dim"}));
  latent.set_v_head_dim(config.Count({"v_head_dim"}));
  model.set_head_dim(config.Count({"qk_nope_head_dim"}) + latent.rope_dim());
  model.set_kv_heads(model.heads());
}

void ReadGemma(ConfigReader& config, schema::Model& model) {
  model.set_head_dim(config.Count({"head_dim"}, 256));
}

void ReadGemma2(ConfigReader& config, schema::Model& model) {
  ReadGemma(config, model);
  model.set_kv_heads(config.Count({"num_key_value_heads"}, 4));
  model.set_sliding_window(config.Count({"sliding_window"}, 4096));
  model.set_full_attention_period(2);
}

void ReadGemma3(ConfigReader& config, schema::Model& model) {
  ReadGemma2(config, model);
  model.set_full_attention_period(
      config.Count({"sliding_window_pattern", "_sliding_window_pattern"}, 6));
}

void ReadGpt2(ConfigReader& config, schema::Model& model) {
  model.set_learned_positions(config.Count({"n_positions", "max_position_embeddings"}, 1024));
}

void ReadBigCode(ConfigReader& config, schema::Model& model) {
  ReadGpt2(config, model);
  if (config.Flag({"multi_query"}, true)) model.set_kv_heads(1);
}

void ReadOpt(ConfigReader& config, schema::Model& model) {
  // OPT's table has two more rows than positions.
  model.set_learned_positions(config.Count({"max_position_embeddings"}, 2048) + 2);
  model.set_bias(config.Flag({"enable_bias"}, true));
  if (config.Count({"word_embed_proj_dim"}, model.hidden()) != model.hidden()) {
    model.add_caveats("Its embedding is narrower than its layers, and is counted at their width.");
  }
}

void ReadFalcon(ConfigReader& config, schema::Model& model) {
  model.set_bias(config.Flag({"bias"}, false));
  const bool grouped = config.Flag({"new_decoder_architecture"}, config.Mentions("n_head_kv"));
  if (grouped) {
    model.set_kv_heads(config.Count({"num_kv_heads", "n_head_kv"}, model.heads()));
  } else {
    model.set_kv_heads(config.Flag({"multi_query"}, true) ? 1 : model.heads());
  }
}

constexpr Family Gated(absl::string_view type, decltype(Family::read_more) read_more = nullptr) {
  return {.model_type = type, .read_more = read_more};
}

constexpr Family GatedAndTied(absl::string_view type, int64_t vocab,
                              decltype(Family::read_more) read_more = nullptr) {
  return {.model_type = type, .tied_embeddings = true, .vocab = vocab, .read_more = read_more};
}

// Two matrices in the MLP, and biases.
constexpr Family Classic(absl::string_view type, bool tied,
                         decltype(Family::read_more) read_more = nullptr) {
  return {type, /*gated_mlp=*/false, tied, /*bias=*/true, /*vocab=*/0, read_more};
}

constexpr std::array kFamilies = {
    Classic("bloom", /*tied=*/true),
    GatedAndTied("cohere", 256000),
    Gated("deepseek", ReadDeepSeekExperts),
    Gated("deepseek_v2", ReadDeepSeek),
    Gated("deepseek_v3", ReadDeepSeek),
    Classic("falcon", /*tied=*/true, ReadFalcon),
    GatedAndTied("gemma", 256000, ReadGemma),
    GatedAndTied("gemma2", 256000, ReadGemma2),
    GatedAndTied("gemma3_text", 262208, ReadGemma3),
    Gated("glm4_moe", ReadDeepSeekExperts),
    Classic("gpt2", /*tied=*/true, ReadGpt2),
    Classic("gpt_bigcode", /*tied=*/true, ReadBigCode),
    Classic("gpt_neox", /*tied=*/false),
    Family{.model_type = "gpt_oss", .bias = true, .read_more = ReadGptOss},
    Classic("gptj", /*tied=*/false),
    Gated("granite"),
    Gated("kimi_k2", ReadDeepSeek),
    Gated("llama"),
    Gated("ministral", ReadMistral),
    Gated("mistral", ReadMistral),
    Gated("mixtral", ReadMixtral),
    Family{.model_type = "nemotron", .gated_mlp = false},
    Gated("olmo"),
    Gated("olmo2"),
    Gated("olmoe", ReadMixtral),
    Classic("opt", /*tied=*/true, ReadOpt),
    Classic("phi", /*tied=*/false),
    Gated("phi3", ReadWindow),
    Gated("phimoe", ReadMixtral),
    Gated("qwen2", ReadQwen),
    Gated("qwen2_moe", ReadQwenExperts),
    Gated("qwen3", ReadQwen3),
    Gated("qwen3_moe", ReadQwenExperts),
    Classic("refinedweb", /*tied=*/true, ReadFalcon),
    Classic("refinedwebmodel", /*tied=*/true, ReadFalcon),
    Gated("stablelm"),
    Classic("starcoder2", /*tied=*/true, ReadWindow),
};

}  // namespace

std::span<const Family> Families() { return kFamilies; }

}  // namespace goodputsim::scenarios
