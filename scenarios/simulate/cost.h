// Energy, carbon and dollars.
//
// Each kind of equipment draws one power when busy and a share of it when idle. An accelerator is
// busy while it computes, lost work and warm-up included. Hosts and the network are busy while the
// job takes steps. Nodes that the job leaves unused, and spares, are always idle. Then
//
//   energy  = PUE x the sum over equipment of (busy power x busy time + idle power x idle time)
//   owned   = purchase price x (time / lifetime + upkeep x years) + energy x electricity price
//   rental  = accelerators, spares included, x hours x rental price
//   carbon  = energy x grid intensity + embodied carbon x accelerators x time / lifetime
#pragma once

#include <cstdint>
#include <optional>

#include "scenarios/schema/cost.pb.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/base/status.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::scenarios {

// Call after ResolveCluster. Fills the prices and power draws that follow from the hardware.
void ResolveCost(schema::Scenario& scenario);

// What the cluster did, over a run or a step.
struct Activity {
  bool whole_run = false;
  int64_t ranks = 0;
  double wall_s = 0;
  double stepping_s = 0;
  double computing_s = 0;  // The mean over ranks.
  double useful_flops = 0;
  // Of checkpoints in storage: all that were written, and the mean over time of those kept.
  double written_bytes = 0;
  double kept_bytes = 0;
  // Of the cluster, for a service, which pays only for that. A job pays for all of it.
  std::optional<double> held_share = {};
};

// The figures of a simulated step that its cost depends on.
struct StepActivity {
  int64_t ranks = 0;
  double time_s = 0;
  double busy_fraction = 0;
  double model_flops = 0;
};
// `run` is nullptr for a job without a length.
Activity ActivityOf(const StepActivity& step, const schema::RunResult* run);

// The purchase price and the peak power do not depend on the activity.
schema::CostResult CostOf(const schema::Scenario& resolved, const topology::Cluster& cluster,
                          const Activity& activity);

void WarnOfUncountedCheckpoints(const schema::Result& result, Warnings& warnings);

// The cost over the range of the run's or the step's time. Both follow the time in proportion.
schema::CostForecast ForecastCost(const schema::Result& result);

}  // namespace goodputsim::scenarios
