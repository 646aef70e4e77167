// One scenario like those of LayoutSpace::StepScenarioOf, which is changed in place. That is
// quicker still, since it checks only the grid, and each grid only once.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "scenarios/studies/plan/layout_space.h"

namespace goodputsim::scenarios {

class MovingScenario {
 public:
  // `space` must outlive it.
  explicit MovingScenario(const LayoutSpace& space);

  // Whether the layout can exist.
  bool Resolves(const LayoutChoice& layout);
  // For layouts of the space's grids.
  const schema::Scenario& MoveTo(const LayoutChoice& layout);
  int64_t ExpertTensorOf(const LayoutChoice& grid) { return DegreesOf(grid).expert_tensor(); }
  const schema::Scenario& current() const { return scenario_; }

 private:
  using GridKey = std::array<int64_t, 5>;
  const schema::Parallelism& DegreesOf(const LayoutChoice& layout);

  const schema::Job& written_;
  schema::Scenario scenario_;
  std::map<GridKey, schema::Parallelism> degrees_;
  const schema::Parallelism* current_degrees_ = nullptr;
};

}  // namespace goodputsim::scenarios
