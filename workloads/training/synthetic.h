// A job given as times and sizes. Nothing else costs time: run it with ZeRO 0.
#pragma once

#include "sim/base/units.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct SyntheticPasses {
  double forward_s = 0;  // For each rank and microbatch.
  double backward_s = 0;
  Bytes activation = {};
  Bytes gradient = {};  // On each rank.
  double serial_s = 0;
};

StagedModel StageSynthetic(const SyntheticPasses& job, const Strategy& strategy);

}  // namespace goodputsim::workloads
