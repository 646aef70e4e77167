// Training across sites, on round numbers that can be worked by hand.
#include <string>
#include <utility>
#include <vector>

#include "scenarios/simulate/collective.h"
#include "tests/scenarios/simulate/site/site_fixture.h"

namespace goodputsim::scenarios {
namespace {

// A step computes for 3 s. Reducing the gradient takes 20 s on the link.
constexpr char kThinLink[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 2
  accelerators_per_node: 1
  sites: {count: 2, bandwidth: 1 GB/s}
  collective_library: ideal
job:
  synthetic: {forward: 1 s, backward: 2 s, gradient: 20 GB}
  microbatches: 1
  overlap: {gradient: false})";

constexpr char kTwoHalls[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 4
  accelerators_per_node: 4
  sites: {count: 2, bandwidth: 10 Gb/s, latency: 1 ms}
job:
  model: {layers: 8, hidden: 4096, heads: 32, kv_heads: 8, vocab: 32000}
  sequence_length: 2048
  global_batch: 32)";

TEST(Sites, ASynchronousStepWaitsForTheLink) {
  const schema::Result result = ResultWith(kThinLink);
  EXPECT_NEAR(result.step().time_s(), 23, 0.001);
  EXPECT_NEAR(result.sites().link_utilisation(), 20.0 / 23, 1e-4);
  EXPECT_EQ(result.sites().crossed_by(0), "data");
  EXPECT_TRUE(Says(AllWarnings(result), "predicts time, not convergence"));
}

TEST(Sites, ACollectiveCrossesOnceHoweverManyRanksASiteHas) {
  for (const int sites : {2, 4}) {
    const schema::Result result =
        ResultWith(kThinLink, {"cluster.nodes=16", "cluster.accelerators_per_node=4",
                               absl::StrCat("cluster.sites.count=", sites)});
    // Each link carries a site's share of the sum, out and back.
    EXPECT_EQ(result.network().busiest_links(0).name().substr(0, 4), "site");
    EXPECT_NEAR(result.network().busiest_links(0).carried_bytes(), 2 * 20e9 / sites, 1e3);
  }
}

TEST(Sites, StreamsAndWindowsBoundALongLink) {
  // 4 streams of 10 MB in each 100 ms are 0.4 GB/s, and the last byte takes 50 ms.
  const schema::Result result =
      ResultWith(kThinLink, {"cluster.sites={latency: 50 ms, streams: 4, window: 10 MB}"});
  EXPECT_NEAR(result.step().time_s(), 3 + 50.05, 0.02);
  EXPECT_NEAR(result.sites().stream_bytes_per_s(), 1e8, 1e5);
  EXPECT_TRUE(Says(AllWarnings(result), "Windows, not the link"));
}

TEST(Sites, UnderTcpTheHostBoundsAFastLink) {
  const schema::Result result =
      ResultWith(kThinLink, {"cluster.sites={bandwidth: 400 Gb/s, transport: tcp, streams: 64}"});
  EXPECT_NEAR(result.step().time_s(), 3 + 20 / 7.5, 0.01);
}

TEST(LocalSteps, ShareTheSynchronisationOut) {
  const schema::Result result = ResultWith(kThinLink, {"job.local_steps=10"});
  EXPECT_NEAR(result.step().time_s(), 5, 1e-4);
  EXPECT_NEAR(result.step().breakdown_s().site_sync(), 2, 1e-4);
  EXPECT_NEAR(result.sites().round().time_s(), 50, 1e-3);
  EXPECT_NEAR(result.sites().round().utilisation(), 0.6, 1e-4);
  EXPECT_TRUE(Says(AllWarnings(result), "predicts time, not convergence"));
}

TEST(LocalSteps, StalenessHidesNoMoreThanARoundOfSteps) {
  // Five steps hide 15 s of the 20, and a round cannot be shorter than its traffic.
  const schema::Result result =
      ResultWith(kThinLink, {"job.local_steps=5", "job.outer_step={fragments: 5, staleness: 3}"});
  EXPECT_NEAR(result.sites().round().time_s(), 20, 1e-3);
}

TEST(LocalSteps, ARoundWaitsForItsQuorum) {
  const auto round_with = [](const std::string& outer) {
    return ResultWith(kThinLink,
                      {"cluster.nodes=4", "cluster.sites={count: 4, speeds: [1, 1, 0.75, 0.5]}",
                       "job.local_steps=10", "job.outer_step={time: 10 s" + outer + "}"});
  };
  // The sites' steps take 3, 3, 4 and 6 s.
  EXPECT_NEAR(round_with("").sites().round().time_s(), 70, 1e-3);
  const schema::Result dropped = round_with(", quorum: 3");
  EXPECT_NEAR(dropped.sites().round().time_s(), 50, 1e-3);
  EXPECT_EQ(dropped.sites().round().late_sites(), 1);
  EXPECT_NEAR(dropped.step().time_s(), 5 / 0.75, 1e-3);
  EXPECT_NEAR(round_with(", quorum: 3, late_work: kept").sites().round().work_share(),
              (3 + 4.0 / 6) / 4, 1e-4);
}

TEST(LocalSteps, SendTheBitsAskedForAndKeepTheOuterState) {
  const schema::Result average =
      ResultWith(kTwoHalls, {"job.local_steps=10", "job.outer_step={optimizer: average, bits: 4}"});
  const double parameters = average.model().parameters();
  EXPECT_NEAR(average.sites().round().sent_bytes() / parameters, 0.5, 1e-3);
  EXPECT_NEAR(average.sites().round().sync_s() / (0.5 * parameters / 1.25e9), 1.05, 0.05);
  // Two fp32 numbers for each parameter, over the 8 ranks of a site.
  const schema::Result diloco = ResultWith(kTwoHalls, {"job.local_steps=10"});
  EXPECT_NEAR(diloco.sites().round().outer_state_bytes() / parameters, 1, 1e-3);
  EXPECT_NEAR((diloco.memory().breakdown_bytes().optimizer() -
               average.memory().breakdown_bytes().optimizer()) /
                  parameters,
              1, 1e-3);
  const schema::Result offloaded =
      ResultWith(kTwoHalls, {"job.local_steps=10", "job.outer_step.offload=true"});
  EXPECT_EQ(offloaded.memory().breakdown_bytes().optimizer(),
            average.memory().breakdown_bytes().optimizer());
}

TEST(LocalSteps, AreAsFastAsOneSiteAloneWhenNothingIsSent) {
  const double alone_s =
      ResultWith(kTwoHalls, {"cluster.nodes=2", "cluster.sites.count=1", "job.global_batch=16"})
          .step()
          .time_s();
  const double apart_s =
      ResultWith(kTwoHalls, {"job.local_steps=10", "job.outer_step.time=0"}).step().time_s();
  EXPECT_NEAR(apart_s / alone_s, 1, 0.005);
}

TEST(LocalSteps, GoOnWithoutAFailedSite) {
  const Texts run = {
      "job.local_steps=10", "job.duration=30 d", "checkpoint={interval: 1 h, write_time: 1 s}",
      "failures.sources=[{name: node, component: node, mttf: 2 d}]", "recovery.restart=2 h"};
  Texts by_site = run;
  by_site.emplace_back("recovery.scope=replica");
  const double restarted = 1 - ResultWith(kThinLink, run).run().goodput().mean();
  const double carried_on = 1 - ResultWith(kThinLink, by_site).run().goodput().mean();
  // A restart costs both sites 2.5 h a day; otherwise one site loses 2 h.
  EXPECT_NEAR(restarted, 2.5 / 26, 0.015);
  EXPECT_NEAR(carried_on, 1.0 / 25, 0.015);
}

TEST(LocalSteps, EvenOutTheJitterBetweenSites) {
  // The largest of 16 normal draws is 1.766 deviations, and the next 1.285.
  const auto step_s = [](const std::string& steps, const std::string& outer) {
    return ResultWith(kThinLink,
                      {"cluster.nodes=16", "cluster.sites.count=16", "job.local_steps=" + steps,
                       "job.outer_step={time: 0" + outer + "}",
                       "conditions={jitter: 10%, sampled_steps: 200}"})
        .sites()
        .round()
        .step_s();
  };
  EXPECT_NEAR(step_s("1", ""), 3 * (1 + 0.1766), 0.04);
  EXPECT_NEAR(step_s("100", ""), 3 * (1 + 0.01766), 0.01);
  EXPECT_NEAR(step_s("100", ", quorum: 15, late_work: kept"), 3 * (1 + 0.01285), 0.01);
}

TEST(LocalSteps, StopWhileTooFewSitesAreLeftForAQuorum) {
  const auto goodput = [](const char* setting) {
    return ResultWith(kThinLink, {"job.local_steps=10", "job.duration=30 d",
                                  "checkpoint={interval: 1 h, write_time: 1 s}",
                                  "failures.sources=[{name: node, component: node, mttf: 2 d}]",
                                  "recovery={scope: replica, restart: 2 h}", setting})
        .run()
        .goodput()
        .mean();
  };
  EXPECT_EQ(goodput("job.outer_step.quorum=2"), goodput("recovery.min_replicas=2"));
  EXPECT_GT(goodput("job.outer_step.quorum=1"), goodput("job.outer_step.quorum=2") + 0.02);
}

TEST(LocalSteps, SaveEachSitesStateAndTheOuterOneOnce) {
  const SimulatedStep step = StepOf(kTwoHalls, {"job.local_steps=10"});
  const double parameters = ResultWith(kTwoHalls).model().parameters();
  EXPECT_NEAR(step.checkpoint_bytes.total / parameters, 2 * 14 + 8, 1e-6);
  EXPECT_NEAR(16 * step.checkpoint_bytes.fullest_rank / step.checkpoint_bytes.total, 1, 1e-3);
}

TEST(Sites, OtherCollectivesCrossOnceAndTheirFormsKnowTheLink) {
  const auto point = [](const char* op, double bytes, const char* latency) {
    const schema::Scenario scenario =
        ParseScenario(kTwoHalls, {{"cluster.sites.latency", latency}}).value();
    return SimulateCollective(
               scenario, {.op = op, .sizes = {Bytes::Round(bytes)}, .ring_against_tree = false}, {})
        .value()
        .points(0);
  };
  for (const char* op : {"broadcast", "reduce", "all_to_all", "send_recv"}) {
    EXPECT_NEAR(point(op, 64, "1 s").time_s(), 1, 0.01) << op;
    const auto large = point(op, 1e9, "1 ms");
    EXPECT_NEAR(large.time_s() / large.closed_form_s(), 1, 0.05) << op;
  }
}

TEST(Sites, RefuseWhatCannotBe) {
  for (const auto& [settings, words] : std::vector<std::pair<Texts, std::string>>{
           {{"cluster.nodes=3"}, "cluster.sites.count: 3 nodes do not split evenly"},
           {{"cluster.sites.speeds=[1]"}, "cluster.sites.speeds: it has 1 for 2 sites"},
           {{"job.outer_step.bits=4"}, "job.outer_step: it needs job.local_steps"},
           {{"job.local_steps=4", "job.outer_step.quorum=3"},
            "job.outer_step.quorum: there are only 2"},
           {{"job.local_steps=4", "job.outer_step.fragments=5"}, "job.outer_step.fragments: "},
           {{"job.local_steps=4", "job.outer_step.staleness=5"}, "job.outer_step.staleness: "},
           {{"job.local_steps=4", "job.parallelism.pipeline=2"},
            "each site needs a whole replica"}}) {
    EXPECT_TRUE(Says(RefusalOf(kThinLink, settings), words));
  }
  EXPECT_TRUE(Says(RefusalOf(kSynthetic, {"job.local_steps=4"}), "Add cluster.sites"));
}

}  // namespace
}  // namespace goodputsim::scenarios
