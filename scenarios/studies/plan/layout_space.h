// The layouts among which a plan chooses, in four levels:
//
//   grid     tensor, context, pipeline, data and expert degrees, and whether groups are aligned
//   family   a grid with a microbatch size and a kind of recomputation
//   variant  a family with a schedule and a number of virtual stages
//   layout   a variant with a ZeRO stage
//
// The keys take these values:
//
//   tensor          divisors of the heads, up to twice the scale-up domain
//   context         divisors of the sequence up to 64 that leave a rank 256 tokens
//   pipeline        powers of two, divisors of the layers, and depths that fill the cluster
//   data            the largest divisor of the batch that there is room for
//   expert          divisors of the experts and of a stage's ranks
//   micro_batch     divisors of a replica's batch: all up to 8, then powers of two up to 1,024
//   virtual_stages  powers of two, and divisors of a stage's layers
//   placement       packed and, where that splits groups, aligned; any other kind stays
//
// A layout may leave idle less than half of the accelerators that any layout can use. Where
// recovery needs replicas with the whole state, shard_group follows recovery.replicas; without that
// key it stays, or else nothing is sharded, as always with experts.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/studies/plan/pins.h"
#include "topology/cluster/cluster.h"
#include "workloads/layout/layout.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::scenarios {

// Of two layouts that are equally good, the lesser is the plainer.
struct LayoutChoice {
  friend auto operator<=>(const LayoutChoice&, const LayoutChoice&) = default;
  int64_t ranks() const { return tensor * context * pipeline * data; }

  int64_t context = 1;
  int64_t pipeline = 1;
  int64_t tensor = 1;
  int64_t expert = 1;
  int64_t data = 1;
  int64_t micro_batch = 1;
  int recompute = 0;  // Indices into the lists of layout_space.cc.
  int schedule = 0;
  int64_t virtual_stages = 1;
  int zero = 0;
  int64_t shard_group = 0;  // 0: the job's own, if it has one.
  int aligned_group = 0;    // 0: placed as the scenario says or, if that is searched, packed.
};

// Sets the keys that a layout has.
void ApplyLayout(const LayoutChoice& layout, schema::Job& job);
const workloads::Schedule& ScheduleOf(const LayoutChoice& layout);
int IndexOfSchedule(absl::string_view name);

class LayoutSpace {
 public:
  // `scenario` is not resolved yet, and has a model and a global batch.
  static absl::StatusOr<LayoutSpace> Of(schema::Scenario scenario, Pins pins);

  // The first layout of each grid, family and variant.
  std::vector<LayoutChoice> Grids() const;
  std::vector<LayoutChoice> FamiliesOf(const LayoutChoice& grid) const;
  std::vector<LayoutChoice> VariantsOf(const LayoutChoice& family) const;
  std::vector<LayoutChoice> LayoutsOf(const LayoutChoice& variant) const;
  int64_t LayoutsInFamily(const LayoutChoice& family) const;
  int64_t LayoutsInVariant(const LayoutChoice& variant) const;
  int64_t MicrobatchesOf(const LayoutChoice& layout) const;

  absl::StatusOr<std::vector<AcceleratorId>> PlacementOf(const LayoutChoice& grid) const;

  // The scenario with this layout, to be resolved.
  schema::Scenario ScenarioOf(const LayoutChoice& layout) const;
  // The same with its job resolved and no run, which is much quicker.
  absl::StatusOr<schema::Scenario> StepScenarioOf(const LayoutChoice& layout) const;

  // The scenario, resolved on a single rank: for all that does not depend on the layout.
  const schema::Scenario& on_one_rank() const { return on_one_rank_; }
  // Its cluster, its job as it was written, and its conditions.
  const schema::Scenario& step_scenario() const { return step_scenario_; }

 private:
  // The scenario's own value if the key is pinned.
  std::vector<int64_t> ValuesOf(const std::string& key, int64_t given,
                                std::vector<int64_t> searched) const;
  void ListValues();
  void ListZeroStages();
  std::vector<LayoutChoice> PipelinesOf(int64_t tensor, int64_t context, int64_t ranks) const;
  std::vector<LayoutChoice> UnalignedGrids(int64_t tensor, int64_t context) const;
  std::vector<LayoutChoice> AlignedGrids(int64_t tensor, int64_t context) const;
  // Whether a grid that resolves to `layout` is placed as it says, and unlike any other grid.
  bool HasOwnPlacement(const LayoutChoice& grid, const workloads::Layout& layout) const;
  std::span<const int64_t> ZeroStagesOf(const LayoutChoice& grid) const;
  // Calls `visit` with each schedule that the family can have, and its numbers of virtual stages.
  template <typename Visit>
  void ForSchedulesOf(const LayoutChoice& family, Visit visit) const;

  schema::Scenario scenario_;
  schema::Scenario step_scenario_;
  schema::Scenario on_one_rank_;
  Pins pins_;
  std::optional<topology::Cluster> cluster_;
  int64_t whole_copies_ = 0;  // Of the state, if recovery says how many there must be.
  int domain_ = 1;            // The largest.
  // Groups are aligned by their own size: as well as packed, or always.
  enum class Alignment : uint8_t { kNever, kSearched, kAlways } alignment_ = Alignment::kNever;
  // The values that each key may take.
  std::vector<int64_t> replica_counts_;  // Ascending.
  std::vector<int64_t> micro_batches_;
  std::vector<int64_t> recomputations_;
  std::vector<int64_t> schedules_;
  std::vector<std::vector<int64_t>> virtual_stages_;  // By the number of stages.
  std::vector<int64_t> zero_stages_;
};

// The layout of a result, with its label.
schema::PlanResult::Layout LayoutOfResult(const schema::Result& result);

}  // namespace goodputsim::scenarios
