#include "topology/fabrics/fabrics.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

struct FabricBuilder {
  FabricKind kind;
  absl::string_view name;
  absl::StatusOr<Wiring> (*wire)(const ClusterSpec&);
  const char* settings;  // Those of SettingsGiven that it uses.
};

constexpr char kTreeSettings[] = "oversubscription tiers down_ports";

constexpr FabricBuilder kFabricBuilders[] = {
    {FabricKind::kSingleSwitch, "single_switch", WireSingleSwitch, ""},
    {FabricKind::kFatTree, "fat_tree", WireFatTree, kTreeSettings},
    {FabricKind::kRailOptimized, "rail_optimized", WireRailOptimized, kTreeSettings},
    {FabricKind::kRailOnly, "rail_only", WireRailOnly, kTreeSettings},
    {FabricKind::kDragonfly, "dragonfly", WireDragonfly,
     "oversubscription link_bandwidth nics_per_switch switches_per_group"},
    {FabricKind::kTorus, "torus", WireTorus, "link_bandwidth dimensions"},
    {FabricKind::kExplicit, "explicit", WireExplicit, "link_bandwidth links"},
    {FabricKind::kSlurm, "slurm", WireSlurm, kTreeSettings},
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
  for (const FabricBuilder& builder : kFabricBuilders) names.emplace_back(builder.name);
  return names;
}

FabricKind FindFabricKind(absl::string_view name) {
  const auto* builder = std::ranges::find(kFabricBuilders, name, &FabricBuilder::name);
  GOODPUT_CHECK(builder != std::end(kFabricBuilders));
  return builder->kind;
}

absl::StatusOr<Wiring> WireFabric(const ClusterSpec& spec) {
  const auto* builder = std::ranges::find(kFabricBuilders, spec.fabric.kind, &FabricBuilder::kind);
  GOODPUT_CHECK(builder != std::end(kFabricBuilders));
  if (spec.fabric.routing == Routing::kValiant && spec.fabric.kind != FabricKind::kDragonfly) {
    return BadInput("cluster.fabric.routing", "valiant detours through the groups of a dragonfly, ",
                    "and this fabric is of kind ", builder->name, ". Use adaptive, ecmp or spray.");
  }
  ASSIGN_OR_RETURN(Wiring wiring,
                   spec.sites.count > 1 ? WireSites(spec, builder->wire) : builder->wire(spec));
  const std::vector<absl::string_view> used = absl::StrSplit(builder->settings, ' ');
  for (const auto& [setting, given] : SettingsGiven(spec.fabric)) {
    if (!given || std::ranges::count(used, setting) > 0) continue;
    wiring.warnings.push_back(absl::StrCat(
        "cluster.fabric.", setting, " has no effect on a fabric of kind ", builder->name, "."));
  }
  return wiring;
}

}  // namespace goodputsim::topology
