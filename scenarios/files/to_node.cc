#include "scenarios/files/to_node.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/quantity.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Message;

Node NumberNode(double value, schema::Unit unit) {
  if (!std::isfinite(value)) return Node::Of(Node::Kind::kNull, "null");
  if (unit == schema::PLAIN) return Node::Of(Node::Kind::kNumber, WriteNumber(value));
  std::string text = WriteQuantity(value, unit);
  const Node::Kind kind = IsJsonNumber(text) ? Node::Kind::kNumber : Node::Kind::kString;
  return Node::Of(kind, std::move(text));
}

Node IntegerNode(int64_t value, schema::Unit unit) {
  // Scripts compare counts, so only one too long to read takes a suffix.
  const auto real = static_cast<double>(value);
  if (unit == schema::PLAIN || (unit == schema::COUNT && (real < 1e9 || real > 0x1p53))) {
    return Node::Of(Node::Kind::kNumber, absl::StrCat(value));
  }
  return NumberNode(real, unit);
}

// The field's value, or item `index` of a list.
Node ValueNode(const Message& message, const Field* field, int index) {
  const auto& access = *message.GetReflection();
  const bool one = !field->is_repeated();
  const schema::Unit unit = OptionsOf(*field).unit();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_DOUBLE:
      return NumberNode(
          one ? access.GetDouble(message, field) : access.GetRepeatedDouble(message, field, index),
          unit);
    case Field::CPPTYPE_INT64:
      return IntegerNode(
          one ? access.GetInt64(message, field) : access.GetRepeatedInt64(message, field, index),
          unit);
    case Field::CPPTYPE_INT32:
      return IntegerNode(
          one ? access.GetInt32(message, field) : access.GetRepeatedInt32(message, field, index),
          unit);
    case Field::CPPTYPE_BOOL: {
      const bool value =
          one ? access.GetBool(message, field) : access.GetRepeatedBool(message, field, index);
      return Node::Of(Node::Kind::kBool, value ? "true" : "false");
    }
    case Field::CPPTYPE_ENUM: {
      if (field->enum_type()->name() == "NullValue") return Node::Of(Node::Kind::kNull, "null");
      const auto* value =
          one ? access.GetEnum(message, field) : access.GetRepeatedEnum(message, field, index);
      return Node::Of(Node::Kind::kString, absl::AsciiStrToLower(value->name()));
    }
    case Field::CPPTYPE_STRING:
      return Node::Of(Node::Kind::kString, one ? access.GetString(message, field)
                                               : access.GetRepeatedString(message, field, index));
    default:
      return ToNode(one ? access.GetMessage(message, field)
                        : access.GetRepeatedMessage(message, field, index));
  }
}

}  // namespace

Node FieldNode(const Message& message, const Field* field) {
  if (!field->is_repeated()) return ValueNode(message, field, 0);
  const auto& access = *message.GetReflection();
  Node node = Node::Of(field->is_map() ? Node::Kind::kMap : Node::Kind::kList);
  const int size = access.FieldSize(message, field);
  node.children.reserve(size);
  for (int i = 0; i < size; ++i) {
    if (!field->is_map()) {
      node.children.push_back(ValueNode(message, field, i));
      continue;
    }
    const Message& entry = access.GetRepeatedMessage(message, field, i);
    node.Add(ValueNode(entry, field->message_type()->map_key(), 0).text,
             ValueNode(entry, field->message_type()->map_value(), 0));
  }
  if (field->is_map()) std::ranges::sort(node.children, {}, &Node::key);
  return node;
}

bool IsFreeForm(const google::protobuf::Descriptor& type) {
  return type.file()->name() == "google/protobuf/struct.proto";
}

absl::InlinedVector<const Field*, 32> WrittenFields(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  absl::InlinedVector<const Field*, 32> written;
  for (int i = 0; i < type.field_count(); ++i) {
    const Field* field = type.field(i);
    // An empty list in a scenario is a key that was not given.
    const bool only_if_set = field->has_presence() || field->options().HasExtension(schema::key);
    if (!only_if_set || IsSet(message, *field)) written.push_back(field);
  }
  return written;
}

Node ToNode(const Message& message) {
  const auto written = WrittenFields(message);
  if (IsFreeForm(*message.GetDescriptor()))
    return written.empty() ? Node::Of(Node::Kind::kNull, "null") : FieldNode(message, written[0]);
  Node map = Node::Of(Node::Kind::kMap);
  map.children.reserve(written.size());
  for (const Field* field : written) map.Add(field->name(), FieldNode(message, field));
  return map;
}

}  // namespace goodputsim::scenarios
