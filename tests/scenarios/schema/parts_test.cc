#include "scenarios/schema/parts.h"

#include <set>
#include <string>

#include "gmock/gmock.h"
#include "scenarios/schema/run_result.pb.h"
#include "scenarios/schema/step_result.pb.h"
#include "sim/program/program.h"
#include "sim/run/breakdown.h"

namespace goodputsim::scenarios {
namespace {

std::set<std::string> KeysOf(const google::protobuf::Message& breakdown) {
  std::set<std::string> keys;
  for (const schema::Part& part : PartsOf(breakdown)) keys.insert(part.key());
  return keys;
}

TEST(Parts, AreThoseThatTheSimulationCounts) {
  std::set<std::string> step = {"slow_devices"};
  for (const sim::ActivityRow& activity : sim::kActivities) step.insert(activity.key);
  EXPECT_EQ(KeysOf(schema::StepResult::Breakdown()), step);
  EXPECT_STREQ(NameOf(sim::Activity::kStraggler), "straggler");

  std::set<std::string> run;
  for (const auto& [key, part] : sim::kBreakdownKeys) run.insert(key);
  EXPECT_EQ(KeysOf(schema::RunBreakdown()), run);
  EXPECT_EQ(sizeof(sim::Breakdown), run.size() * sizeof(RunDuration));
}

TEST(Parts, TakeTheirNamesFromTheirKeysUnlessTheSchemaGivesOthers) {
  schema::RunBreakdown breakdown;
  SetPart("lost_work", 7, breakdown);
  EXPECT_EQ(breakdown.lost_work(), 7);
  const std::vector<schema::Part> parts = PartsOf(breakdown);
  EXPECT_EQ(parts[1].label(), "checkpoint stalls");
  EXPECT_EQ(parts[1].name(), "checkpoints");
  EXPECT_EQ(parts[2].name(), "lost work");
  EXPECT_EQ(parts[2].seconds(), 7);
}

}  // namespace
}  // namespace goodputsim::scenarios
