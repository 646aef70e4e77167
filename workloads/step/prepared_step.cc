#include "workloads/step/prepared_step.h"

#include <utility>

#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// The wait is the last block of each program, so that the others keep their numbers.
sim::Workload BeginningWithStall(sim::Workload workload, Duration stall) {
  for (sim::Program& program : workload.programs) {
    const sim::Call call = {.block = static_cast<int32_t>(program.blocks.size())};
    program.blocks.push_back({"input", {sim::Operation::Delay(stall, sim::Activity::kInputStall)}});
    for (std::vector<sim::Call>& stream : program.streams) stream.insert(stream.begin(), call);
  }
  return workload;
}

}  // namespace

absl::StatusOr<PreparedStep> PreparedStep::Of(std::shared_ptr<const Job> job, Network network,
                                              std::vector<AcceleratorId> placement,
                                              RankConditions conditions,
                                              const ExecutionOptions& options) {
  PreparedStep step(std::move(network));
  step.job_ = std::move(job);
  step.placement_ = std::move(placement);
  step.conditions_ = std::move(conditions);
  ASSIGN_OR_RETURN(step.workload_, step.job_->Build(step.site(), step.warnings_));
  step.conditions_.SetSlowdowns(*step.job_, step.placement_, {}, step.workload_.ranks);
  ASSIGN_OR_RETURN(step.routed_,
                   RouteTraffic(step.workload_, step.network_, step.placement_, options));
  if (step.job_->spec().input) step.with_stall_ = BeginningWithStall(step.workload_, Duration());
  return step;
}

absl::StatusOr<sim::Outcome> PreparedStep::Run(const ExecutionOptions& options) const {
  return Run(workload_, routed_, options);
}

std::vector<sim::Rank> PreparedStep::RanksWith(SlowRanks also) const {
  std::vector<sim::Rank> ranks = workload_.ranks;
  conditions_.SetSlowdowns(*job_, placement_, std::move(also), ranks);
  return ranks;
}

absl::StatusOr<sim::Outcome> PreparedStep::RunWith(std::vector<sim::Rank> ranks,
                                                   const ExecutionOptions& options) const {
  sim::Workload workload = workload_;
  workload.ranks = std::move(ranks);
  return Run(workload, routed_, options);
}

absl::StatusOr<sim::Outcome> PreparedStep::RunHealthy(const ExecutionOptions& options) const {
  std::optional<sim::Workload> even;
  if (!conditions_.slow_ranks.empty() || !conditions_.mixed.empty()) {
    for (sim::Rank& rank : even.emplace(workload_).ranks) rank.slowdown = 1;
  }
  const sim::Workload& workload = even ? *even : workload_;
  if (!cluster().has_faults()) return Run(workload, routed_, options);
  ASSIGN_OR_RETURN(
      const RoutedTraffic routed,
      RouteTraffic(workload, {cluster().Intact(), network_.library}, placement_, options));
  return Run(workload, routed, options);
}

absl::StatusOr<PreparedStep> PreparedStep::Changed(int replicas,
                                                   std::vector<topology::Fault> faults,
                                                   const ExecutionOptions& options) const {
  std::shared_ptr<const Job> job = job_;
  if (replicas != job_->layout().data) {
    const int multiple = job_->spec().ReplicaMultiple();
    if (replicas < 1 || replicas % multiple != 0) {
      return BadInput(kReplicasKey, "the job cannot run on ", replicas,
                      " replicas. Use a multiple of ", multiple, ".");
    }
    job = job_->OnReplicas(replicas);
    if (job == nullptr)
      return BadInput(kReplicasKey, "a job of this kind has a fixed number of ranks. Use wait.");
  }
  Network network = network_;
  if (!faults.empty()) {
    ASSIGN_OR_RETURN(network.cluster, cluster().WithFaults(std::move(faults)));
  }
  const auto first = placement_.begin();
  return Of(job, std::move(network), {first, first + job->layout().ranks()}, conditions_, options);
}

// The stall for input depends on the step's time, and only moves the step to a later start. So the
// step is run a second time only to record a timeline.
absl::StatusOr<sim::Outcome> PreparedStep::Run(const sim::Workload& workload,
                                               const RoutedTraffic& routed,
                                               const ExecutionOptions& options) const {
  ASSIGN_OR_RETURN(sim::Outcome outcome, Execute(workload, routed, options));
  const Duration stall = Duration::Seconds(job_->spec().InputStallSeconds(outcome.time.seconds()));
  if (stall == Duration()) return outcome;
  outcome.time += stall;
  outcome.activity_s[Index(sim::Activity::kInputStall)] += stall.seconds();
  if (outcome.time.never()) {
    return BadInput("job.input", "reading one batch takes more than 53 days. Check its units.");
  }
  if (options.timeline.ranks.empty() && options.timeline.links.empty()) return outcome;
  ASSIGN_OR_RETURN(sim::Outcome recorded,
                   Execute(BeginningWithStall(workload, stall), routed, options));
  outcome.timeline = std::move(recorded.timeline);
  return outcome;
}

}  // namespace goodputsim::workloads
