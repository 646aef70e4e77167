// Any message as JSON, YAML or CSV, and JSON back into a message.
//
// A plain field is always written, zero or not; an `optional` field or a message only when it is
// set. Maps are sorted, and a number that is not finite is null. A scenario key with a unit is
// written as a quantity ("400 Gb/s") that reads back as exactly the same value.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::scenarios {

enum class JsonStyle { kIndented, kOneLine };

Node ToNode(const google::protobuf::Message& message);

// Both end with a newline. "<" is escaped, so JSON may stand inside an HTML <script> element.
std::string ToJson(const google::protobuf::Message& message,
                   JsonStyle style = JsonStyle::kIndented);
std::string ToYaml(const google::protobuf::Message& message);
std::string ToJson(const Node& node, JsonStyle style = JsonStyle::kIndented);
std::string ToYaml(const Node& node);

// One row for each map, under columns such as "step.time_s". A list of scalars fills one cell.
// Lists of maps, and the "scenario" that a result repeats, are left out.
std::string ToCsv(const std::vector<Node>& rows);
// One row for each item of the list `rows_field`, or the message as one row if that is "".
std::string ToCsv(const google::protobuf::Message& message, absl::string_view rows_field = "");

// Reads what ToJson wrote. Refuses unknown keys, and a newer `format` by name.
absl::Status FromJson(absl::string_view text, absl::string_view name,
                      google::protobuf::Message& message);
absl::Status ReadJsonFile(const std::string& path, google::protobuf::Message& message);

}  // namespace goodputsim::scenarios
