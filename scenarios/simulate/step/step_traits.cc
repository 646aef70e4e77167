#include "scenarios/simulate/step/step_traits.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/simulate/step/resolve_model_job.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using Traits = schema::StepTraits;

struct Size {
  const char* name;
  int64_t (Traits::*of)() const;
  double doublings;  // That make a distance of 1.
};

constexpr Size kSizes[] = {{"ranks", &Traits::ranks, 5},
                           {"a hidden size", &Traits::hidden, 2},
                           {"a sequence length", &Traits::sequence_length, 4},
                           {"a microbatch", &Traits::micro_batch, 5},
                           {"tensor", &Traits::tensor, 4},
                           {"context", &Traits::context, 4},
                           {"pipeline", &Traits::pipeline, 5},
                           {"expert", &Traits::expert, 5}};
constexpr double kOverheadPerUnit = 0.3;
constexpr double kMinorDifference = 0.5;
constexpr int64_t kWidestFlashHead = 256;

void AddFeatures(const schema::Scenario& scenario, Traits& traits) {
  const schema::Job& job = scenario.job();
  const schema::Model& model = job.model();
  const schema::Parallelism& degrees = job.parallelism();
  const auto note = [&](bool has, const auto&... what) {
    if (has) traits.add_features(absl::StrCat(what...));
  };
  note(job.schedule() != workloads::OneForwardOneBackward().name && degrees.pipeline() > 1, "the ",
       job.schedule(), " schedule");
  note(model.has_latent_attention(), "latent attention");
  note(model.sliding_window() > 0 && model.sliding_window() < job.sequence_length(),
       "sliding windows");
  note(model.has_attention_chunk() && model.attention_chunk() < job.sequence_length(),
       "chunked attention");
  note((model.sliding_window() > 0 || model.has_attention_chunk()) && degrees.context() > 1,
       "windows or chunks across context ranks, which are taken to exchange all keys");
  note(model.has_sparse_attention(), "sparse attention");
  note(model.has_mamba(), "Mamba-2 layers");
  note(model.has_linear_attention(), "linear attention");
  note(model.has_expert_latent(), "latent experts");
  note(model.has_layer_embedding(), "an embedding in each layer");
  note(model.prediction_layers() > 0, "multi-token prediction");
  note(!model.has_latent_attention() &&
           std::max(model.head_dim(), model.full_attention().head_dim()) > kWidestFlashHead,
       "heads too wide for the usual flash kernels");
  note(job.routing().imbalance() > 0, "uneven routing");
  note(job.overlap().expert() && degrees.expert() > 1, "overlapped expert traffic");
  note(degrees.has_shard_group(), "HSDP");
  note(job.has_compression(), "gradient compression");
  note(job.has_lora(), "LoRA");
  note(Is(job.optimizer(), OptimizerKind::kMuon), "Muon");
  note(job.offload_size() > 0, "offload");
  note(job.flash_attention() &&
           Is(job.framework().attention_kernels(), AttentionKernels::kFlash3) &&
           traits.architecture() == "hopper",
       "flash3, which is priced as cudnn");
  note(scenario.cluster().nic().transport().has_host_limit() && scenario.cluster().nodes() > 1,
       "a network that its hosts limit");
  note(scenario.cluster().sites().count() > 1, "training across sites");
  note(ChoiceOf<sim::Congestion::Model>(scenario.cluster().fabric().congestion()) !=
           sim::Congestion::Model::kNone,
       "congestion under ", scenario.cluster().fabric().congestion());
}

// The two 16-bit formats cost the same.
std::string FormatOf(const Traits& traits) {
  return Is(traits.precision(), Precision::kFp16) ? WordFor(Precision::kBf16) : traits.precision();
}

bool Has(const Traits& traits, const std::string& feature) {
  return std::ranges::count(traits.features(), feature) > 0;
}

}  // namespace

schema::StepTraits TraitsOf(const schema::Scenario& resolved, const schema::StepResult& step) {
  const schema::Job& job = resolved.job();
  const schema::Parallelism& degrees = job.parallelism();
  Traits traits;
  traits.set_accelerator(resolved.cluster().accelerator().name());
  traits.set_architecture(resolved.cluster().accelerator().architecture());
  traits.set_framework(job.framework().name());
  traits.set_precision(job.precision());
  traits.set_attention(job.flash_attention() ? WordFor(AttentionKernelsOf(resolved)) : "plain");
  traits.set_ranks(LayoutOf(job).ranks());
  traits.set_hidden(job.model().hidden());
  traits.set_experts(job.model().experts());
  traits.set_sequence_length(job.sequence_length());
  traits.set_micro_batch(job.micro_batch());
  traits.set_tensor(degrees.tensor());
  traits.set_context(degrees.context());
  traits.set_pipeline(degrees.pipeline());
  traits.set_expert(degrees.expert());
  traits.set_zero(degrees.zero());
  const double kernels_s = step.breakdown_s().compute() + step.breakdown_s().recompute();
  traits.set_overhead(RoundToDigits(std::clamp(1 - kernels_s / step.time_s(), 0.0, 1.0), 4));
  traits.set_mfu(RoundToDigits(step.mfu(), 4));
  AddFeatures(resolved, traits);
  return traits;
}

double DistanceBetween(const Traits& a, const Traits& b) {
  double squares = 0;
  const auto add = [&](double difference) { squares += difference * difference; };
  add(a.architecture() != b.architecture() ? 1 : 0);
  add(a.framework() != b.framework() ? 1 : 0);
  add((a.experts() > 0) != (b.experts() > 0) ? 1 : 0);
  add(a.accelerator() != b.accelerator() ? kMinorDifference : 0);
  add(a.attention() != b.attention() ? kMinorDifference : 0);
  add(FormatOf(a) != FormatOf(b) ? kMinorDifference : 0);
  add((a.zero() == 3) != (b.zero() == 3) ? kMinorDifference : 0);
  for (const std::string& feature : a.features()) add(Has(b, feature) ? 0 : kMinorDifference);
  for (const std::string& feature : b.features()) add(Has(a, feature) ? 0 : kMinorDifference);
  for (const Size& size : kSizes) {
    add(std::log2(static_cast<double>((a.*size.of)()) / static_cast<double>((b.*size.of)())) /
        size.doublings);
  }
  add((a.overhead() - b.overhead()) / kOverheadPerUnit);
  add(std::log(a.mfu() / b.mfu()));
  return std::sqrt(squares);
}

std::vector<std::string> UncoveredTraits(const Traits& step, const schema::StepFit& measured) {
  std::vector<std::string> found;
  const auto unless = [&](const auto& covers, const auto&... what) {
    const bool covered =
        std::ranges::any_of(measured.runs(), covers, &schema::StepFit::Run::traits);
    if (!covered) found.push_back(absl::StrCat(what...));
    return covered;
  };
  const std::string framework = step.framework().empty() ? "this framework" : step.framework();
  if (unless([&](const Traits& run) { return run.accelerator() == step.accelerator(); },
             step.accelerator().empty() ? "this accelerator" : step.accelerator())) {
    unless(
        [&](const Traits& run) {
          return run.framework() == step.framework() && run.architecture() == step.architecture();
        },
        framework, " on ", step.accelerator());
  }
  unless([&](const Traits& run) { return FormatOf(run) == FormatOf(step); }, step.precision());
  if (step.experts() > 0) {
    const int64_t own_experts = step.experts() / step.expert();
    unless([&](const Traits& run) { return run.framework() == framework && run.experts() > 0; },
           "experts under ", framework);
    unless([&](const Traits& run) { return run.experts() / run.expert() >= own_experts; },
           FormatCount(own_experts), " experts on a rank");
  }
  for (const std::string& feature : step.features()) {
    unless([&](const Traits& run) { return Has(run, feature); }, feature);
  }
  for (const Size& size : kSizes) {
    const int64_t own = (step.*size.of)();
    unless([&](const Traits& run) { return (run.*size.of)() >= own; }, size.name, " as high as ",
           FormatCount(own));
    unless([&](const Traits& run) { return (run.*size.of)() <= own; }, size.name, " as low as ",
           FormatCount(own));
  }
  return found;
}

}  // namespace goodputsim::scenarios
