// The connections of an all-to-all under ECMP: from each sender to each receiver on another leaf
// and in another domain, with the product of their weights.
//
// Where that puts 65,536 connections or more on the busiest links of a Clos network, they are not
// hashed pair by pair. Each link's load is drawn, with the mean and the spread that hashing gives
// it. That differs by about 0.5%, as another seed would.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/hash.h"

namespace goodputsim::topology {

// What chooses the path of a pair's i-th connection.
constexpr uint64_t ConnectionHash(uint64_t sender_key, uint64_t receiver_key, int i) {
  return Scramble(sender_key + (receiver_key + (static_cast<uint64_t>(i) << 32)));
}

struct HashedEnd {
  int32_t leaf = 0;
  int32_t domain = 0;  // Small and not negative.
  double weight = 0;
  uint64_t key = 0;
};

// The ends on one leaf, in order of domain. There is at least one.
using LeafEnds = std::span<const HashedEnd>;

class HashedPairs {
 public:
  // Neither list is empty. Each pair's weight is split over its connections.
  HashedPairs(std::vector<HashedEnd> senders, std::vector<HashedEnd> receivers, int connections);

  // In order of leaf.
  std::vector<LeafEnds> SendingLeaves() const { return ByLeaf(senders_); }
  std::vector<LeafEnds> ReceivingLeaves() const { return ByLeaf(receivers_); }

  int connections_per_pair() const { return connections_; }
  size_t ends() const { return senders_.size() + receivers_.size(); }
  // With those within a leaf or a domain.
  double MostConnections() const {
    return static_cast<double>(senders_.size() * receivers_.size()) * connections_;
  }
  // The weight of a connection, if all have the same.
  std::optional<double> EvenWeight() const;

 private:
  static std::vector<LeafEnds> ByLeaf(std::span<const HashedEnd> ends);

  std::vector<HashedEnd> senders_;
  std::vector<HashedEnd> receivers_;
  int connections_;
};

// Lists the connections between two leaves, a batch at a time. Hashing and routing are each quicker
// in a loop of their own.
class ConnectionBatches {
 public:
  ConnectionBatches(int connections_per_pair, bool with_weights)
      : connections_(connections_per_pair), with_weights_(with_weights) {}

  // Calls visit(hashes, weights) for batches that are not empty.
  template <typename Visit>
  void ForEach(LeafEnds senders, LeafEnds receivers, Visit visit) {
    while (!receivers.empty()) {
      const size_t count = Fill(senders, receivers);
      if (count == 0) continue;
      visit(std::span<const uint64_t>(hashes_).first(count),
            std::span<const double>(weights_).first(with_weights_ ? count : 0));
    }
  }

 private:
  // Takes some receivers off the front, and returns how many connections it listed.
  size_t Fill(LeafEnds senders, LeafEnds& receivers);
  size_t Append(std::span<const HashedEnd> senders, const HashedEnd& receiver, size_t count);

  int connections_;
  bool with_weights_;
  std::vector<uint64_t> hashes_;
  std::vector<double> weights_;
};

}  // namespace goodputsim::topology
