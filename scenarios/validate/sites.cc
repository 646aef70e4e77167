// Local steps beside the utilisation of a round, and beside INTELLECT-1 (arXiv 2412.01152).
#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/forms.h"
#include "scenarios/validate/measurements.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// A step computes for 3 s. Each of k sites has one rank, and a link of 1 GB/s carries 2 / k of its
// 20 GB.
absl::StatusOr<std::vector<schema::Check>> CheckSiteForms(const Options& options) {
  constexpr double kStepSeconds = 3;
  std::vector<schema::Check> checks;
  for (const auto& [sites, steps, fragments, staleness] :
       {std::tuple(2, 1, 1, 0), std::tuple(2, 100, 1, 0), std::tuple(4, 10, 1, 0),
        std::tuple(2, 10, 1, 5), std::tuple(2, 10, 4, 1)}) {
    ASSIGN_OR_RETURN(
        const schema::Scenario scenario,
        ParseScenario(absl::StrCat(
            "cluster: {accelerator: h100-sxm, nodes: ", sites,
            ", accelerators_per_node: 1, collective_library: ideal, sites: {count: ", sites,
            ", bandwidth: 1 GB/s}}\njob: {synthetic: {forward: 1 s, gradient: 20 GB}, "
            "local_steps: ",
            steps, ", outer_step: {fragments: ", fragments, ", staleness: ", staleness, "}}")));
    ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
    const double exposed_s =
        fragments * std::max(0.0, 40.0 / sites / fragments - staleness * kStepSeconds);
    checks.push_back(Compare("Local steps against H x step / (H x step + exposed synchronisation)",
                             absl::StrCat(sites, " sites, H = ", steps, ", fragments ", fragments,
                                          ", staleness ", staleness),
                             CheckUnit::kFraction, kStepSeconds / result.step().time_s(),
                             steps * kStepSeconds / (steps * kStepSeconds + exposed_s), 1e-4));
  }
  return checks;
}

// Its steps and synchronisations are given, so this checks the accounting only.
absl::Status MeasureSites(const Options& options, schema::Validation& validation) {
  constexpr double kPointsAllowed = 0.03;
  for (const auto& [where, sync_s, measured] :
       {std::tuple("in the USA", 103, 0.957), std::tuple("with Europe", 382, 0.856),
        std::tuple("worldwide", 469, 0.830)}) {
    ASSIGN_OR_RETURN(
        const schema::Scenario scenario,
        ParseScenario(absl::StrCat(
            "cluster: {accelerator: h100-sxm, nodes: 8, sites: {count: 8, bandwidth: 1 Gb/s}}\n",
            "job: {step_time: 22.8 s, local_steps: 100, outer_step: {time: ", sync_s, " s}}")));
    ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
    AddClaim(absl::StrCat("INTELLECT-1's utilisation ", where, ", given its sync time"),
             result.sites().round().utilisation(), measured - kPointsAllowed,
             measured + kPointsAllowed, validation);
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
