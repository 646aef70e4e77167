// Independent tasks on threads.
#pragma once

#include <cstddef>
#include <functional>

#include "absl/status/status.h"

namespace goodputsim {

// Calls task(0) to task(count - 1) on up to `threads` threads, or one per core if that is 0. Each
// task must write only to its own slot: then the outcome does not depend on the thread count.
void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& task);

// The same for tasks that can fail. All of them run, and the first failure by index is returned.
absl::Status TryParallelFor(size_t count, int threads,
                            const std::function<absl::Status(size_t)>& task);

}  // namespace goodputsim
