// The flags of `vllm bench serve` and SGLang's bench_serving, which share an origin, and of AIPerf
// and GenAI-Perf.
#include "scenarios/formats/serving_commands/serving_command.h"

namespace goodputsim::scenarios {
namespace {

// clang-format off
constexpr FlagGroup kBenchServeGroups[] = {
    {kModelled, "",
     "dataset-name num-prompts request-rate burstiness max-concurrency random-input-len "
     "random-output-len output-len sharegpt-output-len random-range-ratio random-prefix-len "
     "ignore-eos goodput gsp-num-groups gsp-prompts-per-group gsp-system-prompt-len "
     "gsp-question-len gsp-output-len"},
    {"time", "see serving.load",
     "ramp-up-strategy probe-request-rate self-timed use-trace-timestamps use-beam-search logprobs "
     "lora-modules lora-name disable-ignore-eos disable-stream apply-chat-template extra-body "
     "extra-request-body gsp-range-ratio=1 gsp-num-turns=1 random-batch-size=1"},
    {kHarmless, "",
     "backend base-url host port endpoint endpoint-type header insecure model served-model-name "
     "tokenizer tokenizer-mode trust-remote-code skip-tokenizer-init tokenize-prompt seed "
     "dataset-path download-path random-ids sharegpt-context-len no-oversample label disable-tqdm "
     "num-warmups warmup-requests flush-cache profile save-result save-detailed append-result "
     "metadata result-dir result-filename output-file output-details percentile-metrics "
     "metric-percentiles request-id-prefix temperature top-p top-k min-p frequency-penalty "
     "presence-penalty repetition-penalty ramp-up-start-rps ramp-up-end-rps "
     "ready-check-timeout-sec plot-timeline plot-dataset-stats pd-separated"},
};

constexpr absl::string_view kBenchServeAliases = "input-len=random-input-len";

constexpr FlagGroup kAiPerfGroups[] = {
    {kModelled, "",
     "concurrency request-rate request-rate-mode request-count benchmark-duration isl isl-stddev "
     "osl osl-stddev num-prefix-prompts prefix-prompt-length num-dataset-entries extra-inputs "
     "goodput input-file"},
    {"time", "see serving.load",
     "custom-dataset-type=mooncake_trace public-dataset sequence-distribution "
     "conversation-turn-mean=1 session-turns-mean=1 request-cancellation-rate batch-size=1 "
     "fixed-schedule-start-offset fixed-schedule-end-offset isl-block-size=512 "
     "measurement-interval user-centric-rate"},
    {kHarmless, "",
     "model model-selection-strategy url endpoint endpoint-type backend service-kind streaming "
     "api-key header request-timeout-seconds tokenizer tokenizer-revision "
     "tokenizer-trust-remote-code random-seed artifact-dir output-artifact-dir profile-export-file "
     "generate-plots warmup-request-count num-warmup-requests benchmark-grace-period "
     "stability-percentage fixed-schedule fixed-schedule-auto-offset log-level verbose "
     "extra-verbose ui ui-type workers-max max-workers max-threads record-processors "
     "record-processor-service-count"},
};

constexpr absl::string_view kAiPerfAliases =
    "m=model model-names=model u=url h=header v=verbose vv=extra-verbose b=batch-size "
    "custom-endpoint=endpoint num-requests=request-count arrival-pattern=request-rate-mode "
    "prompt-input-tokens-mean=isl synthetic-input-tokens-mean=isl "
    "prompt-input-tokens-stddev=isl-stddev synthetic-input-tokens-stddev=isl-stddev "
    "prompt-output-tokens-mean=osl output-tokens-mean=osl prompt-output-tokens-stddev=osl-stddev "
    "output-tokens-stddev=osl-stddev prompt-prefix-pool-size=num-prefix-prompts "
    "prefix-prompt-pool-size=num-prefix-prompts prompt-prefix-length=prefix-prompt-length "
    "num-prompts=num-dataset-entries";
// clang-format on

}  // namespace

const ServingDialect& BenchmarkDialect(ServingTool tool) {
  static const auto* const kBenchServe =
      new ServingDialect{FlagTable(kBenchServeGroups), kBenchServeAliases};
  static const auto* const kAiPerf = new ServingDialect{FlagTable(kAiPerfGroups), kAiPerfAliases};
  return tool == ServingTool::kAiPerf ? *kAiPerf : *kBenchServe;
}

}  // namespace goodputsim::scenarios
