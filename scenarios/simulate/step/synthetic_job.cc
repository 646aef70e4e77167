// job.synthetic: given times and sizes, run through the same schedules and buckets as a model.
#include <memory>

#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/status.h"
#include "workloads/memory/footprint.h"
#include "workloads/training/synthetic.h"
#include "workloads/training/workload_builder.h"

namespace goodputsim::scenarios {
namespace {

class SyntheticJob final : public workloads::Job {
 public:
  SyntheticJob(const workloads::JobSpec& spec, const workloads::SyntheticPasses& given)
      : Job(spec), given_(given), model_(StageSynthetic(given, strategy())) {}

  static JobOr Make(const schema::Scenario& resolved, const workloads::JobSpec& spec) {
    const schema::Synthetic& given = resolved.job().synthetic();
    workloads::JobSpec unsharded = spec;
    unsharded.strategy.zero = 0;
    return std::make_shared<SyntheticJob>(
        unsharded, workloads::SyntheticPasses{given.forward(), given.backward(),
                                              Bytes::Round(given.activation()),
                                              Bytes::Round(given.gradient()), given.serial()});
  }

  absl::StatusOr<sim::Workload> Build(const workloads::Site& /*site*/,
                                      Warnings& /*warnings*/) const override {
    return BuildTrainingWorkload(model_, strategy(), workloads::FreeTransfers);
  }

  std::optional<workloads::Tile> BuildTile(const workloads::Site& /*site*/,
                                           int replicas) const override {
    return BuildTrainingTile(model_, strategy(), workloads::FreeTransfers, replicas);
  }

  std::unique_ptr<Job> OnReplicas(int replicas) const override {
    return std::make_unique<SyntheticJob>(spec().OnReplicas(replicas), given_);
  }

  std::optional<workloads::StepEstimate> Estimate(const workloads::Site& site) const override {
    return EstimateStep(model_, strategy(), ClosedFormPrices(strategy(), site));
  }

  const workloads::StagedModel* units() const override { return &model_; }
  double MicrobatchesInFlight() const override { return PeakMicrobatchesInFlight(strategy()); }

 private:
  workloads::SyntheticPasses given_;
  workloads::StagedModel model_;
};

absl::StatusOr<JobMaker> ResolveSynthetic(schema::Scenario& scenario, Warnings& warnings) {
  schema::Job& job = *scenario.mutable_job();
  schema::Synthetic& synthetic = *job.mutable_synthetic();
  if (!synthetic.has_backward()) synthetic.set_backward(2 * synthetic.forward());
  RETURN_IF_ERROR(RefuseModelKeys(job, warnings));
  RETURN_IF_ERROR(ResolveDegrees(scenario, warnings));
  RETURN_IF_ERROR(ResolveSchedule(job));
  return JobMaker(SyntheticJob::Make);
}

}  // namespace

const JobKind kSyntheticJob = {schema::Job::kSynthetic, ResolveSynthetic};

}  // namespace goodputsim::scenarios
