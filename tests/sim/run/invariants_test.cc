// Seeded random jobs and fault schedules, against invariants and the step-by-step run.
#include <gtest/gtest.h>

#include <boost/random/uniform_int_distribution.hpp>
#include <map>
#include <set>

#include "sim/base/random.h"
#include "sim/checkpoints/checkpoint_policy.h"
#include "sim/failures/random_faults.h"
#include "sim/run/ensemble.h"
#include "tests/sim/run/scripted_run.h"

namespace goodputsim::sim {
namespace {

// Times are small whole numbers, so that events often coincide.
ScriptedRun RandomScript(uint64_t seed) {
  RandomStream stream = MakeRandomStream(seed, "script", 0);
  const auto upto = [&](int most) {
    return boost::random::uniform_int_distribution<int>(0, most)(stream);
  };
  ScriptedRun run;
  RunModel& model = run.model;
  model.nodes = 8;
  model.replicas = 1 << upto(3);
  model.step_time = Sec(1 + upto(4));
  model.steps = 50 + upto(300);
  if (upto(4) == 0) model.window = Sec(100 + upto(900));
  model.tiers.resize(1 + upto(2));
  for (TierPolicy& tier : model.tiers) {
    tier = {.interval_s = upto(9) == 0 ? INFINITY : 1.0 + upto(60),
            .adapt = upto(4) == 0 ? AdaptivePolicy().adapt : nullptr,
            .on_notice = upto(1) == 0,
            .stall = Sec(upto(6)),
            .background = Sec(upto(1) * upto(20)),
            .load = Sec(upto(4)),
            .keep = upto(1) == 0 ? kEndlessSteps : 1 + upto(3),
            .copies = upto(1) * upto(3),
            .adjacent_peers = upto(1) == 0};
  }
  model.assumed_mtbf_s = 100;
  model.recovery.restart = Sec(upto(3));
  model.recovery.warmup = Sec(upto(3));
  if (upto(2) > 0) model.recovery.spares = upto(2);
  if (upto(2) == 0) model.recovery.repair_crews = 1 + upto(1);
  model.recovery.shrink = upto(1) == 0;
  model.recovery.grow_after = Sec(upto(30));
  for (int faults = upto(25); faults > 0; --faults) {
    const auto target = static_cast<ScriptedRun::Target>(upto(1) * upto(3));
    const int part = target == ScriptedRun::kJob ? 0 : upto(target == ScriptedRun::kNode ? 7 : 3);
    const auto effect = static_cast<Effect>(upto(1) * upto(7));
    const int time_s = upto(1) == 0 ? upto(900) : 50 * upto(18);
    const int repair_s = upto(3) * upto(50);
    FaultKind& kind = run.Add(effect, time_s, part, repair_s, upto(1) * upto(40), target);
    kind.severity = 1 + upto(8) / 7.0;
    if (upto(1) == 0) kind.evict_after = Sec(upto(30));
  }
  return run;
}

// The same job, of which many have one tier, under faults that are nearly all crashes of a node.
ScriptedRun RandomCrashes(uint64_t seed) {
  RandomStream stream = MakeRandomStream(seed, "crashes", 0);
  const auto upto = [&](int most) {
    return boost::random::uniform_int_distribution<int>(0, most)(stream);
  };
  ScriptedRun run = RandomScript(seed);
  run.faults.resize(std::min<size_t>(run.faults.size(), 2));
  if (upto(1) == 0) {
    run.model.tiers.resize(1);
    run.model.tiers[0].copies = 0;
  }
  if (run.model.recovery.spares) *run.model.recovery.spares += upto(4);
  for (int faults = 60; faults > 0; --faults) {
    const Effect effect = upto(3) == 0 ? Effect::kHang : Effect::kCrash;
    const int time_s = upto(1500);
    const int node = upto(7);
    const int repair_s = upto(2) * upto(100);
    run.Add(effect, time_s, node, repair_s, upto(6));
  }
  return run;
}

// Either of the two, with a random choice of the other ways to save and recover.
ScriptedRun RandomRecovery(uint64_t seed) {
  RandomStream stream = MakeRandomStream(seed, "recovery", 0);
  const auto upto = [&](int most) {
    return boost::random::uniform_int_distribution<int>(0, most)(stream);
  };
  ScriptedRun run = upto(1) == 0 ? RandomScript(seed) : RandomCrashes(seed);
  RecoveryPolicy& recovery = run.model.recovery;
  for (TierPolicy& tier : run.model.tiers) {
    tier.first_stall = Sec(upto(1) * upto(9));
    tier.first_background = Sec(upto(1) * upto(50));
    if (!tier.in_memory() && upto(1) == 0) tier.keep_every = 1 + upto(60);
    if (tier.copies > 2) tier.data_shards = 1 + upto(1);
  }
  if (upto(2) == 0) run.MapRacks(2, {upto(1), upto(1), upto(1), upto(1), upto(3)});
  if (upto(2) == 0) run.model.idle_rate = upto(2) / 2.0;
  if (upto(2) == 0) recovery.quarantine = {1 + upto(3), Sec(upto(900)), Sec(upto(200))};
  const bool has_peers = upto(3) > 0;
  if (has_peers) {
    run.MapReplicas(2 << upto(3));
    recovery.shrink = false;
    recovery.starts_short = upto(1) == 0;
    recovery.min_replicas = 1 + upto(1);
    recovery.regroup = Sec(upto(1) * upto(5));
    recovery.peer_copy = Sec(upto(3));
  }
  for (FaultKind& kind : run.kinds) {
    if (kind.effect == Effect::kSlow && upto(1) == 0) {
      kind.episode = Sec(1 + upto(20));
      kind.episode_gap = Sec(1 + upto(20));
    }
    kind.of_lemon = kind.parts == ScriptedRun::kNode && upto(9) == 0;
    recovery.causes.push_back({.node_stays = {Sec(upto(3)), Sec(upto(3)), upto(1) == 0},
                               .node_lost = {Sec(upto(40)), Sec(upto(3))},
                               .by_replica = has_peers && upto(3) > 0,
                               .from_peer = has_peers && upto(1) == 0});
  }
  return run;
}

void ExpectSameOutcome(const RunOutcome& a, const RunOutcome& b) {
  EXPECT_EQ(a.totals.wall_time, b.totals.wall_time);
  EXPECT_EQ(a.totals.breakdown, b.totals.breakdown);
  EXPECT_EQ(a.totals.interruptions, b.totals.interruptions);
  EXPECT_EQ(a.totals.steps, b.totals.steps);
  EXPECT_EQ(a.totals.lost_to_start, b.totals.lost_to_start);
  EXPECT_EQ(a.recovery, b.recovery);
  for (size_t cause = 0; cause < a.causes.size(); ++cause) {
    EXPECT_EQ(a.causes[cause].faults, b.causes[cause].faults);
    EXPECT_EQ(a.causes[cause].interruptions, b.causes[cause].interruptions);
    EXPECT_NEAR(a.causes[cause].lost_s, b.causes[cause].lost_s, 1e-9);
  }
  for (int tier = 0; tier < kMaxTiers; ++tier) {
    EXPECT_EQ(a.tiers[tier].written, b.tiers[tier].written);
    EXPECT_EQ(a.tiers[tier].restores, b.tiers[tier].restores);
    EXPECT_EQ(a.tiers[tier].lasting, b.tiers[tier].lasting);
  }
}

void ExpectTimeIsConserved(const ScriptedRun& run, const RunOutcome& outcome) {
  const Breakdown& parts = outcome.totals.breakdown;
  EXPECT_EQ(outcome.ending, RunOutcome::Ending::kFinished);
  EXPECT_EQ(parts.total(), outcome.totals.wall_time);
  for (const RunDuration part : {parts.checkpoint, parts.lost_work, parts.detection, parts.restart,
                                 parts.load, parts.warmup, parts.waiting, parts.degraded}) {
    EXPECT_GE(part, RunDuration());
  }
  if (!run.model.window.never()) return;
  EXPECT_EQ(outcome.totals.steps, run.model.steps);
  double by_cause_s = 0;
  for (const CauseTally& cause : outcome.causes) by_cause_s += cause.lost_s;
  EXPECT_NEAR(by_cause_s, (parts.lost_work + parts.down() + parts.degraded).seconds(), 1e-6);
}

// Reads the log as an auditor would, knowing nothing of the store.
void ExpectHonestLog(const ScriptedRun& run, const std::vector<RunEvent>& log) {
  using Kind = RunEvent::Kind;
  std::map<int, std::set<int64_t>> complete;
  int vacancies = 0;
  for (size_t i = 1; i < log.size(); ++i) {
    const RunEvent& event = log[i];
    EXPECT_GE(event.time, log[i - 1].time);
    if (event.kind != Kind::kInterrupt) {
      EXPECT_GE(event.step, log[i - 1].step);
    }
    if (event.kind == Kind::kCheckpoint) {
      EXPECT_LT(event.saved_step, run.model.steps);
      complete[event.tier].insert(event.saved_step);
    }
    if (event.kind == Kind::kInterrupt && event.step > 0) {
      EXPECT_TRUE(complete[event.tier].contains(event.step)) << "restored an unfinished checkpoint";
      for (auto& [tier, steps] : complete) steps.erase(steps.upper_bound(event.step), steps.end());
    }
    vacancies += (event.kind == Kind::kVacant ? 1 : 0) -
                 (event.kind == Kind::kRepaired && event.node >= 0 ? 1 : 0);
    EXPECT_EQ(vacancies, std::max(0, event.nodes_down - run.model.recovery.spares.value_or(1000)));
    if (event.kind == Kind::kResume) {
      EXPECT_LE(event.replicas * run.model.nodes / run.model.replicas, run.model.nodes - vacancies);
    }
  }
}

void ExpectPoolOfLog(const ScriptedRun& run, const std::vector<RunEvent>& log,
                     const PoolUsage& usage) {
  const int spares = run.model.recovery.spares.value_or(1000);
  PoolUsage logged;
  for (size_t i = 1; i < log.size(); ++i) {
    const double seconds = (log[i].time - log[i - 1].time).seconds();
    logged.nodes_down += seconds * log[i - 1].nodes_down;
    logged.spares_in_use += seconds * std::min(log[i - 1].nodes_down, spares);
    logged.peak_nodes_down = std::max(logged.peak_nodes_down, log[i].nodes_down);
    logged.ran_out |= log[i].kind == RunEvent::Kind::kVacant;
  }
  EXPECT_NEAR(usage.nodes_down, logged.nodes_down, 1e-6);
  EXPECT_NEAR(usage.spares_in_use, logged.spares_in_use, 1e-6);
  EXPECT_EQ(usage.peak_nodes_down, logged.peak_nodes_down);
  EXPECT_EQ(usage.ran_out, logged.ran_out);
}

void ExpectSoundAndAsStepByStep(ScriptedRun run) {
  const RunOutcome jumping = run.Run();
  ExpectTimeIsConserved(run, jumping);
  run.model.stride = Stride::kStep;
  std::vector<RunEvent> log;
  ExpectSameOutcome(jumping, run.Run(&log));
  ExpectHonestLog(run, log);
  ExpectPoolOfLog(run, log, jumping.totals.pool);
}

TEST(RandomSchedules, HoldTheInvariantsAndJumpExactly) {
  for (uint64_t seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ExpectSoundAndAsStepByStep(RandomScript(seed));
  }
}

TEST(RandomSchedules, GoFromCrashToCrashExactly) {
  for (uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ExpectSoundAndAsStepByStep(RandomCrashes(seed));
  }
}

// Counts the empty positions and the replicas as an auditor would.
void ExpectLogOfReplicas(const ScriptedRun& run, const std::vector<RunEvent>& log) {
  using Kind = RunEvent::Kind;
  std::set<int> empty;
  for (size_t i = 1; i < log.size(); ++i) {
    const RunEvent& event = log[i];
    EXPECT_GE(event.time, log[i - 1].time);
    EXPECT_GE(event.step, event.kind == Kind::kInterrupt ? 0 : log[i - 1].step);
    if (event.kind == Kind::kVacant) empty.insert(event.node);
    if (event.kind == Kind::kSwap || event.kind == Kind::kRepaired || event.kind == Kind::kTrade) {
      empty.erase(event.node);
    }
    if (event.kind == Kind::kTrade) empty.insert(event.donor);
    if (event.kind != Kind::kResume || !run.model.replica_map) continue;
    const ReplicaSet set(*run.model.replica_map);
    const auto lacking = set.ReplicasOn(std::vector<int32_t>(empty.begin(), empty.end()));
    EXPECT_LE(event.replicas, set.members() - std::ssize(lacking)) << "runs without a node";
    EXPECT_GE(event.replicas, run.model.recovery.min_replicas);
  }
}

TEST(RandomSchedules, HoldTheInvariantsInEveryWayToRecover) {
  RecoveryTally all;
  for (uint64_t seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ScriptedRun run = RandomRecovery(seed);
    const RunOutcome jumping = run.Run();
    ExpectTimeIsConserved(run, jumping);
    run.model.stride = Stride::kStep;
    std::vector<RunEvent> log;
    ExpectSameOutcome(jumping, run.Run(&log));
    ExpectLogOfReplicas(run, log);
    all += jumping.recovery;
  }
  for (const int64_t met : {all.from_checkpoint, all.from_peer, all.in_process, all.rejoins,
                            all.lemon_faults, all.quarantined, all.block_moves}) {
    EXPECT_GT(met, 100);
  }
}

TEST(RandomSchedules, AreGivenUpAtTheSameFault) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    ScriptedRun run = RandomCrashes(seed);
    run.model.max_faults = static_cast<int64_t>(seed);
    const RunOutcome jumping = run.Run();
    run.model.stride = Stride::kStep;
    const RunOutcome stepping = run.Run();
    EXPECT_EQ(jumping.ending, stepping.ending);
    ExpectSameOutcome(jumping, stepping);
  }
}

// A node leaves each second for 100 s, so that 100 are away from then on.
TEST(NodePool, CountsManyRepairsWithoutTakingNodesBack) {
  NodePool pool(1, 100, std::nullopt);
  for (int second = 0; second < 300; ++second) {
    EXPECT_TRUE(pool.SendAway(0, Sec(second), Sec(second + 100)));
  }
  const PoolUsage usage = pool.UsageUntil(Sec(300));
  EXPECT_EQ(usage.peak_nodes_down, 100);
  EXPECT_EQ(usage.nodes_down, 200 * 100 + 100 * 101 / 2);
  EXPECT_FALSE(usage.ran_out);
}

TEST(Ensemble, IsTheSameAtAnyThreadCount) {
  ScriptedRun run;
  run.Crash(0);
  run.Run();
  auto failures = std::make_shared<FailureModel>();
  failures->parts = run.model.failures->parts;
  failures->kinds = run.kinds;
  failures->causes = 1;
  FaultSource source;
  source.parts = 4;
  source.units = 4;
  source.lifetime = {TimeDistribution::Family::kWeibull, 800, 0.7};
  failures->faults = MakeRandomFaults({source});
  run.model.failures = failures;
  const Ensemble one = SimulateEnsemble(run.model, 300, 1);
  const Ensemble three = SimulateEnsemble(run.model, 300, 3);
  EXPECT_GT(one.causes[0].interruptions, 300);
  EXPECT_EQ(one.causes[0].lost_s, three.causes[0].lost_s);
  EXPECT_EQ(one.MeanGoodput(), three.MeanGoodput());
}

TEST(Statistic, MatchesATextbookInterval) {
  const Statistic statistic = Summarise({5, 1, 3, 2, 4});
  EXPECT_EQ(statistic.mean, 3);
  EXPECT_NEAR(statistic.ci95, 2.7764 * std::sqrt(2.5 / 5), 1e-4);
  EXPECT_DOUBLE_EQ(statistic.p05, 1.2);
  EXPECT_DOUBLE_EQ(statistic.p95, 4.8);
  EXPECT_EQ(Summarise({7}).ci95, 0);
}

}  // namespace
}  // namespace goodputsim::sim
