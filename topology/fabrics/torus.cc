// Nodes on a grid that wraps around. Each node has a router with all its NICs, and one cable per
// NIC to each neighbour. Along an axis of two nodes, both directions lead to the same neighbour.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "topology/fabrics/assembly.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::topology {
namespace {

// Keeps distances within 16 bits.
constexpr int kLongestAxis = 1 << 15;

// The shape of `axes` axes whose longest is shortest, longest first.
std::vector<int> RoundestShape(int nodes, int axes) {
  if (axes == 1) return {nodes};
  std::vector<int> best;
  for (int side = 1; int64_t{side} * side <= nodes; ++side) {
    if (nodes % side != 0) continue;
    std::vector<int> shape = RoundestShape(nodes / side, axes - 1);
    shape.push_back(side);
    std::sort(shape.rbegin(), shape.rend());
    if (best.empty() || shape < best) best = shape;
  }
  return best;
}

absl::StatusOr<std::vector<int>> TorusShape(const ClusterSpec& spec) {
  constexpr char kKey[] = "cluster.fabric.dimensions";
  std::vector<int> shape = spec.fabric.dimensions;
  if (shape.empty()) shape = RoundestShape(spec.nodes, 3);
  if (shape.size() > 3) return BadInput(kKey, "a torus has at most 3 axes, such as [8, 8, 4].");
  double nodes = 1;
  for (const int side : shape) nodes *= side;
  if (nodes != spec.nodes) {
    const std::vector<int> nearest = RoundestShape(spec.nodes, static_cast<int>(shape.size()));
    return BadInput(kKey, absl::StrJoin(shape, " x "), " is ", absl::StrFormat("%.0f", nodes),
                    " nodes, but the cluster has ", FormatCount(spec.nodes), ". Use [",
                    absl::StrJoin(nearest, ", "), "], or change cluster.nodes.");
  }
  if (std::ranges::max(shape) > kLongestAxis) {
    return BadInput(kKey, absl::StrJoin(shape, " x "), " has an axis of more than ",
                    FormatCount(kLongestAxis), " nodes. Use a number of nodes with more factors.");
  }
  std::erase(shape, 1);
  return shape;
}

}  // namespace

absl::StatusOr<Wiring> WireTorus(const ClusterSpec& spec) {
  Wiring wiring;
  ASSIGN_OR_RETURN(wiring.torus, TorusShape(spec));
  const int axes = static_cast<int>(wiring.torus.size());
  const int nics = spec.nics_per_node();
  RETURN_IF_ERROR(CheckCableCount(int64_t{spec.nics()} * axes));
  wiring.switch_tiers = {"router"};
  AddSwitches("router", 0, spec.nodes, wiring);
  wiring.internal_nic_cables = spec.nics();
  for (int axis = 0; axis < axes; ++axis) {
    wiring.cable_tiers.push_back(absl::StrCat("torus-", std::string(1, "xyz"[axis])));
  }
  for (int node = 0; node < spec.nodes; ++node) {
    wiring.nic_cables.insert(wiring.nic_cables.end(), nics,
                             {node, spec.nic.bandwidth.bytes_per_s()});
    int stride = 1;
    for (int axis = 0; axis < axes; stride *= wiring.torus[axis++]) {
      const int side = wiring.torus[axis];
      const bool wraps = node / stride % side == side - 1;
      const int next = wraps ? node - (side - 1) * stride : node + stride;
      if (side == 2 && wraps) continue;
      wiring.cables.insert(wiring.cables.end(), side == 2 ? 2 * nics : nics,
                           {node, next, axis, LinkBytesPerSecond(spec)});
    }
  }
  if (spec.fabric.dimensions.empty() && axes == 1 && spec.nodes > 4) {
    wiring.warnings.push_back(absl::StrCat("A torus of ", spec.nodes,
                                           " nodes is a single ring, as that number is prime."));
  }
  return wiring;
}

}  // namespace goodputsim::topology
