// A measured run, simulated again on the scenario's service.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/serving_benchmarks/serving_benchmark.h"
#include "scenarios/schema/load.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

// Means of a run, in seconds and in output tokens a second.
enum RunFigure : uint8_t { kMeanTpot, kMeanTtft, kThroughput };
inline constexpr size_t kRunFigureCount = 3;
using RunFigures = std::array<double, kRunFigureCount>;

// A load has a rate or clients, but a benchmark may have both. Then one must have set the pace.
enum class Pace : uint8_t { kRate, kClients, kBoth };
Pace PaceOf(const ServingBenchmark& run);

// Requests came at a rate that the service did not hold, so TTFT is mostly a growing queue.
bool IsOverloaded(const ServingBenchmark& run);

// As near as a scenario's keys can say it.
schema::Load LoadOf(const ServingBenchmark& run);

// "32 clients, 1,024 in, 256 out".
std::string DescribeLoad(const ServingBenchmark& run);

class ReplayedRun {
 public:
  // A run with random lengths or arrivals is drawn several times, up to about `requests` in all.
  // Each draw has the measured totals of tokens and the measured rate.
  static absl::StatusOr<ReplayedRun> Make(schema::Scenario scenario, const ServingBenchmark& run,
                                          int64_t requests);

  // The mean over the draws, which are the same for any costs.
  absl::StatusOr<RunFigures> Simulate(const schema::EngineCosts& costs);

  const std::string& place() const { return place_; }
  // 0 for a figure that is not to be fitted.
  const RunFigures& measured() const { return measured_; }
  // How far each may lie from a perfect fit, as the log of a ratio.
  const RunFigures& noise() const { return noise_; }
  const ResolvedService& service() const { return service_; }

 private:
  explicit ReplayedRun(ResolvedService service) : service_(std::move(service)) {}

  ResolvedService service_;
  std::string place_;
  std::vector<sim::Load> draws_;
  RunFigures measured_ = {};
  RunFigures noise_ = {};
};

}  // namespace goodputsim::scenarios
