// The waiting jobs of a partition, in order. Each group with a quota has a lane of its own, so that
// a long line that its quota holds up hides nobody.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/inlined_vector.h"
#include "sim/base/units.h"

namespace goodputsim::sim {

struct Waiting {
  // The higher tier goes first, and then the higher score.
  friend bool operator<(const Waiting& a, const Waiting& b) {
    return std::tie(b.tier, b.score, a.key, a.job) < std::tie(a.tier, a.score, b.key, b.job);
  }

  int64_t tier = 0;  // As in Slurm, jobs that may preempt come before those that they may.
  double score = 0;
  RunDuration key;  // When it was submitted, or how long it is.
  int32_t job = 0;
  int32_t lane = 0;
  // So that most jobs can be passed over at a glance: its fewest accelerators and shortest time.
  int64_t least = 0;
  RunDuration estimate;
};

class JobQueue {
 public:
  using Lane = absl::btree_set<Waiting>;

  // Goes through all lanes in order, but no deeper into each than `depth` jobs that were left
  // waiting. The queue must not change meanwhile.
  class Cursor {
   public:
    Cursor(const JobQueue& queue, int64_t depth);
    // Null at the end.
    const Waiting* Next();
    // Both are about the last job.
    void NoteStarted() { ++places_[last_].left; }
    void CloseLane() { places_[last_].left = 0; }

   private:
    struct Place {
      Lane::const_iterator next;
      Lane::const_iterator end;
      int64_t left = 0;
    };

    absl::InlinedVector<Place, 2> places_;
    size_t last_ = 0;
  };

  explicit JobQueue(int lanes) : lanes_(lanes) {}

  void Add(const Waiting& job) { size_ += lanes_[job.lane].insert(job).second ? 1 : 0; }
  void Remove(const Waiting& job) { size_ -= static_cast<int64_t>(lanes_[job.lane].erase(job)); }
  std::vector<Waiting> TakeAll();

  int64_t size() const { return size_; }
  // Null if it is empty.
  const Waiting* First() const;

 private:
  std::vector<Lane> lanes_;
  int64_t size_ = 0;
};

inline const Waiting* JobQueue::Cursor::Next() {
  Place* first = nullptr;
  for (Place& place : places_) {
    if (place.left == 0 || place.next == place.end) continue;
    if (first == nullptr || *place.next < *first->next) first = &place;
  }
  if (first == nullptr) return nullptr;
  last_ = first - places_.data();
  --first->left;
  return &*first->next++;
}

}  // namespace goodputsim::sim
