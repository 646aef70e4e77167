#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/load.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/step/resolve_model_job.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

absl::Status ResolveServedModel(schema::Model& model, Warnings& warnings) {
  const auto moved = [](absl::string_view text) {
    return absl::StrReplaceAll(text, {{"job.model", "serving.model"}});
  };
  for (const std::string& caveat : model.caveats()) {
    // A service drafts only as serving.speculation says.
    if (!absl::StrContains(caveat, "prediction_layers")) warnings.push_back(moved(caveat));
  }
  const absl::Status status = ResolveModel(model);
  return status.ok() ? status : BadInput(moved(KeyOf(status)), moved(status.message()));
}

absl::Status ResolveFormats(const schema::Accelerator& accelerator, schema::Serving& serving,
                            Warnings& warnings) {
  const schema::PeakFlops& peak = accelerator.peak_flops();
  if (!accelerator.has_memory() || !accelerator.has_memory_bandwidth() ||
      peak.bf16() + peak.fp16() == 0) {
    return BadInput("cluster.accelerator", "a model needs the accelerator's memory, ",
                    "memory_bandwidth and peak_flops.bf16. Give them, or start from a preset with ",
                    "`extends`.");
  }
  const std::string& wide = WordFor(peak.bf16() > 0 ? NumberFormat::kBf16 : NumberFormat::kFp16);
  if (!serving.has_precision() && serving.model().has_config_keys()) {
    warnings.push_back(
        absl::StrCat("The weights are taken as ", wide,
                     ", whatever quantisation the config.json names. Set serving.precision."));
  }
  if (!serving.has_precision()) serving.set_precision(wide);
  if (!serving.has_kv_precision()) serving.set_kv_precision(wide);
  if (FindChoice<Precision>(serving.precision()) &&
      PeakFlops(accelerator, serving.precision()) == 0) {
    warnings.push_back(absl::StrCat(
        accelerator.has_name() ? accelerator.name() : "The accelerator", " has no matmuls in ",
        serving.precision(), ", so the weights are stored in it and computed in ", wide, "."));
  }
  return absl::OkStatus();
}

// Where nothing was measured, those of the nearest architecture.
absl::Status ResolveKernels(const std::string& architecture, schema::Serving& serving) {
  const std::string preset = FindInCatalog("serving_kernels", architecture) != nullptr
                                 ? architecture
                             : architecture.starts_with("cdna") ? "cdna3"
                                                                : "hopper";
  ASSIGN_OR_RETURN(auto kernels, ParseSection<schema::ServingKernels>(preset, "serving_kernels"));
  kernels.MergeFrom(serving.kernels());
  *serving.mutable_kernels() = std::move(kernels);
  return absl::OkStatus();
}

// Nobody would start an engine that refuses or starves the very prompts that it is meant for.
void RaiseToLongestPrompt(schema::Serving& serving, Warnings& warnings) {
  constexpr int64_t kMostRaisedTokens = 131'072;
  const schema::TokenCount& input = serving.load().input_tokens();
  const int64_t longest = (input.has_max() ? input.max() : static_cast<int64_t>(input.mean())) +
                          serving.max_batch() * (1 + serving.speculation().draft_tokens());
  if (serving.engine().chunked_prefill() || longest <= serving.max_batch_tokens() ||
      longest > kMostRaisedTokens) {
    return;
  }
  warnings.push_back(
      absl::StrCat("Without chunked prefill a prompt must fit in a step beside the batch, so ",
                   "serving.max_batch_tokens is ", FormatCount(longest),
                   ", and not the engine's usual ", FormatCount(serving.max_batch_tokens()), "."));
  serving.set_max_batch_tokens(longest);
}

absl::Status ResolveLimits(const schema::Accelerator& accelerator, schema::Serving& serving,
                           Warnings& warnings) {
  const schema::ServingEngine& engine = serving.engine();
  const auto match = std::ranges::find_if(engine.limits(), [&](const schema::EngineLimits& limits) {
    return (!limits.has_architecture() || limits.architecture() == accelerator.architecture()) &&
           (!limits.has_memory_below() || accelerator.memory() < limits.memory_below());
  });
  const schema::EngineLimits limits =
      match == engine.limits().end() ? schema::EngineLimits() : *match;
  if (!serving.has_max_batch())
    serving.set_max_batch(limits.has_max_batch() ? limits.max_batch() : engine.max_batch());
  if (!serving.has_max_batch_tokens()) {
    serving.set_max_batch_tokens(limits.has_max_batch_tokens() ? limits.max_batch_tokens()
                                                               : engine.max_batch_tokens());
    RaiseToLongestPrompt(serving, warnings);
  }
  if (!serving.has_memory_fraction() && engine.has_memory_fraction())
    serving.set_memory_fraction(engine.memory_fraction());

  if (!std::has_single_bit(static_cast<uint64_t>(engine.block_tokens()))) {
    return BadInput("serving.engine.block_tokens", engine.block_tokens(),
                    " is not a power of two. Use ",
                    std::bit_floor(static_cast<uint64_t>(engine.block_tokens())), ".");
  }
  if (serving.max_batch_tokens() <= serving.speculation().draft_tokens()) {
    return BadInput("serving.max_batch_tokens", "a step must hold a token and its ",
                    serving.speculation().draft_tokens(), " drafts. Raise it.");
  }
  if (!serving.has_prefill()) return absl::OkStatus();
  schema::PrefillPool& prefill = *serving.mutable_prefill();
  if (!prefill.has_parallelism()) *prefill.mutable_parallelism() = serving.parallelism();
  if (!prefill.has_max_batch_tokens()) prefill.set_max_batch_tokens(serving.max_batch_tokens());
  return absl::OkStatus();
}

absl::Status ResolveSynthetic(schema::Serving& serving) {
  const bool batches = serving.synthetic().has_per_request();
  if (!serving.has_max_batch()) serving.set_max_batch(batches ? serving.engine().max_batch() : 1);
  if (batches || serving.max_batch() == 1) return absl::OkStatus();
  return BadInput("serving.max_batch", "a synthetic service takes one request at a time. Remove ",
                  "it, or give the cost of a batch with serving.synthetic.per_request.");
}

void ResolveRequestRules(schema::Serving& serving, Warnings& warnings) {
  const schema::Model& model = serving.model();
  if (!serving.has_max_request_tokens() && model.learned_positions() > 1)
    serving.set_max_request_tokens(model.learned_positions());
  const bool recurrent = model.has_mamba() || model.has_linear_attention();
  if (!serving.has_prefix_cache()) serving.set_prefix_cache(!recurrent);
  if (!recurrent || !(serving.load().has_shared_prefix() || serving.load().has_trace())) return;
  warnings.emplace_back(serving.prefix_cache()
                            ? "A prefix of a model with recurrent layers needs its state saved. "
                              "That memory is not counted, so the hits are too many."
                            : "No prefixes are cached, since a model with recurrent layers would "
                              "need their states saved.");
}

void WarnOfMisplacedCalibration(const schema::Scenario& scenario, Warnings& warnings) {
  const auto& fitted_on = scenario.serving().engine().calibrated_on();
  if (scenario.calibrated() && fitted_on.empty()) {
    warnings.emplace_back(
        "Naming serving.engine has replaced the calibration that this scenario extends. Leave the "
        "name out to keep it.");
  }
  if (!fitted_on.empty() &&
      std::ranges::count(fitted_on, scenario.cluster().accelerator().name()) == 0) {
    warnings.push_back(absl::StrCat(
        "serving.engine.costs were fitted on ", absl::StrJoin(fitted_on, ", "),
        ", not on this accelerator. Calibrate again, or name serving.engine to drop them."));
  }
}

}  // namespace

absl::Status ResolveEngine(schema::Scenario& scenario, Warnings& warnings) {
  schema::Serving& serving = *scenario.mutable_serving();
  if (serving.has_synthetic()) return ResolveSynthetic(serving);
  const schema::Accelerator& accelerator = scenario.cluster().accelerator();
  WarnOfMisplacedCalibration(scenario, warnings);
  RETURN_IF_ERROR(ResolveServedModel(*serving.mutable_model(), warnings));
  RETURN_IF_ERROR(ResolveFormats(accelerator, serving, warnings));
  RETURN_IF_ERROR(ResolveKernels(accelerator.architecture(), serving));
  ResolveRequestRules(serving, warnings);
  return ResolveLimits(accelerator, serving, warnings);
}

}  // namespace goodputsim::scenarios
