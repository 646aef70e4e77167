// Lower bounds on the steps of a plan's layouts, in levels that are each tighter and costlier than
// the last. workloads/bounds/lone_pipeline.h says why they hold.
//
//   for (const Branch& family : bounds.FamiliesOf(grid)) {
//     const Tightened variants = bounds.Tighten(family, timer);
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/studies/plan/layout_space.h"
#include "scenarios/studies/plan/shared_parts.h"
#include "workloads/bounds/group_times.h"

namespace goodputsim::scenarios {

struct StepBound {
  double time_s = 0;
  double compute_s = 0;  // The mean over ranks.
};

enum class BoundLevel : uint8_t {
  // The mean rank's compute, or one microbatch's way there and back.
  kFamily,
  // The busiest rank's passes with the traffic within layers, and its waits at either end.
  kVariant,
  // Also its optimizer step and the traffic with its peers. A first check of memory.
  kLayout,
  // That rank through its whole program, among one rank of each stage that runs only its passes.
  kLoneStage,
  // All of those through their whole programs. The verdict on memory is final.
  kLonePipeline,
};

// Layouts that share a bound.
struct Branch {
  LayoutChoice layout;  // The first of them.
  int64_t layouts = 1;
  size_t grid = 0;
  BoundLevel level = BoundLevel::kFamily;
  bool tight = false;  // Known to be so, in memory.
  StepBound bound = {};
  // From kVariant on.
  int busiest_stage = 0;
  double passes_end_s = 0;
};

// Layouts that cannot exist are in neither part.
struct Tightened {
  std::vector<Branch> branches;
  int64_t too_large = 0;
};

class StepBounds {
 public:
  // The arguments must outlive it.
  static absl::StatusOr<std::unique_ptr<StepBounds>> Of(const LayoutSpace& space,
                                                        const workloads::Network& network);
  ~StepBounds();

  size_t grid_count() const { return grids_.size(); }
  std::vector<Branch> FamiliesOf(size_t grid);

  // Grids of equal kin share what is known of their groups.
  static std::array<int64_t, 2> KinOf(const LayoutChoice& grid) {
    return {grid.tensor, grid.pipeline};
  }
  // To the next level. From kLayout on, threads may do so at once for different kin.
  Tightened Tighten(const Branch& branch, workloads::GroupTimer& timer);

 private:
  struct Grid;
  struct Units;

  StepBounds(const LayoutSpace& space, const workloads::Network& network);
  Units& UnitsOf(const Branch& variant);
  Tightened VariantsOf(const Branch& family, workloads::GroupTimer& timer);
  Tightened LayoutsOf(const Branch& variant, workloads::GroupTimer& timer);
  Tightened RunAlone(Branch layout, workloads::GroupTimer& timer);

  const LayoutSpace& space_;
  const workloads::Network& network_;
  const std::vector<LayoutChoice> grids_;
  const workloads::RankConditions conditions_;
  const double allowance_;
  double sync_s_;  // Of sites, in each step.
  bool in_step_;
  double reduction_s_;  // Of gradients, on a link between sites.
  std::map<std::array<int64_t, 2>, std::vector<AcceleratorId>> placements_;  // By PlacementKey.
  std::vector<std::unique_ptr<Grid>> opened_;                                // By grid.
  std::map<std::array<int64_t, 2>, workloads::KnownGroups> groups_;          // By kin.
  MovingScenario scenario_;
  SharedParts shared_;
};

}  // namespace goodputsim::scenarios
