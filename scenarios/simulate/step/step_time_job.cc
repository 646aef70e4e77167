// job.step_time: a measured step. Every rank computes for that long, so the slowest sets the pace.
// The degrees of parallelism only say which ranks form a replica. The time is taken to be at the
// accelerator's rated power.
#include <memory>
#include <utility>

#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

class StepTimeJob final : public workloads::Job {
 public:
  StepTimeJob(const workloads::JobSpec& spec, double seconds) : Job(spec), seconds_(seconds) {}

  static JobOr Make(const schema::Scenario& resolved, const workloads::JobSpec& spec) {
    const schema::Cluster& cluster = resolved.cluster();
    const double speed = UnderPowerLimit(cluster, cluster.accelerator()).speed;
    return std::make_shared<StepTimeJob>(spec, resolved.job().step_time() / speed);
  }

  absl::StatusOr<sim::Workload> Build(const workloads::Site& /*site*/,
                                      Warnings& /*warnings*/) const override {
    sim::Workload workload;
    sim::Program& program = workload.programs.emplace_back();
    program.name = "measured step";
    program.blocks = {{"step", {sim::Operation::Compute(Duration::Seconds(seconds_))}}};
    program.streams = {{sim::Call{}}};
    workload.ranks.resize(layout().ranks());
    return workload;
  }

  bool opaque() const override { return true; }

  std::optional<workloads::StepEstimate> Estimate(const workloads::Site& /*site*/) const override {
    return workloads::StepEstimate{.law = {.compute_s = seconds_}};
  }

 private:
  double seconds_;
};

absl::StatusOr<JobMaker> ResolveStepTime(schema::Scenario& scenario, Warnings& warnings) {
  const schema::Job& job = scenario.job();
  RETURN_IF_ERROR(RefuseModelKeys(job, warnings));
  for (const auto& [key, given] :
       {std::pair("job.compression", job.has_compression()),
        std::pair("job.overlap", job.has_overlap()),
        std::pair("job.schedule", job.schedule() != workloads::OneForwardOneBackward().name)}) {
    if (given) warnings.push_back(absl::StrCat(key, " has no effect on a measured step_time."));
  }
  RETURN_IF_ERROR(ResolveDegrees(scenario, warnings));
  return JobMaker(StepTimeJob::Make);
}

}  // namespace

const JobKind kStepTimeJob = {
    .which = schema::Job::kStepTime, .resolve = ResolveStepTime, .opaque = true};

}  // namespace goodputsim::scenarios
