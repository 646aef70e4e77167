// What happened in one simulation of a service.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/serving/batch.h"
#include "sim/serving/outages.h"

namespace goodputsim::sim {

enum class Fate : uint8_t {
  kCompleted,
  kFailed,
  // The rest are rejections.
  kQueueFull,
  kTooLong,
  kKvCapacity,
  kStepTokens,
};
inline constexpr size_t kFateCount = 6;

// Why the request at the head of a queue was not admitted to a step.
enum class Blocker : uint8_t { kNone, kKv, kMaxBatch, kStepTokens };

struct CompletedRequest {
  double sent_s;
  double wait_s;
  double ttft_s;
  double latency_s;
  int32_t output_tokens;
};

// Sums over a pool's replicas.
struct PoolTotals {
  BatchParts busy;
  double down_s = 0;
  double starting_s = 0;
  double off_s = 0;
  std::array<double, 4> blocked_s{};  // By Blocker: the time of the steps that left one waiting.
  int64_t steps = 0;
  int64_t requests_in_steps = 0;
  double kv_block_seconds = 0;
  int64_t peak_kv_blocks = 0;  // Of one replica.
  int64_t preemptions = 0;
  // Of requests when they were first admitted, and of those the ones that the cache had.
  int64_t prompt_tokens = 0;
  int64_t hit_tokens = 0;
  int64_t prefilled_tokens = 0;   // Computed in steps that ended.
  int64_t recomputed_tokens = 0;  // Scheduled for requests that had been admitted before.
  int64_t generated_tokens = 0;
  int64_t verified_drafts = 0;
  int64_t drafted_yield = 0;  // The tokens that those gave, with any past a request's end.
};

struct TransferTotals {
  int64_t count = 0;
  double bytes = 0;
  double seconds = 0;
  double alone_s = 0;
  double wait_s = 0;
};

struct ServiceSample {
  double time_s = 0;
  // So far.
  int64_t sent = 0;
  int64_t output_tokens = 0;
  // At this moment.
  int64_t waiting = 0;
  int64_t running = 0;
  double kv_used_fraction = 0;
  int32_t replicas_up = 0;
};

struct ServiceOutcome {
  int64_t count(Fate fate) const { return fates[static_cast<size_t>(fate)]; }

  int64_t requests = 0;
  std::array<int64_t, kFateCount> fates{};
  std::array<int64_t, kFateCount> most_tokens{};  // Of a request with that fate, in and out.
  std::vector<CompletedRequest> completed;        // In the order in which they ended.
  int64_t input_tokens = 0;                       // Of the completed ones.
  int64_t output_tokens = 0;
  int64_t wasted_tokens = 0;  // Generated for requests that did not complete.
  double last_sent_s = 0;
  double duration_s = 0;
  std::vector<PoolTotals> pools;
  TransferTotals transfers;
  int64_t retries = 0;
  int64_t outage_count = 0;
  std::vector<Outage> outages;  // The first thousand.
  int32_t peak_replicas = 0;
  int64_t cold_starts = 0;
  std::vector<ServiceSample> samples;
};

}  // namespace goodputsim::sim
