// A server names its model by a folder or by a name on the Hugging Face Hub. The folder's
// config.json is best. Failing that, the name may tell a preset and a precision.
#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/file_source.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

// Words, of which a normalised text must hold any, and what that means. The first that fits counts.
using NameMeaning = std::pair<absl::string_view, const char*>;

constexpr NameMeaning kPresetsByName[] = {
    {"_nemotron_ _eagle _vision_ _vl_ _omni_ _deepseek_v3_2_ _deepseek_r1_distill_qwen_ "
     "_deepseek_r1_0528_qwen _lite_",
     nullptr},
    {"_llama_3_8b_ _llama_3_1_8b_ _llama3_8b_ _llama3_1_8b_ _distill_llama_8b_", "llama3-8b"},
    {"_llama_3_70b_ _llama_3_1_70b_ _llama_3_3_70b_ _llama3_70b_ _llama3_1_70b_ _llama3_3_70b_ "
     "_distill_llama_70b_",
     "llama3-70b"},
    {"_llama_3_1_405b_ _llama3_1_405b_ _llama3_405b_", "llama3-405b"},
    {"_distill", nullptr},
    {"_deepseek_v3_ _deepseek_r1_", "deepseek-v3"},
    {"_mixtral_8x7b_", "mixtral-8x7b"},
    {"_mixtral_8x22b_", "mixtral-8x22b"},
    {"_qwen3_235b_a22b_", "qwen3-235b-a22b"},
    {"_qwen3_30b_a3b_", "qwen3-30b-a3b"}};

constexpr NameMeaning kWidthsByName[] = {{"fp4", "fp4"},
                                         {"int4 w4a 4bit _nf4_", "int4"},
                                         {"fp8", "fp8"},
                                         {"int8 w8a 8bit", "int8"},
                                         {"bf16 bfloat16", "bf16"},
                                         {"fp16 float16 _half_", "fp16"}};
// What these methods and models come in, unless something says otherwise.
constexpr NameMeaning kUsualWidths[] = {{"awq gptq _marlin_ bitsandbytes _bnb_ wna16", "int4"},
                                        {"_distill _qwen", nullptr},
                                        {"_deepseek_v3_ _deepseek_r1_ _kimi_k2_instruct_", "fp8"},
                                        {"_gpt_oss_", "fp4"}};

const char* MeaningOfName(std::span<const NameMeaning> table, absl::string_view name) {
  const std::string text = absl::StrCat("_", NormaliseName(name), "_");
  for (const auto& [words, meaning] : table) {
    for (const absl::string_view word : absl::StrSplit(words, ' ')) {
      if (absl::StrContains(text, word)) return meaning;
    }
  }
  return nullptr;
}

// The last part of a path, or in the Hub's cache the part before "snapshots".
std::string ShortModelName(absl::string_view path) {
  path = absl::StripSuffix(path.substr(0, path.find("/snapshots/")), "/");
  return std::string(path.substr(path.rfind('/') + 1));
}

// The width that quantization_config gives the weights. nullptr if it tells none.
const char* WidthInConfig(const Node& section) {
  std::vector<LaunchFlag> keys;
  FlattenSettings(section, "", FlagOwner::kProgram, keys);
  const auto value = [&](absl::string_view ending) {
    const auto found = std::ranges::find_if(
        keys, [&](const LaunchFlag& key) { return absl::EndsWith(key.name, ending); });
    return found == keys.end() ? std::string() : found->values[0];
  };
  if (const std::string bits = value("--bits") + value(".weights.num-bits"); !bits.empty()) {
    return MeaningOfName(kWidthsByName, (value(".weights.type") == "float" ? "fp" : "int") + bits);
  }
  if (value("--load-in-4bit") == "true") return "int4";
  if (value("--load-in-8bit") == "true") return "int8";
  return MeaningOfName(kWidthsByName, value("--quant-algo") + " " + value("--quant-method"));
}

class ServedModelReader {
 public:
  ServedModelReader(FlagReader& flags, const ImportRequest& request, Draft& draft)
      : flags_(flags), request_(request), draft_(draft), path_(flags.Text({"--model"})) {
    // Of "$MODELS/Llama-3.1-8B", the known end will do.
    if (const LaunchFlag* flag = flags.Find({"--model"}, 1); flag && !flag->values.empty()) {
      shown_ = Unknowns::Shown(flag->values[0]);
    }
    name_ = ShortModelName(shown_);
  }

  // The value of serving.model, or "".
  std::string ReadShape() {
    const std::string key = "serving.model";
    std::optional<std::string> given = SettingOf(request_, key);
    if (!given) given = SettingOf(request_, key + ".extends");
    if (given) {
      FindConfig(Files().IsFolder(*given) ? *given + "/config.json" : *given);
      if (SettingOf(request_, key)) draft_.FillIn(key, "its place, which the setting takes");
      return *given;
    }
    if (!shown_.empty() &&
        FindConfig(absl::StrCat(absl::StripSuffix(shown_, "/"), "/config.json"))) {
      std::error_code error;
      const std::filesystem::path file = std::filesystem::absolute(config_name_, error);
      std::string value = QuoteForYaml(file.lexically_normal().string());
      if (file.parent_path().filename() != name_) {
        draft_.Unresolved(
            absl::StrCat(Excerpt(config_name_), " was taken to be the config of ", Excerpt(name_)));
      }
      draft_.Set(key, value, "--model");
      return value;
    }
    if (const char* preset = MeaningOfName(kPresetsByName, name_)) {
      draft_.Set(key, preset, "the shape of " + Excerpt(name_));
      return preset;
    }
    draft_.FillIn(key, path_.value ? "name a preset or the config.json of " + Excerpt(shown_)
                       : path_.given()
                           ? path_.problem
                           : "the command names no model; name a preset or a config.json");
    return "";
  }

  void ReadPrecision() {
    const std::string key = "serving.precision";
    const std::string method = flags_.Word({"--quantization"}, "none");
    const char* type = MeaningOfName(kWidthsByName, flags_.Word({"--dtype"}, "auto"));
    if (absl::StrContains(flags_.Word({"--dtype"}, "auto"), "float") && type == nullptr) {
      flags_.NotModelled("--dtype", "memory and time", "weights have at most 16 bits");
    }
    const Node* section = config_ ? config_->Find("quantization_config") : nullptr;
    const char* stored = section != nullptr ? WidthInConfig(*section) : nullptr;
    const char* named = MeaningOfName(kWidthsByName, name_);
    if (named == nullptr) named = MeaningOfName(kUsualWidths, absl::StrCat(method, " ", name_));
    if (named != nullptr && absl::EndsWith(named, "16") && type != nullptr) named = type;
    if (const char* stated = MeaningOfName(kWidthsByName, method)) {
      draft_.Set(key, stated, "--quantization");
    } else if (stored != nullptr) {
      draft_.Set(key, stored, "the model's quantization_config");
    } else if (named != nullptr) {
      draft_.Assume(key, named,
                    absl::StrCat("by the name ", Excerpt(name_),
                                 method == "none" ? "" : " and --quantization"));
    } else if (method != "none" || section != nullptr) {
      draft_.FillIn(key, "the model is quantised, but nothing says to how many bits");
    } else if (type != nullptr) {
      draft_.Set(key, type, "--dtype");
    } else if (!config_ && MeaningOfName(kPresetsByName, name_) == nullptr) {
      draft_.Assume(key, "bf16", "neither a flag nor the model's name says otherwise");
    }
    const std::string names = absl::AsciiStrToLower(method + name_);
    if (absl::StrContains(names, "w4a8") || absl::StrContains(names, "w4afp8") ||
        (absl::StrContains(names, "w8a8") && !absl::StrContains(names, "fp8"))) {
      draft_.NotModelled("arithmetic in 8 bits", "time", "int8 and int4 compute in 16 bits");
    }
  }

  void ReadKvPrecision() {
    const std::string type = flags_.Word({"--kv-cache-dtype"}, "auto");
    if (const char* width = MeaningOfName(kWidthsByName, type)) {
      draft_.Set("serving.kv_precision", width, "--kv-cache-dtype");
    } else if (type != "auto") {
      flags_.NotModelled("--kv-cache-dtype", "memory and time", "see serving.kv_precision");
    } else if (absl::StartsWith(shown_, "nvidia/") || absl::EndsWith(name_, "-KV")) {
      draft_.Unresolved(absl::StrCat("the files of ", Excerpt(name_), " may ask for keys and ",
                                     "values in 8 bits; if so, set serving.kv_precision"));
    }
  }

 private:
  bool FindConfig(const std::string& path) {
    const std::optional<NamedText> file =
        request_.find_file ? request_.find_file(path) : std::nullopt;
    if (!file) return false;
    absl::StatusOr<Node> config = ParseJson(file->text, file->name, kMaxDocumentValues);
    if (!config.ok() || config->Find("model_type") == nullptr) return false;
    config_ = *std::move(config);
    config_name_ = file->name;
    return true;
  }

  FlagReader& flags_;
  const ImportRequest& request_;
  Draft& draft_;
  FlagReader::Reading<std::string> path_;
  std::string shown_;
  std::string name_;
  std::optional<Node> config_;
  std::string config_name_;
};

}  // namespace

std::optional<bool> ServedModel(FlagReader& flags, const ImportRequest& request, Draft& draft) {
  ServedModelReader reader(flags, request, draft);
  const std::string value = reader.ReadShape();
  reader.ReadPrecision();
  reader.ReadKvPrecision();
  if (value.empty()) return std::nullopt;
  const absl::StatusOr<schema::Model> model = ParseSection<schema::Model>(value, "model");
  return model.ok() ? std::optional(model->experts() > 0) : std::nullopt;
}

}  // namespace goodputsim::scenarios
