#include "scenarios/simulate/step/training_method.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// A round figure for two server processors.
constexpr double kUsualHostMemoryBandwidth = 200e9;

double StoredBytesOf(const schema::Job& job) {
  return workloads::StoredBytes(ChoiceOf<Precision>(job.precision()));
}

absl::Status CheckOptimizerState(const schema::Job& job) {
  const auto kind = ChoiceOf<OptimizerKind>(job.optimizer());
  if (job.sgd_momentum() && kind != OptimizerKind::kSgd) {
    return BadInput("job.sgd_momentum", "it applies only with job.optimizer: sgd. Remove it.");
  }
  if (IsPure16Bit(job) && StoredBytesOf(job) > 2) {
    return BadInput("job.master_weights", "under ", job.precision(), " the weights are fp32, and ",
                    "have no copy to drop. Remove it, or use job.precision: bf16.");
  }
  if (!job.has_optimizer_precision()) return absl::OkStatus();
  if (kind == OptimizerKind::kAdam8Bit) {
    return BadInput("job.optimizer_precision", "the moments of adam_8bit have 8 bits. Remove it.");
  }
  if (kind == OptimizerKind::kSgd && !job.sgd_momentum()) {
    return BadInput("job.optimizer_precision",
                    "plain sgd has no moments. Remove it, or set job.sgd_momentum.");
  }
  return absl::OkStatus();
}

absl::Status CheckMasterRemainders(const schema::Job& job) {
  constexpr char kKey[] = "job.master_remainders";
  if (StoredBytesOf(job) > 2 || Is(job.precision(), Precision::kFp16)) {
    return BadInput(kKey, "only a bf16 weight is half of an fp32 one. Remove it, or use ",
                    "job.precision: bf16.");
  }
  const bool cast = !Is(job.framework().mixed_precision(), MixedPrecision::kMasterCopy);
  if (IsPure16Bit(job) || Offloads(job, Offloaded::kOptimizer) || (cast && !job.has_lora())) {
    return BadInput(kKey, "this job keeps no master copy beside its 16-bit weights. Remove it.");
  }
  return absl::OkStatus();
}

absl::Status CheckOptimizerInBackward(const schema::Job& job) {
  constexpr char kKey[] = "job.optimizer_in_backward";
  const schema::Parallelism& degrees = job.parallelism();
  if (degrees.pipeline() > 1) {
    return BadInput(kKey, "a pipeline adds up the gradients of its microbatches. Remove it, or ",
                    "use job.parallelism.pipeline: 1.");
  }
  if (MicrobatchesOf(job) > 1) {
    return BadInput(kKey, "it frees each gradient at once, but a step adds up those of ",
                    MicrobatchesOf(job), " microbatches. Remove it, or use ",
                    job.has_global_batch()
                        ? absl::StrCat("job.micro_batch: ", job.global_batch() / degrees.data())
                        : "job.microbatches: 1",
                    ".");
  }
  if (Is(job.precision(), Precision::kFp16)) {
    return BadInput(kKey, "under fp16, loss scaling must see all gradients before any update. ",
                    "Remove it, or use job.precision: bf16.");
  }
  if (Offloads(job, Offloaded::kOptimizer)) {
    return BadInput(kKey, "an offloaded optimizer runs after the backward pass. Remove one.");
  }
  const bool has_peers = degrees.data() * degrees.context() > 1;
  if (has_peers && degrees.zero() < 2 && !job.overlap().gradient()) {
    return BadInput(kKey, "peers must reduce each gradient within the backward pass. Set ",
                    "job.overlap.gradient: true.");
  }
  return absl::OkStatus();
}

absl::Status CheckOffload(const schema::Job& job) {
  const auto kind = ChoiceOf<OptimizerKind>(job.optimizer());
  if (Offloads(job, Offloaded::kOptimizer) &&
      (kind == OptimizerKind::kMuon || kind == OptimizerKind::kAdam8Bit)) {
    return BadInput("job.offload", job.optimizer(), " runs only on the accelerator. Use ",
                    "job.optimizer: adam or sgd, or do not offload the optimizer.");
  }
  if (!Offloads(job, Offloaded::kWeights)) return absl::OkStatus();
  if (job.parallelism().zero() != 3) {
    return BadInput("job.offload", "only ZeRO 3 fetches weights layer by layer. Use ",
                    "job.parallelism.zero: 3, or do not offload the weights.");
  }
  if (job.parallelism().pipeline() > 1 && job.framework().pipeline_keeps_weights()) {
    return BadInput("job.offload", "under a pipeline, this framework keeps a stage's weights on ",
                    "the accelerator. Use job.parallelism.pipeline: 1, or do not offload them.");
  }
  return absl::OkStatus();
}

bool HasProjection(const workloads::Transformer& model, Projection target) {
  if (target == Projection::kGate && !model.gated_mlp) return false;
  for (int layer = 0; layer < model.layers; ++layer) {
    const workloads::LayerKind kind = model.KindOf(layer);
    if (target <= Projection::kOutput ? kind.attends() : kind.mlp != workloads::MlpKind::kNone)
      return true;
  }
  return false;
}

absl::Status CheckLora(const schema::Job& job) {
  const workloads::Transformer model = TransformerOf(job.model());
  const workloads::Lora lora = LoraOf(job);
  if (lora.rank > model.hidden) {
    return BadInput("job.lora.rank", lora.rank, " exceeds the model's hidden size. Use at most ",
                    model.hidden, ".");
  }
  for (const Projection target : lora.targets) {
    if (!HasProjection(model, target)) {
      return BadInput("job.lora.targets", "the model has no ", WordFor(target),
                      " matrix. Remove that target.");
    }
  }
  if (lora.base != BasePrecision::kUnquantised &&
      workloads::OperandBytes(ChoiceOf<Precision>(job.precision())) < 2) {
    return BadInput("job.lora.base_precision", "quantised weights are expanded to 16 bits for ",
                    "each matmul, not to ", job.precision(), ". Use job.precision: bf16.");
  }
  return absl::OkStatus();
}

void WarnOfUnvalidatedMethod(const schema::Scenario& scenario, Warnings& warnings) {
  const schema::Job& job = scenario.job();
  const workloads::Offload offload = OffloadOf(scenario);
  const std::string link = FormatBandwidth(offload.link_bytes_per_s);
  const auto mark = [&](bool used, const char* what, const auto&... why) {
    if (used) warnings.push_back(absl::StrCat(what, " is unvalidated: ", why...));
  };
  mark(offload.optimizer, "The time of optimizer offload", "it overlaps nothing, on a link of ",
       link, " and a host that updates at ", FormatBandwidth(offload.memory_bytes_per_s),
       ". Set cluster.accelerator.host_bandwidth and host_memory_bandwidth to your own.");
  mark(offload.activations, "The wait for offloaded activations", "each rank is taken to have ",
       link, " to its host, beside its kernels. In the one measured run, that hid them all.");
  mark(offload.weights, "The time of weight offload", "each rank is taken to fetch its shards at ",
       link, ", beside its kernels.");
  mark(Is(job.optimizer(), OptimizerKind::kMuon), "The time of Muon",
       "it is that of five Newton-Schulz steps as plain matmuls, and of gathering whole matrices.");
  mark(Is(job.optimizer(), OptimizerKind::kSgd), "The time of SGD",
       "it is Adam's, in proportion to the bytes that each reads and writes.");
  mark(job.has_lora() && LayoutOf(job).ranks() > 1, "LoRA on several accelerators",
       "the measured runs used one.");
  mark(job.optimizer_in_backward() && LayoutOf(job).ranks() > 1,
       "The optimizer within the backward pass of several accelerators",
       "the measured runs used one.");
  mark(Is(job.lora().base_precision(), BasePrecision::k8Bit), "The time of an 8-bit base model",
       "its weights are taken to be expanded for each matmul, as 4-bit ones are.");
}

}  // namespace

bool Offloads(const schema::Job& job, Offloaded what) {
  return std::ranges::count(job.offload(), WordFor(what)) > 0;
}

absl::Status CheckTrainingMethod(const schema::Scenario& scenario, Warnings& warnings) {
  const schema::Job& job = scenario.job();
  RETURN_IF_ERROR(CheckOptimizerState(job));
  if (job.master_remainders()) RETURN_IF_ERROR(CheckMasterRemainders(job));
  if (job.optimizer_in_backward()) RETURN_IF_ERROR(CheckOptimizerInBackward(job));
  RETURN_IF_ERROR(CheckOffload(job));
  if (job.has_lora()) RETURN_IF_ERROR(CheckLora(job));
  WarnOfUnvalidatedMethod(scenario, warnings);
  return absl::OkStatus();
}

workloads::Optimizer OptimizerOf(const schema::Job& job) {
  const bool narrow = job.has_optimizer_precision()
                          ? Is(job.optimizer_precision(), GradientPrecision::k16Bit)
                          : IsPure16Bit(job);
  return {.kind = ChoiceOf<OptimizerKind>(job.optimizer()),
          .sgd_momentum = job.sgd_momentum(),
          .master_weights = !IsPure16Bit(job),
          .master_remainders = job.master_remainders(),
          .moment_bytes = narrow ? 2.0 : 4.0,
          .in_backward = job.optimizer_in_backward()};
}

workloads::Lora LoraOf(const schema::Job& job) {
  workloads::Lora lora = {.rank = static_cast<int>(job.lora().rank()),
                          .base = ChoiceOf<BasePrecision>(job.lora().base_precision())};
  for (const std::string& target : job.lora().targets())
    lora.targets.push_back(ChoiceOf<Projection>(target));
  return lora;
}

workloads::Offload OffloadOf(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  const schema::Accelerator& accelerator = scenario.cluster().accelerator();
  return {.optimizer = Offloads(job, Offloaded::kOptimizer),
          .activations = Offloads(job, Offloaded::kActivations),
          .weights = Offloads(job, Offloaded::kWeights),
          .link_bytes_per_s = accelerator.host_bandwidth(),
          .memory_bytes_per_s = accelerator.has_host_memory_bandwidth()
                                    ? accelerator.host_memory_bandwidth()
                                    : kUsualHostMemoryBandwidth,
          .ranks_per_node = static_cast<int>(scenario.cluster().accelerators_per_node())};
}

}  // namespace goodputsim::scenarios
