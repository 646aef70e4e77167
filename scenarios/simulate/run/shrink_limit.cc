#include "scenarios/simulate/run/shrink_limit.h"

#include <algorithm>
#include <cstdint>

#include "scenarios/simulate/step/memory.h"

namespace goodputsim::scenarios {

schema::MemoryResult MemoryOnReplicas(const SimulatedStep& step, int replicas) {
  return MemoryOf(*step.prepared.job().OnReplicas(replicas), step.prepared.conditions());
}

// Among the sizes with equally many microbatches, memory only grows as the job shrinks. So the
// least size is tried for each number of microbatches, and for every few where they are many.
std::optional<ShrinkLimit> FindShrinkLimit(const SimulatedStep& step, int min_replicas) {
  if (!step.model) return std::nullopt;
  const workloads::Job& job = step.prepared.job();
  constexpr double kSameNeed = 1.01;
  // Sizes count in multiples.
  const int multiple = job.spec().ReplicaMultiple();
  const auto fits = [&](int64_t size) {
    const schema::MemoryResult memory = MemoryOnReplicas(step, static_cast<int>(size) * multiple);
    return memory.fits() ||
           (!step.memory.fits() && memory.peak_bytes() <= kSameNeed * step.memory.peak_bytes());
  };
  const int64_t least = (min_replicas + multiple - 1) / multiple;
  int64_t good = job.layout().data / multiple;
  const int64_t batch = good * job.strategy().microbatches;
  for (int64_t each = job.strategy().microbatches, more = 1; good > least; ++more) {
    each += more <= 8 ? 1 : 1 + each / 4;
    int64_t size = std::clamp((batch + each - 1) / each, least, good - 1);
    if (fits(size)) {
      good = size;
      continue;
    }
    while (good - size > 1) {
      const int64_t middle = (good + size) / 2;
      (fits(middle) ? good : size) = middle;
    }
    const int too_few = static_cast<int>(size) * multiple;
    return ShrinkLimit{too_few + multiple, too_few, MemoryOnReplicas(step, too_few)};
  }
  return std::nullopt;
}

}  // namespace goodputsim::scenarios
