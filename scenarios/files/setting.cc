// The Merger's part that follows a --set path.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/merger.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// "a.b[0].c" gives a, b, 0, c. Empty if the path is malformed.
std::vector<std::string> SplitPath(absl::string_view path) {
  std::vector<std::string> steps;
  while (!path.empty() && steps.size() <= kMaxNesting) {
    const bool bracket = path[0] == '[';
    if (bracket || (path[0] == '.' && !steps.empty())) path.remove_prefix(1);
    const size_t end = path.find_first_of(bracket ? "]" : ".[");
    if (Trim(path.substr(0, end)).empty() || (bracket && end == absl::string_view::npos)) return {};
    steps.emplace_back(Trim(path.substr(0, end)));
    path = end == absl::string_view::npos ? "" : path.substr(end + (bracket ? 1 : 0));
  }
  return path.empty() ? steps : std::vector<std::string>();
}

// Only brackets and quotes make it YAML, so that a name may hold ": " or " #".
absl::StatusOr<Node> ReadSettingValue(const std::string& value, const Origin& origin,
                                      const Field& field, const std::string& key) {
  const std::string text(Trim(value));
  if (text.empty()) {
    return ErrorAt({}, origin, key, "the value is missing. Give one, or null to unset the key.");
  }
  if (text == "~" || absl::EqualsIgnoreCase(text, "null")) return Node::Of(Node::Kind::kNull, text);
  const bool section = field.message_type() != nullptr && absl::StrContains(text, ": ");
  if (!section && !absl::StrContains("{[\"'", text[0])) return Node::Of(Node::Kind::kString, text);
  absl::StatusOr<Node> node = ParseYaml(text, "");
  if (node.ok()) return node;
  const absl::string_view message = node.status().message();
  return ErrorAt({}, origin, key, message.substr(message.find(' ') + 1));
}

// The items of a list that a step means: by index, by `name`, or all for "*".
absl::StatusOr<std::vector<int>> SelectItems(const google::protobuf::Message& message,
                                             const Field& field, const std::string& step) {
  const auto& access = *message.GetReflection();
  const int size = access.FieldSize(message, &field);
  if (int index = 0; absl::SimpleAtoi(step, &index)) {
    if (index >= 0 && index <= size) return std::vector{index};
    return BadInput("", "there is no item ", index, ": the list has ", size,
                    ", counted from 0. Index ", size, " adds one.");
  }
  const Field* name =
      field.message_type() == nullptr ? nullptr : field.message_type()->FindFieldByName("name");
  std::vector<int> items;
  std::vector<std::string> names;
  for (int i = 0; i < size; ++i) {
    if (name != nullptr) {
      const auto& item = access.GetRepeatedMessage(message, &field, i);
      if (IsSet(item, *name)) names.push_back(item.GetReflection()->GetString(item, name));
      if (IsSet(item, *name) && absl::EqualsIgnoreCase(names.back(), step)) items.push_back(i);
    }
    if (step == "*") items.push_back(i);
  }
  if (!items.empty()) return items;
  return BadInput("", "this list of ", size, " has no item ", Excerpt(step),
                  ". Give an index such as [0], or an item's name.", SuggestOrList(step, names));
}

void RemoveItem(google::protobuf::Message& message, const Field& field, int index) {
  const auto& access = *message.GetReflection();
  const int size = access.FieldSize(message, &field);
  for (int i = index + 1; i < size; ++i) access.SwapElements(&message, &field, i - 1, i);
  if (index < size) access.RemoveLast(&message, &field);
}

}  // namespace

absl::Status Merger::MergeAt(const std::string& path, const std::string& value,
                             const Origin& origin) {
  ASSIGN_OR_RETURN(const std::string decoded_path, DecodeText(path, origin.name));
  ASSIGN_OR_RETURN(const std::string decoded_value, DecodeText(value, origin.name));
  const std::vector<std::string> steps = SplitPath(decoded_path);
  if (steps.empty()) {
    return ErrorAt({}, origin, "", Excerpt(decoded_path),
                   " is not a key's path. Write one such as ",
                   "cluster.nodes or failures.sources[0].mttf.");
  }
  return Descend(steps, decoded_value, origin, root_, "");
}

absl::Status Merger::Descend(std::span<const std::string> steps, const std::string& value,
                             const Origin& origin, Message& message, const std::string& path) {
  const Field* field = FindField(*message.GetDescriptor(), steps[0]);
  if (field == nullptr) {
    return ErrorAt(
        {}, origin, "",
        NormaliseName(steps[0]) == "extends"
            ? "extends cannot be set. Set the section itself to the preset or file."
            : DescribeUnknownKey(*root_.GetDescriptor(), *message.GetDescriptor(), path, steps[0]));
  }
  const std::string key = JoinKey(path, field->name());
  const bool is_section = field->message_type() != nullptr && !field->is_repeated();
  // A change within a section that was left to its default starts from that default.
  if ((is_section || steps.size() > 1) && !IsSet(message, *field) &&
      !OptionsOf(*field).default_().empty()) {
    RETURN_IF_ERROR(Merger(message, nullptr).MergeDefault(*field, key, origin.name));
  }
  if (steps.size() == 1) {
    ASSIGN_OR_RETURN(const Node node, ReadSettingValue(value, origin, *field, key));
    return MergeField(node, origin, message, *field, key);
  }
  if (field->is_repeated()) {
    return DescendIntoList(steps.subspan(1), value, origin, message, *field, key);
  }
  if (!is_section) {
    return ErrorAt({}, origin, key, "this takes a value, and has no keys beneath it.");
  }
  if (!IsSet(message, *field)) {
    // Unsetting a key must not bring its section into being.
    if (absl::EqualsIgnoreCase(Trim(value), "null")) {
      const std::unique_ptr<Message> scratch(message.New());
      return Descend(steps.subspan(1), value, origin, Slot{*scratch, *field}.Section(), key);
    }
    Record({}, origin, key);
  }
  UnsetAlternatives(message, *field, key);
  return Descend(steps.subspan(1), value, origin, Slot{message, *field}.Section(), key);
}

absl::Status Merger::DescendIntoList(std::span<const std::string> steps, const std::string& value,
                                     const Origin& origin, Message& message, const Field& field,
                                     const std::string& key) {
  const absl::StatusOr<std::vector<int>> items = SelectItems(message, field, steps[0]);
  if (!items.ok()) return ErrorAt({}, origin, key, items.status().message());
  UnsetAlternatives(message, field, key);
  // Last first, so that removing one item does not move the next.
  for (auto index = items->rbegin(); index != items->rend(); ++index) {
    const std::string item_key = absl::StrCat(key, "[", *index, "]");
    const Slot slot{message, field, *index};
    if (*index == message.GetReflection()->FieldSize(message, &field)) Record({}, origin, item_key);
    if (steps.size() > 1) {
      if (field.message_type() == nullptr) {
        return ErrorAt({}, origin, item_key, "this takes a value, and has no keys beneath it.");
      }
      RETURN_IF_ERROR(Descend(steps.subspan(1), value, origin, slot.Section(), item_key));
      continue;
    }
    ASSIGN_OR_RETURN(const Node node, ReadSettingValue(value, origin, field, item_key));
    if (node.is_null()) {
      RemoveItem(message, field, *index);
      if (places_ != nullptr) places_->Erase(key);
    } else {
      RETURN_IF_ERROR(MergeValue(node, origin, slot, item_key));
    }
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
