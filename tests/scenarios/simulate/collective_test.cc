#include "scenarios/simulate/collective.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Bytes kGigabyte(1'000'000'000);
constexpr char kH100s[] = "cluster: {accelerator: h100-sxm, nodes: 16}";
constexpr char kTextbook[] =
    "cluster: {accelerator: h100-sxm, nodes: 256, accelerators_per_node: 1, collective_library: "
    "ideal, nic: {bandwidth: 50 GB/s, latency: 5 us}, fabric: {kind: single_switch, hop_latency: "
    "0}}";

absl::StatusOr<schema::CollectiveResult> TryCollective(const char* text,
                                                       const CollectiveRequest& request,
                                                       const std::vector<Setting>& settings = {}) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(text, settings));
  return SimulateCollective(scenario, request, {});
}

schema::CollectiveResult::Point PointOf(const char* text, CollectiveRequest request,
                                        const std::vector<Setting>& settings = {}) {
  request.ring_against_tree = false;
  const auto result = TryCollective(text, request, settings);
  EXPECT_TRUE(result.ok()) << result.status();
  return result.ok() ? result->points(0) : schema::CollectiveResult::Point();
}

std::string RefusalOf(const CollectiveRequest& request, const std::vector<Setting>& settings = {}) {
  const absl::Status status = TryCollective(kH100s, request, settings).status();
  return absl::StrCat(KeyOf(status), ": ", status.message());
}

TEST(Collective, ReportsTimeAndBandwidthsAsNcclTestsDoes) {
  const auto point = PointOf(kTextbook, {"all_reduce", {kGigabyte}});
  EXPECT_EQ(point.algorithm(), "ring");
  EXPECT_NEAR(point.time_s(), 42.394e-3, 1e-6);
  EXPECT_NEAR(point.closed_form_s(), 42.394e-3, 1e-6);
  EXPECT_NEAR(point.algbw_bytes_per_s(), 23.588e9, 1e6);
  EXPECT_NEAR(point.busbw_bytes_per_s(), 46.993e9, 1e6);
}

TEST(Collective, TheCrossoverIsWhereTheTwoFormsMeet) {
  // 510 a + (510/256) S/b = 16 a + 2 S/b, so S = 494 a b x 128.
  const auto result = TryCollective(kTextbook, {"all_reduce", {Bytes(8)}, "tree"});
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_NEAR(result->crossover_bytes() / (494 * 5e-6 * 50e9 * 128), 1, 1e-3);
  EXPECT_EQ(result->points(0).algorithm(), "tree");
  EXPECT_LT(result->points(0).time_s(), result->ring_against_tree(0).ring_s() / 30);
}

TEST(Collective, AutoChoosesAsNcclDoes) {
  const auto choice = [](const char* op, int64_t bytes, int ranks,
                         const char* accelerator = "h100-sxm") {
    const auto point =
        PointOf(kH100s, {op, {Bytes(bytes)}, "", ranks}, {{"cluster.accelerator", accelerator}});
    return point.algorithm() + " " + point.protocol();
  };
  EXPECT_EQ(choice("all_reduce", 512, 8), "ring LL");
  EXPECT_EQ(choice("all_reduce", 1 << 30, 8), "in_network Simple");
  EXPECT_EQ(choice("all_reduce", int64_t{8} << 30, 8, "b200"), "in_network Simple");
  EXPECT_EQ(choice("all_reduce", 1 << 30, 2), "ring Simple");
  EXPECT_EQ(choice("all_reduce", 1 << 30, 8, "a100-80gb"), "ring Simple");
  EXPECT_EQ(choice("all_reduce", 512, 128), "tree LL");
  EXPECT_EQ(choice("all_reduce", int64_t{64} << 30, 128), "ring Simple");
  EXPECT_EQ(choice("all_gather", 1 << 24, 128), "ring LL128");
  EXPECT_EQ(choice("all_to_all", 1 << 30, 128), "direct Simple");
}

TEST(Collective, EveryArchitecturePaysForEveryProtocol) {
  for (const char* accelerator : {"v100-32gb", "a100-80gb", "h100-sxm", "b200", "mi300x"}) {
    for (const std::string& op : OperationNames()) {
      for (const int ranks : {8, 32}) {
        SCOPED_TRACE(absl::StrCat(accelerator, " ", op, " ", ranks));
        const std::vector<Setting> settings = {{"cluster.accelerator", accelerator}};
        EXPECT_GT(PointOf(kH100s, {op, {Bytes(8)}, "", ranks}, settings).time_s(), 4e-6);
      }
    }
  }
}

TEST(Collective, PeersAndDeepTreesCostWhatTheirKeysSay) {
  const auto seconds = [](CollectiveRequest request, const char* key, const char* value) {
    return PointOf(kH100s, std::move(request),
                   {{"cluster.collective_library", "ideal"},
                    {absl::StrCat("cluster.collective_library.", key), value}})
        .time_s();
  };
  // 127 peers, of which the first is free. The other protocol for these is made too slow to choose.
  const CollectiveRequest exchange = {"all_to_all", {kGigabyte}, "direct"};
  const auto with_peers = [&](const char* time) {
    return PointOf(kH100s, exchange,
                   {{"cluster.collective_library.point_to_point.per_peer", time},
                    {"cluster.collective_library.point_to_point_ll.setup", "1 s"}})
        .time_s();
  };
  EXPECT_NEAR(with_peers("2 us") - with_peers("0"), 252e-6, 1e-9);
  // Up and down a chain of eight, each scale-up link carries 2 x 7/8 of the buffer.
  EXPECT_NEAR(seconds({"all_reduce", {kGigabyte}, "tree", 24}, "deep_tree_efficiency", "0.1"),
              1.75 / 45, 1e-4);
  EXPECT_NEAR(seconds({"all_reduce", {kGigabyte}, "tree", 16}, "deep_tree_efficiency", "0.1"),
              1.75 / 450, 1e-4);
}

TEST(Collective, TransportsAndFaultsMoveTheTime) {
  const auto seconds = [](const char* path, const char* value) {
    return PointOf(kH100s, {"all_reduce", {Bytes(16'000'000'000)}, "ring"},
                   {{"cluster.collective_library", "ideal"}, {path, value}})
        .time_s();
  };
  const double healthy = seconds("cluster.nic.transport", "infiniband");
  EXPECT_NEAR(healthy, 2 * 127.0 / 128 * 16 / 400, 0.001);
  EXPECT_NEAR(seconds("cluster.nic.transport", "roce") / healthy, 1 / 0.95, 0.01);
  EXPECT_NEAR(seconds("cluster.nic.count", "4") / healthy, 2, 0.02);
  // Seven NICs of a node do the work of eight.
  EXPECT_NEAR(seconds("conditions.links", "[{link: node3/nic0, removed: true}]") / healthy, 8.0 / 7,
              0.02);
  // All that a rank sends goes through its one NIC, where it went over eight.
  EXPECT_NEAR(seconds("conditions.links", "[{link: node3/gpu0, removed: true}]") / healthy, 8, 0.1);
}

TEST(Collective, RandomPlacementLoadsOversubscribedUplinks) {
  const auto seconds = [](const char* placement) {
    return PointOf(kH100s, {"all_gather", {kGigabyte}, "", 256},
                   {{"cluster.nodes", "64"},
                    {"cluster.fabric", "{kind: fat_tree, oversubscription: 7}"},
                    {"cluster.placement", placement}})
        .time_s();
  };
  EXPECT_GT(seconds("random"), 2 * seconds("packed"));
}

TEST(Collective, RefusesWithTheFlagAndARemedy) {
  EXPECT_THAT(RefusalOf({"all_reduce", {kGigabyte}, "", 129}),
              AllOf(HasSubstr("--ranks: 129"), HasSubstr("has 128")));
  EXPECT_THAT(RefusalOf({"all_to_all", {kGigabyte}, "tree"}),
              HasSubstr("--algorithm: tree has no all_to_all. Use one of: auto, direct, pairwise"));
  EXPECT_THAT(
      RefusalOf({"all_reduce", {kGigabyte}, "in_network"}, {{"cluster.accelerator", "a100-80gb"}}),
      HasSubstr("cluster.fabric.in_network_reduction"));
  EXPECT_THAT(RefusalOf({"allreduse", {kGigabyte}}), HasSubstr("all_reduce?"));
  EXPECT_THAT(
      RefusalOf({"all_reduce", {Bytes(int64_t{1} << 49)}}, {{"cluster.nic.bandwidth", "1 MB/s"}}),
      AllOf(HasSubstr("--size"), HasSubstr("clock's range")));
}

TEST(Collective, SizesAreListsOrDoublingRanges) {
  EXPECT_THAT(*ParseSizes("0,1MB, 1GiB"), ElementsAre(Bytes(0), Bytes(1'000'000), Bytes(1 << 30)));
  EXPECT_THAT(*ParseSizes("8B..40B"), ElementsAre(Bytes(8), Bytes(16), Bytes(32)));
  EXPECT_EQ(ParseSizes("8B..8GiB")->size(), 31);
  for (const char* text : {"", "100", "0..1MB", "1GB..1MB", "-1 MB", "0.1B", "1e9 PB", "1MB,"})
    EXPECT_EQ(KeyOf(ParseSizes(text).status()), "--size") << text;
}

TEST(CollectiveCommand, PrintsATableJsonOrCsv) {
  const auto run = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"collective", "synthetic-pipeline", "--op", "all_reduce"});
    return tools::DispatchCaptured(tools::AllCommands(), flags);
  };
  EXPECT_THAT(run({"--size", "1MiB,1GB"}).out,
              AllOf(HasSubstr("all_reduce of 1.00 GB on 64 ranks"), HasSubstr("1.00 MiB"),
                    HasSubstr("closed form"), HasSubstr("crossover"), HasSubstr("busiest links")));
  EXPECT_THAT(run({"--size", "1GB", "--json", "--per-message"}).out,
              AllOf(HasSubstr("\"size_bytes\": 1000000000"), HasSubstr("\"closed_form_s\"")));
  EXPECT_THAT(run({"--size", "1GB", "--csv"}).out, HasSubstr("\n1000000000,ring,"));
  EXPECT_THAT(run({"--size", "1GB", "--ranks", "1"}).err, HasSubstr("moves no data"));
  EXPECT_EQ(run({"--size", "1000"}).exit_code, 2);
}

}  // namespace
}  // namespace goodputsim::scenarios
