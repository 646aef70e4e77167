// Kueue's BestEffortFIFO: whatever can start does, in order. Nothing is reserved, so a large job
// can wait for as long as small ones keep coming.
#include "sim/fleet/pass.h"

namespace goodputsim::sim {
namespace {

void ScheduleBestEffort(Pass& pass) {
  if (!pass.backfills()) {
    pass.StartInOrder(/*backfills_groups=*/false);
    return;
  }
  while (const Waiting* job = pass.nodes().free_accelerators() > 0 ? pass.Next() : nullptr)
    pass.TryStart(*job);
}

}  // namespace

const SchedulingPolicy kBestEffort = {
    .name = "best_effort", .schedule = ScheduleBestEffort, .reserves = false};

}  // namespace goodputsim::sim
