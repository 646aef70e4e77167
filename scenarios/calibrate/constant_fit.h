// Fits named constants of accelerators and frameworks to measured steps.
//
// It minimises, over the logarithms x of the constants and within their physical ranges,
//
//   sum over steps of      k log(1 + r^2 / (k noise^2))
// + sum over constants of  ((x - prior) / spread)^2
//
// where r is the log of simulated over measured time. The first term is a Student-t likelihood, so
// one odd run cannot drag the rest; the second keeps a constant that the data do not determine at
// its physical prior.
//
// Simulating is too slow for derivatives, so the search runs on the Fleet Law, multiplied for each
// step by the ratio of its simulation to it. Eigen's Levenberg-Marquardt finds the minimum of
// that; the steps are simulated again, the ratios renewed, and the search repeated.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/measured_steps.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

struct Constant {
  bool AppliesTo(const schema::Scenario& scenario) const;
  double ValueIn(const schema::Scenario& scenario) const;
  void SetIn(schema::Scenario& scenario, double value) const;
  schema::Unit unit() const;
  bool of_accelerator() const { return path.starts_with("cluster."); }

  std::string path;                  // "job.framework.launch_time".
  std::vector<std::string> presets;  // The accelerators or frameworks that share it. Empty: all.
  double prior;
  double spread;  // Of its logarithm.
  double min;
  double max;
};

struct FitRequest {
  std::span<const Constant> constants;
  std::vector<double> start;
  double noise = 0.04;  // How far a step is expected to lie from a perfect fit.
  int rounds = 2;       // Of simulation.
  // Simulated times at `start`, if they are known.
  std::vector<double> simulated_s = {};
};

absl::StatusOr<std::vector<double>> FitConstants(std::span<const MeasuredStep> steps,
                                                 const FitRequest& request, const Options& options);

std::vector<MeasuredStep> WithConstants(std::span<const MeasuredStep> steps,
                                        std::span<const Constant> constants,
                                        std::span<const double> values);

// The constants of the built-in presets that are fitted to published runs, with their priors and
// physical ranges. Each belongs to accelerators or to frameworks, never to a model or a source.
std::vector<Constant> PresetConstants();

}  // namespace goodputsim::scenarios
