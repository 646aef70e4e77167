#include "workloads/neighbours/neighbours.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "topology/cluster/placement.h"
#include "workloads/neighbours/contention.h"
#include "workloads/neighbours/joint_traffic.h"
#include "workloads/neighbours/placed_step.h"
#include "workloads/neighbours/side_by_side.h"

namespace goodputsim::workloads {
namespace {

// Beside others, a simpler step stands in for a job's own if it differs by less than this share.
constexpr double kSimplerStepError = 0.005;
// Layers are lengthened only in a step that is more work than this, as NeighbourTally counts it.
constexpr int64_t kMostWorkOfLayers = 300;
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
      const Placed& placed = placed_[number];
      const bool is_rough = placed.rough.step != nullptr && contention_->is_short_of_work();
      const Form& form = is_rough ? placed.rough : placed.usual;
      tenants.push_back({form.step.get(), form.alone_s, number, is_rough});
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
  // A step that stands for the job beside others.
  struct Form {
    std::unique_ptr<const PlacedStep> step;
    double alone_s = 0;
    int64_t work = 0;  // Of running it once.
  };
  struct Placed {
    size_t Bytes() const { return usual.step->Bytes() + (rough.step ? rough.step->Bytes() : 0); }

    const Key* key = nullptr;
    Form usual;  // Their steps are null once they are dropped.
    Form rough;  // Only for a step that is much work.
    double alone_s = 0;
    double factor = 1;
    bool meets_others = false;
    int64_t work = 0;  // Of making it.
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
    return topology::FillNodes(fabric_->cluster, key.nodes, ranks);
  }

  absl::StatusOr<MeanSteps> RunOnce(const PlacedStep& step) const {
    const PlacedStep* const one = &step;
    return RunSideBySide({&one, 1}, JoinTraffic({&one, 1}, fabric_->background, folds()), {});
  }

  // Sets `form` to the simpler step, if there is one and it runs for about as long.
  void TrySimpler(std::optional<PlacedStep> simpler, Placed& placed, Form& form) const {
    if (!simpler) return;
    const absl::StatusOr<MeanSteps> run = RunOnce(*simpler);
    if (!run.ok()) return;
    placed.work += run->work;
    if (std::abs(run->seconds.front() / placed.alone_s - 1) > kSimplerStepError) return;
    form = {std::make_unique<const PlacedStep>(*std::move(simpler)), run->seconds.front(),
            run->work};
  }

  // Unless the job `runs_here`, only its time is wanted. Threads may share this.
  absl::StatusOr<Placed> RunAlone(const PreparedStep& reference, const Job& job,
                                  std::span<const AcceleratorId> placement, bool runs_here) const {
    ASSIGN_OR_RETURN(PlacedStep step,
                     PlaceStep(reference, job, placement, *fabric_, options_.execution));
    ASSIGN_OR_RETURN(const MeanSteps run, RunOnce(step));
    Placed placed;
    placed.alone_s = run.seconds.front();
    placed.work = step.work + run.work;
    placed.meets_others = runs_here && placed.alone_s > 0 && !step.open_links.empty();
    if (!placed.meets_others) return placed;
    placed.usual = {std::make_unique<const PlacedStep>(std::move(step)), placed.alone_s, run.work};
    if (!folds()) return placed;
    TrySimpler(WithFreeScaleUp(*placed.usual.step), placed, placed.usual);
    if (placed.usual.work > kMostWorkOfLayers)
      TrySimpler(WithLongerLayers(*placed.usual.step), placed, placed.rough);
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
    for (const Placed& run : runs) tally_.work += run.work;
    if (!known.reference_s) known.reference_s = runs.back().alone_s;
    Placed& placed = runs.front();
    if (*known.reference_s > 0) placed.factor = placed.alone_s / *known.reference_s;
    return std::move(placed);
  }

  void Keep(int number) {
    Placed& placed = placed_[number];
    if (placed.usual.step == nullptr) return;
    if (kept_.erase(placed.last_use) == 0) kept_bytes_ += placed.Bytes();
    kept_[placed.last_use = ++uses_] = number;
  }

  absl::Status Restore(int number) {
    Placed& placed = placed_[number];
    if (placed.usual.step == nullptr) {
      ASSIGN_OR_RETURN(Placed again, SimulateAlone(*placed.key));
      placed.usual = std::move(again.usual);
      placed.rough = std::move(again.rough);
    }
    Keep(number);
    return absl::OkStatus();
  }

  void DropOldSteps(size_t running) {
    while (kept_bytes_ > kMostKeptBytes && kept_.size() > running) {
      Placed& oldest = placed_[kept_.extract(kept_.begin()).mapped()];
      kept_bytes_ -= oldest.Bytes();
      oldest.usual = {};
      oldest.rough = {};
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
