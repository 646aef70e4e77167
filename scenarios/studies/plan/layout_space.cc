#include "scenarios/studies/plan/layout_space.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/training_method.h"
#include "scenarios/studies/plan/moving_scenario.h"
#include "sim/base/status.h"
#include "topology/cluster/placement.h"
#include "workloads/layout/layer_split.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::scenarios {
namespace {

// The plainest first, as are the words of Recompute.
constexpr std::array kZeroStages = {1, 0, 2, 3};
const std::vector<const workloads::Schedule*>& SchedulesInOrder() {
  static const std::vector<const workloads::Schedule*> kInOrder = [] {
    std::vector schedules = {workloads::FindSchedule("1f1b")};
    for (const workloads::Schedule& schedule : workloads::Schedules()) {
      if (&schedule != schedules[0]) schedules.push_back(&schedule);
    }
    return schedules;
  }();
  return kInOrder;
}

constexpr int64_t kFewestTokensOnContextRank = 256;
constexpr int64_t kMostContextRanks = 64;
constexpr int64_t kEveryMicroBatchUpTo = 8;
constexpr int64_t kLargestMicroBatch = 1024;

std::vector<int64_t> DivisorsUpTo(int64_t whole, int64_t most) {
  std::vector<int64_t> divisors;
  for (int64_t part = 1; part <= std::clamp<int64_t>(most, 1, std::max<int64_t>(whole, 1));
       ++part) {
    if (whole % part == 0) divisors.push_back(part);
  }
  return divisors;
}

std::vector<int64_t> IndicesBelow(size_t count) {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

template <typename List, typename Value>
int64_t IndexIn(const List& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) - list.begin();
}

bool IsPowerOfTwo(int64_t value) { return std::has_single_bit(static_cast<uint64_t>(value)); }

// The number of replicas that must each hold the whole state, by the scenario's recovery and its
// policies: 0 if they do not say how many, and nothing if none must.
std::optional<int64_t> WholeCopiesOf(const schema::Scenario& scenario) {
  std::optional<int64_t> copies;
  const auto add = [&](const schema::Recovery& recovery) {
    if (!ReliesOnLiveReplicas(recovery)) return;
    const int64_t before = copies.value_or(0);
    copies = before > 0 && recovery.has_replicas() ? std::lcm(before, recovery.replicas())
                                                   : std::max(before, recovery.replicas());
  };
  add(scenario.recovery());
  for (const schema::Policy& policy : scenario.policies()) add(policy.recovery());
  // Under local steps each site holds one, whatever its layout.
  return HasRun(scenario) && !scenario.job().has_local_steps() ? copies : std::nullopt;
}

}  // namespace

void ApplyLayout(const LayoutChoice& layout, schema::Job& job) {
  schema::Parallelism& degrees = *job.mutable_parallelism();
  degrees.set_tensor(layout.tensor);
  degrees.set_context(layout.context);
  degrees.set_pipeline(layout.pipeline);
  degrees.set_data(layout.data);
  degrees.set_expert(layout.expert);
  degrees.set_virtual_stages(layout.virtual_stages);
  degrees.set_zero(kZeroStages[layout.zero]);
  if (layout.shard_group > 0) degrees.set_shard_group(layout.shard_group);
  job.set_micro_batch(layout.micro_batch);
  job.set_recompute(WordsOf<Recompute>()[layout.recompute]);
  job.mutable_schedule()->assign(ScheduleOf(layout).name.begin(), ScheduleOf(layout).name.end());
}

const workloads::Schedule& ScheduleOf(const LayoutChoice& layout) {
  return *SchedulesInOrder()[layout.schedule];
}

int IndexOfSchedule(absl::string_view name) {
  return static_cast<int>(IndexIn(SchedulesInOrder(), workloads::FindSchedule(name)));
}

absl::StatusOr<LayoutSpace> LayoutSpace::Of(schema::Scenario scenario, Pins pins) {
  LayoutSpace space;
  schema::Scenario& plain = space.on_one_rank_ = scenario;
  const std::optional<int64_t> copies = WholeCopiesOf(scenario);
  // The state of experts is sharded over all their peers, whatever the shard group.
  const bool may_shard = scenario.job().model().experts() == 0;
  const bool keeps_shards =
      may_shard && copies == 0 && scenario.job().parallelism().has_shard_group();
  if (!pins.Holds(kShardGroupKey)) space.whole_copies_ = copies.value_or(0);
  for (const char* key : kKeysOfOneLayout) {
    RETURN_IF_ERROR(UnsetKey(key, plain));
    if (keeps_shards && absl::string_view(key) == kShardGroupKey) continue;
    if (!pins.Holds(key)) RETURN_IF_ERROR(UnsetKey(key, scenario));
  }
  space.pins_ = std::move(pins);
  ApplyLayout({}, *plain.mutable_job());
  if (Offloads(plain.job(), Offloaded::kWeights))
    plain.mutable_job()->mutable_parallelism()->set_zero(3);
  plain.mutable_job()->set_microbatches(1);
  plain.mutable_job()->clear_local_steps();
  plain.mutable_job()->clear_outer_step();
  if (plain.has_conditions()) plain.mutable_conditions()->clear_slow_ranks();
  ASSIGN_OR_RETURN(Resolved resolved, Resolve(std::move(plain)));
  plain = std::move(resolved.scenario);
  space.cluster_ = resolved.network.cluster;
  space.domain_ = topology::LargestDomain(*space.cluster_);
  const schema::Placement& placement = plain.cluster().placement();
  const bool aligned = Is(placement.kind(), PlacementKind::kAligned) && !placement.has_group();
  if (!space.pins_.Holds(kPlacementKey) &&
      (aligned || Is(placement.kind(), PlacementKind::kPacked))) {
    space.alignment_ = Alignment::kSearched;
  } else if (aligned) {
    space.alignment_ = Alignment::kAlways;
  }

  space.step_scenario_.set_seed(scenario.seed());
  *space.step_scenario_.mutable_cluster() = plain.cluster();
  *space.step_scenario_.mutable_job() = scenario.job();
  *space.step_scenario_.mutable_conditions() = scenario.conditions();
  const schema::Job& job = scenario.job();
  const int64_t micro_batch = space.pins_.Holds(kMicroBatchKey) ? job.micro_batch() : 1;
  if (job.global_batch() % micro_batch != 0) {
    return BadInput("job.micro_batch", micro_batch, " does not divide the global batch of ",
                    job.global_batch(), ". Change it, or do not pin it.");
  }
  space.replica_counts_ =
      DivisorsUpTo(job.global_batch() / micro_batch, AcceleratorCount(plain.cluster()));
  if (space.pins_.Holds(kDataKey) && job.parallelism().has_data()) {
    std::erase_if(space.replica_counts_,
                  [&](int64_t count) { return count != job.parallelism().data(); });
  }
  if (space.whole_copies_ > 0) {
    std::erase_if(space.replica_counts_,
                  [&](int64_t count) { return count % space.whole_copies_ != 0; });
  }
  if (const int sites = space.cluster_->spec().sites.count; job.has_local_steps())
    std::erase_if(space.replica_counts_, [&](int64_t count) { return count % sites != 0; });
  space.scenario_ = std::move(scenario);
  space.ListValues();
  space.ListZeroStages();
  return space;
}

void LayoutSpace::ListValues() {
  const schema::Job& given = scenario_.job();
  const schema::Parallelism& degrees = given.parallelism();
  std::vector<int64_t> sizes = DivisorsUpTo(given.global_batch(), kLargestMicroBatch);
  std::erase_if(sizes,
                [](int64_t size) { return size > kEveryMicroBatchUpTo && !IsPowerOfTwo(size); });
  micro_batches_ = ValuesOf(kMicroBatchKey, given.micro_batch(), sizes);
  recomputations_ = ValuesOf(kRecomputeKey, IndexIn(WordsOf<Recompute>(), given.recompute()),
                             IndicesBelow(WordsOf<Recompute>().size()));
  schedules_ = ValuesOf(kScheduleKey, IndexOfSchedule(given.schedule()),
                        IndicesBelow(SchedulesInOrder().size()));
  const int64_t layers = on_one_rank_.job().model().layers();
  const int64_t slots = workloads::MostChunks(static_cast<int>(layers));
  for (int64_t stages = 0; stages <= slots; ++stages) {
    std::vector<int64_t> chunks = {1};
    for (int64_t count = 2; stages > 1 && count * stages <= slots; ++count) {
      const auto divides = [&](int64_t all) { return (all + stages - 1) / stages % count == 0; };
      if (IsPowerOfTwo(count) || divides(layers) || divides(slots)) chunks.push_back(count);
    }
    virtual_stages_.push_back(ValuesOf(kVirtualKey, degrees.virtual_stages(), chunks));
  }
}

void LayoutSpace::ListZeroStages() {
  const schema::Job& job = scenario_.job();
  const bool has_shard_group = job.parallelism().has_shard_group() || whole_copies_ > 0;
  const bool shards_nothing =
      (!has_shard_group || job.model().experts() > 0) && WholeCopiesOf(scenario_).has_value();
  const bool reduces_late = job.optimizer_in_backward() && !on_one_rank_.job().overlap().gradient();
  std::vector<int64_t> searched = IndicesBelow(kZeroStages.size());
  std::erase_if(searched, [&](int64_t index) {
    const int zero = kZeroStages[index];
    if (Offloads(job, Offloaded::kWeights)) return zero != 3;
    if (shards_nothing) return zero != 0;
    return (has_shard_group && zero == 0) || (reduces_late && zero < 2);
  });
  zero_stages_ = ValuesOf(kZeroKey, IndexIn(kZeroStages, job.parallelism().zero()), searched);
}

std::vector<int64_t> LayoutSpace::ValuesOf(const std::string& key, int64_t given,
                                           std::vector<int64_t> searched) const {
  return pins_.Holds(key) ? std::vector{given} : std::move(searched);
}

std::vector<LayoutChoice> LayoutSpace::PipelinesOf(int64_t tensor, int64_t context,
                                                   int64_t ranks) const {
  const int64_t layers = on_one_rank_.job().model().layers();
  const int64_t room = ranks / (tensor * context);
  const int64_t most = std::min<int64_t>(room, workloads::MostChunks(static_cast<int>(layers)));
  const auto replicas_for = [&](int64_t stages) -> int64_t {
    const auto above = std::ranges::upper_bound(replica_counts_, room / stages);
    return above == replica_counts_.begin() ? 0 : *(above - 1);
  };
  std::vector<int64_t> searched;
  for (int64_t stages = 1; stages <= most; ++stages) {
    const bool fills = replicas_for(stages + 1) != replicas_for(stages);
    if (fills || IsPowerOfTwo(stages) || layers % stages == 0) searched.push_back(stages);
  }
  std::vector<LayoutChoice> grids;
  for (const int64_t stages :
       ValuesOf(kPipelineKey, scenario_.job().parallelism().pipeline(), searched)) {
    if (replicas_for(stages) == 0 || stages > most) continue;
    grids.push_back(
        {.context = context, .pipeline = stages, .tensor = tensor, .data = replicas_for(stages)});
  }
  return grids;
}

std::vector<LayoutChoice> LayoutSpace::UnalignedGrids(int64_t tensor, int64_t context) const {
  if (alignment_ == Alignment::kAlways) return {};
  const schema::Placement& placement = on_one_rank_.cluster().placement();
  const int64_t ranks =
      placement.has_group()
          ? topology::RoomFor(*cluster_, static_cast<int>(placement.group())).ranks
          : cluster_->accelerators();
  const int64_t experts = std::max<int64_t>(on_one_rank_.job().model().experts(), 1);
  std::vector<LayoutChoice> grids;
  for (LayoutChoice grid : PipelinesOf(tensor, context, ranks)) {
    const int64_t shared = std::gcd(experts, grid.ranks() / grid.pipeline);
    for (const int64_t expert : ValuesOf(kExpertKey, scenario_.job().parallelism().expert(),
                                         DivisorsUpTo(shared, shared))) {
      grid.expert = expert;
      grids.push_back(grid);
    }
  }
  return grids;
}

// A grid's group follows from its degrees, but those depend on the room that its group leaves. So
// each size that a group may have is tried, and HasOwnPlacement keeps the right one.
std::vector<LayoutChoice> LayoutSpace::AlignedGrids(int64_t tensor, int64_t context) const {
  if (alignment_ == Alignment::kNever) return {};
  const schema::Parallelism& given = scenario_.job().parallelism();
  const int64_t experts = std::max<int64_t>(on_one_rank_.job().model().experts(), 1);
  std::vector<LayoutChoice> grids;
  for (const int64_t expert :
       ValuesOf(kExpertKey, given.expert(), DivisorsUpTo(experts, domain_))) {
    const int64_t least = std::lcm(tensor, expert);
    const int64_t most =
        given.order().empty() && !given.has_expert_tensor() && !scenario_.job().has_local_steps()
            ? std::min<int64_t>(domain_, tensor * expert)
            : domain_;
    for (int64_t group = least; group <= most; group += least) {
      const topology::AlignedRoom room = topology::RoomFor(*cluster_, static_cast<int>(group));
      if (alignment_ == Alignment::kSearched && room.like_packed == room.ranks) continue;
      for (LayoutChoice grid : PipelinesOf(tensor, context, room.ranks)) {
        if (grid.ranks() / grid.pipeline % expert != 0) continue;
        grid.expert = expert;
        grid.aligned_group = static_cast<int>(group);
        grids.push_back(grid);
      }
    }
  }
  return grids;
}

bool LayoutSpace::HasOwnPlacement(const LayoutChoice& grid, const workloads::Layout& layout) const {
  if (grid.aligned_group == 0) return true;
  return grid.aligned_group == layout.GroupSpan() &&
         (alignment_ == Alignment::kAlways ||
          grid.ranks() > topology::RoomFor(*cluster_, grid.aligned_group).like_packed);
}

absl::StatusOr<std::vector<AcceleratorId>> LayoutSpace::PlacementOf(
    const LayoutChoice& grid) const {
  if (grid.aligned_group == 0) return PlaceRanks(step_scenario_, *cluster_, grid.ranks());
  return topology::PlaceRanks(*cluster_,
                              {.kind = PlacementKind::kAligned,
                               .group = grid.aligned_group,
                               .in_every_site = scenario_.job().has_local_steps()},
                              grid.ranks());
}

std::vector<LayoutChoice> LayoutSpace::Grids() const {
  const schema::Job& job = on_one_rank_.job();
  const schema::Parallelism& given = scenario_.job().parallelism();
  const std::vector<int64_t> tensors =
      DivisorsUpTo(job.model().heads(), 2 * on_one_rank_.cluster().scale_up().domain());
  const std::vector<int64_t> contexts =
      DivisorsUpTo(job.sequence_length(),
                   std::min(kMostContextRanks, job.sequence_length() / kFewestTokensOnContextRank));
  std::vector<LayoutChoice> grids;
  int64_t most_ranks = 0;
  MovingScenario scenario(*this);
  for (const int64_t tensor : ValuesOf(kTensorKey, given.tensor(), tensors)) {
    for (const int64_t context : ValuesOf(kContextKey, given.context(), contexts)) {
      for (const auto& some : {UnalignedGrids(tensor, context), AlignedGrids(tensor, context)}) {
        for (const LayoutChoice& grid : some) {
          const std::vector<LayoutChoice> families = FamiliesOf(grid);
          if (families.empty() || !scenario.Resolves(families.front()) ||
              !HasOwnPlacement(grid, LayoutOf(scenario.current().job()))) {
            continue;
          }
          grids.push_back(families.front());
          most_ranks = std::max(most_ranks, grid.ranks());
        }
      }
    }
  }
  std::erase_if(grids, [&](const LayoutChoice& grid) { return 2 * grid.ranks() <= most_ranks; });
  return grids;
}

int64_t LayoutSpace::MicrobatchesOf(const LayoutChoice& layout) const {
  return scenario_.job().global_batch() / layout.data / layout.micro_batch;
}

// Without peers there is nothing to shard, but ZeRO 2 moves gradients to an offloaded optimizer.
std::span<const int64_t> LayoutSpace::ZeroStagesOf(const LayoutChoice& grid) const {
  const bool matters =
      grid.context * grid.data > 1 || Offloads(scenario_.job(), Offloaded::kOptimizer);
  return std::span(zero_stages_).first(matters ? zero_stages_.size() : 1);
}

template <typename Visit>
void LayoutSpace::ForSchedulesOf(const LayoutChoice& family, Visit visit) const {
  const int64_t stages = family.pipeline;
  const int64_t microbatches = MicrobatchesOf(family);
  const std::span<const int64_t> chunks = virtual_stages_[stages];
  // On one stage every schedule runs the same passes.
  for (const int64_t schedule : std::span(schedules_).first(stages > 1 ? schedules_.size() : 1)) {
    if (!SchedulesInOrder()[schedule]->bidirectional) {
      visit(static_cast<int>(schedule), chunks);
    } else if (stages % 2 == 0 && microbatches % 2 == 0 && microbatches >= 2 * stages &&
               chunks[0] == 1) {
      visit(static_cast<int>(schedule), chunks.first(1));
    }
  }
}

std::vector<LayoutChoice> LayoutSpace::FamiliesOf(const LayoutChoice& grid) const {
  std::vector<LayoutChoice> families;
  LayoutChoice family = grid;
  family.zero = static_cast<int>(zero_stages_[0]);
  if (whole_copies_ > 0) {
    // An expert group must not span two copies.
    const int64_t peers = grid.context * grid.data / whole_copies_;
    if (grid.tensor * peers % grid.expert != 0) return {};
    if (kZeroStages[family.zero] > 0) family.shard_group = peers;
  }
  const int64_t batch = scenario_.job().global_batch() / grid.data;
  const bool whole_batch = scenario_.job().optimizer_in_backward() && !pins_.Holds(kMicroBatchKey);
  for (const int64_t size : whole_batch ? std::span(&batch, 1) : std::span(micro_batches_)) {
    if (batch % size != 0) continue;
    family.micro_batch = size;
    bool found = false;
    ForSchedulesOf(family, [&](int schedule, std::span<const int64_t> chunks) {
      if (std::exchange(found, true)) return;
      family.schedule = schedule;
      family.virtual_stages = chunks[0];
    });
    if (!found) continue;
    for (const int64_t recompute : recomputations_) {
      family.recompute = static_cast<int>(recompute);
      families.push_back(family);
    }
  }
  return families;
}

std::vector<LayoutChoice> LayoutSpace::VariantsOf(const LayoutChoice& family) const {
  std::vector<LayoutChoice> variants;
  ForSchedulesOf(family, [&](int schedule, std::span<const int64_t> chunks) {
    for (const int64_t count : chunks) {
      LayoutChoice& variant = variants.emplace_back(family);
      variant.schedule = schedule;
      variant.virtual_stages = count;
    }
  });
  return variants;
}

std::vector<LayoutChoice> LayoutSpace::LayoutsOf(const LayoutChoice& variant) const {
  std::vector<LayoutChoice> layouts;
  for (const int64_t zero : ZeroStagesOf(variant)) {
    layouts.emplace_back(variant).zero = static_cast<int>(zero);
  }
  return layouts;
}

int64_t LayoutSpace::LayoutsInVariant(const LayoutChoice& variant) const {
  return std::ssize(ZeroStagesOf(variant));
}

int64_t LayoutSpace::LayoutsInFamily(const LayoutChoice& family) const {
  int64_t variants = 0;
  ForSchedulesOf(family, [&](int /*schedule*/, std::span<const int64_t> chunks) {
    variants += std::ssize(chunks);
  });
  return variants * LayoutsInVariant(family);
}

schema::Scenario LayoutSpace::ScenarioOf(const LayoutChoice& layout) const {
  schema::Scenario scenario = scenario_;
  ApplyLayout(layout, *scenario.mutable_job());
  if (alignment_ == Alignment::kSearched) {
    scenario.mutable_cluster()->mutable_placement()->set_kind(
        WordFor(layout.aligned_group > 0 ? PlacementKind::kAligned : PlacementKind::kPacked));
  }
  return scenario;
}

absl::StatusOr<schema::Scenario> LayoutSpace::StepScenarioOf(const LayoutChoice& layout) const {
  schema::Scenario scenario = step_scenario_;
  ApplyLayout(layout, *scenario.mutable_job());
  Warnings warnings;
  RETURN_IF_ERROR(ResolveJob(scenario, warnings).status());
  return scenario;
}

}  // namespace goodputsim::scenarios
