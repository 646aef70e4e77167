// A small service with a linear cost, under requests that a test writes out by hand.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "sim/serving/service.h"

namespace goodputsim::sim {

inline RunDuration At(double seconds) { return RunDuration::Seconds(seconds); }

// Of the busiest rank.
struct LinearCosts {
  double step_s = 1;
  double prompt_token_s = 0;
  double decode_s = 0;
  double key_s = 0;
  double window_key_s = 0;
  double least_s = 0;
  double exposed_host_s = 0;
};

// It logs a step of two decoding requests and five tokens of prompts as "d2p5".
class LoggingTimer final : public BatchTimer {
 public:
  LoggingTimer(const LinearCosts& costs, std::string* log) : costs_(costs), log_(log) {}

  BatchCost CostOf(const Batch& batch) override {
    if (log_ != nullptr) {
      if (!log_->empty()) *log_ += " ";
      if (batch.decodes > 0) *log_ += "d" + std::to_string(batch.decodes);
      if (batch.prompts > 0) *log_ += "p" + std::to_string(batch.prompt_tokens);
    }
    BatchCost cost = {{}, costs_.key_s, costs_.window_key_s, costs_.least_s, costs_.exposed_host_s};
    cost.parts[BatchPart::kWeights] = costs_.step_s;
    cost.parts[BatchPart::kArithmetic] = costs_.prompt_token_s * batch.busiest.prompt_tokens +
                                         costs_.decode_s * batch.busiest.decodes;
    return cost;
  }

 private:
  LinearCosts costs_;
  std::string* log_;
};

inline void SetCosts(PoolModel& pool, const LinearCosts& costs, std::string* log = nullptr) {
  pool.make_timer = [=] { return std::make_unique<LoggingTimer>(costs, log); };
}

inline void AddRequest(RequestTrace& trace, double arrival_s, int32_t input, int32_t output,
                       const std::vector<int32_t>& pieces = {}) {
  trace.requests.push_back({arrival_s, input, output, static_cast<uint32_t>(trace.pieces.size()),
                            static_cast<uint32_t>(pieces.size())});
  trace.pieces.insert(trace.pieces.end(), pieces.begin(), pieces.end());
}

inline void Play(const RequestTrace& trace, Load& load) {
  load.trace = std::make_shared<RequestTrace>(trace);
  load.requests = std::ssize(trace.requests);
}

// Every transfer crosses the same link.
inline KvFabric OneLink(double bytes_per_s, double latency_s, double bytes_per_token) {
  return {.links = std::make_shared<FlowSystem>(std::vector<Link>{{Bandwidth(bytes_per_s)}}),
          .find_path = [=](int32_t, int32_t, int32_t, int32_t) -> absl::StatusOr<KvPath> {
            return KvPath{{{LinkId(), 1}}, latency_s};
          },
          .other_traffic = {},
          .bytes_per_token = bytes_per_token};
}

// When the completed requests had their first and their last tokens, in order of arrival.
struct TokenTimes {
  std::vector<double> first;
  std::vector<double> last;
};

inline TokenTimes TokenTimesOf(std::vector<CompletedRequest> completed) {
  std::ranges::sort(completed, {}, [](const CompletedRequest& one) {
    return std::tuple(one.sent_s, one.ttft_s, one.latency_s);
  });
  TokenTimes times;
  for (const CompletedRequest& request : completed) {
    times.first.push_back(At(request.sent_s + request.ttft_s).seconds());
    times.last.push_back(At(request.sent_s + request.latency_s).seconds());
  }
  return times;
}

using Times = std::vector<double>;

// One replica whose every step takes 1 s and holds 8 tokens, with 1,000 blocks of one token.
class ScriptedService : public testing::Test {
 protected:
  void Add(double arrival_s, int32_t input, int32_t output,
           const std::vector<int32_t>& pieces = {}) {
    AddRequest(trace, arrival_s, input, output, pieces);
  }

  // Both with the shortcut over decode steps and without, which must agree.
  void Simulate() {
    model.pools = {pool};
    if (prefill) {
      model.pools[0].role = PoolRole::kDecode;
      model.pools.push_back(*prefill);
      model.fabric = std::make_shared<KvFabric>(fabric);
    }
    for (PoolModel& each : model.pools) SetCosts(each, costs, &steps);
    Play(trace, model.load);
    model.outages = std::make_shared<OutageModel>(outages);
    model.step_by_step = false;
    const TokenTimes quick = TokenTimesOf(SimulateService(model).value().completed);
    steps.clear();
    model.step_by_step = true;
    outcome = SimulateService(model).value();
    times = TokenTimesOf(outcome.completed);
    totals = outcome.pools[0];
    EXPECT_EQ(quick.first, times.first);
    EXPECT_EQ(quick.last, times.last);
  }

 public:
  ServiceModel model;
  PoolModel pool = {.rules = {.max_batch = 8, .max_batch_tokens = 8},
                    .kv = {.block_shift = 0, .blocks = 1000}};
  std::optional<PoolModel> prefill;
  KvFabric fabric = OneLink(100, 0.25, 10);
  LinearCosts costs;
  RequestTrace trace;
  OutageModel outages;

  std::string steps;
  ServiceOutcome outcome;
  TokenTimes times;
  PoolTotals totals;
};

}  // namespace goodputsim::sim
