// Several sites: copies of one fabric. Switches and cables stay in the order of their tiers, so
// that copies of a Clos network are one with several roots, and names count on from site to site.
#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {
namespace {

// Switches that are alike, and that each site has one run of.
struct SwitchRun {
  int32_t first;
  int32_t count;
};

// "leaf3" of a tier of 8 is "leaf11" in the second site.
std::string NameInSite(const std::string& name, int number) {
  const auto stem = std::find_if_not(name.rbegin(), name.rend(), absl::ascii_isdigit).base();
  return absl::StrCat(std::string(name.begin(), stem), number);
}

}  // namespace

absl::StatusOr<Wiring> WireSites(const ClusterSpec& spec,
                                 absl::StatusOr<Wiring> (*wire)(const ClusterSpec&)) {
  if (spec.fabric.kind == FabricKind::kExplicit || spec.fabric.kind == FabricKind::kSlurm) {
    return BadInput(
        "cluster.sites", "a fabric from a list or a file describes the whole cluster. ",
        "Choose another cluster.fabric.kind, which each site then has, or remove sites.");
  }
  const int sites = spec.sites.count;
  ClusterSpec site_spec = spec;
  site_spec.nodes = spec.nodes_per_site();
  site_spec.sites = {};
  ASSIGN_OR_RETURN(const Wiring one, wire(site_spec));
  RETURN_IF_ERROR(CheckCableCount(std::ssize(one.cables) * sites));

  std::vector<SwitchRun> runs;
  runs.reserve(one.clos.size());
  for (const ClosTier& tier : one.clos)
    runs.push_back({tier.first_switch, tier.groups * tier.width});
  if (runs.empty()) runs.push_back({0, static_cast<int32_t>(one.switches.size())});
  const auto in_site = [&](int32_t index, int site) {
    const SwitchRun run = *(std::ranges::upper_bound(runs, index, {}, &SwitchRun::first) - 1);
    return run.first * sites + site * run.count + index - run.first;
  };

  Wiring all = one;
  all.switches.resize(one.switches.size() * sites);
  all.nic_cables.clear();
  all.cables.clear();
  all.torus.clear();
  all.internal_nic_cables *= sites;
  for (int site = 0; site < sites; ++site) {
    for (const SwitchRun& run : runs) {
      for (int32_t i = 0; i < run.count; ++i) {
        Switch& copy = all.switches[in_site(run.first + i, site)] = one.switches[run.first + i];
        copy.name = NameInSite(copy.name, site * run.count + i);
      }
    }
    for (const NicCable& cable : one.nic_cables)
      all.nic_cables.push_back({in_site(cable.leaf, site), cable.bytes_per_s});
    for (const Cable& cable : one.cables) {
      all.cables.push_back(
          {in_site(cable.a, site), in_site(cable.b, site), cable.tier, cable.bytes_per_s});
    }
  }
  std::ranges::stable_sort(all.cables, {}, &Cable::a);
  for (size_t t = 0; t < all.clos.size(); ++t) {
    ClosTier& tier = all.clos[t];
    tier.groups *= sites;
    tier.first_switch *= sites;
    tier.first_cable *= sites;
    for (int site = 1; site < sites; ++site) {
      for (const int32_t parent : one.clos[t].parents)
        tier.parents.push_back(site * one.clos[t + 1].groups + parent);
    }
  }
  return all;
}

}  // namespace goodputsim::topology
