#include "scenarios/studies/service_plan/service_plan.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/service_plan/probe.h"

namespace goodputsim::scenarios {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

// M/M/c at 3.2 erlangs. With C from Erlang C and r = c - 3.2, a response outlasts t with the chance
// (1 - C) e^-t + C (r e^-t - e^-rt) / (r - 1). At t = 3.5:
//
//   c   4       5       6
//   C   0.5964  0.2886  0.1271
//       12.15%  4.04%   3.23%
constexpr char kCallCentre[] = R"(
cluster: {accelerator: h100-sxm, nodes: 2}
serving:
  synthetic: {service_time: 1 s, distribution: exponential}
  router: shared_queue
  slo: {latency: 3.5 s, attainment: 92%}
  load: {rate: 3.2/s, requests: 30000}
)";

// Evenly spaced, so that no request waits if the replicas can hold 2.5 at a time.
constexpr char kClockwork[] = R"(
cluster: {accelerator: h100-sxm, nodes: 8, accelerators_per_node: 1}
serving:
  synthetic: {service_time: 0.5 s}
  slo: {latency: 1 s}
  load: {rate: 5/s, burstiness: 0}
)";

constexpr char kSmallService[] = R"(
cluster: {accelerator: h100-sxm, nodes: 1, accelerators_per_node: 6}
serving:
  model: {layers: 2, hidden: 8192, heads: 2, vocab: 1024}
  max_batch: 16
  load: {concurrency: 48, requests: 480, input_tokens: {min: 1000, max: 3000}, output_tokens: {min: 4, max: 28}}
)";

schema::ServicePlanResult Planned(const char* text, const std::vector<Setting>& settings = {},
                                  PlanRequest request = {}) {
  request.objective = "cost";
  return PlanService(ParseScenario(text, settings).value(), request, {}).value();
}

int64_t PlannedReplicas(const char* text, const std::vector<Setting>& settings = {}) {
  const schema::ServicePlanResult plan = Planned(text, settings);
  return plan.candidates().empty() ? 0 : plan.candidates(0).layout().pool().replicas();
}

TEST(FewestThatHold, FindsEveryThresholdWithinItsRange) {
  for (int64_t threshold = 0; threshold <= 42; ++threshold) {
    const auto holds = [&](int64_t count) {
      EXPECT_TRUE(count >= 3 && count <= 40);
      return count >= threshold;
    };
    EXPECT_EQ(FewestThatHold(3, 40, holds).value().value_or(-1),
              threshold > 40 ? -1 : std::max<int64_t>(3, threshold));
  }
}

TEST(ServicePlan, StaffsAsErlangCSays) {
  const schema::ServicePlanResult plan = Planned(kCallCentre);
  const auto& winner = plan.candidates(0);
  EXPECT_EQ(winner.layout().pool().replicas(), 5);
  EXPECT_NEAR(winner.summary().slo_attainment(), 1 - 0.0404, 0.006);
  EXPECT_NEAR(winner.capacity_margin_fraction(), 1 - 3.2 / 5, 1e-9);
  EXPECT_EQ(PlannedReplicas(kCallCentre, {{"serving.slo.attainment", "80%"}}), 4);
  EXPECT_EQ(PlannedReplicas(kCallCentre, {{"serving.slo", "null"}}), 4);
}

TEST(ServicePlan, SaysWhichLimitNoClusterMeets) {
  // e^-3.5 of the requests, 3%, take too long without any wait.
  const auto plan =
      Planned(kCallCentre, {{"serving.slo.attainment", "99%"}, {"serving.load.requests", "10000"}});
  EXPECT_TRUE(plan.candidates().empty());
  EXPECT_THAT(*plan.warnings().rbegin(), AllOf(HasSubstr("The nearest is 16 replicas"),
                                               HasSubstr("p99 of latency"), HasSubstr("Relax")));
}

TEST(ServicePlan, SaysHowManyAcceleratorsWouldDo) {
  const auto plan = Planned(kClockwork, {{"serving.load.rate", "21/s"}});
  EXPECT_TRUE(plan.candidates().empty());
  EXPECT_THAT(*plan.warnings().rbegin(),
              AllOf(HasSubstr("unstable"), HasSubstr("It would take 11 accelerators")));
}

TEST(ServicePlan, AShortLoadPassesNoOverloadedLayout) {
  // Two replicas would serve these eight in time.
  const auto plan = Planned(kClockwork, {{"serving.load.requests", "8"}});
  EXPECT_EQ(plan.candidates(0).layout().pool().replicas(), 3);
  EXPECT_GE(plan.candidates(0).result().serving().requests(), 10'000);
  EXPECT_THAT(plan.warnings(), Contains(HasSubstr("in place of 8")));
}

// A replica is up for 990 h and down for 10. Of 3, 4 and 5, three are up for 97.03%, 99.941% and
// 99.999% of the time.
TEST(ServicePlan, AddsTheSparesOfTheBinomialLaw) {
  const auto planned = [](const char* availability, const PlanRequest& request = {}) {
    return Planned(kClockwork,
                   {{"failures", "{sources: [{component: node, mttf: 990 h, repair: 10 h}]}"},
                    {"recovery", "{extends: instant, spare_nodes: 0}"},
                    {"serving.replicas", "6"},
                    {"serving.slo.availability", availability}},
                   request);
  };
  for (const auto& [availability, spares] :
       {std::pair("96%", 0), std::pair("99.9%", 1), std::pair("99.99%", 2)}) {
    const auto winner = planned(availability).candidates(0);
    EXPECT_EQ(winner.layout().spare_replicas(), spares);
    EXPECT_EQ(winner.layout().pool().replicas(), 3 + spares);
    EXPECT_EQ(winner.result().serving().availability().needed_replicas(), 3);
  }
  const auto pinned = planned("99.9%", {.pins = {"replicas"}}).candidates(0);
  EXPECT_EQ(pinned.layout().pool().replicas(), 6);
  EXPECT_EQ(pinned.layout().spare_replicas(), 3);
  EXPECT_THAT(*planned("99.9%", {.pins = {"spare_replicas"}}).warnings().rbegin(),
              HasSubstr("availability of 99.9%"));
}

TEST(ServicePlan, ClientsShareTheReplicas) {
  // Six clients on n replicas take turns, and so wait 3 / n seconds for an answer.
  EXPECT_EQ(PlannedReplicas(kClockwork, {{"serving.load.burstiness", "null"},
                                         {"serving.load.concurrency", "6"},
                                         {"serving.router", "shared_queue"},
                                         {"serving.slo.latency", "1.1 s"}}),
            3);
}

// Every layout of one pool or two with the degrees that the model allows, and every count.
std::vector<schema::ServingResult> EveryLayout(const schema::Scenario& base) {
  constexpr int64_t kAccelerators = 6;
  std::vector<schema::PrefillPool> pools;
  for (const int64_t tensor : {1, 2}) {
    for (const int64_t pipeline : {1, 2}) {
      for (int64_t replicas = 1; replicas * tensor * pipeline <= kAccelerators; ++replicas) {
        schema::PrefillPool& pool = pools.emplace_back();
        pool.set_replicas(replicas);
        pool.set_first_token("decode");
        pool.mutable_parallelism()->set_tensor(tensor);
        pool.mutable_parallelism()->set_pipeline(pipeline);
        pool.mutable_parallelism()->set_expert(1);
      }
    }
  }
  std::vector<schema::ServingResult> results;
  const auto simulate = [&](const schema::Scenario& scenario) {
    const auto service = ResolveService(scenario);
    if (service.ok()) results.push_back(SimulateService(*service, {}, kNoExtras).value().serving());
  };
  for (const schema::PrefillPool& pool : pools) {
    schema::Scenario scenario = base;
    scenario.mutable_serving()->set_replicas(pool.replicas());
    *scenario.mutable_serving()->mutable_parallelism() = pool.parallelism();
    simulate(scenario);
    for (const schema::PrefillPool& prefill : pools) {
      *scenario.mutable_serving()->mutable_prefill() = prefill;
      simulate(scenario);
    }
  }
  return results;
}

// The limits come from the program's own figures for the whole cluster, loosened by some factors.
TEST(ServicePlan, FindsWhatAnExhaustiveSearchFinds) {
  const schema::ServingResult whole =
      Simulate(ParseScenario(kSmallService).value(), {}).value().serving();
  std::set<int64_t> sizes;
  for (const auto& [ttft, tpot] :
       {std::pair(1.5, 1.5), std::pair(3.0, 3.0), std::pair(30.0, 0.6), std::pair(30.0, 30.0)}) {
    const std::string slo =
        absl::StrCat("{ttft: ", ttft * whole.ttft_s().p90(),
                     " s, tpot: ", tpot * whole.tpot_s().p90(), " s, attainment: 85%}");
    double least = INFINITY;
    for (const auto& one :
         EveryLayout(ParseScenario(kSmallService, {{"serving.slo", slo}}).value())) {
      if (one.slo_met()) least = std::min(least, one.dollars_per_hour());
    }
    const auto plan =
        Planned(kSmallService, {{"serving.slo", slo}}, {.pins = {"max_batch_tokens"}});
    ASSERT_FALSE(plan.candidates().empty()) << slo;
    EXPECT_NEAR(plan.candidates(0).summary().dollars_per_hour(), least, 1e-6 * least) << slo;
    sizes.insert(plan.candidates(0).layout().accelerators());
    const auto& search = plan.search();
    EXPECT_EQ(search.layouts(), search.too_large() + search.pruned() + search.simulated());
  }
  EXPECT_GE(sizes.size(), 3);
}

TEST(ServicePlan, EachRowIsWhatItsScenarioGivesAtAnyThreadCount) {
  const schema::Scenario scenario =
      ParseScenario(kSmallService, {{"serving.slo.latency", "1 min"}}).value();
  const auto plan = PlanService(scenario, {.objective = "energy"}, {.threads = 1}).value();
  EXPECT_EQ(ToJson(plan),
            ToJson(PlanService(scenario, {.objective = "energy"}, {.threads = 3}).value()));
  ASSERT_EQ(plan.candidates_size(), kUsualLeaders);
  for (const auto& row : plan.candidates()) {
    const schema::Result again =
        Simulate(ParseScenario(ToYaml(row.scenario())).value(), {}).value();
    EXPECT_EQ(ToJson(again.serving()), ToJson(row.result().serving()));
    EXPECT_GE(row.behind_fraction(), -1e-6);
  }
}

// A whole prompt holds up the requests that decode for sixteen times as long as a piece of it.
TEST(ServicePlan, ShortensStepsWhereThatMeetsTheLimit) {
  std::vector<Setting> settings = {
      {"cluster.accelerators_per_node", "1"},
      {"serving.model.layers", "16"},
      {"serving.load", "null"},
      {"serving.load", "{concurrency: 4, requests: 200, input_tokens: 8000, output_tokens: 2}"}};
  const double usual_s =
      Simulate(ParseScenario(kSmallService, settings).value(), {}).value().serving().tpot_s().p50();
  settings.push_back({"serving.slo.tpot", absl::StrCat(usual_s / 2, " s")});
  EXPECT_LT(Planned(kSmallService, settings).candidates(0).layout().pool().max_batch_tokens(),
            8192);
  EXPECT_THAT(*Planned(kSmallService, settings, {.pins = {"serving"}}).warnings().rbegin(),
              HasSubstr("p99 of tpot"));
}

TEST(ServicePlan, PinsHoldAndItsScenarioDoesNot) {
  const std::vector<Setting> given = {{"serving.parallelism.tensor", "2"},
                                      {"serving.prefill.replicas", "2"}};
  EXPECT_EQ(Planned(kSmallService, given).candidates(0).layout().accelerators(), 1);
  const auto plan = Planned(kSmallService, given, {.pins = {"tensor", "prefill.replicas"}});
  for (const auto& row : plan.candidates()) {
    EXPECT_EQ(row.layout().pool().tensor(), 2);
    EXPECT_EQ(row.layout().prefill().tensor(), 2);
    EXPECT_EQ(row.layout().prefill().replicas(), 2);
  }
  EXPECT_EQ(plan.candidates(0).layout().accelerators(), 6);
}

TEST(ServicePlan, StopsWithTheBestSoFar) {
  const auto plan = Planned(kSmallService, {}, {.most_simulations = 1});
  EXPECT_EQ(plan.search().stopped_by(), "max_simulations");
  EXPECT_EQ(plan.search().simulated(), 1);
  EXPECT_GT(plan.search().left(), 0);
  EXPECT_EQ(plan.candidates_size(), 1);
}

}  // namespace
}  // namespace goodputsim::scenarios
