#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/merger.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kYamlColumns = 100;

// A string in double quotes, which JSON and YAML both read.
void AppendQuoted(absl::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    const absl::string_view character = text.substr(0, length);
    const auto last = static_cast<unsigned char>(length == 0 ? 0 : character.back());
    if (length == 0) {
      out += "\\ufffd";
    } else if (last == '"' || last == '\\' || last == '\n') {
      out += last == '\n' ? "\\n" : last == '"' ? "\\\"" : "\\\\";
    } else if (last < 0x20 || last == 0x7F || last == '<' || (text[0] == '\xC2' && last <= 0xA0)) {
      absl::StrAppendFormat(&out, "\\u%04x", last);
    } else if (character == "\u2028" || character == "\u2029") {
      out += character == "\u2028" ? "\\u2028" : "\\u2029";
    } else if (character == "\xEF\xBF\xBE" || character == "\xEF\xBF\xBF") {
      out += last == 0xBE ? "\\ufffe" : "\\uffff";
    } else {
      out.append(character.data(), length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  out += '"';
}

bool HoldsOnlyScalars(const Node& node) {
  return std::ranges::all_of(node.children,
                             [](const Node& child) { return child.children.empty(); });
}

// `depth` is negative for one line.
void AppendJson(const Node& node, int depth, std::string& out) {
  if (node.kind == Node::Kind::kString) return AppendQuoted(node.text, out);
  if (!node.is_list() && !node.is_map()) {
    out += node.is_null() ? "null" : node.text;
    return;
  }
  const bool numbers = node.is_list() && !node.children.empty() &&
                       node.children[0].kind == Node::Kind::kNumber && HoldsOnlyScalars(node);
  const bool lines = depth >= 0 && !node.children.empty() && !numbers;
  out += node.is_map() ? '{' : '[';
  for (const Node& child : node.children) {
    if (&child != node.children.data()) out += depth < 0 || lines ? "," : ", ";
    if (lines) out.append("\n").append(2 * static_cast<size_t>(depth + 1), ' ');
    if (node.is_map()) {
      AppendQuoted(child.key, out);
      out += depth < 0 ? ":" : ": ";
    }
    AppendJson(child, depth < 0 ? depth : depth + 1, out);
  }
  if (lines) out.append("\n").append(2 * static_cast<size_t>(depth), ' ');
  out += node.is_map() ? '}' : ']';
}

// Unquoted only where no YAML reader could take it for anything but this string.
std::string YamlString(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  const bool harmless = std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains(" _-./%()+", c); });
  const bool word = absl::StrContains(" null true false yes no on off y n ", " " + lower + " ");
  const bool numeric = lower.find_first_not_of("0123456789_.+-eox") == std::string::npos ||
                       absl::StartsWith(lower, "0x") || absl::StartsWith(lower, "0b");
  if (harmless && !word && !numeric && (absl::ascii_isalnum(text[0]) || text[0] == '/') &&
      text.back() != ' ') {
    return text;
  }
  std::string quoted;
  AppendQuoted(text, quoted);
  return quoted;
}

std::string FlowYaml(const Node& node) {
  if (node.kind == Node::Kind::kString) return YamlString(node.text);
  if (!node.is_list() && !node.is_map()) return node.is_null() ? "null" : node.text;
  std::string out = node.is_map() ? "{" : "[";
  for (const Node& child : node.children) {
    absl::StrAppend(&out, out.size() > 1 ? ", " : "",
                    node.is_map() ? YamlString(child.key) + ": " : "", FlowYaml(child));
  }
  return out + (node.is_map() ? "}" : "]");
}

// With `continued`, the first line follows a "- " that is written already.
void AppendBlockYaml(const Node& node, size_t indent, bool continued, std::string& out) {
  for (const Node& child : node.children) {
    if (!continued || &child != node.children.data()) out.append(indent, ' ');
    const std::string label = node.is_map() ? YamlString(child.key) + ":" : "-";
    out += label;
    const bool may_flow = HoldsOnlyScalars(child) && (indent > 0 || !child.is_map());
    const std::string flow = may_flow || child.children.empty() ? FlowYaml(child) : "";
    if (child.children.empty() ||
        (may_flow && indent + label.size() + flow.size() < kYamlColumns)) {
      absl::StrAppend(&out, " ", flow, "\n");
    } else {
      out += node.is_map() ? "\n" : " ";
      AppendBlockYaml(child, indent + 2, node.is_list(), out);
    }
  }
}

}  // namespace

std::string ToJson(const Node& node, JsonStyle style) {
  std::string out;
  AppendJson(node, style == JsonStyle::kOneLine ? -1 : 0, out);
  out += '\n';
  return out;
}

std::string ToJson(const google::protobuf::Message& message, JsonStyle style) {
  return ToJson(ToNode(message), style);
}

std::string ToYaml(const Node& node) {
  if (node.children.empty()) return FlowYaml(node) + "\n";
  std::string out;
  AppendBlockYaml(node, 0, false, out);
  return out;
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
