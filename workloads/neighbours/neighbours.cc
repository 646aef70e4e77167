#include "workloads/neighbours/neighbours.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "workloads/neighbours/contention.h"
#include "workloads/neighbours/joint_traffic.h"
#include "workloads/neighbours/placed_step.h"
#include "workloads/neighbours/side_by_side.h"

namespace goodputsim::workloads {
namespace {

// A step runs beside others with free scale-up links if that changes it by less than this share.
constexpr double kFreeScaleUpError = 0.005;
// Beyond this, the steps that have not run for the longest are dropped, and made again if needed.
constexpr size_t kMostKeptBytes = size_t{256} << 20;

}  // namespace

class Neighbours::State {
 public:
  explicit State(NeighbourOptions options) : options_(std::move(options)) {}

  int AddJob(PreparedStep reference) {
    jobs_.push_back({std::move(reference)});
    return static_cast<int>(jobs_.size()) - 1;
  }

  absl::StatusOr<int> Place(int job, int replicas, std::span<const int32_t> nodes) {
    Key key = {job, replicas, {nodes.begin(), nodes.end()}};
    if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
    Placed placed;
    if (!jobs_[job].reference.job().opaque()) {
      ASSIGN_OR_RETURN(placed, SimulateAlone(key));
    }
    const auto entry = numbers_.emplace(std::move(key), static_cast<int>(placed_.size())).first;
    placed.key = &entry->first;
    placed_.push_back(std::move(placed));
    Keep(entry->second);
    return entry->second;
  }

  double FactorAlone(int placed) const { return placed_[placed].factor; }

  absl::StatusOr<std::vector<double>> Slowdowns(std::span<const int> numbers) {
    // The order in which they are given changes nothing.
    std::vector<int> running;
    for (const int number : numbers) {
      if (placed_[number].meets_others) running.push_back(number);
    }
    std::ranges::sort(running);
    std::vector<Tenant> tenants;
    for (const int number : running) {
      RETURN_IF_ERROR(Restore(number));
      tenants.push_back({placed_[number].step.get(), placed_[number].step_s, number});
    }
    std::map<int, double> by_number;
    if (running.size() > 1) {
      ASSIGN_OR_RETURN(const std::vector<double> beside, contention_->Slowdowns(tenants));
      for (size_t tenant = 0; tenant < running.size(); ++tenant)
        by_number[running[tenant]] = beside[tenant];
    }
    std::vector<double> slowdowns;
    for (const int number : numbers)
      slowdowns.push_back(by_number.try_emplace(number, 1).first->second);
    DropOldSteps(running.size());
    return slowdowns;
  }

  NeighbourTally tally() const { return tally_; }

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;

    int job;
    int replicas;
    std::vector<int32_t> nodes;
  };
  struct KnownJob {
    PreparedStep reference;
    std::optional<double> reference_s = {};
    std::map<int, std::shared_ptr<const Job>> on_replicas = {};
  };
  struct Placed {
    const Key* key = nullptr;
    std::unique_ptr<const PlacedStep> step;  // While it is kept.
    double step_s = 0;                       // Of `step`, alone.
    double alone_s = 0;
    double factor = 1;
    bool meets_others = false;
    int64_t last_use = 0;
  };

  bool folds() const { return options_.execution.fold; }

  absl::StatusOr<const Job*> JobOf(const Key& key) {
    KnownJob& known = jobs_[key.job];
    const Job& job = known.reference.job();
    if (key.replicas == job.layout().data) return &job;
    std::shared_ptr<const Job>& other = known.on_replicas[key.replicas];
    if (other == nullptr) {
      const int multiple = job.spec().ReplicaMultiple();
      if (key.replicas > 0 && key.replicas % multiple == 0) other = job.OnReplicas(key.replicas);
    }
    if (other == nullptr)
      return BadInput(kReplicasKey, "the job cannot run on ", key.replicas, " replicas.");
    return other.get();
  }

  absl::StatusOr<std::vector<AcceleratorId>> PlacementOf(const Key& key, const Job& job) const {
    const int per_node = fabric_->cluster.accelerators_per_node();
    const int ranks = job.layout().ranks();
    if (ranks > std::ssize(key.nodes) * per_node) {
      return absl::InternalError(
          absl::StrCat(ranks, " ranks were placed on ", key.nodes.size(), " nodes."));
    }
    std::vector<AcceleratorId> placement(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      placement[rank] =
          MakeId<AcceleratorId>(key.nodes[rank / per_node] * per_node + rank % per_node);
    return placement;
  }

  absl::StatusOr<double> SecondsAlone(PlacedStep& step) const {
    const PlacedStep* const one = &step;
    ASSIGN_OR_RETURN(
        const MeanSteps alone,
        RunSideBySide({&one, 1}, JoinTraffic({&one, 1}, fabric_->background, folds()), {}));
    step.work += alone.work;
    return alone.seconds.front();
  }

  // Unless the job `runs_here`, only its time is wanted. Threads may share this.
  absl::StatusOr<Placed> RunAlone(const PreparedStep& reference, const Job& job,
                                  std::span<const AcceleratorId> placement, bool runs_here) const {
    ASSIGN_OR_RETURN(PlacedStep step,
                     PlaceStep(reference, job, placement, *fabric_, options_.execution));
    Placed placed;
    ASSIGN_OR_RETURN(placed.alone_s, SecondsAlone(step));
    placed.step_s = placed.alone_s;
    placed.meets_others = runs_here && placed.alone_s > 0 && !step.open_links.empty();
    std::optional<PlacedStep> free;
    if (folds() && placed.meets_others) free = WithFreeScaleUp(step);
    if (free) {
      ASSIGN_OR_RETURN(const double free_s, SecondsAlone(*free));
      step.work = free->work;
      if (std::abs(free_s / placed.alone_s - 1) < kFreeScaleUpError) {
        step = *std::move(free);
        placed.step_s = free_s;
      }
    }
    placed.step = std::make_unique<const PlacedStep>(std::move(step));
    return placed;
  }

  // The reference is simulated in the same way, so that what the shortcuts change cancels out.
  absl::StatusOr<Placed> SimulateAlone(const Key& key) {
    KnownJob& known = jobs_[key.job];
    const PreparedStep& reference = known.reference;
    if (!fabric_) {
      ASSIGN_OR_RETURN(fabric_, SharedFabric::Of(reference.network()));
      contention_.emplace(fabric_->background, options_, tally_);
    }
    ASSIGN_OR_RETURN(const Job* const job, JobOf(key));
    ASSIGN_OR_RETURN(const std::vector<AcceleratorId> placement, PlacementOf(key, *job));
    const std::span<const AcceleratorId> usual = reference.site().placement;
    const bool needs_reference = !known.reference_s && !std::ranges::equal(placement, usual);
    std::vector<Placed> runs(needs_reference ? 2 : 1);
    RETURN_IF_ERROR(TryParallelFor(runs.size(), options_.threads, [&](size_t run) -> absl::Status {
      ASSIGN_OR_RETURN(runs[run], run == 0 ? RunAlone(reference, *job, placement, true)
                                           : RunAlone(reference, reference.job(), usual, false));
      return absl::OkStatus();
    }));
    ++tally_.placements;
    for (const Placed& run : runs) tally_.work += run.step->work;
    if (!known.reference_s) known.reference_s = runs.back().alone_s;
    Placed& placed = runs.front();
    if (*known.reference_s > 0) placed.factor = placed.alone_s / *known.reference_s;
    if (!placed.meets_others) placed.step.reset();
    return std::move(placed);
  }

  void Keep(int number) {
    Placed& placed = placed_[number];
    if (placed.step == nullptr) return;
    if (kept_.erase(placed.last_use) == 0) kept_bytes_ += placed.step->Bytes();
    kept_[placed.last_use = ++uses_] = number;
  }

  absl::Status Restore(int number) {
    Placed& placed = placed_[number];
    if (placed.step == nullptr) {
      ASSIGN_OR_RETURN(Placed again, SimulateAlone(*placed.key));
      placed.step = std::move(again.step);
    }
    Keep(number);
    return absl::OkStatus();
  }

  void DropOldSteps(size_t running) {
    while (kept_bytes_ > kMostKeptBytes && kept_.size() > running) {
      Placed& oldest = placed_[kept_.extract(kept_.begin()).mapped()];
      kept_bytes_ -= std::exchange(oldest.step, nullptr)->Bytes();
    }
  }

  const NeighbourOptions options_;
  std::optional<SharedFabric> fabric_;
  std::vector<KnownJob> jobs_;
  std::map<Key, int> numbers_;
  std::vector<Placed> placed_;
  std::map<int64_t, int> kept_;  // The numbers of those with a step, by their last use.
  size_t kept_bytes_ = 0;
  int64_t uses_ = 0;
  NeighbourTally tally_;
  std::optional<Contention> contention_;
};

Neighbours::Neighbours(NeighbourOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}

Neighbours::~Neighbours() = default;

int Neighbours::AddJob(PreparedStep reference) { return state_->AddJob(std::move(reference)); }

absl::StatusOr<int> Neighbours::Place(int job, int replicas, std::span<const int32_t> nodes) {
  return state_->Place(job, replicas, nodes);
}

double Neighbours::FactorAlone(int placed) const { return state_->FactorAlone(placed); }

absl::StatusOr<std::vector<double>> Neighbours::Slowdowns(std::span<const int> placed) {
  return state_->Slowdowns(placed);
}

NeighbourTally Neighbours::tally() const { return state_->tally(); }

}  // namespace goodputsim::workloads
