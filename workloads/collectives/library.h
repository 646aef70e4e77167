// The software that moves data: what it costs on top of the wires. The defaults cost nothing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace goodputsim::workloads {

struct Algorithm;

// How a library moves the bytes of a message. The first three are NCCL's, for rings and trees: LL
// sends a flag with every word, LL128 one with every 120 bytes, and Simple synchronises by chunk.
enum class Protocol : uint8_t { kLl, kLl128, kSimple, kInNetwork, kPointToPoint, kPointToPointLl };
inline constexpr int kProtocolCount = 6;

struct ProtocolCosts {
  double setup_s = 0;          // Once for each collective.
  double network_setup_s = 0;  // Once more if it leaves the scale-up domain.
  double scale_up_hop_s = 0;   // For each hop, on top of the wire's latency.
  double network_hop_s = 0;
  double scale_up_efficiency = 1;  // The share of a link's bandwidth that is payload.
  double network_efficiency = 1;
  // Each rank also copies its own part of the buffer. That costs this share of the time to send it.
  double local_copy = 0;
  double per_peer_s = 0;  // For each peer beyond the first that a rank serves at once.
  // Of a ring that leaves the scale-up domain: the least time for a round on such a hop, which the
  // host has to post; and the chunks of a round, each of which is passed on as it arrives.
  double network_round_s = 0;
  int chunks_in_flight = 1;
  // If set, such a ring is not given this protocol for rounds of more than this on a channel.
  double largest_round_bytes = 0;
  double network_peer_s = 0;  // On top of per_peer_s, for an AllToAll's peer in another domain.
};

struct CollectiveLibrary {
  const ProtocolCosts& costs(Protocol protocol) const {
    return protocols[static_cast<int>(protocol)];
  }

  // Whether `auto` takes the fastest algorithm and protocol by the library's own estimate, as NCCL
  // does. If not, it takes the textbook's: ring, and pairwise for AllToAll.
  bool tunes = false;
  std::array<ProtocolCosts, kProtocolCount> protocols{};
  // Factors on the above for a tree that spans islands. A tree over more than two is deep: a node
  // then serves three neighbours where a ring's serves one.
  double tree_efficiency = 1;
  double deep_tree_efficiency = 1;
  double tree_hop_factor = 1;
  // On the scale-up efficiency of a ring that spans islands, which runs on fewer channels.
  double wide_ring_efficiency = 1;
  // If set, it is used for every collective that it supports.
  const Algorithm* algorithm = nullptr;
  // Likewise, by every algorithm that has it.
  std::optional<Protocol> protocol = {};
};

}  // namespace goodputsim::workloads
