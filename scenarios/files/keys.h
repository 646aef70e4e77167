// What the schema says about its keys.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "scenarios/schema/options.pb.h"

namespace goodputsim::scenarios {

using Field = google::protobuf::FieldDescriptor;

const schema::Key& OptionsOf(const Field& field);

// In any letter case, and with "-" for "_". nullptr if there is none.
const Field* FindField(const google::protobuf::Descriptor& section, absl::string_view name);

// The other keys of the field's oneof or group.
std::vector<const Field*> AlternativesTo(const Field& field);

bool IsSet(const google::protobuf::Message& message, const Field& field);

// "at least 1 and at most 10M", or "".
std::string DescribeRange(const schema::Key& options);

// "a" and "b" give "a.b".
std::string JoinKey(const std::string& path, absl::string_view name);

// "unknown key cluster.nic.bandwith. Did you mean bandwidth?" `section` lies at `path` in `root`.
std::string DescribeUnknownKey(const google::protobuf::Descriptor& root,
                               const google::protobuf::Descriptor& section, const std::string& path,
                               const std::string& name);

}  // namespace goodputsim::scenarios
