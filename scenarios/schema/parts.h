// The parts of a breakdown of time: StepResult.Breakdown or RunBreakdown.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "scenarios/schema/options.pb.h"

namespace goodputsim::scenarios {

// Every part with its key, names and seconds, family by family.
inline std::vector<schema::Part> PartsOf(const google::protobuf::Message& breakdown) {
  std::vector<schema::Part> parts;
  for (int i = 0; i < breakdown.GetDescriptor()->field_count(); ++i) {
    const auto* field = breakdown.GetDescriptor()->field(i);
    schema::Part& part = parts.emplace_back(field->options().GetExtension(schema::part));
    part.set_key(field->name());
    part.set_seconds(breakdown.GetReflection()->GetDouble(breakdown, field));
    if (part.label().empty()) part.set_label(absl::StrReplaceAll(part.key(), {{"_", " "}}));
    if (part.name().empty()) part.set_name(part.label());
  }
  std::ranges::stable_sort(
      parts, {}, [](const schema::Part& part) { return std::pair(part.family(), part.place()); });
  return parts;
}

inline void SetPart(const std::string& key, double seconds, google::protobuf::Message& breakdown) {
  const auto* field = breakdown.GetDescriptor()->FindFieldByName(key);
  breakdown.GetReflection()->SetDouble(&breakdown, field, seconds);
}

}  // namespace goodputsim::scenarios
