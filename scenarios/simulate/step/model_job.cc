// job.model: a transformer, priced operator by operator.
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "scenarios/files/model_shape.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/conditions.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/memory_fit.h"
#include "scenarios/simulate/step/resolve_model_job.h"
#include "scenarios/simulate/step/training_method.h"
#include "workloads/layers/transformer_job.h"
#include "workloads/layout/layer_split.h"
#include "workloads/memory/footprint.h"
#include "workloads/training/workload_builder.h"

namespace goodputsim::scenarios {
namespace {

workloads::Framework FrameworkOf(const schema::Scenario& scenario) {
  const schema::Framework& framework = scenario.job().framework();
  return {.attention_kernels = AttentionKernelsOf(scenario),
          .mixed_precision = ChoiceOf<MixedPrecision>(framework.mixed_precision()),
          .compiled = framework.compiled(),
          .fused_kernels = framework.fused_kernels(),
          .fused_loss = framework.fused_loss(),
          .cuda_graphs = framework.cuda_graphs(),
          .pipeline_keeps_weights = framework.pipeline_keeps_weights(),
          .operator_checkpoints = framework.operator_checkpoints(),
          .splits_stage_traffic = framework.splits_stage_traffic(),
          .kernel_time_factor = framework.kernel_time_factor(),
          .matmul_time_factor = framework.matmul_time_factor(),
          .narrow_time_factor = framework.narrow_time_factor(),
          .attention_time_factor = framework.attention_time_factor(),
          .launch_s = framework.launch_time(),
          .routing_s = framework.routing_time(),
          .elementwise_traffic = framework.elementwise_traffic(),
          .weight_traffic_bytes = framework.weight_traffic(),
          .loss_traffic_bytes = framework.loss_traffic(),
          .optimizer_traffic_bytes = framework.optimizer_traffic(),
          .overlap_slowdown = framework.overlap_slowdown(),
          .tensor_overlap_slowdown = framework.tensor_overlap_slowdown(),
          .handoff_s = framework.handoff_time(),
          .step_overhead_s = framework.step_overhead(),
          .loss_memory_bytes = framework.loss_memory(),
          .optimizer_memory_bytes = framework.optimizer_memory(),
          .sync_s = framework.sync_time(),
          .gradient_traffic_bytes = framework.gradient_traffic(),
          .expert_launch_s = framework.expert_launch_time(),
          .routing_traffic = framework.routing_traffic(),
          .blocking_s = framework.blocking_time(),
          .tensor_network_delay = framework.tensor_network_delay(),
          .loss_chunks = std::max(1, static_cast<int>(framework.loss_chunks())),
          .frees_gradients = framework.frees_gradients()};
}

std::vector<int> LayersByPosition(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const auto virtual_stages = static_cast<int>(degrees.virtual_stages());
  const int positions = static_cast<int>(degrees.pipeline()) * virtual_stages;
  std::vector<int> given(degrees.layers_per_stage().begin(), degrees.layers_per_stage().end());
  if (given.empty()) {
    const auto split = job.framework().ends_count_as_layers() ? workloads::SplitLayersAndEnds
                                                              : workloads::SplitLayers;
    const auto layers = static_cast<int>(job.model().layers());
    // Prediction modules take the places of as many of the last chunk's layers as it can spare.
    const int predictions = std::min(static_cast<int>(job.model().prediction_layers()),
                                     split(layers, positions).back());
    std::vector<int> counts = split(layers + predictions, positions);
    counts.back() -= predictions;
    return counts;
  }
  if (static_cast<int>(given.size()) == positions) return given;
  return workloads::SplitStages(given, virtual_stages);
}

workloads::TransformerJob TransformerJobOf(const schema::Scenario& scenario,
                                           workloads::Accelerator accelerator) {
  const schema::Job& job = scenario.job();
  const schema::ExpertRouting& routing = job.routing();
  for (const schema::AcceleratorSpeed& speed : job.framework().accelerator_speeds()) {
    if (speed.name() == scenario.cluster().accelerator().name())
      accelerator.step_speed *= speed.factor();
  }
  workloads::RecomputeParts parts;
  for (const std::string& part : job.recompute_parts()) parts.Add(ChoiceOf<RecomputePart>(part));
  std::optional<int> recompute_layers;
  if (job.has_recompute_layers()) recompute_layers = static_cast<int>(job.recompute_layers());
  return {
      .model = TransformerOf(job.model()),
      .accelerator = accelerator,
      .framework = FrameworkOf(scenario),
      .precision = ChoiceOf<Precision>(job.precision()),
      .fp32_gradients = Is(job.gradient_precision(), GradientPrecision::kFp32),
      .sequence_length = static_cast<int>(job.sequence_length()),
      .micro_batch = static_cast<int>(job.micro_batch()),
      .sequence_parallel = job.parallelism().sequence(),
      .ring_attention = Is(job.parallelism().context_exchange(), ContextExchange::kRing),
      .flash_attention = job.flash_attention(),
      .dropout = job.dropout(),
      .recompute = ChoiceOf<Recompute>(job.recompute()),
      .recompute_parts = parts,
      .recompute_layers = recompute_layers,
      .routing = {routing.imbalance(), routing.capacity_factor(), routing.pad(),
                  routing.deduplicate(), Is(routing.dispatch_precision(), DispatchPrecision::kFp8)},
      .scale_up_domain = static_cast<int>(scenario.cluster().scale_up().domain()),
      .network_share = scenario.cluster().nic().transport().step_efficiency(),
      .layers_by_position = LayersByPosition(job),
      .optimizer = OptimizerOf(job),
      .lora = LoraOf(job),
      .offload = OffloadOf(scenario)};
}

// A frozen weight takes 4 FLOPs in place of 6.
double FlopsOfToken(const workloads::TransformerJob& job) {
  const double flops = workloads::ModelFlopsPerToken(job.model, job.sequence_length);
  if (!job.lora.in_use()) return flops;
  return flops - 2 * ActiveMatmulWeights(job.model) + 6 * AdaptersOf(job).active;
}

class ModelJob final : public workloads::Job {
 public:
  ModelJob(const workloads::JobSpec& spec, workloads::TransformerJob job, uint64_t seed,
           schema::MemoryFit memory_fit)
      : Job(spec),
        job_(std::move(job)),
        seed_(seed),
        memory_fit_(std::move(memory_fit)),
        alone_(StageTransformer(job_, strategy(), workloads::FreeTransfers)) {
    if (job_.routing.imbalance > 0 || job_.routing.capacity_factor > 0) {
      loads_ = workloads::DrawExpertLoads(job_.routing, job_.model.experts, job_.model.layers,
                                          layout(), seed);
    }
  }

  absl::StatusOr<sim::Workload> Build(const workloads::Site& site,
                                      Warnings& /*warnings*/) const override {
    const workloads::TransferSeconds prices = ClosedFormPrices(strategy(), site);
    sim::Workload workload = BuildTrainingWorkload(Staged(prices), strategy(), prices);
    loads_.ApplyTo(layout(), workload.ranks);
    return workload;
  }

  std::optional<workloads::Tile> BuildTile(const workloads::Site& site,
                                           int replicas) const override {
    const workloads::TransferSeconds prices = ClosedFormPrices(strategy(), site);
    workloads::Tile tile = BuildTrainingTile(Staged(prices), strategy(), prices, replicas);
    loads_.ApplyTo(spec().OnReplicas(replicas).strategy.layout, tile.workload.ranks);
    return tile;
  }

  std::unique_ptr<Job> OnReplicas(int replicas) const override {
    return std::make_unique<ModelJob>(spec().OnReplicas(replicas), job_, seed_, memory_fit_);
  }

  std::optional<workloads::StepEstimate> Estimate(const workloads::Site& site) const override {
    const workloads::TransferSeconds prices = ClosedFormPrices(strategy(), site);
    return EstimateStep(Staged(prices), strategy(), prices);
  }

  std::vector<double> SlowdownOn(const workloads::Accelerator& other) const override {
    workloads::TransformerJob moved = job_;
    moved.accelerator = other;
    const workloads::StagedModel there =
        StageTransformer(moved, strategy(), workloads::FreeTransfers);
    std::vector<double> slowdowns(layout().pipeline);
    for (int stage = 0; stage < layout().pipeline; ++stage) {
      const double here_s = ComputeSeconds(alone_, stage);
      slowdowns[stage] = here_s > 0 ? ComputeSeconds(there, stage) / here_s : 1;
    }
    return slowdowns;
  }

  const workloads::StagedModel* units() const override { return &alone_; }
  double SlowDevicePace() const override { return alone_.pace; }
  double MicrobatchesInFlight() const override { return PeakMicrobatchesInFlight(strategy()); }

  std::optional<workloads::ModelFigures> Figures(const workloads::Site& site) const override {
    std::vector<int> layers_per_stage(layout().pipeline);
    for (int position = 0; position < strategy().shape().positions(); ++position) {
      layers_per_stage[position % layout().pipeline] += job_.layers_by_position[position];
    }
    const double parameters = Parameters(job_.model);
    const double predicting = PredictionParameters(job_.model);
    const double tables = (job_.model.tied_embeddings ? 1.0 : 2.0) * job_.model.vocab;
    workloads::SavedParameters saved = {
        parameters + predicting, (tables + job_.model.learned_positions) * job_.model.hidden};
    if (job_.lora.in_use()) saved = {AdaptersOf(job_).total};
    return workloads::ModelFigures{
        parameters,
        ActiveParameters(job_.model),
        FlopsPerToken(),
        loads_.dropped_fraction,
        std::move(layers_per_stage),
        CheckpointBytesOf(alone_, saved, strategy(), site.network.cluster, site.placement),
        predicting,
        job_.lora.in_use() ? saved.all : 0};
  }

  std::vector<workloads::MemoryFootprint> FootprintByStage() const override {
    std::vector<workloads::MemoryFootprint> footprints(layout().pipeline);
    for (int stage = 0; stage < layout().pipeline; ++stage) {
      footprints[stage] = WithMemoryFit(
          FootprintOf(alone_, strategy(), stage, loads_.MostHeld(stage)), memory_fit_);
    }
    return footprints;
  }

  workloads::StagedModel Staged(const workloads::TransferSeconds& seconds) const override {
    return StageTransformer(job_, strategy(), seconds);
  }

 private:
  // A dropped token skips its expert.
  double FlopsPerToken() const {
    workloads::TransformerJob unrouted = job_;
    unrouted.model.top_k = 0;
    return std::lerp(FlopsOfToken(job_), FlopsOfToken(unrouted), loads_.dropped_fraction);
  }

  double ComputeSeconds(const workloads::StagedModel& model, int stage) const {
    double seconds = 0;
    for (int chunk = 0; chunk < strategy().chunks_per_stage(); ++chunk) {
      for (const auto kind : {workloads::PassKind::kForward, workloads::PassKind::kBackward}) {
        seconds += workloads::CostOf(model, strategy().PositionOf(stage, chunk), kind).compute_s;
      }
    }
    return seconds;
  }

  workloads::TransformerJob job_;
  uint64_t seed_;
  schema::MemoryFit memory_fit_;
  workloads::StagedModel alone_;  // With free transfers.
  workloads::ExpertLoads loads_;
};

std::vector<schema::RecordCounts> ConfigRecords(const schema::Job& settings,
                                                const workloads::Job& /*job*/) {
  if (!settings.model().has_config_keys()) return {};
  const schema::ConfigKeys& keys = settings.model().config_keys();
  RecordCounter records("the model's config", "key");
  records.Read(keys.read());
  records.Skip("with no bearing on its shape", keys.skipped());
  for (const std::string& key : keys.not_understood()) records.NotUnderstood(0, key);
  return {records.counts()};
}

}  // namespace

JobOr MakeModelJob(const schema::Scenario& resolved, const workloads::JobSpec& spec) {
  return std::make_shared<ModelJob>(spec, TransformerJobOf(resolved, spec.accelerator),
                                    resolved.seed(), resolved.job().framework().memory_fit());
}

const JobKind kModelJob = {.which = schema::Job::kModel,
                           .resolve = ResolveModelJob,
                           .derived = true,
                           .inputs = ConfigRecords};

}  // namespace goodputsim::scenarios
