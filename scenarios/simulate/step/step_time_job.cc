// job.step_time: a measured step. Every rank computes for that long, so the slowest sets the pace.
// The degrees of parallelism only say which ranks form a replica.
#include <memory>
#include <utility>

#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

class PreparedStepTime : public PreparedJob {
 public:
  explicit PreparedStepTime(const schema::Scenario& resolved) : PreparedJob(resolved) {}

  workloads::Layout layout() const override { return LayoutOf(scenario().job()); }

  absl::StatusOr<sim::Workload> Build(const Site& /*site*/) const override {
    sim::Workload workload;
    sim::Program& program = workload.programs.emplace_back();
    program.name = "measured step";
    program.blocks = {{"step", {sim::Operation::Compute(Duration::Seconds(seconds()))}}};
    program.streams = {{sim::Call{}}};
    workload.ranks.resize(layout().ranks());
    return workload;
  }

  std::optional<workloads::StepEstimate> Estimate(const Site& /*site*/) const override {
    return workloads::StepEstimate{.law = {.compute_s = seconds()}};
  }

  double LowerBoundSeconds() const override { return Duration::Seconds(seconds()).seconds(); }

 private:
  double seconds() const { return scenario().job().step_time(); }
};

absl::Status ResolveStepTime(schema::Scenario& scenario, Warnings& warnings) {
  const schema::Job& job = scenario.job();
  RETURN_IF_ERROR(RefuseModelKeys(job, warnings));
  for (const auto& [key, given] :
       {std::pair("job.compression", job.has_compression()),
        std::pair("job.overlap", job.has_overlap()),
        std::pair("job.schedule", job.schedule() != workloads::OneForwardOneBackward().name)}) {
    if (given) warnings.push_back(absl::StrCat(key, " has no effect on a measured step_time."));
  }
  return ResolveDegrees(scenario, warnings);
}

absl::StatusOr<std::unique_ptr<PreparedJob>> PrepareStepTime(const schema::Scenario& resolved) {
  return std::make_unique<PreparedStepTime>(resolved);
}

}  // namespace

JobKind StepTimeJobKind() { return {schema::Job::kStepTime, ResolveStepTime, PrepareStepTime}; }

}  // namespace goodputsim::scenarios
