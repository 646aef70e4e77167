// Strict order: the first job that lacks nodes blocks its partition, and the first that lacks quota
// blocks its group.
#include "sim/fleet/pass.h"

namespace goodputsim::sim {
namespace {

void ScheduleInOrder(Pass& pass) { pass.StartInOrder(/*backfills_groups=*/false); }

}  // namespace

const SchedulingPolicy kFifo = {.name = "fifo", .schedule = ScheduleInOrder, .strict = true};
const SchedulingPolicy kShortestFirst = {
    .name = "shortest_first", .schedule = ScheduleInOrder, .shortest_first = true, .strict = true};

}  // namespace goodputsim::sim
