// Files in other tools' formats that may stand for a section, alone or under `extends`.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace goodputsim::scenarios {

// Whether the path is such a file for this section: a Hugging Face config.json, or a folder that
// holds one, for a model.
bool IsForeignFile(const std::string& path, const google::protobuf::Message& section);

absl::Status ReadForeignFile(const std::string& path, google::protobuf::Message& section);

}  // namespace goodputsim::scenarios
