#include "scenarios/files/document.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "scenarios/files/merger.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Message;

// A scenario extends examples. Any other document extends built-ins of its own kind.
std::string BuiltinKindOf(const Message& document) {
  const std::string& type = document.GetDescriptor()->name();
  return type == "Scenario" ? kExampleKind : NormaliseName(type);
}

absl::Status MissingKey(const Field& field, const std::string& key, const Places& places) {
  const schema::Key& options = OptionsOf(field);
  std::string message = "this key is required";
  for (const Field* other : AlternativesTo(field))
    absl::StrAppend(&message, ", or ", other->name());
  absl::StrAppend(&message, ". ", options.doc());
  std::vector<std::string> words = CatalogNames(options.presets());
  words.insert(words.end(), options.choices().begin(), options.choices().end());
  if (!words.empty()) absl::StrAppend(&message, " It takes ", absl::StrJoin(words, ", "), ".");
  return places.Locate(BadInput(key, message));
}

absl::Status CompleteSection(Message& message, const std::string& path, const Places& places) {
  const google::protobuf::Descriptor& section = *message.GetDescriptor();
  for (int i = 0; i < section.field_count(); ++i) {
    const Field& field = *section.field(i);
    const schema::Key& options = OptionsOf(field);
    if ((options.required() || !options.default_().empty()) && !IsSet(message, field) &&
        std::ranges::none_of(AlternativesTo(field),
                             [&](const Field* other) { return IsSet(message, *other); })) {
      const std::string key = JoinKey(path, field.name());
      if (options.default_().empty()) return MissingKey(field, key, places);
      RETURN_IF_ERROR(Merger(message, nullptr).MergeDefault(field, key, "default"));
    }
    if (field.message_type() == nullptr || !IsSet(message, field)) continue;
    const std::string key = JoinKey(path, field.name());
    const int count = field.is_repeated() ? message.GetReflection()->FieldSize(message, &field) : 1;
    for (int item = 0; item < count; ++item) {
      RETURN_IF_ERROR(CompleteSection(Slot{message, field, item}.Section(),
                                      field.is_repeated() ? absl::StrCat(key, "[", item, "]") : key,
                                      places));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Setting> ParseSetting(absl::string_view path_equals_value) {
  const size_t equals = path_equals_value.find('=');
  if (equals == absl::string_view::npos) {
    return BadInput("", "--set: ", Excerpt(path_equals_value),
                    " has no value. Write PATH=VALUE, such as cluster.nodes=512.");
  }
  return Setting{std::string(Trim(path_equals_value.substr(0, equals))),
                 std::string(path_equals_value.substr(equals + 1))};
}

absl::Status MergeFile(const std::string& source, Message& into, Places& places) {
  return Merger(into, &places).MergeSource(source, BuiltinKindOf(into));
}

absl::Status MergeText(absl::string_view text, const std::string& name, const std::string& folder,
                       Message& into, Places& places) {
  ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::string(text), name));
  ASSIGN_OR_RETURN(const Node node, ParseYaml(decoded, name));
  return Merger(into, &places).MergeRoot(node, {name, folder}, BuiltinKindOf(into));
}

absl::Status MergeSetting(const Setting& setting, Message& into, Places& places) {
  const Origin origin{.name = setting.place, .folder = setting.folder, .has_lines = false};
  return Merger(into, &places).MergeAt(setting.path, setting.value, origin);
}

absl::Status Complete(Message& message, const Places& places) {
  return CompleteSection(message, "", places);
}

}  // namespace goodputsim::scenarios
