#include <algorithm>
#include <cmath>

#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/describe.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kUsualRequests = 10'000;
constexpr int64_t kUsualRequestsPerClient = 10;
// Some minutes of simulation.
constexpr double kMostOutputTokens = 2e10;
constexpr double kLongestLoadSeconds = 50 * 365 * 86400.0;

absl::Status CheckTokenKeys(const std::string& key, const schema::TokenCount& tokens) {
  using enum sim::TokenDistribution::Family;
  const auto family = ChoiceOf<sim::TokenDistribution::Family>(tokens.distribution());
  const std::string name = "a " + tokens.distribution() + " length";
  if (family == kUniform) {
    RETURN_IF_ERROR(
        RefuseKeys(tokens, key, {"mean", "stddev"}, name + " takes only min and max. Remove it."));
    if (!tokens.has_max())
      return BadInput(key, "give a number, or a map such as {min: 1, max: 2k}.");
  } else if (!tokens.has_mean()) {
    return BadInput(key + ".mean", name, " needs it, such as 1024.");
  }
  if (tokens.has_stddev() != (family == kLognormal || family == kNormal)) {
    return BadInput(key + ".stddev", name,
                    tokens.has_stddev() ? " has none. Remove it." : " needs it.");
  }
  if (family == kFixed) {
    RETURN_IF_ERROR(RefuseKeys(tokens, key, {"min", "max"},
                               name + " has no range. Remove it, or give a distribution."));
    if (tokens.mean() != std::round(tokens.mean()))
      return BadInput(key, name, " is a whole number. Round it, or give a distribution.");
  }
  if (tokens.has_max() && tokens.min() > tokens.max())
    return BadInput(key + ".min", "it lies above max. Swap them.");
  return absl::OkStatus();
}

absl::StatusOr<sim::TokenDistribution> ResolveTokens(const std::string& key,
                                                     schema::TokenCount& tokens) {
  using enum sim::TokenDistribution::Family;
  if (!tokens.has_distribution())
    tokens.set_distribution(WordFor(tokens.has_stddev() ? kLognormal
                                    : tokens.has_mean() ? kFixed
                                                        : kUniform));
  RETURN_IF_ERROR(CheckTokenKeys(key, tokens));
  sim::TokenDistribution result = {ChoiceOf<sim::TokenDistribution::Family>(tokens.distribution()),
                                   tokens.mean(), tokens.stddev()};
  if (tokens.has_min()) result.min = static_cast<int32_t>(tokens.min());
  if (tokens.has_max()) result.max = static_cast<int32_t>(tokens.max());
  if (result.family == kUniform) result.mean = (result.min + result.max) / 2.0;
  return result;
}

absl::Status CheckArrivalKeys(const schema::Load& load) {
  constexpr char kKey[] = "serving.load";
  if (load.arrivals_case() == schema::Load::ARRIVALS_NOT_SET) {
    return BadInput(kKey, "say how requests come, with rate, concurrency or trace.");
  }
  if (!load.has_rate()) {
    RETURN_IF_ERROR(RefuseKeys(load, kKey, {"burstiness", "daily"}, "it needs a rate. Remove it."));
  }
  RETURN_IF_ERROR(load.has_concurrency()
                      ? RefuseKeys(load, kKey, {"duration"},
                                   "clients stop after so many requests. Give `requests` instead.")
                      : RefuseKeys(load, kKey, {"think_time"}, "it needs concurrency. Remove it."));
  return load.has_trace()
             ? RefuseKeys(load, kKey, {"input_tokens", "output_tokens", "shared_prefix"},
                          "the trace gives the requests. Remove it.")
             : RefuseKeys(load, kKey, {"speedup", "trace_model"}, "it needs a trace. Remove it.");
}

absl::Status ResolveLengths(bool has_model, schema::Load& load, sim::Load& result) {
  for (const bool input : {true, false}) {
    const std::string key = input ? "serving.load.input_tokens" : "serving.load.output_tokens";
    if (!(input ? load.has_input_tokens() : load.has_output_tokens())) {
      if (has_model) return BadInput(key, "a model needs it, such as ", input ? 1024 : 256, ".");
      continue;
    }
    ASSIGN_OR_RETURN(
        (input ? result.input : result.output),
        ResolveTokens(key, input ? *load.mutable_input_tokens() : *load.mutable_output_tokens()));
  }
  if (!load.has_shared_prefix()) return absl::OkStatus();
  result.prefix_tokens = static_cast<int32_t>(load.shared_prefix().tokens());
  result.prefix_count = static_cast<int32_t>(load.shared_prefix().count());
  if (result.prefix_tokens <= result.input.mean) return absl::OkStatus();
  return BadInput("serving.load.shared_prefix", "it is part of the prompt, and longer than that. ",
                  "Count it in input_tokens.");
}

void SetUsualLength(bool has_model, double output_tokens, schema::Load& load) {
  if (load.has_daily()) return load.set_duration(load.daily().period());
  if (!load.has_rate()) return load.set_requests(kUsualRequestsPerClient * load.concurrency());
  const double filling = has_model ? RequestsToFill(load.rate(), output_tokens) : 0;
  load.set_requests(std::max<int64_t>(kUsualRequests, 1000 * std::llround(filling / 1000)));
}

absl::Status ResolveGenerated(bool has_model, schema::Load& load, sim::Load& result) {
  RETURN_IF_ERROR(ResolveLengths(has_model, load, result));
  const double output =
      std::clamp<double>(result.output.mean, result.output.min, result.output.max);
  if (!load.has_requests() && !load.has_duration()) SetUsualLength(has_model, output, load);
  const double requests =
      load.has_requests() ? static_cast<double>(load.requests()) : load.rate() * load.duration();
  const std::string key = load.has_requests() ? "serving.load.requests" : "serving.load.duration";
  if (requests > sim::kMostRequests) {
    return BadInput(
        key, "that is about ", FormatLargeCount(requests), " requests, and the limit is ",
        FormatLargeCount(sim::kMostRequests),
        load.has_daily() ? ". Shorten it together with daily.period." : ". Shorten it.");
  }
  const double tokens = requests * output;
  if (has_model && tokens > kMostOutputTokens) {
    return BadInput(key, "that is about ", FormatLargeCount(tokens), " output tokens, and the ",
                    "limit is ", FormatLargeCount(kMostOutputTokens), ". Use fewer requests.");
  }
  if (load.has_rate() && requests / load.rate() > kLongestLoadSeconds) {
    return BadInput(key, "at this rate the load lasts for over 50 years. Use fewer requests.");
  }
  if (load.concurrency() > load.requests()) {
    return BadInput("serving.load.requests", "each of the ", FormatCount(load.concurrency()),
                    " clients needs at least one. Raise it, or lower concurrency.");
  }
  result.clients = load.concurrency();
  result.rate_per_s = load.rate();
  result.requests = load.has_requests() ? load.requests() : 2 * sim::kMostRequests;
  if (load.has_duration()) result.duration_s = load.duration();
  result.think_s = load.think_time();
  if (load.has_burstiness()) result.burstiness = load.burstiness();
  if (load.has_daily()) {
    result.swing = load.daily().swing();
    result.period_s = load.daily().period();
  }
  return absl::OkStatus();
}

absl::Status ResolveTrace(ResolvedService& service) {
  if (service.trace == nullptr) {
    ASSIGN_OR_RETURN(RequestTraceFile file, ReadRequestTrace(service.serving().load()));
    service.trace = std::make_shared<const RequestTraceFile>(std::move(file));
  }
  const RequestTraceFile& file = *service.trace;
  service.inputs.push_back(file.counts);
  service.warnings.insert(service.warnings.end(), file.warnings.begin(), file.warnings.end());
  service.model.load.trace = {service.trace, &file.trace};
  service.model.load.requests = std::ssize(file.trace.requests);
  double tokens = 0;
  for (const sim::RecordedRequest& request : file.trace.requests) tokens += request.output_tokens;
  if (tokens <= kMostOutputTokens) return absl::OkStatus();
  return BadInput("serving.load.trace", "it has ", FormatLargeCount(tokens), " output tokens, and ",
                  "the limit is ", FormatLargeCount(kMostOutputTokens),
                  ". Take a part, with serving.load.requests.");
}

}  // namespace

absl::Status ResolveLoad(ResolvedService& service) {
  schema::Load& load = *service.scenario.mutable_serving()->mutable_load();
  RETURN_IF_ERROR(CheckArrivalKeys(load));
  if (load.has_trace()) return ResolveTrace(service);
  sim::Load& result = service.model.load;
  RETURN_IF_ERROR(ResolveGenerated(service.serving().has_model(), load, result));
  const double length_s =
      load.has_duration() ? load.duration() : static_cast<double>(load.requests()) / load.rate();
  if (load.has_daily() && length_s < 0.95 * result.period_s) {
    service.warnings.push_back(
        absl::StrCat("The load lasts about ", FormatSeconds(length_s),
                     " at its mean rate, and so covers only a part of its cycle of ",
                     FormatSeconds(result.period_s),
                     ", from its low on. Set serving.load.duration to whole cycles."));
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
