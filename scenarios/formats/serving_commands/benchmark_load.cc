// The load that a benchmark client sends. Each tool has its own defaults, and its own meaning of
// --random-range-ratio r for a length L: vLLM draws from L(1 - r) to L(1 + r), SGLang from rL to L.
//
// Of a rate and a concurrency together, the rate is taken if it is the smaller number, and the
// other is reported.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/file_source.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

using CountReading = FlagReader::Reading<int64_t>;

constexpr char kInputKey[] = "serving.load.input_tokens";
constexpr char kOutputKey[] = "serving.load.output_tokens";

class BenchmarkReader {
 public:
  BenchmarkReader(ServingTool tool, FlagReader& flags, Draft& draft)
      : tool_(tool), flags_(flags), draft_(draft) {}

  void ReadVllmOrSglang() {
    const std::string dataset =
        flags_.Word({"--dataset-name"}, tool_ == ServingTool::kVllmBench ? "random" : "sharegpt");
    const bool grouped = dataset == "generated-shared-prefix";
    CountReading requests = CountOrDefault({"--num-prompts"}, 1000);
    if (grouped) {
      requests = {"--gsp-num-groups x --gsp-prompts-per-group",
                  SaturatedProduct({flags_.CountOr({"--gsp-num-groups"}, 64),
                                    flags_.CountOr({"--gsp-prompts-per-group"}, 16)})};
    }
    const bool paced = ReadArrivals("--max-concurrency", requests, requests);
    if (paced) ReadGammaShape("--burstiness");
    if (grouped) {
      ReadSharedPrefixGroups();
    } else if (dataset == "random" || dataset == "random-ids") {
      ReadRandomLengths();
    } else {
      const std::string why = absl::StrCat("it depends on the data set ", Excerpt(dataset));
      draft_.FillIn(kInputKey, why);
      draft_.FillIn(kOutputKey, why);
      WriteCount(kOutputKey, flags_.Count({"--output-len", "--sharegpt-output-len"}), draft_);
    }
    if (tool_ != ServingTool::kSglangBench && !flags_.Has("--ignore-eos")) {
      flags_.NotModelled("--ignore-eos", "time", "no answer ends early");
    }
  }

  void ReadAiPerf(const ImportRequest& request) {
    const CountReading requests = flags_.Count({"--request-count"});
    if (flags_.Has("--input-file")) return ReadInputFile(request);
    const bool paced = ReadArrivals("--concurrency", requests, {"the default of --concurrency", 1});
    if (paced) ReadAiPerfPace(requests.given());
    if (!paced && flags_.Has("--benchmark-duration")) {
      flags_.NotModelled("--benchmark-duration", "time", "see serving.load.requests");
    }
    const int64_t prefixes = flags_.CountOr({"--num-prefix-prompts"}, 0, 0);
    const int64_t prefix = prefixes > 0 ? flags_.CountOr({"--prefix-prompt-length"}, 0, 0) : 0;
    WriteNormal(kInputKey, CountOrDefault({"--isl"}, 550), "--isl-stddev", prefix);
    WriteNormal(kOutputKey, flags_.Count({"--osl"}), "--osl-stddev", 0);
    WritePrefix(prefix, prefixes, "--prefix-prompt-length");
    if (!absl::StrContains(AllValuesOf("--extra-inputs"), "ignore_eos")) {
      draft_.NotModelled("no ignore_eos in --extra-inputs", "time", "no answer ends early");
    }
    if (requests.value > flags_.CountOr({"--num-dataset-entries"}, 100) &&
        draft_.Find("serving.prefix_cache") != "false") {
      draft_.NotModelled("more requests than --num-dataset-entries", "time",
                         "no prompt comes twice, so none is found whole in the cache");
    }
  }

  // "ttft:500 tpot:50", in milliseconds.
  void ReadLimits() {
    constexpr std::pair<absl::string_view, const char*> kLimits[] = {
        {"ttft", "ttft"},    {"time_to_first_token", "ttft"}, {"tpot", "tpot"},
        {"e2el", "latency"}, {"inter_token_latency", "tpot"}, {"request_latency", "latency"}};
    for (const std::string& limit : flags_.List({"--goodput"})) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(limit, ':');
      const auto* known = std::ranges::find_if(
          kLimits, [&](const auto& each) { return each.first == parts.first; });
      const absl::StatusOr<double> ms = ParseNumber(parts.second);
      if (known != std::end(kLimits) && ms.ok()) {
        draft_.Set(absl::StrCat("serving.slo.", known->second), WriteNumber(*ms) + " ms",
                   "--goodput");
      } else {
        draft_.Unresolved(absl::StrCat("--goodput ", Excerpt(limit), " was left out"));
      }
    }
  }

 private:
  CountReading CountOrDefault(FlagReader::Names names, int64_t fallback) {
    const CountReading count = flags_.Count(names);
    return count.given() ? count
                         : CountReading{absl::StrCat("the default of ", *names.begin()), fallback};
  }

  std::string AllValuesOf(absl::string_view name) {
    flags_.Find({name}, std::string::npos);
    std::string all;
    for (const LaunchFlag& flag : flags_.launch().flags) {
      if (flag.name == name) absl::StrAppend(&all, absl::StrJoin(flag.values, " "), " ");
    }
    return all;
  }

  // True if they come at a rate. `unlimited` is the number of clients if nothing else is said.
  bool ReadArrivals(absl::string_view clients_flag, const CountReading& requests,
                    const CountReading& unlimited) {
    const std::string text = flags_.Text({"--request-rate"}).value.value_or("");
    FlagReader::Reading<double> rate = flags_.Number({"--request-rate"});
    if (absl::StartsWithIgnoreCase(text, "inf")) rate = {};
    CountReading clients = flags_.Count({clients_flag});
    // Of both, the clients are taken to be the limit if the rate would use them up in a second.
    const bool paced = rate.given() && !(clients.value && rate.value >= clients.value);
    if (paced && rate.value) {
      draft_.Set("serving.load.rate", WriteNumber(*rate.value) + "/s", rate.flag);
    } else if (paced) {
      draft_.FillIn("serving.load.rate", rate.problem);
    }
    if (rate.given() && clients.given()) {
      flags_.NotModelled(paced ? clients_flag : "--request-rate", "time",
                         "a load has a rate or a number of clients, not both");
    }
    if (!clients.given() || (requests.value && clients.value > requests.value)) {
      clients = clients.given() ? requests : unlimited;
    }
    if (!paced) WriteCount("serving.load.concurrency", clients, draft_);
    WriteCount("serving.load.requests", requests, draft_);
    return paced;
  }

  // The gaps of a gamma process of shape k deviate by 1 / sqrt(k) of their mean.
  void ReadGammaShape(absl::string_view name) {
    const std::string key = "serving.load.burstiness";
    const FlagReader::Reading<double> shape = flags_.Number({name});
    if (flags_.Text({name}).value == "inf") return draft_.Set(key, 0, shape.flag);
    if (shape.value > 0) {
      draft_.Set(key, WriteNumber(RoundToDigits(1 / std::sqrt(*shape.value), 6)),
                 absl::StrCat("1 / sqrt(", name, ")"));
    } else if (shape.given()) {
      draft_.FillIn(key, shape.value ? shape.flag + " is not above 0" : shape.problem);
    }
  }

  void ReadAiPerfPace(bool counted) {
    const std::string pattern = flags_.Word({"--request-rate-mode"}, "poisson");
    if (pattern == "constant") {
      draft_.Set("serving.load.burstiness", 0, "--request-rate-mode");
    } else if (pattern != "poisson") {
      flags_.NotModelled("--request-rate-mode", "time", "see serving.load.burstiness");
    }
    const FlagReader::Reading<double> seconds = flags_.Number({"--benchmark-duration"});
    if (seconds.value && !counted) {
      draft_.Set("serving.load.duration", WriteNumber(*seconds.value) + " s", seconds.flag);
    } else if (seconds.given()) {
      flags_.NotModelled(seconds.flag, "time", "see serving.load.requests");
    }
  }

  void ReadInputFile(const ImportRequest& request) {
    const std::string key = "serving.load.trace";
    const FlagReader::Reading<std::string> path = flags_.Text({"--input-file"});
    if (!path.value) return draft_.FillIn(key, path.problem);
    const std::filesystem::path given(*path.value);
    const std::filesystem::path folder = std::filesystem::path(request.script.name).parent_path();
    for (const auto& file : {given, folder / given.relative_path(), folder / given.filename()}) {
      if (std::error_code error; Files().IsFile(file.string())) {
        draft_.Set(key, QuoteForYaml(std::filesystem::absolute(file, error).string()), path.flag);
        return WriteCount("serving.load.requests", flags_.Count({"--request-count"}), draft_);
      }
    }
    draft_.FillIn(key, absl::StrCat(Excerpt(*path.value), " of --input-file was not found"));
  }

  void ReadRandomLengths() {
    const int64_t prefix = flags_.CountOr({"--random-prefix-len"}, 0, 0);
    const int64_t output = tool_ == ServingTool::kSglangBench ? 1024 : 128;
    const bool of_script = tool_ == ServingTool::kBenchmarkScript;
    FlagReader::Reading<double> ratio = flags_.Number({"--random-range-ratio"});
    if (!ratio.given()) ratio = {"the default of --random-range-ratio", of_script ? 1.0 : 0.0};
    if (ratio.value && (*ratio.value < 0 || *ratio.value > 1)) {
      ratio = {ratio.flag, {}, ratio.flag + " is not between 0 and 1"};
    }
    // The script first meant what SGLang means, and later what vLLM means.
    if (of_script && ratio.value == 0.0) ratio.value = 1;
    if (of_script && ratio.value && *ratio.value < 1) {
      draft_.Unresolved(
          "--random-range-ratio r was taken to draw from rL to L, but later versions of "
          "benchmark_serving.py draw from L(1 - r) to L(1 + r)");
    }
    WriteUniform(kInputKey, CountOrDefault({"--random-input-len"}, 1024), ratio, prefix);
    WriteUniform(kOutputKey, CountOrDefault({"--random-output-len", "--output-len"}, output), ratio,
                 0);
    WritePrefix(prefix, 1, "--random-prefix-len");
  }

  void ReadSharedPrefixGroups() {
    const int64_t prefix = flags_.CountOr({"--gsp-system-prompt-len"}, 2048);
    draft_.Set(kInputKey, prefix + flags_.CountOr({"--gsp-question-len"}, 128),
               "--gsp-system-prompt-len + --gsp-question-len");
    WriteCount(kOutputKey, CountOrDefault({"--gsp-output-len"}, 256), draft_);
    WritePrefix(prefix, flags_.CountOr({"--gsp-num-groups"}, 64), "--gsp-system-prompt-len");
  }

  void WriteUniform(const std::string& key, const CountReading& length,
                    const FlagReader::Reading<double>& ratio, int64_t prefix) {
    if (!length.value) return draft_.FillIn(key, length.problem);
    if (!ratio.value) return draft_.FillIn(key, ratio.problem);
    const auto tokens = static_cast<double>(*length.value);
    const bool around = tool_ == ServingTool::kVllmBench;
    const auto least = static_cast<int64_t>(tokens * (around ? 1 - *ratio.value : *ratio.value));
    const auto most = static_cast<int64_t>(std::ceil(tokens * (around ? 1 + *ratio.value : 1)));
    const std::string origin = length.flag + (prefix > 0 ? " + the prefix" : "");
    if (least == most) return draft_.Set(key, most + prefix, origin);
    draft_.Set(
        key,
        absl::StrCat("{min: ", std::max<int64_t>(1, least + prefix), ", max: ", most + prefix, "}"),
        absl::StrCat(origin, " and ", ratio.flag));
  }

  void WriteNormal(const std::string& key, const CountReading& mean, absl::string_view stddev_flag,
                   int64_t prefix) {
    const int64_t stddev = flags_.CountOr({stddev_flag}, 0, 0);
    if (!mean.value) {
      return draft_.FillIn(key, mean.given() ? mean.problem : "without --osl, the model decides");
    }
    const std::string origin = mean.flag + (prefix > 0 ? " + the prefix" : "");
    if (stddev == 0) return draft_.Set(key, *mean.value + prefix, origin);
    draft_.Set(key,
               absl::StrCat("{mean: ", *mean.value + prefix, ", stddev: ", stddev,
                            ", distribution: normal}"),
               absl::StrCat(origin, " and ", stddev_flag));
  }

  void WritePrefix(int64_t tokens, int64_t count, const std::string& origin) {
    if (tokens == 0) return;
    draft_.Set("serving.load.shared_prefix",
               absl::StrCat("{tokens: ", tokens, ", count: ", count, "}"), origin);
  }

  ServingTool tool_;
  FlagReader& flags_;
  Draft& draft_;
};

}  // namespace

void BenchmarkLoad(ServingTool tool, FlagReader& flags, const ImportRequest& request,
                   Draft& draft) {
  flags.Find({""}, 0);  // So that unknowns among the loose words are reported.
  BenchmarkReader reader(tool, flags, draft);
  if (tool == ServingTool::kAiPerf) {
    reader.ReadAiPerf(request);
  } else {
    reader.ReadVllmOrSglang();
  }
  reader.ReadLimits();
}

}  // namespace goodputsim::scenarios
