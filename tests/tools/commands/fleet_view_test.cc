#include "tools/commands/fleet_view.h"

#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::tools {
namespace {

using ::testing::HasSubstr;

// One job runs on scattered nodes and fails, and another is too large.
schema::FleetStory ShortFleetStory() {
  schema::FleetStory story;
  story.add_jobs()->set_name("@a,b");
  story.add_jobs()->set_name("huge");
  const auto add = [&](double time_s, const char* kind, const std::vector<int>& runs) {
    schema::FleetStory::Event* event = story.add_events();
    event->set_time_s(time_s);
    event->set_kind(kind);
    event->mutable_node_runs()->Add(runs.begin(), runs.end());
    return event;
  };
  add(0, "start", {1, 3, 8, 8})->set_job(0);
  add(61, "give_up", {})->set_job(1);
  add(90000.5, "fault", {8, 8})->set_cause("fan");
  schema::FleetStory::Event& failure = *add(90000.5, "failure", {});
  failure.set_job(0);
  failure.set_cause("fan");
  failure.set_lost_s(600);
  add(90001, "give_up", {})->set_job(0);
  return story;
}

TEST(FleetStory, IsToldInALineForEachEvent) {
  std::ostringstream out;
  WatchFleet(ShortFleetStory(), /*paced=*/false, {}, out);
  EXPECT_EQ(out.str(),
            "day   0 00:00:00  @a,b starts on node[1-3,8].\n"
            "day   0 00:01:01  huge can never start.\n"
            "day   1 01:00:00  Fault on node8: fan.\n"
            "day   1 01:00:00  @a,b fails by fan, and loses 10.0 min of work.\n"
            "day   1 01:00:01  @a,b is given up.\n");
}

TEST(FleetStory, IsATableThatASpreadsheetLeavesAlone) {
  const std::string csv = FleetEventsCsv(ShortFleetStory());
  EXPECT_THAT(csv, HasSubstr("\n0,start,0,\"'@a,b\",,,4,\"node[1-3,8]\",,\n"));
  EXPECT_THAT(csv, HasSubstr("\n90000.5,fault,,,,,1,node8,fan,\n"));
}

TEST(FleetView, GivesEachStepBesideItsNeighboursAndAlone) {
  // 30 ms of compute, and a ring's 2 x 7/8 x 2 GB at 50 GB/s.
  const Transcript run =
      DispatchCaptured(AllCommands(), {"run", "shared-neighbours", "--report", "-"});
  EXPECT_THAT(run.out, ::testing::ContainsRegex("apart .* 100 ms +100 ms\n"));
  EXPECT_THAT(run.out, HasSubstr("\"job_names\":[\"first\",\"apart\",\"second\"]"));
}

}  // namespace
}  // namespace goodputsim::tools
