// Groups of switches, with cables between all switches of a group and between all groups (Kim,
// Dally, Scott and Abts, 2008). By default a quarter of a switch's ports take NICs, a quarter are
// global, and half are local. Oversubscription is NIC ports to global ports. Spare ports double
// cables up. Where they divide the group evenly, a node's NICs go to different switches.
#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {
namespace {

struct DragonflyShape {
  int nics = 0;          // Per switch.
  int global_ports = 0;  // Per switch.
  int group_size = 0;
  int groups = 0;
  int rails = 1;  // Switches over which a node's NICs spread.

  int ports_needed() const { return nics + (groups > 1 ? global_ports : 0) + group_size - 1; }
  bool joins_all_groups() const { return int64_t{group_size} * global_ports >= groups - 1; }
};

DragonflyShape ShapeDragonfly(const ClusterSpec& spec, int radix) {
  const FabricSpec& fabric = spec.fabric;
  DragonflyShape shape;
  shape.nics = fabric.nics_per_switch > 0 ? fabric.nics_per_switch : std::max(1, radix / 4);
  shape.global_ports = std::max(1, static_cast<int>(std::lround(shape.nics / RatioAt(fabric, 0))));
  const int most =
      fabric.switches_per_group > 0 ? fabric.switches_per_group : std::max(1, radix / 2);
  if (most % spec.nics_per_node() == 0 && spec.nodes >= shape.nics)
    shape.rails = spec.nics_per_node();
  const int64_t sets = CeilDiv(spec.nics() / shape.rails, shape.nics);
  shape.groups = static_cast<int>(CeilDiv(sets, most / shape.rails));
  shape.group_size = fabric.switches_per_group > 0
                         ? most
                         : static_cast<int>(CeilDiv(sets, shape.groups)) * shape.rails;
  return shape;
}

absl::Status CheckDragonfly(const ClusterSpec& spec, const DragonflyShape& shape) {
  const int radix = spec.fabric.radix;
  if (shape.ports_needed() <= radix && shape.joins_all_groups()) return absl::OkStatus();
  std::string remedy = "Change nics_per_switch, switches_per_group or oversubscription.";
  for (int larger = radix + 1; larger <= kLargestRadix; ++larger) {
    const DragonflyShape other = ShapeDragonfly(spec, larger);
    if (other.ports_needed() > larger || !other.joins_all_groups()) continue;
    remedy = absl::StrCat("The smallest radix that works is ", larger, ".");
    break;
  }
  if (shape.ports_needed() > radix) {
    return BadInput("cluster.fabric.radix", "a switch of this dragonfly needs ",
                    shape.ports_needed(), " ports, ", shape.nics, " of them for NICs and ",
                    shape.group_size - 1, " for its group, but has ", radix, ". ", remedy);
  }
  return BadInput("cluster.fabric.radix", FormatCount(spec.nics()), " NICs need ", shape.groups,
                  " dragonfly groups, but a group has only ", shape.group_size * shape.global_ports,
                  " global ports to reach the others. ", remedy);
}

void AddDragonflyCables(const DragonflyShape& shape, int local_cables, int64_t global_cables,
                        double bytes_per_s, Wiring& wiring) {
  const int size = shape.group_size;
  const int groups = shape.groups;
  // A group deals its global cables to its switches in turn, other group by other group.
  const auto global_end = [&](int group, int other, int64_t cable) {
    const int64_t port = (other - group - 1 + groups) % groups * global_cables + cable;
    return group * size + static_cast<int>(port % size);
  };
  for (int group = 0; group < groups; ++group) {
    for (int a = group * size; a < (group + 1) * size; ++a) {
      for (int b = a + 1; b < (group + 1) * size; ++b) {
        wiring.cables.insert(wiring.cables.end(), local_cables, {a, b, 0, bytes_per_s});
      }
    }
    for (int other = group + 1; other < groups; ++other) {
      for (int64_t i = 0; i < global_cables; ++i) {
        wiring.cables.push_back(
            {global_end(group, other, i), global_end(other, group, i), 1, bytes_per_s});
      }
    }
  }
  std::ranges::stable_sort(wiring.cables, {}, &Cable::a);
}

}  // namespace

absl::StatusOr<Wiring> WireDragonfly(const ClusterSpec& spec) {
  if (spec.fabric.oversubscription.size() > 1) {
    return BadInput("cluster.fabric.oversubscription",
                    "a dragonfly takes one ratio, of NIC ports to global ports.");
  }
  const DragonflyShape shape = ShapeDragonfly(spec, spec.fabric.radix);
  RETURN_IF_ERROR(CheckDragonfly(spec, shape));
  const int size = shape.group_size;
  const int groups = shape.groups;
  const int local_ports = spec.fabric.radix - shape.ports_needed() + size - 1;
  // A switch cannot fill more cables to one neighbour than it has NICs.
  const int local_cables = size > 1 ? std::min(local_ports / (size - 1), shape.nics) : 0;
  const int64_t global_cables = groups > 1 ? int64_t{size} * shape.global_ports / (groups - 1) : 0;
  RETURN_IF_ERROR(CheckCableCount(
      int64_t{groups} * (int64_t{size} * (size - 1) * local_cables + (groups - 1) * global_cables) /
      2));

  Wiring wiring;
  wiring.switch_tiers = {"switch"};
  wiring.cable_tiers = {"local", "global"};
  // No has_rails: traffic kept to its rail would leave most local cables idle.
  AddSwitches("switch", 0, int64_t{groups} * size, wiring);
  for (int nic = 0; nic < spec.nics(); ++nic) {
    const int leaf = nic / shape.rails / shape.nics * shape.rails + nic % shape.rails;
    wiring.nic_cables.push_back({leaf, spec.nic.bandwidth.bytes_per_s()});
  }
  AddDragonflyCables(shape, local_cables, global_cables, LinkBytesPerSecond(spec), wiring);
  wiring.group_size = size;
  if (groups > 2 && spec.fabric.routing != Routing::kValiant) {
    wiring.warnings.emplace_back(
        "This dragonfly routes over shortest paths only. Real ones also detour through a third "
        "group, which speeds up traffic from one whole group to another. For that, set "
        "cluster.fabric.routing to valiant.");
  }
  if (groups == 1 && RatioAt(spec.fabric, 0) != 1) {
    wiring.warnings.emplace_back(
        "cluster.fabric.oversubscription has no effect: this dragonfly has only one group.");
  }
  return wiring;
}

}  // namespace goodputsim::topology
