// How far composed step times lie from direct simulation, in random degraded states.
//
// Usage: composition SCENARIO STATES
// Each state goes to standard error, and the largest relative error to standard output, as JSON.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/load.h"
#include "scenarios/validate/composition.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::Status PrintErrors(const char* source, int states) {
  ASSIGN_OR_RETURN(const ScenarioDocument document, ScenarioDocument::FromFile(source));
  ASSIGN_OR_RETURN(const LoadedScenario loaded, document.With());
  ASSIGN_OR_RETURN(const auto steps, CompareComposedSteps(loaded.value, states));
  double largest = 0;
  for (const ComposedStep& step : steps) {
    absl::FPrintF(stderr, "%+.2f%%: composed %.4f s, direct %.4f s, %s\n", 100 * step.error(),
                  step.composed_s, step.direct_s, step.state);
    largest = std::max(largest, std::fabs(step.error()));
  }
  absl::PrintF("{\"largest_error\": %g}\n", largest);
  return absl::OkStatus();
}

}  // namespace
}  // namespace goodputsim::scenarios

int main(int argc, char** argv) {
  int states = 0;
  const absl::Status status =
      argc == 3 && absl::SimpleAtoi(argv[2], &states)
          ? goodputsim::scenarios::PrintErrors(argv[1], states)
          : absl::InvalidArgumentError("Usage: composition SCENARIO STATES");
  if (status.ok()) return 0;
  absl::FPrintF(stderr, "%s\n", status.message());
  return 2;
}
