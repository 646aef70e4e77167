#include "scenarios/formats/hugging_face/config_reader.h"

#include "absl/strings/ascii.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kLargestConfigCount = 1'000'000'000;

}  // namespace

const Node* ConfigReader::Find(Names names) const {
  for (const absl::string_view name : names) {
    const Node* node = config_.Find(name);
    if (node != nullptr && !node->is_null()) return node;
  }
  return nullptr;
}

int64_t ConfigReader::Count(Names names, std::optional<int64_t> fallback) {
  const Node* node = Find(names);
  if (node == nullptr) {
    if (!fallback) Fail(nullptr, absl::StrCat(*names.begin(), " is missing. Add it."));
    return fallback.value_or(1);
  }
  const int64_t least = fallback.value_or(1) > 0 ? 1 : 0;
  const absl::StatusOr<int64_t> value = ParseInteger(node->text);
  if (node->is_scalar() && value.ok() && *value >= least && *value <= kLargestConfigCount) {
    return *value;
  }
  Fail(node, absl::StrCat("must be a whole number from ", least, " to ", kLargestConfigCount,
                          node->is_scalar() ? ", not " + Excerpt(node->text) : "", "."));
  return 1;
}

bool ConfigReader::Flag(Names names, bool fallback) {
  const Node* node = Find(names);
  if (node == nullptr) return fallback;
  const std::string word = absl::AsciiStrToLower(Trim(node->text));
  if (word == "true" || word == "1") return true;
  if (word != "false" && word != "0") Fail(node, "must be true or false.");
  return false;
}

void ConfigReader::Fail(const Node* at, absl::string_view message) {
  if (!status_.ok()) return;
  status_ = at == nullptr ? BadInput("", source_, ": ", message)
                          : BadInput("", source_, ":", at->line, ": ", at->key, ": ", message);
}

}  // namespace goodputsim::scenarios
