#include "scenarios/files/scalar.h"

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "google/protobuf/struct.pb.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Reflection;

template <typename T, typename Set, typename SetItem, typename Add>
absl::Status Put(const Slot& slot, const absl::StatusOr<T>& value, Set set, SetItem set_item,
                 Add add) {
  if (!value.ok()) return value.status();
  const Reflection& access = *slot.message.GetReflection();
  if (!slot.field.is_repeated()) {
    (access.*set)(&slot.message, &slot.field, *value);
  } else if (slot.index < access.FieldSize(slot.message, &slot.field)) {
    (access.*set_item)(&slot.message, &slot.field, slot.index, *value);
  } else {
    (access.*add)(&slot.message, &slot.field, *value);
  }
  return absl::OkStatus();
}

absl::Status CheckRange(double value, const std::string& text, const schema::Key& options) {
  if ((!options.has_min() || value >= options.min()) &&
      (!options.has_above() || value > options.above()) &&
      (!options.has_max() || value <= options.max())) {
    return absl::OkStatus();
  }
  const bool percent = options.unit() == schema::FRACTION && !absl::StrContains(text, '%') &&
                       value > 1 && value <= 100;
  return BadInput("", Excerpt(text), " is out of range. Use a value that is ",
                  DescribeRange(options), ".",
                  percent ? absl::StrCat(" Did you mean ", Excerpt(text), "%?") : "");
}

absl::StatusOr<double> ReadDouble(const std::string& text, const schema::Key& options) {
  ASSIGN_OR_RETURN(const double value, ParseQuantity(text, options.unit()));
  RETURN_IF_ERROR(CheckRange(value, text, options));
  return value;
}

template <typename Integer>
absl::StatusOr<Integer> ReadWhole(const std::string& text, const schema::Key& options) {
  if (Integer exact = 0; options.unit() != schema::BYTES && absl::SimpleAtoi(text, &exact)) {
    RETURN_IF_ERROR(CheckRange(static_cast<double>(exact), text, options));
    return exact;
  }
  int64_t value = 0;
  if (options.unit() == schema::PLAIN) {
    ASSIGN_OR_RETURN(value, ParseInteger(text));
    RETURN_IF_ERROR(CheckRange(static_cast<double>(value), text, options));
  } else {
    ASSIGN_OR_RETURN(const double real, ReadDouble(text, options));
    if (std::abs(real) >= 0x1p63) return BadInput("", Excerpt(text), " is too large.");
    if (options.unit() == schema::COUNT && real != std::floor(real)) {
      return BadInput("", Excerpt(text), " is not a whole number.");
    }
    value = std::llround(real);
  }
  if (!std::in_range<Integer>(value)) return BadInput("", Excerpt(text), " is out of range.");
  return static_cast<Integer>(value);
}

absl::StatusOr<bool> ReadBool(const std::string& text) {
  const std::string word = NormaliseName(text);
  if (word == "true" || word == "yes" || word == "on" || text == "1") return true;
  if (word == "false" || word == "no" || word == "off" || text == "0") return false;
  return BadInput("", Excerpt(text), " is neither true nor false. Write one of those.");
}

absl::StatusOr<int> ReadEnum(const std::string& text,
                             const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names;
  for (int i = 0; i < type.value_count(); ++i) {
    names.push_back(NormaliseName(type.value(i)->name()));
    if (names.back() == NormaliseName(text)) return type.value(i)->number();
  }
  return BadInput("", "unknown value ", Excerpt(text), ".", SuggestOrList(text, names));
}

absl::StatusOr<std::string> ReadString(const std::string& text, const schema::Key& options,
                                       const std::string& folder) {
  if (!options.choices().empty()) {
    const std::string word = NormaliseName(text);
    for (const std::string& choice : options.choices()) {
      if (NormaliseName(choice) == word) return choice;
    }
  }
  if (options.path()) {
    if (text.empty()) return BadInput("", "the path is empty. Name a file.");
    return AbsolutePath(text, folder);
  }
  const bool quantity = options.unit() != schema::PLAIN;
  if (quantity && (options.choices().empty() || !LeadingNumber(Trim(text)).empty())) {
    ASSIGN_OR_RETURN(const double value, ReadDouble(text, options));
    return WriteQuantity(value, options.unit());
  }
  if (options.choices().empty()) return text;
  return BadInput("", "unknown value ", Excerpt(text), ".",
                  SuggestOrList(text, {options.choices().begin(), options.choices().end()}),
                  quantity ? absl::StrCat(" Or write a value such as ",
                                          QuantityExample("10", options.unit()), ".")
                           : "");
}

void ToFreeForm(const Node& node, google::protobuf::Value& value) {
  double number = 0;
  if (node.is_null()) {
    value.set_null_value(google::protobuf::NULL_VALUE);
  } else if (node.is_list()) {
    auto& list = *value.mutable_list_value();
    for (const Node& child : node.children) ToFreeForm(child, *list.add_values());
  } else if (node.is_map()) {
    auto& fields = *value.mutable_struct_value()->mutable_fields();
    for (const Node& child : node.children) ToFreeForm(child, fields[child.key]);
  } else if (node.kind == Node::Kind::kBool) {
    value.set_bool_value(node.text == "true");
  } else if (node.kind == Node::Kind::kNumber && absl::SimpleAtod(node.text, &number) &&
             std::isfinite(number) &&
             (std::abs(number) < 0x1p53 || node.text.find_first_of(".eE") != std::string::npos)) {
    value.set_number_value(number);
  } else {
    value.set_string_value(node.text);  // Also a seed with more digits than a double keeps.
  }
}

}  // namespace

google::protobuf::Message& Slot::Section() const {
  const Reflection& access = *message.GetReflection();
  if (!field.is_repeated()) return *access.MutableMessage(&message, &field);
  return index < access.FieldSize(message, &field)
             ? *access.MutableRepeatedMessage(&message, &field, index)
             : *access.AddMessage(&message, &field);
}

absl::Status StoreScalar(const std::string& text, const Slot& slot, const std::string& folder) {
  const schema::Key& options = OptionsOf(slot.field);
  switch (slot.field.cpp_type()) {
    case Field::CPPTYPE_DOUBLE:
      return Put(slot, ReadDouble(text, options), &Reflection::SetDouble,
                 &Reflection::SetRepeatedDouble, &Reflection::AddDouble);
    case Field::CPPTYPE_INT64:
      return Put(slot, ReadWhole<int64_t>(text, options), &Reflection::SetInt64,
                 &Reflection::SetRepeatedInt64, &Reflection::AddInt64);
    case Field::CPPTYPE_INT32:
      return Put(slot, ReadWhole<int32_t>(text, options), &Reflection::SetInt32,
                 &Reflection::SetRepeatedInt32, &Reflection::AddInt32);
    case Field::CPPTYPE_UINT64:
      return Put(slot, ReadWhole<uint64_t>(text, options), &Reflection::SetUInt64,
                 &Reflection::SetRepeatedUInt64, &Reflection::AddUInt64);
    case Field::CPPTYPE_BOOL:
      return Put(slot, ReadBool(text), &Reflection::SetBool, &Reflection::SetRepeatedBool,
                 &Reflection::AddBool);
    case Field::CPPTYPE_ENUM:
      return Put(slot, ReadEnum(text, *slot.field.enum_type()), &Reflection::SetEnumValue,
                 &Reflection::SetRepeatedEnumValue, &Reflection::AddEnumValue);
    case Field::CPPTYPE_STRING:
      return Put(slot, ReadString(text, options, folder), &Reflection::SetString,
                 &Reflection::SetRepeatedString, &Reflection::AddString);
    default:
      return absl::InternalError("the schema uses a type that the loader does not store");
  }
}

bool StoreFreeForm(const Node& node, google::protobuf::Message& into) {
  google::protobuf::Value value;
  ToFreeForm(node, value);
  if (into.GetDescriptor() == google::protobuf::Value::descriptor()) {
    into.CopyFrom(value);
  } else if (into.GetDescriptor() == google::protobuf::Struct::descriptor()) {
    if (!node.is_map()) return false;
    into.MergeFrom(value.struct_value());
  } else if (node.is_list()) {
    into.CopyFrom(value.list_value());
  } else {
    google::protobuf::ListValue list;
    *list.add_values() = value;
    into.CopyFrom(list);
  }
  return true;
}

std::string AbsolutePath(const std::string& path, const std::string& folder) {
  const char* home = std::getenv("HOME");
  if (home != nullptr && absl::StartsWith(path, "~/")) return home + path.substr(1);
  std::error_code error;
  const auto absolute = std::filesystem::absolute(std::filesystem::path(folder) / path, error);
  if (error) return path;
  // After a symbolic link, ".." does not undo the name before it.
  if (!absl::StrContains(absolute.string(), "..")) return absolute.lexically_normal().string();
  const auto parent = std::filesystem::canonical(absolute.parent_path(), error);
  return (error ? absolute : parent / absolute.filename()).string();
}

}  // namespace goodputsim::scenarios
