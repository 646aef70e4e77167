#include "tools/report/notable_jobs.h"

#include <gmock/gmock.h>

namespace goodputsim::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Job i runs for i + 1 seconds on one accelerator.
schema::FleetResult FleetOfGrowingJobs(int count) {
  schema::FleetResult fleet;
  for (int i = 0; i < count; ++i) {
    schema::FleetResult::Job& job = *fleet.add_jobs();
    job.set_accelerators(1);
    job.set_finish_s(i + 1);
  }
  return fleet;
}

TEST(NotableJobs, AreAllOfFew) {
  EXPECT_THAT(NotableJobs(FleetOfGrowingJobs(0), 4), IsEmpty());
  EXPECT_THAT(NotableJobs(FleetOfGrowingJobs(3), 4), ElementsAre(0, 1, 2));
}

TEST(NotableJobs, AreTheLargestWithThoseThatTrainAndTheLongestWait) {
  schema::FleetResult fleet = FleetOfGrowingJobs(20);
  EXPECT_THAT(NotableJobs(fleet, 4), ElementsAre(16, 17, 18, 19));
  fleet.mutable_jobs(0)->set_step_time_s(1);
  fleet.mutable_jobs(5)->set_wait_s(5);
  fleet.mutable_jobs(9)->set_accelerators(8);
  EXPECT_THAT(NotableJobs(fleet, 4), ElementsAre(0, 5, 9, 19));
}

}  // namespace
}  // namespace goodputsim::tools
