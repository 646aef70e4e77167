#include "tests/scenarios/simulate/step/step_fixture.h"
#include "tools/commands/views.h"

namespace goodputsim::scenarios {
namespace {

std::string ViewOf(const Texts& settings) {
  const Resolved resolved = ResolveWith(kSynthetic, settings).value();
  return tools::StepView(Simulate(resolved.scenario, {}).value(), {});
}

TEST(StepView, ShowsNoResidueOfRounding) {
  for (const char* forward : {"1.1 ms", "7 ms", "0.3 s", "49 us"}) {
    const std::string view =
        ViewOf({absl::StrCat("job.synthetic={forward: ", forward, ", gradient: 333 MB}"),
                "job.overlap.gradient=false"});
    EXPECT_TRUE(Says(view, "coordination 0 s"));
    EXPECT_TRUE(Says(view, "overlap 0 s"));
  }
}

TEST(StepView, GivesNoRatioToAJobWithoutCompute) {
  EXPECT_TRUE(Says(ViewOf({}), "communication to compute 0"));
  const std::string view = ViewOf({"job.synthetic={forward: 0, backward: 0, gradient: 1 GB}"});
  EXPECT_FALSE(Says(view, "communication to compute"));
  EXPECT_TRUE(Says(view, "does not compute"));
}

}  // namespace
}  // namespace goodputsim::scenarios
