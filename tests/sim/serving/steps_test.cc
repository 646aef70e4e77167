// The steps of one replica, worked out by hand for each rule.
#include "tests/sim/serving/scripted_service.h"

namespace goodputsim::sim {
namespace {

using Steps = ScriptedService;

TEST_F(Steps, DecodesComeFirstAndTheLastPromptIsCutToFit) {
  Add(0, 5, 4);
  Add(0, 12, 2);
  Simulate();
  EXPECT_EQ(steps, "p8 d1p7 d1p2 d2");
  EXPECT_EQ(times.first, (Times{1, 3}));
  EXPECT_EQ(times.last, (Times{4, 4}));
  EXPECT_EQ(totals.prefilled_tokens, 17);
  EXPECT_EQ(totals.requests_in_steps, 8);
}

TEST_F(Steps, AnUnchunkedPromptWaitsForRoomAndNoneOvertakesIt) {
  pool.rules.chunked_prefill = false;
  Add(0, 5, 3);
  Add(0, 8, 2);
  Add(0, 1, 1);
  Add(0, 9, 1);
  Simulate();
  EXPECT_EQ(steps, "p5 d1 d1 p8 d1p1");
  EXPECT_EQ(outcome.count(Fate::kStepTokens), 1);
  EXPECT_EQ(totals.blocked_s[Index(Blocker::kStepTokens)], 4);
}

TEST_F(Steps, AFullBatchAdmitsNobody) {
  pool.rules.max_batch = 2;
  for (const int output : {2, 3, 1}) Add(0, 1, output);
  Simulate();
  EXPECT_EQ(steps, "p2 d2 d1p1");
  EXPECT_EQ(totals.blocked_s[Index(Blocker::kMaxBatch)], 2);
}

TEST_F(Steps, WithoutMixedStepsAPromptStallsAllDecoding) {
  pool.rules.mixed_steps = false;
  Add(0, 4, 4);
  Add(1.5, 12, 2);
  Simulate();
  EXPECT_EQ(steps, "p4 d1 p8 p4 d2 d1");
  EXPECT_EQ(times.last, (Times{6, 5}));
}

// At 1 s, 90 tokens are free, and 0.7 of the first request's 50 to come are spoken for. That leaves
// 45 for an output beside a prompt of 10. The room then shrinks faster than the reserve.
TEST_F(Steps, AnEstimateKeepsRoomForAShareOfTheOutputsToCome) {
  pool.rules = {8, 100, true, /*mixed_steps=*/false, Admission::kEstimate};
  pool.kv.blocks = 100;
  Add(0, 10, 51);
  Add(0.5, 10, 44);
  Simulate();
  EXPECT_EQ(times.first, (Times{1, 2}));
  trace.requests[1].output_tokens = 47;
  Simulate();
  EXPECT_EQ(times.first, (Times{1, 52}));
}

// The last token is never fed back, so they need 12 and 9 tokens.
TEST_F(Steps, WholeAdmissionWaitsUntilAllOfARequestFits) {
  pool.rules = {.max_batch = 8, .max_batch_tokens = 100, .admission = Admission::kWhole};
  Add(0, 5, 8);
  Add(0, 5, 5);
  pool.kv.blocks = 21;
  Simulate();
  EXPECT_EQ(times.last, (Times{5, 8}));
  pool.kv.blocks = 20;
  Simulate();
  EXPECT_EQ(times.last, (Times{8, 13}));
  EXPECT_EQ(totals.preemptions, 0);
  pool.kv.blocks = 11;
  Simulate();
  EXPECT_EQ(outcome.count(Fate::kKvCapacity), 1);
}

// The two hold 8, 10 and 12 tokens. The second then comes back with its prompt and three outputs.
TEST_F(Steps, TheNewestIsPreemptedAndRecomputesBeforeAnyOtherStarts) {
  pool.kv.blocks = 12;
  Add(0, 4, 6);
  Add(0, 4, 6);
  Add(2.5, 1, 1);
  Simulate();
  EXPECT_EQ(steps, "p8 d2 d2 d1 d1 d1 p8 d1 d1");
  EXPECT_EQ(times.first, (Times{1, 1, 7}));
  EXPECT_EQ(times.last, (Times{6, 9, 7}));
  EXPECT_EQ(totals.preemptions, 1);
  EXPECT_EQ(totals.recomputed_tokens, 7);
  EXPECT_EQ(totals.peak_kv_blocks, 12);
}

TEST_F(Steps, AnIdleReplicaHoldsNoBlocks) {
  Add(0, 8, 1);
  Add(100, 8, 2);
  Simulate();
  EXPECT_EQ(totals.kv_block_seconds, 8 + 8 + 9);
}

class Prefixes : public ScriptedService {
 protected:
  Prefixes() {
    pool.rules = {.max_batch = 8, .max_batch_tokens = 4096, .prefix_cache = true};
    pool.kv.block_shift = 4;
  }
};

TEST_F(Prefixes, OnlyFullBlocksFromTheStartAreSharedAndNeverTheLastToken) {
  Add(0, 1100, 1, {1, 2, 3});
  Add(5, 1100, 1, {1, 2, 3});
  Add(10, 1100, 1, {1, 2, 4});
  Add(15, 1024, 1, {1, 2});
  Add(20, 600, 1, {5, 6});
  Simulate();
  EXPECT_EQ(steps, "p1100 p12 p76 p16 p600");
  EXPECT_EQ(totals.hit_tokens, 1088 + 1024 + 1008);
  pool.rules.prefix_cache = false;
  Simulate();
  EXPECT_EQ(totals.hit_tokens, 0);
}

TEST_F(Prefixes, TheLeastRecentlyUsedIsOverwritten) {
  pool.kv.blocks = 3 * 32;
  for (const int text : {1, 2, 3, 1, 4, 1, 2})
    Add(5.0 * static_cast<double>(trace.requests.size()), 512, 1, {text});
  Simulate();
  EXPECT_EQ(steps, "p512 p512 p512 p16 p512 p16 p512");
}

TEST_F(Prefixes, RequestsThatRunTogetherHoldAPrefixOnce) {
  pool.kv.blocks = 34;
  Add(0, 513, 3, {1, 2});
  Add(0, 513, 3, {1, 3});
  Simulate();
  EXPECT_EQ(steps, "p514 d2 d2");
  EXPECT_EQ(totals.peak_kv_blocks, 34);
}

// The long prompt is preempted after 84 tokens, when the first request needs its second block.
TEST_F(Prefixes, WhatWasNeverComputedIsNoHit) {
  pool.rules.max_batch_tokens = 100;
  pool.kv.blocks = 65;
  Add(0, 16, 10);
  Add(0, 1024, 1, {1, 2});
  Simulate();
  EXPECT_EQ(totals.preemptions, 1);
  EXPECT_EQ(totals.prefilled_tokens, 16 + 84 + 1024);
}

TEST_F(Steps, WithOverlapAnArrivalMissesTheNextStepUnlessTheReplicaIsIdle) {
  Add(0, 4, 6);
  Add(1.5, 4, 1);
  Add(20, 4, 1);
  Simulate();
  EXPECT_EQ(times.first, (Times{1, 3, 21}));
  pool.rules.overlap = true;
  Simulate();
  EXPECT_EQ(times.first, (Times{1, 4, 21}));
}

TEST_F(Steps, TheHostsWorkIsAFloorOrAnAddition) {
  costs.least_s = 2;
  costs.exposed_host_s = 0.5;
  model.request_s = 0.25;
  model.prompt_token_s = 0.125;
  Add(0, 4, 2);
  Simulate();
  EXPECT_EQ(times.first, Times{0.75 + 2.5});
  EXPECT_EQ(outcome.completed[0].wait_s, 0);
  EXPECT_EQ(totals.busy[BatchPart::kHost], 3);
}

TEST_F(Steps, PromptsWaitSoManyStepsOrUntilTheyFillOne) {
  pool.rules = {.max_batch = 8, .max_batch_tokens = 10, .prefill_wait_steps = 2};
  Add(0, 4, 6);
  Add(1.5, 4, 1);
  for (const RouterKind router : {RouterKind::kRoundRobin, RouterKind::kSharedQueue}) {
    model.router = router;
    Simulate();
    EXPECT_EQ(steps, "p4 d1 d1 d1 d1p4 d1");
  }
  Add(2.5, 5, 1);
  Simulate();
  EXPECT_EQ(steps, "p4 d1 d1 d1p9 d1 d1");
}

TEST_F(Steps, OneRanksPromptDelaysTheOthersDecoding) {
  pool.ranks = 2;
  costs.prompt_token_s = 0.25;
  Add(0, 4, 3);
  Add(0.5, 8, 1);
  Simulate();
  EXPECT_EQ(steps, "p4 d1p8 d1");
  EXPECT_EQ(times.last, (Times{2 + 3 + 1, 2 + 3}));
}

TEST_F(Steps, RanksTakeEvenSharesOfTheRequests) {
  pool.ranks = 2;
  costs.prompt_token_s = 0.25;
  Add(0, 4, 1);
  Add(0, 4, 1);
  for (const RouterKind router : {RouterKind::kRoundRobin, RouterKind::kSharedQueue}) {
    model.router = router;
    Simulate();
    EXPECT_EQ(times.last, (Times{2, 2}));
  }
}

TEST_F(Steps, APipelineHasOneMicrobatchInEachStage) {
  pool.stages = 2;
  pool.slowest_stage_share = 0.5;
  Add(0, 4, 3);
  Add(0, 4, 3);
  Simulate();
  EXPECT_EQ(steps, "p4 p4 d1 d1 d1 d1");
  EXPECT_EQ(times.last, (Times{3, 3.5}));
  EXPECT_EQ(totals.busy.Sum(), 3);
}

// Two microbatches would keep the slowest stage busy. Each of the three gets it every 1.5 s.
TEST_F(Steps, MicrobatchesTakeTurnsAtAnUnevenPipeline) {
  pool.stages = 3;
  pool.slowest_stage_share = 0.5;
  for (int i = 0; i < 3; ++i) Add(0, 1, 10);
  Simulate();
  EXPECT_EQ(times.first, (Times{1, 1.5, 2}));
  EXPECT_EQ(times.last, (Times{14.5, 15, 15.5}));
}

TEST_F(Steps, DraftsYieldMoreTokensAndTakeTheirBudgetAndBlocks) {
  pool.rules.draft_tokens = 3;
  pool.rules.acceptance = 1;
  for (int i = 0; i < 3; ++i) Add(0, 2, 10);
  Simulate();
  EXPECT_EQ(steps, "p4 d2 d2 d2 p2 d1 d1 d1");
  EXPECT_EQ(totals.generated_tokens, 30);
  EXPECT_EQ(totals.drafted_yield, 4 * totals.verified_drafts);
  EXPECT_EQ(totals.peak_kv_blocks, 2 * (2 + 9 + 3));
  pool.rules.acceptance = 0;
  Simulate();
  EXPECT_EQ(times.last, (Times{10, 10, 20}));
}

TEST_F(Steps, KeysGrowWithEachTokenButNotPastAWindow) {
  pool.attention_window = 6;
  Add(0, 4, 5);
  costs.key_s = 1;
  Simulate();
  EXPECT_EQ(times.last, Times{5 + (5 + 6 + 7 + 8)});
  costs = {.window_key_s = 1};
  Simulate();
  EXPECT_EQ(times.last, Times{5 + (5 + 6 + 6 + 6)});
}

TEST_F(Steps, ACacheOfWindowsHoldsRequestsOfAnyLength) {
  pool.kv = {
      .block_shift = 0, .blocks = 12, .grows = false, .window = 6, .window_blocks_per_token = 1};
  for (int i = 0; i < 3; ++i) Add(0, 2, 50);
  Simulate();
  EXPECT_EQ(times.last, (Times{50, 50, 100}));
}

TEST(Batches, APieceOfAPromptSeesAllEarlierKeysOrItsWindow) {
  RankBatch batch;
  batch.AddPrompt(/*done=*/2, /*tokens=*/3, /*window=*/4);
  EXPECT_EQ(batch.pairs, 3 + 4 + 5);
  EXPECT_EQ(batch.window_pairs, 3 + 4 + 4);
}

}  // namespace
}  // namespace goodputsim::sim
