// Replicas that are alike, and the rules by which their engine schedules.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "sim/serving/batch.h"
#include "sim/serving/kv_cache.h"

namespace goodputsim::sim {

// serving_engine.proto explains these three, and the rules below.
enum class Admission : uint8_t { kPrompt, kEstimate, kWhole };

struct EngineRules {
  int32_t max_batch = 1;
  int32_t max_batch_tokens = 1;
  bool chunked_prefill = true;
  bool mixed_steps = true;
  Admission admission = Admission::kPrompt;
  bool prefix_cache = false;
  int32_t prefill_wait_steps = 0;
  bool overlap = false;
  int32_t draft_tokens = 0;
  double acceptance = 0;
};

// kWholeRequests serves each request in one step, whatever its lengths.
enum class PoolRole : uint8_t { kServe, kDecode, kPrefill, kWholeRequests };

struct PoolModel {
  PoolRole role = PoolRole::kServe;
  int32_t replicas = 1;
  int32_t ranks = 1;  // Of data-parallel attention: each has its own queue, KV and limits.
  int32_t stages = 1;
  double slowest_stage_share = 1;  // Of a batch's time through all of them.
  EngineRules rules = {};
  KvLayout kv = {};
  int32_t attention_window = 0;  // The most keys that a token reads in a layer with a window.
  bool exponential_steps = false;
  std::function<std::unique_ptr<BatchTimer>()> make_timer = nullptr;
};

}  // namespace goodputsim::sim
