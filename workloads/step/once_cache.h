// Step times that are each simulated once, by the first thread that asks.
#pragma once

#include <map>
#include <mutex>

#include "absl/status/statusor.h"

namespace goodputsim::workloads {

template <typename Key>
class OnceCache {
 public:
  struct Entry {
    std::once_flag once;
    absl::StatusOr<double> seconds;
  };

  template <typename Simulate>
  const absl::StatusOr<double>& SecondsOf(const Key& key, Simulate simulate) {
    Entry* entry = nullptr;
    {
      const std::lock_guard lock(mutex_);
      entry = &entries_[key];
    }
    std::call_once(entry->once, [&] { entry->seconds = simulate(); });
    return entry->seconds;
  }

  // Only while no thread asks for a time.
  const std::map<Key, Entry>& entries() const { return entries_; }

 private:
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace goodputsim::workloads
