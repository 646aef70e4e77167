#include "topology/routing/hashed_pairs.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace goodputsim::topology {

HashedPairs::HashedPairs(std::vector<HashedEnd> senders, std::vector<HashedEnd> receivers,
                         int connections)
    : senders_(std::move(senders)), receivers_(std::move(receivers)), connections_(connections) {
  const auto place = [](const HashedEnd& end) { return std::pair(end.leaf, end.domain); };
  for (std::vector<HashedEnd>* ends : {&senders_, &receivers_}) {
    if (!std::ranges::is_sorted(*ends, {}, place)) std::ranges::stable_sort(*ends, {}, place);
  }
}

std::vector<LeafEnds> HashedPairs::ByLeaf(std::span<const HashedEnd> ends) {
  std::vector<LeafEnds> leaves;
  for (auto first = ends.begin(), last = first; first != ends.end(); first = last) {
    while (last != ends.end() && last->leaf == first->leaf) ++last;
    leaves.emplace_back(first, last);
  }
  return leaves;
}

std::optional<double> HashedPairs::EvenWeight() const {
  for (const std::vector<HashedEnd>* ends : {&senders_, &receivers_}) {
    if (std::ranges::adjacent_find(*ends, std::not_equal_to(), &HashedEnd::weight) != ends->end()) {
      return std::nullopt;
    }
  }
  return senders_[0].weight * receivers_[0].weight / connections_;
}

size_t ConnectionBatches::Fill(LeafEnds senders, LeafEnds& receivers) {
  constexpr size_t kBatch = 512;  // It stays in the first-level cache.
  const size_t room = kBatch + senders.size() * connections_;
  if (hashes_.size() < room) hashes_.resize(room);
  if (with_weights_ && weights_.size() < room) weights_.resize(room);
  size_t count = 0;
  for (; !receivers.empty() && count < kBatch; receivers = receivers.subspan(1)) {
    const HashedEnd& to = receivers.front();
    if (to.domain < senders.front().domain || to.domain > senders.back().domain) {
      count = Append(senders, to, count);
      continue;
    }
    const auto first = std::ranges::lower_bound(senders, to.domain, {}, &HashedEnd::domain);
    const auto last = std::ranges::upper_bound(senders, to.domain, {}, &HashedEnd::domain);
    count = Append({last, senders.end()}, to, Append({senders.begin(), first}, to, count));
  }
  return count;
}

inline size_t ConnectionBatches::Append(std::span<const HashedEnd> senders,
                                        const HashedEnd& receiver, size_t count) {
  const uint64_t key = receiver.key;
  for (int i = 0; i < connections_; ++i, count += senders.size()) {
    uint64_t* hash = hashes_.data() + count;
#pragma GCC unroll 4
    for (const HashedEnd& from : senders) *hash++ = ConnectionHash(from.key, key, i);
    if (!with_weights_) continue;
    const double each = receiver.weight / connections_;
    double* weight = weights_.data() + count;
#pragma GCC unroll 4
    for (const HashedEnd& from : senders) *weight++ = from.weight * each;
  }
  return count;
}

}  // namespace goodputsim::topology
