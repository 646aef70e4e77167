// How far a model's simulated step can be trusted.
//
// The band widens with the distance to the nearest measured run, and with the share of the step
// that is not plain kernels. It also reaches past the model's miss on any run close by. Steps that
// the user has calibrated on give a second band, and the narrower of the two holds.
//
// The weights are fitted to the errors of sources that were left out. Two steps' errors are taken
// to be correlated by exp(-distance / length), with the length at which nine in ten pairs from one
// source hold. The wait for offload, and the step of Muon or SGD, may take half or twice as long. A
// power limit adds a fifth of its slowdown, and two fifths for a borrowed curve, which is how far
// the two measured curves differ at half their rated power.
#pragma once

#include <string>
#include <utility>

#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/step_fit.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// builtin/data/step_fit.textproto.
const schema::StepFit& RecordedStepFit();

// The logs of simulated over least time, and of most over simulated time.
struct LogBand {
  double width() const { return below + above; }

  double below = 0;
  double above = 0;
};

// Where a step stands among measured runs.
class Neighbourhood {
 public:
  explicit Neighbourhood(schema::StepTraits step) : step_(std::move(step)) {}

  void Add(const schema::StepFit::Run& run);
  void Add(const std::string& id, const schema::CalibratedStep& run);

  const std::string& nearest() const { return nearest_; }
  double distance() const { return distance_; }
  // On each side, the largest miss on a run, less the farther that lies.
  LogBand misses() const { return misses_; }
  double Scale(const schema::BandShape& shape) const;
  LogBand Band(const schema::BandShape& shape) const;

 private:
  // `miss` is the log of that run's measured over its simulated time.
  void Add(const std::string& id, const schema::StepTraits& run, double miss);

  // No step counts as farther than this from the measured ones.
  static constexpr double kFarthest = 4;

  schema::StepTraits step_;
  std::string nearest_;
  double distance_ = kFarthest;
  LogBand misses_;
};

// `own` is among calibrated steps. Far from those, a calibration still tells how this site differs
// from others, which is most of the usual band's floor.
LogBand CalibratedBand(const Neighbourhood& own, const schema::BandShape& calibrated,
                       const Neighbourhood& published, schema::BandShape usual);

schema::StepResult::ErrorBand ErrorBandOf(const schema::Scenario& resolved,
                                          const schema::StepResult& step);

void WarnOfErrorBand(const schema::Framework& framework, const schema::StepResult::ErrorBand& band,
                     Warnings& warnings);

// All 0 for a step without a band.
LogBand LogBandOf(const schema::StepResult& step);

// Nine times in ten, the log of the ratio of two steps is off by less than this. Errors of like
// steps largely cancel, and those of equal steps wholly.
double ErrorOfDifference(LogBand a, LogBand b, double distance, double correlation_length);
double ErrorOfDifference(const schema::Result& a, const schema::Result& b);

}  // namespace goodputsim::scenarios
