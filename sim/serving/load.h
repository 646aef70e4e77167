// Where requests come from: their arrivals, lengths and shared prefixes.
//
// Gaps, each length and the prefixes have their own random streams, so request n is the same
// whatever the rate and whatever the service.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/base/random.h"
#include "sim/serving/request.h"
#include "sim/serving/request_trace.h"

namespace goodputsim::sim {

struct TokenDistribution {
  enum class Family : uint8_t { kFixed, kUniform, kExponential, kLognormal, kNormal };

  int32_t Draw(RandomStream& stream) const;

  Family family = Family::kFixed;
  double mean = 1;  // Before min and max cut it off. A uniform one lies between those.
  double stddev = 0;
  int32_t min = 1;
  int32_t max = kMostRequestTokens;
};

struct Load {
  bool is_closed() const { return clients > 0; }

  // Requests come from clients if there are any, else at the rate if there is one, else as the
  // trace says. A trace gives the lengths in each case, and repeats with new texts if it is short.
  int64_t clients = 0;
  double rate_per_s = 0;
  std::shared_ptr<const RequestTrace> trace = nullptr;
  int64_t requests = 1;
  double duration_s = __builtin_inf();  // None arrives later.

  double think_s = 0;
  double burstiness = 1;  // The gaps' standard deviation over their mean.
  // The rate is rate_per_s x (1 - swing cos(2 pi t / period_s)).
  double swing = 0;
  double period_s = 86'400;

  TokenDistribution input = {};
  TokenDistribution output = {};
  int32_t prefix_tokens = 0;
  int32_t prefix_count = 1;
};

class RequestSource {
 public:
  // `load` must outlive the source, and the source its requests.
  RequestSource(const Load& load, uint64_t seed);

  // For an open load: when the next request comes. Call it once for each.
  double NextArrivalSeconds();
  double ThinkSeconds();
  // The lengths and the prefix of the next request.
  Request Next();

 private:
  const Load& load_;
  RandomStream gaps_;
  RandomStream inputs_;
  RandomStream outputs_;
  RandomStream prefixes_;
  int64_t made_ = 0;
  int64_t arrivals_ = 0;
  double steady_s_ = 0;  // The last arrival, had the rate been constant.
  size_t pieces_per_prefix_;
  std::vector<int32_t> piece_ids_;
};

}  // namespace goodputsim::sim
