// Fits named constants of accelerators, frameworks and transports to measured steps.
//
// It minimises, over the logarithms x of the constants and within their physical ranges,
//
//   sum over steps of      k log(1 + r^2 / (k noise^2))
// + sum over constants of  ((x - prior) / spread)^2
//
// + sum over sources of    (offset / source_spread)^2
//
// where r is the log of simulated over measured time, plus its source's offset. Runs of one source
// share a site and its software, and the offset keeps many of them from counting as many sources.
// The first term is a Student-t likelihood, so
// one odd run cannot drag the rest; the second keeps a constant that the data do not determine at
// its physical prior.
//
// Simulating is too slow for derivatives, so the search runs on the Fleet Law, multiplied for each
// step by the ratio of its simulation to it. To refine a fit, anchor the steps again with
// its values, and repeat.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "workloads/collectives/library.h"
#include "workloads/collectives/shape.h"
#include "workloads/training/channels.h"

namespace goodputsim::scenarios {

struct Constant {
  bool AppliesTo(const schema::Scenario& scenario) const;
  double ValueIn(const schema::Scenario& scenario) const;
  void SetIn(schema::Scenario& scenario, double value) const;
  schema::Unit unit() const;
  std::string key() const { return path.substr(path.rfind('.') + 1); }
  // The section that a preset fills, and the kind of that preset: "job.framework", "framework".
  std::string section() const;
  std::string kind() const { return section().substr(section().rfind('.') + 1); }
  // The name of that preset in the scenario.
  const std::string& PresetIn(const schema::Scenario& scenario) const;

  std::string path;                       // "job.framework.launch_time".
  std::vector<std::string> presets = {};  // Those that share it. Empty: all.
  double prior = 0;
  double spread = 0;  // Of its logarithm.
  double min = 0;
  double max = 0;
};

// A step that was simulated once, so that its time with other constants is quick to estimate.
struct AnchoredStep {
  MeasuredStep measured;
  double simulated_s = 0;
  double ratio = 1;  // Of the simulation to the Fleet Law.
  // All that the closed forms need of the network.
  workloads::CollectiveLibrary library = {};
  std::map<workloads::Channel, workloads::Shape> shapes = {};
};

// The steps must have models.
absl::StatusOr<std::vector<AnchoredStep>> AnchorSteps(std::span<const MeasuredStep> steps,
                                                      const Options& options);

struct FitRequest {
  std::span<const Constant> constants;
  std::vector<double> start = {};  // Empty: the priors.
  double noise = 0.05;             // How far a step is expected to lie from a perfect fit.
  double source_spread = 0;        // How far all steps of one source are, together.
};

std::vector<double> FitConstants(std::span<const AnchoredStep> steps, const FitRequest& request);

std::vector<MeasuredStep> WithConstants(std::span<const MeasuredStep> steps,
                                        std::span<const Constant> constants,
                                        std::span<const double> values);

// The constants of the built-in presets that are fitted to published runs, with their priors and
// physical ranges. Each belongs to accelerators, frameworks or a transport, never to a model or a
// source.
std::vector<Constant> PresetConstants();

}  // namespace goodputsim::scenarios
