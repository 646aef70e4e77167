// Sums weights by link, in time and memory that follow the work and not the cluster's size.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/base/units.h"
#include "sim/network/link.h"

namespace goodputsim::topology {

class LinkLoads {
 public:
  LinkLoads(size_t links, size_t expected_additions) : links_(links) {
    if (links <= 16 * expected_additions) dense_.resize(links);
  }

  void Add(LinkId link, double weight) {
    if (dense_.empty()) return AddSparse(link, weight);
    dense_[Index(link)] += weight;
  }
  // Adds the shares and clears them.
  void Take(std::vector<sim::LinkShare>& shares) {
    for (const sim::LinkShare& share : shares) Add(share.link, share.weight);
    shares.clear();
  }

  double Of(LinkId link) const;
  // Each link that has a load, in order.
  void AppendTo(std::vector<sim::LinkShare>& shares) const;

 private:
  void AddSparse(LinkId link, double weight);

  size_t links_;
  size_t additions_ = 0;
  std::vector<double> dense_;
  absl::flat_hash_map<LinkId, double> sparse_;
};

}  // namespace goodputsim::topology
