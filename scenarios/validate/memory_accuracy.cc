// Memory against builtin/data/memory_runs.csv.
#include "scenarios/validate/measurements.h"

#include <map>
#include <vector>

#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/step/memory.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<schema::Accuracy> CompareMemory(const std::string& name,
                                               const std::vector<MeasuredStep>& runs,
                                               double MeasuredStep::*measured,
                                               double (schema::MemoryResult::*predicted)() const) {
  schema::Accuracy accuracy;
  accuracy.set_name(name);
  std::vector<double> all;
  std::map<std::string, std::vector<double>> by_source;
  for (const MeasuredStep& run : runs) {
    if (run.*measured == 0) continue;
    ASSIGN_OR_RETURN(const schema::MemoryResult memory, EstimateMemory(run.resolved));
    schema::Accuracy::Point& point = *accuracy.add_points();
    point.set_id(run.id);
    point.set_series(run.source);
    point.set_predicted_bytes((memory.*predicted)());
    point.set_measured_bytes(run.*measured);
    by_source[run.source].push_back(all.emplace_back(point.predicted_bytes() / run.*measured - 1));
  }
  *accuracy.add_slices() = SummariseErrors("all", "all", all);
  for (const auto& [source, errors] : by_source) {
    *accuracy.add_slices() = SummariseErrors("source", source, errors);
  }
  return accuracy;
}

// With a capacity of `factor` times what each run reserved and `extra_bytes`.
absl::StatusOr<double> ShareCalledFits(const std::vector<MeasuredStep>& runs, double factor,
                                       double extra_bytes) {
  double fitting = 0;
  for (const MeasuredStep& run : runs) {
    schema::Scenario scenario = run.resolved;
    scenario.mutable_cluster()->mutable_accelerator()->set_memory(
        factor * (run.reserved_bytes + extra_bytes));
    ASSIGN_OR_RETURN(const schema::MemoryResult memory, EstimateMemory(scenario));
    if (Is(memory.verdict(), MemoryVerdict::kFits)) ++fitting;
  }
  return fitting / static_cast<double>(runs.size());
}

}  // namespace

absl::Status MeasureMemory(const Options& /*options*/, schema::Validation& validation) {
  ASSIGN_OR_RETURN(const std::vector<MeasuredStep> runs, PublishedMemoryRuns());
  ASSIGN_OR_RETURN(schema::Accuracy allocated,
                   CompareMemory("Memory, allocated", runs, &MeasuredStep::allocated_bytes,
                                 &schema::MemoryResult::allocated_bytes));
  SetTargets(0.05, 0.15, *validation.add_accuracy() = allocated);
  ASSIGN_OR_RETURN(schema::Accuracy reserved,
                   CompareMemory("Memory, reserved", runs, &MeasuredStep::reserved_bytes,
                                 &schema::MemoryResult::reserved_bytes));
  SetTargets(0.07, 0.20, *validation.add_accuracy() = reserved);
  // No run measured the runtime's own share, so each claim takes the harder reading of the need.
  ASSIGN_OR_RETURN(const double too_small, ShareCalledFits(runs, 0.97, workloads::kRuntimeBytes));
  AddClaim("Called `fits` with 3% less memory than needed", too_small, {}, 0.05, validation);
  ASSIGN_OR_RETURN(const double ample, ShareCalledFits(runs, 1.25, 0));
  AddClaim("Called `fits` with 25% more memory than needed", ample, 0.8, {}, validation);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
