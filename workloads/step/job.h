// A training job in plain values. Each kind of job is one subclass, which must give the ranks'
// programs, and overrides what else it knows. Slow ranks, jitter, faults, the input pipeline and
// the timeline then work on it as on the others.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/status.h"
#include "workloads/accelerator/accelerator.h"
#include "workloads/execution/execution.h"
#include "workloads/memory/checkpoint_bytes.h"
#include "workloads/memory/footprint.h"
#include "workloads/training/input_pipeline.h"
#include "workloads/training/step_estimate.h"
#include "workloads/training/tile.h"

namespace goodputsim::workloads {

// Where a job runs.
struct Site {
  const Network& network;
  std::span<const AcceleratorId> placement;  // By rank.
};

// What jobs of all kinds have.
struct JobSpec {
  // The number of replicas must stay a multiple of this.
  int ReplicaMultiple() const;
  // The replicas of a tile, on nodes of this size. 0 if the job is no row of several tiles.
  int TileReplicas(int accelerators_per_node) const;
  // The same global batch on fewer replicas. Where it does not divide, every replica runs as many
  // microbatches as the fullest: 4 replicas of 6 become 3 of 8, and 5 of 6 become 4 of 8.
  JobSpec OnReplicas(int replicas) const;
  // How long a step of `step_s` waits for its batch.
  double InputStallSeconds(double step_s) const { return input ? input->StallSeconds(step_s) : 0; }

  Strategy strategy;
  Accelerator accelerator;
  std::optional<InputPipeline> input;
};

// What only a job with a model knows.
struct ModelFigures {
  double parameters = 0;
  double active_parameters = 0;
  double flops_per_token = 0;
  double dropped_token_fraction = 0;
  std::vector<int> layers_per_stage;
  CheckpointBytes checkpoint_bytes;
  double prediction_parameters = 0;
  double adapter_parameters = 0;  // Under LoRA, the only ones that are trained.
};

class Job {
 public:
  explicit Job(const JobSpec& spec) : spec_(spec) {}
  virtual ~Job() = default;

  const JobSpec& spec() const { return spec_; }
  const Strategy& strategy() const { return spec_.strategy; }
  const Layout& layout() const { return spec_.strategy.layout; }

  // The programs, with every rank at its usual speed.
  virtual absl::StatusOr<sim::Workload> Build(const Site& site, Warnings& warnings) const = 0;
  // The same as a row of tiles of this many replicas, if they are all alike.
  virtual std::optional<Tile> BuildTile(const Site& /*site*/, int /*replicas*/) const {
    return std::nullopt;
  }
  // The job with spec().OnReplicas(replicas). Null if it cannot shrink.
  virtual std::unique_ptr<Job> OnReplicas(int /*replicas*/) const { return nullptr; }
  // Only the step's time is known: it has no stages or traffic for a fault to act on.
  virtual bool opaque() const { return false; }
  // Whether waiting for a sender is a pipeline's bubble. If not, it is put down to stragglers.
  virtual bool pipelined() const { return !opaque() && layout().pipeline > 1; }
  // The closed form, if there is one.
  virtual std::optional<StepEstimate> Estimate(const Site& /*site*/) const { return std::nullopt; }
  // For each stage, the factor on compute times on another accelerator. By default, the ratio of
  // the peak rates in 16 bits.
  virtual std::vector<double> SlowdownOn(const Accelerator& other) const;
  // The factor that unnoticed slow devices have put on its compute times.
  virtual double SlowDevicePace() const { return 1; }
  virtual double MicrobatchesInFlight() const { return 0; }

  // Its units with free transfers, if it has any.
  virtual const StagedModel* units() const { return nullptr; }

  // These are empty without a model.
  virtual std::optional<ModelFigures> Figures(const Site& /*site*/) const { return std::nullopt; }
  virtual std::vector<MemoryFootprint> FootprintByStage() const { return {}; }
  // The layers, priced with these transfer times.
  virtual StagedModel Staged(const TransferSeconds& /*seconds*/) const { return {}; }

 private:
  JobSpec spec_;
};

// Closed-form transfer times, each worked out once. The arguments must outlive it.
TransferSeconds ClosedFormPrices(const Strategy& strategy, const Site& site);
inline double FreeTransfers(Channel /*channel*/, const sim::Transfer& /*transfer*/) { return 0; }

}  // namespace goodputsim::workloads
