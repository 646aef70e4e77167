// Traffic of others, or for storage, that shares the network with a workload from start to end.
#pragma once

#include <cstdint>

#include "sim/base/units.h"

namespace goodputsim::workloads {

struct BackgroundFlow {
  enum class Purpose : uint8_t { kOther, kInput, kCheckpoint };

  AcceleratorId from;  // The NICs of these two carry it.
  AcceleratorId to;
  Bandwidth max_rate = Bandwidth::Unlimited();
  bool windowed = false;  // Its receiver admits it, as one does a collective's chunks.
  Purpose purpose = Purpose::kOther;
};

}  // namespace goodputsim::workloads
