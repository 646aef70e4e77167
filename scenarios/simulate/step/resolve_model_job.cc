#include "scenarios/simulate/step/resolve_model_job.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/divisors.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/training_method.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/layout/layer_split.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kUsualSequenceLength = 4096;
// Layers times microbatches times context ranks: some minutes of simulation.
constexpr double kMostLayerPasses = 3e8;
constexpr int64_t kMostRingHops = 2'000'000;

absl::Status CheckAccelerator(const schema::Accelerator& accelerator, const std::string& key,
                              const std::string& precision) {
  if (!accelerator.has_memory() || !accelerator.has_memory_bandwidth()) {
    return BadInput(key, "a model needs the accelerator's memory and memory_bandwidth. Give ",
                    "them, or start from a preset with `extends`.");
  }
  std::vector<std::string> formats;
  for (const std::string& format : WordsOf<Precision>()) {
    if (PeakFlops(accelerator, format) > 0) formats.emplace_back(format);
  }
  if (formats.empty()) {
    return BadInput(key, "a model needs a peak rate, such as peak_flops: {bf16: 989 TFLOP/s}.");
  }
  if (PeakFlops(accelerator, precision) == 0) {
    return BadInput("job.precision", accelerator.has_name() ? accelerator.name() : key,
                    " has no peak rate for ", precision, ". Use one of ",
                    absl::StrJoin(formats, ", "), ", or set ", key, ".peak_flops.", precision, ".");
  }
  const bool narrow = Is(precision, Precision::kFp8) || Is(precision, Precision::kFp4);
  if (narrow && accelerator.peak_flops().bf16() + accelerator.peak_flops().fp16() == 0) {
    return BadInput(key, "under ", precision, ", attention runs in 16 bits. Give peak_flops.bf16.");
  }
  return absl::OkStatus();
}

absl::Status ResolvePrecision(schema::Scenario& scenario) {
  schema::Job& job = *scenario.mutable_job();
  const schema::Accelerator& accelerator = scenario.cluster().accelerator();
  if (!job.has_precision()) {
    const schema::PeakFlops& peak = accelerator.peak_flops();
    job.set_precision(
        WordFor(!peak.has_bf16() && peak.has_fp16() ? Precision::kFp16 : Precision::kBf16));
  }
  if (!job.has_gradient_precision()) {
    const bool wide =
        Is(job.precision(), Precision::kFp32) || Is(job.precision(), Precision::kTf32);
    job.set_gradient_precision(wide               ? WordFor(GradientPrecision::kFp32)
                               : IsPure16Bit(job) ? WordFor(GradientPrecision::k16Bit)
                                                  : job.framework().gradient_precision());
  }
  const auto& mixed = scenario.conditions().mixed_nodes();
  for (int i = 0; i < mixed.size(); ++i) {
    const std::string key = absl::StrCat("conditions.mixed_nodes[", i, "].accelerator");
    RETURN_IF_ERROR(CheckAccelerator(mixed[i].accelerator(), key, job.precision()));
  }
  return CheckAccelerator(accelerator, "cluster.accelerator", job.precision());
}

bool IsAmd(const schema::Scenario& scenario) {
  return scenario.cluster().accelerator().architecture().starts_with("cdna");
}

void WarnOfMissingKernels(const schema::Scenario& scenario, Warnings& warnings) {
  const std::string& kernels = scenario.job().framework().attention_kernels();
  const std::string& architecture = scenario.cluster().accelerator().architecture();
  if ((Is(kernels, AttentionKernels::kFlash3) && architecture != "hopper") ||
      (Is(kernels, AttentionKernels::kCudnn) && IsAmd(scenario))) {
    warnings.push_back(absl::StrCat("job.framework.attention_kernels is ", kernels,
                                    ", which is not written for ", architecture,
                                    ". It is priced as native."));
  }
}

// The heads of one kind of mixer, which tensor ranks divide.
struct MixerHeads {
  const char* name;
  int64_t heads;
  int64_t key_heads;
  bool traded;  // Context ranks divide them too.
};

std::vector<MixerHeads> MixerHeadsOf(const schema::Job& job) {
  const workloads::Transformer model = TransformerOf(job.model());
  std::set<workloads::LayerKind> kinds;
  for (int layer = 0; layer < model.layers; ++layer) kinds.insert(model.KindOf(layer));
  if (model.prediction_layers > 0) kinds.insert(model.PredictionKind());
  const bool trades = Is(job.parallelism().context_exchange(), ContextExchange::kAllToAll);
  std::vector<MixerHeads> all;
  for (const workloads::LayerKind& kind : kinds) {
    if (kind.attends()) {
      all.push_back({"heads", model.heads, model.HeadsOf(kind).kv_heads, trades});
    } else if (kind.mixer != workloads::Mixer::kNone) {
      const workloads::Recurrence& mixer = model.RecurrenceOf(kind);
      all.push_back({mixer.delta_rule ? "linear attention heads" : "Mamba heads", mixer.heads,
                     mixer.key_heads, true});
    }
  }
  return all;
}

absl::Status CheckHeadsAndSequence(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const std::vector<MixerHeads> mixers = MixerHeadsOf(job);
  const auto unsplit_by = [&](int64_t ranks) {
    return std::ranges::find_if(mixers, [&](const MixerHeads& mixer) {
      return mixer.heads % ranks != 0 ||
             (mixer.key_heads % ranks != 0 && ranks % mixer.key_heads != 0);
    });
  };
  if (const auto mixer = unsplit_by(degrees.tensor()); mixer != mixers.end()) {
    return BadInput("job.parallelism.tensor", mixer->heads, " ", mixer->name, " with ",
                    mixer->key_heads, " key heads do not divide among ", degrees.tensor(),
                    " ranks. Use ",
                    NearestValues(degrees.tensor(), mixer->heads,
                                  [&](int64_t ranks) { return unsplit_by(ranks) == mixers.end(); }),
                    ".");
  }
  int64_t whole = job.sequence_length();
  std::string undivided = absl::StrCat("sequence of ", whole, " tokens");
  for (const MixerHeads& mixer : mixers) {
    if (!mixer.traded) continue;
    const int64_t heads = mixer.heads / degrees.tensor();
    if (whole % degrees.context() == 0) {
      undivided = absl::StrCat(heads, " ", mixer.name, " of a tensor rank, as all_to_all needs");
    }
    whole = std::gcd(whole, heads);
  }
  if (whole % degrees.context() == 0) return absl::OkStatus();
  return BadInput("job.parallelism.context", degrees.context(), " does not divide the ", undivided,
                  ". Use ", NearestDivisors(whole, degrees.context()), ".");
}

void WarnOfIdleRecomputeKeys(const schema::Job& job, Warnings& warnings) {
  if (job.recompute_parts_size() > 0 && !Is(job.recompute(), Recompute::kSelective)) {
    warnings.emplace_back("job.recompute_parts has no effect unless job.recompute is selective.");
  }
  if (job.has_recompute_layers() && !Is(job.recompute(), Recompute::kFull)) {
    warnings.emplace_back("job.recompute_layers has no effect unless job.recompute is full.");
  }
}

absl::Status CheckLayers(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const int64_t layers = job.model().layers();
  const int64_t stages = degrees.pipeline();
  const int64_t chunks = stages * degrees.virtual_stages();
  const auto& given = degrees.layers_per_stage();
  if (!given.empty()) {
    if (given.size() != stages && given.size() != chunks) {
      return BadInput("job.parallelism.layers_per_stage", "it has ", given.size(),
                      " counts. Give one for each of the ", stages, " stages",
                      chunks > stages ? absl::StrCat(" or the ", chunks, " chunks.") : ".");
    }
    const int64_t sum = std::accumulate(given.begin(), given.end(), int64_t{0});
    if (sum != layers) {
      return BadInput("job.parallelism.layers_per_stage", "the counts sum to ", sum,
                      ". Make them sum to the model's ", layers, " layers.");
    }
  }
  const int most = workloads::MostChunks(static_cast<int>(layers));
  if (stages > most) {
    return BadInput("job.parallelism.pipeline", layers, " layers, the embedding and the output ",
                    "layer cannot fill ", stages, " stages. Use ", most, " or fewer.");
  }
  if (chunks > most) {
    return BadInput("job.parallelism.virtual_stages", layers, " layers, the embedding and the ",
                    "output layer cannot fill ", stages, " x ", degrees.virtual_stages(),
                    " chunks. Use ", most / stages, " or fewer.");
  }
  const int64_t hops = layers * degrees.context();
  if (hops > kMostRingHops ||
      static_cast<double>(hops) * static_cast<double>(MicrobatchesOf(job)) > kMostLayerPasses) {
    return BadInput("job", FormatCount(MicrobatchesOf(job)), " microbatches through ", layers,
                    " layers with context ", degrees.context(), " are too many to simulate. ",
                    "Lower one of them.");
  }
  return absl::OkStatus();
}

absl::Status ResolveExpertDegrees(schema::Job& job) {
  schema::Parallelism& degrees = *job.mutable_parallelism();
  const int64_t experts = job.model().experts();
  if (experts == 0) {
    if (degrees.expert() > 1) {
      return BadInput("job.parallelism.expert", "the model has no experts. Use 1.");
    }
    if (!job.has_routing() && !degrees.has_expert_tensor()) return absl::OkStatus();
    return BadInput(job.has_routing() ? "job.routing" : "job.parallelism.expert_tensor",
                    "the model has no experts. Remove it.");
  }
  const int64_t ranks = degrees.tensor() * degrees.context() * degrees.data();
  if (experts % degrees.expert() != 0 || ranks % degrees.expert() != 0) {
    return BadInput("job.parallelism.expert", degrees.expert(), " must divide the ", experts,
                    " experts and the ", ranks, " ranks of a stage. Use ",
                    NearestDivisors(std::gcd(experts, ranks), degrees.expert()), ".");
  }
  const int64_t room = ranks / degrees.expert();
  if (!degrees.has_expert_tensor()) {
    degrees.set_expert_tensor(room % degrees.tensor() == 0 ? degrees.tensor() : 1);
  }
  if (room % degrees.expert_tensor() != 0) {
    return BadInput("job.parallelism.expert_tensor", degrees.expert_tensor(), " x expert ",
                    degrees.expert(), " does not divide the ", ranks, " ranks of a stage. Use ",
                    NearestDivisors(room, degrees.expert_tensor()), ".");
  }
  schema::ExpertRouting& routing = *job.mutable_routing();
  if (!routing.has_imbalance()) routing.set_imbalance(0);
  if (!routing.has_pad()) routing.set_pad(true);
  if (!routing.has_deduplicate()) routing.set_deduplicate(job.framework().deduplicate_tokens());
  return absl::OkStatus();
}

void WarnOfTokenExchange(const schema::Scenario& scenario, Warnings& warnings) {
  const schema::ExpertRouting& routing = scenario.job().routing();
  const schema::Parallelism& degrees = scenario.job().parallelism();
  if (Is(routing.dispatch_precision(), DispatchPrecision::kFp8) && degrees.expert() == 1) {
    warnings.emplace_back(
        "job.routing.dispatch_precision has no effect unless job.parallelism.expert is above 1.");
  }
  if (routing.deduplicate() && routing.has_capacity_factor() && routing.pad() &&
      degrees.expert() > 1) {
    warnings.emplace_back(
        "job.routing.deduplicate has no effect, since full buffers are sent to each expert. Set "
        "job.routing.pad=false to send only tokens.");
  }
}

absl::Status CheckShardGroup(const schema::Parallelism& degrees) {
  if (!degrees.has_shard_group()) return absl::OkStatus();
  if (degrees.zero() == 0) {
    return BadInput("job.parallelism.shard_group", "zero 0 shards nothing. Use zero 1, 2 or 3.");
  }
  const int64_t peers = degrees.context() * degrees.data();
  if (peers % degrees.shard_group() == 0) return absl::OkStatus();
  return BadInput("job.parallelism.shard_group", degrees.shard_group(), " does not divide the ",
                  peers, " data-parallel peers. Use ",
                  NearestDivisors(peers, degrees.shard_group()), ".");
}

}  // namespace

double PeakFlops(const schema::Accelerator& accelerator, const std::string& precision) {
  const auto* field = schema::PeakFlops::descriptor()->FindFieldByName(precision);
  return schema::PeakFlops::GetReflection()->GetDouble(accelerator.peak_flops(), field);
}

AttentionKernels AttentionKernelsOf(const schema::Scenario& scenario) {
  using enum AttentionKernels;
  const auto kernels = ChoiceOf<AttentionKernels>(scenario.job().framework().attention_kernels());
  if (kernels == kFlash2 || kernels == kPortable) return kernels;
  return kernels == kSdpa && IsAmd(scenario) ? kFlash2 : kNative;
}

absl::StatusOr<JobMaker> ResolveModelJob(schema::Scenario& scenario, Warnings& warnings) {
  schema::Job& job = *scenario.mutable_job();
  RETURN_IF_ERROR(ResolveModel(*job.mutable_model()));
  for (const std::string& caveat : job.model().caveats()) {
    warnings.push_back(absl::StrCat("About the model: ", caveat));
  }
  if (!job.has_sequence_length()) {
    job.set_sequence_length(kUsualSequenceLength);
    warnings.push_back(absl::StrCat("job.sequence_length is not set, so it is taken as ",
                                    kUsualSequenceLength, "."));
  }
  if (job.batch_case() == schema::Job::BATCH_NOT_SET) {
    warnings.emplace_back(
        "job.global_batch is not set, so a step has just enough microbatches to "
        "fill the pipeline.");
  }
  WarnOfMissingKernels(scenario, warnings);
  WarnOfIdleRecomputeKeys(job, warnings);
  if (scenario.calibrated() && job.framework().calibrated_on().empty()) {
    warnings.emplace_back(
        "Naming job.framework has replaced the calibration that this scenario extends. Leave the "
        "name out to keep it.");
  }
  if (!job.has_dropout()) job.set_dropout(job.framework().dropout() || !job.flash_attention());
  schema::Parallelism& degrees = *job.mutable_parallelism();
  if (!degrees.has_sequence()) degrees.set_sequence(degrees.tensor() > 1);
  RETURN_IF_ERROR(ResolvePrecision(scenario));
  RETURN_IF_ERROR(CheckHeadsAndSequence(job));
  RETURN_IF_ERROR(ResolveDegrees(scenario, warnings));
  RETURN_IF_ERROR(CheckLayers(job));
  RETURN_IF_ERROR(ResolveExpertDegrees(job));
  RETURN_IF_ERROR(CheckShardGroup(degrees));
  RETURN_IF_ERROR(ResolveSchedule(job));
  RETURN_IF_ERROR(CheckTrainingMethod(scenario, warnings));
  WarnOfTokenExchange(scenario, warnings);
  return JobMaker(MakeModelJob);
}

}  // namespace goodputsim::scenarios
