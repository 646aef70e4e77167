#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>
#include <yaml.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/merger.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/files/to_node.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kYamlColumns = 100;

// Escapes, within JSON's or YAML's double quotes, what would end a page's script, drive a terminal,
// or not be read back as it is.
std::string EscapeHazards(absl::string_view text) {
  static const auto escapes = [] {
    std::vector<std::pair<std::string, std::string>> list = {
        {"<", "\\u003c"},      {"\x7F", "\\u007f"},   {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"},
        {"\uFFFD", "\\ufffd"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}};
    for (int code = 0x80; code <= 0xA0; ++code) {
      list.emplace_back(absl::StrFormat("\xC2%c", code), absl::StrFormat("\\u%04x", code));
    }
    // The marks that reorder text.
    for (const int code :
         {0x202A, 0x202B, 0x202C, 0x202D, 0x202E, 0x2066, 0x2067, 0x2068, 0x2069}) {
      list.emplace_back(
          absl::StrFormat("\xE2%c%c", 0x80 | (code >> 6 & 0x3F), 0x80 | (code & 0x3F)),
          absl::StrFormat("\\u%04x", code));
    }
    return list;
  }();
  return absl::StrReplaceAll(text, escapes);
}

bool HoldsOnlyScalars(const Node& node) {
  return std::ranges::all_of(node.children,
                             [](const Node& child) { return child.children.empty(); });
}

template <typename Writer>
void WriteJson(const Node& node, Writer& json) {
  if (node.kind == Node::Kind::kString) {
    json.String(node.text.data(), node.text.size());
  } else if (node.is_null()) {
    json.Null();
  } else if (node.is_scalar()) {
    json.RawValue(node.text.data(), node.text.size(), rapidjson::kNumberType);
  } else if (node.is_map()) {
    json.StartObject();
    for (const Node& child : node.children) {
      json.Key(child.key.data(), child.key.size());
      WriteJson(child, json);
    }
    json.EndObject();
  } else {
    const auto lay_out = [&](rapidjson::PrettyFormatOptions format) {
      if constexpr (requires { json.SetFormatOptions(format); }) json.SetFormatOptions(format);
    };
    json.StartArray();
    if (!node.children.empty() && node.children[0].kind == Node::Kind::kNumber &&
        HoldsOnlyScalars(node)) {
      lay_out(rapidjson::kFormatSingleLineArray);
    }
    for (const Node& child : node.children) WriteJson(child, json);
    json.EndArray();
    lay_out(rapidjson::kFormatDefault);
  }
}

// Field by field, since the tree of a long list takes many times the memory of its text.
template <typename Writer>
void WriteJson(const google::protobuf::Message& message, Writer& json) {
  if (IsFreeForm(*message.GetDescriptor())) return WriteJson(ToNode(message), json);
  const auto& access = *message.GetReflection();
  json.StartObject();
  for (const auto* field : WrittenFields(message)) {
    json.Key(field->name().data(), field->name().size());
    if (field->message_type() == nullptr || field->is_map() || IsFreeForm(*field->message_type())) {
      WriteJson(FieldNode(message, field), json);
    } else if (!field->is_repeated()) {
      WriteJson(access.GetMessage(message, field), json);
    } else {
      json.StartArray();
      for (int i = 0; i < access.FieldSize(message, field); ++i)
        WriteJson(access.GetRepeatedMessage(message, field, i), json);
      json.EndArray();
    }
  }
  json.EndObject();
}

template <typename Value>
std::string JsonOf(const Value& value, JsonStyle style) {
  rapidjson::StringBuffer text;
  if (style == JsonStyle::kOneLine) {
    rapidjson::Writer<rapidjson::StringBuffer> json(text);
    WriteJson(value, json);
  } else {
    rapidjson::PrettyWriter<rapidjson::StringBuffer> json(text);
    WriteJson(value, json.SetIndent(' ', 2));
  }
  text.Put('\n');
  return EscapeHazards(ReplaceMalformed(text.GetString()));
}

// Unquoted only where no YAML reader could take it for anything but this string.
bool MayStandPlain(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  const bool harmless = std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains(" _-./%()+", c); });
  const bool word = absl::StrContains(" null true false yes no on off y n ", " " + lower + " ");
  const bool numeric = lower.find_first_not_of("0123456789_.+-eox") == std::string::npos ||
                       absl::StartsWith(lower, "0x") || absl::StartsWith(lower, "0b");
  return harmless && !word && !numeric && (absl::ascii_isalnum(text[0]) || text[0] == '/') &&
         text.back() != ' ';
}

int AddYamlScalar(const std::string& text, bool plain, yaml_document_t& document) {
  std::string bytes = ReplaceMalformed(text);
  return yaml_document_add_scalar(
      &document, nullptr, reinterpret_cast<yaml_char_t*>(bytes.data()),
      static_cast<int>(bytes.size()),
      plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

// Of a list or a map of scalars, on one line.
size_t FlowWidth(const Node& node) {
  const auto width = [](const std::string& text) {
    return text.size() + (MayStandPlain(text) ? 0 : 2);
  };
  size_t sum = 0;
  for (const Node& child : node.children) {
    sum += (node.is_map() ? width(child.key) + 4 : 2) +
           (child.kind == Node::Kind::kString ? width(child.text) : child.text.size());
  }
  return sum;
}

// Returns the node's number in the document. Below the sections, scalars share a line if they fit.
int AddYaml(const Node& node, size_t depth, yaml_document_t& document) {
  if (node.is_null()) return AddYamlScalar("null", true, document);
  if (node.is_scalar()) {
    return AddYamlScalar(node.text, node.kind != Node::Kind::kString || MayStandPlain(node.text),
                         document);
  }
  const bool flow = depth > (node.is_map() ? 1 : 0) && HoldsOnlyScalars(node) &&
                    2 * depth + node.key.size() + FlowWidth(node) <= kYamlColumns;
  const int id =
      node.is_map()
          ? yaml_document_add_mapping(&document, nullptr,
                                      flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE)
          : yaml_document_add_sequence(&document, nullptr,
                                       flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
  for (const Node& child : node.children) {
    const int value = AddYaml(child, depth + 1, document);
    if (node.is_list()) {
      yaml_document_append_sequence_item(&document, id, value);
    } else {
      const int key = AddYamlScalar(child.key, MayStandPlain(child.key), document);
      yaml_document_append_mapping_pair(&document, id, key, value);
    }
  }
  return id;
}

}  // namespace

std::string ToJson(const Node& node, JsonStyle style) { return JsonOf(node, style); }

std::string ToJson(const google::protobuf::Message& message, JsonStyle style) {
  return JsonOf(message, style);
}

std::string ToYaml(const Node& node) {
  yaml_document_t document;
  yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1);
  AddYaml(node, 0, document);
  std::string text;
  const auto append = [](void* out, unsigned char* bytes, size_t size) {
    static_cast<std::string*>(out)->append(bytes, bytes + size);
    return 1;
  };
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output(&emitter, append, &text);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  GOODPUT_CHECK(yaml_emitter_dump(&emitter, &document));  // Deletes the document.
  yaml_emitter_delete(&emitter);
  return EscapeHazards(text);
}

std::string ToYaml(const google::protobuf::Message& message) { return ToYaml(ToNode(message)); }

absl::Status FromJson(absl::string_view text, absl::string_view name,
                      google::protobuf::Message& message) {
  ASSIGN_OR_RETURN(const Node node, ParseJson(text, name));
  const Origin origin{.name = std::string(name), .stored = true};
  if (!node.is_map()) return ErrorAt(node, origin, "", "the file must hold one JSON object.");
  message.Clear();
  return Merger(message, nullptr).MergeRoot(node, origin, "");
}

absl::Status ReadJsonFile(const std::string& path, google::protobuf::Message& message) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return FromJson(text, NameOfFile(path), message);
}

}  // namespace goodputsim::scenarios
