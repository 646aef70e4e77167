// Stores one written value in a field, after checking its unit, range and choices.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "scenarios/files/keys.h"

namespace goodputsim::scenarios {

// Where a value goes: a field, or one item of a list. An index at the list's end appends.
struct Slot {
  google::protobuf::Message& message;
  const Field& field;
  int index = 0;

  google::protobuf::Message& Section() const;
};

// The field is a double, an int64, a bool or a string: all that scenarios and results hold.
// A relative path starts at `folder`. The error gives cause and remedy, but no place.
absl::Status StoreScalar(const std::string& text, const Slot& slot, const std::string& folder);

// The path made absolute, starting at `folder` or else at the working directory.
std::string AbsolutePath(const std::string& path, const std::string& folder);

}  // namespace goodputsim::scenarios
