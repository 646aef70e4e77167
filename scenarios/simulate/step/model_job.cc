// job.model: a transformer, priced operator by operator.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "scenarios/files/model_shape.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/imperfections.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/resolve_model_job.h"
#include "workloads/layers/transformer_job.h"
#include "workloads/layout/layer_split.h"
#include "workloads/memory/footprint.h"
#include "workloads/training/workload_builder.h"

namespace goodputsim::scenarios {
namespace {

workloads::Accelerator AcceleratorOf(const schema::Accelerator& accelerator) {
  const schema::PeakFlops& peak = accelerator.peak_flops();
  const schema::Kernels& kernels = accelerator.kernels();
  return {
      .peak_flops = {peak.fp32(), peak.tf32(), peak.fp16(), peak.bf16(), peak.fp8(), peak.fp4()},
      .memory_bytes_per_s = accelerator.memory_bandwidth(),
      .multiprocessors = static_cast<int>(accelerator.multiprocessors()),
      .matmul_efficiency = kernels.matmul_efficiency(),
      .narrow_matmul_efficiency = kernels.narrow_matmul_efficiency(),
      .matmul_ramp = kernels.matmul_ramp(),
      .attention_efficiency = kernels.attention_efficiency(),
      .portable_attention_efficiency = kernels.portable_attention_efficiency(),
      .attention_ramp = kernels.attention_ramp(),
      .memory_efficiency = kernels.memory_efficiency(),
      .kernel_latency_s = kernels.latency(),
      .slow_device_share = kernels.slow_device_share(),
      .slow_device_delay = kernels.slow_device_delay()};
}

workloads::Framework FrameworkOf(const schema::Framework& framework) {
  return {.portable_attention = Is(framework.attention_kernels(), AttentionKernels::kPortable),
          .launch_s = framework.launch_time(),
          .routing_s = framework.routing_time(),
          .elementwise_traffic = framework.elementwise_traffic(),
          .weight_traffic_bytes = framework.weight_traffic(),
          .loss_traffic_bytes = framework.loss_traffic(),
          .optimizer_traffic_bytes = framework.optimizer_traffic(),
          .overlap_slowdown = framework.overlap_slowdown(),
          .tensor_overlap_slowdown = framework.tensor_overlap_slowdown(),
          .handoff_s = framework.handoff_time(),
          .step_overhead_s = framework.step_overhead()};
}

std::vector<int> LayersByPosition(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const auto virtual_stages = static_cast<int>(degrees.virtual_stages());
  const int positions = static_cast<int>(degrees.pipeline()) * virtual_stages;
  std::vector<int> given(degrees.layers_per_stage().begin(), degrees.layers_per_stage().end());
  if (given.empty())
    return workloads::SplitLayers(static_cast<int>(job.model().layers()), positions);
  if (static_cast<int>(given.size()) == positions) return given;
  return workloads::SplitStages(given, virtual_stages);
}

workloads::TransformerJob TransformerJobOf(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  const schema::ExpertRouting& routing = job.routing();
  return {.model = TransformerOf(job.model()),
          .accelerator = AcceleratorOf(scenario.cluster().accelerator()),
          .framework = FrameworkOf(job.framework()),
          .precision = ChoiceOf<Precision>(job.precision()),
          .fp32_gradients = Is(job.gradient_precision(), GradientPrecision::kFp32),
          .sequence_length = static_cast<int>(job.sequence_length()),
          .micro_batch = static_cast<int>(job.micro_batch()),
          .sequence_parallel = job.parallelism().sequence(),
          .ring_attention = Is(job.parallelism().context_exchange(), ContextExchange::kRing),
          .flash_attention = job.flash_attention(),
          .dropout = job.dropout(),
          .recompute = ChoiceOf<Recompute>(job.recompute()),
          .routing = {routing.imbalance(), routing.capacity_factor(), routing.pad(),
                      routing.deduplicate()},
          .scale_up_domain = static_cast<int>(scenario.cluster().scale_up().domain()),
          .layers_by_position = LayersByPosition(job)};
}

schema::MemoryResult::Stage StageMemoryOf(const workloads::MemoryFootprint& footprint,
                                          double capacity_bytes) {
  schema::MemoryResult::Stage stage;
  schema::MemoryResult::Breakdown& parts = *stage.mutable_breakdown_bytes();
  parts.set_weights(std::round(footprint.weight_bytes));
  parts.set_gradients(std::round(footprint.gradient_bytes));
  parts.set_optimizer(std::round(footprint.optimizer_bytes));
  parts.set_activations(std::round(footprint.activation_bytes));
  parts.set_buffers(std::round(footprint.buffer_bytes));
  stage.set_peak_bytes(parts.weights() + parts.gradients() + parts.optimizer() +
                       parts.activations() + parts.buffers());
  stage.set_capacity_bytes(capacity_bytes);
  return stage;
}

class PreparedModel : public PreparedJob {
 public:
  explicit PreparedModel(const schema::Scenario& resolved)
      : PreparedJob(resolved),
        strategy_(StrategyOf(resolved.job())),
        job_(TransformerJobOf(resolved)),
        alone_(workloads::StageTransformer(job_, strategy_, FreeTransfers)) {
    if (job_.routing.imbalance > 0 || job_.routing.capacity_factor > 0) {
      loads_ = workloads::DrawExpertLoads(job_.routing, job_.model.experts, job_.model.layers,
                                          strategy_.layout, resolved.seed());
    }
  }

  workloads::Layout layout() const override { return strategy_.layout; }

  absl::StatusOr<sim::Workload> Build(const Site& site) const override {
    const workloads::TransferSeconds prices = ClosedFormPrices(strategy_, site);
    sim::Workload workload = workloads::BuildTrainingWorkload(
        workloads::StageTransformer(job_, strategy_, prices), strategy_, prices);
    loads_.ApplyTo(strategy_.layout, workload.ranks);
    return workload;
  }

  std::optional<workloads::StepEstimate> Estimate(const Site& site) const override {
    const workloads::TransferSeconds prices = ClosedFormPrices(strategy_, site);
    return workloads::EstimateStep(workloads::StageTransformer(job_, strategy_, prices), strategy_,
                                   prices);
  }

  workloads::StagedModel Staged(const workloads::TransferSeconds& seconds) const override {
    return workloads::StageTransformer(job_, strategy_, seconds);
  }

  double LowerBoundSeconds() const override {
    // Time that the device waits for the host can be spent waiting for the network instead.
    workloads::TransformerJob prompt_host = job_;
    prompt_host.framework.launch_s = 0;
    prompt_host.framework.routing_s = 0;
    // Dropped tokens, or a light rank at a pipeline's end, can make expert layers cheaper.
    if (job_.routing.imbalance > 0 && !job_.routing.is_padded()) {
      double lightest = 1;
      for (int stage = 0; stage < strategy_.layout.pipeline; ++stage) {
        lightest = std::min(lightest, loads_.Heaviest(stage));
      }
      return lightest * BoundOf(prompt_host);
    }
    return BoundOf(prompt_host);
  }

  std::vector<double> SlowdownOn(const schema::Accelerator& other) const override {
    workloads::TransformerJob moved = job_;
    moved.accelerator = AcceleratorOf(other);
    const workloads::StagedModel there =
        workloads::StageTransformer(moved, strategy_, FreeTransfers);
    std::vector<double> slowdowns(strategy_.layout.pipeline);
    for (int stage = 0; stage < strategy_.layout.pipeline; ++stage) {
      const double here_s = ComputeSeconds(alone_, stage);
      slowdowns[stage] = here_s > 0 ? ComputeSeconds(there, stage) / here_s : 1;
    }
    return slowdowns;
  }

  schema::MemoryResult Memory(std::span<const double> capacity_bytes) const override {
    schema::MemoryResult memory;
    double fullest = 0;
    for (int stage = 0; stage < strategy_.layout.pipeline; ++stage) {
      const schema::MemoryResult::Stage& own = *memory.add_stages() =
          StageMemoryOf(workloads::FootprintOf(alone_, strategy_, stage, loads_.MostHeld(stage)),
                        capacity_bytes[stage]);
      if (own.peak_bytes() / own.capacity_bytes() > fullest) {
        fullest = own.peak_bytes() / own.capacity_bytes();
        memory.set_stage(stage);
      }
    }
    const schema::MemoryResult::Stage& worst = memory.stages(static_cast<int>(memory.stage()));
    *memory.mutable_breakdown_bytes() = worst.breakdown_bytes();
    memory.set_peak_bytes(worst.peak_bytes());
    memory.set_capacity_bytes(worst.capacity_bytes());
    memory.set_fits(fullest <= 1);
    memory.set_peak_microbatches_in_flight(workloads::PeakMicrobatchesInFlight(strategy_));
    return memory;
  }

  void Describe(Step& step) const override {
    const double parameters = workloads::Parameters(job_.model);
    step.model.emplace().set_parameters(std::llround(parameters));
    step.model->set_active_parameters(std::llround(workloads::ActiveParameters(job_.model)));
    schema::StepResult& result = step.result;
    result.set_model_flops(result.tokens() * FlopsPerToken());
    result.set_mfu(result.model_flops() / result.time_s() / PeakOfAllRanks(step));
    result.set_flop_formula(absl::StrCat(
        "tokens x (6 x active matmul weights + 12 x layers x heads x head_dim x keys), no causal ",
        "discount, no recomputation, ", loads_.dropped_fraction > 0 ? "no dropped tokens, " : "",
        "over the ", scenario().job().precision(), " peak"));
    result.set_dropped_token_fraction(loads_.dropped_fraction);
    result.mutable_layers_per_stage()->Resize(strategy_.layout.pipeline, 0);
    for (int position = 0; position < strategy_.shape().positions(); ++position) {
      result.mutable_layers_per_stage()->at(position % strategy_.layout.pipeline) +=
          job_.layers_by_position[position];
    }
    step.checkpoint_bytes = CheckpointOf(step.placement);
    step.checkpoint_bytes.total = parameters * (alone_.weight_bytes + alone_.optimizer_bytes);
  }

 private:
  // A dropped token skips its expert.
  double FlopsPerToken() const {
    workloads::Transformer unrouted = job_.model;
    unrouted.top_k = 0;
    return std::lerp(workloads::ModelFlopsPerToken(job_.model, job_.sequence_length),
                     workloads::ModelFlopsPerToken(unrouted, job_.sequence_length),
                     loads_.dropped_fraction);
  }

  double BoundOf(const workloads::TransformerJob& job) const {
    return workloads::LowerBoundSeconds(workloads::StageTransformer(job, strategy_, FreeTransfers),
                                        strategy_);
  }

  double ComputeSeconds(const workloads::StagedModel& model, int stage) const {
    double seconds = 0;
    for (int chunk = 0; chunk < strategy_.chunks_per_stage(); ++chunk) {
      for (const auto kind : {workloads::PassKind::kForward, workloads::PassKind::kBackward}) {
        seconds += workloads::CostOf(model, strategy_.PositionOf(stage, chunk), kind).compute_s;
      }
    }
    return seconds;
  }

  double PeakOfAllRanks(const Step& step) const {
    const std::string& precision = scenario().job().precision();
    const double usual = job_.accelerator.peak(job_.precision);
    double peak = usual * static_cast<double>(step.ranks);
    for (const schema::MixedNodes& mixed : scenario().conditions().mixed_nodes()) {
      const double difference = PeakFlops(mixed.accelerator(), precision) - usual;
      for (const AcceleratorId accelerator : step.placement) {
        if (Holds(scenario().cluster(), mixed, accelerator)) peak += difference;
      }
    }
    return peak;
  }

  // Each byte is written once, by the first of the ranks that hold it.
  CheckpointBytes CheckpointOf(std::span<const AcceleratorId> placement) const {
    const workloads::Layout& layout = strategy_.layout;
    const double copies = strategy_.schedule->bidirectional ? 2 : 1;
    const double each = (alone_.weight_bytes + alone_.optimizer_bytes) / copies;
    const int writers = strategy_.zero > 0 ? strategy_.shards() : 1;
    const int expert_writers = strategy_.zero > 0 ? layout.expert_peers() : 1;
    std::vector<int> peer_number(layout.ranks_per_stage());
    workloads::Strategy one_group = strategy_;
    one_group.shard_group = 0;
    const workloads::StageGroups peers = workloads::GroupsOf(one_group, workloads::Channel::kShard);
    for (size_t i = 0; i < peers.indices.size(); ++i) {
      peer_number[peers.indices[i]] = static_cast<int>(i % peers.size);
    }
    CheckpointBytes bytes;
    const auto per_node = static_cast<size_t>(scenario().cluster().accelerators_per_node());
    std::vector<double> by_node(scenario().cluster().nodes());
    for (int stage = 0; stage < layout.pipeline; ++stage) {
      const workloads::StageParameters held = workloads::ParametersOf(alone_, strategy_, stage);
      for (int index = 0; index < layout.ranks_per_stage(); ++index) {
        const bool writes_experts = index / (layout.expert * layout.expert_tensor) < expert_writers;
        const double own = each * ((peer_number[index] < writers ? held.dense / writers : 0) +
                                   (writes_experts ? held.expert / expert_writers : 0));
        bytes.fullest_rank = std::max(bytes.fullest_rank, own);
        by_node[Index(placement[layout.RankInStage(stage, index)]) / per_node] += own;
      }
    }
    bytes.fullest_node = *std::max_element(by_node.begin(), by_node.end());
    return bytes;
  }

  workloads::Strategy strategy_;
  workloads::TransformerJob job_;
  workloads::StagedModel alone_;  // With free transfers.
  workloads::ExpertLoads loads_;
};

absl::StatusOr<std::unique_ptr<PreparedJob>> PrepareModel(const schema::Scenario& resolved) {
  return std::make_unique<PreparedModel>(resolved);
}

}  // namespace

JobKind ModelJobKind() { return {schema::Job::kModel, ResolveModelJob, PrepareModel}; }

}  // namespace goodputsim::scenarios
