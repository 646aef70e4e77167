// Lower bounds on the step of a grid's layouts, each tighter and costlier than the last.
// workloads/bounds/lone_pipeline.h says why they hold.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "workloads/bounds/least_times.h"
#include "workloads/step/job.h"
#include "workloads/training/strategy.h"

namespace goodputsim::scenarios {

struct StepBound {
  double time_s = 0;
  double compute_s = 0;  // The mean over ranks.
  bool may_fit = true;
  bool tight = false;  // In memory. Only the level kStages finds it out.
};

enum class BoundLevel : uint8_t {
  // The mean stage's passes, with the traffic within layers. It holds for the whole family.
  kFamily,
  // The busiest stage's, after the pipeline has filled and before it drains. Checks memory too.
  kStages,
  // One rank of each stage through the whole schedule, with all its traffic.
  kLonePipeline,
};

// Remembers transfer times, so it serves one thread at a time.
class GridBounds {
 public:
  // `resolved` is any layout of the grid. What `site` refers to must outlive this.
  GridBounds(const schema::Scenario& resolved, const workloads::Site& site);
  GridBounds(const GridBounds&) = delete;
  GridBounds& operator=(const GridBounds&) = delete;

  absl::StatusOr<StepBound> Of(const schema::Scenario& resolved, BoundLevel level,
                               workloads::GroupTimer& timer);

 private:
  workloads::Strategy strategy_;
  workloads::Site site_;
  workloads::TransferSeconds closed_forms_;
  workloads::LeastTimes least_times_;
};

}  // namespace goodputsim::scenarios
