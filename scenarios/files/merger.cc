#include "scenarios/files/merger.h"

#include <cmath>
#include <map>

#include "absl/strings/match.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/timestamp.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

bool IsNumeric(const Field& field) {
  return field.cpp_type() != Field::CPPTYPE_STRING && field.cpp_type() != Field::CPPTYPE_MESSAGE;
}

void StoreNotANumber(const Slot& slot) {
  const auto& access = *slot.message.GetReflection();
  if (slot.field.is_repeated()) {
    access.AddDouble(&slot.message, &slot.field, NAN);
  } else {
    access.SetDouble(&slot.message, &slot.field, NAN);
  }
}

// In a stored result, null stands for a number that was not finite.
bool TakesNull(const Field& field, const Origin& origin) {
  return origin.stored && field.cpp_type() == Field::CPPTYPE_DOUBLE;
}

}  // namespace

std::string Origin::Place(const Node& node) const {
  return has_lines && node.line > 0 ? absl::StrCat(name, ":", node.line) : name;
}

void Merger::Record(const Node& node, const Origin& origin, const std::string& key) {
  if (places_ != nullptr) places_->Set(key, origin.Place(node));
}

void Merger::Unset(Message& message, const Field& field, const std::string& key) {
  message.GetReflection()->ClearField(&message, &field);
  if (places_ != nullptr) places_->Erase(key);
}

void Merger::UnsetAlternatives(Message& message, const Field& field, const std::string& key) {
  for (const Field* other : AlternativesTo(field)) {
    Unset(message, *other, key.substr(0, key.size() - field.name().size()) + other->name());
  }
}

absl::Status Merger::MergeRoot(const Node& node, const Origin& origin, const std::string& presets) {
  if (places_ != nullptr) places_->Set("", origin.name);
  const Target target{root_, "", presets};
  const bool names_preset = node.is_scalar() && presets != kExampleKind;
  return names_preset ? Extend(node, origin, target) : MergeDocument(node, origin, target);
}

absl::Status Merger::MergeDefault(const Field& field, const std::string& key,
                                  const std::string& place) {
  const std::string& text = OptionsOf(field).default_();
  Node node = Node::Of(Node::Kind::kString, text);
  if (text == "{}") {
    node = Node::Of(Node::Kind::kMap);
  } else if (text[0] == '{' || text[0] == '[') {
    ASSIGN_OR_RETURN(node, ParseYaml(text, place));
  }
  return MergeField(node, {.name = place, .has_lines = false}, root_, field, key);
}

absl::Status Merger::MergeSection(const Node& node, const Origin& origin, const Target& target) {
  if (node.is_list()) {
    return ErrorAt(node, origin, target.key, "a list does not fit here. Write keys with values.");
  }
  if (!node.is_map()) return Extend(node, origin, target);
  if (const Node* base = node.Find("extends"); base != nullptr && !origin.stored) {
    RETURN_IF_ERROR(Extend(*base, origin, target));
    if (!target.key.empty()) Record(node, origin, target.key);
  }
  return MergeMembers(node, origin, target);
}

absl::Status Merger::MergeMembers(const Node& map, const Origin& origin, const Target& target) {
  const google::protobuf::Descriptor& section = *target.message.GetDescriptor();
  const Node* base = origin.stored ? nullptr : map.Find("extends");
  // Keys are checked before values, as a stray key often explains a strange value.
  std::map<const Field*, const Node*> given;
  std::vector<const Field*> order;
  for (const Node& member : map.children) {
    if (&member == base || (target.key.empty() && member.key == "$schema")) continue;
    const Field* field = FindField(section, member.key);
    if (field == nullptr) {
      return ErrorAt(member, origin, "",
                     DescribeUnknownKey(*root_.GetDescriptor(), section, target.key, member.key));
    }
    if (const auto [first, fresh] = given.emplace(field, &member); !fresh) {
      return ErrorAt(member, origin, "", "duplicate key ", JoinKey(target.key, field->name()),
                     ", first on line ", first->second->line, ". Keep one of them.");
    }
    for (const Field* other : AlternativesTo(*field)) {
      if (member.is_null() || !given.contains(other) || given[other]->is_null()) continue;
      return ErrorAt(member, origin, JoinKey(target.key, field->name()), other->name(), " and ",
                     field->name(), " are alternatives. Give only one of them.");
    }
    order.push_back(field);
  }
  for (const Field* field : order) {
    RETURN_IF_ERROR(MergeField(*given[field], origin, target.message, *field,
                               JoinKey(target.key, field->name())));
  }
  return absl::OkStatus();
}

absl::Status Merger::MergeField(const Node& node, const Origin& origin, Message& message,
                                const Field& field, const std::string& key) {
  if (node.is_null() && (field.is_repeated() || !TakesNull(field, origin))) {
    // "conditions:" with all its keys commented out changes nothing.
    if (node.text.empty() && field.message_type() != nullptr) return absl::OkStatus();
    if (node.text.empty()) {
      return ErrorAt(node, origin, key,
                     "the value is missing. Give one, or null to unset the key.");
    }
    Unset(message, field, key);
    if (!OptionsOf(field).date_key().empty()) UnsetAlternatives(message, field, key);
    Record(node, origin, key);
    return absl::OkStatus();
  }
  if (const std::string& name = OptionsOf(field).date_key();
      !name.empty() && node.is_scalar() && LooksLikeDate(node.text)) {
    return MergeField(node, origin, message, *FindField(*message.GetDescriptor(), name),
                      key.substr(0, key.size() - field.name().size()) + name);
  }
  UnsetAlternatives(message, field, key);
  if (!field.is_repeated()) return MergeValue(node, origin, {message, field}, key);
  Unset(message, field, key);
  Record(node, origin, key);
  if (!node.is_list()) {
    if (IsNumeric(field) && absl::StrContains(node.text, ',')) {
      return ErrorAt(node, origin, key, Excerpt(node.text),
                     " is ambiguous: it may be one number or a ",
                     "list. Write a list in [ ], and decimals with a point.");
    }
    return MergeValue(node, origin, {message, field}, node.is_map() ? key + "[0]" : key);
  }
  int index = 0;
  for (const Node& item : node.children) {
    RETURN_IF_ERROR(
        MergeValue(item, origin, {message, field, index}, absl::StrCat(key, "[", index, "]")));
    ++index;
  }
  return absl::OkStatus();
}

absl::Status Merger::MergeValue(const Node& node, const Origin& origin, const Slot& slot,
                                const std::string& key) {
  Record(node, origin, key);
  if (node.is_null() && !TakesNull(slot.field, origin)) {
    return ErrorAt(node, origin, key, "the item is empty. Give it a value, or remove it.");
  }
  if (slot.field.message_type() == nullptr) {
    if (node.is_null()) {
      StoreNotANumber(slot);
      return absl::OkStatus();
    }
    if (!node.is_scalar()) {
      return ErrorAt(node, origin, key, node.is_list() ? "a list" : "a map",
                     " does not fit here. Give one value.");
    }
    absl::Status status = StoreScalar(node.text, slot, origin.folder);
    if (status.ok()) return status;
    const bool meant_as_date =
        !OptionsOf(slot.field).date_key().empty() && node.text.find('-', 1) == 4;
    return ErrorAt(node, origin, key,
                   meant_as_date ? absl::StrCat(Excerpt(node.text),
                                                " is no whole date. Write one such as 2027-03-01.")
                                 : std::string(status.message()));
  }
  Message& section = slot.Section();
  const schema::Key& options = OptionsOf(slot.field);
  if (!node.is_map() && !options.shorthand().empty() &&
      FindInCatalog(options.presets(), node.text) == nullptr) {
    const Field* inner = FindField(*section.GetDescriptor(), options.shorthand());
    GOODPUT_CHECK(inner != nullptr);
    return MergeField(node, origin, section, *inner, JoinKey(key, inner->name()));
  }
  if (origin.stored && !node.is_map()) return ErrorAt(node, origin, key, "this must be a map.");
  return MergeSection(node, origin, {section, key, options.presets()});
}

}  // namespace goodputsim::scenarios
