// The keys of recurrent layers, and of the patterns that mix them with attention.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/hugging_face/parts.h"

namespace goodputsim::scenarios::config_parts {
namespace {

using workloads::Mixer;
using workloads::MlpKind;

// A layer of Nemotron-H is a mixer or an MLP, never both.
struct NemotronLayer {
  std::array<absl::string_view, 3> names;
  Mixer mixer;
  MlpKind mlp;
};

constexpr std::array<NemotronLayer, 4> kNemotronLayers = {{
    {{"M", "mamba", "linear_attention"}, Mixer::kMamba, MlpKind::kNone},
    {{"E", "moe", "moe"}, Mixer::kNone, MlpKind::kExperts},
    {{"*", "attention", "full_attention"}, Mixer::kFull, MlpKind::kNone},
    {{"-", "mlp", "mlp"}, Mixer::kNone, MlpKind::kDense},
}};

void ReadMamba(ModelDraft& draft) {
  ConfigReader& config = draft.config;
  schema::Mamba& mamba = *draft.model.mutable_mamba();
  mamba.set_heads(config.Count({"mamba_num_heads", "mamba_n_heads", "num_heads"}));
  const int64_t width = config.Count({"mamba_expand", "expand"}, 2) * draft.model.hidden();
  const ConfigReader::Names head_dim = {"mamba_head_dim", "mamba_d_head"};
  const int64_t even = std::max<int64_t>(1, width / mamba.heads());
  mamba.set_head_dim(config.Word(head_dim) == "auto" ? even : config.Count(head_dim, even));
  mamba.set_state(config.Count({"ssm_state_size", "mamba_d_state", "state_size"}));
  mamba.set_groups(config.Count({"mamba_n_groups", "n_groups"}));
  mamba.set_conv(config.Count({"mamba_d_conv", "conv_kernel"}, 4));
  mamba.set_chunk(config.Count({"mamba_chunk_size", "chunk_size"}));
}

}  // namespace

void GatedDeltaNet(ModelDraft& draft) {
  ConfigReader& config = draft.config;
  schema::LinearAttention& linear = *draft.model.mutable_linear_attention();
  linear.set_key_heads(config.Count({"linear_num_key_heads"}));
  linear.set_value_heads(config.Count({"linear_num_value_heads"}));
  linear.set_key_head_dim(config.Count({"linear_key_head_dim"}, 128));
  linear.set_value_head_dim(config.Count({"linear_value_head_dim"}, 128));
  linear.set_conv(config.Count({"linear_conv_kernel_dim"}, 4));
  const int64_t period = config.Count({"full_attention_interval"}, 4);
  draft.SetMixer(Mixer::kLinear, [&](int64_t layer) { return (layer + 1) % period != 0; });
  draft.model.set_attention_gate(config.Flag({"attn_output_gate"}, true));
}

void NemotronH(ModelDraft& draft) {
  ConfigReader& config = draft.config;
  ReadMamba(draft);
  const Node* pattern =
      config.Find({"layers_block_type", "layer_types", "hybrid_override_pattern"});
  std::vector<std::string> names;
  if (pattern != nullptr && pattern->is_list()) {
    for (const Node& entry : pattern->children) names.push_back(entry.text);
  } else {
    for (const char letter : pattern != nullptr ? Trim(pattern->text) : "ME*-") {
      names.emplace_back(1, letter);
    }
  }
  if (config.Find({"num_hidden_layers"}) != nullptr && std::ssize(names) != draft.model.layers()) {
    config.Fail(
        pattern,
        absl::StrCat(pattern != nullptr ? "it has " : "the default pattern has ", names.size(),
                     " layers, and num_hidden_layers is ", draft.model.layers(),
                     ". Give a hybrid_override_pattern with ", "one letter for each."));
  }
  config.DropDefault("num_hidden_layers");
  draft.SetLayers(std::ssize(names));
  for (int64_t layer = 0; layer < draft.model.layers() && config.status().ok(); ++layer) {
    const auto kind = std::ranges::find_if(kNemotronLayers, [&](const NemotronLayer& each) {
      return std::ranges::count(each.names, names[layer]) > 0;
    });
    if (kind == kNemotronLayers.end()) {
      config.Fail(pattern, absl::StrCat("\"", Excerpt(names[layer]),
                                        "\" layers are not modelled. Use M, E, * or -."));
      return;
    }
    draft.mixers[layer] = kind->mixer;
    draft.mlps[layer] = kind->mlp;
  }
}

void Bamba(ModelDraft& draft) {
  GraniteHybrid(draft);
  if (const Node* list = draft.config.List({"attn_layer_indices"})) {
    draft.SetMixer(Mixer::kFull, ListedLayers(*list, draft));
  }
}

void GraniteHybrid(ModelDraft& draft) {
  ReadMamba(draft);
  std::ranges::fill(draft.mixers, Mixer::kMamba);
  // Without experts, the shared MLP is all that there is.
  const int64_t shared = draft.config.Count({"shared_intermediate_size"}, 0);
  if (shared > 0) draft.model.set_ffn(shared);
}

void Mamba2(ModelDraft& draft) {
  ReadMamba(draft);
  schema::Model& model = draft.model;
  model.mutable_mamba()->set_head_dim(draft.config.Count({"head_dim"}));
  model.set_heads(model.mamba().heads());
  model.set_head_dim(model.mamba().head_dim());
  std::ranges::fill(draft.mixers, Mixer::kMamba);
  std::ranges::fill(draft.mlps, MlpKind::kNone);
}

}  // namespace goodputsim::scenarios::config_parts
