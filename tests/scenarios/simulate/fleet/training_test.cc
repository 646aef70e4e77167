// Training jobs alone and beside one another.
#include "scenarios/simulate/simulate.h"
#include "tests/scenarios/simulate/fleet/fleet_dice.h"
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"

namespace goodputsim::scenarios {
namespace {

void ExpectSameAsAlone(const std::string& as_job, const std::string& in_jobs) {
  const schema::Result alone =
      Simulate(ParseScenario(as_job + "replications: 3").value(), {.threads = 1}).value();
  const schema::FleetResult::Job shared = FleetOf(in_jobs + "replications: 3").jobs(0);
  EXPECT_NEAR(shared.step_time_s() / alone.step().time_s(), 1, 1e-6) << as_job;
  EXPECT_NEAR(shared.goodput(), alone.run().goodput().mean(), 1e-6) << as_job;
  EXPECT_NEAR(shared.finish_s() / alone.run().wall_time_s().mean(), 1, 1e-6) << as_job;
}

// About one scenario in a thousand differs: once replicas have traded nodes, a fault follows the
// node in a shared cluster and the rank in a lone run.
TEST(LoneJobInJobs, MeetsTheSameFaultsWithTheSameResult) {
  for (int seed = 0; seed < 40; ++seed) {
    const auto [as_job, in_jobs] = FleetDice(seed).LoneJob();
    ExpectSameAsAlone(as_job, in_jobs);
  }
}

TEST(LoneJobInJobs, HasTheStepOfItsModel) {
  const std::string common = R"(
cluster: {accelerator: h100-sxm, nodes: 4}
failures: {sources: [{component: accelerator, mttf: 500 h}]}
checkpoint: async
)";
  const std::string job = "job: {model: llama3-8b, global_batch: 64, tokens: 20B}";
  ExpectSameAsAlone(common + job + "\n", common + "jobs: [{" + job + "}]\n");
}

// Each leaf has eight nodes and one uplink of 50 GB/s. A job computes for 30 ms, and its ring of
// four then sends 2 x 3/4 x 2 GB through each of its links, which takes 60 ms.
std::string TwoRings(const char* first, const char* second) {
  std::string text = R"(
cluster:
  accelerator: h100-sxm
  nodes: 16
  accelerators_per_node: 1
  nic: {bandwidth: 400 Gb/s, latency: 0}
  fabric: {kind: fat_tree, radix: 9, oversubscription: 8, hop_latency: 0}
  collective_library: ideal
jobs:
)";
  for (const char* hosts : {first, second}) {
    absl::StrAppend(&text, "  - {hosts: 'node[", hosts, "]', job: {steps: 1000, microbatches: 1, ",
                    "synthetic: {forward: 10 ms, gradient: 2 GB}, overlap: {gradient: false}, ",
                    "parallelism: {zero: 0}, collective_algorithm: ring}}\n");
  }
  return text;
}

TEST(FleetNeighbours, TwoRingsOnOneUplinkGetHalfOfItEach) {
  const schema::FleetResult fleet = FleetOf(TwoRings("0,1,8,9", "2,3,10,11"));
  for (const schema::FleetResult::Job& job : fleet.jobs()) {
    EXPECT_NEAR(job.step_time_alone_s(), 0.090, 1e-6);
    EXPECT_NEAR(job.step_time_s(), 0.150, 1e-6);
    EXPECT_NEAR(job.finish_s(), 150, 1e-3);
  }
  EXPECT_NEAR(fleet.breakdown_node_s().slowed(), 8 * 60, 1e-2);
}

TEST(FleetNeighbours, AJobIsSlowOnlyWhileItsNeighbourRuns) {
  // The first takes 500 steps alone and 500 beside the second, which then has 500 left.
  const schema::FleetResult fleet =
      FleetOf(TwoRings("0,1,8,9", "2,3,10,11"), {"jobs[1].submit=45 s"});
  EXPECT_NEAR(fleet.jobs(0).finish_s(), 45 + 75, 1e-3);
  EXPECT_NEAR(fleet.jobs(1).finish_s(), 45 + 75 + 45, 1e-3);
  EXPECT_NEAR(fleet.jobs(0).step_time_s(), 0.120, 1e-6);
}

TEST(FleetNeighbours, AreUnaffectedOnSeparateLeavesOrWithoutContention) {
  for (const schema::FleetResult& fleet :
       {FleetOf(TwoRings("0-3", "8-11")), FleetOf(TwoRings("0-3", "4,5,8,9")),
        FleetOf(TwoRings("0,1,8,9", "2,3,10,11"), {"scheduler.contention=false"})}) {
    for (const schema::FleetResult::Job& job : fleet.jobs())
      EXPECT_NEAR(job.step_time_s(), 0.090, 1e-6);
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
