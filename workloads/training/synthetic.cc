#include "workloads/training/synthetic.h"

namespace goodputsim::workloads {
namespace {

// More buckets than this would cost simulation time and hide next to nothing more.
constexpr int kMostSyntheticBuckets = 1024;

Pass PureCompute(double seconds) { return {{Item::Compute(seconds)}, {.compute_s = seconds}}; }

}  // namespace

StagedModel StageSynthetic(const SyntheticPasses& job, const Strategy& strategy) {
  const double chunks = strategy.virtual_stages;
  StagedModel model;
  Unit& unit = model.units.emplace_back();
  unit.forward = PureCompute(job.forward_s / chunks);
  unit.backward = PureCompute(job.backward_s / chunks);
  unit.input_gradient = PureCompute(job.backward_s / chunks / 2);
  unit.weight_gradient = unit.input_gradient;
  unit.parameters = job.gradient.value() / model.gradient_bytes / strategy.chunks_per_stage();
  unit.pieces = kMostSyntheticBuckets;
  model.positions.assign(strategy.shape().positions(), {0});
  model.activation = job.activation;
  model.serial_s = job.serial_s;
  return model;
}

}  // namespace goodputsim::workloads
