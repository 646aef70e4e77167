// Puts data into one HTML page that needs no other file and no network.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace goodputsim::tools {

// `kind` names a script of page/pages, which draws `data`.
std::string Page(absl::string_view kind, const google::protobuf::Message& data);

}  // namespace goodputsim::tools
