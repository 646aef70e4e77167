// Seeded random scenarios against the plain path and the invariants of a step.
#include "tests/scenarios/simulate/step/scenario_dice.h"
#include "tests/scenarios/simulate/step/step_fixture.h"

namespace goodputsim::scenarios {
namespace {

std::vector<double> PartsOf(const google::protobuf::Message& message) {
  std::vector<double> parts(message.GetDescriptor()->field_count());
  for (int i = 0; i < std::ssize(parts); ++i) {
    parts[i] = message.GetReflection()->GetDouble(message, message.GetDescriptor()->field(i));
  }
  return parts;
}

void ExpectPartsOfWhole(const google::protobuf::Message& message, double whole) {
  double sum = 0;
  for (const double part : PartsOf(message)) {
    EXPECT_TRUE(part == 0 || part > 1e-12 * whole) << message.DebugString();
    sum += part;
  }
  EXPECT_NEAR(sum, whole, 1e-9 * whole) << message.DebugString();
}

TEST(RandomSteps, FoldExactlyAndAddUp) {
  int folded_away = 0;
  for (int seed = 0; seed < 120; ++seed) {
    const std::string text = ScenarioDice(seed).Scenario();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const absl::StatusOr<Resolved> resolved = ResolveWith(text, {});
    ASSERT_TRUE(resolved.ok()) << resolved.status();
    const auto folded = SimulateOneStep(*resolved, {});
    const auto plain = SimulateOneStep(*resolved, {.fold = false, .progress = {}});
    ASSERT_TRUE(folded.ok() && plain.ok()) << folded.status() << plain.status();
    const schema::StepResult& step = folded->result;
    const double tolerance_s = 1e-6 * step.time_s();
    EXPECT_NEAR(step.time_s(), plain->result.time_s(), tolerance_s);
    const std::vector<double> parts = PartsOf(step.breakdown_s());
    const std::vector<double> plain_parts = PartsOf(plain->result.breakdown_s());
    for (size_t i = 0; i < parts.size(); ++i)
      EXPECT_NEAR(parts[i], plain_parts[i], tolerance_s) << i;
    folded_away += step.simulated_ranks() < folded->ranks ? 1 : 0;

    ExpectPartsOfWhole(step.breakdown_s(), step.time_s());
    ExpectPartsOfWhole(step.critical_path_s(), step.time_s());
    ExpectPartsOfWhole(folded->memory.breakdown_bytes(), folded->memory.peak_bytes());
    EXPECT_EQ(step.fleet_law().differs_because().empty(),
              std::abs(step.fleet_law().time_s() - step.time_s()) <= 0.001 * step.time_s());
  }
  EXPECT_GT(folded_away, 40);
}

TEST(RandomSteps, FoldExactlyAndAddUpUnderEveryTrainingMethod) {
  const std::vector<Texts> methods = {
      {"job.lora={rank: 8}"},
      {"job.lora={rank: 8, targets: [up], base_precision: 4-bit}", "job.optimizer=muon"},
      {"job.optimizer=muon", "job.framework=torchtitan"},
      {"job.offload=[optimizer, activations]", "job.framework=deepspeed"},
      {"job.offload=[optimizer, weights]", "job.parallelism.zero=3", "job.lora={rank: 8}"},
      {"job.master_weights=false", "job.framework=torchtune", "job.offload=activations"},
      {"job.optimizer=sgd", "job.framework=huggingface", "job.offload=optimizer"}};
  for (int seed = 0; seed < 105; ++seed) {
    const std::string text = ScenarioDice(seed).Scenario();
    if (absl::StrContains(text, "synthetic")) continue;
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const Texts& method = methods[seed % methods.size()];
    const SimulatedStep folded = StepOf(text, method);
    const double step_s = folded.result.time_s();
    EXPECT_NEAR(step_s, StepOf(text, method, {.fold = false, .progress = {}}).result.time_s(),
                1e-6 * step_s);
    ExpectPartsOfWhole(folded.result.breakdown_s(), step_s);
    ExpectPartsOfWhole(folded.memory.breakdown_bytes(), folded.memory.peak_bytes());
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
