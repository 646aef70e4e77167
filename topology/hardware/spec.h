// What to build, as plain data. The defaults are those of a scenario file with H100s.
//
//   ClusterSpec spec{.nodes = 128};
//   spec.fabric.kind = FabricKind::kFatTree;
//   spec.fabric.oversubscription = {3};
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/congestion.h"

namespace goodputsim::topology {

// These keep every link's index within 32 bits, and a cluster within a few gigabytes.
inline constexpr int64_t kMaxAccelerators = int64_t{1} << 22;  // And as many NICs.
inline constexpr int64_t kMaxCables = int64_t{1} << 24;

struct ScaleUpSpec {
  Bandwidth bandwidth{450e9};  // Per accelerator.
  Duration latency = Duration::Seconds(500e-9);
  int domain = 0;  // Accelerators on one switch. 0: one node, or one block if there are blocks.
  // The nodes in each block, in node order. No domain spans two blocks.
  std::vector<int> blocks = {};
  bool reduces = false;
  // Above 0, the domain is a mesh: `bandwidth` is the sum of this many links, one to each peer.
  int mesh_links = 0;
};

struct NicSpec {
  int count = 0;  // Per node. 0: one for each accelerator.
  Bandwidth bandwidth{50e9};
  Duration latency = Duration::Seconds(2e-6);  // NIC to NIC, without switches.
  double efficiency = 1;                       // Of the transport, on NICs and fabric alike.
  std::optional<Bandwidth> host_limit = {};    // Over all of a node's NICs.
  Duration overhead = {};                      // LogGP o, paid at both ends.
  Duration gap = {};                           // LogGP g.
  double window_bytes = 4 << 20;               // NCCL's buffer for one connection.
};

// Equal parts of the cluster, each with a fabric of its own, and a link between each pair.
struct SitesSpec {
  double payload_bytes_per_s() const { return bandwidth.bytes_per_s() * efficiency; }

  int count = 1;
  Bandwidth bandwidth = {};
  Duration latency = {};
  double window_bytes = 4 << 20;  // Of all the streams between two ranks together.
  // Of the transport between sites.
  double efficiency = 1;
  std::optional<Bandwidth> host_limit = {};
};

// One entry of an `explicit` fabric. An end is a node, one of its NICs ("node3/nic0") or a switch.
struct LinkSpec {
  std::string from = {};
  std::string to = {};
  std::optional<Bandwidth> bandwidth = {};
  int count = 1;
  Duration latency = {};
  std::string key = "cluster.fabric.links";  // For errors.
};

// One switch of a `slurm` fabric. It has nodes or switches below it, by index, and not both.
struct TreeSwitchSpec {
  std::string name;
  std::vector<int> nodes = {};
  std::vector<int> switches = {};
};

enum class FabricKind : uint8_t {
  kSingleSwitch,
  kFatTree,
  kRailOptimized,
  kRailOnly,
  kDragonfly,
  kTorus,
  kExplicit,
  kSlurm
};

enum class Routing : uint8_t { kAdaptive, kEcmp, kSpray, kValiant };

struct FabricSpec {
  FabricKind kind = FabricKind::kRailOptimized;
  int radix = 64;
  std::vector<double> oversubscription = {};  // Per tier below the top; 1 where it ends.
  int tiers = 0;                              // 0: the fewest that fit.
  std::vector<int> down_ports = {};           // Per tier below the top; derived where it ends.
  Duration hop_latency = Duration::Seconds(300e-9);
  Routing routing = Routing::kAdaptive;
  int connections_per_peer = 1;
  bool pxn = true;
  bool reduces = false;
  double spray_efficiency = 0.9;
  double detour_share = 1;  // valiant.
  sim::Congestion congestion = {};

  std::optional<Bandwidth> link_bandwidth = {};  // dragonfly, torus, explicit.
  std::vector<int> dimensions = {};              // torus.
  int nics_per_switch = 0;                       // dragonfly. 0: from the radix.
  int switches_per_group = 0;                    // dragonfly. 0: from the radix.
  std::vector<LinkSpec> links = {};              // explicit.
  std::vector<TreeSwitchSpec> tree = {};         // slurm: children come before their parents.
};

// A link or switch, as the user names it, that keeps only `speed` of its bandwidth. 0 removes it.
struct NamedFault {
  std::string name;
  double speed = 0;
  std::string key = "conditions";  // For errors.
};

struct ClusterSpec {
  int nodes = 1;
  int accelerators_per_node = 8;
  int nodes_per_rack = 4;
  std::vector<std::string> host_names = {};  // One for each node, or none: node0, node1, ...
  ScaleUpSpec scale_up = {};
  NicSpec nic = {};
  FabricSpec fabric = {};
  std::vector<NamedFault> link_faults = {};
  std::vector<NamedFault> switch_faults = {};
  uint64_t seed = 1;  // For ECMP.
  SitesSpec sites = {};

  int nics_per_node() const { return nic.count > 0 ? nic.count : accelerators_per_node; }
  int nodes_per_site() const { return nodes / sites.count; }
  int nics() const { return nodes * nics_per_node(); }
  int accelerators() const { return nodes * accelerators_per_node; }
};

}  // namespace goodputsim::topology
