// From a resolved scenario to the replica of one pool, and what would make that fit in memory.
#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/divisors.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/step/conditions.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// By NumberFormat. NVFP4 has an 8-bit scale for 16 weights, and int4 a scale and a zero for 128.
constexpr std::array kWeightBytes = {2.0, 2.0, 1.0, 1.0, 0.5 + 1.0 / 16, 0.5 + 2.5 / 128};
constexpr std::array kKvBytes = {2.0, 2.0, 1.0, 1.0, 0.5, 0.5};

workloads::ServingKernels KernelsOf(const schema::Serving& serving) {
  const auto product = [&](double (schema::ServingKernels::*factor)() const) {
    const auto or_one = [](double value) { return value > 0 ? value : 1; };
    return or_one((serving.kernels().*factor)()) *
           or_one((serving.engine().costs().kernels().*factor)());
  };
  using Kernels = schema::ServingKernels;
  return {.arithmetic = product(&Kernels::arithmetic),
          .fp4_arithmetic = product(&Kernels::fp4_arithmetic),
          .weights = product(&Kernels::weights),
          .expert_arithmetic = product(&Kernels::expert_arithmetic),
          .expert_weights = product(&Kernels::expert_weights),
          .prefill_attention = product(&Kernels::prefill_attention),
          .decode_attention = product(&Kernels::decode_attention),
          .latent_attention = product(&Kernels::latent_attention),
          .latency = product(&Kernels::latency),
          .all_reduce_latency = product(&Kernels::all_reduce_latency),
          .all_reduce = product(&Kernels::all_reduce),
          .dispatch_latency = product(&Kernels::dispatch_latency),
          .dispatch = product(&Kernels::dispatch),
          .expert_spread = product(&Kernels::expert_spread)};
}

sim::EngineRules RulesOf(const schema::Serving& serving, bool prefill) {
  const schema::ServingEngine& engine = serving.engine();
  const auto max_batch = static_cast<int32_t>(serving.max_batch());
  if (serving.has_synthetic()) return {.max_batch = max_batch, .max_batch_tokens = max_batch};
  const schema::Load& load = serving.load();
  const bool computes_prompts = prefill || !serving.has_prefill();
  return {.max_batch = max_batch,
          .max_batch_tokens = static_cast<int32_t>(prefill ? serving.prefill().max_batch_tokens()
                                                           : serving.max_batch_tokens()),
          .chunked_prefill = engine.chunked_prefill(),
          .mixed_steps = engine.mixed_steps(),
          .admission = ChoiceOf<sim::Admission>(engine.admission()),
          .prefix_cache = serving.prefix_cache() && computes_prompts &&
                          (load.has_shared_prefix() || load.has_trace()),
          .prefill_wait_steps = static_cast<int32_t>(engine.prefill_wait_steps()),
          .overlap = engine.overlap(),
          .draft_tokens = prefill ? 0 : static_cast<int32_t>(serving.speculation().draft_tokens()),
          .acceptance = serving.speculation().acceptance()};
}

workloads::ReplicaMemory MemoryOf(const schema::Scenario& scenario, bool prefill) {
  const schema::Serving& serving = scenario.serving();
  workloads::MemoryPolicy policy = {
      .rule = ChoiceOf<workloads::MemoryRule>(serving.engine().memory_rule()),
      .block_tokens = static_cast<int>(serving.engine().block_tokens())};
  if (serving.has_memory_fraction()) policy.fraction = serving.memory_fraction();
  if (serving.has_kv_capacity_tokens()) policy.capacity_tokens = serving.kv_capacity_tokens();
  return workloads::MemoryOfReplica(DeploymentOf(scenario, prefill), policy);
}

// With room for more than a token or two, or it is no remedy.
bool IsRoomy(const schema::Scenario& scenario, bool prefill) {
  constexpr int64_t kLeastTokens = 8192;
  const schema::Load& load = scenario.serving().load();
  const auto longest = [](const schema::TokenCount& tokens) {
    return tokens.has_mean() ? static_cast<int64_t>(tokens.mean()) : tokens.max();
  };
  const int64_t tokens =
      std::max(kLeastTokens, longest(load.input_tokens()) + longest(load.output_tokens()));
  const workloads::ReplicaMemory memory = MemoryOf(scenario, prefill);
  return memory.kv_bytes > 0 && memory.kv.blocks >= memory.kv.AllBlocksFor(tokens);
}

// The least change of each key that would do.
std::vector<std::string> MemoryRemedies(schema::Scenario base, bool prefill) {
  base.mutable_serving()->clear_kv_capacity_tokens();
  const std::string key = KeyOfPool(prefill) + ".parallelism";
  std::vector<std::string> remedies;
  for (const char* degree : {"tensor", "expert", "pipeline"}) {
    schema::Scenario trial = base;
    schema::Serving& serving = *trial.mutable_serving();
    schema::ServingParallelism& degrees = *(
        prefill ? serving.mutable_prefill()->mutable_parallelism() : serving.mutable_parallelism());
    const auto* field = schema::ServingParallelism::descriptor()->FindFieldByName(degree);
    const auto& access = *schema::ServingParallelism::GetReflection();
    constexpr int64_t kMostRanks = 128;
    for (int64_t ranks = 2 * access.GetInt64(degrees, field); ranks <= kMostRanks; ranks *= 2) {
      access.SetInt64(&degrees, field, ranks);
      if (!CheckLayout(serving, DeploymentOf(trial, prefill).layout, key).ok()) break;
      if (!IsRoomy(trial, prefill)) continue;
      remedies.push_back(absl::StrCat(key, ".", degree, "=", ranks));
      break;
    }
  }
  const bool has_fp4 = base.cluster().accelerator().peak_flops().fp4() > 0;
  for (const NumberFormat format :
       {NumberFormat::kFp8, has_fp4 ? NumberFormat::kFp4 : NumberFormat::kInt4}) {
    schema::Scenario trial = base;
    trial.mutable_serving()->set_precision(WordFor(format));
    if (!IsRoomy(trial, prefill)) continue;
    remedies.push_back("serving.precision=" + WordFor(format));
    break;
  }
  constexpr double kHighFraction = 0.95;
  base.mutable_serving()->set_memory_fraction(kHighFraction);
  if (IsRoomy(base, prefill)) remedies.emplace_back("serving.memory_fraction=95%");
  return remedies;
}

}  // namespace

std::string KeyOfPool(bool prefill) { return prefill ? "serving.prefill" : "serving"; }

absl::Status CheckLayout(const schema::Serving& serving, const workloads::ServingLayout& layout,
                         const std::string& key) {
  if (!serving.has_model()) return absl::OkStatus();
  const schema::Model& model = serving.model();
  const auto splits = [&](int64_t ranks) {
    return model.heads() % ranks == 0 && model.mamba().heads() % ranks == 0 &&
           model.linear_attention().value_heads() % ranks == 0;
  };
  if (!splits(layout.tensor)) {
    return BadInput(key + ".tensor", layout.tensor, " does not divide the model's heads. Use ",
                    NearestValues(layout.tensor, model.heads(), splits), ".");
  }
  if (layout.pipeline > model.layers()) {
    return BadInput(key + ".pipeline", "the model has only ", model.layers(),
                    " layers. Use fewer.");
  }
  if (layout.expert > 1 && layout.expert > model.experts()) {
    return BadInput(
        key + ".expert", "the model has ", model.experts(), " experts. ",
        model.experts() == 0 ? "Remove it, and use more replicas." : "Use fewer ranks.");
  }
  if (layout.stage_size() % std::min(layout.tensor, layout.expert) != 0) {
    return BadInput(key, "tensor ", layout.tensor, " and expert ", layout.expert,
                    " use the same accelerators. Make one a multiple of the other.");
  }
  return absl::OkStatus();
}

workloads::Deployment DeploymentOf(const schema::Scenario& resolved, bool prefill) {
  const schema::Serving& serving = resolved.serving();
  const schema::ServingParallelism& degrees =
      prefill ? serving.prefill().parallelism() : serving.parallelism();
  workloads::Deployment deployment;
  deployment.layout = {static_cast<int>(degrees.tensor()), static_cast<int>(degrees.pipeline()),
                       static_cast<int>(degrees.expert())};
  deployment.rules = RulesOf(serving, prefill);
  if (serving.has_synthetic()) return deployment;
  deployment.model = TransformerOf(serving.model());
  deployment.accelerator = AcceleratorIn(resolved.cluster(), resolved.cluster().accelerator());
  const std::optional<Precision> asked = FindChoice<Precision>(serving.precision());
  deployment.precision = asked && deployment.accelerator.peak(*asked) > 0
                             ? *asked
                             : deployment.accelerator.Wide(Precision::kFp8);
  deployment.weight_bytes = kWeightBytes[Index(ChoiceOf<NumberFormat>(serving.precision()))];
  deployment.kv_bytes = kKvBytes[Index(ChoiceOf<NumberFormat>(serving.kv_precision()))];
  const schema::ServingEngine& engine = serving.engine();
  deployment.largest_graph = static_cast<int>(engine.largest_graph());
  if (engine.has_all_reduce_bits())
    deployment.all_reduce_bytes = static_cast<double>(engine.all_reduce_bits()) / 8;
  if (serving.speculation().has_draft_cost())
    deployment.draft_cost = serving.speculation().draft_cost();
  const schema::EngineCosts& costs = engine.costs();
  deployment.costs = {.step_s = costs.step_time(),
                      .sequence_s = costs.sequence_time(),
                      .launch_s = costs.launch_time(),
                      .expert_launch_s = costs.expert_launch_time(),
                      .layer_kernels = costs.layer_kernels(),
                      .expert_kernels = costs.expert_kernels(),
                      .latent_kernels = costs.latent_kernels(),
                      .elementwise_traffic = costs.elementwise_traffic()};
  deployment.kernels = KernelsOf(serving);
  return deployment;
}

absl::StatusOr<workloads::ReplicaMemory> FitInMemory(const schema::Scenario& resolved,
                                                     bool prefill) {
  const schema::Serving& serving = resolved.serving();
  const workloads::ReplicaMemory memory = MemoryOf(resolved, prefill);
  const double capacity = resolved.cluster().accelerator().memory();
  if (serving.has_kv_capacity_tokens() && memory.kv.blocks == 0) {
    return BadInput("serving.kv_capacity_tokens", "that is less than a block. Use at least ",
                    serving.engine().block_tokens(), ".");
  }
  if (serving.has_kv_capacity_tokens() ? memory.weight_bytes < capacity : memory.kv.blocks > 0)
    return memory;
  const std::vector<std::string> remedies = MemoryRemedies(resolved, prefill);
  return BadInput(
      KeyOfPool(prefill) + ".parallelism", "the model does not fit. An accelerator has ",
      FormatBinaryBytes(capacity), "; the weights take ", FormatBinaryBytes(memory.weight_bytes),
      " and a step ", FormatBinaryBytes(memory.activation_bytes), ", which leaves no KV cache",
      serving.has_memory_fraction()
          ? " at a memory_fraction of " + FormatPercent(serving.memory_fraction())
          : "",
      remedies.empty() ? ". Raise several degrees of parallelism, or lower max_batch_tokens."
                       : ". It would fit with " + absl::StrJoin(remedies, ", or with ") + ".");
}

}  // namespace goodputsim::scenarios
