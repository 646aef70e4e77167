#include "scenarios/simulate/run/estimate.h"

#include <algorithm>

#include "scenarios/simulate/run/checkpoint_setup.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<FailureRates> EstimateFailureRates(const schema::Scenario& resolved,
                                                  const workloads::Network& network) {
  topology::JobHardware hardware(network.cluster, {});
  if (!HasTrace(resolved.failures())) {
    ASSIGN_OR_RETURN(const FaultSetup setup, SetUpSources(resolved, hardware));
    return setup.rates;
  }
  Warnings unheard;
  ASSIGN_OR_RETURN(const FailureTrace trace, ReadFailureTrace(resolved.failures(), unheard));
  ASSIGN_OR_RETURN(const FaultSetup setup,
                   SetUpTrace(resolved, trace, INFINITY, hardware, unheard));
  return setup.rates;
}

absl::StatusOr<double> WorkSeconds(const schema::Job& job, const JobFigures& figures) {
  if (job.has_duration()) return job.duration();
  if (job.has_steps()) return static_cast<double>(job.steps()) * figures.step_s;
  if (!(figures.tokens_per_step > 0)) {
    return BadInput("job.tokens", "this job does not say how many tokens a step has. Give ",
                    "job.global_batch and job.sequence_length, or job.steps in its place.");
  }
  return std::ceil(job.tokens() / figures.tokens_per_step) * figures.step_s;
}

absl::StatusOr<RunEstimate> EstimateRun(const schema::Scenario& resolved, const JobFigures& job,
                                        const FailureRates& rates) {
  ASSIGN_OR_RETURN(const double work_s, WorkSeconds(resolved.job(), job));
  ASSIGN_OR_RETURN(const std::vector<TierSetup> tiers, SetUpTiers(resolved, job, rates));
  double wall_s = INFINITY;
  for (const TierSetup& tier : tiers) {
    const sim::CheckpointProblem problem = ProblemOf(tier.policy, resolved.recovery(), rates);
    wall_s = std::min(wall_s, sim::DalyWallSeconds(
                                  problem, UsedIntervalSeconds(tier.policy, job.step_s), work_s));
  }
  return RunEstimate{resolved.job().has_duration() ? work_s : wall_s, work_s / wall_s};
}

}  // namespace goodputsim::scenarios
