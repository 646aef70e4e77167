// Scenarios that are refused, and requests that are rejected.
#include <map>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/simulate/serving/choices.h"
#include "tests/scenarios/simulate/serving/service_fixture.h"

namespace goodputsim::scenarios {
namespace {

using testing::HasSubstr;

struct Refusal {
  SettingTexts settings;
  const char* key;
};

void ExpectRefusals(const char* text, const std::vector<Refusal>& refusals) {
  for (const Refusal& refusal : refusals) {
    const absl::Status status = ServiceWith(text, refusal.settings).status();
    EXPECT_EQ(KeyOf(status), refusal.key) << refusal.settings[0] << ": " << status;
  }
}

TEST(ServiceRefusals, NameAKeyThatWouldBeIgnored) {
  ExpectRefusals(
      kOneReplica,
      {{{"checkpoint=async"}, "checkpoint"},
       {{"recovery.when_empty=shrink"}, "recovery.when_empty"},
       {{"recovery.repair_crews=2"}, "recovery.repair_crews"},
       {{"serving.load.think_time=1 s"}, "serving.load.think_time"},
       {{"serving.load.speedup=2"}, "serving.load.speedup"},
       {{"serving.load.trace_model=GPT-4"}, "serving.load.trace_model"},
       {{"serving.load.input_tokens={mean: 9, max: 20}"}, "serving.load.input_tokens.max"},
       {{"serving.load.input_tokens={mean: 9, stddev: 2, distribution: exponential}"},
        "serving.load.input_tokens.stddev"}});
  ExpectRefusals(kEvenQueue, {{{"serving.precision=fp8"}, "serving.precision"},
                              {{"serving.prefix_cache=true"}, "serving.prefix_cache"},
                              {{"serving.prefill.replicas=1"}, "serving.prefill"},
                              {{"serving.max_batch=4"}, "serving.max_batch"},
                              {{"serving.load.concurrency=4"}, "serving.load.burstiness"}});
}

TEST(ServiceRefusals, NameTheKeyThatAsksForTooMuch) {
  ExpectRefusals(
      kOneReplica,
      {{{"serving.replicas=9"}, "serving.replicas"},
       {{"serving.replicas=3", "serving.parallelism.tensor=4"}, "serving.replicas"},
       {{"serving.prefill.replicas=8"}, "serving.replicas"},
       {{"serving.prefill.replicas=9"}, "serving.prefill.replicas"},
       {{"serving.spare_replicas=1"}, "serving.spare_replicas"},
       {{"serving.autoscale={min_replicas: 2, target_requests: 4}"},
        "serving.autoscale.min_replicas"},
       {{"serving.outages=[{at: 1 s, replica: 1}]"}, "serving.outages[0].replica"},
       {{"serving.parallelism.tensor=3"}, "serving.parallelism.tensor"},
       {{"serving.parallelism.pipeline=33"}, "serving.parallelism.pipeline"},
       {{"serving.parallelism.expert=2"}, "serving.parallelism.expert"},
       {{"serving.kv_capacity_tokens=15"}, "serving.kv_capacity_tokens"},
       {{"serving.engine.block_tokens=24"}, "serving.engine.block_tokens"},
       {{"serving.max_batch_tokens=4", "serving.speculation={draft_tokens: 4, acceptance: 50%}"},
        "serving.max_batch_tokens"},
       {{"serving.load.shared_prefix=513"}, "serving.load.shared_prefix"},
       {{"serving.load.concurrency=201"}, "serving.load.requests"},
       {{"serving.load.duration=1 y"}, "serving.load.duration"}});
}

TEST(ServiceRefusals, AClusterOfMoreReplicasThanTheLimitNeedsTheirNumber) {
  ExpectRefusals(R"(
      cluster: {accelerator: h100-sxm, nodes: 1}
      serving: {synthetic: {service_time: 1 s}, load: {rate: 1/s}})",
                 {{{"cluster.nodes=1251"}, "serving.replicas"}});
}

TEST(ServiceRefusals, EachRemedyForAModelThatDoesNotFitServesTheLoad) {
  const std::vector<Refusal> cases = {
      {{"serving.model=llama3-70b"}, "serving.parallelism"},
      {{"serving.model=llama3-405b", "serving.parallelism.tensor=8"}, "serving.parallelism"},
      {{"serving.model=mixtral-8x22b", "serving.engine=sglang"}, "serving.parallelism"},
      {{"serving.model=deepseek-v3", "serving.engine=tensorrt_llm"}, "serving.parallelism"},
      {{"serving.memory_fraction=15%"}, "serving.parallelism"},
      {{"serving.model=llama3-70b", "serving.parallelism.tensor=4",
        "serving.prefill.parallelism.tensor=1"},
       "serving.prefill.parallelism"}};
  for (Refusal refusal : cases) {
    refusal.settings.emplace_back("cluster.nodes=16");
    const absl::Status status = ServiceWith(kOneReplica, refusal.settings).status();
    ASSERT_EQ(KeyOf(status), refusal.key) << status;
    const std::vector<std::string> parts = absl::StrSplit(status.message(), "It would fit with ");
    ASSERT_EQ(parts.size(), 2) << status;
    for (const absl::string_view remedy :
         absl::StrSplit(absl::StripSuffix(parts[1], "."), ", or with ")) {
      SettingTexts settings = refusal.settings;
      settings.emplace_back(remedy);
      EXPECT_EQ(Served(kOneReplica, settings).completed(), 200) << remedy;
    }
  }
}

TEST(ServiceRejections, EachHasItsReasonAndARemedyThatWorks) {
  struct Rejection {
    const char* reason;
    SettingTexts settings;
    const char* named;
    const char* remedy;
  };
  const std::vector<Rejection> rejections = {
      {"too_long",
       {"serving.max_request_tokens=575"},
       "576 tokens",
       "serving.max_request_tokens=576"},
      {"kv_capacity",
       {"serving.kv_capacity_tokens=560"},
       "holds 560",
       "serving.kv_capacity_tokens=576"},
      {"step_tokens",
       {"serving.engine=tensorrt_llm", "serving.max_batch_tokens=511"},
       "serving.engine.chunked_prefill=true",
       "serving.engine.chunked_prefill=true"}};
  for (Rejection rejection : rejections) {
    const schema::Result result = ResultOfService(kOneReplica, rejection.settings, {});
    const schema::ServingResult& serving = result.serving();
    EXPECT_EQ(serving.rejected(), 200);
    EXPECT_EQ(serving.slo_attainment(), 0);
    ASSERT_EQ(serving.rejections_size(), 1);
    EXPECT_EQ(serving.rejections(0).reason(), rejection.reason);
    EXPECT_THAT(serving.rejections(0).explanation(), HasSubstr(rejection.named));
    EXPECT_THAT(result.warnings(), testing::Contains(HasSubstr("200 of 200 requests")));
    rejection.settings.emplace_back(rejection.remedy);
    EXPECT_EQ(Served(kOneReplica, rejection.settings).rejected(), 0) << rejection.remedy;
  }
}

// Each request that gets in keeps the next one out.
TEST(ServiceRejections, AFullQueueTurnsRequestsAway) {
  const schema::ServingResult serving =
      Served(kEvenQueue, {"serving.synthetic.service_time=3 s", "serving.queue_limit=0"}, {});
  ASSERT_EQ(serving.rejections_size(), 1);
  EXPECT_EQ(serving.rejections(0).reason(), "queue_full");
  EXPECT_EQ(serving.rejections(0).count(), 50);
  EXPECT_TRUE(serving.stable());
}

TEST(ServiceChoices, EachEnumHasTheWordsOfItsKeys) {
  const std::map<std::string, std::vector<std::string>> words_by_key = {
      {"PrefillPool.first_token", WordsOf<FirstTokenPool>()},
      {"Serving.kv_precision", WordsOf<NumberFormat>()},
      {"Serving.precision", WordsOf<NumberFormat>()},
      {"Serving.router", WordsOf<sim::RouterKind>()},
      {"ServingEngine.admission", WordsOf<sim::Admission>()},
      {"ServingEngine.memory_rule", WordsOf<workloads::MemoryRule>()},
      {"TokenCount.distribution", WordsOf<sim::TokenDistribution::Family>()}};
  const google::protobuf::FileDescriptor& file = *schema::Serving::descriptor()->file();
  for (const auto& [key, words] : words_by_key) {
    const auto* field = file.pool()->FindFieldByName(file.package() + "." + key);
    ASSERT_NE(field, nullptr) << key;
    EXPECT_THAT(field->options().GetExtension(schema::key).choices(),
                testing::ElementsAreArray(words))
        << key;
  }
  EXPECT_EQ(WordFor(FirstTokenPool::kPrefill), "prefill");
  EXPECT_EQ(WordFor(NumberFormat::kInt4), "int4");
  EXPECT_EQ(WordFor(sim::RouterKind::kSharedQueue), "shared_queue");
  EXPECT_EQ(WordFor(sim::Admission::kWhole), "whole");
  EXPECT_EQ(WordFor(workloads::MemoryRule::kFree), "free");
  EXPECT_EQ(WordFor(sim::TokenDistribution::Family::kNormal), "normal");
}

TEST(ServiceWarnings, ACalibrationDoesNotCarryOverSilently) {
  const auto warnings = [](const SettingTexts& settings) {
    return ServiceWith(kOneReplica, settings).value().warnings;
  };
  EXPECT_THAT(warnings({"calibrated=true", "serving.engine.calibrated_on=[h100-sxm]"}),
              testing::IsEmpty());
  EXPECT_THAT(warnings({"calibrated=true", "serving.engine.calibrated_on=[h200]"}),
              testing::Contains(testing::HasSubstr("fitted on h200")));
  EXPECT_THAT(warnings({"calibrated=true"}),
              testing::Contains(testing::HasSubstr("replaced the calibration")));
}

}  // namespace
}  // namespace goodputsim::scenarios
