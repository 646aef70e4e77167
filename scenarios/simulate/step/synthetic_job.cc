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

workloads::SyntheticJob SyntheticOf(const schema::Synthetic& synthetic) {
  return {synthetic.forward(), synthetic.backward(), Bytes::Round(synthetic.activation()),
          Bytes::Round(synthetic.gradient()), synthetic.serial()};
}

class PreparedSynthetic : public PreparedJob {
 public:
  explicit PreparedSynthetic(const schema::Scenario& resolved)
      : PreparedJob(resolved),
        strategy_(StrategyOf(resolved.job())),
        model_(workloads::StageSynthetic(SyntheticOf(resolved.job().synthetic()), strategy_)) {}

  workloads::Layout layout() const override { return strategy_.layout; }

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/) const override {
    return workloads::BuildTrainingWorkload(model_, strategy_, FreeTransfers);
  }

  std::optional<workloads::StepEstimate> Estimate(const Site& site) const override {
    return workloads::EstimateStep(model_, strategy_, ClosedFormPrices(strategy_, site));
  }

  double LowerBoundSeconds() const override {
    return workloads::LowerBoundSeconds(model_, strategy_);
  }

  schema::MemoryResult Memory(std::span<const double> capacity_bytes) const override {
    schema::MemoryResult memory = PreparedJob::Memory(capacity_bytes);
    memory.set_peak_microbatches_in_flight(workloads::PeakMicrobatchesInFlight(strategy_));
    return memory;
  }

 private:
  workloads::Strategy strategy_;
  workloads::StagedModel model_;
};

absl::Status ResolveSynthetic(schema::Scenario& scenario, Warnings& warnings) {
  schema::Job& job = *scenario.mutable_job();
  schema::Synthetic& synthetic = *job.mutable_synthetic();
  if (!synthetic.has_backward()) synthetic.set_backward(2 * synthetic.forward());
  RETURN_IF_ERROR(RefuseModelKeys(job, warnings));
  RETURN_IF_ERROR(ResolveDegrees(scenario, warnings));
  return ResolveSchedule(job);
}

absl::StatusOr<std::unique_ptr<PreparedJob>> PrepareSynthetic(const schema::Scenario& resolved) {
  return std::make_unique<PreparedSynthetic>(resolved);
}

}  // namespace

JobKind SyntheticJobKind() { return {schema::Job::kSynthetic, ResolveSynthetic, PrepareSynthetic}; }

}  // namespace goodputsim::scenarios
