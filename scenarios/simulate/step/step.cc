#include "scenarios/simulate/step/step.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/step/error_band.h"
#include "scenarios/simulate/step/explanation.h"
#include "scenarios/simulate/step/imperfections.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/memory_remedies.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// A job with its programs, before any rank is slowed.
struct BuiltJob {
  std::unique_ptr<PreparedJob> job;
  PlacedWorkload placed;
};

absl::StatusOr<BuiltJob> BuildJob(const schema::Scenario& resolved,
                                  const workloads::Network& network) {
  BuiltJob built;
  ASSIGN_OR_RETURN(built.job, PrepareJob(resolved));
  ASSIGN_OR_RETURN(built.placed.placement,
                   PlaceRanks(resolved, network.cluster, built.job->layout().ranks()));
  ASSIGN_OR_RETURN(built.placed.workload, built.job->Build({network, built.placed.placement}));
  return built;
}

// The wait is the last block of each program, so that the others keep their numbers.
void BeginWithStall(Duration stall, sim::Workload& workload) {
  for (sim::Program& program : workload.programs) {
    const sim::Call call = {.block = static_cast<int32_t>(program.blocks.size())};
    program.blocks.push_back({"input", {sim::Operation::Delay(stall, sim::Activity::kInputStall)}});
    for (std::vector<sim::Call>& stream : program.streams) stream.insert(stream.begin(), call);
  }
}

// The stall for input depends on the step's time, and only moves the step to a later start. So the
// step is run a second time only to record a timeline.
absl::StatusOr<sim::Outcome> RunOnce(const schema::Job& job, const sim::Workload& workload,
                                     const Site& site, const Options& options,
                                     const sim::TimelineRequest& timeline = {}) {
  const workloads::ExecutionOptions how = {.fold = options.fold,
                                           .per_message = options.per_message,
                                           .timeline = timeline,
                                           .progress = options.progress,
                                           .max_events = kMaxEvents};
  ASSIGN_OR_RETURN(sim::Outcome outcome,
                   workloads::Execute(workload, site.network, site.placement, how));
  const Duration stall = Duration::Seconds(InputStallSeconds(job, outcome.time.seconds()));
  if (stall == Duration()) return outcome;
  outcome.time += stall;
  outcome.activity_s[Index(sim::Activity::kInputStall)] += stall.seconds();
  if (outcome.time.never()) {
    return BadInput("job.input", "reading one batch takes more than 53 days. Check its units.");
  }
  if (timeline.ranks.empty() && timeline.links.empty()) return outcome;
  sim::Workload stalled = workload;
  BeginWithStall(stall, stalled);
  ASSIGN_OR_RETURN(sim::Outcome recorded,
                   workloads::Execute(stalled, site.network, site.placement, how));
  outcome.timeline = std::move(recorded.timeline);
  return outcome;
}

bool HasLinkConditions(const schema::Conditions& conditions) {
  return conditions.links_size() + conditions.switches_size() > 0;
}

bool IsPerfect(const schema::Conditions& conditions) {
  return !HasLinkConditions(conditions) && conditions.jitter() == 0 &&
         conditions.slow_ranks_size() + conditions.mixed_nodes_size() == 0;
}

absl::StatusOr<StepTimes> HealthyTimes(const schema::Scenario& resolved,
                                       const sim::Workload& workload, const Site& site,
                                       const Options& options) {
  workloads::Network network = site.network;
  if (HasLinkConditions(resolved.conditions())) {
    schema::Scenario perfect = resolved;
    perfect.clear_conditions();
    ASSIGN_OR_RETURN(network.cluster, BuildCluster(perfect));
  }
  ASSIGN_OR_RETURN(const sim::Outcome outcome,
                   RunOnce(resolved.job(), workload, {network, site.placement}, options));
  return StepTimes::Of(outcome);
}

// Keeps the first step's outcome in `first`.
absl::StatusOr<std::vector<StepTimes>> SampleSteps(const schema::Scenario& resolved,
                                                   const sim::Workload& workload, const Site& site,
                                                   const Options& options,
                                                   const sim::TimelineRequest& timeline,
                                                   sim::Outcome& first) {
  if (resolved.conditions().jitter() == 0) {
    ASSIGN_OR_RETURN(first, RunOnce(resolved.job(), workload, site, options, timeline));
    return std::vector{StepTimes::Of(first)};
  }
  std::vector<StepTimes> samples(SampledSteps(resolved.conditions(), workload));
  std::vector<absl::Status> failures(samples.size());
  ParallelFor(samples.size(), options.threads, [&](size_t step) {
    Options own = options;
    if (options.progress) {
      own.progress = [&](absl::string_view /*activity*/, double done) {
        options.progress("Sampling steps under jitter",
                         (static_cast<double>(step) + done) / static_cast<double>(samples.size()));
      };
    }
    sim::Workload jittered = workload;
    Jitter(resolved, static_cast<int>(step), jittered.ranks);
    absl::StatusOr<sim::Outcome> outcome =
        RunOnce(resolved.job(), jittered, site, own, step == 0 ? timeline : sim::TimelineRequest());
    failures[step] = outcome.status();
    if (!outcome.ok()) return;
    samples[step] = StepTimes::Of(*outcome);
    if (step == 0) first = *std::move(outcome);
  });
  for (const absl::Status& failure : failures) RETURN_IF_ERROR(failure);
  return samples;
}

double StandardDeviation(const std::vector<StepTimes>& samples, double mean_s) {
  double squares = 0;
  for (const StepTimes& sample : samples) squares += std::pow(sample.time_s - mean_s, 2);
  return samples.size() > 1 ? std::sqrt(squares / static_cast<double>(samples.size() - 1)) : 0;
}

void WarnOfMemory(const schema::Scenario& resolved, Step& step) {
  schema::MemoryResult& memory = step.memory;
  if (memory.fits()) return;
  for (const std::string& remedy : FindMemoryRemedies(resolved)) memory.add_remedies(remedy);
  step.warnings.push_back(absl::StrCat(
      "The job DOES NOT FIT in memory: it needs ", FormatBinaryBytes(memory.peak_bytes()), ", ",
      FormatBinaryBytes(memory.peak_bytes() - memory.capacity_bytes()), " more than the ",
      FormatBinaryBytes(memory.capacity_bytes()), " of an accelerator. ",
      memory.remedies().empty()
          ? "No sharding or recomputation makes it fit: add accelerators, or take larger ones."
          : absl::StrCat("It would fit with ", absl::StrJoin(memory.remedies(), ", or "), ".")));
}

absl::Status StateErrorBand(const schema::Scenario& resolved, Step& step) {
  schema::StepResult::ErrorBand& band = *step.result.mutable_error_band();
  ASSIGN_OR_RETURN(band, ErrorBandOf(resolved, step.result.time_s()));
  if (band.outside_validation().empty()) return absl::OkStatus();
  step.warnings.push_back(absl::StrCat(
      "The step time lies outside what was validated, so its error may exceed the ",
      "stated band. No published run covers: ", absl::StrJoin(band.outside_validation(), "; "),
      "."));
  return absl::OkStatus();
}

int ReplicaMultiple(const schema::Job& job) {
  const workloads::Layout layout = LayoutOf(job);
  const int experts = layout.expert * layout.expert_tensor;
  const int shards = std::max(1, static_cast<int>(job.parallelism().shard_group()));
  return std::lcm(experts / std::gcd(experts, layout.tensor * layout.context),
                  shards / std::gcd(shards, layout.context));
}

}  // namespace

absl::StatusOr<Step> SimulateStep(const schema::Scenario& resolved,
                                  const workloads::Network& network, const Options& options,
                                  const sim::TimelineRequest& timeline) {
  ASSIGN_OR_RETURN(BuiltJob built, BuildJob(resolved, network));
  sim::Workload& workload = built.placed.workload;
  Step step;
  step.layout = built.job->layout();
  step.ranks = step.layout.ranks();
  step.placement = std::move(built.placed.placement);
  step.replica_multiple = ReplicaMultiple(resolved.job());
  const Site site = {network, step.placement};

  std::optional<StepTimes> healthy;
  if (!IsPerfect(resolved.conditions())) {
    ASSIGN_OR_RETURN(healthy, HealthyTimes(resolved, workload, site, options));
    SlowDownRanks(resolved, *built.job, step.placement, workload.ranks);
  }
  ASSIGN_OR_RETURN(const std::vector<StepTimes> samples,
                   SampleSteps(resolved, workload, site, options, timeline, step.outcome));
  StepTimes mean;
  for (const StepTimes& sample : samples) mean.Add(sample, 1 / static_cast<double>(samples.size()));

  step.result =
      ExplainStep(mean, healthy.value_or(mean), built.job->Estimate(site), resolved.job());
  step.result.set_events(step.outcome.events);
  for (const sim::AlgorithmUse& use : step.outcome.algorithms) {
    step.result.add_algorithms(absl::StrCat(sim::NameOf(use.collective), ": ", use.algorithm));
  }
  step.result.set_simulated_ranks(step.outcome.simulated_ranks);
  step.result.set_sampled_steps(static_cast<int64_t>(samples.size()));
  step.result.set_time_stddev_s(StandardDeviation(samples, mean.time_s));
  const double busy_s = mean.compute_s() - step.result.breakdown_s().slow_devices();
  step.busy_fraction = mean.time_s > 0 ? busy_s / mean.time_s : 0;
  step.memory = built.job->Memory(CapacityByStage(resolved, step.layout, step.placement));
  built.job->Describe(step);
  WarnOfMemory(resolved, step);
  if (resolved.job().has_model()) RETURN_IF_ERROR(StateErrorBand(resolved, step));
  return step;
}

absl::StatusOr<PlacedWorkload> BuildWorkload(const schema::Scenario& resolved,
                                             const workloads::Network& network) {
  ASSIGN_OR_RETURN(BuiltJob built, BuildJob(resolved, network));
  SlowDownRanks(resolved, *built.job, built.placed.placement, built.placed.workload.ranks);
  // A timeline may refer to this block. Its length follows from the step, so here it has none.
  if (resolved.job().has_input()) BeginWithStall(Duration(), built.placed.workload);
  return std::move(built.placed);
}

absl::StatusOr<double> StepSeconds(const schema::Scenario& resolved,
                                   const workloads::Network& network, const Options& options) {
  ASSIGN_OR_RETURN(const PlacedWorkload placed, BuildWorkload(resolved, network));
  ASSIGN_OR_RETURN(const sim::Outcome outcome,
                   RunOnce(resolved.job(), placed.workload, {network, placed.placement}, options));
  return outcome.time.seconds();
}

absl::StatusOr<schema::Scenario> WithReplicas(const schema::Scenario& resolved, int replicas) {
  const int multiple = ReplicaMultiple(resolved.job());
  if (replicas < 1 || replicas % multiple != 0 || resolved.job().has_chakra()) {
    return BadInput("job.parallelism.data", "the job cannot run on ", replicas,
                    " replicas. Use a multiple of ", multiple, ".");
  }
  schema::Scenario fewer = resolved;
  schema::Job& job = *fewer.mutable_job();
  const int64_t before = job.parallelism().data();
  if (job.has_step_time())
    job.set_step_time(job.step_time() * static_cast<double>(before) / replicas);
  if (job.has_microbatches()) job.set_global_batch(job.microbatches() * job.micro_batch() * before);
  job.mutable_parallelism()->set_data(replicas);
  if (!job.has_step_time() && StrategyOf(job).schedule->bidirectional) {
    job.set_microbatches((MicrobatchesOf(job) + 1) / 2 * 2);
  }
  if (fewer.has_conditions()) {
    auto& slow = *fewer.mutable_conditions()->mutable_slow_ranks();
    const auto gone = [ranks = LayoutOf(job).ranks()](const auto& one) {
      return one.rank() >= ranks;
    };
    slow.erase(std::remove_if(slow.begin(), slow.end(), gone), slow.end());
  }
  return fewer;
}

}  // namespace goodputsim::scenarios
