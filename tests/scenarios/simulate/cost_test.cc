#include "scenarios/simulate/cost.h"

#include <string>

#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kHour = 3600;

schema::Scenario Priced(const std::string& text, const std::vector<Setting>& settings = {}) {
  schema::Scenario scenario = ParseScenario(text, settings).value();
  Warnings warnings;
  EXPECT_EQ(ResolveCluster(scenario, warnings).status(), absl::OkStatus());
  ResolveCost(scenario);
  return scenario;
}

schema::CostResult CostFor(const schema::Scenario& scenario, const Activity& activity) {
  return CostOf(scenario, BuildNetwork(scenario).value().cluster, activity);
}

Activity AlwaysBusy(int64_t ranks, double seconds) {
  return {.ranks = ranks, .wall_s = seconds, .stepping_s = seconds, .computing_s = seconds};
}

// Machine Learning Systems, volume 2: IT power is 1.375 times GPU power, for 1 month of 36.
TEST(Cost, ReproducesTheBooksEnergyAndCarbon) {
  const schema::Scenario scenario = Priced(R"(
    cluster: {accelerator: {power: 700 W}, accelerators: 2048}
    cost: {pue: 1.12, carbon_intensity: 429, embodied_carbon: 164, lifetime: 1080 d,
           power: {host: 2100 W, switch_port: 0, optic: 0}})");
  const schema::CostResult cost = CostFor(scenario, AlwaysBusy(2048, 30 * 24 * kHour));
  EXPECT_NEAR(cost.peak_power_w(), 2207.7e3, 50);
  EXPECT_NEAR(cost.energy_j() / 3.6e6, 1'589'576, 0.5);
  EXPECT_NEAR(cost.operational_co2_kg(), 681.9e3, 50);
  EXPECT_NEAR(cost.embodied_co2_kg(), 9.33e3, 5);
  EXPECT_NEAR(cost.co2_kg(), 681.9e3 + 9.33e3, 55);
}

TEST(Cost, ASpareNodeRentsFor384DollarsADay) {
  const std::string text = "{cluster: {accelerator: h100-sxm, nodes: 4}, cost: {rental_price: 2}}";
  const Activity day = AlwaysBusy(32, 24 * kHour);
  EXPECT_DOUBLE_EQ(CostFor(Priced(text), day).dollars(), 4 * 384);
  EXPECT_DOUBLE_EQ(CostFor(Priced(text, {{"recovery.spare_nodes", "1"}}), day).dollars(), 5 * 384);
}

// Eight nodes of one NIC on switches of four ports: four leaves, two spines and 16 cables.
constexpr char kSmallTree[] = R"(
  cluster: {accelerator: {power: 100 W}, nodes: 8, accelerators_per_node: 2, nic: {count: 1},
            fabric: {kind: fat_tree, radix: 4}, storage: {write_bandwidth: 3 GB/s}}
  recovery: {spare_nodes: 2}
  cost: {pue: 1.5, electricity_price: 0.5, lifetime: 1 y, upkeep: 10%,
         prices: {accelerator: 1000, host: 500, nic: 100, switch_port: 10, optic: 1, storage: 7},
         power: {accelerator_idle: 10%, host: 50 W, host_idle: 40%, switch_port: 2 W, optic: 1 W,
                 network_idle: 50%}})";

TEST(Cost, BuysSwitchesOpticsAndSpares) {
  const schema::CostResult cost = CostFor(Priced(kSmallTree), {});
  const schema::CostResult::Capital& parts = cost.breakdown_capital_dollars();
  EXPECT_EQ(parts.accelerators(), 16'000);
  EXPECT_EQ(parts.hosts(), 4'000);
  EXPECT_EQ(parts.nics(), 800);
  EXPECT_EQ(parts.switches(), 240);
  EXPECT_EQ(parts.optics(), 32);
  EXPECT_EQ(parts.spares(), 21'072 / 4);
  EXPECT_EQ(cost.capital_dollars(), 21'072 + 5'268 + 21);
  // Eight busy nodes, two idle ones, and 80 W of network for each eight nodes.
  EXPECT_DOUBLE_EQ(cost.peak_power_w(), 1.5 * (8 * 250 + 2 * 40 + 100));
}

TEST(Cost, CountsBusyAndIdleTimeOfEachKindOfEquipment) {
  const schema::CostResult cost =
      CostFor(Priced(kSmallTree),
              {.ranks = 12, .wall_s = 10, .stepping_s = 8, .computing_s = 5, .useful_flops = 1e6});
  const schema::CostResult::Energy& parts = cost.breakdown_j();
  EXPECT_DOUBLE_EQ(parts.accelerators_busy(), 60 * 100);
  EXPECT_DOUBLE_EQ(parts.accelerators_idle(), 140 * 10);
  EXPECT_DOUBLE_EQ(parts.hosts(), 48 * 50 + 52 * 20);
  EXPECT_DOUBLE_EQ(parts.network(), 8 * 100 + 2 * 50);
  EXPECT_DOUBLE_EQ(cost.energy_j(), 1.5 * 11'740);
  EXPECT_DOUBLE_EQ(cost.flops_per_j(), 1e6 / 17'610);
  EXPECT_DOUBLE_EQ(cost.dollars(), 26'361 * 1.1 * 10 / (8760 * kHour) + 17'610 / 3.6e6 * 0.5);
}

TEST(Cost, LostWorkBurnsEnergyButIsNotUseful) {
  schema::RunResult run;
  run.mutable_wall_time_s()->set_mean(200);
  run.mutable_steps()->set_mean(50);
  run.mutable_breakdown_s()->set_useful(100);
  run.mutable_breakdown_s()->set_lost_work(20);
  run.mutable_breakdown_s()->set_degraded(30);
  run.mutable_breakdown_s()->set_restart(50);
  const Activity activity =
      ActivityOf({.ranks = 8, .time_s = 2, .busy_fraction = 0.5, .model_flops = 3}, &run);
  EXPECT_EQ(activity.wall_s, 200);
  EXPECT_EQ(activity.stepping_s, 150);
  EXPECT_EQ(activity.computing_s, 60);
  EXPECT_EQ(activity.useful_flops, 150);
}

TEST(Cost, EveryPriceIsVisibleAndFollowsTheHardware) {
  const std::string text = "cluster: {accelerator: h100-sxm, nodes: 2}";
  const schema::Scenario usual = Priced(text);
  const schema::Cost& cost = usual.cost();
  for (const google::protobuf::Message* section :
       std::vector<const google::protobuf::Message*>{&cost, &cost.prices(), &cost.power()}) {
    std::vector<const google::protobuf::FieldDescriptor*> set;
    section->GetReflection()->ListFields(*section, &set);
    EXPECT_EQ(std::ssize(set), section->GetDescriptor()->field_count());
  }
  EXPECT_EQ(Priced(text, {{"cluster.nic.bandwidth", "800 Gb/s"}}).cost().prices().optic(),
            2 * cost.prices().optic());
  EXPECT_GT(Priced(text, {{"cluster.accelerator", "b200"}}).cost().prices().accelerator(),
            cost.prices().accelerator());

  schema::Scenario again = usual;
  ResolveCost(again);
  EXPECT_EQ(again.SerializeAsString(), usual.SerializeAsString());
}

}  // namespace
}  // namespace goodputsim::scenarios
