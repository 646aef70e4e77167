// Random services: against a plain engine, against their invariants, and with and without the
// shortcut over decode steps.
#include <numeric>

#include "sim/failures/recorded_faults.h"
#include "tests/sim/base/dice.h"
#include "tests/sim/serving/plain_engine.h"
#include "tests/sim/serving/scripted_service.h"

namespace goodputsim::sim {
namespace {

// In odd nanoseconds, so that two events seldom fall on the same tick.
double RandomSeconds(Dice& dice, double most_s) {
  return At(most_s * dice.Between(1, 999'999'937) / 999'999'937).seconds();
}

LinearCosts RandomCosts(Dice& dice) {
  return {RandomSeconds(dice, 0.02),
          RandomSeconds(dice, 1e-4),
          RandomSeconds(dice, 1e-3),
          RandomSeconds(dice, 1e-6),
          RandomSeconds(dice, 1e-6),
          dice.OneIn(8) ? RandomSeconds(dice, 0.01) : 0,
          dice.OneIn(4) ? RandomSeconds(dice, 0.01) : 0};
}

// For requests of up to `input` and `output` tokens, of which the cache holds one to four.
PoolModel RandomPool(Dice& dice, int input, int output, int block_shift) {
  PoolModel pool;
  pool.rules = {.max_batch = dice.Between(1, 12),
                .max_batch_tokens = dice.Between(4 + input / 8, 4 + 2 * input),
                .chunked_prefill = !dice.OneIn(3),
                .mixed_steps = !dice.OneIn(3),
                .admission = MakeId<Admission>(dice.Between(0, 3) % 3),
                .prefix_cache = input > kPieceTokens,
                .prefill_wait_steps = dice.OneIn(4) ? dice.Between(1, 9) : 0,
                .overlap = dice.OneIn(2),
                .draft_tokens = dice.OneIn(5) ? dice.Between(1, 3) : 0,
                .acceptance = 1.0 * dice.Between(0, 1)};
  if (!pool.rules.chunked_prefill) pool.rules.max_batch_tokens += input;
  pool.kv.block_shift = block_shift;
  pool.kv.blocks = pool.kv.BlocksFor(3 + (input + output) * dice.Between(4, 16) / 4);
  pool.attention_window = dice.OneIn(3) ? dice.Between(1, input + output) : 0;
  return pool;
}

// The prompts are paths in a binary tree of texts.
RequestTrace RandomTrace(Dice& dice, int count, int input, int output) {
  RequestTrace trace;
  const double gap_s = RandomSeconds(dice, 0.01 * output);
  for (double time_s = 0; count > 0; --count, time_s += RandomSeconds(dice, gap_s)) {
    const int tokens = dice.OneIn(8) ? std::min(input, kPieceTokens) : dice.Between(1, input);
    std::vector<int32_t> pieces;
    for (int text = 1; std::ssize(pieces) * kPieceTokens < tokens;)
      pieces.push_back(text = 2 * text + dice.Between(0, 1));
    AddRequest(trace, time_s, tokens, dice.Between(1, output), pieces);
  }
  return trace;
}

TEST(RandomServices, OneReplicaAgreesWithAPlainEngine) {
  int64_t preemptions = 0;
  int64_t hit_tokens = 0;
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const bool shares = dice.OneIn(3);
    const int input = shares ? 2000 : dice.Between(1, 100);
    const int output = dice.OneIn(10) ? 900 : 100;
    ServiceModel model = {
        .pools = {RandomPool(dice, input, output, shares ? 9 : dice.Between(0, 4))}};
    const LinearCosts costs = RandomCosts(dice);
    SetCosts(model.pools[0], costs);
    Play(RandomTrace(dice, 16, input, output), model.load);
    const ServiceOutcome outcome = SimulateService(model).value();
    PlainEngine plain(model.pools[0], costs, *model.load.trace);
    const TokenTimes expected = plain.Run();
    const TokenTimes times = TokenTimesOf(outcome.completed);
    EXPECT_EQ(times.first, expected.first);
    EXPECT_EQ(times.last, expected.last);
    for (const auto count : {&PoolTotals::steps, &PoolTotals::preemptions, &PoolTotals::hit_tokens,
                             &PoolTotals::recomputed_tokens, &PoolTotals::peak_kv_blocks}) {
      EXPECT_EQ(outcome.pools[0].*count, plain.totals().*count);
    }
    preemptions += plain.totals().preemptions;
    hit_tokens += plain.totals().hit_tokens;
  }
  EXPECT_GT(preemptions, 0);
  EXPECT_GT(hit_tokens, 0);
}

PoolModel RandomReplicas(Dice& dice, PoolRole role, int input, int output) {
  PoolModel pool = RandomPool(dice, input, output, dice.Between(0, 5));
  pool.role = role;
  pool.replicas = dice.Between(1, 4);
  pool.ranks = dice.OneIn(3) ? dice.Between(2, 3) : 1;
  pool.stages = dice.OneIn(4) ? dice.Between(2, 4) : 1;
  pool.slowest_stage_share = std::min(1.0, dice.Between(10, 15) / 10.0 / pool.stages);
  pool.rules.acceptance = dice.Between(0, 4) / 4.0;
  if (role == PoolRole::kDecode) pool.rules.prefix_cache = false;
  if (role == PoolRole::kPrefill) pool.rules.draft_tokens = 0;
  if (dice.OneIn(5)) {
    pool.kv.grows = dice.OneIn(2);
    pool.kv.window = pool.attention_window;
    pool.kv.window_blocks_per_token = 0.5 / static_cast<double>(pool.kv.block_tokens());
    pool.kv.state_blocks = dice.Between(0, 2);
  }
  if (dice.OneIn(8)) pool.kv.blocks = pool.kv.blocks / 3 + 1;
  if (dice.OneIn(8)) pool.rules.chunked_prefill = false;
  if (role == PoolRole::kWholeRequests) {
    pool = {role, pool.replicas};
    pool.rules.max_batch = pool.rules.max_batch_tokens = dice.Between(1, 3);
    pool.kv.grows = false;
    pool.exponential_steps = true;
  }
  LinearCosts costs = RandomCosts(dice);
  costs.least_s =
      0;  // Or replicas would step in unison, and the order of their events would count.
  SetCosts(pool, costs);
  return pool;
}

Load RandomLoad(Dice& dice, int input, int output) {
  using enum TokenDistribution::Family;
  Load load = {.requests = 60};
  if (dice.OneIn(2)) {
    Play(RandomTrace(dice, 60, input, output), load);
  } else {
    load.rate_per_s = 1 / RandomSeconds(dice, 0.005 * output);
    load.burstiness = dice.Between(0, 3) / 2.0;
    load.swing = dice.Between(0, 2) / 2.0;
    load.period_s = 5;
    load.input = {.family = kUniform, .max = input};
    load.output = {.family = kExponential, .mean = output / 2.0, .max = output};
    load.prefix_tokens = dice.Between(0, input);
    load.prefix_count = dice.Between(1, 5);
  }
  if (dice.OneIn(3)) {
    load.clients = dice.Between(1, 20);
    load.think_s = dice.OneIn(2) ? 0.1 : 0;
  }
  return load;
}

// Faults of every effect, on nodes of two replicas, often with no delay or no recovery at all.
OutageModel RandomOutages(Dice& dice, int replicas) {
  const auto some_time = [&] { return At(dice.OneIn(3) ? 0 : RandomSeconds(dice, 1)); };
  const int nodes = (replicas + 1) / 2;
  OutageModel model;
  model.parts = {Parts::InNodes(nodes, 1), Parts::InNodes(nodes, 2), Parts::WholeJob()};
  model.replicas_of_node.resize(nodes);
  model.replica_of_part = {{}, std::vector<int32_t>(2 * static_cast<size_t>(nodes), -1), {}};
  for (int32_t replica = 0; replica < replicas; ++replica) {
    model.replicas_of_node[replica / 2].push_back(model.replica_of_part[1][replica] = replica);
    model.recovery.push_back(some_time());
  }
  model.slows_replicas = {true, true, true};
  if (dice.OneIn(2)) model.spare_nodes = dice.Between(0, 2);
  FaultRecord record = {{}, {}, nodes, At(100)};
  RunDuration time;
  for (int kind = 0, count = dice.Between(1, 12); kind < count; ++kind) {
    const int sort = dice.Between(0, 4) / 2;
    model.kinds.push_back({.parts = sort,
                           .effect = MakeId<Effect>(dice.Between(0, 7)),
                           .delay = some_time(),
                           .evict_after = some_time(),
                           .severity = 1.0 * dice.Between(2, 3)});
    record.parts_per_node.push_back((sort + 1) % 3);
    record.faults.push_back(
        {time += some_time(), some_time(), kind, dice.Between(0, model.parts[sort].count() - 1)});
  }
  model.faults = MakeRecordedFaults(record, nodes);
  return model;
}

ServiceModel RandomService(int seed) {
  using enum PoolRole;
  Dice dice(seed);
  const int input = dice.OneIn(3) ? 1500 : dice.Between(1, 100);
  const int output = dice.Between(1, 150);
  ServiceModel model = {.load = RandomLoad(dice, input, output),
                        .router = MakeId<RouterKind>(std::min(5, dice.Between(0, 7))),
                        .retries = dice.Between(0, 3),
                        .seed = static_cast<uint64_t>(seed)};
  const PoolRole role = dice.OneIn(10) ? kWholeRequests : dice.OneIn(2) ? kDecode : kServe;
  model.pools = {RandomReplicas(dice, role, input, output)};
  int replicas = model.pools[0].replicas;
  if (role == kDecode) {
    replicas += model.pools.emplace_back(RandomReplicas(dice, kPrefill, input, output)).replicas;
    model.fabric = std::make_shared<KvFabric>(
        OneLink(input / RandomSeconds(dice, 0.1), RandomSeconds(dice, 0.01), 1));
    model.prefill_sends_first_token = dice.OneIn(2);
  }
  if (dice.OneIn(5)) model.queue_limit = dice.Between(0, 6);
  if (dice.OneIn(8)) model.max_request_tokens = dice.Between(1, input + output);
  if (dice.OneIn(2)) {
    model.request_s = RandomSeconds(dice, 0.05);
    model.prompt_token_s = RandomSeconds(dice, 1e-4);
  }
  if (!dice.OneIn(3)) model.outages = std::make_shared<OutageModel>(RandomOutages(dice, replicas));
  if (dice.OneIn(3)) {
    model.autoscale = {dice.Between(0, 1), 1.0 * dice.Between(1, 8),
                       At(0.05 + RandomSeconds(dice, 0.5)), At(dice.Between(0, 1)),
                       At(dice.Between(0, 1) * RandomSeconds(dice, 1))};
  }
  model.takes_samples = dice.OneIn(8);
  return model;
}

void ExpectRequestsAndTokensConserved(const ServiceModel& model, const ServiceOutcome& outcome) {
  EXPECT_EQ(outcome.requests, model.load.requests);
  EXPECT_EQ(std::reduce(outcome.fates.begin(), outcome.fates.end()), outcome.requests);
  EXPECT_EQ(outcome.count(Fate::kCompleted), std::ssize(outcome.completed));
  int64_t output = 0;
  int64_t with_transfer = 0;
  for (const CompletedRequest& request : outcome.completed) {
    EXPECT_TRUE(request.wait_s >= 0 && request.wait_s < request.ttft_s &&
                request.ttft_s <= request.latency_s);
    output += request.output_tokens;
    with_transfer += model.pools.size() > 1 && request.output_tokens > 1 ? 1 : 0;
  }
  EXPECT_EQ(output, outcome.output_tokens);
  int64_t generated = 0;
  for (const PoolTotals& pool : outcome.pools) generated += pool.generated_tokens;
  EXPECT_EQ(generated, outcome.output_tokens + outcome.wasted_tokens);
  if (outcome.outage_count > 0) return;
  EXPECT_EQ(outcome.retries + outcome.wasted_tokens + outcome.count(Fate::kFailed), 0);
  EXPECT_EQ(outcome.transfers.count, with_transfer);
  const PoolTotals& entry = outcome.pools.back();
  EXPECT_EQ(entry.prompt_tokens, outcome.input_tokens);
  if (entry.preemptions == 0 && model.pools[0].role != PoolRole::kWholeRequests) {
    EXPECT_EQ(entry.prefilled_tokens + entry.hit_tokens, outcome.input_tokens);
  }
}

// The simulation itself checks that no block is held at the end.
void ExpectTimeAndBlocksWithinLimits(const PoolModel& pool, const PoolTotals& totals,
                                     double duration_s) {
  // Each step is rounded to a nanosecond.
  const double all_s = duration_s * pool.replicas + 1e-9 * static_cast<double>(totals.steps + 1);
  EXPECT_LE(totals.busy.Sum() + totals.down_s + totals.starting_s + totals.off_s, all_s);
  EXPECT_NEAR(std::reduce(totals.blocked_s.begin(), totals.blocked_s.end()), totals.busy.Sum(),
              1e-9 * all_s);
  EXPECT_LE(totals.peak_kv_blocks, pool.kv.blocks * pool.ranks);
  EXPECT_LE(totals.kv_block_seconds, static_cast<double>(totals.peak_kv_blocks) * all_s);
  EXPECT_LE(totals.requests_in_steps, totals.steps * pool.rules.max_batch * pool.ranks);
  if (pool.rules.admission == Admission::kWhole) {
    EXPECT_EQ(totals.preemptions, 0);
  }
}

void ExpectSameOutcome(const ServiceOutcome& quick, const ServiceOutcome& slow) {
  EXPECT_EQ(quick.fates, slow.fates);
  EXPECT_EQ(TokenTimesOf(quick.completed).first, TokenTimesOf(slow.completed).first);
  EXPECT_EQ(TokenTimesOf(quick.completed).last, TokenTimesOf(slow.completed).last);
  for (size_t i = 0; i < quick.pools.size(); ++i) {
    for (const auto count : {&PoolTotals::steps, &PoolTotals::preemptions, &PoolTotals::hit_tokens,
                             &PoolTotals::recomputed_tokens, &PoolTotals::requests_in_steps}) {
      EXPECT_EQ(quick.pools[i].*count, slow.pools[i].*count);
    }
    EXPECT_THAT(quick.pools[i].busy.seconds,
                testing::Pointwise(testing::DoubleNear(1e-6), slow.pools[i].busy.seconds));
  }
}

TEST(RandomServices, KeepTheirInvariantsWithAndWithoutTheShortcut) {
  std::array<int64_t, kFateCount> fates{};
  for (int seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ServiceModel model = RandomService(seed);
    const auto quick = SimulateService(model);
    ASSERT_TRUE(quick.ok()) << quick.status();
    ExpectRequestsAndTokensConserved(model, *quick);
    for (size_t i = 0; i < model.pools.size(); ++i)
      ExpectTimeAndBlocksWithinLimits(model.pools[i], quick->pools[i], quick->duration_s);
    model.step_by_step = true;
    ExpectSameOutcome(*quick, SimulateService(model).value());
    for (size_t i = 0; i < kFateCount; ++i) fates[i] += quick->fates[i];
  }
  EXPECT_THAT(fates, testing::Each(testing::Gt(0)));
}

}  // namespace
}  // namespace goodputsim::sim
