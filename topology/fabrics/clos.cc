#include "topology/fabrics/clos.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"

namespace goodputsim::topology {
namespace {

constexpr int kMostTiers = 24;

// A ratio in lowest terms.
struct PortRatio {
  int down = 1;
  int up = 1;

  // A switch needs two ports down to join anything, so 1:1 takes 4 ports.
  int ports_needed() const { return (down + up) * (down == 1 ? 2 : 1); }
};

// Within 0.5%, so that 1.33 is 4:3.
PortRatio AsPorts(double ratio) {
  for (int up = 1;; ++up) {
    const double down = std::round(ratio * up);
    if (down >= 1 && std::abs(down - ratio * up) <= 0.005 * down) {
      return {static_cast<int>(down), up};
    }
  }
}

absl::Status CheckRatioFits(double ratio, int radix) {
  const int needed = AsPorts(ratio).ports_needed();
  if (needed <= radix) return absl::OkStatus();
  if (radix < 4 && ratio == 1) {
    return BadInput("cluster.fabric.radix", "switches with ", radix,
                    " ports cannot form a tree. The smallest radix that works is 4.");
  }
  std::optional<double> nearest;
  for (int up = 1; up + 2 <= radix; ++up) {
    const double fit = std::clamp<double>(std::round(ratio * up), 2, radix - up) / up;
    if (!nearest || std::abs(fit - ratio) < std::abs(*nearest - ratio)) nearest = fit;
  }
  return BadInput("cluster.fabric.oversubscription", ratio, ":1 does not fit a switch with ", radix,
                  " ports. Use a radix of ", needed, " or more",
                  nearest ? absl::StrCat(", or the nearest ratio that fits, ", *nearest) : "", ".");
}

absl::Status CheckDownPorts(int down, PortRatio ratio, int most_down, int tier) {
  if (down >= 2 && down <= most_down && down % ratio.down == 0) return absl::OkStatus();
  const int rounded = (down + ratio.down / 2) / ratio.down * ratio.down;
  return BadInput(absl::StrCat("cluster.fabric.down_ports[", tier, "]"), down,
                  " ports down do not fit the radix at a ratio of ", ratio.down, ":", ratio.up,
                  ". The nearest number that works is ",
                  std::clamp(rounded, std::max(2, ratio.down), most_down), ".");
}

// One tier of one tree.
struct TierSize {
  int64_t groups = 1;
  int64_t fan = 0;  // Subtrees, or NICs, under a group.
  int64_t width = 1;
  int64_t uplinks = 0;
};

// How many of `children` go under each group, for the fewest groups and an exact ratio. It is a
// multiple of `together` if that fits.
int64_t EvenFan(int64_t children, int64_t least_groups, int most_down, PortRatio ratio,
                int64_t together) {
  int64_t step = std::lcm<int64_t>(ratio.down, together);
  if (step > most_down) step = ratio.down;
  const int64_t groups = std::max(CeilDiv(children, most_down / step * step), least_groups);
  return CeilDiv(CeilDiv(children, groups), step) * step;
}

// Sizes a tree over `nics` NICs, whose leaves come in sets of `rails`.
absl::StatusOr<std::vector<TierSize>> SizeTree(const FabricSpec& fabric, int radix, int64_t nics,
                                               int64_t rails) {
  const int least_tiers = std::max(fabric.tiers, static_cast<int>(fabric.down_ports.size()) + 1);
  std::vector<TierSize> tiers;
  int64_t children = nics;
  int64_t cables = 1;  // From each child.
  for (int tier = 0; children > radix || tier + 1 < least_tiers; ++tier) {
    RETURN_IF_ERROR(CheckRatioFits(RatioAt(fabric, tier), radix));
    const PortRatio ratio = AsPorts(RatioAt(fabric, tier));
    int most_down = radix / (ratio.down + ratio.up) * ratio.down;
    const int64_t sets = tier == 0 ? rails : 1;
    TierSize size;
    if (tier < std::ssize(fabric.down_ports)) {
      RETURN_IF_ERROR(CheckDownPorts(fabric.down_ports[tier], ratio, most_down, tier));
      size.fan = most_down = fabric.down_ports[tier];
    } else {
      // With k tiers asked for above this one, 2^k groups leave each of them two to join.
      const int64_t least_groups = int64_t{1} << std::clamp(least_tiers - 1 - tier, 0, 30);
      const bool leaf_holds_rail = sets > 1 && least_tiers <= 2;
      size.fan = EvenFan(children / sets, leaf_holds_rail ? 1 : least_groups, most_down, ratio,
                         tier == 1 ? rails : 1);
    }
    size.groups = CeilDiv(children / sets, size.fan) * sets;
    size.width = CeilDiv(cables, most_down / size.fan);
    size.uplinks = CeilDiv(size.fan * cables * ratio.up, size.width * ratio.down);
    tiers.push_back(size);
    children = size.groups;
    cables = size.width * size.uplinks;
    RETURN_IF_ERROR(CheckCableCount(children * cables));
  }
  tiers.push_back({.fan = children, .width = CeilDiv(cables, radix / children)});
  return tiers;
}

absl::Status TooFewTiers(const FabricSpec& fabric, int64_t nics, int64_t rails, size_t needed) {
  const auto fits = [&](int radix) {
    const auto sizes = SizeTree(fabric, radix, nics, rails);
    return sizes.ok() && std::ssize(*sizes) == fabric.tiers;
  };
  int radix = fabric.radix + 1;
  while (radix <= kLargestRadix && !fits(radix)) ++radix;
  return BadInput("cluster.fabric.tiers", FormatCount(nics), " NICs do not fit ", fabric.tiers,
                  fabric.tiers == 1 ? " tier" : " tiers", " of radix ", fabric.radix, ". Use ",
                  needed, " tiers",
                  radix <= kLargestRadix ? absl::StrCat(", or a radix of ", radix) : "", ".");
}

// Adds the switches and cables of `trees` equal trees. A tier is numbered tree by tree.
void AddTrees(const std::vector<TierSize>& sizes, int trees, double bytes_per_s, Wiring& wiring) {
  NameTreeTiers(static_cast<int>(sizes.size()), wiring);
  for (int t = 0; t < std::ssize(sizes); ++t) {
    const TierSize& size = sizes[t];
    ClosTier tier{.groups = static_cast<int32_t>(size.groups * trees),
                  .width = static_cast<int32_t>(size.width),
                  .uplinks = static_cast<int32_t>(size.uplinks),
                  .first_switch = static_cast<int32_t>(wiring.switches.size()),
                  .first_cable = static_cast<int32_t>(wiring.cables.size())};
    const int count = tier.groups * tier.width;
    AddSwitches(wiring.switch_tiers[t], t, count, wiring);
    for (int i = 0; trees > 1 && i < count; ++i) {
      wiring.switches[tier.first_switch + i].rail = i / (count / trees);
    }
    for (int group = 0; t + 1 < std::ssize(sizes) && group < tier.groups; ++group) {
      const TierSize& above = sizes[t + 1];
      const auto width = static_cast<int32_t>(above.width);
      const auto parent = static_cast<int32_t>(group / size.groups * above.groups +
                                               group % size.groups / above.fan);
      tier.parents.push_back(parent);
      const int32_t first_above = tier.first_switch + count + parent * width;
      for (int32_t below = 0, above = 0; below < tier.width; ++below) {
        const int32_t from = tier.first_switch + group * tier.width + below;
        for (int32_t q = 0; q < tier.uplinks; ++q, above = above + 1 < width ? above + 1 : 0)
          wiring.cables.push_back({from, first_above + above, t, bytes_per_s});
      }
    }
    wiring.clos.push_back(std::move(tier));
  }
}

void AttachNics(const ClusterSpec& spec, LeafLayout layout, const TierSize& leaves,
                Wiring& wiring) {
  const int rails = spec.nics_per_node();
  const auto fan = static_cast<int>(leaves.fan);
  wiring.nic_cables.reserve(spec.nics());
  for (int node = 0; node < spec.nodes; ++node) {
    for (int rail = 0; rail < rails; ++rail) {
      int leaf = (node * rails + rail) / fan;
      if (layout == LeafLayout::kByRail) leaf = node / fan * rails + rail;
      if (layout == LeafLayout::kTreePerRail) {
        leaf = rail * static_cast<int>(leaves.groups) + node / fan;
      }
      if (layout != LeafLayout::kByNode) wiring.switches[leaf].rail = rail;
      wiring.nic_cables.push_back({leaf, spec.nic.bandwidth.bytes_per_s()});
    }
  }
}

// A last pod that is mostly empty keeps all its uplinks, and so is less oversubscribed.
void WarnOfThinLastGroup(const FabricSpec& fabric, const std::vector<TierSize>& sizes,
                         Wiring& wiring) {
  for (size_t t = 1; t + 1 < sizes.size(); ++t) {
    const double ratio = RatioAt(fabric, static_cast<int>(t));
    const int64_t last = sizes[t - 1].groups - (sizes[t].groups - 1) * sizes[t].fan;
    if (ratio <= 1 || 2 * last >= sizes[t].fan) continue;
    wiring.warnings.push_back(
        absl::StrCat("A ratio of exactly ", ratio, ":1 takes pods of ", sizes[t].fan,
                     t == 1 ? " leaves" : " smaller pods", ". The last of the ", sizes[t].groups,
                     " has only ", last,
                     " and all its uplinks, so it is less oversubscribed. To size the pods, set "
                     "cluster.fabric.down_ports."));
  }
}

}  // namespace

absl::StatusOr<Wiring> WireClos(const ClusterSpec& spec, LeafLayout layout) {
  const FabricSpec& fabric = spec.fabric;
  const int trees = layout == LeafLayout::kTreePerRail ? spec.nics_per_node() : 1;
  const int rails = layout == LeafLayout::kByRail ? spec.nics_per_node() : 1;
  const int nics = spec.nics() / trees;
  if (const int most = fabric.tiers > 0 ? fabric.tiers : kMostTiers;
      std::ssize(fabric.down_ports) >= most) {
    return BadInput("cluster.fabric.down_ports", "has ", fabric.down_ports.size(),
                    " entries, but a tree of ", most, " tiers takes at most ", most - 1,
                    ", one for each tier below the top. Shorten the list.");
  }
  ASSIGN_OR_RETURN(const std::vector<TierSize> sizes, SizeTree(fabric, fabric.radix, nics, rails));
  if (fabric.tiers > 0 && std::ssize(sizes) > fabric.tiers) {
    return TooFewTiers(fabric, nics, rails, sizes.size());
  }
  int64_t cables = 0;
  for (const TierSize& size : sizes) cables += size.groups * size.width * size.uplinks * trees;
  RETURN_IF_ERROR(CheckCableCount(cables));

  Wiring wiring;
  wiring.has_rails = layout != LeafLayout::kByNode;
  wiring.cables.reserve(cables);
  AddTrees(sizes, trees, spec.nic.bandwidth.bytes_per_s(), wiring);
  const bool one_switch = wiring.switches.size() == 1;
  AttachNics(spec, one_switch ? LeafLayout::kByNode : layout, sizes.front(), wiring);
  WarnOfUnusedRatios(fabric, wiring);
  WarnOfThinLastGroup(fabric, sizes, wiring);
  if (rails > 1 && sizes.front().groups == rails && fabric.pxn && RatioAt(fabric, 0) != 1) {
    wiring.warnings.emplace_back(
        "Each rail fits on one leaf, and PXN keeps traffic on its rail, so none crosses the "
        "oversubscribed uplinks. Set cluster.fabric.pxn to false, or the kind to fat_tree, to load "
        "them.");
  }
  return wiring;
}

}  // namespace goodputsim::topology
