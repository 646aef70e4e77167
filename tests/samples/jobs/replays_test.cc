// Recorded jobs through the scheduler, against the waits of an independent script.
#include <cstdlib>

#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

schema::FleetResult Replayed(const char* file, int nodes, int per_node,
                             const std::vector<std::string>& settings = {}) {
  const char* folder = std::getenv("GOODPUTSIM_SAMPLES");
  return FleetOf(
      absl::StrCat("cluster: {accelerator: h100-sxm, nodes: ", nodes,
                   ", accelerators_per_node: ", per_node, "}\njob_trace: '",
                   folder != nullptr ? folder : "GOODPUTSIM_SAMPLES", "/jobs/", file, "'"),
      settings);
}

constexpr char kHelios[] = "helios_venus_2vc.csv";

double WaitOfLargerGroup(int nodes, const char* setting) {
  return Replayed(kHelios, nodes, 160 / nodes, {"job_trace.groups=[vcvGl]", setting})
      .total_wait_s();
}

TEST(JobReplays, OnPooledAccelerators) {
  EXPECT_EQ(WaitOfLargerGroup(1, "scheduler.policy=fifo"), 20'158'979);
  EXPECT_EQ(WaitOfLargerGroup(1, "scheduler.policy=shortest_first"), 977'680);
  EXPECT_EQ(WaitOfLargerGroup(1, "scheduler.policy=easy"), 692'816);
}

TEST(JobReplays, OnNodes) {
  EXPECT_EQ(WaitOfLargerGroup(20, "scheduler.period=0"), 20'169'907);
  EXPECT_EQ(WaitOfLargerGroup(20, "scheduler.period=60 s"), 42'600'679);
}

TEST(JobReplays, OfTwoGroupsEachOnItsOwnNodes) {
  const schema::FleetResult fleet =
      Replayed(kHelios, 22, 8,
               {"scheduler.period=60 s",
                "scheduler.groups=[{name: vcvGl, hosts: 'node[0-19]'}, {name: vcvlY, hosts: "
                "'node[20-21]'}]"});
  EXPECT_EQ(fleet.total_wait_s(), 42'766'454);
  EXPECT_NEAR(fleet.wait_s().mean(), 22'906.51, 0.005);
}

TEST(JobReplays, NobodyWaitsWithThePeakOfAccelerators) {
  for (const auto& [file, peak] :
       {std::pair("itp_cluster03.csv", 1379), std::pair("itp_cluster04.csv", 2025)}) {
    // Nodes of one accelerator are a pool too, and one node has at most 1,024.
    EXPECT_EQ(Replayed(file, peak, 1).total_wait_s(), 0) << file;
    EXPECT_GT(Replayed(file, peak - 1, 1).total_wait_s(), 0) << file;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
