// What a service's result says. Nothing here depends on a fitted constant.
#include "absl/strings/str_cat.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/parts.h"
#include "tests/scenarios/simulate/serving/service_fixture.h"
#include "workloads/serving/batch_timer.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kEveryKey[] = R"(
cluster: {accelerator: h200, nodes: 3}
serving:
  model: llama3-70b
  engine: vllm
  precision: fp8
  kv_precision: fp8
  replicas: 4
  parallelism: {tensor: 4, pipeline: 1, expert: 1}
  max_batch: 256
  max_batch_tokens: 8192
  memory_fraction: 90%
  prefix_cache: true
  router: round_robin
  queue_limit: 1000
  prefill: {replicas: 2, parallelism: {tensor: 4}}
  speculation: {draft_tokens: 4, acceptance: 80%}
  slo: {ttft: 500 ms, tpot: 50 ms}
  load: {rate: 10/s, requests: 300, input_tokens: 1024, output_tokens: 256})";

constexpr char kEventful[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1}
failures: {sources: [{component: accelerator, mttf: 5 min}]}
recovery: {detection: 2 s, restart: 5 s, warmup: 1 s}
serving:
  model: llama3-8b
  replicas: 3
  parallelism: {pipeline: 2}
  max_batch: 16
  router: prefix_aware
  autoscale: {target_requests: 2, down_delay: 20 s}
  outages: [{at: 20 s}]
  load:
    rate: 5/s
    duration: 2 min
    daily: {swing: 80%, period: 1 min}
    input_tokens: {mean: 900, stddev: 300}
    output_tokens: {min: 1, max: 100}
    shared_prefix: {tokens: 600, count: 4})";

constexpr ServiceExtras kCapacityOnly = {.availability = false, .error_band = false};

TEST(ServiceResults, HaveTheKeysOfTheInterface) {
  const schema::ServingResult serving = Served(kEveryKey);
  const std::string json = ToJson(serving);
  for (const char* key : {"requests",
                          "completed",
                          "rejected",
                          "ttft_s",
                          "tpot_s",
                          "latency_s",
                          "wait_s",
                          "mean",
                          "p50",
                          "p90",
                          "p99",
                          "input_tokens",
                          "output_tokens",
                          "output_tokens_per_s",
                          "slo_attainment",
                          "goodput_requests_per_s",
                          "kv",
                          "bytes_per_token",
                          "capacity_tokens",
                          "prefix_hit_fraction"}) {
    EXPECT_THAT(json, testing::HasSubstr(absl::StrCat("\"", key, "\":")));
  }
  EXPECT_EQ(serving.completed(), 300);
  EXPECT_EQ(serving.input_tokens(), 300 * 1024);
  EXPECT_EQ(serving.output_tokens(), 300 * 256);
  EXPECT_EQ(serving.accelerators(), 24);
  EXPECT_EQ(serving.kv().bytes_per_token(), 2 * 80 * 8 * 128);
  EXPECT_EQ(serving.kv().prefix_hit_fraction(), 0);
  EXPECT_EQ(serving.transfers().bytes(), 300.0 * 1024 * serving.kv().bytes_per_token());
  EXPECT_NEAR(serving.latency_s().mean(), serving.ttft_s().mean() + 255 * serving.tpot_s().mean(),
              1e-9);
}

TEST(ServiceResults, ARateIsAQuantity) {
  for (const char* rate : {"0.5/s", "30/min", "1800/h", "43200/d"}) {
    EXPECT_DOUBLE_EQ(Served(kEvenQueue, {absl::StrCat("serving.load.rate=", rate)}).duration_s(),
                     201)
        << rate;
  }
  for (const char* rate : {"5 s", "5 GB/s", "-1/s", "0/s"})
    EXPECT_FALSE(ServiceWith(kEvenQueue, {absl::StrCat("serving.load.rate=", rate)}).ok()) << rate;
}

// They take 1 s to 101 s.
TEST(ServiceResults, PercentilesAndAttainmentAreOverRequests) {
  const schema::ServingResult serving =
      Served(kEvenQueue, {"serving.synthetic.service_time=1 s", "serving.load.rate=1e8/s",
                          "serving.load.requests=101", "serving.slo.latency=25.5 s"});
  EXPECT_NEAR(serving.latency_s().mean(), 51, 1e-5);
  EXPECT_NEAR(serving.latency_s().p50(), 51, 1e-5);
  EXPECT_NEAR(serving.latency_s().p90(), 91, 1e-5);
  EXPECT_NEAR(serving.wait_s().p99(), 99, 1e-5);
  EXPECT_DOUBLE_EQ(serving.slo_attainment(), 25.0 / 101);
  EXPECT_NEAR(serving.goodput_requests_per_s(), 25.0 / 101, 1e-6);
  EXPECT_FALSE(serving.slo_met());
}

TEST(ServiceCapacity, AnUnstableLoadIsCalledSo) {
  const schema::Result result =
      ResultOfService(kEvenQueue, {"serving.load.rate=1.1/s", "serving.slo.latency=1 h"}, {});
  EXPECT_DOUBLE_EQ(result.serving().capacity_requests_per_s(), 1);
  EXPECT_FALSE(result.serving().stable());
  EXPECT_FALSE(result.serving().slo_met());
  EXPECT_FALSE(result.serving().has_closed_form());
  EXPECT_THAT(result.warnings(), testing::Contains(testing::HasSubstr("unstable")));
}

// At 5% above the capacity, the last of n requests finds about 0.05 n before it. A rate that is
// held leaves far less of a backlog.
TEST(ServiceCapacity, ARateJustBelowItIsHeldAndOneJustAboveIsNot) {
  constexpr char kVariedLengths[] = R"(
      cluster: {accelerator: h100-sxm, nodes: 1}
      serving:
        model: llama3-8b
        replicas: 1
        load: {rate: 1/s, requests: 20k, input_tokens: 512, output_tokens: {min: 1, max: 128}})";
  const std::vector<SettingTexts> services = {
      {"serving.max_batch=32"},
      {"serving.kv_capacity_tokens=16000"},
      // Equal lengths, which end in waves.
      {"serving.max_batch=32", "serving.load.output_tokens={min: 64, max: 64}"},
      {"serving.engine=sglang", "serving.max_batch=32", "serving.replicas=2"},
      {"serving.engine=tensorrt_llm", "serving.kv_capacity_tokens=16000"},
      {"serving.max_batch=32", "serving.parallelism.pipeline=2"},
      {"serving.max_batch=32", "serving.prefill.replicas=1"},
      {"serving.max_batch=32", "serving.load.shared_prefix=400"}};
  for (const SettingTexts& settings : services) {
    SCOPED_TRACE(testing::PrintToString(settings));
    ResolvedService service = ServiceWith(kVariedLengths, settings).value();
    const double capacity = CapacityOf(service.model).value();
    const auto backlog = [&](double share) {
      service.model.load.rate_per_s = share * capacity;
      const sim::ServiceOutcome outcome = sim::SimulateService(service.model).value();
      return (outcome.duration_s - outcome.last_sent_s) * capacity /
             static_cast<double>(outcome.requests);
    };
    EXPECT_LT(backlog(0.95), 0.01);
    EXPECT_NEAR(backlog(1.05), 0.05, 0.02);
  }
}

TEST(ServiceCapacity, DecidesWhetherAModelsLoadIsStable) {
  const auto at = [](double rate) {
    return Served(kOneReplica,
                  {"serving.max_batch=32", absl::StrCat("serving.load.rate=", rate, "/s")},
                  kCapacityOnly);
  };
  const double capacity = at(1).capacity_requests_per_s();
  EXPECT_TRUE(at(0.95 * capacity).stable());
  EXPECT_FALSE(at(1.05 * capacity).stable());
}

// Norms are left out, and each rank has its own copy of small matrices such as routers.
TEST(ServiceMemory, TheWeightsAreTheParametersInTheirPrecision) {
  for (const char* model : {"llama3-8b", "llama3-70b", "mixtral-8x7b", "qwen3-30b-a3b"}) {
    const schema::Result result = ResultOfService(
        kOneReplica, {absl::StrCat("serving.model=", model), "serving.parallelism.tensor=4"});
    EXPECT_NEAR(4 * result.serving().pools(0).weight_bytes() /
                    static_cast<double>(result.model().parameters()),
                2, 0.01)
        << model;
  }
  // Of Llama 3 8B, the embedding and the output layer stay in 16 bits.
  const double tables = 2.0 * 128'256 * 4096;
  EXPECT_NEAR(Served(kOneReplica, {"serving.precision=fp8"}).pools(0).weight_bytes(),
              8'030'261'248 + tables, 1e6);
}

TEST(ServiceMemory, TheCacheTakesWhatTheFractionLeaves) {
  const schema::Result result = ResultOfService(kOneReplica, {"serving.memory_fraction=80%"});
  const schema::ServingResult::Pool& pool = result.serving().pools(0);
  EXPECT_NEAR(pool.weight_bytes() + pool.activation_bytes() + pool.kv_bytes(),
              0.8 * result.scenario().cluster().accelerator().memory(), 1);
  EXPECT_NEAR(static_cast<double>(pool.kv_capacity_tokens()), pool.kv_bytes() / 131'072, 16);
}

// A step reads all weights but the embedding, and each request's KV.
TEST(ServiceSteps, DecodingNeverBeatsTheMemorysBandwidth) {
  for (const char* accelerator : {"a100-80gb", "h100-sxm", "h200", "b200", "mi300x"}) {
    for (const char* engine : {"vllm", "sglang", "tensorrt_llm"}) {
      const ResolvedService service =
          ServiceWith(kOneReplica, {absl::StrCat("cluster.accelerator=", accelerator),
                                    absl::StrCat("serving.engine=", engine)})
              .value();
      const auto timer = service.model.pools[0].make_timer();
      for (const auto& [requests, context] :
           {std::pair(1, 1), {1, 100'000}, {8, 1000}, {64, 4000}, {256, 100}}) {
        sim::Batch batch;
        batch.Add({.decodes = requests});
        const sim::BatchCost cost = timer->CostOf(batch);
        const double keys = 1.0 * requests * context;
        const double bytes = 2 * (8.03e9 - 128'256.0 * 4096) + keys * 131'072;
        EXPECT_GT(cost.StepSeconds(cost.parts.Sum() + cost.KeySeconds(keys, 0)),
                  bytes / service.scenario.cluster().accelerator().memory_bandwidth())
            << accelerator << ", " << engine << ", " << requests << " x " << context;
      }
    }
  }
}

TEST(ServiceSteps, AGraphPadsTheBatchToACapturedSize) {
  for (const auto& [batch, size] :
       {std::pair(1, 1), {2, 2}, {3, 4}, {5, 8}, {9, 16}, {17, 24}, {256, 256}, {257, 272}}) {
    EXPECT_EQ(workloads::GraphSizeFor(batch), size);
  }
  // The layers' AllReduces follow the padded size, and the logits' the true one.
  const auto traffic_s = [](const char* largest_graph, int requests) {
    sim::Batch batch;
    batch.Add({.decodes = requests});
    return ServiceWith(kOneReplica, {"serving.parallelism.tensor=2", largest_graph})
        .value()
        .model.pools[0]
        .make_timer()
        ->CostOf(batch)
        .parts[sim::BatchPart::kTraffic];
  };
  constexpr char kGraphs[] = "serving.engine.largest_graph=512";
  constexpr char kNoGraphs[] = "serving.engine.largest_graph=0";
  EXPECT_GT(traffic_s(kGraphs, 257), traffic_s(kNoGraphs, 257));
  EXPECT_DOUBLE_EQ(traffic_s(kGraphs, 272), traffic_s(kNoGraphs, 272));
}

// Three of the eight accelerators, for 201 s at $2 an hour, give 100,000 tokens.
TEST(ServiceCost, IsTheRentOfTheReplicasForAsLongAsTheyRun) {
  SettingTexts settings = {"cost.rental_price=2", "serving.replicas=3",
                           "serving.load.output_tokens=1000"};
  const schema::Result result = ResultOfService(kEvenQueue, settings);
  EXPECT_NEAR(result.serving().dollars_per_hour(), 6, 1e-9);
  EXPECT_NEAR(result.cost().dollars(), 0.335, 1e-9);
  EXPECT_NEAR(result.serving().dollars_per_million_tokens(), 3.35, 1e-9);
  settings.emplace_back("serving.autoscale.target_requests=1");
  EXPECT_NEAR(Served(kEvenQueue, settings).dollars_per_hour(), 2, 1e-9);
}

TEST(ServiceResults, EachBreakdownSumsToTheDuration) {
  for (const char* text : {kOneReplica, kEvenQueue, kEveryKey, kEventful}) {
    const schema::ServingResult serving = Served(text);
    EXPECT_EQ(serving.completed() + serving.rejected() + serving.failed(), serving.requests());
    for (const schema::ServingResult::Pool& pool : serving.pools()) {
      double sum_s = 0;
      for (const schema::Part& part : PartsOf(pool.breakdown_s())) {
        EXPECT_GE(part.seconds(), 0) << part.key();
        sum_s += part.seconds();
      }
      EXPECT_NEAR(sum_s, serving.duration_s(), 1e-6 * sum_s) << text;
    }
  }
  const schema::ServingResult::Breakdown parts = Served(kEventful).pools(0).breakdown_s();
  EXPECT_THAT((std::array{parts.down(), parts.off(), parts.starting()}),
              testing::Each(testing::Gt(0)));
}

TEST(ServiceResults, AreTheSameAtAnyThreadCountAndFromTheResolvedScenario) {
  constexpr ServiceExtras kAll = {.report = true};
  for (const char* text : {kEveryKey, kEventful}) {
    const SettingTexts settings = {"serving.max_batch=8"};
    const schema::Result first = ResultOfService(text, settings, kAll, {.threads = 1});
    EXPECT_EQ(ToJson(ResultOfService(ToYaml(first.scenario()), {}, kAll, {.threads = 3})),
              ToJson(first));
  }
}

TEST(ServiceResults, FollowTheSeedButNotTheShortcut) {
  const double latency_s = Served(kOneReplica).latency_s().mean();
  EXPECT_NE(Served(kOneReplica, {"seed=2"}).latency_s().mean(), latency_s);
  EXPECT_EQ(
      ResultOfService(kOneReplica, {}, kNoExtras, {.fold = false}).serving().latency_s().mean(),
      latency_s);
}

TEST(ServiceResults, AreFiniteWhenEveryRequestIsRejectedAtOnce) {
  const schema::Result result =
      ResultOfService(kOneReplica, {"serving.load.concurrency=4", "serving.max_request_tokens=2"},
                      {.report = true});
  EXPECT_EQ(result.serving().rejected(), 200);
  EXPECT_THAT(ToJson(result), testing::Not(testing::HasSubstr("null")));
}

constexpr char kFailingQueues[] = R"(
    cluster: {accelerator: h100-sxm, nodes: 4, accelerators_per_node: 1}
    serving:
      synthetic: {service_time: 1 s, distribution: exponential}
      router: shared_queue
      load: {rate: 1.5/s, requests: 20k}
    failures: {sources: [{component: node, mttf: 99 d, repair: 1 d}]}
    recovery: {detection: 0, restart: 0, warmup: 0, spare_nodes: 0})";

// Two servers hold the rate. In M/M/c, 99% of requests take at most 9.8 s with two, 5.0 s with
// three, and no number brings that below the 4.6 s of the service alone.
TEST(ServiceAvailability, NeedsTheReplicasThatMeetTheLimits) {
  const auto needed = [](const SettingTexts& settings) {
    return Served(kFailingQueues, settings, {}).availability().needed_replicas();
  };
  EXPECT_EQ(needed({}), 2);
  EXPECT_EQ(needed({"serving.slo.latency=6 s"}), 3);
  EXPECT_EQ(needed({"serving.slo.latency=4 s"}), 4);
}

TEST(ServiceAvailability, ReplicasThatAreSwitchedOffAreNotUp) {
  const schema::ServingResult::Availability availability =
      Served(kFailingQueues, {"serving.load.rate=0.1/s", "serving.autoscale.target_requests=50"},
             {})
          .availability();
  EXPECT_EQ(availability.running_replicas(), 1);
  EXPECT_NEAR(availability.service(), 0.99, 0.002);
}

TEST(ServiceAvailability, UnlimitedSparesAreNamed) {
  const auto free_spares = testing::Contains(testing::HasSubstr("no spare is paid for"));
  EXPECT_THAT(ResultOfService(kFailingQueues).warnings(), testing::Not(free_spares));
  EXPECT_THAT(ResultOfService(kOneReplica, {"failures=llama3"}).warnings(), free_spares);
}

// Up for 10 s and down for 360 s.
TEST(ServiceAvailability, AReplicaComesBackHoweverOftenItFails) {
  const schema::ServingResult result =
      Served(kEvenQueue, {"failures={sources: [{component: node, mttf: 10 s}]}"}, {});
  EXPECT_EQ(result.completed() + result.failed(), 100);
  EXPECT_NEAR(result.availability().replica(), 10.0 / 370, 0.02 * 10 / 370);
}

TEST(ServiceCapacity, AQueueThatSwallowsAShortOverloadMeetsNoLimit) {
  const schema::ServingResult result =
      Served(kEvenQueue,
             {"serving.load.rate=2/s", "serving.queue_limit=1000", "serving.slo.latency=1 h"}, {});
  EXPECT_EQ(result.slo_attainment(), 1);
  EXPECT_FALSE(result.slo_met());
}

TEST(ServiceCapacity, HoldsForLengthsWithHeavyTails) {
  ResolvedService service =
      ServiceWith(kOneReplica, {"serving.kv_capacity_tokens=20000",
                                "serving.load.input_tokens={mean: 1000, stddev: 2000}",
                                "serving.load.output_tokens={mean: 30, stddev: 60}"})
          .value();
  sim::ServiceModel flooded = service.model;
  flooded.load.rate_per_s = 1000;
  flooded.load.requests = 100'000;
  const double held = 100'000 / sim::SimulateService(flooded).value().duration_s;
  for (service.model.seed = 2; service.model.seed < 5; ++service.model.seed)
    EXPECT_NEAR(CapacityOf(service.model).value(), held, 0.05 * held);
}

TEST(ServiceLoad, ItsUsualLengthFillsTheServiceAndCoversACycle) {
  const auto load = [](const std::string& keys) {
    return ServiceWith(
               "{cluster: {accelerator: h200, nodes: 1}, serving: {model: llama3-8b, load: "
               "{input_tokens: 512, output_tokens: 1000, " +
                   keys + "}}}",
               {})
        .value()
        .serving()
        .load();
  };
  // A request lasts about 25 s.
  EXPECT_GE(load("rate: 100/s").requests(), 10 * 100 * 25);
  EXPECT_EQ(load("rate: 1/s, daily: 50%").duration(), 86'400);
}

}  // namespace
}  // namespace goodputsim::scenarios
