#include "scenarios/simulate/step/step.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/explanation.h"
#include "scenarios/simulate/step/memory.h"
#include "scenarios/simulate/step/placement_summary.h"
#include "scenarios/simulate/step/shared_fabric.h"
#include "scenarios/simulate/step/sites_summary.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

void WarnOfMemory(const schema::Scenario& resolved, SimulatedStep& step) {
  schema::MemoryResult& memory = step.memory;
  constexpr double kUsualHostBytes = 2.0 * (int64_t{1} << 40);
  if (memory.node_host_bytes() > kUsualHostBytes) {
    step.warnings.push_back(absl::StrCat(
        "job.offload needs ", FormatBinaryBytes(memory.node_host_bytes()),
        " of memory in each host, and a usual server has 2 TiB at most. The verdict on memory is "
        "for the accelerator alone. Add nodes, or offload less."));
  }
  if (Is(memory.verdict(), MemoryVerdict::kFits)) return;
  for (const std::string& remedy : FindMemoryRemedies(resolved, step.prepared.cluster()))
    memory.add_remedies(remedy);
  const std::string capacity = FormatBinaryBytes(memory.capacity_bytes());
  const std::string finding =
      memory.fits()
          ? absl::StrCat("Memory is TIGHT: the job needs ", FormatBinaryBytes(memory.low_bytes()),
                         " to ", FormatBinaryBytes(memory.high_bytes()),
                         ", and an accelerator has ", capacity, ". ")
          : absl::StrCat("The job DOES NOT FIT in memory: it needs ",
                         FormatBinaryBytes(memory.peak_bytes()), ", ",
                         FormatBinaryBytes(memory.peak_bytes() - memory.capacity_bytes()),
                         " more than the ", capacity, " of an accelerator. ");
  step.warnings.push_back(absl::StrCat(
      finding,
      memory.remedies().empty()
          ? "No sharding or recomputation leaves room: add accelerators, or take larger ones."
          : absl::StrCat("It would fit with ", absl::StrJoin(memory.remedies(), ", or "), ".")));
}

// A pinned algorithm cannot serve every collective, and the user must know where it did not.
void WarnOfOtherAlgorithms(const workloads::PreparedStep& step, Warnings& warnings) {
  const workloads::Algorithm* pinned = step.network().library.algorithm;
  if (pinned == nullptr) return;
  for (const sim::AlgorithmUse& use : step.algorithms()) {
    if (use.algorithm == pinned->name || use.collective == sim::Collective::kSendRecv) continue;
    warnings.push_back(absl::StrCat("job.collective_algorithm is ", pinned->name, ", which has no ",
                                    sim::NameOf(use.collective),
                                    " for some of the job's groups. Those use ", use.algorithm,
                                    "."));
  }
}

double PeakOfAllRanks(const workloads::PreparedStep& step, Precision precision) {
  const double usual = step.job().spec().accelerator.peak(precision);
  double peak = usual * step.job().layout().ranks();
  for (const workloads::MixedAccelerators& mixed : step.conditions().mixed) {
    for (const AcceleratorId accelerator : step.site().placement) {
      if (mixed.Holds(accelerator)) peak += mixed.accelerator.peak(precision) - usual;
    }
  }
  return peak;
}

void DescribeModel(const workloads::ModelFigures& model, Precision precision, SimulatedStep& step) {
  step.model.emplace().set_parameters(std::llround(model.parameters));
  step.model->set_active_parameters(std::llround(model.active_parameters));
  if (model.prediction_parameters > 0) {
    step.model->set_prediction_parameters(std::llround(model.prediction_parameters));
  }
  const bool adapted = model.adapter_parameters > 0;
  if (adapted) step.model->set_trained_parameters(std::llround(model.adapter_parameters));
  step.checkpoint_bytes = model.checkpoint_bytes;
  schema::StepResult& result = step.result;
  result.set_model_flops(result.tokens() * model.flops_per_token);
  result.set_mfu(result.model_flops() / result.time_s() / PeakOfAllRanks(step.prepared, precision));
  result.set_flop_formula(absl::StrCat(
      "tokens x (",
      adapted ? "4 x active frozen weights + 6 x active adapter" : "6 x active matmul",
      " weights + 12 x layers x heads x head_dim x keys), no causal ",
      "discount, no recomputation, ", model.dropped_token_fraction > 0 ? "no dropped tokens, " : "",
      "over the ", WordFor(precision), " peak"));
  result.set_dropped_token_fraction(model.dropped_token_fraction);
  result.mutable_layers_per_stage()->Add(model.layers_per_stage.begin(),
                                         model.layers_per_stage.end());
}

// The error of the power curve, on the part of the step that it slows.
void WidenForPowerLimit(const schema::Cluster& cluster, SimulatedStep& step) {
  const double error = UnderPowerLimit(cluster, cluster.accelerator()).error * step.busy_fraction;
  if (error == 0) return;
  const LogBand logs = LogBandOf(step.result);
  const double time_s = step.result.time_s();
  schema::StepResult::ErrorBand& band = *step.result.mutable_error_band();
  const double width_s = band.high_s() - band.low_s();
  band.set_low_s(time_s * std::exp(-std::hypot(logs.below, error)));
  band.set_high_s(time_s * std::exp(std::hypot(logs.above, error)));
  const double wider = (band.high_s() - band.low_s()) / width_s;
  band.set_p90_error(band.p90_error() * wider);
  band.set_median_error(band.median_error() * wider);
}

void WarnOfHostWait(const schema::Job& job, const schema::StepResult& step, Warnings& warnings) {
  constexpr double kLargeShare = 1.0 / 3;
  if (step.host_wait_s() < kLargeShare * step.time_s()) return;
  warnings.push_back(absl::StrCat(
      "For ", FormatSeconds(step.host_wait_s()), " of the step's compute, accelerators wait for ",
      "their host to launch kernels, so faster ones would gain little. Try a larger microbatch",
      job.model().experts() > job.parallelism().expert() ? " or more expert ranks." : "."));
}

}  // namespace

workloads::ExecutionOptions ExecutionOf(const Options& options) {
  return {.fold = options.fold,
          .per_message = options.per_message,
          .progress = options.progress,
          .max_events = kMaxEvents};
}

absl::StatusOr<SimulatedStep> SimulateStep(const schema::Scenario& resolved,
                                           workloads::PreparedStep prepared, const Options& options,
                                           const sim::TimelineRequest& timeline) {
  workloads::ExecutionOptions execution = ExecutionOf(options);
  execution.timeline = timeline;
  execution.sketch = options.sketch;
  ASSIGN_OR_RETURN(workloads::StepSamples samples,
                   SampleSteps(prepared, execution, options.threads));
  SimulatedStep step = {std::move(prepared)};
  const workloads::Job& job = step.prepared.job();
  const workloads::Site site = step.prepared.site();
  step.ranks = job.layout().ranks();
  step.result = ExplainStep(step.prepared, samples, resolved.job());
  step.outcome = std::move(samples.first);
  step.optimistic = samples.mean.optimistic || samples.healthy.optimistic;
  step.coarse = samples.mean.coarse || samples.healthy.coarse;
  const double busy_s = samples.mean.compute_s() - step.result.breakdown_s().slow_devices();
  step.busy_fraction = samples.mean.time_s > 0 ? busy_s / samples.mean.time_s : 0;
  step.memory = MemoryOf(job, step.prepared.conditions(), site.placement);
  step.traffic = SummariseNetwork(site.network.cluster, step.prepared.link_bytes(),
                                  step.outcome.time.seconds());
  step.warnings = step.prepared.warnings();
  WarnOfMemory(resolved, step);
  RETURN_IF_ERROR(DescribeCongestion(resolved, samples, options, step));
  DescribeSites(resolved, step);
  if (const std::optional<workloads::ModelFigures> model = job.Figures(site)) {
    DescribeModel(*model, ChoiceOf<Precision>(resolved.job().precision()), step);
    *step.result.mutable_error_band() = ErrorBandOf(resolved, step.result);
    WidenForPowerLimit(resolved.cluster(), step);
    WarnOfErrorBand(resolved.job().framework(), step.result.error_band(), step.warnings);
    WarnOfHostWait(resolved.job(), step.result, step.warnings);
  }
  DescribePlacement(resolved, step);
  WarnOfOtherAlgorithms(step.prepared, step.warnings);
  return step;
}

}  // namespace goodputsim::scenarios
