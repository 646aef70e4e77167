#include "scenarios/validate/forms.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_format.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/simulate.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/closed_forms/fleet_law.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kBubbleTolerance = 1e-9;
constexpr double kFleetLawTolerance = 0.001;

struct PipelineCase {
  int ranks;
  int stages;
  int microbatches;
  int virtual_stages = 1;
  const char* schedule = "1f1b";
  int tensor = 1;
  int oversubscription = 1;
};

std::string NameOfCase(const PipelineCase& c) {
  return absl::StrCat(FormatCount(c.ranks), " ranks, ", c.schedule, ", p=", c.stages,
                      " m=", c.microbatches, " V=", c.virtual_stages,
                      c.tensor > 1 ? absl::StrCat(", ", c.tensor, " rings") : "",
                      c.oversubscription > 1 ? absl::StrCat(", ", c.oversubscription, ":1") : "");
}

// One accelerator to a node, so that every hop has the same bandwidth. Tensor ranks send nothing
// here, but each has a data-parallel ring of its own, and all of these leave every leaf.
absl::StatusOr<schema::StepResult> SimulateCase(const PipelineCase& c, const char* gradient,
                                                const Options& options) {
  ASSIGN_OR_RETURN(
      const schema::Scenario scenario,
      ParseScenario(absl::StrFormat(R"(
cluster:
  accelerator: h100-sxm
  nodes: %d
  accelerators_per_node: 1
  nic: {bandwidth: 50 GB/s, latency: 5 us}
  fabric: {kind: fat_tree, hop_latency: 0, oversubscription: %d}
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms, gradient: %s}
  microbatches: %d
  parallelism: {tensor: %d, pipeline: %d, virtual_stages: %d}
  schedule: %s
  overlap: {gradient: false}
  collective_algorithm: ring
)",
                                    c.ranks, c.oversubscription, gradient, c.microbatches, c.tensor,
                                    c.stages, c.virtual_stages, c.schedule)));
  ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
  return result.step();
}

// A leaf of radix 64 at 7:1 has 56 NICs and 8 uplinks. Each ring leaves it once, so 32 rings share
// 8 uplinks, and the 2 (n - 1) / n gigabytes of each take 4 times as long as at 50 GB/s.
double ContentionSeconds(const PipelineCase& c) {
  const double uplinks = 64.0 / (c.oversubscription + 1);
  const double peers = static_cast<double>(c.ranks) / c.tensor / c.stages;
  return std::max(0.0, c.tensor / uplinks - 1) * 2 * (peers - 1) / peers / 50;
}

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckStepForms(const Options& options) {
  std::vector<schema::Check> checks;
  for (const PipelineCase& c : std::vector<PipelineCase>{{4, 4, 8, 1, "gpipe"},
                                                         {4, 4, 8},
                                                         {64, 8, 16, 4},
                                                         {1024, 8, 64},
                                                         {4096, 32, 32, 2, "gpipe"},
                                                         {16384, 16, 16, 8}}) {
    ASSIGN_OR_RETURN(const schema::StepResult step, SimulateCase(c, "0 B", options));
    checks.push_back(Compare("Pipeline bubble against (p-1)/(p-1+mV)", NameOfCase(c),
                             CheckUnit::kFraction, step.bubble_fraction(),
                             sim::BubbleFraction(c.stages, c.microbatches, c.virtual_stages),
                             kBubbleTolerance));
  }
  for (const PipelineCase& c : std::vector<PipelineCase>{{8, 1, 1},
                                                         {256, 1, 4},
                                                         {256, 4, 8, 1, "gpipe"},
                                                         {1024, 8, 16, 1, "zero_bubble"},
                                                         {1024, 8, 16, 4},
                                                         {4096, 32, 32},
                                                         {16384, 16, 16, 8},
                                                         {4096, 1, 4, 1, "1f1b", 32},
                                                         {4096, 1, 4, 1, "1f1b", 32, 7}}) {
    ASSIGN_OR_RETURN(const schema::StepResult step, SimulateCase(c, "1 GB", options));
    checks.push_back(
        Compare("Step time against the Fleet Law", NameOfCase(c), CheckUnit::kSeconds,
                step.time_s(), step.fleet_law().time_s() + ContentionSeconds(c), kFleetLawTolerance,
                c.oversubscription > 1
                    ? "the rings contend for oversubscribed uplinks, which is added to the form"
                    : ""));
  }
  return checks;
}

}  // namespace goodputsim::scenarios
