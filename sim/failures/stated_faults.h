// Faults at stated times, among those of another model. The others keep their times and parts, and
// come first at the same instant.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/failures/fault.h"

namespace goodputsim::sim {

// Of two faults at one instant: whether the other model's is the stated one, which is then dropped.
using IsSameFault = std::function<bool(const Fault& other, const Fault& stated)>;

// `stated` may be in any order.
std::unique_ptr<FaultModel> WithStatedFaults(std::unique_ptr<FaultModel> others,
                                             std::vector<Fault> stated, IsSameFault is_same);

}  // namespace goodputsim::sim
