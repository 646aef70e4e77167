// Megatron's YAML, torchtitan's TOML and accelerate's YAML, as flags.
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/toml_reader.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// As Python prints it.
std::string TextOfNode(const Node& node) {
  if (node.is_null()) return "None";
  if (node.is_scalar()) return node.text;
  const auto append = [](std::string* text, const Node& item) { *text += TextOfNode(item); };
  return absl::StrCat("[", absl::StrJoin(node.children, ", ", append), "]");
}

void Prepend(std::vector<LaunchFlag> flags, const NamedText& file, Launch& launch) {
  const int source = launch.AddSource(file.name, "key");
  for (LaunchFlag& flag : flags) flag.source = source;
  launch.flags.insert(launch.flags.begin(), flags.begin(), flags.end());
}

// A flag may be given twice, and the last counts. A key may not, so each repeat gets its line's
// number after a space, which Read takes off again.
std::string WithRepeatsNumbered(absl::string_view text) {
  std::string numbered;
  std::set<absl::string_view> seen;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const absl::string_view key = line.substr(0, line.find(':'));
    const bool is_flag =
        key != line && absl::StartsWith(absl::StripLeadingAsciiWhitespace(key), "--");
    if (!is_flag && key != line && absl::ascii_isalpha(line[0])) seen.clear();  // A new section.
    ++number;
    absl::StrAppend(&numbered, key,
                    is_flag && !seen.insert(key).second ? absl::StrCat(" ", number) : "",
                    line.substr(key.size()), "\n");
  }
  return numbered;
}

class MegatronYamlReader {
 public:
  MegatronYamlReader(const Node& root, const ImportRequest& request, Launch& launch)
      : environment_(root.Find("ENV_VARS")), request_(request), launch_(launch) {}

  void Read(const Node& section) {
    const bool has_own_section = section.Find("MODEL_ARGS") != nullptr;
    for (const Node& node : section.children) {
      const std::string name = FlagNameOf(node.key.substr(0, node.key.find(' ')));
      if (node.is_map() &&
          (name == "--model-args" || name == "--language-model" || name == "--model-parallel")) {
        Read(node);
      } else if (has_own_section) {
        flags_.push_back({.name = name, .line = node.line, .skipped = "outside MODEL_ARGS"});
      } else {
        Add(node, name, absl::EqualsIgnoreCase(section.key, "language_model"));
      }
    }
  }

  std::vector<LaunchFlag> TakeFlags() { return std::move(flags_); }

 private:
  void Add(const Node& node, const std::string& name, bool of_core) {
    const std::string value = Substituted(TextOfNode(node));
    LaunchFlag flag = FlagOfArgument(node.key, value);
    // A key with dashes is a flag already: true or nothing passes it, and false leaves it out.
    if (absl::StartsWith(node.key, "--")) {
      flag = {name};
      if (absl::EqualsIgnoreCase(value, "false")) {
        flag.skipped = "unset or at the default";
      } else if (!node.is_null() && !absl::EqualsIgnoreCase(value, "true")) {
        flag.values = {value};
      }
    }
    if (name == "--activation-func" && value == "swiglu") flag = {"--swiglu"};
    flag.line = node.line;
    flags_.push_back(flag);
    // This section goes to Megatron-Core as it is, where the groups need no switch.
    if (of_core && name == "--num-query-groups" && flag.skipped.empty()) {
      launch_.flags.push_back({"--group-query-attention"});
    }
  }

  // $NAME, ${NAME} and ${NAME:-default}, which the scripts around such files replace.
  std::string Substituted(const std::string& value) {
    absl::string_view inner = value;
    if (!absl::ConsumePrefix(&inner, "$")) return value;
    if (absl::ConsumePrefix(&inner, "{") && !absl::ConsumeSuffix(&inner, "}")) return value;
    const std::pair<std::string, std::string> parts = absl::StrSplit(inner, ":-");
    if (request_.variables.contains(parts.first)) return request_.variables.at(parts.first);
    const Node* set = environment_ != nullptr ? environment_->Find(parts.first) : nullptr;
    if (set != nullptr) return set->text;
    if (!parts.second.empty()) return parts.second;
    return launch_.run.unknowns.Mark(
        {absl::StrCat("$", Excerpt(parts.first), ", which is not set")});
  }

  const Node* environment_;
  const ImportRequest& request_;
  Launch& launch_;
  std::vector<LaunchFlag> flags_;
};

}  // namespace

void FlattenSettings(const Node& table, const std::optional<std::string>& prefix, FlagOwner owner,
                     std::vector<LaunchFlag>& flags) {
  for (const Node& node : table.children) {
    const std::string path = prefix.value_or("") + node.key;
    if (node.is_map()) {
      FlattenSettings(node, prefix ? std::optional(path + ".") : std::nullopt, owner, flags);
    } else {
      flags.push_back({FlagNameOf(path), {TextOfNode(node)}, owner, node.line});
    }
  }
}

absl::Status ReadMegatronYaml(const NamedText& file, const ImportRequest& request, Launch& launch) {
  ASSIGN_OR_RETURN(const Node root,
                   ParseYaml(WithRepeatsNumbered(Unknowns::Shown(file.text)), file.name));
  MegatronYamlReader reader(root, request, launch);
  if (root.is_map()) reader.Read(root);
  std::vector<LaunchFlag> flags = reader.TakeFlags();
  if (ToolOf(flags) != TrainingTool::kMegatron) {
    return BadInput("", file.name, ": it has no arguments of Megatron-LM, such as num_layers, at ",
                    "its top or under MODEL_ARGS or language_model. Give a file that does.");
  }
  Prepend(std::move(flags), file, launch);
  launch.tool = TrainingTool::kMegatron;
  return absl::OkStatus();
}

absl::Status ReadTorchtitanToml(const NamedText& file, Launch& launch) {
  ASSIGN_OR_RETURN(const Node root, ParseToml(Unknowns::Shown(file.text), file.name));
  std::vector<LaunchFlag> flags;
  FlattenSettings(root, "", FlagOwner::kProgram, flags);
  if (launch.tool != TrainingTool::kTorchtitan && ToolOf(flags) != TrainingTool::kTorchtitan) {
    return BadInput("", file.name, ": it has no settings of torchtitan, such as name and flavor ",
                    "under [model]. Give a file that does.");
  }
  Prepend(std::move(flags), file, launch);
  launch.tool = TrainingTool::kTorchtitan;
  return absl::OkStatus();
}

absl::Status ReadAccelerateYaml(const NamedText& file, Launch& launch) {
  ASSIGN_OR_RETURN(const Node root, ParseYaml(Unknowns::Shown(file.text), file.name));
  std::vector<LaunchFlag> flags;
  FlattenSettings(root, std::nullopt, FlagOwner::kAccelerate, flags);
  Prepend(std::move(flags), file, launch);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
