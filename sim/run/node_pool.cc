#include "sim/run/node_pool.h"

#include <algorithm>
#include <climits>

namespace goodputsim::sim {

NodePool::NodePool(int nodes, std::optional<int> spares, std::optional<int> crews)
    : nodes_(nodes), spares_(spares.value_or(INT_MAX)), crews_(crews) {}

RunDuration NodePool::BookRepair(RunDuration now, RunDuration repair) {
  if (!crews_) return now + repair;
  while (!crews_busy_until_.empty() && crews_busy_until_.top() <= now) crews_busy_until_.pop();
  RunDuration start = now;
  if (std::ssize(crews_busy_until_) == *crews_) {
    start = crews_busy_until_.top();
    crews_busy_until_.pop();
  }
  crews_busy_until_.push(start + repair);
  return start + repair;
}

bool NodePool::SendAway(int position, RunDuration now, RunDuration back) {
  Integrate(now);
  const bool replaced = has_spare();
  in_repair_.emplace(back, position);
  usage_.peak_nodes_down = std::max(usage_.peak_nodes_down, nodes_down());
  if (replaced) return true;
  usage_.ran_out = true;
  empty_.resize(nodes_);
  empty_[position] = true;
  vacancies_.push_back(position);
  return false;
}

int NodePool::TakeBack() {
  const auto [back, home] = in_repair_.top();
  Integrate(back);
  in_repair_.pop();
  if (vacancies_.empty()) return -1;
  const int position = empty_[home] ? home : vacancies_.front();
  vacancies_.erase(std::find(vacancies_.begin(), vacancies_.end(), position));
  empty_[position] = false;
  return position;
}

void NodePool::Integrate(RunDuration now) {
  const double seconds = static_cast<double>((now - integrated_until_).ticks()) * 1e-9;
  usage_.nodes_down += seconds * nodes_down();
  usage_.spares_in_use += seconds * std::min(nodes_down(), spares_);
  integrated_until_ = now;
}

PoolUsage NodePool::UsageUntil(RunDuration now) {
  Integrate(now);
  return usage_;
}

}  // namespace goodputsim::sim
