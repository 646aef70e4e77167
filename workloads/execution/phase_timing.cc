#include "workloads/execution/phase_timing.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace goodputsim::workloads {
namespace {

// The largest sum of 1 to `most` values in a row, where they repeat without end. For 2, -3, 2 it
// is 4 if `most` is 3, and 5 if it is 5.
double BestRun(std::span<const double> values, int64_t most) {
  const int64_t period = std::ssize(values);
  double lap = 0;
  double least = 0;
  for (const double value : values) {
    lap += value;
    least = std::min(least, value);
  }
  if (least == 0) {
    // The run is as long as it may be: whole laps, less the cheapest values in a row.
    const int64_t laps = (most + period - 1) / period;
    const int64_t spare = laps * period - most;
    double sum = std::reduce(values.begin(), values.begin() + spare);
    double cheapest = sum;
    for (int64_t out = 0, in = spare; out < period; ++out, ++in) {
      sum += values[in < period ? in : in - period] - values[out];
      cheapest = std::min(cheapest, sum);
    }
    return static_cast<double>(laps) * lap - cheapest;
  }
  const int64_t laps = lap > 0 ? std::max<int64_t>(0, most / period - 1) : 0;
  most = std::min(most - laps * period, lap > 0 ? 2 * period : period);
  // A run ends in the last period, and starts where the sum so far was least.
  struct Start {
    int64_t at;
    double sum;
  };
  absl::InlinedVector<Start, 32> starts;
  size_t oldest = 0;
  double sum = 0;
  double best = -INFINITY;
  for (int64_t at = 0, in_period = 0; at < period + most; ++at) {
    while (starts.size() > oldest && starts.back().sum >= sum) starts.pop_back();
    starts.push_back({at, sum});
    if (starts[oldest].at <= at - most) ++oldest;
    sum += values[in_period];
    in_period = in_period + 1 < period ? in_period + 1 : 0;
    best = std::max(best, sum - starts[oldest].sum);
  }
  return static_cast<double>(laps) * lap + best;
}

}  // namespace

double Pipeline::ChunksFor(double size) const {
  constexpr double kChunkBytes = 1024;
  return depth == 0 ? 1 : std::max(1.0, std::floor(size / kChunkBytes));
}

int Pipeline::MessagesFor(double size) const {
  constexpr double kMessagesForEachHop = 100;
  constexpr int kLeastDepth = 10;
  return static_cast<int>(
      std::min(ChunksFor(size), kMessagesForEachHop * std::max(depth, kLeastDepth)));
}

void PhaseTiming::Keep(const Chain& chain, Chains& chains) {
  // Bounds the work on irregular networks. The last then stands for all that follow, on the slow
  // side.
  constexpr size_t kMostChains = 12;
  constexpr double kRounding = 1 + 1e-9;
  const auto covers = [](const Chain& one, const Chain& other) {
    return one.latency_s * kRounding >= other.latency_s &&
           one.sum_per_byte * kRounding >= other.sum_per_byte &&
           one.most_per_byte * kRounding >= other.most_per_byte;
  };
  if (std::ranges::any_of(chains, [&](const Chain& kept) { return covers(kept, chain); })) return;
  chains.erase(std::remove_if(chains.begin(), chains.end(),
                              [&](const Chain& kept) { return covers(chain, kept); }),
               chains.end());
  if (chains.size() < kMostChains) return chains.push_back(chain);
  Chain& last = chains.back();
  last = {std::max(last.latency_s, chain.latency_s),
          std::max(last.sum_per_byte, chain.sum_per_byte),
          std::max(last.most_per_byte, chain.most_per_byte)};
}

void PhaseTiming::AddRing(std::span<const Hop> hops, int rounds, int chunks) {
  size_t period = 1;
  while (hops.size() % period != 0 ||
         !std::ranges::equal(hops.subspan(period), hops.first(hops.size() - period)))
    ++period;
  Ring ring = {{hops.begin(), hops.begin() + static_cast<ptrdiff_t>(period)}, rounds, chunks};
  // Alike rings mostly follow one another.
  if (rings_.empty() || rings_.back() != ring) rings_.push_back(std::move(ring));
}

void PhaseTiming::LimitDrain(double seconds_per_byte, double least_s) {
  limit_per_byte_ = std::max(limit_per_byte_, seconds_per_byte);
  least_s_ = std::max(least_s_, least_s);
}

// As RingSeconds in workloads/collectives/ring.h, for hops that differ.
double PhaseTiming::RingTime(const Ring& ring, double size) {
  absl::InlinedVector<double, 32> room(ring.period.size());
  const std::span<double> gains(room);
  const double per_round = 1.0 / ring.rounds;
  const double per_chunk = 1.0 / ring.chunks;
  double slowest_s = 0;
  for (size_t i = 0; i < gains.size(); ++i) {
    gains[i] = std::max(ring.period[i].least_s, size * ring.period[i].seconds_per_byte) * per_round;
    slowest_s = std::max(slowest_s, gains[i]);
  }
  for (size_t i = 0; i < gains.size(); ++i)
    gains[i] = ring.period[i].latency_s + (gains[i] * per_chunk - slowest_s);
  return (ring.rounds + 1 - per_chunk) * slowest_s + BestRun(gains, ring.rounds);
}

double PhaseTiming::DrainSeconds(double size) const {
  return std::max(least_s_, size * std::max(link_per_byte_, limit_per_byte_));
}

double PhaseTiming::Seconds(double size) const {
  const double fill = 1.0 / pipeline_.ChunksFor(size);
  double seconds = 0;
  double latency_s = 0;
  for (const Round& round : rounds_) {
    double longest = 0;
    double latest = 0;
    for (const Chain& chain : round.chains) {
      longest = std::max(longest, chain.latency_s + size * std::lerp(chain.most_per_byte,
                                                                     chain.sum_per_byte, fill));
      latest = std::max(latest, chain.latency_s);
    }
    seconds += round.count * longest;
    latency_s += round.count * latest;
  }
  for (const Ring& ring : rings_) seconds = std::max(seconds, RingTime(ring, size));
  return std::max({seconds, latency_s + least_s_, DrainSeconds(size)});
}

PhaseTiming::Time PhaseTiming::At(double size) const {
  const double least_drain_s = std::max(least_s_, size * limit_per_byte_);
  return {Duration::Seconds(Seconds(size) - DrainSeconds(size)), least_drain_s};
}

}  // namespace goodputsim::workloads
