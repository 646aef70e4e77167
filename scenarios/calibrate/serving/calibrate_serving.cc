#include "scenarios/calibrate/serving/calibrate_serving.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/calibrate/serving/benchmark_checks.h"
#include "scenarios/calibrate/serving/cost_fit.h"
#include "scenarios/calibrate/serving/replayed_run.h"
#include "scenarios/files/text/number.h"
#include "scenarios/simulate/comparison.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// These set how long a calibration takes.
constexpr int64_t kRequestsOfRun = 2000;
constexpr int64_t kRequestsOfAllRuns = 10'000;
constexpr int kMostFolds = 6;

constexpr std::array kFigureNames = {"per-token latency", "first-token latency", "throughput"};
// An error left above this is warned of.
constexpr RunFigures kPoorServingFit = {0.15, 0.5, 0.15};
// A miss by this factor is more likely a wrong scenario than slow software.
constexpr double kSuspiciousFactor = 1.6;
// A fit that leaves this median error in TPOT is no calibration.
constexpr double kFailedServingFit = 0.5;

constexpr char kCheckTheScenario[] =
    " Check that the scenario describes the runs: model, precision, parallelism, replicas and "
    "the engine's limits.";

// Repeats of one load are held out together, or each would predict the other.
std::vector<int> FoldsOf(std::span<const ServingBenchmark> runs) {
  const auto near = [](double a, double b) { return std::abs(a - b) <= 0.1 * std::max(a, b); };
  std::vector<int> folds;
  int loads = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    const schema::Load load = LoadOf(runs[i]);
    const auto same = std::ranges::find_if(runs.first(i), [&](const ServingBenchmark& run) {
      const schema::Load other = LoadOf(run);
      return load.concurrency() == other.concurrency() && near(load.rate(), other.rate()) &&
             near(run.input.mean, runs[i].input.mean) && near(run.output.mean, runs[i].output.mean);
    });
    const auto index = static_cast<size_t>(same - runs.begin());
    folds.push_back(index < i ? folds[index] : loads++ % kMostFolds);
  }
  return folds;
}

// Relative, for the runs that have the figure.
std::vector<double> ErrorsOfFigure(size_t figure, std::span<const ReplayedRun> runs,
                                   std::span<const RunFigures> simulated) {
  std::vector<double> errors;
  for (size_t i = 0; i < simulated.size(); ++i) {
    const double measured = runs[i].measured()[figure];
    if (measured > 0) errors.push_back(std::abs(simulated[i][figure] / measured - 1));
  }
  return errors;
}

schema::Calibration::ServingFigures ReportedFigures(const RunFigures& figures) {
  schema::Calibration::ServingFigures reported;
  if (figures[kMeanTpot] > 0) reported.set_tpot_s(figures[kMeanTpot]);
  if (figures[kMeanTtft] > 0) reported.set_ttft_s(figures[kMeanTtft]);
  reported.set_output_tokens_per_s(figures[kThroughput]);
  return reported;
}

void ReportFit(std::span<const ServingBenchmark> benchmarks, std::span<const ReplayedRun> runs,
               const FittedCosts& fitted, schema::Calibration& report) {
  for (size_t i = 0; i < runs.size(); ++i) {
    schema::Calibration::Benchmark& row = *report.add_benchmarks();
    row.set_place(runs[i].place());
    row.set_load(DescribeLoad(benchmarks[i]));
    *row.mutable_measured() = ReportedFigures(runs[i].measured());
    *row.mutable_before() = ReportedFigures(fitted.before[i]);
    *row.mutable_after() = ReportedFigures(fitted.after[i]);
    if (!fitted.held_out.empty()) *row.mutable_held_out() = ReportedFigures(fitted.held_out[i]);
  }
  for (size_t k = 0; k < kRunFigureCount; ++k) {
    if (ErrorsOfFigure(k, runs, fitted.after).empty()) continue;
    const auto summary = [&](const std::vector<RunFigures>& simulated) {
      return SummariseErrors("all", "all", ErrorsOfFigure(k, runs, simulated));
    };
    schema::Calibration::Part& part = *report.add_parts();
    part.set_name(kFigureNames[k]);
    *part.mutable_before()->add_slices() = summary(fitted.before);
    *part.mutable_after()->add_slices() = summary(fitted.after);
    if (!fitted.held_out.empty()) *part.mutable_held_out()->add_slices() = summary(fitted.held_out);
  }
  report.mutable_changes()->Add(fitted.changes.begin(), fitted.changes.end());
}

void WarnOfFit(std::span<const ReplayedRun> runs, const FittedCosts& fitted, Warnings& warnings) {
  if (!fitted.keys_at_edge.empty()) {
    warnings.push_back(absl::StrCat("The fit stopped at the edge of its range for ",
                                    absl::StrJoin(fitted.keys_at_edge, ", "), ".",
                                    kCheckTheScenario));
  }
  double factor = 1;
  for (size_t i = 0; i < runs.size(); ++i) {
    const double ratio = runs[i].measured()[kMeanTpot] / fitted.before[i][kMeanTpot];
    if (ratio > 0) factor = std::max({factor, ratio, 1 / ratio});
  }
  if (factor > kSuspiciousFactor) {
    warnings.push_back(
        absl::StrCat("Before the fit, per-token latency was off by a factor of up to ",
                     FormatNumber(factor), ".", kCheckTheScenario));
  }
  for (size_t k = 0; k < kRunFigureCount; ++k) {
    const std::vector<double> errors = ErrorsOfFigure(k, runs, fitted.after);
    if (errors.empty() || std::ranges::max(errors) <= kPoorServingFit[k]) continue;
    warnings.push_back(absl::StrCat("A run's ", kFigureNames[k], " is still ",
                                    FormatPercent(std::ranges::max(errors)),
                                    " off. It may differ in something that the files do not say."));
  }
  if (fitted.held_out.empty()) {
    warnings.emplace_back(
        "One load cannot tell the costs apart, and leaves none to check the fit on. Trust the "
        "result near this load only, or add runs at other concurrencies and lengths.");
  }
}

void WarnOfScenario(const schema::Serving& written, const ResolvedService& service,
                    Warnings& warnings) {
  if (const size_t replicas = service.pools[0].members.size();
      replicas > 1 && !written.has_replicas()) {
    warnings.push_back(absl::StrCat("Each run's load is spread over the ", replicas,
                                    " replicas that the cluster holds. If ",
                                    "the benchmark met one server, set serving.replicas=1."));
  }
  if (!written.engine().calibrated_on().empty()) {
    warnings.emplace_back(
        "The scenario was calibrated before, and this fit starts from those costs but forgets "
        "those runs. To keep them, give all the files at once.");
  }
}

// The service alone, under a load that any can take.
absl::StatusOr<ResolvedService> ResolveWithoutLoad(schema::Scenario scenario) {
  if (!scenario.serving().has_model()) {
    return BadInput("serving", "benchmarks calibrate the engine of a model. Give serving.model.");
  }
  const ServingBenchmark least = {.place = "", .completed = 1, .input = {1}, .output = {1}};
  *scenario.mutable_serving()->mutable_load() = LoadOf(least);
  return ResolveService(std::move(scenario));
}

absl::StatusOr<std::vector<ReplayedRun>> ReplayAll(const LoadedScenario& loaded,
                                                   std::span<const ServingBenchmark> benchmarks,
                                                   Warnings& warnings) {
  if (benchmarks.size() > kMaxFittedBenchmarks) {
    return BadInput("", benchmarks[kMaxFittedBenchmarks].place, ": this is one more than the ",
                    "limit of ", kMaxFittedBenchmarks, " runs in a fit. Give fewer.");
  }
  const int64_t requests = std::min(kRequestsOfRun, kRequestsOfAllRuns / std::ssize(benchmarks));
  std::vector<ReplayedRun> runs;
  for (const ServingBenchmark& benchmark : benchmarks) {
    absl::StatusOr<ReplayedRun> run = ReplayedRun::Make(loaded.value, benchmark, requests);
    if (!run.ok()) {
      return BadInput("", benchmark.place, ": this run cannot be simulated. ",
                      loaded.places.Locate(run.status()).message());
    }
    for (const std::string& warning : run->service().warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    runs.push_back(*std::move(run));
  }
  if (std::ranges::any_of(runs, [](const auto& run) { return run.measured()[kMeanTpot] > 0; }))
    return runs;
  return BadInput("", benchmarks[0].place, ": the answers have one token, so nothing measures ",
                  "decoding. Add a run with longer answers.");
}

}  // namespace

absl::StatusOr<ServingCalibration> CalibrateServing(const ScenarioDocument& document,
                                                    std::span<const ServingBenchmark> benchmarks,
                                                    const Options& options) {
  ASSIGN_OR_RETURN(const LoadedScenario loaded, document.With());
  const absl::StatusOr<ResolvedService> service = ResolveWithoutLoad(loaded.value);
  RETURN_IF_ERROR(loaded.places.Locate(service.status()));
  const std::string& accelerator = service->scenario.cluster().accelerator().name();
  if (accelerator.empty()) {
    return loaded.places.Locate(BadInput(
        "cluster.accelerator", "a calibration holds for one accelerator. Give it a `name`."));
  }
  Warnings warnings;
  WarnOfScenario(loaded.value.serving(), *service, warnings);
  ASSIGN_OR_RETURN(const std::vector<ServingBenchmark> selected,
                   SelectBenchmarks(benchmarks, *service, warnings));
  ASSIGN_OR_RETURN(std::vector<ReplayedRun> runs, ReplayAll(loaded, selected, warnings));
  const schema::ServingEngine& start = loaded.value.serving().engine();
  const absl::StatusOr<FittedCosts> fitted =
      FitEngineCosts(runs, FoldsOf(selected), start.costs(), options);
  RETURN_IF_ERROR(loaded.places.Locate(fitted.status()));
  WarnOfFit(runs, *fitted, warnings);

  ServingCalibration result = {.report = {}, .scenario = document.written()};
  result.report.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  ReportFit(selected, runs, *fitted, result.report);
  if (const double error = result.report.parts(0).after().slices(0).median_error();
      error > kFailedServingFit) {
    return BadInput("", selected[0].place, ": no plausible costs fit, and per-token latency stays ",
                    FormatPercent(error), " off.", kCheckTheScenario);
  }
  schema::Serving& serving = *result.scenario.mutable_serving();
  if (serving.load().ByteSizeLong() == 0) *serving.mutable_load() = LoadOf(selected[0]);
  schema::ServingEngine& engine = *serving.mutable_engine() = start;
  *engine.mutable_costs() = fitted->costs;
  engine.clear_calibrated_on();
  engine.add_calibrated_on(accelerator);
  std::vector<double> errors = ErrorsOfFigure(kMeanTpot, runs, fitted->after);
  for (const double error : ErrorsOfFigure(kMeanTpot, runs, fitted->held_out))
    errors.push_back(error);
  engine.set_calibration_error(RoundToDigits(std::ranges::max(errors), 2));
  result.scenario.set_calibrated(true);
  return result;
}

}  // namespace goodputsim::scenarios
