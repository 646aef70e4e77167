#include "topology/routing/link_loads.h"

#include <algorithm>
#include <vector>

namespace goodputsim::topology {

void LinkLoads::AppendTo(std::vector<sim::LinkShare>& shares) const {
  const auto first = std::ssize(shares);
  for (const auto& [link, weight] : sparse_) {
    if (weight > 0) shares.push_back({link, weight});
  }
  std::ranges::sort(shares.begin() + first, shares.end(), {}, &sim::LinkShare::link);
  for (size_t link = 0; link < dense_.size(); ++link) {
    if (dense_[link] > 0) shares.push_back({MakeId<LinkId>(link), dense_[link]});
  }
}

}  // namespace goodputsim::topology
