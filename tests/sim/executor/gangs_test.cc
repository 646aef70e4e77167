// Steps that run in gangs, worked by hand.
#include "sim/gangs/gangs.h"

#include <gmock/gmock.h>

#include "tests/sim/executor/rig.h"

namespace goodputsim::sim {
namespace {

SimulationOptions InGangs() {
  SimulationOptions options;
  options.most_exact_events = 0;
  return options;
}

// Two stages of two ranks, with slowdowns of 1, 3, 2 and 1.5. The first stage exchanges 10 B within
// itself, computes for 1 s and sends 10 B, rank to rank. The second computes for 1 s and exchanges
// 10 B. All links carry 10 B/s.
Rig TwoStages(int second_send_link) {
  Rig rig;
  for (int link = 0; link < 4; ++link) rig.AddLink(10);
  const int bytes = rig.AddTransfer(10);
  const Port tensor = {"tensor", Activity::kTensorComm};
  const Operation compute = Operation::Compute(Sec(1));
  rig.AddRanks(ProgramOf("first", {tensor, {"out", Activity::kPipelineComm}},
                         {{Operation::Post(0, bytes), Operation::Wait(0), compute,
                           Operation::Post(1, bytes)}}),
               2);
  rig.AddRanks(ProgramOf("second", {tensor, {"in", Activity::kPipelineComm, true}},
                         {{Operation::Post(1, bytes), Operation::Wait(1), compute,
                           Operation::Post(0, bytes), Operation::Wait(0)}}),
               2);
  rig.workload.ranks[1].slowdown = 3;
  rig.workload.ranks[2].slowdown = 2;
  rig.workload.ranks[3].slowdown = 1.5;
  rig.AddGroup({{0, 0}, {1, 0}}, {On(0)});
  rig.AddGroup({{2, 0}, {3, 0}}, {On(1)});
  rig.AddGroup({{0, 1}, {2, 1}}, {On(2)});
  rig.AddGroup({{1, 1}, {3, 1}}, {On(second_send_link)});
  return rig;
}

TEST(Gangs, TensorGroupsAreGangsAndTheirSendsABundle) {
  const Gangs gangs = FindGangs(TwoStages(3).workload, Merging::kMirrored).value_or(Gangs());
  ASSERT_EQ(gangs.gangs.size(), 2);
  ASSERT_EQ(gangs.bundles.size(), 3);
  EXPECT_THAT(gangs.bundles[2].groups.Of(gangs.groups), testing::ElementsAre(2, 3));
}

// The sends arrive after 3 and 5 s, and the second stage has computed after 5 and 6.5 s. With one
// clock for each gang, both would arrive after 5 s, and the step would take 8 s.
TEST(Gangs, EachRankKeepsItsOwnClock) {
  const Outcome outcome = TwoStages(3).Run(InGangs());
  EXPECT_LT(outcome.events, TwoStages(3).Run().events);
  EXPECT_NEAR(outcome.time.seconds(), 7.5, 1e-9);
  EXPECT_NEAR(outcome.seconds(Activity::kCompute), (1 + 3 + 2 + 1.5) / 4, 1e-9);
  EXPECT_NEAR(outcome.seconds(Activity::kTensorComm), 1, 1e-9);
  EXPECT_NEAR(outcome.seconds(Activity::kPipelineComm), 2.0 / 4, 1e-9);
  EXPECT_NEAR(outcome.seconds(Activity::kStraggler), 1.5 / 4, 1e-9);
  EXPECT_NEAR(outcome.seconds(Activity::kBubble), (5.5 + 3.5 + 2 + 4) / 4, 1e-9);
  EXPECT_NEAR(outcome.critical_path_comm.seconds(), 3, 1e-9);
}

// They leave after 2 and 4 s and take 1 s each, so the link that they share delays neither.
TEST(Gangs, SendsOverOneLinkMeetOnlyIfTheyLeaveTogether) {
  Rig rig = TwoStages(2);
  EXPECT_NEAR(rig.Run(InGangs()).time.seconds(), 7.5, 1e-6);
  // With speeds that are close, they leave after 3.5 and 4 s, and arrive after 5 and 5.5 s.
  rig.workload.ranks[0].slowdown = 2.5;
  rig.workload.ranks[2].slowdown = 1.5;
  EXPECT_NEAR(rig.Run(InGangs()).time.seconds(), 8, 1e-6);
  rig.workload.ranks[2].slowdown = 2;
  // Now both leave after 4 s, and take 2 s.
  rig.workload.ranks[0].slowdown = 3;
  EXPECT_NEAR(rig.Run(InGangs()).time.seconds(), 9, 1e-6);
}

TEST(Gangs, ATimelineComesFromThePlainExecutorAndChangesNoFigure) {
  const Rig rig = TwoStages(3);
  SimulationOptions options = Recording(rig);
  options.most_exact_events = 0;
  const Outcome recorded = rig.Run(options);
  EXPECT_EQ(recorded.events, rig.Run(InGangs()).events);
  EXPECT_EQ(recorded.timeline.spans.size(), rig.Run(Recording(rig)).timeline.spans.size());
}

TEST(Gangs, AStallIsStillExplained) {
  Rig rig = TwoStages(3);
  rig.workload.programs[0].blocks[0].operations.pop_back();
  EXPECT_THAT(std::string(rig.Try(InGangs()).status().message()), testing::HasSubstr("waits on"));
}

}  // namespace
}  // namespace goodputsim::sim
