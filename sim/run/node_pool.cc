#include "sim/run/node_pool.h"

#include <algorithm>
#include <climits>

namespace goodputsim::sim {

NodePool::NodePool(int nodes, std::optional<int> spares, std::optional<int> crews,
                   const RackMap* racks)
    : nodes_(nodes), spares_(spares.value_or(INT_MAX)), crews_(crews) {
  if (racks != nullptr) racks_.emplace(*racks);
}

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
  Vacate(position, now);
  return false;
}

void NodePool::Vacate(int position, RunDuration now) {
  empty_.resize(nodes_);
  empty_[position] = true;
  vacancies_.push_back(position);
  vacant_ticks_ -= now.ticks();
}

void NodePool::Fill(int position, RunDuration now) {
  vacancies_.erase(std::find(vacancies_.begin(), vacancies_.end(), position));
  empty_[position] = false;
  vacant_ticks_ += now.ticks();
}

void NodePool::SendAwayFromRacks(std::span<const int> positions, RunDuration now,
                                 RunDuration back) {
  for (const int position : positions) {
    down_ticks_ += (back - now).ticks();
    in_repair_.emplace(back, racks_->RackOf(position));
    Vacate(position, now);
  }
  nodes_down_ += static_cast<int>(positions.size());
  peak_nodes_down_ = std::max(peak_nodes_down_, nodes_down_);
  FillFromRacks(now);
  racks_ran_out_ = racks_ran_out_ || !vacancies_.empty();
}

void NodePool::FillFromRacks(RunDuration now) {
  just_filled_.clear();
  just_moved_.clear();
  const auto fill = [&](int position) {
    Fill(position, now);
    just_filled_.push_back(position);
  };
  while (true) {
    for (size_t i = 0; i < vacancies_.size();) {
      if (racks_->FillFromRack(vacancies_[i])) {
        fill(vacancies_[i]);
      } else {
        ++i;
      }
    }
    if (vacancies_.empty()) return;
    const int oldest = vacancies_.front();
    const std::span<const int32_t> block = racks_->BlockOf(oldest);
    const auto empty = std::ranges::count_if(block, [&](int one) { return is_empty(one); });
    if (!racks_->MoveBlock(oldest, static_cast<int>(empty))) return;
    just_moved_.push_back(oldest);
    for (const int position : block) {
      if (is_empty(position)) fill(position);
    }
  }
}

std::vector<std::pair<int, int>> NodePool::Trade(int position, int donor) {
  std::vector<std::pair<int, int>> moved;
  const auto move_vacancy = [&](int from, int to) {
    *std::find(vacancies_.begin(), vacancies_.end(), from) = to;
    empty_[from] = false;
    empty_[to] = true;
    moved.emplace_back(from, to);
  };
  if (!racks_) {
    move_vacancy(position, donor);
    return moved;
  }
  const std::span<const int32_t> from = racks_->BlockOf(position);
  const std::span<const int32_t> to = racks_->BlockOf(donor);
  for (size_t i = 0; i < from.size(); ++i) {
    if (empty_[from[i]]) move_vacancy(from[i], to[i]);
  }
  racks_->SwapBlocks(position, donor);
  return moved;
}

bool NodePool::is_usable(int position) const {
  if (!racks_) return !is_empty(position);
  return std::ranges::none_of(racks_->BlockOf(position), [&](int one) { return is_empty(one); });
}

std::vector<int> NodePool::UnusablePositions() const {
  if (!racks_) return vacancies_;
  std::vector<int> positions;
  for (const int position : vacancies_) {
    // Each block is listed for its first empty position.
    const std::span<const int32_t> block = racks_->BlockOf(position);
    if (*std::ranges::find_if(block, [&](int one) { return is_empty(one); }) != position) continue;
    positions.insert(positions.end(), block.begin(), block.end());
  }
  return positions;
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
  if (racks_) {
    racks_->Return(home);
    FillFromRacks(back);
    return just_filled_.empty() ? -1 : just_filled_.front();
  }
  if (vacancies_.empty()) return -1;
  const int position = empty_[home] ? home : vacancies_.front();
  Fill(position, back);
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
          .ran_out = racks_ ? racks_ran_out_ : peak_nodes_down_ > spares_};
}

}  // namespace goodputsim::sim
