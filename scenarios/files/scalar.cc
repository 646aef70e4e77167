#include "scenarios/files/scalar.h"

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "google/protobuf/reflection.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/timestamp.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Reflection;

template <typename T>
absl::Status Put(const Slot& slot, const absl::StatusOr<T>& value, auto set) {
  if (!value.ok()) return value.status();
  const Reflection& access = *slot.message.GetReflection();
  if (!slot.field.is_repeated()) {
    (access.*set)(&slot.message, &slot.field, *value);
    return absl::OkStatus();
  }
  const auto list = access.GetMutableRepeatedFieldRef<T>(&slot.message, &slot.field);
  slot.index < list.size() ? list.Set(slot.index, *value) : list.Add(*value);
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

absl::StatusOr<int64_t> ReadWhole(const std::string& text, const schema::Key& options) {
  if (int64_t exact = 0; options.unit() != schema::BYTES && absl::SimpleAtoi(text, &exact)) {
    RETURN_IF_ERROR(CheckRange(static_cast<double>(exact), text, options));
    return exact;
  }
  if (options.unit() == schema::PLAIN) {
    ASSIGN_OR_RETURN(const int64_t value, ParseInteger(text));
    RETURN_IF_ERROR(CheckRange(static_cast<double>(value), text, options));
    return value;
  }
  ASSIGN_OR_RETURN(const double real, ReadDouble(text, options));
  if (std::abs(real) >= 0x1p63) return BadInput("", Excerpt(text), " is too large.");
  if (options.unit() == schema::COUNT && real != std::floor(real)) {
    return BadInput("", Excerpt(text), " is not a whole number.");
  }
  return std::llround(real);
}

absl::StatusOr<bool> ReadBool(const std::string& text) {
  const std::string word = NormaliseName(text);
  if (word == "true" || word == "yes" || word == "on" || text == "1") return true;
  if (word == "false" || word == "no" || word == "off" || text == "0") return false;
  return BadInput("", Excerpt(text), " is neither true nor false. Write one of those.");
}

absl::StatusOr<std::string> ReadString(const std::string& text, const schema::Key& options,
                                       const std::string& folder) {
  if (!options.choices().empty()) {
    const std::string word = NormaliseName(text);
    for (const std::string& choice : options.choices()) {
      if (NormaliseName(choice) == word) return choice;
    }
  }
  if (options.date()) {
    ASSIGN_OR_RETURN(const Timestamp time, ParseTimestamp(text));
    return WriteTimestamp(time);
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
      return Put(slot, ReadDouble(text, options), &Reflection::SetDouble);
    case Field::CPPTYPE_INT64:
      return Put(slot, ReadWhole(text, options), &Reflection::SetInt64);
    case Field::CPPTYPE_BOOL:
      return Put(slot, ReadBool(text), &Reflection::SetBool);
    case Field::CPPTYPE_STRING:
      return Put(slot, ReadString(text, options, folder), &Reflection::SetString);
    default:
      return absl::InternalError("the schema uses a type that the loader does not store");
  }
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
