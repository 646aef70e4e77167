#include "topology/fabrics/fabrics.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

struct FabricKind {
  const char* name;
  absl::StatusOr<Wiring> (*wire)(const ClusterSpec&);
  const char* settings;  // Those of SettingsGiven that it uses.
};

constexpr char kTreeSettings[] = "oversubscription tiers down_ports";

constexpr FabricKind kFabricKinds[] = {
    {"single_switch", WireSingleSwitch, ""},
    {"fat_tree", WireFatTree, kTreeSettings},
    {"rail_optimized", WireRailOptimized, kTreeSettings},
    {"rail_only", WireRailOnly, kTreeSettings},
    {"dragonfly", WireDragonfly,
     "oversubscription link_bandwidth nics_per_switch switches_per_group"},
    {"torus", WireTorus, "link_bandwidth dimensions"},
    {"explicit", WireExplicit, "link_bandwidth links"},
    {"slurm", WireSlurm, kTreeSettings},
};

// The settings that only some kinds use, and whether the user gave each.
std::vector<std::pair<absl::string_view, bool>> SettingsGiven(const FabricSpec& fabric) {
  return {{"oversubscription",
           std::ranges::any_of(fabric.oversubscription, [](double ratio) { return ratio != 1; })},
          {"tiers", fabric.tiers > 0},
          {"down_ports", !fabric.down_ports.empty()},
          {"link_bandwidth", fabric.link_bandwidth.has_value()},
          {"dimensions", !fabric.dimensions.empty()},
          {"nics_per_switch", fabric.nics_per_switch > 0},
          {"switches_per_group", fabric.switches_per_group > 0},
          {"links", !fabric.links.empty()}};
}

}  // namespace

std::vector<std::string> FabricKinds() {
  std::vector<std::string> names;
  for (const FabricKind& kind : kFabricKinds) names.emplace_back(kind.name);
  return names;
}

absl::StatusOr<Wiring> WireFabric(const ClusterSpec& spec) {
  for (const FabricKind& kind : kFabricKinds) {
    if (spec.fabric.kind != kind.name) continue;
    ASSIGN_OR_RETURN(Wiring wiring, kind.wire(spec));
    const std::vector<absl::string_view> used = absl::StrSplit(kind.settings, ' ');
    for (const auto& [setting, given] : SettingsGiven(spec.fabric)) {
      if (!given || std::ranges::count(used, setting) > 0) continue;
      wiring.warnings.push_back(absl::StrCat(
          "cluster.fabric.", setting, " has no effect on a fabric of kind ", kind.name, "."));
    }
    return wiring;
  }
  return BadInput("cluster.fabric.kind", "there is no kind ", spec.fabric.kind,
                  ". Use one of: ", absl::StrJoin(FabricKinds(), ", "), ".");
}

}  // namespace goodputsim::topology
