// The parts of SimulateService, each in the file of its name.
#pragma once

#include <optional>

#include "scenarios/schema/serving_fit.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

// load_figures.cc
struct LoadFigures {
  double input_tokens = 0;  // Means.
  double output_tokens = 0;
  double output_variation = 0;
  double input_variation = 0;  // The variance over the mean squared.
  bool has_prefixes = false;
  double shared_fraction = 0;        // About the most of the prompts that a cache could have.
  std::optional<double> rate_per_s;  // Of an open load that lasts some time.
  double gap_variation = 1;
};
LoadFigures FiguresOf(const sim::Load& load);
// So many last about 25 times as long as one request of a usual service.
double RequestsToFill(double rate_per_s, double output_tokens);

// summarise.cc: the counts, latencies and throughputs.
schema::ServingResult SummariseRequests(const schema::Slo& slo, const sim::ServiceOutcome& outcome);
bool LimitsLatency(const schema::Slo& slo);
bool MeetsLimits(const schema::Slo& slo, const sim::CompletedRequest& request);
// All that follows from the one outcome, with the cost.
void DescribeOutcome(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                     schema::Result& result);

// explain.cc: the rejections, the bound and the warnings, once all figures are there.
void Explain(const ResolvedService& service, const sim::ServiceOutcome& outcome,
             schema::Result& result);

// closed_form.cc. Empty where there is none, as above capacity.
std::optional<schema::ServingResult::ClosedForm> ClosedFormOf(const sim::ServiceModel& model);

// error_band.cc
const schema::ServingFit& RecordedServingFit();
bool StaysInWaves(const sim::Load& load);
absl::Status AddErrorBand(const ResolvedService& service, const Options& options,
                          schema::ServingResult& result);

// capacity.cc: the same service under a load that is quick to simulate, if its own is steady.
sim::ServiceModel Shortened(sim::ServiceModel model);
// A daily load whose cycle passes more quickly, but still far more slowly than any request.
sim::ServiceModel WithShorterCycle(sim::ServiceModel model);
// The rate at which requests ended, if under a steady load their waits grew to the last. Caches and
// a router can settle in a slower state than CapacityOf finds.
std::optional<double> RateIfItFellBehind(const sim::ServiceModel& model,
                                         const sim::ServiceOutcome& outcome);

// availability.cc
absl::Status AddAvailability(const ResolvedService& service, schema::ServingResult& result);

// for_report.cc
absl::Status AddReportFigures(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                              const Options& options, schema::ServingResult& result);

}  // namespace goodputsim::scenarios
