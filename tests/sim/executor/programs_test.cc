// Hand-worked programs: their times, their timelines, and the errors of those that cannot finish.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/sim/executor/rig.h"

namespace goodputsim::sim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Op = Operation;

// `ranks` ranks in one group, on a link of 10 B/s. Transfer 0 takes 2 s, and transfer 1 takes 3 s.
Rig OneGroup(int ranks, const std::vector<std::vector<Op>>& streams, int semaphores = 0) {
  Rig rig;
  rig.AddTransfer(20);
  rig.AddTransfer(30);
  rig.AddRanks(ProgramOf("worker", {{"data", Activity::kDataComm}}, streams, semaphores), ranks);
  std::vector<std::pair<int, int>> members(ranks);
  for (int r = 0; r < ranks; ++r) members[r] = {r, 0};
  rig.AddGroup(members, {On(rig.AddLink(10))});
  return rig;
}

// Rank 0 sends transfers of 2 s to rank 1.
Rig SenderAndReceiver(const std::vector<Op>& sender, const std::vector<Op>& receiver) {
  Rig rig;
  rig.AddTransfer(15);
  rig.AddRanks(ProgramOf("first", {{"out", Activity::kPipelineComm}}, {sender}));
  rig.AddRanks(ProgramOf("second", {{"in", Activity::kPipelineComm, true}}, {receiver}));
  rig.AddGroup({{0, 0}, {1, 0}}, {On(rig.AddLink(10))}, Sec(0.5));
  return rig;
}

// Two pairs share a link of 10 B/s. One sends 30 B from the start, the other 10 B from 1 s.
Rig TwoPairsOnOneLink() {
  Rig rig;
  const int link = rig.AddLink(10);
  const std::vector<Port> ports = {{"data", Activity::kDataComm}};
  rig.AddRanks(ProgramOf("early", ports, {{Op::Post(0, rig.AddTransfer(30)), Op::Wait(0)}}), 2);
  rig.AddRanks(ProgramOf("late", ports,
                         {{Op::Compute(Sec(1)), Op::Post(0, rig.AddTransfer(10)), Op::Wait(0)}}),
               2);
  rig.AddGroup({{0, 0}, {1, 0}}, {On(link)});
  rig.AddGroup({{2, 0}, {3, 0}}, {On(link)});
  return rig;
}

std::string ErrorOf(const Rig& rig, const SimulationOptions& options = Unfolded()) {
  return std::string(rig.Try(options).status().message());
}

TEST(Executor, OverlapDependsOnWhereTheWaitStands) {
  const Op work = Op::Compute(Sec(1.5));
  const Outcome blocking = OneGroup(2, {{Op::Post(0, 0), Op::Wait(0), work}}).Run();
  EXPECT_EQ(blocking.time, Sec(3.5));
  EXPECT_DOUBLE_EQ(blocking.seconds(Activity::kDataComm), 2);
  EXPECT_EQ(blocking.critical_path_comm, Sec(2));
  const Outcome overlapped = OneGroup(2, {{Op::Post(0, 0), work, Op::Wait(0)}}).Run();
  EXPECT_EQ(overlapped.time, Sec(2));
  EXPECT_DOUBLE_EQ(overlapped.seconds(Activity::kDataComm), 0.5);
  EXPECT_DOUBLE_EQ(overlapped.transfer_s[static_cast<int>(Activity::kDataComm)], 2);
}

TEST(Executor, AGroupCarriesItsTransfersInTurn) {
  const Op work = Op::Compute(Sec(10));
  EXPECT_EQ(OneGroup(2, {{Op::Post(0, 0), Op::Post(0, 1), Op::Wait(0), work}}).Run().time, Sec(15));
  EXPECT_EQ(OneGroup(2, {{Op::Post(0, 0), Op::Post(0, 1), Op::Wait(0, 1), work}}).Run().time,
            Sec(12));
  // The step includes a transfer that nobody waits for.
  EXPECT_EQ(OneGroup(2, {{Op::Post(0, 0), Op::Post(0, 1)}}).Run().time, Sec(5));
}

TEST(Executor, ACollectiveWaitsForItsSlowestMember) {
  Rig rig = OneGroup(4, {{Op::Compute(Sec(1)), Op::Post(0, 0), Op::Wait(0)}});
  rig.workload.ranks[2].slowdown = 3;
  const Outcome outcome = rig.Run();
  EXPECT_EQ(outcome.time, Sec(5));
  EXPECT_DOUBLE_EQ(outcome.seconds(Activity::kCompute), 6.0 / 4);
  EXPECT_DOUBLE_EQ(outcome.seconds(Activity::kStraggler), 3 * 2.0 / 4);
}

TEST(Executor, SlowdownAndLoadStretchOnlyWhatTheyShould) {
  Rig rig = OneGroup(1, {{Op::Compute(Sec(1)), Op::Compute(Sec(10), Activity::kCompute, true),
                          Op::Delay(Sec(100), Activity::kSerial)}});
  rig.workload.ranks[0] = {.slowdown = 2, .load = 1.5};
  EXPECT_EQ(rig.Run().time, Sec(2 + 30 + 100));
}

TEST(Executor, ASendDoesNotWaitForItsReceiver) {
  const std::vector<Op> sender = {Op::Compute(Sec(1)), Op::Post(0, 0)};
  EXPECT_EQ(
      SenderAndReceiver(sender, {Op::Compute(Sec(9)), Op::Post(0, 0), Op::Wait(0)}).Run().time,
      Sec(9));
  const Outcome waiting = SenderAndReceiver(sender, {Op::Post(0, 0), Op::Wait(0)}).Run();
  EXPECT_EQ(waiting.time, Sec(3));
  // The receiver idles for 1 s before the transfer, and the sender for 2 s after its work.
  EXPECT_DOUBLE_EQ(waiting.seconds(Activity::kBubble), (1 + 2) / 2.0);
  EXPECT_DOUBLE_EQ(waiting.seconds(Activity::kPipelineComm), 2 / 2.0);
}

TEST(Executor, SemaphoresOrderTheStreamsOfARank) {
  const Op load = Op::Delay(Sec(2), Activity::kSerial);
  const Outcome outcome = OneGroup(1,
                                   {{Op::Acquire(0, Activity::kInputStall, 2), Op::Compute(Sec(1))},
                                    {load, Op::Signal(0), load, Op::Signal(0)}},
                                   1)
                              .Run();
  EXPECT_EQ(outcome.time, Sec(5));
  EXPECT_DOUBLE_EQ(outcome.seconds(Activity::kInputStall), 4);
  EXPECT_EQ(outcome.seconds(Activity::kSerial), 0);
}

TEST(Executor, GroupsCompeteForALink) {
  const Outcome outcome = TwoPairsOnOneLink().Run();
  const int data = static_cast<int>(Activity::kDataComm);
  EXPECT_EQ(outcome.time, Sec(4));
  EXPECT_DOUBLE_EQ(outcome.transfer_s[data], (4 + 2) / 2.0);
  EXPECT_DOUBLE_EQ(outcome.uncontended_transfer_s[data], (3 + 1) / 2.0);
}

TEST(Executor, ALongAccumulationIsExact) {
  Rig rig = OneGroup(2, {{Op::Compute(Sec(0.001)), Op::Post(0, 0), Op::Wait(0, 3)}});
  rig.workload.programs[0].streams[0][0].repeat = 32768;
  EXPECT_EQ(rig.Run().time, Sec(0.001) + Sec(2 * 32768));
}

TEST(Executor, TimeBeyondTheClockIsAnError) {
  Rig computing = OneGroup(2, {{Op::Compute(Sec(86400)), Op::Post(0, 0), Op::Wait(0)}});
  computing.workload.programs[0].streams[0][0].repeat = 365;
  EXPECT_THAT(ErrorOf(computing), HasSubstr("longer than the clock's range"));
  Rig sending = TwoPairsOnOneLink();
  sending.links[0].capacity = Bandwidth(1e-6);
  EXPECT_THAT(ErrorOf(sending), HasSubstr("longer than the clock's range"));
}

TEST(Executor, TooManyEventsAreRefusedBeforeTheyRun) {
  Rig rig = OneGroup(2, {{Op::Compute(Sec(1e-6)), Op::Post(0, 0), Op::Wait(0)}});
  rig.workload.programs[0].streams[0][0].repeat = 2'000'000'000;
  SimulationOptions options;
  options.max_events = 1e6;
  EXPECT_THAT(ErrorOf(rig, options), HasSubstr("above the limit"));
}

TEST(Stall, NamesBothSidesOfADeadlock) {
  Rig rig;
  rig.AddTransfer(1000);
  const std::vector<Port> ports = {{"tensor"}, {"data"}};
  rig.AddRanks(ProgramOf("left", ports, {{Op::Post(0, 0), Op::Wait(0), Op::Post(1, 0)}}));
  rig.AddRanks(ProgramOf("right", ports, {{Op::Post(1, 0), Op::Wait(1), Op::Post(0, 0)}}));
  rig.workload.programs[1].blocks[0].name = "backward";
  rig.workload.programs[1].streams[0][0].microbatch = 7;
  rig.AddGroup({{0, 0}, {1, 0}}, {On(rig.AddLink(10))});
  rig.AddGroup({{0, 1}, {1, 1}}, {On(rig.AddLink(10))});
  EXPECT_THAT(ErrorOf(rig),
              AllOf(HasSubstr("rank 0 (left) waits on \"tensor\": transfer 1 (all_reduce of 1,000 "
                              "B) is not posted by rank 1"),
                    HasSubstr("rank 1 (right, backward, microbatch 7) waits on \"data\"")));
}

TEST(Stall, NamesAMissingSendAndAMissingSignal) {
  EXPECT_THAT(
      ErrorOf(SenderAndReceiver({Op::Post(0, 0)}, {Op::Post(0, 0), Op::Post(0, 0), Op::Wait(0)})),
      HasSubstr("rank 1 (second) waits on \"in\": transfer 2 is not posted by rank 0"));
  EXPECT_THAT(ErrorOf(OneGroup(1, {{Op::Acquire(0, Activity::kInputStall)}}, 1)),
              HasSubstr("rank 0 (worker) waits for another of its streams"));
}

TEST(Stall, StaysShortOnManyRanks) {
  Rig rig = OneGroup(100, {{Op::Post(0, 0), Op::Wait(0)}});
  rig.workload.programs.push_back(ProgramOf("absent", {{"data"}}, {{}}));
  rig.workload.ranks[99].program = 1;
  EXPECT_THAT(ErrorOf(rig), AllOf(HasSubstr("not posted by rank 99"), HasSubstr("and 91 more")));
  EXPECT_THAT(ErrorOf(rig, {}), HasSubstr("not posted by rank 99"));
}

TEST(Stall, ACollectiveThatNobodyWaitsForMustStillBeWhole) {
  Rig rig = OneGroup(2, {{Op::Post(0, 0)}});
  rig.workload.programs.push_back(ProgramOf("absent", {{"data"}}, {{}}));
  rig.workload.ranks[1].program = 1;
  EXPECT_THAT(ErrorOf(rig), AllOf(HasSubstr("on \"data\""), HasSubstr("not posted by rank 1")));
}

TEST(Stall, MembersThatPostDifferentTransfersAreNamed) {
  Rig rig = OneGroup(2, {{Op::Post(0, 0), Op::Wait(0)}});
  rig.workload.programs.push_back(ProgramOf("other", {{"data"}}, {{Op::Post(0, 1), Op::Wait(0)}}));
  rig.workload.ranks[1].program = 1;
  EXPECT_THAT(ErrorOf(rig), AllOf(HasSubstr("all_reduce of 20 B"), HasSubstr("all_reduce of 30 B"),
                                  HasSubstr("\"data\"")));
}

TEST(Executor, AMalformedProgramIsAnError) {
  EXPECT_THAT(ErrorOf(OneGroup(1, {{Op::Post(1, 0)}})), HasSubstr("port or semaphore"));
  EXPECT_THAT(ErrorOf(OneGroup(1, {{Op::Post(0, 0)}, {Op::Wait(0)}})), HasSubstr("another stream"));
  EXPECT_THAT(ErrorOf(OneGroup(1, {{Op::Compute(Sec(-1))}})), HasSubstr("negative time"));
}

TEST(Recorder, KeepsSpansTransfersAndTheCriticalPath) {
  const Rig rig = SenderAndReceiver({Op::Compute(Sec(1)), Op::Post(0, 0), Op::Compute(Sec(1))},
                                    {Op::Post(0, 0), Op::Wait(0), Op::Compute(Sec(4))});
  const Timeline timeline = rig.Run(Recording(rig)).timeline;
  std::vector<std::string> spans;
  for (const Span& span : timeline.spans) {
    const char* what = span.activity == Activity::kCompute  ? "works"
                       : span.activity == Activity::kBubble ? "idles"
                                                            : "receives";
    spans.push_back(absl::StrCat(Index(span.rank), " ", what, " ", span.start.seconds(), "-",
                                 span.end.seconds()));
    if (Index(span.rank) == 1) {
      EXPECT_EQ(span.critical, span.activity != Activity::kBubble);
    }
  }
  EXPECT_THAT(spans, ElementsAre("0 works 0-2", "0 idles 2-7", "1 idles 0-1", "1 receives 1-3",
                                 "1 works 3-7"));
  ASSERT_EQ(timeline.transfers.size(), 2);
  EXPECT_EQ(timeline.transfers[1].start, Sec(1));
  EXPECT_EQ(timeline.transfers[1].end, Sec(3));
}

TEST(Recorder, SamplesALinkWhenItsLoadChanges) {
  Rig rig = TwoPairsOnOneLink();
  const int wide = rig.AddLink(40);
  rig.routes[0].shares.push_back(On(wide));
  std::vector<std::string> samples;
  for (const LinkSample& sample : rig.Run(Recording(rig)).timeline.links) {
    if (sample.link == MakeId<LinkId>(wide))
      samples.push_back(absl::StrCat(sample.time.seconds(), ": ", sample.utilisation));
  }
  EXPECT_THAT(samples, ElementsAre("0: 0.25", "1: 0.125", "3: 0.25", "4: 0"));
}

}  // namespace
}  // namespace goodputsim::sim
