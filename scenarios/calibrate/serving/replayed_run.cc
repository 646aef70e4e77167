#include "scenarios/calibrate/serving/replayed_run.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>
#include <utility>

#include "scenarios/files/text/number.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// A longer run is steady, and is cut to this or to ten requests for each client.
constexpr int64_t kLongestReplay = 5000;
constexpr int64_t kMostDraws = 8;
// Of outputs that differ by an unknown amount, over their mean. It keeps clients out of step.
constexpr double kAssumedOutputSpread = 0.25;

int64_t ClientsOf(const ServingBenchmark& run) {
  return run.concurrency > 0 ? std::min(run.concurrency, run.completed) : run.completed;
}

double AchievedRate(const ServingBenchmark& run) {
  return static_cast<double>(run.completed) / run.duration_s;
}

// Even while that can have the spread, and else lognormal.
sim::TokenDistribution DistributionOf(double mean, double stddev) {
  using enum sim::TokenDistribution::Family;
  const double reach = std::numbers::sqrt3 * stddev;
  if (reach < 0.5) return {.mean = mean};
  if (reach > mean) return {kLognormal, mean, stddev};
  return {.family = kUniform,
          .min = std::max(1, static_cast<int32_t>(std::lround(mean - reach))),
          .max = static_cast<int32_t>(std::lround(mean + reach))};
}

void ScaleToMean(double mean, int32_t sim::RecordedRequest::*length,
                 std::vector<sim::RecordedRequest>& requests) {
  double total = 0;
  for (const sim::RecordedRequest& request : requests) total += request.*length;
  const double factor = mean * static_cast<double>(requests.size()) / total;
  double owed = 0;
  for (sim::RecordedRequest& request : requests) {
    owed += request.*length * factor;
    request.*length =
        static_cast<int32_t>(std::clamp<double>(std::round(owed), 1, sim::kMostRequestTokens));
    owed -= request.*length;
  }
}

sim::Load DrawLoad(const ServingBenchmark& run, int64_t count, uint64_t seed) {
  const bool open = PaceOf(run) == Pace::kRate;
  const sim::Load random = {
      .rate_per_s = run.rate_per_s,
      .burstiness = run.burstiness,
      .input = DistributionOf(run.input.mean, run.input.stddev.value_or(0)),
      .output = DistributionOf(run.output.mean,
                               run.output.stddev.value_or(kAssumedOutputSpread * run.output.mean))};
  sim::RequestSource source(random, seed);
  auto trace = std::make_shared<sim::RequestTrace>();
  std::vector<sim::RecordedRequest>& requests = trace->requests;
  for (int64_t i = 0; i < count; ++i) {
    const sim::Request drawn = source.Next();
    requests.push_back(run.requests.empty()
                           ? sim::RecordedRequest{0, drawn.input_tokens, drawn.output_tokens}
                           : run.requests[i]);
    if (open && i > 0) requests.back().arrival_s = source.NextArrivalSeconds();
  }
  if (run.requests.empty()) {
    ScaleToMean(run.input.mean, &sim::RecordedRequest::input_tokens, requests);
    ScaleToMean(run.output.mean, &sim::RecordedRequest::output_tokens, requests);
  }
  if (const double last_s = requests.back().arrival_s; last_s > 0) {
    for (sim::RecordedRequest& request : requests)
      request.arrival_s *= static_cast<double>(count - 1) / run.rate_per_s / last_s;
  }
  return {.clients = open ? 0 : ClientsOf(run), .trace = std::move(trace), .requests = count};
}

bool IsRandom(const ServingBenchmark& run) {
  return (PaceOf(run) == Pace::kRate && run.burstiness > 0) ||
         (run.requests.empty() && (run.input.stddev > 0 || run.output.stddev != 0));
}

// A benchmark meets a fixed number of healthy replicas, and these requests were not refused.
void KeepOnlyTheService(schema::Scenario& scenario) {
  scenario.clear_failures();
  schema::Serving& serving = *scenario.mutable_serving();
  serving.clear_outages();
  serving.clear_autoscale();
  serving.clear_spare_replicas();
  serving.clear_queue_limit();
  serving.clear_max_request_tokens();
  serving.clear_slo();
}

void SetLengths(const MeasuredLengths& lengths, schema::TokenCount& tokens) {
  tokens.set_mean(std::round(lengths.mean));
  if (lengths.stddev >= 1) tokens.set_stddev(std::min(std::round(*lengths.stddev), 1e8));
}

}  // namespace

Pace PaceOf(const ServingBenchmark& run) {
  if (run.rate_per_s == 0) return Pace::kClients;
  if (run.concurrency == 0 || run.concurrency >= run.completed) return Pace::kRate;
  // By Little's law. At a rate, the number in flight varies by about its square root.
  const auto limit = static_cast<double>(run.concurrency);
  const double offered = run.rate_per_s * run.latency_s();
  if (offered + 2 * run.burstiness * std::sqrt(offered) <= limit) return Pace::kRate;
  return offered >= 1.2 * limit ? Pace::kClients : Pace::kBoth;
}

bool IsOverloaded(const ServingBenchmark& run) {
  // At 5% above capacity, the mean wait is a fortieth of the time for which requests come.
  return PaceOf(run) == Pace::kRate && AchievedRate(run) < 0.9 * run.rate_per_s &&
         run.ttft_s >
             std::max(static_cast<double>(run.completed) / run.rate_per_s / 40, 10 * run.tpot_s);
}

schema::Load LoadOf(const ServingBenchmark& run) {
  schema::Load load;
  if (PaceOf(run) == Pace::kRate) {
    load.set_rate(run.rate_per_s);
    if (run.burstiness != 1) load.set_burstiness(RoundToDigits(run.burstiness, 3));
  } else {
    load.set_concurrency(ClientsOf(run));
  }
  load.set_requests(run.completed);
  SetLengths(run.input, *load.mutable_input_tokens());
  SetLengths(run.output, *load.mutable_output_tokens());
  return load;
}

std::string DescribeLoad(const ServingBenchmark& run) {
  const int64_t clients = ClientsOf(run);
  return absl::StrCat(PaceOf(run) == Pace::kRate
                          ? WriteNumber(RoundToDigits(run.rate_per_s, 3)) + "/s"
                          : FormatCount(clients) + (clients == 1 ? " client" : " clients"),
                      ", ", FormatCount(std::llround(run.input.mean)), " in, ",
                      FormatCount(std::llround(run.output.mean)), " out");
}

absl::StatusOr<ReplayedRun> ReplayedRun::Make(schema::Scenario scenario,
                                              const ServingBenchmark& run, int64_t requests) {
  const bool open = PaceOf(run) == Pace::kRate;
  const int64_t count =
      std::min(run.completed, std::max(kLongestReplay, open ? 0 : 10 * ClientsOf(run)));
  std::vector<sim::Load> draws;
  int32_t longest = 1;
  for (int64_t i = IsRandom(run) ? std::clamp<int64_t>(requests / count, 1, kMostDraws) : 1; i > 0;
       --i) {
    draws.push_back(DrawLoad(run, count, StableHash(scenario.seed(), i)));
    for (const sim::RecordedRequest& request : draws.back().trace->requests)
      longest = std::max(longest, request.input_tokens);
  }
  KeepOnlyTheService(scenario);
  // The engine's limits may follow from the longest prompt.
  schema::Load& load = *scenario.mutable_serving()->mutable_load() = LoadOf(run);
  load.set_requests(count);
  load.clear_input_tokens();
  load.mutable_input_tokens()->set_max(longest);
  ASSIGN_OR_RETURN(ResolvedService service, ResolveService(std::move(scenario)));

  ReplayedRun replayed(std::move(service));
  replayed.place_ = run.place;
  replayed.draws_ = std::move(draws);
  // Clients that a rate has started one by one did not all queue at the start.
  const bool fits_ttft = !IsOverloaded(run) && (open || run.rate_per_s == 0);
  replayed.measured_ = {run.output.mean < 2 ? 0 : run.tpot_s, fits_ttft ? run.ttft_s : 0,
                        run.output_tokens_per_s};
  // The measured run is one draw too. TTFT also turns on which requests share a step.
  const double chance = IsRandom(run) ? 1 / std::sqrt(static_cast<double>(run.completed)) : 0;
  replayed.noise_ = {std::hypot(0.02, chance / 4), std::hypot(0.1, chance),
                     std::hypot(0.04, open ? 2 * chance : chance / 2)};
  return replayed;
}

absl::StatusOr<RunFigures> ReplayedRun::Simulate(const schema::EngineCosts& costs) {
  *service_.scenario.mutable_serving()->mutable_engine()->mutable_costs() = costs;
  service_.model.load = draws_[0];
  Reprice(service_);
  RunFigures means = {};
  for (const sim::Load& load : draws_) {
    service_.model.load = load;
    ASSIGN_OR_RETURN(const schema::Result result, SimulateService(service_, Options(), kNoExtras));
    const schema::ServingResult& serving = result.serving();
    // A drawn length may be longer than any that was measured.
    if (serving.rejected() > serving.requests() / 50) {
      return BadInput("", place_, ": the scenario's service rejects requests that this run ",
                      "completed. ", serving.rejections(0).explanation());
    }
    const RunFigures figures = {serving.tpot_s().mean(), serving.ttft_s().mean(),
                                serving.output_tokens_per_s()};
    for (size_t k = 0; k < kRunFigureCount; ++k)
      means[k] += figures[k] / static_cast<double>(draws_.size());
  }
  return means;
}

}  // namespace goodputsim::scenarios
