// From `failures.lemons` to the faults that lemon nodes have on top of those of sound ones.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "sim/failures/fault.h"
#include "sim/failures/random_faults.h"

namespace goodputsim::scenarios {

class Lemons {
 public:
  // The seed picks them among the job's nodes. The scenario must outlive the result.
  static absl::StatusOr<Lemons> Of(const schema::Scenario& scenario, int nodes);

  int count() const { return static_cast<int>(positions_.size()); }
  // Whether lemons have more faults of this kind, whose parts come `per_node` to a node.
  bool Worsen(const sim::FaultKind& kind, int per_node) const;
  // Those further faults. They come one by one and without memory, but on the source's schedule,
  // which multiplies their rate by `rate_factor`.
  sim::FaultSource ExtraFaults(const sim::FaultSource& sound, const sim::FaultKind& kind,
                               int per_node, double rate_factor);

  // These are over all calls of ExtraFaults.
  absl::Status CheckAnyWorsened() const;
  // Estimates, to plan checkpoints by. A lemon does not fail in repair or after its quarantine.
  double ShareInService(double work_s) const;
  double InterruptionsPerSecond(double work_s) const {
    return count() * rate_ * ShareInService(work_s);
  }

 private:
  Lemons(const schema::Scenario& scenario, int nodes) : scenario_(&scenario), nodes_(nodes) {}

  const schema::Scenario* scenario_;
  int nodes_;
  std::vector<int32_t> positions_;
  bool any_worsened_ = false;
  // Of one lemon in service: interruptions a second, and the seconds of repair that a second
  // brings.
  double rate_ = 0;
  double repair_load_ = 0;
};

}  // namespace goodputsim::scenarios
