#include "sim/base/status.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/cord.h"

namespace goodputsim {
namespace {
constexpr char kKeyPayload[] = "goodputsim/key";
}  // namespace

absl::Status BadInputStatus(absl::string_view key, absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  if (!key.empty()) status.SetPayload(kKeyPayload, absl::Cord(key));
  return status;
}

std::string KeyOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kKeyPayload);
  return payload ? std::string(*payload) : "";
}

void CheckFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: internal error: %s does not hold. Please report this.\n", file, line,
               condition);
  std::abort();
}

}  // namespace goodputsim
