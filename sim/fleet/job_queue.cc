#include "sim/fleet/job_queue.h"

namespace goodputsim::sim {

JobQueue::Cursor::Cursor(const JobQueue& queue, int64_t depth) {
  for (const Lane& lane : queue.lanes_) {
    if (!lane.empty()) places_.push_back({lane.begin(), lane.end(), depth});
  }
}

std::vector<Waiting> JobQueue::TakeAll() {
  std::vector<Waiting> all;
  for (Lane& lane : lanes_) {
    all.insert(all.end(), lane.begin(), lane.end());
    lane.clear();
  }
  size_ = 0;
  return all;
}

const Waiting* JobQueue::First() const {
  const Waiting* first = nullptr;
  for (const Lane& lane : lanes_) {
    if (!lane.empty() && (first == nullptr || *lane.begin() < *first)) first = &*lane.begin();
  }
  return first;
}

}  // namespace goodputsim::sim
