// Lowering, on a network where a transfer of n bytes takes n ticks.
#include "workloads/chakra/lower_trace.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "sim/base/random.h"
#include "sim/base/status.h"
#include "sim/executor/simulate.h"
#include "workloads/chakra/unroll.h"

namespace goodputsim::workloads {
namespace {

using Kind = ChakraNode::Kind;
using ::testing::AllOf;
using ::testing::HasSubstr;

Duration TicksOf(const sim::Transfer& transfer) {
  return Duration::FromTicks(transfer.size.count());
}

ChakraNode Work(int64_t ticks, int64_t lane = 0, Kind kind = Kind::kDevice) {
  return {.kind = kind, .lane = lane, .time = Duration::FromTicks(ticks)};
}
ChakraNode AllReduce(int64_t size, int32_t group = 0) {
  return {.kind = Kind::kCollective,
          .activity = sim::Activity::kDataComm,
          .transfer = {sim::Collective::kAllReduce, Bytes(size)},
          .group = group};
}
ChakraNode Message(Kind kind, int32_t peer, int64_t size, int64_t tag = 0) {
  return {.kind = kind,
          .activity = sim::Activity::kPipelineComm,
          .transfer = {sim::Collective::kSend, Bytes(size)},
          .peer = peer,
          .tag = tag};
}

struct Entry {
  ChakraNode node;
  std::vector<int32_t> needs = {};
};
using Ranks = std::vector<std::vector<Entry>>;

// Group 0 holds all ranks, and group 1 the first two.
ChakraTrace TraceOf(const Ranks& ranks, int32_t stands_for = 0) {
  ChakraTrace trace;
  trace.ranks = stands_for > 0 ? stands_for : static_cast<int32_t>(ranks.size());
  trace.groups = {{"0", std::vector<int32_t>(trace.ranks)}, {"1", {0, 1}}};
  std::iota(trace.groups[0].ranks.begin(), trace.groups[0].ranks.end(), 0);
  for (const std::vector<Entry>& entries : ranks) {
    ChakraGraph graph{.source = absl::StrCat("t.", trace.graphs.size(), ".et")};
    for (Entry entry : entries) {
      entry.node.id = graph.nodes.size();
      graph.Add(entry.node, entry.needs);
    }
    trace.graphs.push_back(graph);
  }
  return trace;
}

// A `skew` other than 1 misleads the rehearsal.
absl::StatusOr<sim::Workload> Lower(const ChakraTrace& trace, double skew = 1) {
  std::vector<std::string> warnings;
  const auto estimate = [&](std::span<const int32_t> /*ranks*/, const sim::Transfer& transfer) {
    return TicksOf(transfer).Scaled(skew);
  };
  return LowerTrace(trace, estimate, warnings);
}

sim::Outcome Play(const absl::StatusOr<sim::Workload>& workload) {
  EXPECT_TRUE(workload.ok()) << workload.status();
  if (!workload.ok()) return {};
  sim::Traffic traffic;
  for (int32_t group = 0; group < static_cast<int32_t>(workload->group_count()); ++group) {
    const uint32_t first_transfer = sim::NextIndex(traffic.transfers);
    const sim::RouteId route = traffic.system.Add({}, group);
    for (int32_t t = 0; t < std::ssize(workload->transfers); ++t) {
      const uint32_t phase = sim::NextIndex(traffic.phases);
      traffic.phases.push_back({route, 0, TicksOf(workload->transfers[t])});
      traffic.transfers.push_back({t, {phase, phase + 1}, {}, traffic.phases.back().latency});
    }
    traffic.group_transfers.push_back({first_transfer, sim::NextIndex(traffic.transfers)});
  }
  const absl::StatusOr<sim::Usage> usage = sim::CountUsage(*workload);
  const absl::StatusOr<sim::Outcome> outcome =
      usage.ok() ? sim::Simulate(*workload, *usage, traffic, {}) : usage.status();
  EXPECT_TRUE(outcome.ok()) << outcome.status();
  return outcome.value_or(sim::Outcome());
}

int64_t TicksToRun(const Ranks& ranks) { return Play(Lower(TraceOf(ranks))).time.ticks(); }
std::string ErrorOf(const Ranks& ranks) {
  return std::string(Lower(TraceOf(ranks)).status().message());
}

TEST(LowerTrace, OneStreamTakesTurnsAndTwoOverlap) {
  EXPECT_EQ(TicksToRun({{{Work(10)}, {Work(20)}}}), 30);
  EXPECT_EQ(TicksToRun({{{Work(10)}, {Work(20, 1)}}}), 20);
  EXPECT_EQ(TicksToRun({{{Work(10)}, {Work(20, 0, Kind::kHost)}}}), 20);
  EXPECT_EQ(TicksToRun({{{Work(10), {1}}, {Work(20, 1)}}}), 30);
}

TEST(LowerTrace, AReceiveDoesNotHoldUpTheWorkThatItsSenderNeeds) {
  const std::vector<Entry> first = {{Message(Kind::kReceive, 1, 5)},
                                    {Work(1), {0}},
                                    {Work(100)},
                                    {Message(Kind::kSend, 1, 5), {2}}};
  const std::vector<Entry> second = {{Message(Kind::kReceive, 0, 5)},
                                     {Message(Kind::kSend, 0, 5), {0}}};
  EXPECT_EQ(TicksToRun({first, second}), 100 + 5 + 5 + 1);
}

TEST(LowerTrace, TagsPassEachOther) {
  const std::vector<Entry> sender = {
      {Work(100)}, {Message(Kind::kSend, 1, 5, 1), {0}}, {Message(Kind::kSend, 1, 5, 2)}};
  const std::vector<Entry> receiver = {
      {Message(Kind::kReceive, 0, 5, 1)}, {Message(Kind::kReceive, 0, 5, 2)}, {Work(200), {1}}};
  EXPECT_EQ(TicksToRun({sender, receiver}), 205);
}

TEST(LowerTrace, TheBreakdownTellsALatePeerFromATransfer) {
  const sim::Outcome outcome = Play(Lower(TraceOf(
      {{{Work(10)}, {AllReduce(40), {0}}}, {{Work(30)}, {AllReduce(40), {0}}, {Work(6)}}})));
  EXPECT_EQ(outcome.time.ticks(), 70);
  EXPECT_DOUBLE_EQ(outcome.seconds(sim::Activity::kCompute), (10 + 36) / 2.0 * 1e-12);
  EXPECT_DOUBLE_EQ(outcome.seconds(sim::Activity::kStraggler), 20 / 2.0 * 1e-12);
  EXPECT_DOUBLE_EQ(outcome.seconds(sim::Activity::kDataComm), (40 + 34) / 2.0 * 1e-12);
}

TEST(LowerTrace, AlikeRanksShareAProgram) {
  const std::vector<Entry> rank = {{Work(10)}, {AllReduce(40), {0}}};
  EXPECT_EQ(Lower(TraceOf({rank, rank, rank}))->programs.size(), 1);
  const sim::Outcome outcome = Play(Lower(TraceOf({rank}, 1000)));
  EXPECT_EQ(outcome.time.ticks(), 50);
  EXPECT_EQ(outcome.simulated_ranks, 1);
}

TEST(LowerTrace, KeepsOnlyTheLatestDependencyOnAnotherLane) {
  std::vector<Entry> entries(100, {Work(1, 0, Kind::kHost)});
  std::vector<int32_t> all(100);
  std::iota(all.begin(), all.end(), 0);
  entries.resize(200, {Work(1), all});
  const sim::Outcome outcome = Play(Lower(TraceOf({entries})));
  EXPECT_EQ(outcome.time.ticks(), 200);
  EXPECT_EQ(outcome.events, 200 + 2);
}

TEST(LowerTrace, NamesTheNodesOfACycle) {
  EXPECT_THAT(ErrorOf({{{Work(1)}, {Work(1), {2}}, {Work(1), {0, 1}}}}),
              HasSubstr("t.0.et: the dependencies form a cycle: node 1 needs node 2 needs node 1"));
  EXPECT_THAT(ErrorOf({{{Work(1), {0}}}}), HasSubstr("node 0 needs node 0"));
}

TEST(LowerTrace, NamesTheNodesOfADeadlock) {
  EXPECT_THAT(ErrorOf({{{AllReduce(1, 0)}, {AllReduce(1, 1), {0}}},
                       {{AllReduce(1, 1)}, {AllReduce(1, 0), {0}}}}),
              HasSubstr("t.0.et: node 0\n  t.1.et: node 1\n  t.1.et: node 0\n  t.0.et: node 1\n"));
  EXPECT_THAT(ErrorOf({{{Message(Kind::kReceive, 1, 1)}, {Message(Kind::kSend, 1, 1), {0}}},
                       {{Message(Kind::kReceive, 0, 1)}, {Message(Kind::kSend, 0, 1), {0}}}}),
              HasSubstr("wait for each other in a cycle"));
}

TEST(LowerTrace, NamesWhatDoesNotMatch) {
  EXPECT_THAT(ErrorOf({{{AllReduce(1)}}, {{Work(1)}, {AllReduce(2)}}}),
              AllOf(HasSubstr("t.1.et: node 1 is all_reduce of 2 B"),
                    HasSubstr("t.0.et: node 0, is all_reduce of 1 B")));
  EXPECT_THAT(ErrorOf({{{AllReduce(1)}, {AllReduce(1)}}, {{AllReduce(1)}}}),
              HasSubstr("t.0.et: node 1 is collective 2 of group 0, but t.1.et has only 1"));
  EXPECT_THAT(ErrorOf({{{AllReduce(1)}}, {{Work(1)}}}), HasSubstr("t.1.et has none"));
  EXPECT_THAT(ErrorOf({{{Message(Kind::kSend, 1, 1, 7)}}, {{Message(Kind::kReceive, 0, 1, 8)}}}),
              HasSubstr("t.0.et: node 0 is send 1 to rank 1 with tag 7, but t.1.et has none"));
  EXPECT_THAT(ErrorOf({{{AllReduce(1, 1)}}, {{AllReduce(1, 1)}}, {{AllReduce(1, 1)}}}),
              HasSubstr("t.2.et: node 0 is a collective of group 1, which does not hold rank 2"));
}

// Three ranks whose nodes need only those made before them, so that they cannot deadlock.
Ranks RandomRanks(uint64_t seed) {
  RandomStream stream = MakeRandomStream(seed, "trace", 0);
  const auto below = [&](size_t count) { return static_cast<int32_t>(stream() % count); };
  Ranks ranks(3);
  const auto add = [&](int32_t rank, const ChakraNode& node) {
    Entry entry = {node};
    for (int n = ranks[rank].empty() ? 0 : below(3); n > 0; --n) {
      entry.needs.push_back(below(ranks[rank].size()));
    }
    ranks[rank].push_back(entry);
  };
  for (int round = 0; round < 30; ++round) {
    const int32_t rank = below(3);
    const int64_t size = 1 + below(1000);
    const int32_t coin = below(2);
    if (const int32_t what = below(10); what < 5) {
      add(rank, Work(size, seed % 2 * coin, what == 0 && seed % 2 ? Kind::kHost : Kind::kDevice));
    } else if (what < 7) {
      for (int32_t r = 0; r < 3 - coin; ++r) add(r, AllReduce(size, coin));
    } else if (what < 9) {
      add(rank, Message(Kind::kSend, (rank + 1) % 3, size, coin));
      add((rank + 1) % 3, Message(Kind::kReceive, rank, size, coin));
    } else {
      add(rank, {});
    }
  }
  return ranks;
}

// The plain path: at each instant, look at every node until none can start.
class PlainScheduler {
 public:
  explicit PlainScheduler(const Ranks& ranks) : ranks_(ranks) {}

  int64_t Run() {
    while (true) {
      while (StartOne(false) || StartOne(true)) {
      }
      int64_t next = INT64_MAX;
      for (const auto& [node, end] : ends_) next = end > now_ ? std::min(next, end) : next;
      if (next == INT64_MAX) return now_;
      now_ = next;
    }
  }

 private:
  using Ref = std::pair<int32_t, int32_t>;

  const ChakraNode& At(Ref ref) const { return ranks_[ref.first][ref.second].node; }
  bool Done(Ref ref) const { return ends_.contains(ref) && ends_.at(ref) <= now_; }
  // The nodes of `rank` on the same group, or with the same direction and tag, as `like`.
  std::vector<Ref> Queue(int32_t rank, Kind kind, const ChakraNode& like) const {
    std::vector<Ref> queue;
    for (int32_t n = 0; n < std::ssize(ranks_[rank]); ++n) {
      const ChakraNode& node = At({rank, n});
      if (node.kind == kind && node.group == like.group && node.tag == like.tag) {
        queue.emplace_back(rank, n);
      }
    }
    return queue;
  }
  size_t Turn(Ref ref) const {
    const std::vector<Ref> queue = Queue(ref.first, At(ref).kind, At(ref));
    return std::ranges::find(queue, ref) - queue.begin();
  }
  bool Ready(Ref ref) const {
    for (const int32_t need : ranks_[ref.first][ref.second].needs) {
      if (!Done({ref.first, need})) return false;
    }
    return !At(ref).communicates() || Turn(ref) == 0 ||
           Done(Queue(ref.first, At(ref).kind, At(ref))[Turn(ref) - 1]);
  }
  bool CanStart(Ref ref) {
    const ChakraNode& node = At(ref);
    if (!Ready(ref)) return false;
    if (node.works()) return free_at_[{ref.first, node.kind, node.lane}] <= now_;
    if (node.kind == Kind::kReceive) return Done(Queue(node.peer, Kind::kSend, node)[Turn(ref)]);
    for (int32_t r = 0; node.kind == Kind::kCollective && r < 3 - node.group; ++r) {
      if (!Ready(Queue(r, node.kind, node)[Turn(ref)])) return false;
    }
    return true;
  }
  bool StartOne(bool works) {
    for (int32_t r = 0; r < 3; ++r) {
      for (int32_t n = 0; n < std::ssize(ranks_[r]); ++n) {
        const ChakraNode& node = At({r, n});
        if (node.works() != works || ends_.contains({r, n}) || !CanStart({r, n})) continue;
        const int64_t transfer = node.kind == Kind::kReceive ? 0 : node.transfer.size.count();
        ends_[{r, n}] = now_ + node.time.ticks() + transfer;
        if (works) free_at_[{r, node.kind, node.lane}] = ends_[{r, n}];
        return true;
      }
    }
    return false;
  }

  const Ranks& ranks_;
  int64_t now_ = 0;
  std::map<Ref, int64_t> ends_;
  std::map<std::tuple<int32_t, Kind, int64_t>, int64_t> free_at_;
};

TEST(LowerTrace, RandomGraphsTakeAsLongAsUnderAPlainScheduler) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Ranks ranks = RandomRanks(seed);
    EXPECT_EQ(TicksToRun(ranks), PlainScheduler(ranks).Run()) << "seed " << seed;
  }
}

TEST(LowerTrace, WrongEstimatesNeverStall) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    EXPECT_GT(Play(Lower(TraceOf(RandomRanks(seed)), seed % 4 < 2 ? 0 : 50)).time.ticks(), 0);
  }
}

TEST(Unroll, ProgramsWithManyStreamsComeBackAlike) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    absl::StatusOr<sim::Workload> workload = Lower(TraceOf(RandomRanks(seed)));
    ASSERT_TRUE(workload.ok());
    workload->ranks[1].slowdown = 3;
    const Unroller unroller(*workload);
    const ChakraTrace again = {
        3, {unroller.GraphOf(0), unroller.GraphOf(1), unroller.GraphOf(2)}, unroller.groups()};
    EXPECT_EQ(Play(Lower(again)).time.ticks(), Play(workload).time.ticks()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace goodputsim::workloads
