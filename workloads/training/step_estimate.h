// The terms of the Fleet Law for a staged model, from its inputs alone.
//
//   compute  A stage's passes and optimizer step, as a mean over stages.
//   comm     The alpha-beta time of every transfer that a rank takes part in.
//   overlap  For each kind of traffic, the smaller of its time and the compute that can hide it,
//            less the compute that it slows.
//   sync     The schedule's bubble form, the slowest stage's excess over the mean, the transfers
//            that fill and drain the pipeline, slow devices, serial time, and waits for offload.
#pragma once

#include "sim/closed_forms/fleet_law.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct StepEstimate {
  sim::FleetLaw law;
  double bubble_fraction = 0;
  double imbalance_s = 0;         // The part of sync that unequal stages cause.
  double pipeline_idle_s = 0;     // The part of sync that stages wait for each other.
  double host_wait_s = 0;         // The part of compute in which devices wait for launches.
  double slow_devices_share = 0;  // Of the time that passes compute for.
};

StepEstimate EstimateStep(const StagedModel& model, const Strategy& strategy,
                          const TransferSeconds& seconds);

}  // namespace goodputsim::workloads
