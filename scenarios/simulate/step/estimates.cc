#include "scenarios/simulate/step/estimates.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/step/explanation.h"
#include "scenarios/simulate/step/imperfections.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<schema::MemoryResult> EstimateMemory(const schema::Scenario& resolved) {
  ASSIGN_OR_RETURN(const std::unique_ptr<PreparedJob> job, PrepareJob(resolved));
  return job->Memory(CapacityByStage(resolved, job->layout(), {}));
}

absl::StatusOr<double> StepLowerBoundSeconds(const schema::Scenario& resolved) {
  ASSIGN_OR_RETURN(const std::unique_ptr<PreparedJob> job, PrepareJob(resolved));
  // Mixed nodes may be the faster ones.
  double fastest = 1;
  for (const schema::MixedNodes& mixed : resolved.conditions().mixed_nodes()) {
    const std::vector<double> slowdowns = job->SlowdownOn(mixed.accelerator());
    fastest = std::min(fastest, *std::min_element(slowdowns.begin(), slowdowns.end()));
  }
  return fastest * job->LowerBoundSeconds();
}

absl::StatusOr<schema::StepResult::FleetLaw> EstimateFleetLaw(const schema::Scenario& resolved,
                                                              const workloads::Network& network) {
  ASSIGN_OR_RETURN(const std::unique_ptr<PreparedJob> job, PrepareJob(resolved));
  ASSIGN_OR_RETURN(const std::vector<AcceleratorId> placement,
                   PlaceRanks(resolved, network.cluster, job->layout().ranks()));
  const std::optional<workloads::StepEstimate> estimate = job->Estimate({network, placement});
  if (!estimate) return BadInput("job", "this kind of job has no closed form.");
  return FleetLawOf(*estimate, resolved.job());
}

}  // namespace goodputsim::scenarios
