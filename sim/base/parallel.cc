#include "sim/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace goodputsim {

void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& task) {
  const size_t wanted = threads > 0 ? threads : std::thread::hardware_concurrency();
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < std::min(wanted, count); ++i) others.emplace_back(work);
  work();
}

absl::Status TryParallelFor(size_t count, int threads,
                            const std::function<absl::Status(size_t)>& task) {
  std::vector<absl::Status> outcomes(count);
  ParallelFor(count, threads, [&](size_t i) { outcomes[i] = task(i); });
  absl::Status first;
  for (const absl::Status& outcome : outcomes) first.Update(outcome);
  return first;
}

}  // namespace goodputsim
