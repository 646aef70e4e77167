// Step times, or steps, that are each worked out once, by the first thread that asks.
#pragma once

#include <map>
#include <mutex>

#include "absl/status/statusor.h"

namespace goodputsim::workloads {

template <typename Key, typename Value = double>
class OnceCache {
 public:
  struct Entry {
    std::once_flag once;
    absl::StatusOr<Value> value;
  };

  template <typename Make>
  const absl::StatusOr<Value>& Of(const Key& key, Make make) {
    Entry* entry = nullptr;
    {
      const std::lock_guard lock(mutex_);
      entry = &entries_[key];
    }
    std::call_once(entry->once, [&] { entry->value = make(); });
    return entry->value;
  }

  // Only while no thread asks for a value.
  const std::map<Key, Entry>& entries() const { return entries_; }

 private:
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace goodputsim::workloads
