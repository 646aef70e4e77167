#include "scenarios/files/places.h"

#include <utility>

#include "absl/strings/match.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

void Places::Set(const std::string& key, std::string place) { places_[key] = std::move(place); }

void Places::Erase(const std::string& key) {
  if (key.empty()) return;
  places_.erase(key);
  places_.erase(places_.lower_bound(key + "."), places_.lower_bound(key + "/"));
  places_.erase(places_.lower_bound(key + "["), places_.lower_bound(key + "\\"));
}

std::string Places::Find(std::string key) const {
  while (true) {
    if (const auto found = places_.find(key); found != places_.end()) return found->second;
    if (key.empty()) return "";
    const size_t last = key.find_last_of(".[");
    key.resize(last == std::string::npos ? 0 : last);
  }
}

absl::Status Places::Locate(const absl::Status& status) const {
  const std::string key = KeyOf(status);
  if (key.empty()) return status;
  std::string place = key[0] == '-' ? "" : Find(key);
  // A section in a file may have gone wrong through a flag that changed one of its keys.
  for (auto inner = places_.lower_bound(key + ".");
       inner != places_.end() && absl::StartsWith(inner->first, key + "."); ++inner) {
    if (absl::StartsWith(inner->second, "--") && !absl::StrContains(place, inner->second)) {
      absl::StrAppend(&place, " with ", inner->second);
    }
  }
  return absl::Status(status.code(),
                      absl::StrCat(place, place.empty() ? "" : ": ", key, ": ", status.message()));
}

}  // namespace goodputsim::scenarios
