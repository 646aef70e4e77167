// The program of one pipeline stage: its schedule as calls of a few shared blocks.
#pragma once

#include <array>
#include <map>
#include <vector>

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

// The receiving or the sending end of a chunk's forward or backward pass.
struct Handoff {
  int stage;
  int chunk;
  bool forward;
  bool receive;
};
// Appends nothing where the model ends.
void AppendHandoff(const StagedModel& model, const Strategy& strategy, const Handoff& handoff,
                   std::vector<Item>& items);

}  // namespace goodputsim::workloads
