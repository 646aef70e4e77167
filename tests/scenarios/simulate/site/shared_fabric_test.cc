// A job beside other traffic and storage, under each model of congestion and each routing.
#include <string>

#include "scenarios/simulate/collective.h"
#include "tests/scenarios/simulate/site/site_fixture.h"

namespace goodputsim::scenarios {
namespace {

// Eight senders converge on node2 through the cable that the job's 1 GB also takes. A NIC carries
// 50 GB/s, and the cable 200.
constexpr char kIncast[] = "extends: lesson-incast";

double ExchangeSeconds(const std::string& cluster, const std::string& op) {
  const schema::Scenario scenario =
      ParseScenario(
          "cluster: {accelerator: h100-sxm, accelerators_per_node: 1, collective_library: ideal, " +
          cluster + "}")
          .value();
  return SimulateCollective(scenario,
                            {.op = op,
                             .sizes = {Bytes::Round(50e9)},
                             .algorithm = "direct",
                             .ring_against_tree = false},
                            {})
      .value()
      .points(0)
      .time_s();
}

TEST(SharedFabric, PausesHoldAJobToTheRateOfAnIncastThatItNeverMeets) {
  const schema::Result result = ResultWith(kIncast);
  EXPECT_NEAR(result.step().time_s(), 0.3 + 1 / (50.0 / 8), 0.002);
  EXPECT_EQ(result.step().fleet_law().differs_because(0),
            "other traffic on the fabric adds 140 ms");
  const schema::CongestionResult& congestion = result.network().congestion();
  ASSERT_EQ(congestion.victim_count(), 1);
  EXPECT_EQ(congestion.victims(0).name(), "data, ranks 0 and 1");
  EXPECT_EQ(congestion.victims(0).cause(), "node2/nic0 in");
  EXPECT_NEAR(congestion.victims(0).lost_s(), 0.16 - 0.02, 0.002);
  // The senders and the cable between the switches.
  EXPECT_EQ(congestion.link_count(), 9);
}

TEST(SharedFabric, TheJobIsSparedByFairSharingMarksWindowsOrAnIncastThatFits) {
  for (const Texts& settings :
       {Texts{"cluster.fabric.congestion=none"}, Texts{"cluster.fabric.congestion=dcqcn"},
        Texts{"conditions.traffic[0].rate=300 Gb/s"},
        Texts{"conditions.traffic[0].windowed=true", "cluster.nic.window=500 kB"}}) {
    EXPECT_NEAR(ResultWith(kIncast, settings).step().time_s(), 0.32, 0.002) << settings[0];
  }
}

TEST(SharedFabric, TheDefaultSaysWhenTheChoiceMayMatter) {
  constexpr char kAdvice[] = "Compare cluster.fabric.congestion";
  EXPECT_TRUE(Says(AllWarnings(ResultWith(kIncast, {"cluster.fabric.congestion=none"})), kAdvice));
  EXPECT_TRUE(
      Says(AllWarnings(ResultWith("extends: lesson-ecmp",
                                  {"cluster.fabric.routing=ecmp", "job.parallelism.pipeline=2",
                                   "job.synthetic.activation=1 GB"})),
           kAdvice));
  EXPECT_FALSE(Says(AllWarnings(ResultWith(kSmallModel)), kAdvice));
}

TEST(SharedFabric, TheCauseOfASlowRingIsNamed) {
  const auto cause = [](const Texts& settings) {
    return ResultWith("extends: lesson-ecmp", settings).step().fleet_law().differs_because(0);
  };
  EXPECT_TRUE(Says(cause({"cluster.fabric.routing=ecmp"}), "ECMP hashes onto one link collide"));
  const std::string oversubscribed = cause({"cluster.fabric.oversubscription=3"});
  EXPECT_TRUE(Says(oversubscribed, "flows share the links between switches"));
  EXPECT_FALSE(Says(oversubscribed, "ECMP"));
}

TEST(SharedFabric, ACheckpointTakesHalfOfEachNicWhileItIsWritten) {
  // Two ranks exchange 1 GB in 1 s alone, and in 2 s beside a write to a node each.
  const Texts settings = {"job.synthetic.gradient=1 GB", "job.microbatches=1",
                          "job.overlap.gradient=false", "job.parallelism.data=2",
                          "cluster.storage={nodes: ['node[2-3]'], write_bandwidth: 1 TB/s}"};
  const schema::Result result = ResultWith(kSynthetic, settings);
  EXPECT_NEAR(result.step().time_s(), 4, 1e-6);
  EXPECT_NEAR(result.network().during_checkpoint().slowdown(), 5.0 / 4, 1e-6);
}

TEST(SharedFabric, UnderMarksItHardlyMattersWhenATransferMeetsAStream) {
  const auto exchange_s = [](double start_s) {
    return ResultWith(kIncast,
                      {"cluster.fabric.congestion=dcqcn", "conditions.traffic[0].to=node1",
                       absl::StrCat("job.synthetic={forward: 0, gradient: 100 MB, backward: ",
                                    start_s, " s}")})
               .step()
               .time_s() -
           start_s;
  };
  for (const double start_s : {0.01, 0.13, 0.15})
    EXPECT_NEAR(exchange_s(start_s) / exchange_s(1), 1, 0.1) << start_s;
}

TEST(SharedFabric, AStorageHostTakesNoMoreThanItsTcpLimit) {
  const Texts settings = {"job.parallelism.data=2", "job.steps=10",
                          "cluster.nic={bandwidth: 400 Gb/s, transport: tcp}",
                          "cluster.storage={nodes: [node3], write_bandwidth: 1 TB/s}",
                          "checkpoint={size: 75 GB, interval: 1 min, fixed_write: 0}"};
  EXPECT_NEAR(ResultWith(kSynthetic, settings).run().tiers(0).write_s(), 10, 1e-6);
}

TEST(SharedFabric, RefusesNodesThatAreNotThere) {
  EXPECT_TRUE(
      Says(RefusalOf(kIncast, {"conditions.traffic[0].to=node99"}), "conditions.traffic[0].to: "));
  EXPECT_TRUE(Says(RefusalOf(kIncast, {"cluster.storage.nodes=[node3, node3]"}), "listed twice"));
  EXPECT_TRUE(Says(RefusalOf(kIncast, {"cluster.fabric.congestion=dcqcn",
                                       "cluster.fabric.dcqcn.min_queue=1 GB"}),
                   "must be below max_queue"));
}

TEST(Routing, SprayingLosesItsShareOfTheCablesBetweenSwitches) {
  const std::string cluster =
      "nodes: 32, fabric: {kind: fat_tree, radix: 8, oversubscription: 3, routing: ";
  EXPECT_NEAR(ExchangeSeconds(cluster + "adaptive}", "all_to_all") /
                  ExchangeSeconds(cluster + "spray, spray_efficiency: 80%}", "all_to_all"),
              0.8, 0.001);
}

}  // namespace
}  // namespace goodputsim::scenarios
