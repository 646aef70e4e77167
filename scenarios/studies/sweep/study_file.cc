#include "scenarios/studies/sweep/study_file.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/schema/version.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/values.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<Node> ReadYamlFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxDocumentBytes));
  return ParseYaml(text, path);
}

std::string AbsoluteFolder(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::absolute(folder / ".", error).lexically_normal().string();
}

// As --set would take it.
std::string SettingText(const Node& value) {
  if (value.is_null()) return "null";
  return value.is_scalar() ? value.text : std::string(Trim(ToJson(value, JsonStyle::kOneLine)));
}

absl::StatusOr<const Metric*> MetricNamed(absl::string_view name) {
  if (const Metric* metric = FindMetric(name)) return metric;
  return BadInput("", "there is no figure ", Excerpt(name), " to rank by.",
                  SuggestOrList(name, MetricNames()));
}

class StudyReader {
 public:
  explicit StudyReader(const std::string& path)
      : path_(path), folder_(AbsoluteFolder(std::filesystem::path(path).parent_path())) {}

  absl::StatusOr<schema::Study> Read(const Node& root) {
    // A newer file may well have keys that are unknown here, so its format comes first.
    if (const Node* format = root.Find("format")) RETURN_IF_ERROR(CheckFormat(*format));
    const Node* scenario = root.Find("scenario");
    if (scenario == nullptr) {
      return BadInput("", path_, ": the study has no scenario. Add `scenario: FILE`, or the name ",
                      "of an example.");
    }
    RETURN_IF_ERROR(ReadScenario(*scenario));
    for (const Node& entry : root.children) RETURN_IF_ERROR(ReadEntry(entry));
    *study_.mutable_base() = base_.written();
    return std::move(study_);
  }

 private:
  std::string PlaceOf(const Node& node) const { return absl::StrCat(path_, ":", node.line); }

  template <typename... Pieces>
  absl::Status Refuse(const Node& node, const Pieces&... message) const {
    return BadInput("", PlaceOf(node), ": ", Excerpt(node.key), ": ", message...);
  }
  absl::Status At(const Node& node, const absl::Status& status) const {
    return status.ok() ? status : Refuse(node, status.message());
  }

  absl::Status CheckFormat(const Node& format) const {
    const absl::StatusOr<int64_t> number = ParseInteger(format.text);
    RETURN_IF_ERROR(At(format, number.status()));
    if (*number >= 1 && *number <= kFormatVersion) return absl::OkStatus();
    return Refuse(format, "goodputsim ", kVersion, " reads format ", kFormatVersion, ", not ",
                  *number, ". Use a newer goodputsim.");
  }

  absl::Status ReadScenario(const Node& scenario) {
    if (!scenario.is_scalar()) return Refuse(scenario, "give a file, or the name of an example.");
    const std::string file = (std::filesystem::path(path_).parent_path() / scenario.text).string();
    const bool exists = Files().Has(file);
    const bool example = !exists && FindInCatalog(kExampleKind, scenario.text) != nullptr;
    absl::StatusOr<ScenarioDocument> base =
        ScenarioDocument::FromFile(example ? scenario.text : file);
    if (!base.ok()) return exists ? base.status() : At(scenario, base.status());
    base_ = *std::move(base);
    return absl::OkStatus();
  }

  absl::Status ReadEntry(const Node& entry) {
    const std::string key = NormaliseName(entry.key);
    if (key == "format" || key == "scenario") return absl::OkStatus();
    if (key == "set" || key == "vary" || key == "paired") {
      if (!entry.is_map()) return Refuse(entry, "give a map, such as {cluster.nodes: ...}.");
      for (const Node& child : entry.children) {
        RETURN_IF_ERROR(key == "set" ? ReadSetting(child) : ReadVaried(child, "", key == "paired"));
      }
      return absl::OkStatus();
    }
    if (key == "pareto") {
      std::vector<std::string> names;
      for (const Node& item : entry.children) names.push_back(item.text);
      return At(entry,
                SetParetoMetrics(entry.is_list() ? absl::StrJoin(names, ",") : entry.text, study_));
    }
    if (key != "name" && key != "objective") {
      return BadInput("", PlaceOf(entry), ": unknown key ", Excerpt(entry.key), " in a study.",
                      SuggestOrList(entry.key, {"format", "name", "scenario", "set", "vary",
                                                "paired", "objective", "pareto"}));
    }
    if (!entry.is_scalar()) return Refuse(entry, "give one value.");
    if (key == "objective") return At(entry, SetObjective(entry.text, study_));
    study_.set_name(entry.text);
    return absl::OkStatus();
  }

  absl::Status ReadSetting(const Node& setting) {
    return base_.Apply({{setting.key, SettingText(setting), PlaceOf(setting), folder_}});
  }

  // A path may be written with dots, or as maps within maps.
  absl::Status ReadVaried(const Node& node, const std::string& section, bool paired) {
    const std::string path = JoinKey(section, node.key);
    if (node.is_map()) {
      for (const Node& child : node.children) RETURN_IF_ERROR(ReadVaried(child, path, paired));
      return absl::OkStatus();
    }
    schema::Study::Varied& varied = *study_.add_varied();
    varied.set_path(path);
    varied.set_paired(paired);
    varied.set_folder(folder_);
    const auto add = [&](const absl::StatusOr<std::vector<std::string>>& values) {
      if (values.ok()) varied.mutable_values()->Add(values->begin(), values->end());
      return At(node, values.status());
    };
    if (node.is_scalar()) RETURN_IF_ERROR(add(ParseValues(path, node.text)));
    for (const Node& item : node.children) {
      RETURN_IF_ERROR(add(ExpandRange(path, SettingText(item))));
      if (varied.values_size() > kMaxSweepPoints) return Refuse(node, "it has too many values.");
    }
    if (varied.values().empty())
      return Refuse(node, "give a list such as [1, 2], or a range A..B.");
    return CheckSomeValueLoads(varied, PlaceOf(node));
  }

  // Only here is the line of a misspelt key still known.
  absl::Status CheckSomeValueLoads(const schema::Study::Varied& varied, const std::string& place) {
    absl::Status first;
    for (const std::string& value : varied.values()) {
      ScenarioDocument trial = base_;
      // A key may lie within a section that an earlier one brings in.
      for (const Setting& earlier : loadable_) trial.Apply({earlier}).IgnoreError();
      const Setting setting = {varied.path(), value, place, folder_};
      const absl::Status status = trial.Apply({setting});
      if (status.ok()) {
        loadable_.push_back(setting);
        return status;
      }
      first.Update(status);
    }
    return first;
  }

  std::string path_;
  std::string folder_;
  ScenarioDocument base_;
  std::vector<Setting> loadable_;
  schema::Study study_;
};

}  // namespace

bool IsStudyFile(const std::string& path) {
  if (!Files().IsFile(path)) return false;
  const absl::StatusOr<Node> root = ReadYamlFile(path);
  if (!root.ok() || !root->is_map()) return false;
  // A result has a `scenario` too, but as a map.
  const Node* scenario = root->Find("scenario");
  return root->Find("vary") != nullptr || root->Find("paired") != nullptr ||
         (scenario != nullptr && scenario->is_scalar());
}

absl::StatusOr<schema::Study> ReadStudyFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Node root, ReadYamlFile(path));
  return StudyReader(path).Read(root);
}

absl::StatusOr<schema::Study::Varied> ParseVaried(absl::string_view path_equals_values) {
  const size_t equals = path_equals_values.find('=');
  if (equals == absl::string_view::npos) {
    return BadInput("--vary", Excerpt(path_equals_values), " has no values. Write PATH=A,B,C, ",
                    "such as cluster.nodes=128,256.");
  }
  schema::Study::Varied varied;
  varied.set_path(std::string(Trim(path_equals_values.substr(0, equals))));
  varied.set_folder(AbsoluteFolder(""));
  const absl::StatusOr<std::vector<std::string>> values =
      ParseValues(varied.path(), path_equals_values.substr(equals + 1));
  if (!values.ok()) {
    return BadInput("--vary", Excerpt(varied.path()), ": ", values.status().message());
  }
  varied.mutable_values()->Add(values->begin(), values->end());
  return varied;
}

absl::Status SetObjective(absl::string_view name, schema::Study& study) {
  ASSIGN_OR_RETURN(const Metric* metric, MetricNamed(name));
  study.set_objective(metric->name);
  return absl::OkStatus();
}

absl::Status SetParetoMetrics(absl::string_view names_with_commas, schema::Study& study) {
  study.clear_pareto_metrics();
  for (const absl::string_view name :
       absl::StrSplit(names_with_commas, ',', absl::SkipWhitespace())) {
    ASSIGN_OR_RETURN(const Metric* metric, MetricNamed(Trim(name)));
    study.add_pareto_metrics(metric->name);
  }
  if (study.pareto_metrics_size() >= 2) return absl::OkStatus();
  return BadInput("", "a Pareto front needs two figures or more, such as time,cost.");
}

}  // namespace goodputsim::scenarios
