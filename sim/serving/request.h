// A request on its way through a service.
#pragma once

#include <cstdint>
#include <span>

#include "sim/base/units.h"

namespace goodputsim::sim {

// What a request holds of one KV cache.
struct KvHolding {
  int64_t blocks = 0;         // With the shared ones.
  int64_t shared_blocks = 0;  // Those of its first `pieces` pieces.
  int32_t pieces = 0;
  int64_t fixed_blocks = 0;  // On top, for windows and recurrent states.
};

struct Request {
  // The keys that its next step reads.
  int32_t context() const { return input_tokens + generated; }

  int32_t input_tokens = 1;
  int32_t output_tokens = 1;
  // The prompt's first prefix_tokens, as in request_trace.h. Ids of different epochs never match.
  std::span<const int32_t> pieces;
  int32_t prefix_tokens = 0;
  int32_t epoch = 0;

  int32_t generated = 0;  // While it decodes, its scheduler keeps the count.
  int32_t retries = 0;
  RunDuration sent;
  RunDuration queued;  // When it first joined a queue.
  RunDuration ready;   // When it joined the present one.
  RunDuration first_step = RunDuration::Never();
  RunDuration first_token = RunDuration::Never();

  int32_t replica = -1;  // -1 while no replica has it.
  int32_t rank = 0;
  KvHolding kv;
  // From the end of its prefill until its KV has arrived at a decode replica.
  int32_t sender = -1;
  int32_t sender_rank = 0;
  KvHolding sender_kv;
  bool receiving = false;  // It has a place and memory there.
  RunDuration handed_off;
  RunDuration transfer_start;

  uint32_t id = 0;  // Among the live requests.
  bool live = false;
  bool lost = false;  // Its KV is gone, and it is about to be retried.
};

}  // namespace goodputsim::sim
