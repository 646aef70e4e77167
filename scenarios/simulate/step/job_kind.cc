#include "scenarios/simulate/step/job_kind.h"

#include <algorithm>

#include "sim/base/status.h"

namespace goodputsim::scenarios {

std::vector<double> PreparedJob::SlowdownOn(const schema::Accelerator& other) const {
  const auto peak = [](const schema::Accelerator& accelerator) {
    return std::max(accelerator.peak_flops().bf16(), accelerator.peak_flops().fp16());
  };
  return {peak(scenario_.cluster().accelerator()) / peak(other)};
}

schema::MemoryResult PreparedJob::Memory(std::span<const double> capacity_bytes) const {
  schema::MemoryResult memory;
  memory.set_capacity_bytes(*std::min_element(capacity_bytes.begin(), capacity_bytes.end()));
  memory.set_fits(true);
  memory.mutable_breakdown_bytes();
  return memory;
}

absl::StatusOr<JobKind> KindOf(const schema::Scenario& scenario) {
  for (const JobKind& kind : {
           ModelJobKind(),
           SyntheticJobKind(),
           StepTimeJobKind(),
           ChakraJobKind(),
       }) {
    if (kind.which == scenario.job().kind_case()) return kind;
  }
  return BadInput("job", "say what runs: give one of job.model, job.synthetic, job.step_time ",
                  "and job.chakra.");
}

absl::StatusOr<std::unique_ptr<PreparedJob>> PrepareJob(const schema::Scenario& resolved) {
  ASSIGN_OR_RETURN(const JobKind kind, KindOf(resolved));
  return kind.prepare(resolved);
}

}  // namespace goodputsim::scenarios
