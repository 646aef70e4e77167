// Steps under a power limit against the measured curve.
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/measurements.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// The source does not give its layout, so this is the usual one for that model on a node.
absl::Status MeasurePower(const Options& options, schema::Validation& validation) {
  constexpr double kPointsAllowed = 0.05;
  ASSIGN_OR_RETURN(const schema::Scenario uncapped, ParseScenario(R"(
      cluster: {accelerator: h100-sxm, nodes: 1}
      job: {model: llama3-8b, framework: torchtitan, sequence_length: 8192, global_batch: 8,
            recompute: selective, parallelism: {zero: 3}})"));
  ASSIGN_OR_RETURN(const schema::Result rated, Simulate(uncapped, options));
  const auto curve = MeasuredH100Curve();
  for (const PowerPoint& left_out : curve.subspan(1, curve.size() - 2)) {
    schema::Scenario capped = uncapped;
    capped.mutable_cluster()->set_power_limit(left_out.watts);
    for (const PowerPoint& point : curve) {
      if (&point == &left_out) continue;
      schema::PowerPoint& given = *capped.mutable_cluster()->add_power_curve();
      given.set_limit(point.watts);
      given.set_speed(point.speed);
    }
    ASSIGN_OR_RETURN(const schema::Result result, Simulate(capped, options));
    AddClaim(absl::StrCat("An H100's throughput at ", left_out.watts, " W, left out of the curve"),
             rated.step().time_s() / result.step().time_s(), left_out.speed - kPointsAllowed,
             left_out.speed + kPointsAllowed, validation);
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
