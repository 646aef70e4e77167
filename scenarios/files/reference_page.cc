#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/describe_schema.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/text/quantity.h"

namespace goodputsim::scenarios {
namespace {

template <typename Words>
std::string AsCode(const Words& words) {
  return absl::StrCat("`", absl::StrJoin(words, "`, `"), "`");
}

const char* NameOfType(const Field& field) {
  if (OptionsOf(field).unit() != schema::PLAIN) return NameOfQuantity(OptionsOf(field).unit());
  if (field.cpp_type() == Field::CPPTYPE_BOOL) return "`true`, `false`";
  if (field.cpp_type() == Field::CPPTYPE_DOUBLE) return "number";
  if (field.cpp_type() != Field::CPPTYPE_STRING) return "whole number";
  if (OptionsOf(field).date()) return "date";
  return OptionsOf(field).path() ? "path" : "text";
}

class ReferenceWriter {
 public:
  std::string Section(const google::protobuf::Descriptor& section, const std::string& path) {
    std::string table =
        absl::StrCat("\n## ", path.empty() ? "Top level" : path,
                     "\n\n| key | takes | default | meaning |\n|---|---|---|---|\n");
    std::string below;
    for (int i = 0; i < section.field_count(); ++i) {
      const Field& field = *section.field(i);
      const google::protobuf::Descriptor* inner = field.message_type();
      const std::string key = JoinKey(path, field.name());
      if (inner != nullptr && headings_.emplace(inner, key).second) {
        below += Section(*inner, key);
      }
      table += Row(field);
    }
    return table + below;
  }

 private:
  std::string Takes(const Field& field) const {
    const schema::Key& options = OptionsOf(field);
    if (field.message_type() != nullptr) {
      const std::vector<std::string> presets = CatalogNames(options.presets());
      return absl::StrCat(
          "[keys](#", absl::StrReplaceAll(headings_.at(field.message_type()), {{".", ""}}), ")",
          presets.empty() ? "" : " or " + AsCode(presets),
          options.shorthand().empty() ? "" : " or its `" + options.shorthand() + "`");
    }
    if (!options.choices().empty() && options.unit() == schema::PLAIN) {
      return AsCode(options.choices());
    }
    const std::string range = DescribeRange(options);
    return absl::StrCat(NameOfType(field), range.empty() ? "" : ", ", range,
                        options.choices().empty() ? "" : "; or " + AsCode(options.choices()));
  }

  std::string Row(const Field& field) const {
    const schema::Key& options = OptionsOf(field);
    std::string fallback = options.required() ? "required" : "";
    if (!options.default_().empty() && options.default_() != "{}") {
      fallback = "`" + options.default_() + "`";
    }
    std::vector<std::string> others;
    for (const Field* other : AlternativesTo(field)) others.push_back(other->name());
    return absl::StrCat("| `", field.name(), "` | ", field.is_repeated() ? "list: " : "",
                        Takes(field), " | ", fallback, " | ",
                        absl::StrReplaceAll(options.doc(), {{"|", "\\|"}}),
                        others.empty() ? "" : " Instead of " + AsCode(others) + ".", " |\n");
  }

  std::map<const google::protobuf::Descriptor*, std::string> headings_;
};

}  // namespace

std::string ReferencePage(const google::protobuf::Descriptor& document) {
  return absl::StrCat("# ", document.name(), " reference\n\n",
                      "Every key, as `goodputsim schema --markdown` prints it from the schema.\n",
                      "[Scenario files](scenarios.md) explains units, presets and `extends`.\n",
                      ReferenceWriter().Section(document, ""));
}

}  // namespace goodputsim::scenarios
