#include "workloads/step/prepared_step.h"

#include <mutex>
#include <utility>

#include "sim/base/status.h"
#include "workloads/step/busy_shares.h"
#include "workloads/step/local_steps.h"
#include "workloads/step/tiled_traffic.h"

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

bool Records(const ExecutionOptions& options) {
  return !options.timeline.ranks.empty() || !options.timeline.links.empty();
}

}  // namespace

// Every rank and its traffic.
struct PreparedStep::Whole {
  std::once_flag built;
  sim::Workload workload;
  std::optional<sim::Workload> with_stall;
  RoutedTraffic routed;
};

PreparedStep::PreparedStep(Network network)
    : network_(std::move(network)), whole_(std::make_shared<Whole>()) {}

absl::StatusOr<PreparedStep> PreparedStep::Of(std::shared_ptr<const Job> job, Network network,
                                              std::vector<AcceleratorId> placement,
                                              RankConditions conditions,
                                              const ExecutionOptions& options) {
  PreparedStep step(std::move(network));
  step.job_ = std::move(job);
  step.placement_ = std::move(placement);
  step.conditions_ = std::move(conditions);
  step.watches_links_ = options.watches_links || !options.timeline.links.empty();
  step.TryTiles(options);
  if (!step.is_tiled()) RETURN_IF_ERROR(step.BuildWhole(options, step.warnings_));
  ASSIGN_OR_RETURN(step.sync_s_, SimulateSync(*step.job_, step.site(), options));
  return step;
}

void PreparedStep::TryTiles(const ExecutionOptions& options) {
  const int replicas = job_->spec().TileReplicas(cluster().accelerators_per_node());
  const topology::FabricSpec& fabric = cluster().spec().fabric;
  if (fabric.congestion.model != sim::Congestion::Model::kNone || !network_.background.empty())
    return;
  const bool hashes = fabric.routing == topology::Routing::kEcmp;
  const bool jitters = conditions_.jitter > 0 && !options.rough;
  if (replicas == 0 || hashes || jitters || !options.fold || options.per_message) return;
  std::optional<Tile> tile = job_->BuildTile(site(), replicas);
  if (!tile) return;
  tile_ = std::make_shared<const Tile>(*std::move(tile));
  using enum topology::Likeness;
  tiled_ = TiledTraffic::Of(tile_, UnlikeRanks(), network_, placement_,
                            options.rough ? kSameBottlenecks : kSameSwitches);
  if (!is_tiled()) tile_.reset();
}

absl::Status PreparedStep::BuildWhole(const ExecutionOptions& options, Warnings& warnings) const {
  ASSIGN_OR_RETURN(whole_->workload, job_->Build(site(), warnings));
  conditions_.SetSlowdowns(*job_, placement_, {}, whole_->workload.ranks);
  ASSIGN_OR_RETURN(whole_->routed, RouteTraffic(whole_->workload, network_, placement_, options));
  if (job_->spec().input) whole_->with_stall = BeginningWithStall(whole_->workload, Duration());
  return absl::OkStatus();
}

const PreparedStep::Whole& PreparedStep::whole() const {
  if (!is_tiled()) return *whole_;
  // It cannot fail, since each tile is like one that has been built and routed.
  std::call_once(whole_->built, [&] {
    Warnings none;
    GOODPUT_CHECK(BuildWhole({.watches_links = watches_links_}, none).ok());
  });
  return *whole_;
}

const sim::Workload& PreparedStep::workload() const {
  return whole().with_stall ? *whole_->with_stall : whole_->workload;
}

const sim::Workload& PreparedStep::executed() const { return whole().workload; }

const std::vector<double>& PreparedStep::link_bytes() const {
  return is_tiled() ? tiled_->link_bytes() : whole_->routed.link_bytes;
}

const std::vector<sim::AlgorithmUse>& PreparedStep::algorithms() const {
  return is_tiled() ? tiled_->algorithms() : whole_->routed.algorithms;
}

std::vector<sim::Rank> PreparedStep::UnlikeRanks() const {
  if (conditions_.alike()) return {};
  return RanksWith({});
}

std::vector<sim::Rank> PreparedStep::RanksWith(SlowRanks also) const {
  std::vector<sim::Rank> ranks;
  if (tile_ == nullptr) ranks = whole_->workload.ranks;
  for (int first = 0; tile_ != nullptr && first < tile_->ranks(); first += tile_->run) {
    const auto run = tile_->workload.ranks.begin() + first;
    for (int tile = 0; tile < tile_->count; ++tile)
      ranks.insert(ranks.end(), run, run + tile_->run);
  }
  conditions_.SetSlowdowns(*job_, placement_, std::move(also), ranks);
  return ranks;
}

absl::StatusOr<sim::Outcome> PreparedStep::Run(const ExecutionOptions& options) const {
  if (is_tiled()) return RunWith(UnlikeRanks(), options);
  return Run(whole_->workload, whole_->routed, options);
}

absl::StatusOr<sim::Outcome> PreparedStep::RunWith(std::vector<sim::Rank> ranks,
                                                   const ExecutionOptions& options) const {
  std::optional<sim::Outcome> from_tiles;
  if (is_tiled()) {
    ASSIGN_OR_RETURN(from_tiles, Run(*tiled_, ranks, options));
    if (!Records(options)) return *std::move(from_tiles);
  }
  sim::Workload workload = whole().workload;
  if (!ranks.empty()) workload.ranks = std::move(ranks);
  ASSIGN_OR_RETURN(sim::Outcome outcome, Run(workload, whole_->routed, options));
  if (!from_tiles) return outcome;
  // Recording must not change the figures, even in their last digits.
  from_tiles->timeline = std::move(outcome.timeline);
  return *std::move(from_tiles);
}

absl::StatusOr<sim::Outcome> PreparedStep::RunJittered(std::vector<sim::Rank> ranks,
                                                       const ExecutionOptions& options) const {
  if (job_->layout().sites == 1) return RunWith(std::move(ranks), options);
  sim::Workload workload = whole().workload;
  workload.ranks = std::move(ranks);
  return RunRound(job_->strategy(), workload, RanksWith({}), sync_s_,
                  [&](const sim::Workload& one) { return RunOnce(one, whole_->routed, options); });
}

absl::StatusOr<sim::Outcome> PreparedStep::RecordEachProgram(ExecutionOptions options) const {
  const auto record = [&](const sim::Workload& workload, const RoutedTraffic& routed) {
    options.timeline = {RankOfEachProgram(workload), {}};
    options.most_exact_events = options.max_events;
    return Run(workload, routed, options);
  };
  if (!is_tiled()) return record(whole_->workload, whole_->routed);
  const ReducedStep reduced = tiled_->Reduce(UnlikeRanks());
  return record(reduced.workload, reduced.routed);
}

absl::StatusOr<sim::Outcome> PreparedStep::RunHealthy(const ExecutionOptions& options) const {
  const Network intact = {cluster().Intact(), network_.library};
  if (is_tiled()) {
    std::vector<sim::Rank> ranks = UnlikeRanks();
    for (sim::Rank& rank : ranks) rank.slowdown = 1;
    const auto tiled = cluster().has_faults() ? TiledTraffic::Of(tile_, ranks, intact, placement_,
                                                                 topology::Likeness::kSameSwitches)
                                              : tiled_;
    if (tiled != nullptr) return Run(*tiled, ranks, options);
  }
  std::optional<sim::Workload> even;
  if (!conditions_.alike()) {
    for (sim::Rank& rank : even.emplace(executed()).ranks) rank.slowdown = 1;
  }
  const sim::Workload& workload = even ? *even : executed();
  if (!cluster().has_faults() && network_.background.empty())
    return Run(workload, whole_->routed, options);
  ASSIGN_OR_RETURN(const RoutedTraffic routed, RouteTraffic(workload, intact, placement_, options));
  return Run(workload, routed, options);
}

absl::StatusOr<sim::Outcome> PreparedStep::Run(const TiledTraffic& tiled,
                                               std::span<const sim::Rank> ranks,
                                               const ExecutionOptions& options) const {
  ExecutionOptions unrecorded = options;
  unrecorded.timeline = {};
  const ReducedStep reduced = tiled.Reduce(ranks);
  return Run(reduced.workload, reduced.routed, unrecorded);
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
  // Only on a tree do the hashes of nodes show all that a fault has changed.
  if (options.rough && is_tiled() && job == job_ && network.cluster.has_faults() &&
      topology::IsTree(cluster())) {
    PreparedStep step = *this;
    step.network_ = network;
    step.whole_ = std::make_shared<Whole>();
    step.tiled_ = TiledTraffic::Of(tile_, UnlikeRanks(), network, placement_,
                                   topology::Likeness::kSameBottlenecks, tiled_.get());
    if (step.is_tiled()) return step;
  }
  const auto first = placement_.begin();
  return Of(job, std::move(network), {first, first + job->layout().ranks()}, conditions_, options);
}

absl::StatusOr<PreparedStep> PreparedStep::Beside(std::span<const BackgroundFlow> flows,
                                                  const ExecutionOptions& options) const {
  Network network = network_;
  network.background.insert(network.background.end(), flows.begin(), flows.end());
  return Of(job_, std::move(network), placement_, conditions_, options);
}

absl::StatusOr<sim::Outcome> PreparedStep::Run(const sim::Workload& workload,
                                               const RoutedTraffic& routed,
                                               const ExecutionOptions& options) const {
  const auto run = [&](const sim::Workload& one) { return RunOnce(one, routed, options); };
  if (job_->layout().sites == 1) return run(workload);
  return RunRound(job_->strategy(), workload, {}, sync_s_, run);
}

// The stall for input depends on the step's time, and only moves the step to a later start. So the
// step is run a second time only to record a timeline.
absl::StatusOr<sim::Outcome> PreparedStep::RunOnce(const sim::Workload& workload,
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
  if (!Records(options)) return outcome;
  ASSIGN_OR_RETURN(sim::Outcome recorded,
                   Execute(BeginningWithStall(workload, stall), routed, options));
  outcome.timeline = std::move(recorded.timeline);
  return outcome;
}

}  // namespace goodputsim::workloads
