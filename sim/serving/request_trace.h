// Recorded requests, for a service to meet again.
#pragma once

#include <cstdint>
#include <vector>

namespace goodputsim::sim {

// A prompt names the text that it starts with in pieces of this many tokens, of which the last may
// be shorter. Two prompts with one id at one place are the same up to that piece's end.
inline constexpr int kPieceTokens = 512;

inline constexpr int64_t kMostRequests = 30'000'000;
inline constexpr int32_t kMostRequestTokens = 100'000'000;  // In, and out.

struct RecordedRequest {
  double arrival_s = 0;
  int32_t input_tokens = 1;   // At least 1.
  int32_t output_tokens = 1;  // At least 1.
  // Where its pieces are in RequestTrace::pieces. They cover the whole prompt, or there are none.
  uint32_t first_piece = 0;
  uint32_t piece_count = 0;
};

struct RequestTrace {
  std::vector<RecordedRequest> requests;  // In order of arrival, the first at 0.
  std::vector<int32_t> pieces;            // Ids, none below 0.
};

}  // namespace goodputsim::sim
