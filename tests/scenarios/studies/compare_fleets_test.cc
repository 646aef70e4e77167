#include "scenarios/studies/compare_fleets.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/studies/compare.h"

namespace goodputsim::scenarios {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

schema::Result FleetThatWaits(double wait_s, double ci95_s) {
  schema::Result result;
  result.mutable_scenario()->mutable_cluster()->set_accelerators_per_node(8);
  result.mutable_cost()->set_dollars(160);
  schema::FleetResult& fleet = *result.mutable_fleet();
  fleet.set_nodes(2);
  fleet.set_makespan_s(10 * 3600);
  fleet.mutable_breakdown_node_s()->set_useful(5 * 3600);
  fleet.set_utilisation(0.25);
  fleet.set_job_count(10);
  fleet.set_finished(10);
  fleet.set_stable(true);
  fleet.mutable_wait_s()->set_mean(wait_s);
  fleet.set_wait_ci95_s(ci95_s);
  return result;
}

// The second is marked as the best.
schema::CompareResult FleetsCompared(const schema::Result& first, const schema::Result& second) {
  schema::CompareResult comparison;
  for (const schema::Result* result : {&first, &second}) {
    schema::CompareResult::Design& design = *comparison.add_designs();
    design.set_name(result == &first ? "a" : "b");
    SetFleetDesign(*result, design);
  }
  SetFleetAgainst(comparison.designs(0), *comparison.mutable_designs(1));
  comparison.mutable_designs(1)->set_best(true);
  comparison.set_objective("wait");
  for (const std::string& doubt : DoubtsAboutLead(comparison)) comparison.add_warnings(doubt);
  WarnOfFleets(comparison);
  return comparison;
}

TEST(CompareFleets, AnAcceleratorHourCostsTheWholeOverTheUsefulOnes) {
  const schema::Summary summary = Summarise(FleetThatWaits(60, 0));
  EXPECT_EQ(FindMetric("unit_cost")->Format(summary), "$4.00/accelerator-hour");
  EXPECT_EQ(FindMetric("accelerators")->Of(summary), 16);
  EXPECT_FALSE(IsService(summary));
}

TEST(CompareFleets, ALeadWithinTheIntervalMayBeChance) {
  // Intervals of 3 s and 4 s make one of 5 s.
  const schema::CompareResult narrow = FleetsCompared(FleetThatWaits(20, 3), FleetThatWaits(16, 4));
  EXPECT_THAT(narrow.designs(1).verdict(), HasSubstr("0.800 times as long. The difference is"));
  EXPECT_THAT(narrow.warnings(), ElementsAre(HasSubstr("b leads a in mean wait by less")));
  EXPECT_TRUE(FleetsCompared(FleetThatWaits(20, 3), FleetThatWaits(14, 4)).warnings().empty());
}

TEST(CompareFleets, ThereIsNoRatioToNoWait) {
  const schema::CompareResult comparison =
      FleetsCompared(FleetThatWaits(0, 0), FleetThatWaits(10, 0));
  EXPECT_THAT(comparison.designs(1).verdict(), testing::EndsWith("under a."));
}

TEST(CompareFleets, NearSaturationMayWinAndSaysSo) {
  std::vector<schema::Result> results = {FleetThatWaits(1, 0), FleetThatWaits(2, 0),
                                         FleetThatWaits(3, 0), FleetThatWaits(4, 0)};
  results[0].mutable_fleet()->set_stable(false);
  results[1].mutable_fleet()->set_finished(9);
  results[2].mutable_fleet()->set_near_saturation(true);
  std::vector<schema::Summary> summaries;
  for (const schema::Result& result : results) summaries.push_back(Summarise(result));
  EXPECT_EQ(BestOf(summaries, *FindMetric("wait")), 2);
  const schema::CompareResult comparison = FleetsCompared(results[1], results[2]);
  EXPECT_THAT(comparison.warnings(),
              ElementsAre("a cannot be the best, since it leaves 1 of 10 jobs unfinished."));
  EXPECT_THAT(comparison.designs(1).verdict(), HasSubstr("It is near saturation"));
}

}  // namespace
}  // namespace goodputsim::scenarios
