#include "scenarios/simulate/step/job_kind.h"

#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_strategy.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<JobMaker> AskForKind(schema::Scenario& /*scenario*/, Warnings& /*warnings*/) {
  return BadInput("job", "say what runs: give one of job.model, job.synthetic, job.step_time ",
                  "and job.chakra.");
}

}  // namespace

const JobKind& KindOf(const schema::Job& job) {
  for (const JobKind* kind : {&kModelJob, &kSyntheticJob, &kStepTimeJob, &kChakraJob}) {
    if (kind->which == job.kind_case()) return *kind;
  }
  static constexpr JobKind kNoJob = {schema::Job::KIND_NOT_SET, AskForKind};
  return kNoJob;
}

JobOr CreateJob(const schema::Scenario& resolved, const JobMaker& make) {
  const schema::Job& job = resolved.job();
  const schema::Cluster& cluster = resolved.cluster();
  workloads::JobSpec spec = {StrategyOf(job), AcceleratorIn(cluster, cluster.accelerator()), {}};
  if (job.has_input()) {
    const schema::InputPipeline& input = job.input();
    spec.input = {.read_s = SequencesPerStep(job) * input.sample_size() / input.bandwidth(),
                  .latency_s = input.latency(),
                  .prefetch = static_cast<int>(input.prefetch())};
  }
  return make(resolved, spec);
}

}  // namespace goodputsim::scenarios
