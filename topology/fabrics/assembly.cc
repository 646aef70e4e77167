#include "topology/fabrics/assembly.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::topology {

double RatioAt(const FabricSpec& fabric, int tier) {
  return tier < std::ssize(fabric.oversubscription) ? fabric.oversubscription[tier] : 1;
}

void WarnOfUnusedRatios(const FabricSpec& fabric, Wiring& wiring) {
  const int tiers = static_cast<int>(wiring.switch_tiers.size());
  for (int tier = tiers - 1; tier < std::ssize(fabric.oversubscription); ++tier) {
    if (RatioAt(fabric, tier) == 1) continue;
    wiring.warnings.push_back(absl::StrCat(
        "The oversubscription of ", RatioAt(fabric, tier), ":1 above tier ", tier + 1,
        " has no effect: this fabric has only ", tiers, tiers == 1 ? " tier." : " tiers.",
        wiring.clos.empty() ? "" : " Lower cluster.fabric.radix, or set cluster.fabric.tiers."));
  }
  const auto given = std::ssize(fabric.oversubscription);
  if (given > 1 && given < tiers - 1) {
    wiring.warnings.push_back(absl::StrCat("cluster.fabric.oversubscription has ", given,
                                           " ratios, but this fabric has ", tiers - 1,
                                           " tiers below the top. The others are 1:1."));
  }
}

double LinkBytesPerSecond(const ClusterSpec& spec) {
  return spec.fabric.link_bandwidth.value_or(spec.nic.bandwidth).bytes_per_s();
}

absl::Status CheckCableCount(int64_t cables) {
  if (cables <= kMaxCables) return absl::OkStatus();
  return BadInput("cluster.fabric", "this fabric needs more than ", FormatCount(kMaxCables),
                  " cables between switches, which is the limit. Use a larger radix, fewer NICs or "
                  "fewer parallel cables.");
}

void NameTreeTiers(int tiers, Wiring& wiring) {
  for (int tier = 0; tier < tiers; ++tier) {
    std::string name = tiers == 4 ? "superspine" : absl::StrCat("tier", tier + 1, "_");
    if (tier == tiers - 1) name = "core";
    if (tier == 1) name = "spine";
    if (tier == 0) name = "leaf";
    if (tier > 0) wiring.cable_tiers.push_back(absl::StrCat(wiring.switch_tiers.back(), "-", name));
    wiring.switch_tiers.push_back(name);
  }
}

void AddSwitches(const std::string& prefix, int tier, int64_t count, Wiring& wiring) {
  for (int64_t i = 0; i < count; ++i) wiring.switches.push_back({absl::StrCat(prefix, i), tier});
}

}  // namespace goodputsim::topology
