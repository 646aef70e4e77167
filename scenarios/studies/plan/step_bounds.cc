#include "scenarios/studies/plan/step_bounds.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/memory.h"
#include "scenarios/simulate/step/memory_fit.h"
#include "scenarios/simulate/step/sites.h"
#include "sim/base/status.h"
#include "workloads/bounds/lone_pipeline.h"
#include "workloads/step/local_steps.h"
#include "workloads/training/host_offload.h"

namespace goodputsim::scenarios {
namespace {

// The executor rounds to its clock, and ends flows together that end at nearly the same time.
constexpr double kRoundingAllowance = 1e-4;
// How far the simulation's shortcuts may move a step under jitter or ECMP.
constexpr double kShortcutAllowance = 0.005;

// The factor on every bound.
double AllowanceOf(const schema::Scenario& resolved) {
  const schema::Conditions& conditions = resolved.conditions();
  const bool inexact = conditions.jitter() > 0 ||
                       Is(resolved.cluster().fabric().routing(), topology::Routing::kEcmp);
  // A bound is convex in the ranks' speeds, so a sampled step and its mirror image are no shorter
  // on average than one without jitter. A step without one lies six deviations low once in a
  // billion times.
  const auto samples = static_cast<double>(conditions.sampled_steps());
  const double luck = conditions.sampled_steps() % 2 == 0 ? 0 : 6 * conditions.jitter() / samples;
  return std::max(0.0, 1 - luck) * (1 - (inexact ? kShortcutAllowance : kRoundingAllowance));
}

// A round that has a quorum need not wait for a slow rank.
workloads::RankConditions ConditionsToWaitFor(const schema::Scenario& scenario) {
  workloads::RankConditions conditions = RankConditionsOf(scenario);
  if (scenario.job().outer_step().has_quorum()) conditions.slow_ranks.clear();
  return conditions;
}

// What the sites' synchronisation adds to a step at least, whatever the layout.
double LeastSyncOf(const LayoutSpace& space, const topology::Cluster& cluster) {
  const schema::Job& job = space.step_scenario().job();
  if (!job.has_local_steps() || cluster.spec().sites.count == 1) return 0;
  const workloads::LocalSteps local = LocalStepsOf(job);
  if (local.staleness > 0) return 0;
  return workloads::SyncOnLinks(local, *CreateJob(space.on_one_rank()).value(),
                                cluster.spec().sites) /
         local.steps;
}

// Whether nothing makes one rank of a stage later than another.
bool KeepInStep(const schema::Scenario& resolved, const workloads::RankConditions& conditions) {
  const schema::Cluster& cluster = resolved.cluster();
  return conditions.none() && resolved.job().routing().imbalance() == 0 &&
         resolved.conditions().links().empty() && resolved.conditions().switches().empty() &&
         resolved.conditions().traffic().empty() && cluster.placement().nodes().empty() &&
         !Is(cluster.placement().kind(), PlacementKind::kRandom) &&
         !Is(cluster.fabric().routing(), topology::Routing::kEcmp);
}

// The time for which a link between sites is busy, if each site holds whole replicas that reduce
// their gradients in every step: a site sends its share of them, and then of them or the weights.
double LeastReductionOf(const LayoutSpace& space, const topology::Cluster& cluster) {
  const schema::Job& job = space.on_one_rank().job();
  const topology::SitesSpec& sites = cluster.spec().sites;
  if (sites.count == 1 || job.has_local_steps() || job.has_compression()) return 0;
  const auto whole = CreateJob(space.on_one_rank()).value();
  const double back =
      std::min(1.0, 1.0 * whole->units()->weight_bytes / whole->units()->gradient_bytes);
  return workloads::SyncOnLinks({}, *whole, sites) * (1 + back) / 2;
}

bool HasReplicasInEachSite(const LayoutChoice& grid, const schema::Job& job,
                           const topology::Cluster& cluster) {
  const int sites = cluster.spec().sites.count;
  const auto& order = job.parallelism().order();
  const bool data_is_last =
      grid.pipeline == 1 || (!order.empty() && Is(*order.rbegin(), workloads::Axis::kData));
  return data_is_last && grid.ranks() == cluster.accelerators() && grid.data % sites == 0 &&
         grid.ranks() / grid.pipeline / sites % (grid.expert * grid.tensor) == 0;
}

// The time for which the link between the first two sites is busy with activations and their
// gradients, if they hold whole stages.
double LeastHandOverOf(const workloads::Strategy& strategy, const workloads::StagedModel& model,
                       const topology::Cluster& cluster, std::span<const AcceleratorId> placement) {
  const workloads::Layout& layout = strategy.layout;
  std::vector<int> site_at(model.positions.size());
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    const int site = cluster.SiteOf(placement[layout.RankInStage(stage, 0)]);
    if (site != cluster.SiteOf(placement[layout.RankInStage(stage, layout.ranks_per_stage() - 1)]))
      return 0;
    const int chunks = strategy.schedule->bidirectional ? 1 : strategy.chunks_per_stage();
    for (int chunk = 0; chunk < chunks; ++chunk) site_at[strategy.PositionOf(stage, chunk)] = site;
  }
  int crossings = 0;
  for (size_t at = 1; at < site_at.size(); ++at)
    crossings += site_at[at - 1] + site_at[at] == 1 ? 1 : 0;
  const topology::SitesSpec& sites = cluster.spec().sites;
  return model.activation.value() * crossings * layout.ranks_per_stage() * strategy.microbatches /
         sites.payload_bytes_per_s();
}

workloads::ExpertLoads LoadsOf(const schema::Scenario& resolved, const LayoutChoice& grid) {
  const schema::Job& job = resolved.job();
  const schema::ExpertRouting& routing = job.routing();
  if (routing.imbalance() == 0) return {};
  return DrawExpertLoads(
      {routing.imbalance(), routing.capacity_factor(), routing.pad(), routing.deduplicate()},
      static_cast<int>(job.model().experts()), static_cast<int>(job.model().layers()),
      workloads::Layout{.pipeline = static_cast<int>(grid.pipeline),
                        .expert = static_cast<int>(grid.expert)},
      resolved.seed());
}

int64_t FewestRanks(const std::vector<LayoutChoice>& grids) {
  return grids.empty() ? 1 : std::ranges::min(grids, {}, &LayoutChoice::ranks).ranks();
}

std::array<int64_t, 2> PlacementKey(const LayoutChoice& grid) {
  return {grid.ranks(), grid.aligned_group};
}

// Lends a model its positions, which take long to copy.
class Arranged {
 public:
  Arranged(workloads::StagedModel& model, std::vector<std::vector<int>>& positions)
      : model_(model), positions_(positions) {
    model_.positions.swap(positions_);
  }
  ~Arranged() { model_.positions.swap(positions_); }
  Arranged(const Arranged&) = delete;
  Arranged& operator=(const Arranged&) = delete;

 private:
  workloads::StagedModel& model_;
  std::vector<std::vector<int>>& positions_;
};

int BusiestStage(const workloads::Strategy& strategy, const workloads::RankPaces& paces,
                 std::span<const workloads::UnitWork> positions) {
  std::pair<double, int> busiest;
  for (int stage = 0; stage < strategy.layout.pipeline; ++stage) {
    const workloads::Pace pace = paces.Of(paces.SlowestOf(stage));
    double seconds = 0;
    for (int chunk = 0; chunk < strategy.chunks_per_stage(); ++chunk) {
      const workloads::UnitWork& work = positions[strategy.PositionOf(stage, chunk)];
      seconds += work.forward.Seconds(pace) + work.backward.Seconds(pace);
    }
    if (seconds > busiest.first) busiest = {seconds, stage};
  }
  return busiest.second;
}

}  // namespace

// A family's units, for the variants that share them.
struct StepBounds::Units {
  // Frees what only the bounds of variants need.
  void Shrink() {
    for (workloads::Unit& unit : model.units) {
      for (workloads::Pass* pass :
           {&unit.forward, &unit.backward, &unit.input_gradient, &unit.weight_gradient}) {
        *pass = workloads::Pass();
      }
    }
    whole_backward = std::vector<workloads::UnitWork>();
    split_backward = std::vector<workloads::UnitWork>();
    by_stage.clear();
  }

  workloads::StagedModel model;  // Without positions.
  std::shared_ptr<const workloads::RankPaces> paces;
  std::vector<workloads::UnitWork> whole_backward;
  std::vector<workloads::UnitWork> split_backward;
  std::map<int, std::vector<workloads::LeastUnit>> by_stage;  // On its slowest rank.
};

struct StepBounds::Grid {
  workloads::LeastTimes times;
  std::shared_ptr<const workloads::RankPaces> paces;
  std::vector<double> capacities;  // By stage.
  std::map<std::array<int64_t, 4>, Units> units = {};
};

StepBounds::StepBounds(const LayoutSpace& space, const workloads::Network& network)
    : space_(space),
      network_(network),
      grids_(space.Grids()),
      conditions_(ConditionsToWaitFor(space.step_scenario())),
      allowance_(AllowanceOf(space.step_scenario())),
      sync_s_(LeastSyncOf(space, network.cluster)),
      in_step_(KeepInStep(space.on_one_rank(), conditions_)),
      reduction_s_(in_step_ ? LeastReductionOf(space, network.cluster) : 0),
      opened_(grids_.size()),
      scenario_(space),
      shared_(scenario_, FewestRanks(grids_)) {}

StepBounds::~StepBounds() = default;

absl::StatusOr<std::unique_ptr<StepBounds>> StepBounds::Of(const LayoutSpace& space,
                                                           const workloads::Network& network) {
  std::unique_ptr<StepBounds> bounds(new StepBounds(space, network));
  for (const LayoutChoice& grid : bounds->grids_) {
    if (bounds->placements_.contains(PlacementKey(grid))) continue;
    ASSIGN_OR_RETURN(bounds->placements_[PlacementKey(grid)], space.PlacementOf(grid));
  }
  return bounds;
}

std::vector<Branch> StepBounds::FamiliesOf(size_t grid) {
  const workloads::ExpertLoads loads = LoadsOf(space_.on_one_rank(), grids_[grid]);
  const bool mixed = !conditions_.mixed.empty();
  const workloads::Pace lightest = {.load = loads.Lightest()};
  // The faster accelerators may have the heavier loads.
  const workloads::Pace mean = mixed ? workloads::Pace{.slowdown = lightest.load}
                                     : workloads::Pace{.load = loads.LeastMean()};
  const double link_s =
      reduction_s_ > 0 &&
              HasReplicasInEachSite(grids_[grid], space_.step_scenario().job(), network_.cluster)
          ? reduction_s_
          : 0;
  std::vector<Branch> families;
  for (const LayoutChoice& layout : space_.FamiliesOf(grids_[grid])) {
    Branch& family = families.emplace_back(Branch{layout, space_.LayoutsInFamily(layout), grid});
    const workloads::UnitWork& work = shared_.WorkOf(layout);
    const double each_stage =
        static_cast<double>(space_.MicrobatchesOf(layout)) / static_cast<double>(layout.pipeline);
    const double compute_s =
        each_stage * (work.forward.Seconds(mean) + work.backward.Seconds(mean));
    // Other accelerators have one slowdown for both directions of a pass.
    const double way_s =
        mixed ? 0 : work.forward.Seconds(lightest) + work.until_gradient.Seconds(lightest);
    family.bound = {allowance_ * (std::max({compute_s, way_s, link_s}) + sync_s_),
                    allowance_ * compute_s};
  }
  return families;
}

StepBounds::Units& StepBounds::UnitsOf(const Branch& variant) {
  LayoutChoice layout = variant.layout;
  const bool bidirectional = ScheduleOf(layout).bidirectional;
  const bool by_position =
      RecomputesByPosition(space_.on_one_rank().job()) || !conditions_.mixed.empty();
  const std::array<int64_t, 4> key = {layout.micro_batch, layout.recompute, bidirectional ? 1 : 0,
                                      by_position ? layout.virtual_stages : 0};
  std::unique_ptr<Grid>& grid = opened_[variant.grid];
  if (grid != nullptr && grid->units.contains(key)) return grid->units.at(key);

  // A schedule that splits the backward pass needs every kind of pass.
  if (!bidirectional) layout.schedule = IndexOfSchedule(workloads::ZeroBubble().name);
  const auto job = CreateJob(scenario_.MoveTo(layout)).value();
  const workloads::Site site = {network_, placements_.at(PlacementKey(layout))};
  if (grid == nullptr) {
    workloads::KnownGroups& groups =
        groups_.try_emplace(KinOf(layout), network_, in_step_).first->second;
    grid = std::make_unique<Grid>(
        Grid{{job->strategy(), site.placement, LoadsOf(space_.on_one_rank(), layout), groups},
             nullptr,
             conditions_.CapacityByStage(*job, site.placement)});
  }
  if (grid->paces == nullptr) {
    grid->paces = std::make_shared<workloads::RankPaces>(*job, conditions_, site,
                                                         LoadsOf(space_.on_one_rank(), layout));
  } else if (!conditions_.mixed.empty()) {
    grid->paces = std::make_shared<workloads::RankPaces>(grid->paces->For(*job));
  }
  Units& units = grid->units[key];
  units.model = job->Staged(grid->times.ClosedForms());
  units.model.positions = std::vector<std::vector<int>>();
  units.paces = grid->paces;
  units.whole_backward = WorkOfUnits(units.model, false);
  units.split_backward = WorkOfUnits(units.model, true);
  return units;
}

Tightened StepBounds::VariantsOf(const Branch& family, workloads::GroupTimer& timer) {
  Tightened out;
  if (const std::unique_ptr<Grid>& grid = opened_[family.grid]) {
    std::erase_if(grid->units, [&](const auto& shrunk) {
      return shrunk.first[0] == family.layout.micro_batch &&
             shrunk.first[1] == family.layout.recompute;
    });
  }
  std::vector<Units*> used;
  workloads::Strategy strategy;
  for (const LayoutChoice& layout : space_.VariantsOf(family.layout)) {
    Branch variant = {layout, space_.LayoutsInVariant(layout), family.grid, BoundLevel::kVariant};
    if (strategy.schedule != &ScheduleOf(layout))
      strategy = StrategyOf(scenario_.MoveTo(layout).job());
    strategy.virtual_stages = static_cast<int>(layout.virtual_stages);
    Units& units = *used.emplace_back(&UnitsOf(variant));
    const workloads::StagedModel& model = units.model;
    const workloads::RankPaces& paces = *units.paces;
    const Arranged arranged(units.model, shared_.PositionsOf(layout));
    const std::vector<workloads::UnitWork> positions = WorkOfPositions(
        model, strategy.schedule->splits_backward ? units.split_backward : units.whole_backward);

    const int stage = variant.busiest_stage = BusiestStage(strategy, paces, positions);
    const workloads::StageRank rank = paces.SlowestOf(stage);
    std::vector<workloads::LeastUnit>& least = units.by_stage[stage];
    if (least.empty()) {
      least =
          LeastUnitsOn(model, strategy, paces.Of(rank), {opened_[family.grid]->times, timer, rank});
    }
    const workloads::BusyStage busy =
        BoundByPasses(model, strategy, stage, shared_.OrderOf(strategy, stage), least,
                      paces.Of(rank).slowdown, {positions, paces.least(), model.handoff_s});
    variant.passes_end_s = busy.passes_end_s;
    variant.bound.time_s =
        std::max(family.bound.time_s, allowance_ * (busy.step_s + model.serial_s + sync_s_));
    if (in_step_ && network_.cluster.spec().sites.count > 1) {
      const double link_s =
          LeastHandOverOf(strategy, model, network_.cluster, placements_.at(PlacementKey(layout)));
      variant.bound.time_s = std::max(variant.bound.time_s, allowance_ * link_s);
    }

    workloads::UnitWork whole;
    for (const workloads::UnitWork& position : positions) whole.Add(position);
    const workloads::Pace mean = {paces.least().slowdown, paces.loads().LeastMean()};
    variant.bound.compute_s =
        allowance_ * strategy.microbatches / strategy.layout.pipeline *
        (whole.forward.ComputeSeconds(mean) + whole.backward.ComputeSeconds(mean));
    out.branches.push_back(variant);
  }
  for (Units* units : used) units->Shrink();
  return out;
}

Tightened StepBounds::LayoutsOf(const Branch& variant, workloads::GroupTimer& timer) {
  Units& units = UnitsOf(variant);
  Grid& grid = *opened_[variant.grid];
  const workloads::StagedModel& model = units.model;
  const Arranged arranged(units.model, shared_.PositionsOf(variant.layout));
  const workloads::StageRank rank = units.paces->SlowestOf(variant.busiest_stage);
  Tightened out;
  for (const LayoutChoice& choice : space_.LayoutsOf(variant.layout)) {
    const schema::Job& job = scenario_.MoveTo(choice).job();
    const workloads::Strategy strategy = StrategyOf(job);
    MemoryVerdict memory = MemoryVerdict::kFits;
    for (const int stage : {rank.stage, 0, strategy.layout.pipeline - 1}) {
      if (memory == MemoryVerdict::kDoesNotFit) break;
      const workloads::MemoryFootprint least =
          FootprintWith(model, strategy, stage, units.paces->loads().MostHeld(stage),
                        shared_.InFlightOf(strategy, stage));
      memory = std::max(memory, WithMemoryFit(least, job.framework().memory_fit())
                                    .VerdictFor(grid.capacities[stage] * (1 + 1e-9)));
    }
    if (memory == MemoryVerdict::kDoesNotFit) {
      ++out.too_large;
      continue;
    }
    Branch& layout = out.branches.emplace_back(variant);
    layout.layout = choice;
    layout.layouts = 1;
    layout.level = BoundLevel::kLayout;
    layout.tight = memory == MemoryVerdict::kTight;
    const double peers_s = PeerTrafficSeconds(
        model, strategy, shared_.OrderOf(strategy, rank.stage), {grid.times, timer, rank});
    const double optimizer_s =
        units.paces->Of(rank).slowdown * OptimizerSeconds(model, strategy, rank.stage) +
        HostUpdateSeconds(model, strategy, rank.stage);
    const double step_s = std::max(variant.passes_end_s, peers_s) + optimizer_s + model.serial_s;
    layout.bound.time_s = std::max(layout.bound.time_s, allowance_ * (step_s + sync_s_));
  }
  return out;
}

Tightened StepBounds::RunAlone(Branch layout, workloads::GroupTimer& timer) {
  const absl::StatusOr<schema::Scenario> scenario = space_.StepScenarioOf(layout.layout);
  if (!scenario.ok()) return {};
  const auto job = CreateJob(*scenario).value();
  const bool last = layout.level == BoundLevel::kLoneStage || layout.layout.pipeline <= 2;
  if (last) {
    const auto memory = ChoiceOf<MemoryVerdict>(
        MemoryOf(*job, conditions_, placements_.at(PlacementKey(layout.layout))).verdict());
    if (memory == MemoryVerdict::kDoesNotFit) return {.branches = {}, .too_large = 1};
    layout.tight = memory == MemoryVerdict::kTight;
  }
  workloads::LeastTimes& times = opened_[layout.grid]->times;
  const workloads::RankPaces& paces = *UnitsOf(layout).paces;
  const workloads::StagedModel model = job->Staged(times.ClosedForms());
  const workloads::LoneJob lone = {model, job->strategy(), paces, times, timer};
  const workloads::StageRank rank = paces.SlowestOf(layout.busiest_stage);
  const double step_s =
      LonePipelineSeconds(lone, rank.index, [&](int stage) { return last || stage == rank.stage; });
  layout.bound.time_s = std::max(layout.bound.time_s, allowance_ * (step_s + sync_s_));
  layout.level = last ? BoundLevel::kLonePipeline : BoundLevel::kLoneStage;
  return {{layout}};
}

Tightened StepBounds::Tighten(const Branch& branch, workloads::GroupTimer& timer) {
  if (branch.level == BoundLevel::kFamily) return VariantsOf(branch, timer);
  return branch.level == BoundLevel::kVariant ? LayoutsOf(branch, timer) : RunAlone(branch, timer);
}

}  // namespace goodputsim::scenarios
