// Traces that other people recorded, against figures worked out from them separately.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "absl/strings/str_cat.h"
#include "scenarios/formats/request_traces/request_trace.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<RequestTraceFile> SampleRequests(const char* name) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  schema::Load load;
  load.set_trace(
      absl::StrCat(folder != nullptr ? folder : "GOODPUTSIM_SAMPLES", "/serving/", name));
  return ReadRequestTrace(load);
}

struct KnownSums {
  const char* name;
  int64_t rows;
  double span_s;
  int64_t input, output;
};

constexpr KnownSums kKnownSums[] = {{"azure_2023_conv.csv", 2000, 424.259457, 2'209'565, 529'807},
                                    {"azure_2023_code.csv", 2000, 853.079347, 3'973'157, 59'024},
                                    {"azure_2024_conv_head.csv", 5, 0.247116, 5084, 151},
                                    {"azure_2024_code_head.csv", 5, 0.073960, 14'683, 35},
                                    {"mooncake_conversation.jsonl", 2000, 669, 27'441'774, 704'602},
                                    {"burstgpt_head.csv", 3, 113, 1976, 524}};

TEST(RequestTraces, HaveTheirKnownSumsAndSpans) {
  for (const KnownSums& known : kKnownSums) {
    SCOPED_TRACE(known.name);
    const auto file = SampleRequests(known.name);
    ASSERT_TRUE(file.ok()) << file.status();
    int64_t input = 0;
    int64_t output = 0;
    for (const sim::RecordedRequest& request : file->trace.requests) {
      input += request.input_tokens;
      output += request.output_tokens;
    }
    EXPECT_EQ(std::ssize(file->trace.requests), known.rows);
    EXPECT_EQ(file->counts.total(), known.rows);
    EXPECT_DOUBLE_EQ(file->trace.requests.back().arrival_s, known.span_s);
    EXPECT_EQ(input, known.input);
    EXPECT_EQ(output, known.output);
  }
}

TEST(RequestTraces, MooncakeSharesItsKnownPrefixes) {
  const auto file = SampleRequests("mooncake_conversation.jsonl");
  ASSERT_TRUE(file.ok()) << file.status();
  std::set<int32_t> seen;
  int64_t hit_tokens = 0;
  for (const sim::RecordedRequest& request : file->trace.requests) {
    const auto first = file->trace.pieces.begin() + request.first_piece;
    const auto end = first + request.piece_count;
    const auto miss = std::find_if(first, end, [&](int32_t id) { return !seen.contains(id); });
    hit_tokens += std::min<int64_t>((miss - first) * sim::kPieceTokens, request.input_tokens);
    seen.insert(first, end);
  }
  EXPECT_EQ(file->trace.pieces.size(), 54'559);
  EXPECT_EQ(seen.size(), 38'788);
  EXPECT_EQ(hit_tokens, 8'070'959);
}

}  // namespace
}  // namespace goodputsim::scenarios
