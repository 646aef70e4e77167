#include "scenarios/calibrate/step_errors.h"

#include <map>
#include <utility>

#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// A run counts under each kind that it uses.
std::vector<std::string> KindsOfParallelism(const schema::Parallelism& degrees) {
  std::vector<std::string> kinds;
  if (degrees.tensor() > 1) kinds.emplace_back("tensor");
  if (degrees.context() > 1) kinds.emplace_back("context");
  if (degrees.pipeline() > 1) kinds.emplace_back("pipeline");
  if (degrees.expert() > 1) kinds.emplace_back("expert");
  if (degrees.zero() >= 2) kinds.emplace_back("ZeRO 2 or 3");
  if (kinds.empty()) kinds.emplace_back("data only");
  return kinds;
}

}  // namespace

absl::StatusOr<std::vector<schema::StepResult>> SimulateInFull(std::span<const MeasuredStep> steps,
                                                               const Options& options) {
  std::vector<schema::StepResult> results(steps.size());
  std::vector<absl::Status> failures(steps.size());
  OuterProgress progress(options, "Simulating measured steps");
  ParallelFor(steps.size(), options.threads, [&](size_t i) {
    const absl::StatusOr<Resolved> resolved = Resolve(steps[i].resolved);
    const absl::StatusOr<SimulatedStep> simulated =
        resolved.ok() ? SimulateOneStep(*resolved, progress.ForTask()) : resolved.status();
    failures[i] = simulated.status();
    if (simulated.ok()) results[i] = simulated->result;
    progress.FinishOneOf(steps.size());
  });
  for (size_t i = 0; i < steps.size(); ++i) {
    if (failures[i].ok()) continue;
    return absl::Status(failures[i].code(),
                        absl::StrCat(steps[i].place, ": ", failures[i].message()));
  }
  return results;
}

std::vector<double> SecondsOf(std::span<const schema::StepResult> results) {
  std::vector<double> seconds;
  seconds.reserve(results.size());
  for (const schema::StepResult& result : results) seconds.push_back(result.time_s());
  return seconds;
}

absl::StatusOr<std::vector<double>> SimulateMeasuredSteps(std::span<const MeasuredStep> steps,
                                                          const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<schema::StepResult> results, SimulateInFull(steps, options));
  return SecondsOf(results);
}

schema::Accuracy CompareSteps(const std::string& name, std::span<const MeasuredStep> steps,
                              std::span<const double> simulated_s) {
  schema::Accuracy accuracy;
  accuracy.set_name(name);
  std::vector<double> all;
  using Groups = std::map<std::string, std::vector<double>>;
  Groups sources;
  Groups accelerators;
  Groups kinds;
  for (size_t i = 0; i < steps.size(); ++i) {
    const MeasuredStep& step = steps[i];
    schema::Accuracy::Point& point = *accuracy.add_points();
    point.set_id(step.id);
    point.set_series(step.source);
    point.set_predicted_s(simulated_s[i]);
    point.set_measured_s(step.seconds);
    const double error = all.emplace_back(simulated_s[i] / step.seconds - 1);
    sources[step.source].push_back(error);
    accelerators[step.resolved.cluster().accelerator().name()].push_back(error);
    for (const std::string& kind : KindsOfParallelism(step.resolved.job().parallelism())) {
      kinds[kind].push_back(error);
    }
  }
  *accuracy.add_slices() = SummariseErrors("all", "all", all);
  for (const auto& [by, groups] :
       {std::pair("source", &sources), std::pair("accelerator", &accelerators),
        std::pair("parallelism", &kinds)}) {
    for (const auto& [group, errors] : *groups)
      *accuracy.add_slices() = SummariseErrors(by, group, errors);
  }
  return accuracy;
}

}  // namespace goodputsim::scenarios
