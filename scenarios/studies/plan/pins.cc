#include "scenarios/studies/plan/pins.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/document.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

std::vector<std::string> KeysThatPlansChange() {
  std::vector<std::string> keys = {
      kTensorKey,   kContextKey, kPipelineKey,   kDataKey,     kExpertKey,    kVirtualKey,
      kZeroKey,     kOrderKey,   kMicroBatchKey, kScheduleKey, kRecomputeKey, "checkpoint.interval",
      kPlacementKey};
  keys.insert(keys.end(), kKeysOfOneLayout.begin(), kKeysOfOneLayout.end());
  return keys;
}

}  // namespace

absl::Status UnsetKey(const std::string& path, schema::Scenario& scenario) {
  Places places;
  return MergeSetting({path, "null", "--pin"}, scenario, places);
}

std::string Pins::FullPath(const std::string& path) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(path), {{"-", "_"}});
  for (const std::string& key : KeysThatPlansChange()) {
    if (key == plain || absl::EndsWith(key, "." + plain)) return key;
  }
  if (plain == "placement") return kPlacementKey;
  return plain == "parallelism" ? "job.parallelism" : path;
}

absl::StatusOr<Pins> Pins::Of(const std::vector<std::string>& paths) {
  Pins pins;
  for (const std::string& given : paths) {
    const std::string path = FullPath(given);
    schema::Scenario scratch;
    RETURN_IF_ERROR(UnsetKey(path, scratch));
    for (const std::string& key : KeysThatPlansChange()) {
      if (absl::StartsWithIgnoreCase(key + ".", path + ".")) pins.keys_.insert(key);
    }
  }
  return pins;
}

}  // namespace goodputsim::scenarios
