// Which nodes the fabric treats alike, and which links are a node's own.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/units.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::topology {

// The links of a node's accelerators, NICs and host, which have the same slots in every node.
class NodeLinks {
 public:
  struct Place {
    int node = 0;
    int slot = 0;
  };

  explicit NodeLinks(const Cluster& cluster);

  int slots() const { return scale_up_slots_ + nic_slots_; }
  bool Holds(LinkId link) const { return static_cast<int>(link) < end_; }
  Place PlaceOf(LinkId link) const {
    const int id = static_cast<int>(link);
    if (id < first_nic_link_) return {id / scale_up_slots_, id % scale_up_slots_};
    const int among_nics = id - first_nic_link_;
    return {among_nics / nic_slots_, scale_up_slots_ + among_nics % nic_slots_};
  }
  LinkId At(Place place) const {
    const int among_nics = place.slot - scale_up_slots_;
    return MakeId<LinkId>(among_nics < 0 ? place.node * scale_up_slots_ + place.slot
                                         : first_nic_link_ + place.node * nic_slots_ + among_nics);
  }

 private:
  int scale_up_slots_;
  int nic_slots_;
  int first_nic_link_;
  int end_;
};

enum class Likeness : uint8_t {
  // Their NICs are on the same switches, so their routes cross the same links of the fabric.
  kSameSwitches,
  // Their routes cross the same links that can fill, but may differ by the latency of a few hops.
  kSameBottlenecks,
};

// Elsewhere, only nodes on the same switches are known to have the same bottlenecks.
bool IsTree(const Cluster& cluster);

// By node, a hash that is equal for nodes that are alike under adaptive routing, and whose own
// links are equally fast.
std::vector<uint64_t> HashNodes(const Cluster& cluster, Likeness likeness);

}  // namespace goodputsim::topology
