#include "topology/routing/link_loads.h"

#include <algorithm>
#include <vector>

namespace goodputsim::topology {

void LinkLoads::AddSparse(LinkId link, double weight) {
  sparse_[link] += weight;
  // An addition to the map costs about as much as four links of an array.
  if (4 * ++additions_ < links_) return;
  dense_.resize(links_);
  for (const auto& [loaded, sum] : sparse_) dense_[Index(loaded)] = sum;
  sparse_ = {};
}

double LinkLoads::Of(LinkId link) const {
  if (!dense_.empty()) return dense_[Index(link)];
  const auto found = sparse_.find(link);
  return found == sparse_.end() ? 0 : found->second;
}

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
