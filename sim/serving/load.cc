#include "sim/serving/load.h"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "sim/failures/arrival_gaps.h"
#include "sim/failures/time_distribution.h"

namespace goodputsim::sim {
namespace {

// The time by which a daily load has brought as many requests as a steady one has by `steady_s`.
double TimeInCycle(const Load& load, double steady_s) {
  const double turn = 2 * std::numbers::pi / load.period_s;
  const auto ahead = [&](double t) {
    return std::pair(t - load.swing * std::sin(turn * t) / turn - steady_s,
                     1 - load.swing * std::cos(turn * t));
  };
  constexpr int kBits = 45;
  return boost::math::tools::newton_raphson_iterate(ahead, steady_s, steady_s - 1 / turn,
                                                    steady_s + 1 / turn, kBits);
}

}  // namespace

int32_t TokenDistribution::Draw(RandomStream& stream) const {
  const auto normal = [&] { return boost::random::normal_distribution<double>()(stream); };
  double tokens = mean;
  if (family == Family::kUniform) {
    return boost::random::uniform_int_distribution<int32_t>(min, max)(stream);
  }
  if (family == Family::kExponential) tokens = mean * DrawUnitExponential(stream);
  if (family == Family::kNormal) tokens = mean + stddev * normal();
  if (family == Family::kLognormal) {
    const double variance = std::log1p(stddev * stddev / (mean * mean));
    tokens = mean * std::exp(std::sqrt(variance) * normal() - variance / 2);
  }
  return static_cast<int32_t>(std::clamp<double>(tokens + 0.5, min, max));
}

RequestSource::RequestSource(const Load& load, uint64_t seed)
    : load_(load),
      gaps_(MakeRandomStream(seed, "request gaps", 0)),
      inputs_(MakeRandomStream(seed, "input tokens", 0)),
      outputs_(MakeRandomStream(seed, "output tokens", 0)),
      prefixes_(MakeRandomStream(seed, "prefixes", 0)),
      pieces_per_prefix_((load.prefix_tokens + kPieceTokens - 1) / kPieceTokens),
      piece_ids_(pieces_per_prefix_) {
  std::iota(piece_ids_.begin(), piece_ids_.end(), 0);
}

double RequestSource::NextArrivalSeconds() {
  if (load_.rate_per_s == 0) return load_.trace->requests[arrivals_++].arrival_s;
  steady_s_ += DrawGap(load_.burstiness, gaps_) / load_.rate_per_s;
  return load_.swing == 0 ? steady_s_ : TimeInCycle(load_, steady_s_);
}

double RequestSource::ThinkSeconds() {
  return load_.think_s == 0 ? 0 : load_.think_s * DrawUnitExponential(gaps_);
}

Request RequestSource::Next() {
  Request request;
  if (load_.trace != nullptr) {
    const int64_t length = std::ssize(load_.trace->requests);
    const RecordedRequest& recorded = load_.trace->requests[made_ % length];
    request.input_tokens = recorded.input_tokens;
    request.output_tokens = recorded.output_tokens;
    request.pieces =
        std::span(load_.trace->pieces).subspan(recorded.first_piece, recorded.piece_count);
    request.prefix_tokens = recorded.piece_count > 0 ? recorded.input_tokens : 0;
    request.epoch = static_cast<int32_t>(made_++ / length);
    return request;
  }
  request.input_tokens = load_.input.Draw(inputs_);
  request.output_tokens = load_.output.Draw(outputs_);
  if (load_.prefix_tokens == 0) return request;
  request.prefix_tokens = std::min(load_.prefix_tokens, request.input_tokens);
  // A prompt that ends inside a piece of its text does not share that piece.
  const bool whole = request.prefix_tokens == load_.prefix_tokens;
  request.pieces = std::span(piece_ids_)
                       .first(whole ? pieces_per_prefix_ : request.prefix_tokens / kPieceTokens);
  request.epoch =
      boost::random::uniform_int_distribution<int32_t>(0, load_.prefix_count - 1)(prefixes_);
  return request;
}

}  // namespace goodputsim::sim
