// Seeded random scenarios against a checker that reads only the model and the events.
#include <set>

#include "scenarios/files/serialize.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "sim/fleet/fleet.h"
#include "tests/scenarios/simulate/fleet/fleet_dice.h"
#include "tests/scenarios/simulate/fleet/fleet_fixture.h"
#include "tests/sim/fleet/log_checker.h"

namespace goodputsim::scenarios {
namespace {

TEST(RandomFleets, BreakNoRule) {
  std::set<sim::FleetEvent::Kind> seen;
  for (int seed = 0; seed < 100; ++seed) {
    const std::string text = FleetDice(seed).Scenario();
    const auto fleet = ResolveFleet(ParseScenario(text).value(), {.threads = 1}, true).value();
    for (int replication = 0; replication < (fleet->model.failures ? 2 : 1); ++replication) {
      const sim::FleetOutcome outcome =
          sim::SimulateFleet(fleet->model, replication, INT64_MAX).value();
      ASSERT_EQ(sim::LogChecker(fleet->model, outcome).FirstViolation(), "") << text;
      for (const sim::FleetEvent& event : outcome.events) seen.insert(event.kind);
    }
  }
  EXPECT_EQ(seen.size(), Index(sim::FleetEvent::Kind::kOpen) + 1);
}

TEST(RandomFleets, GiveTheSameBytesOnAnyNumberOfThreads) {
  for (int seed = 0; seed < 8; ++seed) {
    const std::string text = FleetDice(seed).Scenario() + "replications: 3";
    EXPECT_EQ(ToJson(TryFleet(text, {}, {.threads = 1}).value()),
              ToJson(TryFleet(text, {}, {.threads = 3}).value()))
        << text;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
