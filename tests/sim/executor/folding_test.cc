// Folded runs against unfolded ones, on random programs with more or less symmetry.
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "tests/sim/executor/rig.h"

namespace goodputsim::sim {
namespace {

enum GridPort : uint8_t { kReplicas, kPair, kOut, kIn };

// All stages follow one random order of transfers, so that none can deadlock.
void AddRandomStages(Dice& dice, int stages, int width, Rig& rig) {
  std::vector<std::vector<Operation>> operations(stages);
  std::vector<std::vector<Operation>> loaders(stages);
  for (int step = dice.Between(5, 30); step > 0; --step) {
    const int stage = dice.Between(0, stages - 1);
    const int transfer = dice.Between(0, 2);
    const int kind = dice.Between(0, 4);
    std::vector<Operation>& own = operations[stage];
    own.push_back(Operation::Compute(Sec(dice.Between(0, 4) / 4.0), Activity::kCompute, kind == 0));
    if (kind <= kPair) {
      own.push_back(Operation::Post(kind, transfer));
      if (dice.OneIn(2)) own.push_back(Operation::Wait(kind, dice.Between(0, 1)));
    } else if (kind == 4) {
      loaders[stage].push_back(Operation::Delay(Sec(dice.Between(1, 3)), Activity::kSerial));
      loaders[stage].push_back(Operation::Signal(0));
      own.push_back(Operation::Acquire(0, Activity::kInputStall));
    } else {
      own.push_back(Operation::Post(kOut, transfer));
      operations[(stage + 1) % stages].push_back(Operation::Post(kIn, transfer));
      operations[(stage + 1) % stages].push_back(Operation::Wait(kIn));
    }
  }
  const std::vector<Port> ports = {{"replicas", Activity::kDataComm},
                                   {"pair", Activity::kTensorComm},
                                   {"out", Activity::kPipelineComm},
                                   {"in", Activity::kPipelineComm, true}};
  for (int stage = 0; stage < stages; ++stage) {
    rig.AddRanks(ProgramOf("stage", ports, {operations[stage], loaders[stage]}, 1), width);
    rig.workload.programs.back().streams[0][0].repeat = 3;
    rig.workload.programs.back().streams[1][0].repeat = 3;
  }
}

// Stages by replicas. Each rank has a link, and a run of ranks shares an uplink.
Rig RandomGrid(int seed) {
  Dice dice(seed);
  Rig rig;
  for (int t = 0; t < 3; ++t) rig.AddTransfer(10 * dice.Between(1, 5) + t);
  const int stages = dice.Between(2, 4);
  const int width = 2 * dice.Between(2, 8);
  const int ranks = stages * width;
  AddRandomStages(dice, stages, width, rig);
  const int per_uplink = dice.OneIn(5) ? dice.Between(3, 7) : width / dice.Between(1, 2);
  const double uplink = 20.0 * dice.Between(1, 8);
  for (int rank = 0; rank < ranks; ++rank) rig.AddLink(40);
  for (int rank = 0; rank < ranks; rank += per_uplink) rig.AddLink(uplink);
  const Duration latency = Sec(dice.Between(0, 2) / 8.0);
  const auto add_group = [&](const std::vector<std::pair<int, int>>& members) {
    ShareSum sum(rig.links.size());
    for (const auto& [rank, port] : members) {
      sum.Add(MakeId<LinkId>(rank), 1);
      if (port != kPair) sum.Add(MakeId<LinkId>(ranks + rank / per_uplink), 0.5);
    }
    rig.AddGroup(members, {sum.shares().begin(), sum.shares().end()}, latency);
  };
  for (int rank = 0; rank < ranks; ++rank) {
    add_group({{rank, kOut}, {(rank + width) % ranks, kIn}});
    if (rank % 2 == 0) add_group({{rank, kPair}, {rank + 1, kPair}});
    if (rank % width >= 2) continue;
    std::vector<std::pair<int, int>> replicas;
    for (int other = rank; other < rank + width; other += 2)
      replicas.emplace_back(other, kReplicas);
    add_group(replicas);
  }
  // One asymmetry of each kind that folding must notice.
  const int odd = dice.Between(0, ranks - 1);
  if (seed % 8 == 1) rig.workload.ranks[odd].slowdown = 1.7;
  if (seed % 8 == 2) rig.workload.ranks[odd].load = 2.5;
  if (seed % 8 == 3) rig.links[odd].capacity = Bandwidth(15);
  if (seed % 8 == 4) rig.routes[odd].latency += Sec(0.3);
  if (seed % 8 == 5) rig.routes[odd].shares[0].weight = 3;
  return rig;
}

void ExpectSameOutcome(const Outcome& actual, const Outcome& plain) {
  const double tolerance = 1e-6 * plain.time.seconds();
  EXPECT_NEAR(actual.time.seconds(), plain.time.seconds(), tolerance);
  for (int a = 0; a < kActivityCount; ++a) {
    EXPECT_NEAR(actual.activity_s[a], plain.activity_s[a], tolerance) << "activity " << a;
    EXPECT_NEAR(actual.transfer_s[a], plain.transfer_s[a], tolerance);
    EXPECT_NEAR(actual.uncontended_transfer_s[a], plain.uncontended_transfer_s[a], tolerance);
  }
}

TEST(Folding, EqualsTheUnfoldedRunOnRandomPrograms) {
  constexpr int kSeeds = 400;
  int folded_runs = 0;
  int contended_runs = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const Rig rig = RandomGrid(seed);
    const Outcome plain = rig.Run(Unfolded());
    const Outcome folded = rig.Run();
    ExpectSameOutcome(folded, plain);
    EXPECT_NEAR(std::reduce(plain.activity_s.begin(), plain.activity_s.end()), plain.time.seconds(),
                1e-9);
    EXPECT_EQ(plain.simulated_ranks, std::ssize(rig.workload.ranks));
    folded_runs += folded.simulated_ranks < plain.simulated_ranks ? 1 : 0;
    const int data = static_cast<int>(Activity::kDataComm);
    contended_runs += plain.transfer_s[data] > 1.01 * plain.uncontended_transfer_s[data] ? 1 : 0;
  }
  EXPECT_GT(folded_runs, kSeeds / 2);
  EXPECT_GT(contended_runs, kSeeds / 2);
}

// The time for which the link would have to be full to carry its traffic.
std::map<LinkId, double> BusySeconds(const Timeline& timeline) {
  std::map<LinkId, double> busy_s;
  for (size_t s = 0; s + 1 < timeline.links.size(); ++s) {
    const LinkSample& sample = timeline.links[s];
    const LinkSample& next = timeline.links[s + 1];
    if (next.link == sample.link)
      busy_s[sample.link] += sample.utilisation * (next.time - sample.time).seconds();
  }
  return busy_s;
}

TEST(Folding, RecordsTheSameTimelineAndEveryByte) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const Rig rig = RandomGrid(seed);
    const Outcome folded = rig.Run(Recording(rig));
    const Outcome plain = rig.Run(Recording(rig, false));
    ExpectSameOutcome(folded, rig.Run(Unfolded()));
    ASSERT_EQ(folded.timeline.transfers.size(), plain.timeline.transfers.size());
    std::map<LinkId, double> needed_s;
    for (size_t t = 0; t < plain.timeline.transfers.size(); ++t) {
      const TransferSpan& span = plain.timeline.transfers[t];
      EXPECT_EQ(folded.timeline.transfers[t].group, span.group);
      EXPECT_NEAR(folded.timeline.transfers[t].end.seconds(), span.end.seconds(), 1e-5);
      if (span.rank != rig.workload.MembersOf(span.group)[0].rank) continue;
      for (const LinkShare& share : rig.routes[span.group].shares) {
        needed_s[share.link] += share.weight * rig.workload.transfers[span.transfer].size.value() /
                                rig.links[Index(share.link)].capacity.bytes_per_s();
      }
    }
    std::map<LinkId, double> busy_s = BusySeconds(folded.timeline);
    for (const auto& [link, seconds] : needed_s) EXPECT_NEAR(busy_s[link] / seconds, 1, 1e-6);
  }
}

TEST(Folding, AClassCountsInFullOnASharedLink) {
  Rig rig;
  const int link = rig.AddLink(1000);
  const Operation post = Operation::Post(0, rig.AddTransfer(10));
  rig.AddRanks(ProgramOf("worker", {{"pair"}}, {{post, Operation::Wait(0)}}), 1000);
  for (int rank = 0; rank < 1000; rank += 2) rig.AddGroup({{rank, 0}, {rank + 1, 0}}, {On(link)});
  const Outcome outcome = rig.Run();
  EXPECT_NEAR(outcome.time.seconds(), 500 * 10 / 1000.0, 1e-9);
  EXPECT_LE(outcome.simulated_ranks, 2);
}

}  // namespace
}  // namespace goodputsim::sim
