#include "sim/serving/router.h"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>

#include "sim/serving/kv_cache.h"
#include "sim/serving/request_trace.h"

namespace goodputsim::sim {
namespace {

// A prefix decides if it is this share of the prompt, and its replica has at most so many times the
// least load, and so many requests more.
constexpr double kLeastMatch = 0.3;
constexpr double kMostLoadRatio = 1.5;
constexpr double kMostExtraRequests = 8;

}  // namespace

int32_t Router::LeastLoaded(std::span<const int32_t> replicas) {
  // Ties go to each in turn.
  const size_t first = turn_++ % replicas.size();
  int32_t best = -1;
  int64_t least = INT64_MAX;
  for (size_t i = 0; i < replicas.size() && least > 0; ++i) {
    const int32_t replica = replicas[(first + i) % replicas.size()];
    if (const int64_t load = load_of_(replica); load < least) {
      least = load;
      best = replica;
    }
  }
  return best;
}

int32_t Router::ByPrefix(const Request& request, std::span<const int32_t> replicas) {
  int32_t chosen = LeastLoaded(replicas);
  int32_t holder = -1;
  double matched = 0;
  for (size_t i = 0; i < request.pieces.size(); ++i) {
    const auto found = last_sent_.find(KeyOfPiece(request, i));
    if (found == last_sent_.end()) break;
    holder = found->second;
    matched = std::min<double>(matched + kPieceTokens, request.prefix_tokens);
  }
  if (matched >= kLeastMatch * request.input_tokens &&
      std::ranges::binary_search(replicas, holder) &&
      static_cast<double>(load_of_(holder)) <=
          kMostLoadRatio * static_cast<double>(load_of_(chosen)) + kMostExtraRequests) {
    chosen = holder;
  }
  for (size_t i = 0; i < request.pieces.size(); ++i) last_sent_[KeyOfPiece(request, i)] = chosen;
  return chosen;
}

int32_t Router::Choose(const Request& request, std::span<const int32_t> replicas) {
  const auto draw = [&](size_t count) {
    return boost::random::uniform_int_distribution<size_t>(0, count - 1)(draws_);
  };
  const size_t count = replicas.size();
  if (kind_ == RouterKind::kPrefixAware) return ByPrefix(request, replicas);
  if (count == 1) return replicas[0];
  if (kind_ == RouterKind::kRoundRobin) return replicas[turn_++ % count];
  if (kind_ == RouterKind::kRandom) return replicas[draw(count)];
  if (kind_ != RouterKind::kPowerOfTwo) return LeastLoaded(replicas);
  const size_t first = draw(count);
  const int32_t second = replicas[(first + 1 + draw(count - 1)) % count];
  return load_of_(second) < load_of_(replicas[first]) ? second : replicas[first];
}

}  // namespace goodputsim::sim
