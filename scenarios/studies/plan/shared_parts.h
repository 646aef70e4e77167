// The parts of a bound that layouts of many grids have in common. Each is worked out once, so this
// serves one thread at a time.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "scenarios/studies/plan/moving_scenario.h"
#include "workloads/bounds/busy_stage.h"
#include "workloads/bounds/least_passes.h"

namespace goodputsim::scenarios {

class SharedParts {
 public:
  // No layout has fewer than `fewest_ranks`. `scenario` must outlive this.
  SharedParts(MovingScenario& scenario, int64_t fewest_ranks)
      : scenario_(scenario), fewest_ranks_(fewest_ranks) {}

  // The least of one microbatch through the whole model, on any pipeline, schedule and accelerator.
  const workloads::UnitWork& WorkOf(const LayoutChoice& family);
  // StagedModel::positions.
  std::vector<std::vector<int>>& PositionsOf(const LayoutChoice& variant);

  const workloads::StageOrder& OrderOf(const workloads::Strategy& strategy, int stage);
  // As workloads::MostInFlight.
  const std::vector<int>& InFlightOf(const workloads::Strategy& strategy, int stage);

 private:
  using StageKey = std::array<int, 6>;
  static StageKey KeyOf(const workloads::Strategy& strategy, int stage);

  MovingScenario& scenario_;
  int64_t fewest_ranks_;
  absl::node_hash_map<std::array<int64_t, 6>, workloads::UnitWork> work_;
  std::map<std::array<int64_t, 3>, std::vector<std::vector<int>>> positions_;
  absl::node_hash_map<StageKey, workloads::StageOrder> orders_;
  absl::node_hash_map<StageKey, std::vector<int>> in_flight_;
};

// Whether the units of a job's layers, and not only their places, depend on its virtual stages.
inline bool RecomputesByPosition(const schema::Job& job) { return job.has_recompute_layers(); }

}  // namespace goodputsim::scenarios
