// A service's one question to the layers above: how long does a step over this batch take?
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace goodputsim::sim {

// In the order of ServingResult.Breakdown.
enum class BatchPart : uint8_t {
  kArithmetic,
  kWeights,
  kPrefillAttention,
  kDecodeAttention,
  kService,
  kSmallKernels,
  kDrafting,
  kHost,
  kTraffic,
};

struct BatchParts {
  static constexpr size_t kCount = 9;

  double& operator[](BatchPart part) { return seconds[static_cast<size_t>(part)]; }
  double operator[](BatchPart part) const { return seconds[static_cast<size_t>(part)]; }
  void Add(const BatchParts& other, double times = 1) {
    for (size_t i = 0; i < kCount; ++i) seconds[i] += times * other.seconds[i];
  }
  double Sum() const {
    double sum = 0;
    for (const double part : seconds) sum += part;
    return sum;
  }

  std::array<double, kCount> seconds{};
};

// The work of one rank of data-parallel attention, which is all of it if there is only one.
struct RankBatch {
  bool empty() const { return decodes == 0 && prompts == 0; }
  // A piece of a prompt, after `done` tokens whose KV is there.
  void AddPrompt(int64_t done, int64_t tokens, int64_t window);

  int32_t decodes = 0;
  int32_t prompts = 0;
  int32_t prompt_tokens = 0;
  // Pairs of a prompt's token and a key that it sees: in a layer that sees all, and in one that
  // sees a window.
  double pairs = 0;
  double window_pairs = 0;
};

struct Batch {
  // The ranks step together, so each figure of the busiest counts.
  void Add(const RankBatch& rank) {
    decodes += rank.decodes;
    prompts += rank.prompts;
    prompt_tokens += rank.prompt_tokens;
    busiest = {std::max(busiest.decodes, rank.decodes), std::max(busiest.prompts, rank.prompts),
               std::max(busiest.prompt_tokens, rank.prompt_tokens),
               std::max(busiest.pairs, rank.pairs),
               std::max(busiest.window_pairs, rank.window_pairs)};
  }
  int32_t requests() const { return decodes + prompts; }

  int32_t decodes = 0;
  int32_t prompts = 0;
  int32_t prompt_tokens = 0;
  RankBatch busiest;
};

// The keys that decoding requests read are left open, since they grow from step to step.
struct BatchCost {
  double KeySeconds(double keys, double window_keys) const {
    return keys * per_key_s + window_keys * per_window_key_s;
  }
  // Given the time of its kernels and collectives.
  double StepSeconds(double device_s) const { return std::max(device_s, least_s) + exposed_host_s; }

  BatchParts parts;  // Through all stages of a pipeline.
  double per_key_s = 0;
  double per_window_key_s = 0;
  double least_s = 0;  // The host's work that runs beside the device.
  double exposed_host_s = 0;
};

class BatchTimer {
 public:
  virtual ~BatchTimer() = default;
  // The answer depends on the batch alone, but a timer may remember it, and so serves one thread.
  virtual BatchCost CostOf(const Batch& batch) = 0;
};

inline void RankBatch::AddPrompt(int64_t done, int64_t tokens, int64_t window) {
  // Token i, counted from 1, sees min(i, reach) keys.
  const auto up_to = [](int64_t end, int64_t reach) {
    const auto ramp = static_cast<double>(std::min(end, reach));
    return ramp * (ramp + 1) / 2 + (static_cast<double>(end) - ramp) * ramp;
  };
  const int64_t end = done + tokens;
  ++prompts;
  prompt_tokens += static_cast<int32_t>(tokens);
  pairs += up_to(end, end) - up_to(done, end);
  if (window > 0) window_pairs += up_to(end, window) - up_to(done, window);
}

}  // namespace goodputsim::sim
