// Services under traces that other people recorded.
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "tests/scenarios/simulate/serving/service_fixture.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kEndlessCache[] = R"(
cluster: {accelerator: h200, nodes: 1}
serving:
  model: llama3-8b
  replicas: 1
  kv_capacity_tokens: 1e12
  load: {speedup: 0.01})";

SettingTexts WithTrace(const char* name) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  return {absl::StrCat("serving.load.trace=", folder != nullptr ? folder : "GOODPUTSIM_SAMPLES",
                       "/serving/", name)};
}

// ../request_traces_test.cc holds what is read against sums that were worked out separately.
TEST(ServedTraces, HaveTheirSumsInTheResult) {
  for (const char* name :
       {"azure_2023_conv.csv", "azure_2023_code.csv", "azure_2024_conv_head.csv",
        "azure_2024_code_head.csv", "mooncake_conversation.jsonl", "burstgpt_head.csv"}) {
    SCOPED_TRACE(name);
    const auto service = ServiceWith(kEndlessCache, WithTrace(name));
    ASSERT_TRUE(service.ok()) << service.status();
    const std::vector<sim::RecordedRequest>& requests = service->trace->trace.requests;
    int64_t input = 0;
    int64_t output = 0;
    for (const sim::RecordedRequest& request : requests) {
      input += request.input_tokens;
      output += request.output_tokens;
    }
    const schema::ServingResult result = SimulateService(*service, {}, kNoExtras).value().serving();
    EXPECT_EQ(result.requests(), std::ssize(requests));
    EXPECT_EQ(result.completed(), result.requests());
    EXPECT_EQ(result.input_tokens(), input);
    EXPECT_EQ(result.output_tokens(), output);
    EXPECT_GT(result.duration_s(), requests.back().arrival_s);
  }
}

// An engine shares only full blocks, and so a little less than the prompts have in common.
TEST(ServedTraces, AnEndlessCacheFindsMooncakesSharedPrefixes) {
  const double hits =
      Served(kEndlessCache, WithTrace("mooncake_conversation.jsonl")).kv().prefix_hit_fraction();
  EXPECT_NEAR(hits, 0.2941, 0.005);
  EXPECT_LE(hits, 8'070'959.0 / 27'441'774);
}

}  // namespace
}  // namespace goodputsim::scenarios
