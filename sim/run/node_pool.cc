#include "sim/run/node_pool.h"

#include <algorithm>
#include <climits>

namespace goodputsim::sim {

NodePool::NodePool(int nodes, std::optional<int> spares, std::optional<int> crews)
    : nodes_(nodes), spares_(spares.value_or(INT_MAX)), crews_(crews) {}

RunDuration NodePool::QueueForCrew(RunDuration now, RunDuration repair) {
  while (!crews_busy_until_.empty() && crews_busy_until_.top() <= now) crews_busy_until_.pop();
  RunDuration start = now;
  if (std::ssize(crews_busy_until_) == *crews_) {
    start = crews_busy_until_.top();
    crews_busy_until_.pop();
  }
  crews_busy_until_.push(start + repair);
  return start + repair;
}

bool NodePool::Recount(int position, RunDuration now) {
  if (vacancies_.empty()) ForgetReturnsBy(now);
  peak_nodes_down_ = std::max(peak_nodes_down_, nodes_down_);
  if (nodes_down_ <= spares_) return true;
  empty_.resize(nodes_);
  empty_[position] = true;
  vacancies_.push_back(position);
  vacant_ticks_ -= now.ticks();
  return false;
}

void NodePool::ForgetReturnsBy(RunDuration now) {
  // A longer list would cost more to scan again and again than to sort.
  constexpr size_t kMostUnsorted = 64;
  while (!in_repair_.empty() && in_repair_.top().first <= now) in_repair_.pop();
  // Unlike std::erase_if, this has no branch to mispredict.
  size_t kept = 0;
  for (const auto& [back, home] : unsorted_) {
    const bool stays = back > now;
    unsorted_[kept] = {back, home};
    kept += stays ? 1 : 0;
  }
  unsorted_.resize(kept);
  nodes_down_ = static_cast<int>(in_repair_.size() + kept);
  if (kept > kMostUnsorted) SortReturns();
}

void NodePool::SortReturns() {
  for (const Return& node : unsorted_) in_repair_.push(node);
  unsorted_.clear();
}

int NodePool::TakeBack() {
  const auto [back, home] = in_repair_.top();
  in_repair_.pop();
  --nodes_down_;
  if (vacancies_.empty()) return -1;
  const int position = empty_[home] ? home : vacancies_.front();
  vacancies_.erase(std::find(vacancies_.begin(), vacancies_.end(), position));
  empty_[position] = false;
  vacant_ticks_ += back.ticks();
  return position;
}

PoolUsage NodePool::UsageUntil(RunDuration now) {
  ForgetReturnsBy(now);
  SortReturns();
  __int128 down = down_ticks_;
  for (EarliestFirst<Return> left = in_repair_; !left.empty(); left.pop()) {
    down -= (left.top().first - now).ticks();
  }
  const __int128 vacant = vacant_ticks_ + static_cast<__int128>(now.ticks()) * vacancies();
  return {.spares_in_use = static_cast<double>(down - vacant) / 1e9,
          .nodes_down = static_cast<double>(down) / 1e9,
          .peak_nodes_down = peak_nodes_down_,
          .ran_out = peak_nodes_down_ > spares_};
}

}  // namespace goodputsim::sim
