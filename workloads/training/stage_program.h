// The program of one pipeline stage: its schedule as calls of a few shared blocks.
#pragma once

#include <array>
#include <map>

#include "sim/program/program.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

// Numbers the distinct transfers of a workload.
using TransferNumbers = std::map<sim::Transfer, int>;

struct StageProgram {
  sim::Program program;
  std::array<int, kChannelCount> ports{};  // By channel; -1 where the stage does not use it.
};

StageProgram BuildStageProgram(const StagedModel& model, const Strategy& strategy,
                               const TransferSeconds& seconds, int stage,
                               TransferNumbers& transfers);

}  // namespace goodputsim::workloads
