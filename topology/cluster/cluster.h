// A built cluster as workloads see it: where accelerators sit, and the links between two of them.
// It is immutable, cheap to copy, and safe to share between threads.
//
//   ASSIGN_OR_RETURN(Cluster cluster, BuildCluster({.nodes = 128}));
//   std::vector<sim::LinkShare> shares;
//   ASSIGN_OR_RETURN(Duration latency, cluster.Route(from, to, 0, 1.0, shares));
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sim/base/units.h"
#include "sim/network/link.h"
#include "topology/hardware/faults.h"
#include "topology/hardware/spec.h"

namespace goodputsim::topology {

struct ClusterParts;

// Where to draw a link.
struct LinkPlace {
  int tier = 0;
  int rail = -1;        // -1 where it serves several rails.
  int position = 0;     // Rises in wiring order. A link and its reverse have the same.
  bool upward = false;  // Away from the accelerators, or from the lower-numbered switch.
};

class Cluster {
 public:
  explicit Cluster(std::shared_ptr<const ClusterParts> parts);

  int accelerators() const;
  int nodes() const;
  // Accelerator a is in node a / accelerators_per_node().
  int accelerators_per_node() const;
  int nics_per_node() const;
  // Accelerators with the same value share a scale-up switch.
  int ScaleUpDomain(AcceleratorId accelerator) const { return domains_[Index(accelerator)]; }

  int SiteOf(AcceleratorId accelerator) const;
  bool is_mesh() const { return spec().scale_up.mesh_links > 0; }

  // Nominal figures, for closed forms and a library's choice of algorithm.
  Bandwidth scale_up_bandwidth() const;  // Per accelerator.
  Duration scale_up_latency() const;     // Accelerator to accelerator.
  Bandwidth nic_bandwidth() const;       // Per NIC, after the transport's efficiency.
  Duration nic_gap() const;              // LogGP: least time between two messages of a NIC.
  // The most that two accelerators in different domains send over a path of this latency, one way:
  // a window on each of their lanes in each round trip.
  Bandwidth WindowRate(bool between_sites, Duration latency) const;
  bool changes_rail() const;      // Whether senders relay through the receiver's rail (PXN).
  bool scale_up_reduces() const;  // NVLS.
  bool fabric_reduces() const;    // SHARP.

  // The solver's links, by LinkId. Under adaptive routing parallel cables form one link. A
  // removed link has no capacity and is on no route.
  std::span<const sim::Link> links() const;
  // "scale-up", "nic", "leaf-spine", ...: the names of the tiers, and the tier of a link.
  const std::vector<std::string>& tier_names() const;
  bool IsScaleUp(LinkId link) const { return link < first_nic_link_; }
  int TierOf(LinkId link) const {
    return IsScaleUp(link) ? 0 : !IsOnFabric(link) && !has_host_links_ ? 1 : PlaceOf(link).tier;
  }
  bool IsOnFabric(LinkId link) const { return link >= first_fabric_link_; }  // Or between sites.
  bool IsBetweenSites(LinkId link) const;
  // The switches at the ends of a link, or -1. Those over which a trunk spreads have one number.
  struct Ends {
    int from = -1;
    int to = -1;
  };
  Ends EndsOf(LinkId link) const;
  // On a mesh: the accelerator that sends on a scale-up link.
  AcceleratorId SenderOf(LinkId link) const;
  std::string LinkName(LinkId link) const;
  LinkPlace PlaceOf(LinkId link) const;

  // Appends the links that traffic between two different accelerators crosses, each with `weight`
  // times the share of the traffic on it, and returns the one-way latency. A link may be appended
  // more than once. `connection` tells apart connections of one pair for ECMP.
  absl::StatusOr<Duration> Route(AcceleratorId from, AcceleratorId to, uint32_t connection,
                                 double weight, std::vector<sim::LinkShare>& shares) const;

  // The sum of Route(members[i], members[j], 0, send[i] * receive[j]) over all i != j, with each
  // link once, and the largest latency of a pair with traffic. The members are all different.
  // Under adaptive routing it does not visit every pair. Under ECMP the loads of a very large group
  // are drawn (topology/routing/clos_sampling.h).
  absl::StatusOr<Duration> RouteAllPairs(std::span<const AcceleratorId> members,
                                         std::span<const double> send,
                                         std::span<const double> receive,
                                         std::vector<sim::LinkShare>& shares) const;

  // By its number, its name or its host's.
  absl::StatusOr<int> FindNode(absl::string_view name) const;
  std::string NameOfNode(int node) const;

  // Fails, naming the cut, unless every node reaches every other. Route fails only for its pair.
  absl::Status CheckConnected() const;

  // The same cluster with these faults as well, and with none at all.
  absl::StatusOr<Cluster> WithFaults(std::vector<Fault> faults) const;
  Cluster Intact() const;
  bool has_faults() const;

  // What it was built from.
  const ClusterSpec& spec() const;
  // Sentences on settings that had no effect, or another one than the user may expect.
  const std::vector<std::string>& warnings() const;
  // For the other packages of this layer.
  const ClusterParts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const ClusterParts> parts_;
  // Of the parts, what routing asks for at every hop.
  std::span<const int32_t> domains_;
  LinkId first_nic_link_;
  LinkId first_fabric_link_;
  bool has_host_links_;
};

// Refuses a fabric that cannot be wired, and names the nearest one that can.
absl::StatusOr<Cluster> BuildCluster(const ClusterSpec& spec);

}  // namespace goodputsim::topology
