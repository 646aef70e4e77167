// Configs written here from the models' published sizes, against their checkpoints' counts.
#include "scenarios/formats/hugging_face/hugging_face.h"

#include <tuple>

#include "scenarios/files/model_shape.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

TEST(HuggingFace, FamiliesHaveTheirPublishedParameters) {
  const std::pair<const char*, double> configs[] = {
      {R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12, "n_inner": null,
           "n_positions": 1024, "vocab_size": 50257})",
       124'439'808},
      {R"({"model_type": "gpt_neox", "num_hidden_layers": 44, "hidden_size": 6144,
           "num_attention_heads": 64, "intermediate_size": 24576, "vocab_size": 50432})",
       20'554'567'680},
      {R"({"model_type": "bloom", "n_layer": 70, "n_embed": 14336, "num_attention_heads": 112,
           "vocab_size": 250880})",
       176'247'271'424},
      {R"({"model_type": "mistral", "num_hidden_layers": 32, "hidden_size": 4096,
           "num_attention_heads": 32, "intermediate_size": 14336, "vocab_size": 32000})",
       7'241'732'096},
      {R"({"model_type": "gemma2", "num_hidden_layers": 42, "hidden_size": 3584,
           "num_attention_heads": 16, "num_key_value_heads": 8, "intermediate_size": 14336})",
       9'241'705'984},
      {R"({"model_type": "phi", "num_hidden_layers": 32, "hidden_size": 2560,
           "num_attention_heads": 32, "intermediate_size": 10240, "vocab_size": 51200})",
       2'779'683'840},
      {R"({"model_type": "phi3", "num_hidden_layers": 32, "hidden_size": 3072,
           "num_attention_heads": 32, "intermediate_size": 8192, "vocab_size": 32064})",
       3'821'079'552}};
  for (const auto& [config, parameters] : configs) {
    const absl::StatusOr<schema::Model> model = ParseHuggingFaceConfig(config, "config.json");
    ASSERT_TRUE(model.ok()) << model.status();
    EXPECT_NEAR(workloads::Parameters(TransformerOf(*model)) / parameters, 1, 0.001) << config;
  }
}

TEST(HuggingFace, NothingIsGuessed) {
  const std::string sizes = R"("num_hidden_layers": 2, "hidden_size": 64, "vocab_size": 9, )"
                            R"("num_attention_heads": 4, "intermediate_size": 128)";
  const std::pair<std::string, const char*> cases[] = {
      {"{" + sizes + "}", "model_type is missing"},
      {R"({"model_type": "mamba", )" + sizes + "}", "\"mamba\" is unknown"},
      {R"({"model_type": "llama", "num_experts": 8, )" + sizes + "}", "it has experts"},
      {R"({"model_type": "mixtral", )" + sizes + "}", "num_local_experts"},
      {R"({"model_type": "llama", "layer_types": ["linear_attention"], )" + sizes + "}",
       "not modelled"},
      {R"({"model_type": "llama", "num_key_value_heads": 3, )" + sizes + "}", "Use 2 or 4"},
      {R"({"model_type": "llama", "head_dim": -1, )" + sizes + "}", "head_dim"},
      {"[]", "JSON object"}};
  for (const auto& [config, message] : cases) {
    const absl::Status status = ParseHuggingFaceConfig(config, "config.json").status();
    EXPECT_TRUE(Says(status.message(), message));
    EXPECT_TRUE(Says(status.message(), "config.json"));
  }
}

TEST(ModelPresets, HaveTheirPublishedParameters) {
  const std::tuple<const char*, double, double> presets[] = {
      {"llama3-8b", 8.030e9, 8.030e9},     {"llama3-70b", 70.55e9, 70.55e9},
      {"llama3-405b", 405.85e9, 405.85e9}, {"gpt3-175b", 174.6e9, 174.6e9},
      {"mixtral-8x7b", 46.70e9, 12.88e9},  {"mixtral-8x22b", 140.6e9, 39.15e9},
      {"qwen3-30b-a3b", 30.53e9, 3.353e9}, {"qwen3-235b-a22b", 235.1e9, 22.19e9},
      {"deepseek-v3", 671.0e9, 37.55e9}};
  for (const auto& [name, all, active] : presets) {
    schema::Model model = ParseSection<schema::Model>(name, "model").value();
    ASSERT_TRUE(ResolveModel(model).ok());
    EXPECT_NEAR(workloads::Parameters(TransformerOf(model)) / all, 1, 0.001) << name;
    EXPECT_NEAR(workloads::ActiveParameters(TransformerOf(model)) / active, 1, 0.001) << name;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
