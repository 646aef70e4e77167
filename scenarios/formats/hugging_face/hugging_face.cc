#include "scenarios/formats/hugging_face/hugging_face.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/hugging_face/config_reader.h"
#include "scenarios/formats/hugging_face/families.h"
#include "scenarios/schema/options.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kWriteAMap[] =
    " Or give job.model as a map: {layers, hidden, ffn, heads, kv_heads, vocab, gated_mlp, ...}.";

const Family* FindFamily(ConfigReader& config) {
  const Node* type = config.Find({"model_type"});
  if (type == nullptr) {
    config.Fail(nullptr, absl::StrCat("model_type is missing, so the family is unknown. Give a ",
                                      "Hugging Face config.json.", kWriteAMap));
    return nullptr;
  }
  std::vector<std::string> known;
  for (const Family& family : Families()) {
    if (family.model_type == absl::AsciiStrToLower(Trim(type->text))) return &family;
    known.emplace_back(family.model_type);
  }
  config.Fail(type, absl::StrCat("the family \"", Excerpt(type->text), "\" is unknown.",
                                 SuggestOrList(type->text, known), kWriteAMap));
  return nullptr;
}

void ReadSharedKeys(const Family& family, ConfigReader& config, schema::Model& model) {
  model.set_layers(config.Count({"num_hidden_layers", "n_layer", "num_layers"}));
  model.set_hidden(config.Count({"hidden_size", "n_embd", "n_embed"}));
  // The smaller Gemma 3 configs leave out whatever equals the default.
  const bool has_default_heads = family.model_type == "gemma3_text";
  model.set_heads(config.Count({"num_attention_heads", "n_head"},
                               has_default_heads ? std::optional<int64_t>(8) : std::nullopt));
  model.set_kv_heads(config.Count({"num_key_value_heads"}, model.heads()));
  if (config.Find({"head_dim"}) != nullptr) model.set_head_dim(config.Count({"head_dim"}));
  model.set_ffn(config.Count({"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"},
                             family.gated_mlp ? std::nullopt : std::optional(4 * model.hidden())));
  model.set_vocab(
      config.Count({"vocab_size"}, family.vocab > 0 ? std::optional(family.vocab) : std::nullopt));
  model.set_gated_mlp(family.gated_mlp);
  model.set_tied_embeddings(config.Flag({"tie_word_embeddings"}, family.tied_embeddings));
  model.set_bias(family.bias);
}

// Newer configs list each layer's attention, which overrules the family's pattern.
void ReadLayerTypes(ConfigReader& config, schema::Model& model) {
  const Node* types = config.Find({"layer_types"});
  if (types == nullptr || types->children.empty()) return;
  std::vector<bool> full;
  for (const Node& type : types->children) {
    if (type.text != "full_attention" && type.text != "sliding_attention") {
      config.Fail(types, absl::StrCat("\"", Excerpt(type.text), "\" layers are not modelled."));
    }
    full.push_back(type.text == "full_attention");
  }
  const auto layers = static_cast<int64_t>(full.size());
  const int64_t full_layers = std::count(full.begin(), full.end(), true);
  model.set_sliding_window(full_layers == layers ? 0 : config.Count({"sliding_window"}));
  const int64_t first = std::find(full.begin(), full.end(), true) - full.begin() + 1;
  model.set_full_attention_period(full_layers == 0 || full_layers == layers ? 0 : first);
  if (full_layers > 0 && layers / first != full_layers) {
    model.set_full_attention_period(layers / full_layers);
    model.add_caveats("Its layers with full attention are spread evenly, not as listed.");
  }
}

// The loader checks these ranges for a map, but does not see a config's keys.
absl::Status CheckRanges(const google::protobuf::Message& message) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() != nullptr) {
      RETURN_IF_ERROR(CheckRanges(message.GetReflection()->GetMessage(message, field)));
    }
    if (field->cpp_type() != google::protobuf::FieldDescriptor::CPPTYPE_INT64) continue;
    const auto most = static_cast<int64_t>(field->options().GetExtension(schema::key).max());
    const int64_t value = message.GetReflection()->GetInt64(message, field);
    if (value > most) return BadInput(field->name(), value, " is above the limit of ", most, ".");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<schema::Model> ParseHuggingFaceConfig(absl::string_view text,
                                                     absl::string_view source) {
  ASSIGN_OR_RETURN(const Node root, ParseJson(text, source));
  if (!root.is_map()) {
    return BadInput("", source, ": a Hugging Face config is a JSON object, and this is not one.");
  }
  schema::Model model;
  const Node* nested = root.Find("text_config");
  const bool multimodal = nested != nullptr && nested->is_map();
  if (multimodal) model.add_caveats("Only its text model is counted.");
  ConfigReader config(multimodal ? *nested : root, std::string(source));
  const Family* family = FindFamily(config);
  if (family == nullptr) return config.status();
  model.set_name(std::string(family->model_type));
  ReadSharedKeys(*family, config, model);
  if (family->read_more != nullptr) family->read_more(config, model);
  ReadLayerTypes(config, model);
  if (model.experts() == 0 &&
      config.Count({"num_local_experts", "num_experts", "n_routed_experts"}, 0) > 1) {
    config.Fail(nullptr, absl::StrCat("it has experts, which the family ", family->model_type,
                                      " does not. Correct model_type.", kWriteAMap));
  }
  RETURN_IF_ERROR(config.status());

  absl::Status shape = CheckRanges(model);
  if (shape.ok()) shape = ResolveModel(model);
  if (!shape.ok()) return BadInput("", source, ": ", KeyOf(shape), ": ", shape.message());
  return model;
}

absl::StatusOr<schema::Model> ReadHuggingFaceConfig(const std::string& path) {
  const std::string file =
      Files().IsFolder(path) ? (std::filesystem::path(path) / "config.json").string() : path;
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file));
  return ParseHuggingFaceConfig(text, NameOfFile(file));
}

}  // namespace goodputsim::scenarios
