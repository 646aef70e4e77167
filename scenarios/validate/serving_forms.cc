// Services against queueing theory and the arithmetic of KV caches, experts and drafts.
//
// Successive waits are alike, so the mean of a million has a sampling error of 1.1% in M/M/1 at a
// load of 0.8 and 1.9% at 0.9 (Daley, 1968). Measured, it is 1.6% for the first one's 99th
// percentile and for M/M/4, and under 0.8% for the others. Each check has enough runs of a million
// for its tolerance to be 2.5 errors or more.
#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/serving/service.h"
#include "scenarios/validate/forms.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "workloads/serving/layer_shapes.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kSampledTolerance = 0.02;
constexpr double kExactTolerance = 1e-6;
constexpr int64_t kRequestsPerQueueRun = 1'000'000;
// The queues start empty, and the requests of this time are left out.
constexpr double kQueueWarmUpSeconds = 200;
// Below every 99th percentile that is checked.
constexpr double kSlowResponseSeconds = 20;

absl::StatusOr<ResolvedService> ServiceOfText(const std::string& text) {
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario(text));
  return ResolveService(std::move(scenario));
}

struct QueueSample {
  void Add(const sim::ServiceOutcome& outcome) {
    requests += static_cast<double>(outcome.requests);
    lost += static_cast<double>(outcome.count(sim::Fate::kQueueFull));
    for (const sim::CompletedRequest& request : outcome.completed) {
      if (request.sent_s < kQueueWarmUpSeconds) continue;
      ++counted;
      wait_s += request.wait_s;
      response_s += request.latency_s;
      if (request.latency_s > kSlowResponseSeconds) slow_s.push_back(request.latency_s);
    }
  }
  double SlowestPercent() {
    const auto place = static_cast<ptrdiff_t>(counted / 100);
    if (place >= std::ssize(slow_s)) return 0;
    std::nth_element(slow_s.begin(), slow_s.begin() + place, slow_s.end(), std::greater<>());
    return slow_s[place];
  }

  double requests = 0;
  double lost = 0;
  double counted = 0;
  double wait_s = 0;
  double response_s = 0;
  std::vector<double> slow_s;
};

// A service time of 1 s. The figures that are not 0 are checked.
struct TextbookQueue {
  const char* name;
  const char* distribution;
  const char* keys;
  double rate_per_s;
  int runs;
  double response_s;
  double wait_s = 0;
  double p99_s = 0;
  double loss = 0;
};

constexpr TextbookQueue kTextbookQueues[] = {
    {"M/M/1 at 0.8", "exponential", "replicas: 1", 0.8, 5, 5, 4, 23.026},
    {"One random queue of four at 0.9", "exponential", "replicas: 4, router: random", 3.6, 6, 10},
    {"The shorter of two queues of 1,000 at 0.9", "exponential",
     "replicas: 1000, router: power_of_two", 900, 2, 2.6141},
    {"M/M/4 at 0.8", "exponential", "replicas: 4, router: shared_queue", 3.2, 4, 1.74554, 0.74554},
    {"M/D/1 at 0.8", "fixed", "replicas: 1", 0.8, 1, 3, 2},
    {"M/M/1/5 at 0.8", "exponential", "replicas: 1, queue_limit: 4", 0.8, 1, 2.5631, 0, 0,
     0.088819}};

absl::StatusOr<QueueSample> SampleQueue(const TextbookQueue& queue) {
  ASSIGN_OR_RETURN(ResolvedService service,
                   ServiceOfText(absl::StrCat(
                       "cluster: {accelerator: h100-sxm, nodes: 125}\n",
                       "serving: {synthetic: {service_time: 1 s, distribution: ",
                       queue.distribution, "}, ", queue.keys, ", load: {rate: ", queue.rate_per_s,
                       "/s, requests: ", kRequestsPerQueueRun, "}}")));
  QueueSample sample;
  // In several runs, to spare memory.
  for (int run = 0; run < queue.runs; ++run, ++service.model.seed) {
    ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(service.model));
    sample.Add(outcome);
  }
  return sample;
}

class ServingChecker {
 public:
  explicit ServingChecker(const Options& options) : options_(options) {}

  absl::StatusOr<std::vector<schema::Check>> CheckAll() && {
    RETURN_IF_ERROR(CheckQueues());
    RETURN_IF_ERROR(CheckClosedLoops());
    RETURN_IF_ERROR(CheckSpareReplicas());
    RETURN_IF_ERROR(CheckKvSizes());
    RETURN_IF_ERROR(CheckDrafts());
    // The expected value is rounded to a whole expert.
    checks_.push_back(Compare(kArithmetic, "Experts of 256 that 32 tokens touch, 8 each",
                              CheckUnit::kCount, workloads::ExpertsTouched(256, 8, 32), 163,
                              0.5 / 163));
    return std::move(checks_);
  }

 private:
  static constexpr char kArithmetic[] = "KV caches, experts and drafts against their arithmetic";

  absl::StatusOr<schema::ServingResult> Serve(const std::string& text,
                                              const ServiceExtras& extras = kNoExtras) const {
    ASSIGN_OR_RETURN(const ResolvedService service, ServiceOfText(text));
    ASSIGN_OR_RETURN(const schema::Result result, SimulateService(service, options_, extras));
    return result.serving();
  }

  absl::Status CheckQueues() {
    std::vector<QueueSample> samples(std::size(kTextbookQueues));
    RETURN_IF_ERROR(TryParallelFor(samples.size(), options_.threads, [&](size_t i) -> absl::Status {
      ASSIGN_OR_RETURN(samples[i], SampleQueue(kTextbookQueues[i]));
      return absl::OkStatus();
    }));
    for (size_t i = 0; i < samples.size(); ++i) {
      const TextbookQueue& queue = kTextbookQueues[i];
      QueueSample& sample = samples[i];
      const auto add = [&](const char* figure, CheckUnit unit, double simulated, double expected) {
        checks_.push_back(
            Compare("A service against queueing theory", absl::StrCat(queue.name, ": ", figure),
                    unit, simulated, expected,
                    kSampledTolerance * (unit == CheckUnit::kFraction ? expected : 1)));
      };
      using enum CheckUnit;
      add("response", kSeconds, sample.response_s / sample.counted, queue.response_s);
      if (queue.wait_s > 0) add("wait", kSeconds, sample.wait_s / sample.counted, queue.wait_s);
      if (queue.p99_s > 0) add("99th percentile", kSeconds, sample.SlowestPercent(), queue.p99_s);
      if (queue.loss > 0) add("loss", kFraction, sample.lost / sample.requests, queue.loss);
    }
    return absl::OkStatus();
  }

  absl::Status CheckClosedLoops() {
    constexpr char kGroup[] = "Tokens a second in a closed loop against Little's law";
    // 0.5 s to the first token, and 20 ms for each of the other 499.
    ASSIGN_OR_RETURN(const schema::ServingResult given, Serve(R"(
        cluster: {accelerator: h100-sxm, nodes: 8}
        serving:
          synthetic: {service_time: 10.48 s}
          load: {concurrency: 64, output_tokens: 500})"));
    checks_.push_back(Compare(kGroup, "64 clients, 500 tokens in 10.48 s", CheckUnit::kCount,
                              given.output_tokens_per_s(), 3053.435, kExactTolerance));
    // Clients fall idle during the last of their hundred requests.
    ASSIGN_OR_RETURN(const schema::ServingResult model, Serve(R"(
        cluster: {accelerator: h100-sxm, nodes: 1}
        serving:
          model: llama3-8b
          replicas: 1
          load: {concurrency: 64, requests: 6400, input_tokens: 1000, output_tokens: 500})"));
    checks_.push_back(
        Compare(kGroup, "64 clients of Llama 3 8B", CheckUnit::kCount, model.output_tokens_per_s(),
                64 * 500 / (model.ttft_s().mean() + 499 * model.tpot_s().mean()), 0.01));
    return absl::OkStatus();
  }

  // A replica is up if its node has not failed for 3618.12 s, and exp(-3618.12 s / 100 h) is 0.99.
  absl::Status CheckSpareReplicas() {
    struct Spared {
      int spares;
      double available;
      double tolerance;  // The service goes down about 65,000, 6,000 and 300 times.
    };
    for (const Spared& pool :
         {Spared{0, 0.922745, 1.5e-3}, {1, 0.996564, 2.5e-4}, {2, 0.999886, 4e-5}}) {
      ASSIGN_OR_RETURN(const schema::ServingResult result,
                       Serve(absl::StrCat(R"(
        cluster: {accelerator: h100-sxm, nodes: 10, accelerators_per_node: 1}
        failures: {sources: [{component: node, mttf: 100 h}]}
        recovery: {extends: instant, restart: 3618.12 s}
        serving:
          synthetic: {service_time: 1 s}
          load: {rate: 1/s, requests: 1}
          spare_replicas: )",
                                          pool.spares, "\n          replicas: ", 8 + pool.spares),
                             {.capacity = false, .error_band = false}));
      checks_.push_back(Compare("Availability of a service against the binomial form",
                                absl::StrCat("8 of ", 8 + pool.spares, " replicas, each up 99%"),
                                CheckUnit::kFraction, result.availability().service(),
                                pool.available, pool.tolerance));
    }
    return absl::OkStatus();
  }

  absl::Status CheckKvSizes() {
    // Each accelerator has one link of 400 Gb/s.
    ASSIGN_OR_RETURN(const schema::ServingResult grouped, Serve(R"(
        cluster:
          accelerator: h200
          nodes: 2
          accelerators_per_node: 1
          nic: {bandwidth: 400 Gb/s, latency: 0}
          fabric: {kind: single_switch, hop_latency: 0}
        serving:
          model: llama3-70b
          precision: fp8
          prefill: {replicas: 1}
          load: {concurrency: 1, requests: 1, input_tokens: 4096, output_tokens: 2})"));
    ASSIGN_OR_RETURN(const schema::ServingResult latent, Serve(R"(
        cluster: {accelerator: h200, nodes: 1}
        serving:
          model: deepseek-v3
          precision: fp8
          parallelism: {tensor: 8}
          load: {concurrency: 1, requests: 1, input_tokens: 1, output_tokens: 1})"));
    checks_.push_back(Compare(kArithmetic, "KV bytes for a token of Llama 3 70B", CheckUnit::kCount,
                              grouped.kv().bytes_per_token(), 327'680, kExactTolerance));
    checks_.push_back(Compare(kArithmetic, "KV bytes for a token of DeepSeek-V3", CheckUnit::kCount,
                              latent.kv().bytes_per_token(), 70'272, kExactTolerance));
    checks_.push_back(Compare(kArithmetic, "4,096 tokens of Llama 3 70B over 400 Gb/s",
                              CheckUnit::kSeconds, grouped.transfers().mean_s(), 0.02684355,
                              kExactTolerance));
    return absl::OkStatus();
  }

  // A step's yield has a standard deviation of 1.6, and there are 60,000 of them.
  absl::Status CheckDrafts() {
    ASSIGN_OR_RETURN(const schema::ServingResult result, Serve(R"(
        cluster: {accelerator: h100-sxm, nodes: 1}
        serving:
          model: llama3-8b
          replicas: 1
          speculation: {draft_tokens: 4, acceptance: 80%}
          load: {concurrency: 100, requests: 200, input_tokens: 100, output_tokens: 1000})"));
    checks_.push_back(Compare(kArithmetic, "Tokens from 4 drafts, each right 80% of the time",
                              CheckUnit::kCount, result.tokens_per_step(), 3.3616, 0.01));
    return absl::OkStatus();
  }

  const Options& options_;
  std::vector<schema::Check> checks_;
};

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckServingForms(const Options& options) {
  return ServingChecker(options).CheckAll();
}

}  // namespace goodputsim::scenarios
