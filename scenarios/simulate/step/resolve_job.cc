// Completes and checks the job and the conditions of a scenario.
#include "scenarios/simulate/step/job_kind.h"

#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/sites.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Token ids are stored as 32-bit integers.
constexpr double kBytesPerToken = 4;

absl::Status ResolveInput(schema::Scenario& scenario) {
  schema::Job& job = *scenario.mutable_job();
  schema::InputPipeline& input = *job.mutable_input();
  if (SequencesPerStep(job) == 0) {
    return BadInput("job.input", "it needs job.global_batch, to know how much a step reads.");
  }
  if (!input.has_sample_size()) {
    if (!job.has_sequence_length()) {
      return BadInput("job.input", "give sample_size, or job.sequence_length to derive it from.");
    }
    input.set_sample_size(kBytesPerToken * static_cast<double>(job.sequence_length()));
  }
  if (!input.has_bandwidth()) input.set_bandwidth(scenario.cluster().storage().read_bandwidth());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<JobMaker> ResolveJob(schema::Scenario& scenario, Warnings& warnings) {
  RETURN_IF_ERROR(ResolveLocalSteps(scenario, warnings));
  ASSIGN_OR_RETURN(JobMaker make, KindOf(scenario.job()).resolve(scenario, warnings));
  const schema::Job& job = scenario.job();
  if (job.has_chakra_options() && &KindOf(job) != &kChakraJob) {
    return BadInput("job.chakra_options", "it applies only with job.chakra. Remove it.");
  }
  if (job.has_tokens() && (!job.has_sequence_length() || SequencesPerStep(job) == 0)) {
    return BadInput("job.tokens", "the tokens in a step are unknown. Give job.sequence_length ",
                    "and job.global_batch, or use job.steps.");
  }
  if (job.has_input()) RETURN_IF_ERROR(ResolveInput(scenario));
  RETURN_IF_ERROR(CheckLayoutOfSites(job));
  RETURN_IF_ERROR(CheckRankConditions(scenario, LayoutOf(job).ranks()));
  return make;
}

}  // namespace goodputsim::scenarios
