#include "scenarios/calibrate/serving/benchmark_checks.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/calibrate/serving/replayed_run.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/preset_names.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"
#include "workloads/models/transformer.h"

namespace goodputsim::scenarios {
namespace {

// Failed requests took a part of the service that the file does not record.
constexpr double kMostFailedShare = 0.05;
constexpr int64_t kMostClients = 20'000;

// Says each thing once, however many runs it is true of.
class RemarksOnRuns {
 public:
  void Add(const ServingBenchmark& run, const std::string& remark) {
    auto same = std::ranges::find(remarks_, remark, &Remark::text);
    if (same == remarks_.end()) same = remarks_.insert(same, {remark, run.place});
    ++same->runs;
  }

  Warnings Sentences(absl::string_view lead) const {
    Warnings sentences;
    for (const Remark& remark : remarks_) {
      sentences.push_back(absl::StrCat(
          remark.place, remark.runs > 1 ? " and " + FormatCount(remark.runs - 1) + " more" : "",
          ": ", lead, remark.text, "."));
    }
    return sentences;
  }

 private:
  struct Remark {
    std::string text;
    std::string place;
    int64_t runs = 0;
  };
  std::vector<Remark> remarks_;
};

// The preset, or "" for a name that only tells a protocol.
std::string EngineNamedBy(absl::string_view name) {
  const std::string words = NormaliseName(name);
  if (absl::StrContains(words, "trt") || absl::StrContains(words, "tensorrt"))
    return "tensorrt_llm";
  for (const char* engine : {"vllm", "sglang", "lmdeploy", "tgi"}) {
    if (absl::StrContains(words, engine)) return engine;
  }
  return "";
}

bool NamesOtherEngine(const ServingBenchmark& run, const schema::Serving& serving) {
  const std::string named = EngineNamedBy(run.backend);
  const std::string own = EngineNamedBy(serving.engine().name());
  return !named.empty() && !own.empty() && named != own;
}

bool NamesOtherAccelerator(const ServingBenchmark& run, const std::string& own) {
  const std::string device = absl::AsciiStrToLower(run.accelerator);
  // It may be a count, or follow one: "8xH100".
  return std::ranges::any_of(device, absl::ascii_isalpha) &&
         FindInCatalog("accelerator", own) != nullptr && !NamesModelOf(device, own) &&
         !NamesModelOf(device.substr(device.find('x') + 1), own);
}

// Of a path, the last part that may be the model's own name.
std::string ModelNameIn(absl::string_view path) {
  path = absl::StripSuffix(path.substr(0, path.find("/snapshots/")), "/");
  return absl::AsciiStrToLower(path.substr(path.rfind('/') + 1));
}

// "Qwen3-0.6B" gives 0.6e9. A name gives all parameters, or the active ones, roughly.
bool NamesOtherSize(const std::string& name, const workloads::Transformer& model) {
  bool named = false;
  for (absl::string_view word : absl::StrSplit(name, absl::ByAnyChar("-_ :"))) {
    double billions = 0;
    if (!absl::ConsumeSuffix(&word, "b") || !absl::SimpleAtod(word, &billions)) continue;
    named = true;
    for (const double own : {workloads::Parameters(model), workloads::ActiveParameters(model)}) {
      if (std::abs(std::log(billions * 1e9 / own)) < 0.3) return false;
    }
  }
  return named;
}

bool NamesOtherFamily(const std::string& name, const std::string& own) {
  bool named = false;
  bool own_named = false;
  for (const char* family :
       {"llama", "qwen", "mixtral", "mistral", "deepseek", "gemma", "gpt", "kimi", "glm", "phi"}) {
    const bool in_name = absl::StrContains(name, family);
    const bool in_own = absl::StrContains(own, family);
    if (in_name && in_own) return false;
    named = named || in_name;
    own_named = own_named || in_own;
  }
  return named && own_named;
}

// Those that every token meets. The embeddings are only looked up.
double ParametersOfToken(const workloads::Transformer& model) {
  return workloads::ActiveParameters(model) - 2.0 * model.vocab * model.hidden;
}

double LeastTpotSeconds(const ResolvedService& service) {
  const workloads::Deployment& deployment = service.pools[0].deployment;
  return ParametersOfToken(deployment.model) * deployment.weight_bytes /
         (service.scenario.cluster().accelerator().memory_bandwidth() *
          deployment.layout.stage_size() * (1 + deployment.rules.draft_tokens));
}

double LeastTtftSeconds(const ResolvedService& service, double input_tokens) {
  const workloads::Deployment& deployment = service.pools.back().deployment;
  return 2 * ParametersOfToken(deployment.model) * input_tokens /
         (deployment.accelerator.peak(deployment.precision) * deployment.layout.size());
}

// "" if the run may be of this service.
std::string OtherServiceOf(const ServingBenchmark& run, const ResolvedService& service) {
  const std::string& accelerator = service.scenario.cluster().accelerator().name();
  const workloads::Transformer& model = service.pools[0].deployment.model;
  if (NamesOtherAccelerator(run, accelerator)) {
    return absl::StrCat("it ran on ", Excerpt(run.accelerator), ", and cluster.accelerator is ",
                        accelerator, ". Correct the one that is wrong");
  }
  if (!run.backend_is_default && NamesOtherEngine(run, service.serving())) {
    return absl::StrCat("its backend is ", Excerpt(run.backend), ", and serving.engine is ",
                        service.serving().engine().name(), ". Correct the one that is wrong");
  }
  if (NamesOtherSize(ModelNameIn(run.model), model)) {
    return absl::StrCat("its model is ", Excerpt(run.model), ", and serving.model has ",
                        FormatLargeCount(workloads::Parameters(model)),
                        " parameters. Correct the one that is wrong");
  }
  if (run.speculates && !service.serving().has_speculation())
    return "it used speculative decoding. Give serving.speculation";
  return "";
}

// "" if the run's load can be simulated.
std::string ObstacleOf(const ServingBenchmark& run, const ResolvedService& service) {
  if (!run.obstacle.empty()) return run.obstacle;
  const auto sent = static_cast<double>(run.completed + run.failed);
  if (static_cast<double>(run.failed) > kMostFailedShare * sent) {
    return absl::StrCat(FormatPercent(static_cast<double>(run.failed) / sent),
                        " of its requests failed. Measure at a load that the service holds");
  }
  if (PaceOf(run) == Pace::kBoth) {
    return "both its rate and its limit on concurrency held requests back. Measure with only one "
           "of them";
  }
  if (LoadOf(run).concurrency() > kMostClients) {
    return absl::StrCat("it has more than the limit of ", FormatCount(kMostClients),
                        " requests in flight. Measure with --max-concurrency");
  }
  if (run.shares_prefixes && service.serving().prefix_cache()) {
    return "its prompts share prefixes, and the file does not say how many were cached. Measure "
           "with prompts that share none";
  }
  return "";
}

void RemarkOnNames(const ServingBenchmark& run, const schema::Serving& serving,
                   RemarksOnRuns& remarks) {
  const std::string name = ModelNameIn(run.model);
  if (NamesOtherEngine(run, serving)) {
    remarks.Add(run, absl::StrCat("its backend is vllm, which may be just the tool's default. It ",
                                  "is taken as a run of ", serving.engine().name()));
  }
  if (NamesOtherFamily(name, absl::AsciiStrToLower(serving.model().name()))) {
    remarks.Add(run, absl::StrCat("its model is ", Excerpt(run.model), ", and serving.model is ",
                                  serving.model().name(), ". The fit absorbs what differs"));
  }
  for (const char* precision : {"fp4", "int4", "fp8", "int8", "bf16"}) {
    if (!absl::StrContains(name, precision)) continue;
    if (serving.precision() == precision) return;
    remarks.Add(run,
                absl::StrCat("its model is ", Excerpt(run.model), ", but serving.precision is ",
                             serving.precision(), ". Set it to ", precision, " if that ran"));
    return;
  }
}

void RemarkOnLoad(const ServingBenchmark& run, RemarksOnRuns& remarks) {
  if (run.failed > 0) remarks.Add(run, "some requests failed, and only the others are simulated");
  if (run.empty_answers > 0) {
    remarks.Add(run,
                "some answers were empty. Each is simulated with one token, and its TTFT of 0 is "
                "taken out of the mean. Measure with --ignore-eos");
  }
  if (IsOverloaded(run)) {
    remarks.Add(run,
                "requests came faster than they were served, so TTFT is mostly a growing queue and "
                "is not fitted");
  } else if (run.rate_per_s > 0 && PaceOf(run) == Pace::kClients) {
    remarks.Add(run,
                "the limit on concurrency set the pace, not the rate. It is simulated as clients, "
                "and TTFT is not fitted");
  }
  if (run.requests.empty() && !run.output.stddev) {
    remarks.Add(run,
                "the answers differ in length, and the file gives only their mean, so a spread is "
                "assumed. vLLM's --save-detailed and SGLang's --output-details list them");
  }
}

}  // namespace

absl::StatusOr<std::vector<ServingBenchmark>> SelectBenchmarks(
    std::span<const ServingBenchmark> runs, const ResolvedService& service, Warnings& warnings) {
  std::vector<ServingBenchmark> selected;
  RemarksOnRuns left_out;
  RemarksOnRuns remarks;
  for (const ServingBenchmark& run : runs) {
    std::string reason = OtherServiceOf(run, service);
    if (reason.empty()) reason = ObstacleOf(run, service);
    if (reason.empty() && run.output.mean >= 2 && run.tpot_s < LeastTpotSeconds(service)) {
      return BadInput("", run.place, ": a token took ", FormatSeconds(run.tpot_s), ", but reading ",
                      "the scenario's weights at the full memory bandwidth takes ",
                      FormatSeconds(LeastTpotSeconds(service)),
                      ". Check serving.model, precision, ",
                      "parallelism and speculation, and cluster.accelerator.");
    }
    if (reason.empty() && run.ttft_s < LeastTtftSeconds(service, run.input.mean)) {
      reason =
          "first tokens came sooner than the scenario's accelerators could compute the prompts. "
          "If the prefix cache held them from an earlier run, measure with another seed";
    }
    if (!reason.empty()) {
      left_out.Add(run, reason);
      continue;
    }
    RemarkOnNames(run, service.serving(), remarks);
    RemarkOnLoad(run, remarks);
    selected.push_back(run);
  }
  if (selected.empty()) return BadInput("", left_out.Sentences("no run can be fitted: ").at(0));
  for (const Warnings& more : {left_out.Sentences("left out, as "), remarks.Sentences("")})
    warnings.insert(warnings.end(), more.begin(), more.end());
  return selected;
}

}  // namespace goodputsim::scenarios
