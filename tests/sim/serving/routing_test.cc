// Requests among several replicas and two pools, worked out by hand.
#include <array>

#include "sim/serving/router.h"
#include "tests/sim/serving/scripted_service.h"

namespace goodputsim::sim {
namespace {

using Routing = ScriptedService;

TEST_F(Routing, OnlyRoundRobinSendsARequestBehindALongOne) {
  using enum RouterKind;
  pool.replicas = 2;
  pool.rules.max_batch = 1;
  Add(0, 1, 10);
  Add(0.25, 1, 1);
  Add(2.5, 1, 1);
  for (const RouterKind router :
       {kRoundRobin, kLeastLoaded, kPowerOfTwo, kPrefixAware, kSharedQueue}) {
    model.router = router;
    Simulate();
    EXPECT_EQ(times.last, (Times{10, 1.25, router == kRoundRobin ? 11 : 3.5})) << Index(router);
  }
}

TEST_F(Routing, APrefixLeadsToTheReplicaThatHasIt) {
  pool.replicas = 2;
  pool.kv.blocks = 4096;
  pool.rules = {.max_batch = 8, .max_batch_tokens = 4096, .prefix_cache = true};
  for (int i = 0; i < 3; ++i) Add(5 * i, 1024, 1, {0, i + 1});
  Simulate();
  EXPECT_EQ(steps, "p1024 p1024 p512");
  model.router = RouterKind::kPrefixAware;
  Simulate();
  EXPECT_EQ(steps, "p1024 p512 p512");
}

TEST(Routers, APrefixDoesNotOutweighAFarLongerQueue) {
  std::array<int64_t, 2> loads = {0, 0};
  Router router(RouterKind::kPrefixAware, MakeRandomStream(1, "test", 0),
                [&](int32_t replica) { return loads[replica]; });
  const std::array pieces = {7};
  Request request;
  request.input_tokens = request.prefix_tokens = 512;
  request.pieces = pieces;
  const std::array replicas = {0, 1};
  ASSERT_EQ(router.Choose(request, replicas), 0);
  loads[0] = 8;
  EXPECT_EQ(router.Choose(request, replicas), 0);
  loads[0] = 9;
  EXPECT_EQ(router.Choose(request, replicas), 1);
}

// Of 9,000 draws among three, a count has a standard deviation of 45. The better of two is the best
// of three in 2 cases of 3, and never the worst.
TEST(Routers, DrawOneOrTheBetterOfTwo) {
  const auto counts = [](RouterKind kind) {
    Router router(kind, MakeRandomStream(1, "test", 0), [](int32_t replica) { return replica; });
    Times chosen(3);
    for (int i = 0; i < 9000; ++i) ++chosen[router.Choose({}, std::array{0, 1, 2})];
    return chosen;
  };
  EXPECT_THAT(counts(RouterKind::kRandom), testing::Each(testing::DoubleNear(3000, 180)));
  EXPECT_THAT(counts(RouterKind::kPowerOfTwo),
              testing::ElementsAre(testing::DoubleNear(6000, 180), testing::_, 0));
}

// Neither has room for the third until the second replica is free, at 3.25 s. The first replica
// then takes the fourth into its next step, at 4 s.
TEST_F(Routing, AtASharedQueueAReplicaSeesTheHeadChange) {
  model.router = RouterKind::kSharedQueue;
  pool.replicas = 2;
  pool.rules.max_batch_tokens = pool.kv.blocks = 100;
  Add(0, 80, 15);
  Add(0.25, 80, 3);
  Add(0.5, 100, 1);
  Add(0.75, 1, 1);
  Simulate();
  EXPECT_EQ(times.last, (Times{15, 3.25, 4.25, 5}));
}

TEST_F(Routing, AQueueLimitCountsOnlyThoseThatWait) {
  pool.replicas = 2;
  pool.rules.max_batch = 1;
  model.queue_limit = 1;
  for (int i = 0; i < 6; ++i) Add(0, 1, 2);
  Simulate();
  EXPECT_EQ(times.last, (Times{2, 2, 4, 4}));
  EXPECT_EQ(outcome.count(Fate::kQueueFull), 2);
  model.router = RouterKind::kSharedQueue;
  Simulate();
  EXPECT_EQ(times.last, (Times{2, 2, 4}));
  model.queue_limit = 0;
  Simulate();
  EXPECT_EQ(times.last, (Times{2, 2}));
}

TEST_F(Routing, AClientAsksAgainInTimeForTheNextStep) {
  model.load.clients = 2;
  for (const int output : {2, 4, 2}) Add(0, 1, output);
  Simulate();
  EXPECT_EQ(steps, "p2 d2 d1p1 d2");
}

TEST_F(Routing, ClientsWhoseRequestsAreAllRejectedComeToAnEnd) {
  model.load.clients = 2;
  model.max_request_tokens = 9;
  for (int i = 0; i < 5; ++i) Add(0, 5, 5);
  Simulate();
  EXPECT_EQ(outcome.count(Fate::kTooLong), 5);
  EXPECT_EQ(outcome.most_tokens[Index(Fate::kTooLong)], 10);
  EXPECT_EQ(outcome.duration_s, 0);
}

// Alone, the KV of ten tokens takes 1 s on the link, and lands 0.25 s later.
class TwoPools : public ScriptedService {
 protected:
  TwoPools() {
    pool.rules.max_batch_tokens = 100;
    prefill = pool;
    prefill->role = PoolRole::kPrefill;
    model.retries = 1;
    Add(0, 10, 3);
  }
};

TEST_F(TwoPools, TheTransferCountsTowardsTheFirstTokenOrTheFirstGap) {
  Simulate();
  EXPECT_EQ(steps, "p10 d1 d1");
  EXPECT_EQ(times.first, Times{2.25});
  EXPECT_EQ(times.last, Times{4.25});
  model.prefill_sends_first_token = true;
  Simulate();
  EXPECT_EQ(times.first, Times{1});
  EXPECT_EQ(times.last, Times{4.25});
}

// They share the link for 2 s, and the longer one then has it for 1.5 s.
TEST_F(TwoPools, TransfersShareALink) {
  Add(0, 25, 3);
  Simulate();
  EXPECT_EQ(times.first, (Times{3.25, 4.75}));
  EXPECT_EQ(outcome.transfers.bytes, 350);
  EXPECT_DOUBLE_EQ(outcome.transfers.seconds, 2.25 + 3.75);
  EXPECT_DOUBLE_EQ(outcome.transfers.alone_s, 1.25 + 2.75);
}

TEST_F(TwoPools, OtherTrafficTakesItsShare) {
  fabric.other_traffic = {{{{LinkId(), 1}}}};
  Simulate();
  EXPECT_EQ(times.first, Times{3.25});
}

// Each pool holds one request. A prompt starts when the one before has landed, and its transfer
// when that has ended.
TEST_F(TwoPools, AFullDecodePoolBlocksPrefill) {
  pool.kv.blocks = 12;
  prefill->kv.blocks = 10;
  Add(0, 10, 3);
  Add(0, 10, 3);
  Simulate();
  EXPECT_EQ(times.last, (Times{4.25, 7.5, 10.75}));
  EXPECT_EQ(outcome.completed[2].wait_s, 5.5);
  EXPECT_EQ(outcome.transfers.wait_s, 2);
}

// At 5 s it computes the prompt and its first token again, and sends the KV of 11 tokens.
TEST_F(TwoPools, APrefillReplicaThatDiesLosesTheKvThatItWasSending) {
  outages.given = {{.replica = 1, .unrouted = At(3), .stop = At(1.5), .back = At(5)}};
  Simulate();
  EXPECT_EQ(steps, "p10 p11 d1");
  EXPECT_EQ(times.last, Times{5 + 1 + 1.35 + 1});
  EXPECT_EQ(outcome.transfers.count, 1);
}

TEST_F(TwoPools, ADecodeReplicasRequestsStartAgainAtPrefill) {
  trace.requests[0].output_tokens = 4;
  pool.replicas = 2;
  outages.given = {{.replica = 0, .unrouted = At(4), .stop = At(3.5), .back = At(50)}};
  Simulate();
  EXPECT_EQ(times.first, Times{2.25});
  EXPECT_EQ(times.last, Times{4 + 1 + 1.45 + 1});
}

}  // namespace
}  // namespace goodputsim::sim
